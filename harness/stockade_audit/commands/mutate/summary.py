"""The scores of a mutation run, its printed summary and its exit status."""

from collections import Counter
from collections.abc import Iterable, Sequence

from stockade_audit.commands.mutate.records import MutantGroup, MutantOutcome, MutantResult
from stockade_audit.core.text import escape_line, format_count, truncate_text
from stockade_audit.gate import GateStatus
from stockade_audit.report.terminal import format_columns

SCORED_GROUPS = (MutantGroup.LAYER, MutantGroup.LIMIT, MutantGroup.PROFILE, MutantGroup.CALL)
# Mutants with these outcomes are printed individually, with their evidence.
LISTED_OUTCOMES = (
    MutantOutcome.SURVIVED,
    MutantOutcome.IGNORED,
    MutantOutcome.FELL_BACK,
    MutantOutcome.NOT_FIRED,
)
_COLUMN_OUTCOMES = (
    MutantOutcome.CAUGHT,
    MutantOutcome.SURVIVED,
    MutantOutcome.EQUIVALENT,
    MutantOutcome.FAILED_CLOSED,
)
_MAX_EVIDENCE_LENGTH = 120


def _count_outcomes(
    results: Iterable[MutantResult], *groups: MutantGroup
) -> Counter[MutantOutcome]:
    return Counter(result.outcome for result in results if result.group in groups)


def _compute_score(counts: Counter[MutantOutcome], *, raw: bool = False) -> float | None:
    """Return caught / (caught + survived) as a percentage, or None if both are 0.

    With `raw`, equivalent mutants count as survivors.
    """
    caught_count = counts[MutantOutcome.CAUGHT]
    total = caught_count + counts[MutantOutcome.SURVIVED]
    if raw:
        total += counts[MutantOutcome.EQUIVALENT]
    return 100 * caught_count / total if total else None


def _format_score(score: float | None) -> str:
    """Round `score` down, so that 100% means that every mutant was caught."""
    return "-" if score is None else f"{int(score * 10) / 10:.1f}%"


def determine_status(results: Sequence[MutantResult], min_score: float) -> tuple[GateStatus, str]:
    """Return the exit status for `results`, and the reason for it."""
    score = _compute_score(_count_outcomes(results, *SCORED_GROUPS))
    all_counts = _count_outcomes(results, *MutantGroup)
    option_counts = _count_outcomes(results, MutantGroup.LAYER, MutantGroup.LIMIT)
    failures = []
    if survivor_count := option_counts[MutantOutcome.SURVIVED]:
        failures.append(f"{format_count(survivor_count, 'mutant')} of layers and limits survived")
    if score is not None and score < min_score:
        failures.append(f"the score, {_format_score(score)}, is below {min_score:g}%")
    if ignored_count := all_counts[MutantOutcome.IGNORED]:
        failures.append(f"the runner ignored {format_count(ignored_count, 'failed call')}")
    if failures:
        return GateStatus.FAIL, "; ".join(failures)
    if unfired_count := all_counts[MutantOutcome.NOT_FIRED]:
        return GateStatus.PROVES_NOTHING, f"{format_count(unfired_count, 'injection')} did not fire"
    if score is not None:
        return GateStatus.PASS, f"score {_format_score(score)}"
    if _count_outcomes(results, MutantGroup.FAULT):
        return GateStatus.PASS, "no failed call was ignored"
    return GateStatus.PROVES_NOTHING, "the selection contains no mutant that weakens the sandbox"


def _format_result(result: MutantResult) -> str:
    evidence = result.evidence and f" ({truncate_text(result.evidence, _MAX_EVIDENCE_LENGTH)})"
    return escape_line(f"{result.outcome}: {result.mutant}{evidence}")


def _format_score_row(label: str, counts: Counter[MutantOutcome]) -> list[str]:
    return [
        label,
        str(counts.total()),
        *(str(counts[outcome]) for outcome in _COLUMN_OUTCOMES),
        _format_score(_compute_score(counts)),
        _format_score(_compute_score(counts, raw=True)),
    ]


def format_summary(results: Sequence[MutantResult]) -> list[str]:
    """Return the lines to print: the listed mutants, the score table and the fault counts."""
    lines = [_format_result(result) for result in results if result.outcome in LISTED_OUTCOMES]
    counts_by_label = {group.value: _count_outcomes(results, group) for group in SCORED_GROUPS}
    counts_by_label["all"] = _count_outcomes(results, *SCORED_GROUPS)
    rows = [_format_score_row(label, counts) for label, counts in counts_by_label.items() if counts]
    if rows:
        lines += format_columns([["", "mutants", *_COLUMN_OUTCOMES, "score", "raw"], *rows])
    if fault_counts := _count_outcomes(results, MutantGroup.FAULT):
        lines.append(
            f"{format_count(fault_counts.total(), 'call')} made to fail: "
            f"{fault_counts[MutantOutcome.FAILED_CLOSED]} failed closed, "
            f"{fault_counts[MutantOutcome.EQUIVALENT]} changed nothing, "
            f"{fault_counts[MutantOutcome.FELL_BACK]} fell back, "
            f"{fault_counts[MutantOutcome.IGNORED]} ignored"
        )
    return lines
