"""Partitions all (architecture, number) pairs: a region for each named call, and ranges between."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from stockade_audit.seccomp import terms
from stockade_audit.seccomp.abi import (
    ABIS,
    WORD_MASK,
    X32_BIT,
    Abi,
    Syscall,
    find_abi,
    get_host_abis,
)
from stockade_audit.seccomp.bpf import FilterStack
from stockade_audit.seccomp.evaluator import FilterQuery, Interval, evaluate_filters
from stockade_audit.seccomp.terms import ArgumentCondition, Solver, Term


@dataclass(frozen=True)
class Region:
    """Architectures and numbers for which each filter stack has one symbolic decision."""

    abi: Abi | None  # None for architectures that no filter names
    name: str | None  # None for unassigned numbers
    arches: range
    numbers: range
    decisions: tuple[Term, ...]  # one for each filter stack, as a function of the arguments
    tested_conditions: tuple[ArgumentCondition, ...]

    @property
    def first_call(self) -> Syscall:
        return Syscall(self.arches.start, self.numbers.start)

    @property
    def bounds(self) -> Term:
        """A term that restricts the architecture and number to this region."""
        if self.name:  # a named call's decisions mention neither variable
            return True
        arches = Interval(terms.ARCH, self.arches[0], self.arches[-1])
        numbers = Interval(terms.NUMBER, self.numbers[0], self.numbers[-1])
        return terms.make_and(arches.to_term(), numbers.to_term())


def partition_syscalls(stacks: Sequence[FilterStack], solver: Solver) -> Iterator[Region]:
    """Yield regions that cover every architecture and number once, the host's ABIs first."""
    host_arches = list(dict.fromkeys(abi.arch for abi in get_host_abis()))
    for arch in host_arches:
        yield from _partition_known_arch(stacks, arch, solver)
    first = 0
    while first <= WORD_MASK:
        arches = Interval(terms.ARCH, first, first if first in host_arches else WORD_MASK)
        if first not in host_arches:
            arches.truncate_before(*host_arches)
            # Evaluate every number before reading arches.last, since any of them may lower it.
            subranges = list(_evaluate_numbers(stacks, arches, range(WORD_MASK + 1), solver))
            if first == arches.last and find_abi(first, 0):
                yield from _partition_known_arch(stacks, first, solver)
            else:
                for subrange in subranges:
                    yield Region(None, None, range(first, arches.last + 1), *subrange)
        first = arches.last + 1


def _partition_known_arch(
    stacks: Sequence[FilterStack], arch: int, solver: Solver
) -> Iterator[Region]:
    names = {
        number: name
        for abi in ABIS
        if abi.arch == arch
        for number, name in abi.syscall_names.items()
    }
    range_starts = {0, *names, *(number + 1 for number in names), *range(0, WORD_MASK, X32_BIT)}
    for start, stop in pairwise(sorted(range_starts | {WORD_MASK + 1})):
        for subrange in _evaluate_numbers(stacks, arch, range(start, stop), solver):
            yield Region(find_abi(arch, start), names.get(start), range(arch, arch + 1), *subrange)


def _evaluate_numbers(
    stacks: Sequence[FilterStack], arch: int | Interval, numbers: range, solver: Solver
) -> Iterator[tuple[range, tuple[Term, ...], tuple[ArgumentCondition, ...]]]:
    """Split `numbers` where a filter branches, and yield the last three fields of each Region."""
    first = numbers.start
    while first < numbers.stop:
        solver.check_deadline()
        interval = Interval(terms.NUMBER, first, numbers[-1])
        query = FilterQuery(arch, interval if len(numbers) > 1 else first)
        decisions = tuple(evaluate_filters(filters, query) for filters in stacks)
        yield range(first, interval.last + 1), decisions, tuple(query.tested_conditions)
        first = interval.last + 1
