"""Presents an audit and the gate's decision on it.

`markdown`, `junit`, `html` and `terminal` each produce one format, from the totals in `tables`.
`page` and `plots` are the HTML helpers, which other commands use too. `shards` merges partial
results, and `schema` generates the JSON Schema of results.json.
"""

from pathlib import Path

from stockade_audit.core import documents
from stockade_audit.core.results import Audit, save_audit
from stockade_audit.gate import GateDecision
from stockade_audit.report.html import render_html
from stockade_audit.report.junit import render_junit
from stockade_audit.report.markdown import render_markdown
from stockade_audit.report.terminal import format_summary

__all__ = ["FILE_NAMES", "format_summary", "write_reports"]

_RESULTS_FILE_NAME = "results.json"
_RENDERERS = {"report.md": render_markdown, "junit.xml": render_junit, "report.html": render_html}
FILE_NAMES = (_RESULTS_FILE_NAME, *_RENDERERS)


def write_reports(audit: Audit, decision: GateDecision, output_directory: Path) -> None:
    """Write each of `FILE_NAMES` to `output_directory`."""
    save_audit(audit, output_directory / _RESULTS_FILE_NAME)
    for file_name, render in _RENDERERS.items():
        documents.write_text(output_directory / file_name, render(audit, decision))
