"""The latency that each layer adds to `stockade run`, measured by disabling that layer."""

from stockade_audit.commands.bench import stats
from stockade_audit.commands.bench.context import ScenarioContext
from stockade_audit.commands.bench.measurement import RoundSchedule
from stockade_audit.commands.bench.records import BenchmarkTable, ScenarioSection
from stockade_audit.commands.bench.subjects.base import BARE_EXEC
from stockade_audit.commands.bench.subjects.stockade import CliSubject
from stockade_audit.commands.bench.tables import (
    add_table_with_samples,
    format_estimate,
    format_median,
)
from stockade_audit.core.results import LAYERS

TITLE = "The cost of each layer"
SCHEDULE = RoundSchedule(round_count=25, block_size=20, warm_up_runs=2)


def run_scenario(context: ScenarioContext, section: ScenarioSection) -> None:
    build = context.cli.build
    subjects = [
        context.cli,
        *(CliSubject(build, f"without {layer}", [layer]) for layer in LAYERS),
        CliSubject(build, "without all", LAYERS),
        BARE_EXEC,
    ]
    latencies = context.measure_latencies(section, subjects, context.sum_job, SCHEDULE)
    with_all_layers = latencies.get(context.cli.name)
    rows = []
    for name, samples in latencies.items():
        time_saved = ""
        if with_all_layers and samples is not with_all_layers:
            time_saved = format_estimate(stats.estimate_overhead(with_all_layers, samples))
        rows.append([name, format_median(samples), time_saved])
    header = ["subject", "median ms", "ms saved"]
    table = BenchmarkTable("One run of a+b, by disabled layer", header, rows)
    add_table_with_samples(section, table, "ms", latencies)
