"""Many more concurrent callers than cores, with no wall limit. The verdicts must not change."""

from dataclasses import replace

from stockade_audit.commands.bench import stats
from stockade_audit.commands.bench.bounds import evaluate_target
from stockade_audit.commands.bench.context import ScenarioContext
from stockade_audit.commands.bench.measurement import RoundSchedule, SeriesSpec
from stockade_audit.commands.bench.records import BenchmarkTable, ScenarioSection
from stockade_audit.commands.bench.stats import Estimate
from stockade_audit.commands.bench.subjects.base import BenchmarkJob
from stockade_audit.commands.bench.tables import format_number
from stockade_audit.core.limits import MIB

CALLER_COUNT = 64
TITLE = f"{CALLER_COUNT} callers at once"
SCHEDULE = RoundSchedule(round_count=3, block_size=2 * CALLER_COUNT)


def _create_jobs(context: ScenarioContext) -> list[BenchmarkJob]:
    """Return a job for each common verdict, and some whose usage is just below a limit."""
    create_job = context.create_job
    jobs = [
        context.sum_job,
        replace(create_job("burn", 30), cpu_time_ms=50),
        replace(create_job("burn", 3000), cpu_time_ms=30, expected_verdict="cpu-time-limit"),
        replace(create_job("touch", 8, b"%d\n" % (8 * MIB)), memory_bytes=16 * MIB),
        replace(create_job("touch", 32), memory_bytes=16 * MIB, expected_verdict="memory-limit"),
        replace(create_job("flood", 2), output_bytes=MIB, expected_verdict="output-limit"),
        replace(context.sum_job, input=b"", expected_output=b"", expected_verdict="runtime-error"),
        create_job("sleep", 20, b""),
    ]
    return [replace(job, wall_time_ms=None) for job in jobs]


def run_scenario(context: ScenarioContext, section: ScenarioSection) -> None:
    jobs = _create_jobs(context)
    # The control: each job must give its expected verdict with a single caller.
    control_specs = [
        SeriesSpec(context.cli, [job], f"{context.cli.name}, job {index}")
        for index, job in enumerate(jobs)
    ]
    context.measure_series(section, control_specs, RoundSchedule(round_count=1))

    concurrent_jobs = jobs * (CALLER_COUNT // len(jobs))
    specs = [SeriesSpec(subject, concurrent_jobs) for subject in (context.cli, context.batch)]
    results = context.measure_series(section, specs, SCHEDULE)
    rows = []
    for name, series in results.items():
        samples = series.map_runs(lambda run: (run.report.wait_time_us or 0) / 1000)
        waits_ms = stats.flatten_rounds(samples)
        statistics = (stats.compute_median(waits_ms), max(waits_ms))
        rows.append([name, str(len(waits_ms)), *map(format_number, statistics)])
    header = ["subject", "verified runs", "median run-queue wait, ms", "max wait, ms"]
    section.tables.append(BenchmarkTable("Eight jobs with five verdicts", header, rows))
    failure_count = Estimate.from_exact_value(len(specs) - len(results))
    description = f"interfaces with a wrong verdict under {CALLER_COUNT} callers"
    section.targets.append(evaluate_target(description, failure_count, bound=0))
