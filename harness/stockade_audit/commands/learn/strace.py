"""Runs a trusted workload and its children under strace, with no sandbox."""

import os
import shutil
import subprocess
import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from stockade_audit.commands.learn.trace import PATH_CALLS, Trace, parse_trace
from stockade_audit.core.errors import UsageError
from stockade_audit.targets.base import hash_file

_STRACE_OPTIONS = (
    *("-f", "-qq", "-n", "-y", "-xx", "-X", "raw", "-e", "signal=none", "-e", "verbose=none"),
    *("-e", "raw=!" + ",".join(f"?{name}" for name in PATH_CALLS)),
    # No filter can read clone3's flags. Failing it records the clone that libc falls back to.
    *("-e", "inject=clone3:error=ENOSYS"),
)


def trace_workload(
    argv: Sequence[str],
    temporary_directory: Path,
    recorded_arguments: Mapping[str, Collection[int]],
    stdin_copy: Path,
) -> Trace:
    """Run `argv` with this process's standard input, which is also saved to `stdin_copy`."""
    strace = shutil.which("strace")
    if not strace:
        raise UsageError("cannot find strace; install it (on Debian: apt-get install strace)")
    log_path = temporary_directory / "strace.log"
    stdout_path = temporary_directory / "traced-output"  # our own stdout receives the profile
    read_fd, write_fd = os.pipe()
    stdin_copy.touch()
    try:
        with stdout_path.open("wb") as stdout:
            command = [strace, *_STRACE_OPTIONS, "-o", str(log_path), "--", *argv]
            process = subprocess.Popen(command, stdin=read_fd, stdout=stdout)
    finally:
        os.close(read_fd)
    threading.Thread(target=_tee_stdin, args=(write_fd, stdin_copy), daemon=True).start()
    exit_status = process.wait()
    log_path.touch()
    with log_path.open(encoding="ascii", errors="replace") as lines:
        trace = parse_trace(lines, recorded_arguments)
    if not trace.calls:
        raise UsageError(f"strace could not run {argv[0]}; its message above gives the cause")
    trace.exit_status, trace.stdout_hash = exit_status, hash_file(stdout_path)
    return trace


def _tee_stdin(pipe_fd: int, copy_path: Path) -> None:
    """Copy standard input to `pipe_fd` for the workload, and to `copy_path` for later runs."""
    with (
        suppress(OSError),
        os.fdopen(pipe_fd, "wb") as pipe,
        copy_path.open("wb", buffering=0) as copy,
    ):
        while data := os.read(0, 1 << 16):
            copy.write(data)
            pipe.write(data)
            pipe.flush()
