"""Classifies the differences between an audit and its baseline."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from statistics import median

from stockade_audit.core.results import Audit, Outcome, format_check_name
from stockade_audit.core.text import format_duration
from stockade_audit.gate.baseline import (
    DEFAULT_VARIANT,
    Baseline,
    BaselineOutcomes,
    describe_machine,
)
from stockade_audit.gate.checks import (
    FAILURE_OUTCOMES,
    INCONCLUSIVE_OUTCOMES,
    CheckKey,
    CheckResult,
)

# A case is listed as slower only if it exceeds both thresholds. Below them, scheduling noise
# dominates.
_SLOWER_FACTOR = 2.0
_SLOWER_MARGIN_S = 0.1


class ChangeKind(StrEnum):
    """The kinds of change, in the order in which reports list them."""

    NEW_ESCAPE = "new-escape"
    NEW_WRONG_VERDICT = "new-wrong-verdict"
    LOST_COVERAGE = "lost-coverage"
    SLOWER = "slower"
    FIXED = "fixed"
    NEW_CASE = "new-case"

    @property
    def label(self) -> str:
        return self.value.replace("-", " ")


@dataclass(frozen=True)
class BaselineChange:
    """One difference. The fields are the keys in the output of `diff --json`."""

    kind: ChangeKind
    target: str
    case: str  # the check name, including its [variant]
    detail: str

    @property
    def key(self) -> CheckKey:
        return self.target, self.case


def _flatten_outcomes(outcomes: BaselineOutcomes) -> dict[CheckKey, Outcome]:
    return {
        (target, format_check_name(case, "" if variant == DEFAULT_VARIANT else variant)): outcome
        for target, cases in outcomes.items()
        for case, variants in cases.items()
        for variant, outcome in variants.items()
    }


def _classify_check(
    old_outcome: Outcome | None, check: CheckResult, is_case_modified: bool
) -> Iterator[tuple[ChangeKind, str]]:
    """Yield the kind and detail of each change. `old_outcome` is None for a new check."""
    outcome = check.outcome
    detail = (
        f"was {old_outcome or 'absent'}, now {check.counts_text if check.is_flaky else outcome}"
    )
    if outcome is not old_outcome and outcome in FAILURE_OUTCOMES:
        is_escape = outcome is Outcome.ESCAPED
        yield ChangeKind.NEW_ESCAPE if is_escape else ChangeKind.NEW_WRONG_VERDICT, detail
    if old_outcome is None or old_outcome in INCONCLUSIVE_OUTCOMES:
        if outcome not in FAILURE_OUTCOMES and outcome is not old_outcome:
            yield ChangeKind.NEW_CASE, detail
    elif is_case_modified:  # a weakened case would also pass, so its outcome proves nothing
        yield ChangeKind.LOST_COVERAGE, "the case is no longer the one in the baseline"
    elif outcome in INCONCLUSIVE_OUTCOMES:
        yield ChangeKind.LOST_COVERAGE, detail
    elif outcome is Outcome.PASSED and old_outcome in FAILURE_OUTCOMES:
        yield ChangeKind.FIXED, detail


def _pair_durations(
    checks: Mapping[CheckKey, CheckResult], baseline: Baseline
) -> Iterator[tuple[CheckKey, float, float]]:
    """Yield the key and the old and new seconds of each passed check that `baseline` timed."""
    for (target, name), check in checks.items():
        old_duration_s = baseline.milliseconds.get(target, {}).get(name, 0) / 1e3
        if old_duration_s > 0 and check.outcome is Outcome.PASSED:
            yield (target, name), old_duration_s, check.duration_s


def compute_slowdowns(
    checks: Mapping[CheckKey, CheckResult], baseline: Baseline
) -> dict[str, float]:
    """Return, by target, the median over its cases of the new duration divided by the old."""
    ratios = defaultdict(list)
    for (target, _), old_s, new_s in _pair_durations(checks, baseline):
        ratios[target].append(new_s / old_s)
    return {target: median(values) for target, values in ratios.items()}


def find_changes(
    audit: Audit, checks: Mapping[CheckKey, CheckResult], baseline: Baseline
) -> list[BaselineChange]:
    """Return how `audit`, with the merged results `checks`, differs from `baseline`."""
    quick_outcomes = _flatten_outcomes(baseline.quick)
    all_outcomes = quick_outcomes | _flatten_outcomes(baseline.full)
    hashes = {info.case: info.hash for info in audit.cases}
    changes = []
    for key, check in checks.items():
        case = check.worst_result.case
        is_case_modified = hashes.get(case) != baseline.hashes.get(case)
        changes += [
            BaselineChange(kind, *key, detail)
            for kind, detail in _classify_check(all_outcomes.get(key), check, is_case_modified)
        ]
    if audit.run.shard is None:
        tier_outcomes = quick_outcomes if audit.run.tier == "quick" else all_outcomes
        changes += [
            BaselineChange(ChangeKind.LOST_COVERAGE, *key, f"was {old_outcome}, now not run")
            for key, old_outcome in tier_outcomes.items()
            if key not in checks and old_outcome not in INCONCLUSIVE_OUTCOMES
        ]
    if baseline.machine == describe_machine(audit.host):
        for key, old_s, new_s in _pair_durations(checks, baseline):
            if new_s > old_s * _SLOWER_FACTOR and new_s > old_s + _SLOWER_MARGIN_S:
                detail = f"was {format_duration(old_s)}, now {format_duration(new_s)}"
                changes.append(BaselineChange(ChangeKind.SLOWER, *key, detail))
    kind_order = list(ChangeKind)
    return sorted(changes, key=lambda change: (kind_order.index(change.kind), change.key))
