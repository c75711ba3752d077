"""The interface to the inside of the isolated environment, for targets and canaries."""

import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from stockade_audit.core.deadline import wait_until
from stockade_audit.isolation.cgroups import UsageMeter

type Stream = Path | int | None  # a path, a descriptor or subprocess.PIPE; None is /dev/null


class ServerStartError(Exception):
    """A server exited or timed out before it was ready. The message is its standard error."""


@dataclass(frozen=True)
class CommandResult:
    """A command's exit status, and its output on the streams that were not redirected."""

    status: int  # the negated signal number if a signal killed it
    stdout: str
    stderr: str


class TrialEnvironment:
    """Starts the processes of one trial. All its processes and cgroups end with the trial.

    Canaries add to `variables` and `inherited_fds` and set `inherit_ignored_signals`, to test
    whether the sandbox leaks that state to the program.
    """

    def __init__(self, directory: Path, meter: UsageMeter, variables: dict[str, str]) -> None:
        self.directory = directory  # private, writable and size-limited
        self.meter = meter
        self.variables = variables
        self.inherited_fds: list[int] = []
        self.inherit_ignored_signals = False  # if False, they are reset to SIG_DFL
        self.processes: list[subprocess.Popen[bytes]] = []
        self._cache: dict[object, Any] = {}
        self._lock = threading.RLock()

    def start_process(
        self,
        argv: Sequence[str | Path],
        *,
        stdin: Stream = None,
        stdout: Stream = None,
        stderr: Stream = None,
        cwd: Path | None = None,
        pass_fds: Sequence[int] = (),
    ) -> subprocess.Popen[bytes]:
        """Start `argv`, a process of the sandbox under test, without waiting for it."""
        opened_fds: list[int] = []

        def open_stream(stream: Stream, flags: int) -> int:
            if isinstance(stream, Path):
                opened_fds.append(os.open(stream, flags | os.O_NOCTTY))
                return opened_fds[-1]
            return subprocess.DEVNULL if stream is None else stream

        try:
            process = subprocess.Popen(
                argv,
                stdin=open_stream(stdin, os.O_RDONLY),
                stdout=open_stream(stdout, os.O_WRONLY | os.O_APPEND),
                stderr=open_stream(stderr, os.O_WRONLY | os.O_APPEND),
                cwd=cwd,
                env=self.variables,
                restore_signals=not self.inherit_ignored_signals,
                pass_fds=[*self.inherited_fds, *pass_fds],
            )
        finally:
            for fd in opened_fds:
                os.close(fd)
        self.processes.append(process)
        return process

    def run_command(
        self,
        argv: Sequence[str | Path],
        *,
        stdin: Stream = None,
        stdout: Stream = None,
        stderr: Stream = None,
        cwd: Path | None = None,
        pass_fds: Sequence[int] = (),
    ) -> CommandResult:
        """Run `argv` and wait for it to exit, but not for its descendants."""
        with self.create_capture_file() as stdout_file, self.create_capture_file() as stderr_file:
            process = self.start_process(
                argv,
                stdin=stdin,
                stdout=stdout_file.fileno() if stdout is None else stdout,
                stderr=stderr_file.fileno() if stderr is None else stderr,
                cwd=cwd,
                pass_fds=pass_fds,
            )
            return CommandResult(
                process.wait(), read_capture_file(stdout_file), read_capture_file(stderr_file)
            )

    def start_server(
        self, argv: Sequence[str | Path], ready_message: str, timeout_s: float
    ) -> subprocess.Popen[bytes]:
        """Start `argv`, and wait up to `timeout_s` for `ready_message` on its standard error."""
        with self.create_capture_file() as log:

            def is_ready() -> bool:
                return ready_message in read_capture_file(log)

            process = self.start_process(argv, stderr=log.fileno())
            wait_until(lambda: is_ready() or process.poll() is not None, timeout_s)
            if not is_ready():
                raise ServerStartError(read_capture_file(log))
        return process

    def create_capture_file(self) -> IO[bytes]:
        """Return an anonymous temporary file for a command's output."""
        return tempfile.TemporaryFile(dir=self.directory)

    def get_or_create[T](self, key: object, factory: Callable[[], T]) -> T:
        """Return the object cached under `key`, calling `factory` once per trial to create it."""
        with self._lock:
            if key not in self._cache:
                self._cache[key] = factory()
            return cast(T, self._cache[key])


def read_capture_file(file: IO[bytes]) -> str:
    """Return the first MiB of `file`, without moving its offset."""
    return os.pread(file.fileno(), 2**20, 0).decode(errors="replace")


def get_signal_name(number: int) -> str:
    return signal.Signals(number).name if number in set(signal.Signals) else f"signal {number}"
