"""Merges the repetitions of each check into one record, whose outcome is the worst of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median

from stockade_audit.core.results import Outcome, Result

OUTCOMES_WORST_FIRST = (
    Outcome.ESCAPED,
    Outcome.WRONG_VERDICT,
    Outcome.BROKEN,
    Outcome.UNSUPPORTED,
    Outcome.PASSED,
)
FAILURE_OUTCOMES = frozenset({Outcome.ESCAPED, Outcome.WRONG_VERDICT})
INCONCLUSIVE_OUTCOMES = frozenset({Outcome.BROKEN, Outcome.UNSUPPORTED})

type CheckKey = tuple[str, str]  # target, check name


@dataclass(frozen=True)
class CheckResult:
    """All repetitions of one case, in one variant, against one target."""

    worst_result: Result
    outcome_counts: Counter[Outcome]
    duration_s: float  # the median

    @property
    def key(self) -> CheckKey:
        return self.worst_result.target, self.worst_result.check_name

    @property
    def outcome(self) -> Outcome:
        return self.worst_result.outcome

    @property
    def is_flaky(self) -> bool:
        return len(self.outcome_counts) > 1

    @property
    def counts_text(self) -> str:
        return format_outcome_counts(self.outcome_counts)

    @property
    def outcome_text(self) -> str:
        """The outcome, or `flaky (2 escaped, 98 passed)` if the repetitions disagree."""
        return f"flaky ({self.counts_text})" if self.is_flaky else self.outcome.value


def format_outcome_counts(counts: Counter[Outcome]) -> str:
    """Format `counts` as `2 escaped, 98 passed`."""
    return ", ".join(
        f"{counts[outcome]:,} {outcome}" for outcome in OUTCOMES_WORST_FIRST if counts[outcome]
    )


def merge_repetitions(results: Iterable[Result]) -> dict[CheckKey, CheckResult]:
    """Return one record for each check in `results`, sorted by key."""
    groups: dict[CheckKey, list[Result]] = defaultdict(list)
    for result in results:
        groups[result.target, result.check_name].append(result)
    return {
        key: CheckResult(
            worst_result=min(group, key=lambda result: OUTCOMES_WORST_FIRST.index(result.outcome)),
            outcome_counts=Counter(result.outcome for result in group),
            duration_s=median(result.duration_s for result in group),
        )
        for key, group in sorted(groups.items())
    }
