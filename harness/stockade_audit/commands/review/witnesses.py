"""Replays witnesses against the real kernel, to cross-check the evaluator."""

from collections.abc import Sequence
from dataclasses import replace

from stockade_audit.commands.review.records import ReplayStatus, Witness
from stockade_audit.core.errors import UsageError
from stockade_audit.seccomp import bpf, kernel
from stockade_audit.seccomp.abi import Syscall, get_host_abis
from stockade_audit.seccomp.bpf import FilterStack
from stockade_audit.seccomp.evaluator import evaluate_syscall

_NOT_ISSUED_NOTES = {
    kernel.UNAVAILABLE: "this host cannot execute calls of that architecture",
    kernel.EXEMPT: "the kernel runs this call without evaluating any filter",
}


def replay_witnesses(calls: Sequence[Syscall], *stacks: FilterStack) -> list[Witness]:
    """Return a witness for each of `calls`.

    It is confirmed if the kernel and the evaluator agree on it under each of `stacks`.
    """
    witnesses = [
        Witness(
            audit_arch=call.arch,
            number=call.number,
            args=call.args,
            instruction_pointer=call.instruction_pointer,
        )
        for call in calls
    ]
    if not {call.arch for call in calls} & {abi.arch for abi in get_host_abis()}:
        note = _NOT_ISSUED_NOTES[kernel.UNAVAILABLE]
        return [replace(witness, note=note) for witness in witnesses]
    try:
        results_by_stack = [kernel.replay_syscalls(filters, calls) for filters in stacks]
    except (kernel.ProbeError, UsageError) as error:
        return [replace(witness, note=str(error)) for witness in witnesses]
    uses_instruction_pointer = any(map(_has_instruction_pointer_load, stacks))
    checked_witnesses = []
    for witness, call, *results in zip(witnesses, calls, *results_by_stack, strict=True):
        expected = [
            kernel.predict_replay_result(evaluate_syscall(filters, call)) for filters in stacks
        ]
        status, note = _classify_replay(results, expected, uses_instruction_pointer)
        checked_witnesses.append(replace(witness, replay=status, note=note))
    return checked_witnesses


def _classify_replay(
    results: list[str], expected: list[str], uses_instruction_pointer: bool
) -> tuple[ReplayStatus, str]:
    """Return the status and note of a witness, given one replay result for each filter stack."""
    for result in results:
        if result in _NOT_ISSUED_NOTES:
            return ReplayStatus.NOT_REPLAYED, _NOT_ISSUED_NOTES[result]
    if results != expected:
        if uses_instruction_pointer:
            return ReplayStatus.NOT_REPLAYED, "it depends on the address of the calling instruction"
        return ReplayStatus.CONTRADICTED, f"the kernel returned {', then '.join(results)}"
    if len(results) > 1 and len(set(results)) == 1:
        return ReplayStatus.NOT_REPLAYED, "a replay cannot distinguish these two decisions"
    return ReplayStatus.CONFIRMED, ""


def _has_instruction_pointer_load(filters: FilterStack) -> bool:
    return any(
        instruction.code == bpf.LD_ABS
        and bpf.INSTRUCTION_POINTER_OFFSET <= instruction.k < bpf.ARGUMENTS_OFFSET
        for program in filters
        for instruction in program
    )
