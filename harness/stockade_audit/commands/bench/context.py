"""The subjects, jobs and settings that are passed to every scenario."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stockade_audit.commands.bench.measurement import (
    RoundSchedule,
    RunSeries,
    SeriesSpec,
    measure_interleaved,
)
from stockade_audit.commands.bench.records import ScenarioSection
from stockade_audit.commands.bench.stats import SamplesByName
from stockade_audit.commands.bench.subjects.base import BARE_EXEC, BenchmarkJob, BenchmarkSubject
from stockade_audit.commands.bench.subjects.stockade import (
    BatchSubject,
    CliSubject,
    LibrarySubject,
    StockadeBuild,
)
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.peers.hustoj import HustojTarget


@dataclass(frozen=True, kw_only=True)
class ScenarioContext:
    """Exists only inside the isolated environment."""

    cli: CliSubject
    batch: BatchSubject
    library: LibrarySubject
    peers: Mapping[str, BenchmarkSubject]  # by name: bubblewrap and each --target but HUSTOJ
    hustoj: HustojTarget | None  # separate, because it runs whole submissions, not single programs
    old_build: StockadeBuild | None  # from --against
    max_slowdown: float
    workload_program: Path
    scratch_directory: Path  # in memory, and accessible to every user
    environment: TrialEnvironment
    scale: float

    @property
    def all_subjects(self) -> list[BenchmarkSubject]:
        return [BARE_EXEC, self.cli, self.batch, self.library, *self.peers.values()]

    @property
    def sum_job(self) -> BenchmarkJob:
        """The a+b program, which is the smallest realistic submission."""
        argv = (str(self.workload_program),)
        return BenchmarkJob(argv=argv, input=b"20 22\n", expected_output=b"42\n")

    def create_job(
        self, workload: str, amount: int, expected_output: bytes | None = None
    ) -> BenchmarkJob:
        """Return a job that runs `workload`, one of those listed in harness/native/workload.c."""
        argv = (str(self.workload_program), workload, str(amount))
        return BenchmarkJob(argv=argv, expected_output=expected_output)

    def list_subjects_except(self, *excluded: BenchmarkSubject) -> list[BenchmarkSubject]:
        return [subject for subject in self.all_subjects if subject not in excluded]

    def measure_series(
        self, section: ScenarioSection, specs: Sequence[SeriesSpec], schedule: RoundSchedule
    ) -> dict[str, RunSeries]:
        """Call `measure_interleaved` with the round count of `schedule` multiplied by `scale`.

        If that gives less than one round, the single round has proportionally fewer runs.
        """
        round_count = schedule.round_count * self.scale
        worker_count = max((len(spec.jobs) for spec in specs), default=1)
        block_size = max(math.ceil(schedule.block_size * min(round_count, 1)), worker_count)
        schedule = replace(schedule, round_count=math.ceil(round_count), block_size=block_size)
        return measure_interleaved(specs, schedule, section, self.environment)

    def measure_job(
        self,
        section: ScenarioSection,
        subjects: Iterable[BenchmarkSubject],
        job: BenchmarkJob,
        schedule: RoundSchedule,
    ) -> dict[str, RunSeries]:
        """Measure `job` on each of `subjects`, with one worker."""
        specs = [SeriesSpec(subject, [job]) for subject in subjects]
        return self.measure_series(section, specs, schedule)

    def measure_latencies(
        self,
        section: ScenarioSection,
        subjects: Iterable[BenchmarkSubject],
        job: BenchmarkJob,
        schedule: RoundSchedule,
    ) -> SamplesByName:
        """Like `measure_job`, but return only each run's latency in milliseconds."""
        results = self.measure_job(section, subjects, job, schedule)
        return {name: series.latency_ms for name, series in results.items()}
