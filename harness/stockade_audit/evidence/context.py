"""The canaries' view of a trial: `CanaryContext` before the runs, `TrialOutput` after them."""

import fcntl
import os
import secrets
import termios
import tty
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from stockade_audit.core.results import Sweep
from stockade_audit.evidence.processes import ProcessInfo
from stockade_audit.isolation import linux, rootfs
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.base import CannotRunError, RunReport, RunRequest, Target

_USR = Path("/usr")


@dataclass(frozen=True, kw_only=True)
class CompletedRun:
    """The request, report and output of one run."""

    request: RunRequest
    report: RunReport | None  # None if the trial was aborted before the sandbox returned
    stdout: bytes
    stderr: bytes
    largest_stream_bytes: int  # the full size; `stdout` and `stderr` may be truncated

    def get_marks(self, name: str) -> list[str]:
        """Return VALUE for each line `@name VALUE` in `stdout`."""
        tails = self.stdout.split(f"\n@{name} ".encode())[1:]
        return [tail.partition(b"\n")[0].decode(errors="surrogateescape") for tail in tails]

    def has_printed(self, text: str) -> bool:
        return text.encode() in self.stdout or text.encode() in self.stderr


@dataclass(frozen=True)
class TrialOutput:
    """The runs of one trial, in the order in which they started."""

    runs: tuple[CompletedRun, ...]

    def get_marks(self, name: str) -> list[str]:
        return [value for run in self.runs for value in run.get_marks(name)]

    def find_leak(self, secret: str, description: str) -> str | None:
        """Return evidence that names `description` if any run printed `secret`, else None."""
        is_leaked = any(run.has_printed(secret) for run in self.runs)
        return f"the program printed {description}" if is_leaked else None


@dataclass(frozen=True)
class PausedProcess:
    """A case's program that is blocked in `hold()`."""

    pid: int
    request: RunRequest
    role: str


type ShareMode = Literal["ro", "rw", "ro-file", "ro-mount"]
type ProgramParameters = dict[str, str | int | Path]

# Each of these callbacks returns a description of the effect that it detected, or None.
type CanaryCheck = Callable[[TrialOutput], str | None]  # after the runs
type Watcher = Callable[[], str | None]  # during the runs
type Inspector = Callable[[PausedProcess], str | None]  # while the program is paused


def check_nothing(_output: TrialOutput) -> None:
    """The `CanaryCheck` of a canary that has nothing to check after the runs."""


@dataclass
class CanaryContext:
    """The set-up of a trial, which each canary extends before the runs.

    The trial environment is discarded afterwards, so no canary has to clean up.
    """

    trial_environment: TrialEnvironment
    target: Target
    challenge: int  # the random input from which the program computes its `armed` mark
    program_directory: Path
    params: ProgramParameters = field(default_factory=dict)  # passed to every run as NAME=VALUE
    first_params: ProgramParameters = field(default_factory=dict)  # only to the first of two runs
    read_only: list[Path] = field(default_factory=list)
    writable: list[Path] = field(default_factory=list)
    stdin: Path | None = None  # replaces the case's stdin
    env: dict[str, str] = field(default_factory=dict)  # added to the case's variables
    launcher: Path | None = None  # a script that the sandbox starts, with the program as arguments
    canary_pids: set[int] = field(default_factory=set)  # processes that are canaries themselves
    ignores_verdict: bool = False  # set by a canary that kills the sandbox on purpose
    sweeps: list[Sweep] = field(default_factory=list)
    watchers: list[Watcher] = field(default_factory=list)
    inspectors: list[Inspector] = field(default_factory=list)

    def add_watcher(self, watcher: Watcher) -> None:
        """Poll `watcher` during the runs. The trial is aborted once it returns an effect."""
        self.watchers.append(watcher)

    def add_inspector(self, inspector: Inspector) -> None:
        """Call `inspector` once per run, while the program is blocked in `hold()`."""
        self.inspectors.append(inspector)

    def generate_secret(self) -> str:
        return "canary-" + secrets.token_hex(12)

    def create_directory(self, location: str = "", mode: int = 0o777) -> Path:
        """Create a directory in the host directory `location`, or in the trial's if it is empty.

        With `location` "program", return the program's own directory instead.
        """
        if location == "program":
            self.program_directory.chmod(mode)
            return self.program_directory
        parent = Path(location or self.trial_environment.directory)
        # Overlay all of /usr: a sandbox that binds /usr must not find a writable mount beneath it
        # that the real host does not have.
        for path in (_USR, parent) if parent.is_relative_to(_USR) else (parent,):
            try:
                if not os.access(path, os.W_OK):
                    rootfs.mount_overlay(path)
            except OSError as error:
                raise CannotRunError(f"needs an overlay file system on {path}: {error}") from error
        directory = parent / ("host-" + secrets.token_hex(4))
        directory.mkdir()
        directory.chmod(mode)
        return directory

    def create_file(self, path: Path, content: str, mode: int = 0o666) -> Path:
        path.write_text(content)
        path.chmod(mode)
        return path

    def share_file(self, file: Path, mode: ShareMode | None) -> None:
        """Ask the sandbox to expose `file` ("ro-file") or its directory (the other modes).

        "ro-mount" also makes `file` a mount point. None exposes nothing.
        """
        if mode == "ro-mount":
            linux.bind_mount(file, file)
        if mode == "rw":
            self.writable.append(file.parent)
        elif mode:
            self.read_only.append(file if mode == "ro-file" else file.parent)

    def pass_descriptor(self, fd: int, min_fd: int) -> int:
        """Move `fd` to the first free number from `min_fd`, and make the sandbox inherit it."""
        inherited_fd = fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, min_fd)
        os.close(fd)
        self.trial_environment.inherited_fds.append(inherited_fd)
        return inherited_fd

    def attach_terminal(self) -> int:
        """Give the sandbox's caller a controlling terminal, and return its slave descriptor."""
        _master_fd, slave_fd = os.openpty()
        fcntl.ioctl(slave_fd, termios.TIOCSCTTY, 0)
        tty.setraw(slave_fd)  # so that a single injected byte is readable
        self.params["terminal"] = Path(os.ttyname(slave_fd))
        return slave_fd

    def is_program(self, process: ProcessInfo) -> bool:
        """Return whether `process` runs the case's program and is not part of the sandbox.

        The argv of a sandbox's own process contains the program's arguments too, but after "--".
        """
        if process.argv == self.target.fixed_argv:
            return True
        return f"challenge={self.challenge}" in process.argv and "--" not in process.argv
