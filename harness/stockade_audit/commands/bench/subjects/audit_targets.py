"""Adapts the audit's targets to subjects, with the configuration that the audit uses."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from stockade_audit.commands.bench.subjects.base import (
    BareExecSubject,
    BenchmarkJob,
    BenchmarkSubject,
    SubjectReport,
    Worker,
)
from stockade_audit.commands.bench.timer import BenchmarkRunError, DriverConfig, TimerRecord
from stockade_audit.core.limits import Limits
from stockade_audit.core.results import TargetInfo
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.base import RunRequest
from stockade_audit.targets.peers.peer import CommandPeerTarget
from stockade_audit.targets.toml_target import TomlTarget


def _build_request(worker: Worker) -> RunRequest:
    job, files = worker.job, worker.files
    return RunRequest(
        argv=job.argv,
        stdin=files.input,
        stdout=files.output,
        stderr=Path(os.devnull),
        result_file=files.report,
        workdir=files.workdir,
        limits=Limits(
            cpu_time=job.cpu_time_ms * 1000,
            wall_time=job.wall_time_ms * 1000 if job.wall_time_ms else None,
            memory=job.memory_bytes,
            output=job.output_bytes,
        ),
        profile=job.profile,
        language="c" if job.profile == "native" else job.profile,
        read_only=job.read_only_paths,
        writable=(files.workdir,) if job.writes_files else (),
    )


class PeerSubject(BenchmarkSubject):
    """A peer sandbox that is started with one command for each run."""

    def __init__(
        self, peer: CommandPeerTarget, info: TargetInfo, environment: TrialEnvironment
    ) -> None:
        self.info = info
        self.reports_usage = peer.reports_usage
        self._peer = peer
        self._environment = environment

    def find_unsupported_reason(self, job: BenchmarkJob) -> str | None:
        if job.expected_verdict == "cpu-time-limit" and not self.reports_usage:
            return "it does not distinguish a CPU limit from other kills"
        return None

    def _build_arguments(self, worker: Worker) -> list[str | Path]:
        launch = self._peer.prepare_launch(_build_request(worker), self._environment)
        if launch.inherits_streams:
            return [worker.files.input, worker.files.output, *launch.argv]
        return [os.devnull, worker.files.report, *launch.argv]

    @contextmanager
    def prepare_driver(self, workers: Sequence[Worker]) -> Iterator[DriverConfig]:
        yield DriverConfig("cli", [self._build_arguments(worker) for worker in workers])

    def parse_record(self, record: TimerRecord) -> SubjectReport:
        report = self._peer.parse_result(record.report.decode(errors="replace"))
        if report.error or report.verdict is None:
            raise BenchmarkRunError(report.error)
        return SubjectReport(
            verdict=report.verdict,
            output=record.output,
            cpu_time_us=report.cpu_time_us,
            memory_bytes=report.memory_bytes,
        )


class WrapperSubject(BareExecSubject):
    """A command that confines the program, sets no limits and exits with the program's status."""

    def __init__(self, target: TomlTarget, info: TargetInfo) -> None:
        self.info = info
        self._target = target

    def find_unsupported_reason(self, job: BenchmarkJob) -> str | None:
        return None if job.expected_verdict == "ok" else "it sets no limits"

    def build_command(self, worker: Worker) -> Sequence[str]:
        return self._target.build_command(_build_request(worker))
