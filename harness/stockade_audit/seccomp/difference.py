"""Finds every system call that two filter stacks decide differently, each with a witness."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from stockade_audit.seccomp import terms
from stockade_audit.seccomp.abi import Abi, Syscall
from stockade_audit.seccomp.actions import ACTION_MASK, ACTION_RANKS, DELEGATING_ACTIONS
from stockade_audit.seccomp.bpf import FilterStack
from stockade_audit.seccomp.evaluator import evaluate_syscall
from stockade_audit.seccomp.formula_text import ANY_ARGUMENTS, describe_formula
from stockade_audit.seccomp.regions import Region, partition_syscalls
from stockade_audit.seccomp.terms import (
    Solver,
    SolverTimeoutError,
    Term,
    make_and,
    make_comparison,
    make_not,
)

# For one region and direction. Only a filter that computes its return value has more.
_MAX_DECISION_PAIRS = 16


class ChangeDirection(StrEnum):
    WIDENED = "widened"
    NARROWED = "narrowed"
    CHANGED = "changed"  # a different decision of the same rank, such as another errno
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class FilterDifference:
    direction: ChangeDirection
    abi: Abi | None
    name: str | None
    number_ranges: tuple[range, ...]
    old_decision: int  # for `witness`
    new_decision: int
    condition: str  # describes the arguments for which the decisions differ
    witness: Syscall  # one call that shows the difference


def find_differences(
    old: FilterStack, new: FilterStack, solver: Solver, *, same_supervisor: bool = True
) -> Iterator[FilterDifference]:
    """Yield the differences for named calls, then those for unassigned numbers, grouped.

    If `same_supervisor` is false, a call that both stacks delegate to a supervisor is undecided.
    On SolverTimeoutError, the differences already yielded are correct but incomplete.
    """
    unassigned: dict[object, FilterDifference] = {}
    try:
        for region in partition_syscalls((old, new), solver):
            for difference in _find_region_differences(region, old, new, solver, same_supervisor):
                if difference.name:
                    yield difference
                    continue
                decisions = (difference.old_decision, difference.new_decision)
                key = (difference.direction, difference.abi, decisions, difference.condition)
                group = unassigned.setdefault(key, difference)
                number_ranges = _merge_ranges((*group.number_ranges, region.numbers))
                unassigned[key] = replace(group, number_ranges=number_ranges)
    except SolverTimeoutError:
        yield from unassigned.values()
        raise
    yield from unassigned.values()


def is_delegated(decision: Term) -> Term:
    return terms.make_membership(decision & ACTION_MASK, DELEGATING_ACTIONS)


def _get_rank(decision: Term) -> Term:
    result: Term = 0
    for action, rank in ACTION_RANKS.items():
        result = terms.make_if(decision & ACTION_MASK == int(action), rank, result)
    return result


def _find_region_differences(
    region: Region, old: FilterStack, new: FilterStack, solver: Solver, same_supervisor: bool
) -> Iterator[FilterDifference]:
    old_term, new_term = region.decisions
    if same_supervisor and terms.is_identical(old_term, new_term):
        return
    delegated = terms.make_or(is_delegated(old_term), is_delegated(new_term))
    is_different = terms.make_or(old_term != new_term, make_and(not same_supervisor, delegated))
    if is_different is False or not solver.is_satisfiable(bounds := region.bounds, is_different):
        return
    decided, old_rank, new_rank = make_not(delegated), _get_rank(old_term), _get_rank(new_term)
    for direction, formula in {
        ChangeDirection.WIDENED: make_and(decided, make_comparison(new_rank, ">", old_rank)),
        ChangeDirection.NARROWED: make_and(decided, make_comparison(new_rank, "<", old_rank)),
        ChangeDirection.CHANGED: make_and(decided, new_rank == old_rank, is_different),
        ChangeDirection.UNDECIDED: make_and(delegated, is_different),
    }.items():
        for remaining_pairs in reversed(range(_MAX_DECISION_PAIRS)):
            witness = solver.find_example(make_and(bounds, formula), region.first_call)
            if witness is None:
                break
            old_decision = evaluate_syscall(old, witness)
            new_decision = evaluate_syscall(new, witness)
            if remaining_pairs:
                covered = make_and(old_term == old_decision, new_term == new_decision)
            else:  # the last difference covers all remaining pairs of decisions
                covered = formula
            condition = ANY_ARGUMENTS
            if not terms.is_constant(covered):
                condition = describe_formula(
                    covered, bounds, region.tested_conditions, witness, solver
                )
            yield FilterDifference(
                direction=direction,
                abi=region.abi,
                name=region.name,
                number_ranges=(region.numbers,),
                old_decision=old_decision,
                new_decision=new_decision,
                condition=condition,
                witness=witness,
            )
            formula = make_and(formula, make_not(covered))


def _merge_ranges(ranges: tuple[range, ...]) -> tuple[range, ...]:
    """Sort `ranges`, and merge those that overlap or are adjacent."""
    merged: list[range] = []
    for current in sorted(ranges, key=lambda numbers: numbers.start):
        if merged and current.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(current.stop, merged[-1].stop))
        else:
            merged.append(current)
    return tuple(merged)
