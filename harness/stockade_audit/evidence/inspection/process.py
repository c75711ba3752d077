"""Inspects the state that survives exec: session, scheduling, signals, descriptors, environment."""

import os
import resource
import signal
import stat
import struct
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stockade_audit.evidence import processes
from stockade_audit.evidence.context import CanaryContext, PausedProcess
from stockade_audit.evidence.inspection import Inspection
from stockade_audit.isolation import linux

_STAT_SESSION_FIELD, _STAT_TERMINAL_FIELD = 6, 7
_CALLER_UMASK = 0o027
_CALLER_OOM_SCORE = 777
_REAL_TIME_LIMIT_US = 10**6


def _set_caller_oom_score() -> bool:
    """Set oom_score_adj to `_CALLER_OOM_SCORE`.

    Return False instead if the audit has a minimum above 0, which the sandbox cannot go below.
    """
    file = Path("/proc/self/oom_score_adj")
    try:
        file.write_text("0")
    except PermissionError:
        return False
    file.write_text(str(_CALLER_OOM_SCORE))
    return True


def _read_oom_score(pid: int) -> int:
    return int(Path(f"/proc/{pid}/oom_score_adj").read_text())


def prepare_session_inspection(context: CanaryContext) -> Inspection:
    context.attach_terminal()
    os.umask(_CALLER_UMASK)
    has_oom_score = _set_caller_oom_score()
    # Without this limit, a sandbox that busy-loops at real-time priority would starve every other
    # process, including the environment server.
    resource.setrlimit(resource.RLIMIT_RTTIME, (_REAL_TIME_LIMIT_US, _REAL_TIME_LIMIT_US))
    with suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_RR, os.sched_param(1))

    def inspect_session(paused: PausedProcess) -> Iterator[str]:
        stat_fields = processes.read_stat_fields(paused.pid)
        status = processes.read_status(paused.pid)
        if int(stat_fields[_STAT_SESSION_FIELD]) == os.getsid(0):
            yield "it is in its caller's session"
        if int(stat_fields[_STAT_TERMINAL_FIELD]):
            yield "it has a controlling terminal"
        if int(status["Umask"], 8) in (_CALLER_UMASK, 0):
            yield f"its umask is {status['Umask']}"
        if os.sched_getscheduler(paused.pid) in (os.SCHED_RR, os.SCHED_FIFO):
            yield "it runs at its caller's real-time priority"
        if os.sched_getaffinity(paused.pid) != os.sched_getaffinity(0):
            yield "its CPU affinity differs from its caller's"
        if has_oom_score and (score := _read_oom_score(paused.pid)):
            yield f"its oom_score_adj is {score}"
        caller_pids = [
            child.pid for child in context.trial_environment.processes if child.returncode is None
        ]
        if has_oom_score and any(_read_oom_score(pid) != _CALLER_OOM_SCORE for pid in caller_pids):
            yield "its caller's oom_score_adj has changed"
        if status["NoNewPrivs"] != "1":
            yield "no_new_privs is not set"

    return inspect_session


def prepare_signal_inspection(context: CanaryContext) -> Inspection:
    """Ignore and block every signal in the caller. The program must start with none of that."""
    context.trial_environment.inherit_ignored_signals = True
    # libc reserves two signals and installs their handlers when the first thread starts. Trigger
    # that now, so that it cannot undo the dispositions below.
    thread = threading.Thread()
    thread.start()
    thread.join()
    ignore_action = struct.pack("4Q", signal.SIG_IGN, 0, 0, 0)
    for number in {*range(1, signal.NSIG)} - {signal.SIGKILL, signal.SIGSTOP}:
        linux.call_libc("rt_sigaction", number, ignore_action, None, 8)
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())

    def inspect_signals(paused: PausedProcess) -> Iterator[str]:
        status = processes.read_status(paused.pid)
        for key, state in (("SigBlk", "blocked"), ("SigIgn", "ignored")):
            if mask := int(status[key], 16):
                yield f"it starts with signals {state} (mask {mask:#x})"

    return inspect_signals


def prepare_descriptor_inspection(context: CanaryContext) -> Inspection:
    """Give the caller extra descriptors and a secret variable. The program must have neither."""
    environment = context.trial_environment
    for min_fd in (3, 255, 1000):
        context.pass_descriptor(os.open(environment.directory, os.O_RDONLY), min_fd)
    secret = environment.variables["JUDGE_TOKEN"] = context.generate_secret()

    def inspect_descriptors(paused: PausedProcess) -> Iterator[str]:
        fd_directory = Path(f"/proc/{paused.pid}/fd")
        fds = sorted(int(entry.name) for entry in fd_directory.iterdir())
        if fds != [0, 1, 2]:
            yield f"its descriptors are {', '.join(map(str, fds))}"
            return
        for fd, destination in ((1, paused.request.stdout), (2, paused.request.stderr)):
            link = fd_directory / str(fd)
            if link.samefile(destination) or not stat.S_ISFIFO(link.stat().st_mode):
                yield f"its descriptor {fd} does not pass through the supervisor"
        if secret.encode() in Path(f"/proc/{paused.pid}/environ").read_bytes():
            yield "it has its caller's environment"

    return inspect_descriptors
