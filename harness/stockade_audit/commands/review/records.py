"""The records of review.json, from which every other output format is rendered."""

from dataclasses import dataclass
from enum import StrEnum

from stockade_audit.seccomp.catalog import Severity
from stockade_audit.seccomp.difference import ChangeDirection
from stockade_audit.seccomp.policy import RuleLocation

SCHEMA = 1
EXIT_PASS, EXIT_FAIL, EXIT_UNDECIDED = 0, 1, 3
UNASSIGNED_SYSCALL = "unassigned"  # the value of `syscall` for a number that has no name
OTHER_ARCH = "other"  # the value of `arch` for an architecture that no filter names


class ReplayStatus(StrEnum):
    CONFIRMED = "confirmed"
    NOT_REPLAYED = "not-replayed"
    CONTRADICTED = "contradicted"


@dataclass(frozen=True, kw_only=True)
class Witness:
    """One system call that demonstrates a change or a finding."""

    audit_arch: int
    number: int
    args: tuple[int, ...]
    instruction_pointer: int = 0
    replay: ReplayStatus = ReplayStatus.NOT_REPLAYED
    note: str = ""  # why `replay` is not CONFIRMED


@dataclass(frozen=True, kw_only=True)
class ProfileChange:
    kind: str  # syscall, path, device, env, arguments, limit or setting
    subject: str
    old: str
    new: str
    syscall: str | None = None
    arch: str | None = None
    condition: str = ""  # the affected arguments, or why the change is undecided
    witness: Witness | None = None
    rule: RuleLocation | None = None


type DirectedChange = tuple[ChangeDirection, ProfileChange]


@dataclass(frozen=True, kw_only=True)
class ProfileFinding:
    id: str
    severity: Severity
    title: str
    why: str
    fix: str
    syscall: str | None = None
    arches: tuple[str, ...] = ()
    witness: Witness | None = None
    rule: RuleLocation | None = None
    covered_by: tuple[str, ...] = ()  # mitigating layers that the rule's reason names

    @property
    def is_unmitigated_high(self) -> bool:
        return self.severity is Severity.HIGH and not self.covered_by


@dataclass(frozen=True, kw_only=True)
class CaseEffect:
    """The effect of the profile on one case of the corpus."""

    case: str
    detail: str
    new: bool = False  # the baseline profile does not have this effect


@dataclass(frozen=True, kw_only=True)
class CorpusEffects:
    attacks: int  # the number of hostile cases that ran
    benign: int
    escaped: tuple[CaseEffect, ...]
    on_one_layer: tuple[CaseEffect, ...]  # contained, but at most one layer suffices by itself
    benign_broken: tuple[CaseEffect, ...]
    unproven: tuple[CaseEffect, ...]  # hostile cases that ended before attempting their attack
    baseline: str | None = None  # the profile that CaseEffect.new is relative to

    @property
    def has_new_escape(self) -> bool:
        return any(effect.new or self.baseline is None for effect in self.escaped)


@dataclass(frozen=True, kw_only=True)
class ProfileSource:
    name: str
    format: str  # stockade, oci, bpf or loaded
    file: str | None
    instructions: int
    sha256: str  # of the encoded filters


@dataclass(frozen=True, kw_only=True)
class Review:
    schema: int = SCHEMA
    profile: ProfileSource
    against: ProfileSource | None = None
    caps: tuple[str, ...] = ()
    widened: tuple[ProfileChange, ...] = ()
    narrowed: tuple[ProfileChange, ...] = ()
    changed: tuple[ProfileChange, ...] = ()
    undecided: tuple[ProfileChange, ...] = ()
    findings: tuple[ProfileFinding, ...] = ()
    corpus: CorpusEffects | None = None
    notes: tuple[str, ...] = ()

    @property
    def exit_status(self) -> int:
        """Findings affect the status only without `against`: a comparison fails on what is new."""
        has_high_finding = any(finding.is_unmitigated_high for finding in self.findings)
        has_escape = self.corpus and self.corpus.has_new_escape
        if self.widened or has_escape or (has_high_finding and not self.against):
            return EXIT_FAIL
        no_attack_attempted = self.corpus and len(self.corpus.unproven) == self.corpus.attacks
        return EXIT_UNDECIDED if self.undecided or no_attack_attempted else EXIT_PASS


def make_undecided_change(subject: str, reason: str, syscall: str | None = None) -> ProfileChange:
    return ProfileChange(
        kind="syscall", subject=subject, syscall=syscall, old="", new="", condition=reason
    )


def make_timeout_change(subject: str) -> ProfileChange:
    return make_undecided_change(subject, "the solver timed out; raise --timeout")
