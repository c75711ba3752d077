"""Runs subjects in interleaved rounds, and validates the result of every run."""

import os
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from stockade_audit.commands.bench.cpu_time import CpuTime, read_cpu_time
from stockade_audit.commands.bench.records import ScenarioSection
from stockade_audit.commands.bench.stats import Samples
from stockade_audit.commands.bench.subjects.base import (
    BenchmarkJob,
    BenchmarkSubject,
    SubjectReport,
    Worker,
)
from stockade_audit.commands.bench.timer import (
    BenchmarkRunError,
    TimerProcess,
    TimerRecord,
    WorkerFiles,
    start_timer,
)
from stockade_audit.isolation.trial_environment import TrialEnvironment

RETAINED_OUTPUT_BYTES = 64  # of each run's output, after it has been validated


@dataclass(frozen=True)
class SeriesSpec:
    """A subject to measure, with one job for each of its workers."""

    subject: BenchmarkSubject
    jobs: Sequence[BenchmarkJob]
    label: str = ""  # replaces the subject's name, if the subject is in several specs
    before_block: Callable[[], None] | None = None

    @property
    def name(self) -> str:
        return self.label or self.subject.name


@dataclass(frozen=True, kw_only=True)
class RoundSchedule:
    """In each round, every series gets one block of runs, in a new random order."""

    round_count: int
    block_size: int = 1
    warm_up_runs: int = 0  # for each worker before each block; validated, but not recorded
    pause_ms: int = 0  # before each run
    settle_ms: int = 0  # after each block, so that deferred clean-up counts in its CPU time


@dataclass(frozen=True)
class TimedRun:
    elapsed_ms: float
    report: SubjectReport


@dataclass(frozen=True)
class RunBlock:
    runs: list[TimedRun]
    elapsed_ms: float  # from the start of the first run to the end of the last
    cpu_time: CpuTime


@dataclass(frozen=True)
class RunSeries:
    """The result of one `SeriesSpec`: one block for each round."""

    blocks: list[RunBlock] = field(default_factory=list)

    def map_runs(self, get_value: Callable[[TimedRun], float]) -> Samples:
        return [[get_value(run) for run in block.runs] for block in self.blocks]

    def map_blocks(self, get_value: Callable[[RunBlock], float]) -> Samples:
        return [[get_value(block)] for block in self.blocks]

    @property
    def latency_ms(self) -> Samples:
        return self.map_runs(lambda run: run.elapsed_ms)

    @property
    def runs_per_second(self) -> Samples:
        return self.map_blocks(lambda block: 1000 * len(block.runs) / block.elapsed_ms)


def _validate_run(spec: SeriesSpec, record: TimerRecord) -> TimedRun:
    """Parse `record`. Raise BenchmarkRunError unless its verdict and output are as expected."""
    job = spec.jobs[record.worker_index]
    try:
        report = spec.subject.parse_record(record)
    except (ValueError, LookupError, TypeError) as error:
        raise BenchmarkRunError(f"cannot parse the report {record.report[:200]!r}") from error
    if report.verdict != job.expected_verdict:
        raise BenchmarkRunError(
            f"the verdict was {report.verdict}, expected {job.expected_verdict}"
        )
    if job.expected_output is not None and report.output != job.expected_output:
        raise BenchmarkRunError(
            f"the output was {report.output[:40]!r} ({len(report.output)} bytes), "
            f"expected {job.expected_output[:40]!r} ({len(job.expected_output)} bytes)"
        )
    report = replace(report, output=report.output[:RETAINED_OUTPUT_BYTES])
    return TimedRun((record.ended_ns - record.started_ns) / 1e6, report)


def _measure_block(
    spec: SeriesSpec, timer: TimerProcess, schedule: RoundSchedule, environment: TrialEnvironment
) -> RunBlock:
    if spec.before_block:
        spec.before_block()
    if schedule.warm_up_runs:
        for record in timer.run_block(schedule.warm_up_runs * len(spec.jobs)):
            _validate_run(spec, record)
    initial_cpu_time = read_cpu_time(environment)
    records = timer.run_block(schedule.block_size, schedule.pause_ms * 1000)
    time.sleep(schedule.settle_ms / 1000)
    cpu_time = read_cpu_time(environment) - initial_cpu_time
    elapsed_ns = records[-1].ended_ns - min(record.started_ns for record in records)
    return RunBlock([_validate_run(spec, record) for record in records], elapsed_ns / 1e6, cpu_time)


def _start_series(
    spec: SeriesSpec, stack: ExitStack, environment: TrialEnvironment
) -> TimerProcess:
    """Create the workers' files and start the subject and its timer. `stack` cleans them up."""
    directory = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=environment.directory)))
    directory.chmod(0o755)
    workers = [
        Worker(job, WorkerFiles(directory / str(index))) for index, job in enumerate(spec.jobs)
    ]
    for worker in workers:
        worker.files.create_files(worker.job.input)
    driver_config = stack.enter_context(spec.subject.prepare_driver(workers))
    return stack.enter_context(start_timer(driver_config, [worker.files for worker in workers]))


def measure_interleaved(
    specs: Sequence[SeriesSpec],
    schedule: RoundSchedule,
    section: ScenarioSection,
    environment: TrialEnvironment,
) -> dict[str, RunSeries]:
    """Return, by name, the series of each of `specs` whose runs all had the expected result.

    Unsupported specs are added to `section.notes`, and failed ones to `section.failures`.
    """
    results: dict[str, RunSeries] = {}
    active: list[tuple[SeriesSpec, TimerProcess]] = []
    generator = random.Random(os.urandom(8))
    with ExitStack() as stack:
        for spec in specs:
            reasons = map(spec.subject.find_unsupported_reason, spec.jobs)
            if reason := next(filter(None, reasons), None):
                if (note := f"{spec.subject.name} is skipped: {reason}.") not in section.notes:
                    section.notes.append(note)
                continue
            try:
                active.append((spec, _start_series(spec, stack, environment)))
                results[spec.name] = RunSeries()
            except BenchmarkRunError as error:
                section.failures.append(f"{spec.name}: {error}")
        for _ in range(schedule.round_count):
            for spec, timer in generator.sample(active, len(active)):
                try:
                    block = _measure_block(spec, timer, schedule, environment)
                    results[spec.name].blocks.append(block)
                except BenchmarkRunError as error:
                    stderr = timer.read_stderr_tail()
                    details = f"; standard error: {stderr}" if stderr else ""
                    section.failures.append(f"{spec.name}: {error}{details}")
                    active.remove((spec, timer))
                    del results[spec.name]
    return results
