"""Runs per second, from one worker up to twice as many workers as cores."""

from stockade_audit.commands.bench import stats
from stockade_audit.commands.bench.bounds import evaluate_target
from stockade_audit.commands.bench.context import ScenarioContext
from stockade_audit.commands.bench.measurement import RoundSchedule, SeriesSpec
from stockade_audit.commands.bench.records import BenchmarkTable, Distribution, ScenarioSection
from stockade_audit.commands.bench.subjects.base import BARE_EXEC
from stockade_audit.commands.bench.tables import format_median
from stockade_audit.engine import host

TITLE = "Throughput"
ROUND_COUNT = 9
RUNS_PER_WORKER = 40


def list_worker_counts(core_count: int) -> list[int]:
    """Return the powers of two up to `core_count`, `core_count` itself, and its double."""
    powers_of_two = {1 << exponent for exponent in range(core_count.bit_length())}
    return sorted(powers_of_two | {core_count, 2 * core_count})


def run_scenario(context: ScenarioContext, section: ScenarioSection) -> None:
    subjects = context.list_subjects_except(context.library)
    core_count = host.count_cores()
    rates_by_worker_count: dict[int, stats.SamplesByName] = {}
    for worker_count in list_worker_counts(core_count):
        specs = [SeriesSpec(subject, [context.sum_job] * worker_count) for subject in subjects]
        block_size = RUNS_PER_WORKER * max(worker_count, 2)
        schedule = RoundSchedule(round_count=ROUND_COUNT, block_size=block_size, warm_up_runs=1)
        results = context.measure_series(section, specs, schedule)
        rates = {name: series.runs_per_second for name, series in results.items()}
        section.distributions.append(Distribution(f"{worker_count} at once", "runs/s", rates))
        rates_by_worker_count[worker_count] = rates

    columns = rates_by_worker_count.values()
    rows = [
        [subject.name, *(format_median(column[subject.name]) for column in columns)]
        for subject in subjects
        if all(subject.name in column for column in columns)
    ]
    header = ["subject", *(f"{worker_count} at once" for worker_count in rates_by_worker_count)]
    section.tables.append(BenchmarkTable("Runs of a+b per second", header, rows))

    rates = rates_by_worker_count[core_count]
    batch_ratio = stats.estimate_named_ratio(rates, context.batch.name, "qingdaou")
    bare_ratio = stats.estimate_named_ratio(rates, BARE_EXEC.name, "qingdaou")
    description = f"batch throughput / QingdaoU's, {core_count} at once (the goal is a bare exec's)"
    goal = bare_ratio.value if bare_ratio else None
    section.targets.append(
        evaluate_target(description, batch_ratio, bound=2, goal=goal, at_least=True)
    )
