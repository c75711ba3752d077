"""review.md, sized for a pull-request comment. Text from a profile appears only in code spans."""

from collections.abc import Iterator, Sequence

from stockade_audit.commands.review.output import view
from stockade_audit.commands.review.records import CaseEffect, ProfileFinding, Review
from stockade_audit.core.text import format_markdown_code, truncate_text
from stockade_audit.report.markdown import format_table

_MAX_CODE_LENGTH = 200


def render_markdown(review: Review) -> str:
    text = "\n\n".join(_generate_blocks(review))
    # format_table ends a truncated table with a reference to the audit's HTML report.
    return text.replace("more in report.html", "more in review.html") + "\n"


def _generate_blocks(review: Review) -> Iterator[str]:
    yield f"## Profile review: {view.format_status(review)}"
    yield f"{_format_code(view.format_title(review))}: {view.format_totals(review)}."
    yield from (f"> {_format_code(note)}" for note in review.notes)
    for title, rows in view.get_change_sections(review):
        yield f"### {title}"
        yield _format_changes(rows)
    if review.findings:
        body = _format_findings(review.findings)
        yield _format_collapsible("Findings", body, is_open=review.against is None)
    for title, effects in view.get_corpus_sections(review.corpus) if review.corpus else ():
        if effects:
            yield _format_collapsible(
                f"{title} ({len(effects)})",
                _format_effects(effects),
                is_open=any(effect.new for effect in effects),
            )


def _format_code(value: object) -> str:
    return format_markdown_code(truncate_text(str(value), _MAX_CODE_LENGTH)) if value else ""


def _format_collapsible(title: str, body: str, *, is_open: bool) -> str:
    return f"<details{' open' * is_open}><summary>{title}</summary>\n\n{body}\n\n</details>"


def _format_changes(rows: Sequence[view.ChangeRow]) -> str:
    return format_table(
        ["What", "On", "Change", "When", "Witness", "Rule"],
        [
            [
                _format_code(row.subject),
                ", ".join(row.arches),
                _format_code(row.transition),
                _format_code(row.change.condition),
                f"{_format_code(row.witness_text)} {row.replay_text.partition(':')[0]}",
                _format_code(row.change.rule),
            ]
            for row in rows
        ],
    )


def _format_findings(findings: Sequence[ProfileFinding]) -> str:
    return format_table(
        ["Severity", "Finding", "Why it matters", "Change"],
        [
            [
                view.format_severity(finding),
                _format_code(finding.title),
                finding.why,
                f"{_format_code(finding.rule)} {finding.fix}",
            ]
            for finding in findings
        ],
    )


def _format_effects(effects: Sequence[CaseEffect]) -> str:
    return format_table(
        ["Case", "", "Detail"],
        [
            [_format_code(effect.case), "new" if effect.new else "", _format_code(effect.detail)]
            for effect in effects
        ],
    )
