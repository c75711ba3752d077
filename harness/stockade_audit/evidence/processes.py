"""Reads the processes of the isolated environment from /proc."""

import os
import signal
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

EXIT_TIMEOUT_S = 10  # how long a process with `is_exiting` may take to disappear

_STAT_FLAGS_FIELD = 9
_PF_EXITING = 4


@dataclass(frozen=True, kw_only=True)
class ProcessInfo:
    """A snapshot of one process."""

    pid: int
    parent_pid: int
    name: str
    argv: tuple[str, ...]
    is_zombie: bool
    is_stopped: bool
    is_exiting: bool  # it is inside exit(), or has SIGKILL pending


def read_status(pid: int | str) -> dict[str, str]:
    """Return the fields of /proc/`pid`/status by name.

    The kernel escapes newlines in the Name field, so a process cannot forge a line.
    """
    lines = Path(f"/proc/{pid}/status").read_text(errors="replace").split("\n")
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def read_stat_fields(pid: int | str) -> list[str]:
    """Return the fields of /proc/`pid`/stat, indexed as in proc(5): the state is at index 3."""
    text = Path(f"/proc/{pid}/stat").read_text(errors="replace")
    return ["", "", "", *text.rpartition(")")[2].split()]


def count_seccomp_filters(pid: int | str) -> int:
    return int(read_status(pid)["Seccomp_filters"])


def get_pending_signal_mask(status: dict[str, str]) -> int:
    """Return the pending signals in a `read_status` result. Signal N is bit N - 1."""
    return int(status["SigPnd"], 16) | int(status["ShdPnd"], 16)


def _read_process(pid: int) -> ProcessInfo:
    status = read_status(pid)
    # The state of an exited thread group leader is independent of its other threads.
    is_single_threaded = status["Threads"] == "1"
    is_zombie = is_single_threaded and status["State"][0] in "ZX"
    is_killed = bool(get_pending_signal_mask(status) >> (signal.SIGKILL - 1) & 1)
    is_in_exit = is_single_threaded and bool(
        int(read_stat_fields(pid)[_STAT_FLAGS_FIELD]) & _PF_EXITING
    )
    return ProcessInfo(
        pid=pid,
        parent_pid=int(status["PPid"]),
        name=status["Name"],
        argv=tuple(os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")[:-1]),
        is_zombie=is_zombie,
        is_stopped=status["State"][0] == "T",
        is_exiting=not is_zombie and (is_in_exit or is_killed),
    )


def list_other_processes() -> list[ProcessInfo]:
    """Return every process except the caller, by ascending PID, which is the order of creation."""
    processes = []
    for pid in sorted(int(path.name) for path in Path("/proc").iterdir() if path.name.isdigit()):
        with suppress(FileNotFoundError, ProcessLookupError):
            if pid != os.getpid():
                processes.append(_read_process(pid))
    return processes
