"""One policy's symbolic decision for every system call, with solver-backed queries."""

from collections.abc import Iterator

from stockade_audit.commands.review.records import OTHER_ARCH
from stockade_audit.seccomp import terms
from stockade_audit.seccomp.abi import EXEMPT_FROM_SECCOMP, Abi, Syscall, get_native_abi
from stockade_audit.seccomp.actions import ACTION_MASK, ALLOWING_ACTIONS
from stockade_audit.seccomp.evaluator import evaluate_syscall
from stockade_audit.seccomp.policy import RuleLocation, SeccompPolicy
from stockade_audit.seccomp.regions import Region, partition_syscalls
from stockade_audit.seccomp.terms import Solver, Term


def make_allowed_term(region: Region) -> Term:
    """Return a term that is true for the calls of `region` that the kernel would execute."""
    return terms.make_membership(region.decisions[0] & ACTION_MASK, ALLOWING_ACTIONS)


def get_arch_name(region: Region) -> str:
    return region.abi.name if region.abi else OTHER_ARCH


class DecisionTable:
    def __init__(self, policy: SeccompPolicy, solver: Solver) -> None:
        self.policy = policy
        self.solver = solver
        self.regions = [
            region
            for region in partition_syscalls((policy.filters,), solver)
            if region.name not in EXEMPT_FROM_SECCOMP
        ]
        self._named_regions = {
            (region.abi, region.name): region for region in self.regions if region.name
        }
        enabled_abis = (
            region.abi
            for region in self.regions
            if region.abi and region.name and self.is_ever_allowed(region)
        )
        # The ABIs on which the policy allows any call. The first is the primary ABI.
        self.abis = list(dict.fromkeys(enabled_abis)) or [get_native_abi()]

    def get_region(self, abi: Abi, name: str) -> Region | None:
        return self._named_regions.get((abi, name))

    def get_regions(self, name: str) -> Iterator[Region]:
        """Return the region of the system call `name` on each of `self.abis` that has it."""
        return filter(None, (self.get_region(abi, name) for abi in self.abis))

    def is_ever_allowed(self, region: Region) -> bool:
        allowed = make_allowed_term(region)
        return allowed is not False and self.solver.is_satisfiable(region.bounds, allowed)

    def is_always_allowed(self, region: Region) -> bool:
        blocked = terms.make_not(make_allowed_term(region))
        return not self.solver.is_satisfiable(region.bounds, blocked)

    def has_allowed_call(self, region: Region, *conditions: Term) -> bool:
        """Return whether the policy allows some call of `region` that satisfies `conditions`."""
        # Evaluating one example usually suffices, and is cheaper than solving the whole filter.
        call = self.find_example(region, *conditions)
        return call is not None and (
            evaluate_syscall(self.policy.filters, call) & ACTION_MASK in ALLOWING_ACTIONS
            or self.solver.is_satisfiable(*conditions, make_allowed_term(region))
        )

    def find_example(self, region: Region, *conditions: Term) -> Syscall | None:
        formula = terms.make_and(*conditions)
        if formula is False:
            return None
        return self.solver.find_example(terms.make_and(region.bounds, formula), region.first_call)

    def locate_rule(self, region: Region, call: Syscall) -> RuleLocation | None:
        decision = evaluate_syscall(self.policy.filters, call)
        return self.policy.locate_rule(region.name, call, decision)
