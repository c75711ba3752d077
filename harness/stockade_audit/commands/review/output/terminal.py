"""A review's terminal summary, with the status on the last line."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from stockade_audit.commands.review.output import view
from stockade_audit.commands.review.records import Review
from stockade_audit.core.text import escape_line

_MAX_ENTRIES = 20
_MAX_DETAIL_LENGTH = 160


def render_terminal(review: Review, output_directory: Path) -> str:
    return "\n".join(map(escape_line, _generate_lines(review, output_directory)))


def _generate_lines(review: Review, output_directory: Path) -> Iterator[str]:
    for title, rows in view.get_change_sections(review):
        yield from _format_section(
            title,
            [
                (
                    row.summary,
                    row.witness_text and f"witness {row.witness_text}, {row.replay_text}",
                    f"rule {row.change.rule}" if row.change.rule else "",
                )
                for row in rows
            ],
        )
    yield from _format_section(
        "Findings",
        [
            (
                f"{view.format_severity(finding)}: {finding.title}",
                f"{finding.rule}: {finding.fix}" if finding.rule else finding.fix,
            )
            for finding in review.findings
            # A comparison leaves its findings to the report, except for misspelt names.
            if not finding.covered_by and (not review.against or finding.id == "unknown-syscall")
        ],
    )
    for title, effects in view.get_corpus_sections(review.corpus) if review.corpus else ():
        yield from _format_section(
            f"{title} now" if review.against else title,
            [
                (f"{effect.case}: {effect.detail[:_MAX_DETAIL_LENGTH]}",)
                for effect in effects
                if effect.new or not review.against
            ],
        )
    yield from (f"note: {note}" for note in review.notes)
    yield f"report: {output_directory / 'review.html'}"
    yield f"{view.format_status(review)}: {view.format_totals(review)}"


def _format_section(title: str, entries: Sequence[Sequence[str]]) -> Iterator[str]:
    """Each of `entries` is a heading line followed by detail lines. Empty details are omitted."""
    if entries:
        yield f"{title}:"
    for heading, *details in entries[:_MAX_ENTRIES]:
        yield f"  {heading}"
        yield from (f"      {detail}" for detail in details if detail)
    if len(entries) > _MAX_ENTRIES:
        yield f"  and {len(entries) - _MAX_ENTRIES} more, all in the report"
