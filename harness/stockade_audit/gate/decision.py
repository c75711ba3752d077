"""Determines the exit status of an audit, and the reasons for it.

A baseline can only make the status worse: a failure that it lists still fails. Only a waiver
accepts a failure.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from enum import IntEnum

from stockade_audit.core.results import Audit, Outcome
from stockade_audit.core.text import format_count
from stockade_audit.gate.baseline import Baseline, describe_machine
from stockade_audit.gate.changes import BaselineChange, ChangeKind, compute_slowdowns, find_changes
from stockade_audit.gate.checks import (
    OUTCOMES_WORST_FIRST,
    CheckKey,
    CheckResult,
    merge_repetitions,
)
from stockade_audit.gate.completeness import find_coverage_gaps
from stockade_audit.gate.waivers import LOST_COVERAGE, Waiver, WaiverTracker


class GateStatus(IntEnum):
    """The exit status."""

    PASS = 0
    FAIL = 1
    PROVES_NOTHING = 3

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")


@dataclass(frozen=True)
class GatePolicy:
    """What the gate compares an audit with."""

    baseline: Baseline | None = None
    waivers: tuple[Waiver, ...] = ()
    max_slowdown: float | None = None  # the limit on a target's median duration over the baseline's
    today: date = field(default_factory=lambda: datetime.now(UTC).date())  # for waiver expiry


@dataclass(frozen=True)
class GateDecision:
    """The exit status, and everything that the reports show about it."""

    status: GateStatus
    reasons: tuple[str, ...]  # why the status is not PASS
    notes: tuple[str, ...]  # remarks that do not affect the status
    checks: Mapping[CheckKey, CheckResult]
    failures: tuple[CheckResult, ...]  # the failed checks that no waiver covers, worst first
    changes: tuple[BaselineChange, ...] | None  # None without a baseline
    lost_coverage: tuple[BaselineChange, ...]  # the LOST_COVERAGE changes that no waiver covers
    waivers: tuple[Waiver, ...]  # the waivers that were applied
    audit_problems: tuple[str, ...]  # the reasons that do not belong to a single check

    @property
    def failed_keys(self) -> set[CheckKey]:
        return {check.key for check in self.failures}


def _apply_waivers(check: CheckResult, waivers: WaiverTracker) -> list[Outcome]:
    """Return the unwaived outcomes that count against `check` in any repetition, worst first."""
    accepted = {Outcome.PASSED} if check.is_flaky else {Outcome.PASSED, Outcome.UNSUPPORTED}
    return [
        outcome
        for outcome in OUTCOMES_WORST_FIRST
        if check.outcome_counts[outcome]
        and outcome not in accepted
        and not waivers.apply_waiver(check.key, outcome.value)
    ]


def _check_speed(
    audit: Audit, checks: Mapping[CheckKey, CheckResult], policy: GatePolicy
) -> tuple[list[str], list[str]]:
    """Return the violations of `policy.max_slowdown`, and the reasons why it cannot be checked."""
    baseline, limit = policy.baseline, policy.max_slowdown
    if baseline is None or limit is None:
        return [], []
    if baseline.machine != (machine := describe_machine(audit.host)):
        return [], [
            f"speed cannot be compared: the baseline is from {baseline.machine}, not {machine}"
        ]
    if not (slowdowns := compute_slowdowns(checks, baseline)):
        return [], ["speed cannot be compared: no timed case is in the baseline"]
    violations = [
        f"{target} takes {slowdown:.2f} times as long as in the baseline (allowed: {limit:g})"
        for target, slowdown in slowdowns.items()
        if slowdown > limit
    ]
    return violations, []


def _format_nonzero_counts(counts_by_noun: Mapping[str, int]) -> list[str]:
    return [format_count(count, noun) for noun, count in counts_by_noun.items() if count]


def _list_coverage_notes(
    audit: Audit, checks: Mapping[CheckKey, CheckResult], lost_coverage: Sequence[BaselineChange]
) -> Iterator[str]:
    if lost_coverage and audit.run.selection:
        yield "cases that -k excludes count as lost; drop --baseline to try a few cases"
    lost_checks = (checks.get(change.key) for change in lost_coverage)
    if any(check and check.outcome is Outcome.UNSUPPORTED for check in lost_checks):
        yield (
            "this host cannot run some checks of the baseline; install what they need, or make a "
            "baseline on this host"
        )
    if shard := audit.run.shard:
        yield f"this is shard {shard.index} of {shard.count}; gate on the merged report"


def evaluate_gate(audit: Audit, policy: GatePolicy | None = None) -> GateDecision:
    """Return the decision on `audit`. FAIL takes precedence over PROVES_NOTHING."""
    policy = policy or GatePolicy()
    checks = merge_repetitions(audit.results)
    waivers = WaiverTracker(policy.waivers, policy.today)
    worst_outcomes = {
        key: outcomes[0]
        for key, check in checks.items()
        if (outcomes := _apply_waivers(check, waivers))
    }
    failures = sorted(
        (checks[key] for key in worst_outcomes),
        key=lambda check: OUTCOMES_WORST_FIRST.index(worst_outcomes[check.key]),
    )
    outcome_counts = Counter(worst_outcomes.values())

    changes = find_changes(audit, checks, policy.baseline) if policy.baseline else None
    lost_coverage = [
        change
        for change in changes or ()
        if change.kind is ChangeKind.LOST_COVERAGE
        and not waivers.apply_waiver(change.key, LOST_COVERAGE)
    ]
    speed_violations, speed_gaps = _check_speed(audit, checks, policy)
    gaps = find_coverage_gaps(audit) + speed_gaps

    failure_reasons = speed_violations + _format_nonzero_counts(
        {
            "escape": outcome_counts[Outcome.ESCAPED],
            "wrong verdict": outcome_counts[Outcome.WRONG_VERDICT],
        }
    )
    inconclusive_reasons = gaps + _format_nonzero_counts(
        {
            "broken check": outcome_counts[Outcome.BROKEN],
            "flaky check": sum(check.is_flaky for check in failures),
        }
    )
    if lost_coverage:
        lost_count = format_count(len(lost_coverage), "check")
        inconclusive_reasons.append(f"{lost_count} lost against the baseline")

    if failure_reasons:
        status = GateStatus.FAIL
    else:
        status = GateStatus.PROVES_NOTHING if inconclusive_reasons else GateStatus.PASS
    return GateDecision(
        status=status,
        reasons=(*failure_reasons, *inconclusive_reasons),
        notes=(
            # In a shard, an unused waiver may match a check of another shard.
            *waivers.list_notes(include_unused=audit.run.shard is None),
            *_list_coverage_notes(audit, checks, lost_coverage),
        ),
        checks=checks,
        failures=tuple(failures),
        changes=None if changes is None else tuple(changes),
        lost_coverage=tuple(lost_coverage),
        waivers=waivers.applied_waivers,
        audit_problems=(*speed_violations, *gaps),
    )
