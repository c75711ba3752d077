"""The client of stockade-timer. harness/native/timer/main.c describes the protocol."""

import os
import select
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from stockade_audit.core import paths

BLOCK_TIMEOUT_S = 120
EXIT_TIMEOUT_S = 5
BASE_VARIABLES = {"PATH": "/usr/local/bin:/usr/bin:/bin"}


class BenchmarkRunError(Exception):
    """A run failed or had an unexpected result, so its subject's timings are invalid."""


@dataclass(frozen=True)
class WorkerFiles:
    """The files of one worker, all in `directory`."""

    directory: Path

    @property
    def input(self) -> Path:
        return self.directory / "input"

    @property
    def output(self) -> Path:
        return self.directory / "output"

    @property
    def report(self) -> Path:
        return self.directory / "report"

    @property
    def workdir(self) -> Path:
        """A writable directory, for sandboxes that do not provide one."""
        return self.directory / "work"

    def create_files(self, input_data: bytes) -> None:
        self.workdir.mkdir(parents=True)
        self.workdir.chmod(0o777)
        self.input.write_bytes(input_data)
        for path in (self.output, self.report):
            path.touch()
            path.chmod(0o666)


@dataclass(frozen=True)
class DriverConfig:
    """The arguments of one driver. Its source file in harness/native/timer defines them."""

    driver: str  # cli, batch, library or http
    worker_arguments: Sequence[Sequence[str | Path]]
    driver_arguments: Sequence[str | Path] = ()
    variables: dict[str, str] = field(default_factory=dict)  # added to BASE_VARIABLES


@dataclass(frozen=True)
class TimerRecord:
    """One run, as reported by stockade-timer."""

    worker_index: int
    started_ns: int
    ended_ns: int
    status: int  # a wait status or an HTTP status
    report: bytes
    output: bytes


class TimerProcess:
    """A running stockade-timer."""

    def __init__(self, process: subprocess.Popen[bytes], stderr_path: Path) -> None:
        assert process.stdin and process.stdout
        self._requests, self._records = process.stdin, process.stdout
        self._stderr_path = stderr_path

    def read_stderr_tail(self) -> str:
        """Return the end of what the timer and the sandbox wrote to standard error."""
        return self._stderr_path.read_text(errors="replace")[-400:].strip()

    def run_block(self, run_count: int, pause_us: int = 0) -> list[TimerRecord]:
        """Make `run_count` runs, each after `pause_us`. Return them in order of completion."""
        with suppress(BrokenPipeError):  # _read_record reports that the timer has exited
            os.write(self._requests.fileno(), f"{run_count} {pause_us}\n".encode())
        if not select.select([self._records], [], [], BLOCK_TIMEOUT_S)[0]:
            raise BenchmarkRunError(f"a block of runs timed out after {BLOCK_TIMEOUT_S} s")
        return [self._read_record() for _ in range(run_count)]

    def _read_record(self) -> TimerRecord:
        if not (line := self._records.readline()):
            raise BenchmarkRunError("stockade-timer exited")
        index, started_ns, ended_ns, status, report_size, output_size = map(int, line.split())
        report = self._records.read(report_size)
        output = self._records.read(output_size)
        return TimerRecord(index, started_ns, ended_ns, status, report, output)


def _prefix_with_count(arguments: Sequence[str | Path]) -> list[str | Path]:
    return [str(len(arguments)), *arguments]


@contextmanager
def start_timer(
    config: DriverConfig, worker_files: Sequence[WorkerFiles]
) -> Iterator[TimerProcess]:
    """Run stockade-timer for the duration of the `with` block."""
    command = [
        paths.find_program("stockade-timer"),
        config.driver,
        *_prefix_with_count(config.driver_arguments),
    ]
    for files, arguments in zip(worker_files, config.worker_arguments, strict=True):
        command += [files.input, files.output, files.report, *_prefix_with_count(arguments)]
    stderr_path = worker_files[0].directory / "log"
    with stderr_path.open("ab") as stderr_file:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr_file,
            cwd=worker_files[0].workdir,
            env=BASE_VARIABLES | config.variables,
            start_new_session=True,
        )
    with process:
        try:
            yield TimerProcess(process, stderr_path)
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=EXIT_TIMEOUT_S)
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
