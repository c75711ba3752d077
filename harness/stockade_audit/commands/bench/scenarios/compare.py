"""The regression gate: this build's latency divided by an older build's."""

from stockade_audit.commands.bench import stats
from stockade_audit.commands.bench.bounds import evaluate_target
from stockade_audit.commands.bench.context import ScenarioContext
from stockade_audit.commands.bench.measurement import RoundSchedule
from stockade_audit.commands.bench.records import ScenarioSection
from stockade_audit.commands.bench.subjects.base import BARE_EXEC
from stockade_audit.commands.bench.subjects.stockade import BatchSubject, CliSubject
from stockade_audit.commands.bench.tables import add_latency_table

TITLE = "This build against an older one"
SCHEDULE = RoundSchedule(round_count=80, block_size=15, warm_up_runs=2)


def run_scenario(context: ScenarioContext, section: ScenarioSection) -> None:
    assert context.old_build
    pairs = [
        (context.cli, CliSubject(context.old_build, f"old {context.cli.name}")),
        (context.batch, BatchSubject(context.old_build, f"old {context.batch.name}")),
    ]
    subjects = [BARE_EXEC, *(subject for pair in pairs for subject in pair)]
    latencies = context.measure_latencies(section, subjects, context.sum_job, SCHEDULE)
    add_latency_table(section, "One run of a+b, back to back", latencies)
    for new, old in pairs:
        ratio = stats.estimate_named_ratio(latencies, new.name, old.name)
        description = f"{new.name} / the older build's, median"
        section.targets.append(evaluate_target(description, ratio, bound=context.max_slowdown))
