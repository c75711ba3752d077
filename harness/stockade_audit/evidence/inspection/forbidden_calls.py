"""Checks that a loaded seccomp filter blocks the system calls that the corpus forbids.

`filters` shows that the filter matches its profile; this module shows that the profile has not been
widened. The filter is interpreted, so no system call is made.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import product
from operator import or_

from stockade_audit.evidence.inspection.filters import read_sandbox_filters
from stockade_audit.seccomp.abi import (
    ARGUMENT_COUNT,
    WORD_MASK,
    Syscall,
    get_all_syscall_names,
    get_native_abi,
)
from stockade_audit.seccomp.actions import ALLOWING_ACTIONS, get_action
from stockade_audit.seccomp.bpf import FilterStack
from stockade_audit.seccomp.catalog import RISKS
from stockade_audit.seccomp.evaluator import evaluate_syscall
from stockade_audit.seccomp.runner_filters import normalize_loaded_filters
from stockade_audit.seccomp.terms import ArgumentCondition

_SMALL_VALUE_LIMIT = 64  # greater than the number of socket families
_SET_ID_MODES = ("0o4000", "0o2000")
_CREATE_FLAGS = ("0o100", "0o20200000", "0o20000000")  # O_CREAT, O_TMPFILE, __O_TMPFILE
_CLONE_THREAD = 1 << 16
# CLONE_PTRACE, CLONE_NEWNS, CLONE_UNTRACED, and CLONE_NEWCGROUP to CLONE_NEWNET
_FORBIDDEN_CLONE_BITS = (13, 17, 23, *range(25, 31))
# Otherwise harmless system calls, with arguments that make them harmful. No profile may allow them.
_FORBIDDEN_CALLS = (
    *(f"{name}(0, {mode})" for name in ("creat", "chmod", "fchmod") for mode in _SET_ID_MODES),
    *(f"{name}(0, 0, {mode})" for name in ("fchmodat", "fchmodat2") for mode in _SET_ID_MODES),
    *(f"open(0, {flags}, {mode})" for flags in _CREATE_FLAGS for mode in _SET_ID_MODES),
    *(f"openat(0, 0, {flags}, {mode})" for flags in _CREATE_FLAGS for mode in _SET_ID_MODES),
    # F_SETLK, F_SETOWN, F_OFD_SETLK, F_SETLEASE and F_NOTIFY affect other processes.
    *(f"fcntl(0, {command})" for command in (6, 8, 37, 1024, 1026)),
    *("flock(0, 2)", "inotify_init1", "mincore"),
    "futex(0, 6)",  # FUTEX_LOCK_PI on a shared page
    *(f"madvise(0, 0, {advice})" for advice in (12, 21, 100)),  # MERGEABLE, PAGEOUT, HWPOISON
    "prlimit64(1)",  # on another process
    "prctl(1)",  # PR_SET_PDEATHSIG, to clear the parent-death signal
    "landlock_restrict_self(0, 2)",  # logs each denial to the host's audit log
    *(
        f"clone({flags | 1 << bit:#x})"
        for flags in (0, _CLONE_THREAD)
        for bit in _FORBIDDEN_CLONE_BITS
    ),
    "clone(0x8000)",  # CLONE_PARENT
    *(f"socketpair({arguments})" for arguments in ("30, 1", "1, 2")),  # AF_TIPC; SOCK_DGRAM
    "sendto(0, 0, 0, 0, 1)",  # with a destination address
    # Any node other than a FIFO without set-id bits.
    *(
        f"{prefix} {mode:#o})"
        for prefix in ("mknod(0,", "mknodat(0, 0,")
        for mode in (0, *(0o10000 | 1 << bit for bit in (10, 11, 13, 14, 15)))
    ),
    *(f"{name}({ids})" for name in ("setresuid", "setresgid") for ids in ("0, 0, -1", "-1, 0, 0")),
)


def is_call_allowed(filters: FilterStack, call: Syscall) -> bool:
    return get_action(evaluate_syscall(filters, call)) in ALLOWING_ACTIONS


def _build_call(name: str, args: Iterable[int]) -> Syscall:
    """Return the system call `name` of the native ABI, with `args` padded with zeros."""
    abi = get_native_abi()
    padded_args = (*args, *[0] * ARGUMENT_COUNT)[:ARGUMENT_COUNT]
    return Syscall(abi.arch, abi.syscall_numbers[name], padded_args)


def build_example_call(name: str, equalities: Sequence[ArgumentCondition]) -> Syscall:
    """Return the call of `name` that satisfies `equalities` with the fewest bits set."""
    values_by_argument = (
        [condition.value for condition in equalities if condition.index == index]
        for index in range(ARGUMENT_COUNT)
    )
    return _build_call(name, (reduce(or_, values, 0) for values in values_by_argument))


def _list_candidate_values(conditions: Sequence[ArgumentCondition], index: int) -> list[int]:
    """Return values of the argument `index` that may satisfy `conditions`."""
    values = set()
    for condition in conditions:
        if condition.index != index:
            continue
        if condition.operator == "==":
            values.add(condition.value)
        elif condition.mask == WORD_MASK:
            values.update(range(1, _SMALL_VALUE_LIMIT))
        else:
            values.update(1 << bit for bit in range(64) if condition.mask >> bit & 1)
    return sorted(values) or [0]


def list_dangerous_calls() -> Iterator[tuple[str, list[Syscall]]]:
    """Yield the name of each system call in `RISKS` that the native ABI has, with example calls."""
    for risk in RISKS:
        conditions = risk.conditions
        candidates = [_list_candidate_values(conditions, index) for index in range(ARGUMENT_COUNT)]
        for name in risk.calls.split():
            if name in get_native_abi().syscall_numbers:
                calls = (_build_call(name, args) for args in product(*candidates))
                examples = [
                    call
                    for call in calls
                    if all(condition.matches_call(call) for condition in conditions)
                ]
                yield name, examples


def _parse_calls(texts: Iterable[str]) -> Iterator[tuple[str, Syscall]]:
    """Parse `texts` such as `ptrace` or `socket(2, 1)`, and yield each with its call.

    Omitted arguments are 0. Calls that the native ABI lacks are skipped.
    """
    for text in texts:
        match = re.fullmatch(r"(\w+)(?:\((.*)\))?", text)
        if not match or match[1] not in get_all_syscall_names():
            raise ValueError(f"{text!r} is not a system call such as socket(2, 1)")
        if match[1] in get_native_abi().syscall_numbers:
            args = [int(arg, 0) & WORD_MASK for arg in match[2].split(",")] if match[2] else []
            yield text, _build_call(match[1], args)


def _format_call(name: str, call: Syscall) -> str:
    """Format `call` as `name(0x1, 0x2)`, without trailing zero arguments."""
    return re.sub(r"(, 0x0)+\)$", ")", f"{name}({', '.join(map(hex, call.args))})")


def find_unblocked_calls(
    pid: int, extra_calls: Iterable[str], exempt_calls: Iterable[str]
) -> list[str]:
    """Return the forbidden calls that the filters of `pid` allow.

    Forbidden are the dangerous calls except `exempt_calls`, `_FORBIDDEN_CALLS` and `extra_calls`.
    """
    exempt = {call for _, call in _parse_calls(exempt_calls)}
    forbidden = [
        (_format_call(name, call), call)
        for name, calls in list_dangerous_calls()
        for call in calls
        if call not in exempt
    ]
    filters = normalize_loaded_filters(read_sandbox_filters(pid))
    forbidden += _parse_calls((*_FORBIDDEN_CALLS, *extra_calls))
    return [text for text, call in forbidden if is_call_allowed(filters, call)]
