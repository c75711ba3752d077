"""The interface of a benchmark subject, and the bare exec that all others are compared with."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from stockade_audit.commands.bench.timer import DriverConfig, TimerRecord, WorkerFiles
from stockade_audit.core.limits import MIB
from stockade_audit.core.results import TargetInfo


@dataclass(frozen=True, kw_only=True)
class BenchmarkJob:
    """A program with its input, limits and expected result."""

    argv: tuple[str, ...]
    input: bytes = b""
    expected_output: bytes | None  # None accepts any output
    expected_verdict: str = "ok"
    profile: str = "native"
    cpu_time_ms: int = 10_000
    wall_time_ms: int | None = 30_000
    memory_bytes: int = 512 * MIB
    output_bytes: int = 32 * MIB
    read_only_paths: tuple[Path, ...] = ()
    writes_files: bool = False


@dataclass(frozen=True)
class Worker:
    """Runs `job` repeatedly. The workers of one subject run concurrently."""

    job: BenchmarkJob
    files: WorkerFiles


@dataclass(frozen=True, kw_only=True)
class SubjectReport:
    """A subject's result for one run, converted to Stockade's verdicts and units."""

    verdict: str
    output: bytes
    cpu_time_us: int | None = None
    wait_time_us: int | None = None
    memory_bytes: int | None = None


class BenchmarkSubject(ABC):
    """One way to run a program."""

    info: TargetInfo
    reports_usage = False  # whether its reports include CPU time and memory

    @property
    def name(self) -> str:
        return self.info.name

    def find_unsupported_reason(self, job: BenchmarkJob) -> str | None:
        """Return why this subject cannot run `job`, or None if it can."""
        return None

    @abstractmethod
    def prepare_driver(self, workers: Sequence[Worker]) -> AbstractContextManager[DriverConfig]:
        """Yield the timer's configuration for `workers`, while any server that it needs runs."""

    @abstractmethod
    def parse_record(self, record: TimerRecord) -> SubjectReport:
        """Raise ValueError, LookupError or TypeError if `record.report` is malformed."""


class BareExecSubject(BenchmarkSubject):
    """Spawns the program with no sandbox and waits for it: the lower bound on any run's cost."""

    info = TargetInfo(name="bare exec", configuration={"command": "posix_spawn, then wait"})

    def build_command(self, worker: Worker) -> Sequence[str]:
        return worker.job.argv

    @contextmanager
    def prepare_driver(self, workers: Sequence[Worker]) -> Iterator[DriverConfig]:
        worker_arguments: list[list[str | Path]] = [
            [worker.files.input, worker.files.output, *self.build_command(worker)]
            for worker in workers
        ]
        yield DriverConfig("cli", worker_arguments)

    def parse_record(self, record: TimerRecord) -> SubjectReport:
        exit_code = os.waitstatus_to_exitcode(record.status)
        return SubjectReport(verdict="runtime-error" if exit_code else "ok", output=record.output)


BARE_EXEC = BareExecSubject()
