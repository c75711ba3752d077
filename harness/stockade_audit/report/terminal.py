"""Formats the terminal summary: at most one screen, with the gate's decision on the last line."""

from collections.abc import Sequence
from pathlib import Path

from stockade_audit.core.results import Audit
from stockade_audit.core.text import escape_line, format_count, format_duration, truncate_text
from stockade_audit.gate import GateDecision
from stockade_audit.gate.changes import BaselineChange
from stockade_audit.gate.checks import CheckResult
from stockade_audit.report import tables

_MAX_FAILURES = 4
_MAX_REASONS = 5
_MAX_LIST_ITEMS = 3
_MAX_EVIDENCE_CHARACTERS = 180


def _truncate_list(items: Sequence[str], max_items: int = _MAX_LIST_ITEMS) -> list[str]:
    if len(items) <= max_items:
        return list(items)
    return [*items[:max_items], f"and {len(items) - max_items} more"]


def format_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return one line per row, with left-aligned columns and control characters escaped."""
    escaped_rows = [[escape_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*escaped_rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in escaped_rows]


def format_change(change: BaselineChange) -> str:
    return escape_line(f"{change.case} on {change.target}: {change.detail}")


def format_headline(check: CheckResult) -> str:
    """Return `OUTCOME: CHECK on TARGET`, unescaped."""
    return f"{check.outcome_text}: {check.worst_result.check_name} on {check.worst_result.target}"


def format_decision_lines(decision: GateDecision) -> list[str]:
    """Return the notes of `decision`, followed by a line with its status and reasons."""
    lines = [f"note: {escape_line(note)}" for note in _truncate_list(decision.notes)]
    reasons = "; ".join(_truncate_list(decision.reasons, _MAX_REASONS)) or "no check failed"
    if decision.waivers:
        reasons += f" (apart from {format_count(len(decision.waivers), 'waived result')})"
    return [*lines, f"{decision.status.label}: {escape_line(reasons)}"]


def _format_failures(decision: GateDecision) -> list[str]:
    lines = []
    for check in decision.failures[:_MAX_FAILURES]:
        result = check.worst_result
        lines += [
            escape_line(format_headline(check)),
            f"  evidence: {truncate_text(escape_line(result.evidence), _MAX_EVIDENCE_CHARACTERS)}",
            f"  repeat:   {escape_line(result.repro)}",
        ]
    if len(decision.failures) > _MAX_FAILURES:
        lines.append(f"and {len(decision.failures) - _MAX_FAILURES} more, all in the report")
    lines += _truncate_list([f"lost: {format_change(change)}" for change in decision.lost_coverage])
    return lines


def _format_cell(cell: tables.OutcomeCell | None) -> str:
    if cell is None:
        return "-"
    return f"{cell.score} ({cell.not_passed_text})" if cell.not_passed_text else cell.score


def _format_totals(audit: Audit, decision: GateDecision) -> list[str]:
    target_names = tables.list_target_names(audit)
    rows = [
        [group, *(_format_cell(cells.get(name)) for name in target_names)]
        for group, cells in tables.count_by_group(decision).items()
    ]
    return format_columns([["passed", *target_names], *rows]) if rows else []


def format_summary(
    audit: Audit, decision: GateDecision, output_directory: Path | None = None
) -> str:
    """Return the summary. It refers to the report in `output_directory`, if that is given."""
    lines = _format_failures(decision)
    if lines:
        lines.append("")
    lines += _format_totals(audit, decision)
    scope = escape_line(tables.describe_scope(audit, decision))
    lines.append(f"{scope}, {format_duration(audit.run.duration_s)}")
    if decision.changes is not None:
        lines.append(f"against the baseline: {tables.format_change_counts(decision.changes)}")
    if output_directory is not None:
        lines.append(f"report: {escape_line(str(output_directory / 'report.html'))}")
    return "\n".join([*lines, *format_decision_lines(decision)])
