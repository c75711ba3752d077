"""Renders self-contained HTML pages in the project's style.

A template extends "page.html" and defines the blocks `title` and `body`. Every value is escaped,
control characters included. The Content Security Policy allows no external resource, and no script
other than the page's own.
"""

import base64
import hashlib
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from stockade_audit.core import text

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")


def _escape_control_characters(value: object) -> object:
    return value if isinstance(value, Markup) else text.escape_block(str(value))


@cache
def _get_jinja_environment(directory: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([directory, TEMPLATE_DIRECTORY]),
        autoescape=True,
        finalize=_escape_control_characters,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(format_duration=text.format_duration, format_count=text.format_count)
    return environment


def render_page(template_path: Path, script_path: Path | None = None, /, **values: object) -> str:
    """Render `template_path` with `values`, and inline the JavaScript in `script_path`."""
    script = script_path.read_text(encoding="utf-8") if script_path else ""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    template = _get_jinja_environment(template_path.parent).get_template(template_path.name)
    return template.render(values, script=Markup(script), script_digest=digest) + "\n"
