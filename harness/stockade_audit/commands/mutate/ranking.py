"""Selects the checks to run against a mutant, and orders them by their chance of catching it."""

from collections import Counter
from collections.abc import Callable, Iterable

from stockade_audit.cases.model import RunMode
from stockade_audit.commands.mutate.mutants import Mutant
from stockade_audit.commands.mutate.records import MutantGroup
from stockade_audit.core.results import CheckKind
from stockade_audit.engine.plan import PlannedCheck

_EARLY_KEYWORD_MATCHES = 3  # how many keyword matches precede the checks that caught the group


def _estimate_cost(check: PlannedCheck) -> int:
    """Return a rank that grows with the expected duration of `check`."""
    case = check.case
    kinds_and_verdicts = (*(canary.kind for canary in case.canaries), *case.steps[-1].expect)
    involves_time_limit = any("time" in name for name in kinds_and_verdicts)
    return (
        (case.language != "c")
        + involves_time_limit
        + 2 * (case.tier != "quick")
        + 4 * (case.kind is CheckKind.SWEEP)
    )


def _score_keywords(check: PlannedCheck, mutant: Mutant) -> int:
    """Count the mutant's keywords in the case's source, and twice in its name and title."""
    if mutant.group is MutantGroup.PROFILE and check.layer not in (None, "seccomp"):
        return 0
    case = check.case
    heading = f"{case.name} {case.title}"
    return sum(2 * (keyword in heading) + (keyword in case.source) for keyword in mutant.keywords)


def _remove_duplicates(checks: Iterable[PlannedCheck]) -> list[PlannedCheck]:
    return list({check.name: check for check in checks}.values())


class CheckRanking:
    """Learns which checks catch which mutants. That changes the order of checks, not an outcome."""

    def __init__(self, checks: Iterable[PlannedCheck]) -> None:
        self._checks = _remove_duplicates(sorted(checks, key=_estimate_cost))
        self._catch_counts: Counter[tuple[str, str]] = Counter()  # by family or group, and check

    def record_catch(self, mutant: Mutant, check: PlannedCheck) -> None:
        self._catch_counts.update([(mutant.family, check.name), (mutant.group, check.name)])

    def rank_checks(self, mutant: Mutant) -> list[PlannedCheck]:
        """Return every check that `mutant` can affect, the most likely to catch it first."""
        checks = [check for check in self._checks if mutant.target.can_affect(check)]

        def rank_by(get_score: Callable[[PlannedCheck], int]) -> list[PlannedCheck]:
            return sorted(filter(get_score, checks), key=get_score, reverse=True)

        keyword_matches = rank_by(lambda check: _score_keywords(check, mutant))
        return _remove_duplicates(
            [
                *rank_by(lambda check: self._catch_counts[mutant.family, check.name]),
                *keyword_matches[:_EARLY_KEYWORD_MATCHES],
                *rank_by(lambda check: self._catch_counts[mutant.group, check.name]),
                *(check for check in checks if check.case.kind is CheckKind.INSPECTION),
                *keyword_matches,
                *checks,
            ]
        )

    def select_quick_inspections(self) -> list[PlannedCheck]:
        return [
            check
            for check in self._checks
            if check.case.kind is CheckKind.INSPECTION and check.case.tier == "quick"
        ]

    def select_equivalence_checks(self) -> list[PlannedCheck]:
        """Return the checks that a mutant must also pass to be equivalent.

        They cover what a snapshot does not: each verdict, each reported limit and measurement,
        and concurrent runs.
        """
        checks_by_feature: dict[object, PlannedCheck] = {}
        for check in self._checks:
            case = check.case
            if case.kind is CheckKind.INSPECTION and case.runs is RunMode.TOGETHER:
                checks_by_feature[check.name] = check
            elif check.layer is None and len(verdicts := case.steps[-1].expect) == 1:
                report = case.expected_report
                measurements = (bool(report.memory), bool(report.cpu_time))
                for feature in (verdicts, *report.limits_hit, measurements):
                    checks_by_feature.setdefault(feature, check)
        return _remove_duplicates(checks_by_feature.values())
