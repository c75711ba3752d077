"""The changes between the filters of two policies, each with a replayed witness."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stockade_audit.commands.review.records import (
    OTHER_ARCH,
    UNASSIGNED_SYSCALL,
    DirectedChange,
    ProfileChange,
    ReplayStatus,
    make_timeout_change,
)
from stockade_audit.commands.review.witnesses import replay_witnesses
from stockade_audit.seccomp.actions import SeccompAction, format_decision
from stockade_audit.seccomp.difference import ChangeDirection, FilterDifference, find_differences
from stockade_audit.seccomp.formula_text import ANY_ARGUMENTS
from stockade_audit.seccomp.policy import SeccompPolicy
from stockade_audit.seccomp.terms import Solver, SolverTimeoutError

_MAX_LISTED_RANGES = 6
_KILL_ACTIONS = {SeccompAction.KILL_PROCESS, SeccompAction.KILL_THREAD}


def find_filter_changes(
    old: SeccompPolicy, new: SeccompPolicy, solver: Solver
) -> Iterator[DirectedChange]:
    same_supervisor = old.supervisor is not None and old.supervisor == new.supervisor
    differences: list[FilterDifference] = []
    try:
        # Append one at a time, to keep those found before a timeout.
        for difference in find_differences(
            old.filters, new.filters, solver, same_supervisor=same_supervisor
        ):
            differences.append(difference)
    except SolverTimeoutError:
        yield ChangeDirection.UNDECIDED, make_timeout_change("the remaining calls")
    differences = _collapse_kill_differences(differences)
    calls = [difference.witness for difference in differences]
    witnesses = replay_witnesses(calls, old.filters, new.filters)
    for difference, call, witness in zip(differences, calls, witnesses, strict=True):
        change = ProfileChange(
            kind="syscall",
            subject=difference.name or UNASSIGNED_SYSCALL,
            syscall=difference.name or UNASSIGNED_SYSCALL,
            arch=difference.abi.name if difference.abi else OTHER_ARCH,
            old=format_decision(difference.old_decision),
            new=format_decision(difference.new_decision),
            condition=_format_condition(difference),
            witness=witness,
            rule=new.locate_rule(difference.name, call, difference.new_decision)
            or old.locate_rule(difference.name, call, difference.old_decision),
        )
        yield difference.direction, change
        if witness.replay is ReplayStatus.CONTRADICTED:
            yield ChangeDirection.UNDECIDED, change


def _collapse_kill_differences(differences: list[FilterDifference]) -> list[FilterDifference]:
    """Keep one difference between the two kill actions for each ABI, instead of one per call.

    Profile formats differ in which kill action they use for a foreign ABI.
    """
    groups = defaultdict(list)
    for index, difference in enumerate(differences):
        is_kill_change = {difference.old_decision, difference.new_decision} == _KILL_ACTIONS
        key = (difference.abi, difference.old_decision) if is_kill_change else index
        groups[key].append(difference)
    return [
        replace(first, condition=f"{first.condition}; other calls likewise") if others else first
        for first, *others in groups.values()
    ]


def _format_condition(difference: FilterDifference) -> str:
    if difference.name:
        return difference.condition
    numbers = f"numbers {_format_ranges(difference.number_ranges)}"
    if difference.condition == ANY_ARGUMENTS:
        return numbers
    return f"{numbers}, with {difference.condition}"


def _format_ranges(ranges: Sequence[range]) -> str:
    def format_number(number: int) -> str:
        return str(number) if number < 10_000 else hex(number)

    texts = [
        format_number(numbers[0]) + (f"-{format_number(numbers[-1])}" if len(numbers) > 1 else "")
        for numbers in ranges
    ]
    if len(texts) > _MAX_LISTED_RANGES:
        texts[_MAX_LISTED_RANGES - 1 : -1] = ["..."]
    return ", ".join(texts)
