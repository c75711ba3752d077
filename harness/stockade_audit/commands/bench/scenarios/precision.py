"""The delay from the expiry of a time limit until the caller receives the verdict.

The caller measures it, so no sandbox's own measurement is trusted. It includes start-up and
clean-up, and is therefore an upper bound on how late the program was killed.
"""

from dataclasses import replace

from stockade_audit.commands.bench import stats
from stockade_audit.commands.bench.bounds import evaluate_target
from stockade_audit.commands.bench.context import ScenarioContext
from stockade_audit.commands.bench.measurement import RoundSchedule
from stockade_audit.commands.bench.records import BenchmarkTable, ScenarioSection
from stockade_audit.commands.bench.subjects.base import BenchmarkJob
from stockade_audit.commands.bench.tables import (
    add_table_with_samples,
    format_median,
    format_number,
)

TITLE = "Kill precision"
LIMIT_MS = 30
WORKLOAD_DURATION_MS = 3000  # if the program is not killed
STOCKADE_SCHEDULE = RoundSchedule(round_count=20, block_size=10)
PEER_SCHEDULE = RoundSchedule(round_count=3)  # some peers take a second for each run


def _measure_delay(
    context: ScenarioContext, section: ScenarioSection, limit_name: str, job: BenchmarkJob
) -> None:
    results = context.measure_job(section, [context.cli], job, STOCKADE_SCHEDULE)
    results |= context.measure_job(section, context.peers.values(), job, PEER_SCHEDULE)
    delays = {
        name: series.map_runs(lambda run: run.elapsed_ms - LIMIT_MS)
        for name, series in results.items()
    }
    rows = []
    for name, samples in delays.items():
        values = stats.flatten_rounds(samples)
        minimum, maximum = format_number(min(values)), format_number(max(values))
        rows.append([name, str(len(values)), minimum, format_median(samples), maximum])
    caption = f"Delay after a {limit_name} limit of {LIMIT_MS} ms"
    header = ["subject", "runs", "min ms", "median ms", "max ms"]
    add_table_with_samples(section, BenchmarkTable(caption, header, rows), "ms", delays)

    p99 = None
    if cli_delays := delays.get(context.cli.name):
        p99 = stats.estimate_statistic(stats.compute_p99, cli_delays)
        if min(stats.flatten_rounds(cli_delays)) < 0:
            failure = f"{context.cli.name}: a run was killed before its {limit_name} limit"
            section.failures.append(failure)
    section.targets.append(evaluate_target(f"ms after the {limit_name} limit, p99", p99, bound=10))


def run_scenario(context: ScenarioContext, section: ScenarioSection) -> None:
    busy_job = replace(
        context.create_job("burn", WORKLOAD_DURATION_MS),
        cpu_time_ms=LIMIT_MS,
        expected_verdict="cpu-time-limit",
    )
    sleeping_job = replace(
        context.create_job("sleep", WORKLOAD_DURATION_MS),
        wall_time_ms=LIMIT_MS,
        expected_verdict="wall-time-limit",
    )
    _measure_delay(context, section, "CPU", busy_job)
    _measure_delay(context, section, "wall", sleeping_job)
