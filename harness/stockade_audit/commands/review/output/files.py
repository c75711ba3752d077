"""Writes a review to the output directory in every file format."""

from pathlib import Path

from stockade_audit.commands.review.output import view
from stockade_audit.commands.review.output.markdown import render_markdown
from stockade_audit.commands.review.output.sarif import build_sarif_log
from stockade_audit.commands.review.records import Review
from stockade_audit.core import documents
from stockade_audit.report.page import render_page


def remove_reports(directory: Path) -> None:
    documents.remove_reports(directory, ("review.json", "review.sarif", "review.md", "review.html"))


def write_reports(review: Review, directory: Path) -> None:
    html = render_page(Path(__file__).with_name("review.html"), review=review, view=view)
    documents.write_json(directory / "review.json", review)
    documents.write_json(directory / "review.sarif", build_sarif_log(review))
    documents.write_text(directory / "review.md", render_markdown(review))
    documents.write_text(directory / "review.html", html)
