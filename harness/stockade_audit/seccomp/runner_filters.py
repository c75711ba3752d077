"""The filters that Stockade's runner exports for a profile, and those that it loads."""

import errno
import resource
import subprocess
from pathlib import Path

from stockade_audit.core.errors import UsageError
from stockade_audit.seccomp.abi import get_native_abi
from stockade_audit.seccomp.actions import SeccompAction
from stockade_audit.seccomp.bpf import (
    ARGUMENTS_OFFSET,
    JA,
    JEQ,
    LD_ABS,
    RET_K,
    BpfProgram,
    FilterStack,
    Instruction,
    decode_program,
)

_RUNNER_TIMEOUT_S = 60
# The effect of each notification. With data 0, the supervisor ends the run. Data 1 marks an
# allowed mapping that is larger than the host's memory, which the supervisor fails with ENOMEM.
_NOTIFICATION_EFFECTS = {
    SeccompAction.NOTIFY: SeccompAction.KILL_PROCESS,
    SeccompAction.NOTIFY | 1: SeccompAction.ALLOW,
}
# The launcher passes this constant to its own execve, which the supervisor allows exactly once.
_LAUNCHER_EXEC_CHECK = (
    Instruction(JEQ, 0, 1, 0xF57C0ADE),
    Instruction(RET_K, k=SeccompAction.NOTIFY),
)


def run_profile_command(runner: Path, *arguments: str) -> bytes:
    """Return the output of `stockade profile ARGUMENTS`, the only parser of Stockade profiles."""
    try:
        process = subprocess.run(
            [runner, "profile", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_RUNNER_TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UsageError(f"cannot run {runner}: {error}") from error
    if process.returncode != 0:
        message = process.stderr.decode(errors="replace").strip().removeprefix("stockade: ")
        raise UsageError(message or f"{runner} ended with status {process.returncode}")
    return process.stdout


def export_filters(runner: Path, profile: str) -> FilterStack:
    """Return the filter that `runner` compiles from `profile`, a built-in name or a file."""
    data = run_profile_command(runner, "export", profile, "--format", "bpf")
    return (decode_program(data, profile),)


def normalize_loaded_filters(loaded_filters: FilterStack) -> FilterStack:
    """Make the filters that the runner loaded comparable with those that it exports.

    Replace each notification with its effect, and skip the launcher's execve check and the
    RLIMIT_CORE guard.
    """
    return tuple(
        tuple(map(_normalize_instruction, program, (*program[1:], None), strict=True))
        for program in map(_skip_core_limit_guard, loaded_filters)
    )


def _normalize_instruction(instruction: Instruction, successor: Instruction | None) -> Instruction:
    if (instruction, successor) == _LAUNCHER_EXEC_CHECK:
        return Instruction(JA, k=1)
    if instruction.code == RET_K:
        return instruction._replace(k=int(_NOTIFICATION_EFFECTS.get(instruction.k, instruction.k)))
    return instruction


def _skip_core_limit_guard(program: BpfProgram) -> BpfProgram:
    """Jump over the guard, which only refuses calls. The case leak/core-dump-helper tests it."""
    guard = _build_core_limit_guard()
    for start in range(len(program)):
        if program[start : start + len(guard)] == guard:
            return (*program[:start], Instruction(JA, k=len(guard) - 1), *program[start + 1 :])
    return program


def _build_core_limit_guard() -> BpfProgram:
    """Return what the runner appends to each profile so that no call can change RLIMIT_CORE."""

    def load_argument(index: int, *, high: bool = False) -> Instruction:
        return Instruction(LD_ABS, k=ARGUMENTS_OFFSET + 8 * index + 4 * high)

    numbers = get_native_abi().syscall_numbers
    return_allow = Instruction(RET_K, k=SeccompAction.ALLOW)
    fake_success = Instruction(RET_K, k=SeccompAction.ERRNO)  # errno 0
    return_eperm = Instruction(RET_K, k=SeccompAction.ERRNO | errno.EPERM)
    return (
        Instruction(JEQ, 0, 4, numbers["setrlimit"]),
        *(
            load_argument(0),
            Instruction(JEQ, 0, 1, resource.RLIMIT_CORE),
            fake_success,
            return_allow,
        ),
        Instruction(JEQ, 0, 13, numbers["prlimit64"]),
        *(load_argument(1), Instruction(JEQ, 0, 10, resource.RLIMIT_CORE)),
        *(load_argument(2), Instruction(JEQ, 0, 2)),  # is new_limit null?
        *(load_argument(2, high=True), Instruction(JEQ, 6, 0)),
        *(load_argument(3), Instruction(JEQ, 0, 3)),  # is old_limit null?
        *(load_argument(3, high=True), Instruction(JEQ, 0, 1)),
        *(fake_success, return_eperm, return_allow),
    )
