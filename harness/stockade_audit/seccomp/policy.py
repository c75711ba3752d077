"""A profile of any format, as the filters that the kernel would run and the rules behind them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from stockade_audit.seccomp.abi import Syscall
from stockade_audit.seccomp.actions import ALLOWING_ACTIONS, get_action
from stockade_audit.seccomp.bpf import FilterStack
from stockade_audit.seccomp.profile_settings import ProfileSettings
from stockade_audit.seccomp.terms import ArgumentCondition, Term, make_conjunction


@dataclass(frozen=True, kw_only=True)
class RuleLocation:
    """Where a rule is defined. Serialised as `rule` in review.json."""

    label: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        position = f"{self.file}:{self.line}" if self.line else self.file
        return " ".join(filter(None, (position, self.label)))


@dataclass(frozen=True)
class SeccompRule:
    """A profile's rule for the system call `name`. Only the compiled filters are authoritative."""

    name: str
    decision: int
    conditions: tuple[ArgumentCondition, ...]  # a conjunction
    location: RuleLocation = field(compare=False)
    reason: str = field(default="", compare=False)

    @property
    def is_allowing(self) -> bool:
        return get_action(self.decision) in ALLOWING_ACTIONS

    def to_term(self) -> Term:
        return make_conjunction(self.conditions)

    def matches_call(self, call: Syscall) -> bool:
        return all(condition.matches_call(call) for condition in self.conditions)


@dataclass(frozen=True, kw_only=True)
class SeccompPolicy:
    name: str
    format: str  # stockade, oci, bpf or loaded
    filters: FilterStack
    file: str | None = None
    rules: tuple[SeccompRule, ...] = ()
    settings: ProfileSettings | None = None  # only for a Stockade profile
    builtin_profiles: frozenset[str] = frozenset()  # those that this profile is or extends
    supervisor: str | None = ""  # identifies the handler of notify and trace; None if unknown

    @cached_property
    def _rules_by_name(self) -> Mapping[str, list[SeccompRule]]:
        rules_by_name = defaultdict(list)
        for rule in self.rules:
            rules_by_name[rule.name].append(rule)
        return rules_by_name

    def get_rules(self, name: str | None) -> list[SeccompRule]:
        return self._rules_by_name.get(name or "", [])

    def locate_rule(self, name: str | None, call: Syscall, decision: int) -> RuleLocation | None:
        """Return the location of the first rule for `name` that gives `decision` to `call`."""
        for rule in self.get_rules(name):
            if rule.decision == decision and rule.matches_call(call):
                return rule.location
        return None
