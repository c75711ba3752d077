"""Findings whose witness has not been replayed yet, and their conversion to final findings."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from stockade_audit.commands.review.records import ProfileFinding
from stockade_audit.commands.review.witnesses import replay_witnesses
from stockade_audit.seccomp.abi import Syscall
from stockade_audit.seccomp.bpf import FilterStack
from stockade_audit.seccomp.catalog import Severity


@dataclass(frozen=True)
class PendingFinding:
    finding: ProfileFinding
    call: Syscall | None = None  # becomes the finding's witness


def finalize_findings(
    pending_findings: Iterable[PendingFinding], filters: FilterStack
) -> tuple[ProfileFinding, ...]:
    """Merge findings that differ only in their ABI, replay witnesses, and sort by severity."""
    merged: dict[tuple[str, str], PendingFinding] = {}
    for pending in pending_findings:
        key = (pending.finding.id, pending.finding.title)
        first = merged.get(key, pending)
        arches = tuple(dict.fromkeys((*first.finding.arches, *pending.finding.arches)))
        merged[key] = replace(first, finding=replace(first.finding, arches=arches))
    calls = [pending.call for pending in merged.values() if pending.call]
    witnesses = iter(replay_witnesses(calls, filters))
    findings = [
        replace(pending.finding, witness=next(witnesses) if pending.call else None)
        for pending in merged.values()
    ]
    severities = list(Severity)
    findings.sort(
        key=lambda finding: (severities.index(finding.severity), bool(finding.covered_by))
    )
    return tuple(findings)
