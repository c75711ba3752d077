"""The grouping and text that all output formats share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from stockade_audit.commands.review.records import (
    EXIT_FAIL,
    EXIT_UNDECIDED,
    UNASSIGNED_SYSCALL,
    CaseEffect,
    CorpusEffects,
    ProfileChange,
    ProfileFinding,
    ProfileSource,
    ReplayStatus,
    Review,
    Witness,
)
from stockade_audit.core.text import format_count
from stockade_audit.seccomp.catalog import HIGH_RISK_CALLS, Severity
from stockade_audit.seccomp.terms import format_argument


@dataclass(frozen=True)
class ChangeRow:
    """One change, for all the architectures on which it is identical."""

    change: ProfileChange
    arches: tuple[str, ...]
    replay_statuses: tuple[ReplayStatus, ...]  # one for each of `arches`, or none

    @property
    def subject(self) -> str:
        change = self.change
        return change.subject if change.kind == "syscall" else f"{change.kind} {change.subject}"

    @property
    def transition(self) -> str:
        return f"{self.change.old} -> {self.change.new}" if self.change.new else ""

    @property
    def witness_text(self) -> str:
        return format_witness(self.change.witness, self.change.syscall)

    @property
    def replay_text(self) -> str:
        confirmed_arches = [
            arch
            for arch, status in zip(self.arches, self.replay_statuses, strict=False)
            if status is ReplayStatus.CONFIRMED
        ]
        if confirmed_arches and len(confirmed_arches) < len(self.arches):
            return f"confirmed by the kernel on {', '.join(confirmed_arches)} only"
        return format_replay(self.change.witness)

    @property
    def summary(self) -> str:
        """One line. SARIF fingerprints are derived from it."""
        arches = f" on {', '.join(self.arches)}" if self.arches else ""
        description = ", for ".join(filter(None, (self.transition, self.change.condition)))
        return f"{self.subject}{arches}: {description}"


def group_changes(changes: Sequence[ProfileChange]) -> list[ChangeRow]:
    """Return rows with settings first, then high-risk calls, so that truncation keeps those."""
    rows: dict[ProfileChange, ChangeRow] = {}
    for change in changes:
        key = replace(change, arch=None, witness=None)
        row = rows.get(key, ChangeRow(change, (), ()))
        if change.arch:
            row = replace(row, arches=(*row.arches, change.arch))
        if change.witness:
            row = replace(row, replay_statuses=(*row.replay_statuses, change.witness.replay))
        rows[key] = row
    return sorted(
        rows.values(),
        key=lambda row: (row.change.kind == "syscall", row.change.syscall not in HIGH_RISK_CALLS),
    )


def get_change_sections(review: Review) -> Iterator[tuple[str, list[ChangeRow]]]:
    for title, changes in (
        ("Widened", review.widened),
        ("Undecided", review.undecided),
        ("Narrowed", review.narrowed),
        ("Changed, neither wider nor narrower", review.changed),
    ):
        if changes:
            yield title, group_changes(changes)


def get_corpus_sections(corpus: CorpusEffects) -> list[tuple[str, tuple[CaseEffect, ...]]]:
    return [
        ("Attacks that get through", corpus.escaped),
        ("Attacks that depend on one layer", corpus.on_one_layer),
        ("Benign programs that break", corpus.benign_broken),
        ("Attacks that did not reach their attempt", corpus.unproven),
    ]


def format_corpus_size(corpus: CorpusEffects) -> str:
    attacks = format_count(corpus.attacks, "attack")
    return f"{attacks} and {format_count(corpus.benign, 'benign program')}"


def format_filter_size(source: ProfileSource) -> str:
    return format_count(source.instructions, "instruction")


def format_witness(witness: Witness | None, syscall: str | None) -> str:
    if witness is None:
        return ""
    name = syscall if syscall not in (None, UNASSIGNED_SYSCALL) else f"syscall_{witness.number}"
    address = f" from {witness.instruction_pointer:#x}" if witness.instruction_pointer else ""
    return f"{name}({', '.join(map(format_argument, witness.args))}){address}"


def format_replay(witness: Witness | None) -> str:
    if witness is None:
        return ""
    return {
        ReplayStatus.CONFIRMED: "confirmed by the kernel",
        ReplayStatus.NOT_REPLAYED: f"could not be replayed here: {witness.note}",
        ReplayStatus.CONTRADICTED: f"contradicted: {witness.note}",
    }[witness.replay]


def format_severity(finding: ProfileFinding) -> str:
    layers = " and ".join(finding.covered_by)
    return f"{finding.severity}, covered by {layers}" if layers else finding.severity


def format_title(review: Review) -> str:
    return review.profile.name + (f" against {review.against.name}" if review.against else "")


def format_status(review: Review) -> str:
    if review.exit_status == EXIT_UNDECIDED:
        return "UNDECIDED"
    if review.against is None:
        return "FAIL" if review.exit_status == EXIT_FAIL else "PASS"
    if review.exit_status == EXIT_FAIL:
        return "WIDENED"
    return "NOT WIDENED" if review.narrowed or review.changed else "NO CHANGE"


def format_totals(review: Review) -> str:
    totals = [
        f"{len(rows)} {title.split(',')[0].lower()}" for title, rows in get_change_sections(review)
    ]
    unmitigated = Counter(finding.severity for finding in review.findings if not finding.covered_by)
    finding_counts = [
        f"{unmitigated[severity]} {severity}" for severity in Severity if unmitigated[severity]
    ]
    if covered_count := len(review.findings) - unmitigated.total():
        finding_counts.append(f"{covered_count} covered by another layer")
    totals.append(f"findings: {', '.join(finding_counts) or 'none'}")
    if review.corpus:
        escaped_count, broken_count = len(review.corpus.escaped), len(review.corpus.benign_broken)
        totals.append(format_count(escaped_count, "attack gets through", "attacks get through"))
        totals.append(format_count(broken_count, "benign program breaks", "benign programs break"))
    return "; ".join(totals)
