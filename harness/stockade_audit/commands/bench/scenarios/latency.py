"""The latency of back-to-back runs of the a+b program."""

from stockade_audit.commands.bench import stats
from stockade_audit.commands.bench.bounds import evaluate_target
from stockade_audit.commands.bench.context import ScenarioContext
from stockade_audit.commands.bench.measurement import RoundSchedule
from stockade_audit.commands.bench.records import ScenarioSection
from stockade_audit.commands.bench.subjects.base import BARE_EXEC
from stockade_audit.commands.bench.tables import add_latency_table

TITLE = "Start-up latency"
SCHEDULE = RoundSchedule(round_count=40, block_size=25, warm_up_runs=2)


def run_scenario(context: ScenarioContext, section: ScenarioSection) -> None:
    latencies = context.measure_latencies(section, context.all_subjects, context.sum_job, SCHEDULE)
    add_latency_table(section, "One run of a+b, back to back", latencies)

    ratio = stats.estimate_named_ratio(latencies, context.cli.name, "bubblewrap")
    section.targets.append(evaluate_target("one-shot CLI time / bubblewrap's", ratio, bound=1))
    for description, subject, quantile, bound, goal in (
        ("one-shot CLI overhead / QingdaoU's, median", context.cli, stats.compute_median, 0.8, 0.5),
        ("one-shot CLI overhead / QingdaoU's, p99", context.cli, stats.compute_p99, 1, 0.5),
        ("batch overhead / QingdaoU's, median", context.batch, stats.compute_median, 0.5, 0.25),
        ("library overhead / QingdaoU's, median", context.library, stats.compute_median, 0.5, 0.25),
    ):
        stockade_samples, peer_samples, bare_samples = map(
            latencies.get, (subject.name, "qingdaou", BARE_EXEC.name)
        )
        ratio = None
        if stockade_samples and peer_samples and bare_samples:
            ratio = stats.estimate_overhead_ratio(
                stockade_samples, peer_samples, bare_samples, quantile
            )
        section.targets.append(evaluate_target(description, ratio, bound=bound, goal=goal))
