"""Compiles rules with libseccomp, so that overlapping rules resolve as in container runtimes."""

import multiprocessing
import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from multiprocessing.connection import Connection

import pyseccomp

from stockade_audit.core.errors import UsageError
from stockade_audit.seccomp import bpf
from stockade_audit.seccomp.abi import X32, Abi, get_all_syscall_names, is_little_endian
from stockade_audit.seccomp.bpf import BpfProgram, Instruction
from stockade_audit.seccomp.policy import SeccompRule
from stockade_audit.seccomp.terms import ALL_BITS, ArgumentCondition

COMPILE_TIMEOUT_S = 30
_NR_SCMP_ERROR = -1  # libseccomp's number for an unknown name
_CONFLICT_MESSAGE = (
    "it conflicts with an earlier rule, so a runtime cannot load it either. Make the rules "
    "disjoint; with SCMP_ARCH_X86, put the rule for socketcall before those for socket calls"
)
_PLACEHOLDER_SYSCALL = "read"  # every ABI has it, and none multiplexes it
_OPERATORS = {
    "!=": pyseccomp.NE,
    "<": pyseccomp.LT,
    "<=": pyseccomp.LE,
    "==": pyseccomp.EQ,
    ">=": pyseccomp.GE,
    ">": pyseccomp.GT,
}


def can_resolve(name: str) -> bool:
    """Return whether the installed libseccomp has a system call called `name`."""
    return bool(
        re.fullmatch(r"\w+", name, re.ASCII)
        and pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) != _NR_SCMP_ERROR
    )


def is_syscall_name(name: str) -> bool:
    return name in get_all_syscall_names() or can_resolve(name)


def compile_rules(
    source_name: str, default_decision: int, abis: Sequence[Abi], rules: Sequence[SeccompRule]
) -> BpfProgram:
    """Compile in a child process, so that no input can crash or hang the review in libseccomp."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(
        target=_compile_and_send, args=(writer, source_name, default_decision, abis, rules)
    )
    child.start()
    writer.close()
    try:
        if not reader.poll(COMPILE_TIMEOUT_S):
            raise UsageError(
                f"{source_name}: libseccomp did not compile it in {COMPILE_TIMEOUT_S} s"
            )
        response = reader.recv()
    except EOFError as error:
        raise UsageError(f"{source_name}: libseccomp crashed while compiling it") from error
    finally:
        child.kill()
        child.join()
        reader.close()
    if isinstance(response, UsageError):
        raise response
    return bpf.decode_program(response, f"the filter of {source_name}")


def _compile_and_send(
    writer: Connection,
    source_name: str,
    default_decision: int,
    abis: Sequence[Abi],
    rules: Sequence[SeccompRule],
) -> None:
    """Send the encoded program, or a UsageError, to `writer`."""
    resolved_rules = []
    unresolved_rules = defaultdict(list)
    for rule in rules:
        if can_resolve(rule.name):
            resolved_rules.append((rule.name, rule))
        else:
            unresolved_rules[rule.name].append(rule)
    try:
        program: list[Instruction] = []
        for name, syscall_rules in unresolved_rules.items():
            for abi in abis:
                if name in abi.syscall_numbers:
                    program += _compile_newer_syscall(
                        source_name, default_decision, abi, syscall_rules
                    )
        program += _compile_filter(source_name, default_decision, abis, resolved_rules)
        writer.send(bpf.encode_program(program))
    except UsageError as error:
        writer.send(error)


def _compile_newer_syscall(
    source_name: str, default_decision: int, abi: Abi, rules: Sequence[SeccompRule]
) -> BpfProgram:
    """Compile the `rules` of one system call that the installed libseccomp is too old to resolve.

    They are compiled for a placeholder call, behind a check of the real number. Any other call
    falls through to the instructions that follow.
    """
    placeholder_rules = [(_PLACEHOLDER_SYSCALL, rule) for rule in rules]
    load_number = Instruction(bpf.LD_ABS, k=bpf.NUMBER_OFFSET)
    load_placeholder = Instruction(bpf.LD_IMM, k=abi.syscall_numbers[_PLACEHOLDER_SYSCALL])
    body = [
        load_placeholder if instruction == load_number else instruction
        for instruction in _compile_filter(source_name, default_decision, [abi], placeholder_rules)
    ]
    return (
        Instruction(bpf.LD_ABS, k=bpf.ARCH_OFFSET),
        Instruction(bpf.JEQ, 0, 2, abi.arch),
        load_number,
        Instruction(bpf.JEQ, 1, 0, abi.syscall_numbers[rules[0].name]),
        Instruction(bpf.JA, k=len(body)),
        *body,
    )


def _compile_filter(
    source_name: str,
    default_decision: int,
    abis: Sequence[Abi],
    rules: Sequence[tuple[str, SeccompRule]],
) -> BpfProgram:
    """Compile `rules`, each paired with the system call name to pass to libseccomp."""
    context = pyseccomp.SyscallFilter(default_decision)
    context.remove_arch(pyseccomp.Arch.NATIVE)
    for abi in abis:
        try:
            context.add_arch(pyseccomp.Arch.X32 if abi == X32 else abi.arch)
        except OSError as error:
            raise UsageError(
                f"{source_name}: this libseccomp cannot put {abi.name} in a filter for "
                f"{abis[0].name}"
            ) from error
    for name, rule in rules:
        try:
            if rule.decision != default_decision:
                context.add_rule(rule.decision, name, *map(_to_argument, rule.conditions))
        except OSError as error:
            reason = _CONFLICT_MESSAGE if isinstance(error, FileExistsError) else error.strerror
            raise UsageError(
                f"{source_name}: libseccomp refuses {rule.location.label} for {rule.name}: {reason}"
            ) from error
    with tempfile.TemporaryFile() as file:
        try:
            context.export_bpf(file)
        except OSError as error:
            raise UsageError(
                f"{source_name}: libseccomp cannot compile it: {error.strerror}"
            ) from error
        file.seek(0)
        data = file.read()
    if is_little_endian(abis[0].arch):
        return bpf.decode_program(data, f"the filter of {source_name}", "<")
    program = bpf.decode_program(data, f"the filter of {source_name}", ">")
    return _fix_swapped_returns(program, {default_decision, *(rule.decision for _, rule in rules)})


def _fix_swapped_returns(program: BpfProgram, decisions: set[int]) -> BpfProgram:
    """When it compiles for the other byte order, libseccomp 2.5 swaps a repeated `ret` twice."""
    unswapped = {int.from_bytes(value.to_bytes(4, "little"), "big"): value for value in decisions}
    return tuple(
        instruction._replace(k=unswapped.get(instruction.k, instruction.k))
        if instruction.code == bpf.RET_K
        else instruction
        for instruction in program
    )


def _to_argument(condition: ArgumentCondition) -> pyseccomp.Arg:
    if condition.mask != ALL_BITS:
        return pyseccomp.Arg(condition.index, pyseccomp.MASKED_EQ, condition.mask, condition.value)
    return pyseccomp.Arg(condition.index, _OPERATORS[condition.operator], condition.value)
