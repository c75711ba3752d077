"""Renders report.md, sized for a pull request comment. Untrusted text appears only as code."""

from collections.abc import Iterable, Iterator, Sequence

from stockade_audit.core.results import Audit
from stockade_audit.core.text import (
    escape_block,
    format_markdown_block,
    format_markdown_code,
    truncate_text,
)
from stockade_audit.gate import GateDecision
from stockade_audit.gate.checks import CheckResult
from stockade_audit.report import tables

_MAX_CHARACTERS = 60_000  # GitHub rejects a comment of more than 65,536
_MAX_SECTION_CHARACTERS = _MAX_CHARACTERS // 10
_MAX_FAILURES = 25


def _format_code(text: str) -> str:
    return format_markdown_code(truncate_text(text, 200))


def _join_within_limit(
    items: Iterable[str], item_count: int, max_characters: int = _MAX_SECTION_CHARACTERS
) -> str:
    """Join the `items` that fit in `max_characters`, and note how many of `item_count` do not."""
    lines = []
    remaining_characters = max_characters
    for item in items:
        remaining_characters -= len(item) + 1
        if remaining_characters < 0:
            break
        lines.append(item)
    if len(lines) < item_count:
        lines.append(f"\n{item_count - len(lines)} more in report.html.")
    return "\n".join(lines)


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Format a table whose cells are already Markdown. Rows beyond the size limit are omitted."""
    lines = ["| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *rows)]
    return _join_within_limit(lines, len(lines))


def _format_cell(cell: tables.OutcomeCell | None) -> str:
    if cell is None:
        return "-"
    return f"{cell.score} **{cell.not_passed_text}**" if cell.not_passed_text else cell.score


def _format_outcome_table(title: str, table: tables.OutcomeTable, target_names: list[str]) -> str:
    rows = [
        [_format_code(label), *(_format_cell(cells.get(name)) for name in target_names)]
        for label, cells in table.items()
    ]
    return format_table([title, *map(_format_code, target_names)], rows)


def _format_failure(check: CheckResult) -> str:
    result = check.worst_result
    evidence = truncate_text(escape_block(result.evidence), 600)
    body = format_markdown_block(f"{evidence}\n\n$ {truncate_text(result.repro, 1000)}")
    subject = f"{_format_code(result.check_name)} on {_format_code(result.target)}"
    return f"**{check.outcome_text}**: {subject}\n\n{body}\n"


def _generate_paragraphs(audit: Audit, decision: GateDecision) -> Iterator[str]:
    target_names = tables.list_target_names(audit)
    yield f"## Sandbox audit: {decision.status.label}"
    if remarks := [f"- {_format_code(line)}" for line in (*decision.reasons, *decision.notes)]:
        yield _join_within_limit(remarks, len(remarks))
    yield _format_code(tables.describe_scope(audit, decision))
    yield _format_outcome_table("passed", tables.count_by_group(decision), target_names)
    if decision.changes is not None:
        yield "### Against the baseline"
        yield tables.format_change_counts(decision.changes)
    if decision.changes:
        rows = [
            [change.kind, *map(_format_code, (change.case, change.target, change.detail))]
            for change in decision.changes
        ]
        yield format_table(["change", "case", "target", "detail"], rows)
    if decision.failures:
        failures = map(_format_failure, decision.failures[:_MAX_FAILURES])
        yield "### Failures"
        yield _join_within_limit(failures, len(decision.failures), 4 * _MAX_SECTION_CHARACTERS)
    if decision.waivers:
        rows = [
            [
                _format_code(waiver.case),
                _format_code(waiver.target),
                waiver.outcome,
                str(waiver.expires),
                _format_code(waiver.reason),
            ]
            for waiver in decision.waivers
        ]
        yield "### Waived"
        yield format_table(["case", "target", "outcome", "until", "reason"], rows)
    yield "<details><summary>By category</summary>"
    yield _format_outcome_table("category", tables.count_by_category(decision), target_names)
    yield "</details>"


def render_markdown(audit: Audit, decision: GateDecision) -> str:
    return "\n\n".join(_generate_paragraphs(audit, decision)) + "\n"
