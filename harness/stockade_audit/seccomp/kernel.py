"""Reads loaded filters and replays system calls in the real kernel, through stockade-probe."""

import struct
import subprocess
from collections.abc import Sequence

from stockade_audit.core import paths
from stockade_audit.seccomp.abi import Syscall
from stockade_audit.seccomp.actions import DATA_MASK, SeccompAction, format_decision, get_action
from stockade_audit.seccomp.bpf import BpfProgram, FilterStack, decode_program, encode_program

# Replay results of calls that the probe did not issue.
EXEMPT = "exempt"  # the kernel would execute the call without running the filter
UNAVAILABLE = "unavailable"  # this host does not support the call's ABI
NOT_ISSUED = (EXEMPT, UNAVAILABLE)

_SYSCALL_RECORD = struct.Struct("=II6Q")  # the same layout as in harness/native/probe/probe.h
_RESULTS_STRICTEST_FIRST = (*NOT_ISSUED, "kill", "trap", "errno", "notify", "trace", "allow")
_PROBE_TIMEOUT_S = 120


class ProbeError(Exception):
    """stockade-probe failed. The message gives the cause."""


def read_loaded_filters(pid: int) -> FilterStack:
    """Return the filters of the live process `pid`, possibly none. Requires CAP_SYS_ADMIN."""
    return tuple(
        decode_program(bytes.fromhex(line), f"the filter of process {pid}")
        for line in _run_probe(["filters", str(pid)])
    )


def replay_syscalls(filters: FilterStack, calls: Sequence[Syscall]) -> list[str]:
    """Return the kernel's result for each of `calls` under `filters`. No call is executed.

    A result is one of NOT_ISSUED, or has the form that `predict_replay_result` returns.
    """
    # Replay one filter at a time, since an earlier one may forbid loading the next. The kernel
    # uses the strictest result, and the newest filter's among equally strict ones.
    results_by_filter = [_replay_program(program, calls) for program in reversed(filters)]
    if not results_by_filter:
        return ["allow"] * len(calls)
    return [
        min(results, key=lambda result: _RESULTS_STRICTEST_FIRST.index(result.split()[0]))
        for results in zip(*results_by_filter, strict=True)
    ]


def predict_replay_result(decision: int) -> str:
    """Return what a replay reports for `decision`: "allow" for LOG too, "kill" for both kills."""
    action = get_action(decision)
    if action == SeccompAction.ERRNO:
        return format_decision(decision)
    return "allow" if action == SeccompAction.LOG else action.name.lower().split("_")[0]


def _replay_program(program: BpfProgram, calls: Sequence[Syscall]) -> list[str]:
    records = b"".join(_SYSCALL_RECORD.pack(call.arch, call.number, *call.args) for call in calls)
    arguments = ["replay", str(len(program)), str(len(calls))]
    lines = _run_probe(arguments, encode_program(program) + records)
    return [
        format_decision(SeccompAction.ERRNO | int(data) & DATA_MASK) if kind == "errno" else kind
        for kind, data in map(str.split, lines)
    ]


def _run_probe(arguments: list[str], stdin_data: bytes = b"") -> list[str]:
    command = [str(paths.find_program("stockade-probe")), *arguments]
    try:
        process = subprocess.run(
            command, input=stdin_data, capture_output=True, timeout=_PROBE_TIMEOUT_S
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ProbeError(f"stockade-probe did not finish: {error}") from error
    if process.returncode != 0:
        message = process.stderr.decode(errors="replace").strip()
        raise ProbeError(message or f"stockade-probe ended with status {process.returncode}")
    return process.stdout.decode().splitlines()
