"""Escapes untrusted text for terminals, Markdown, XML and HTML, and formats numbers."""

import re

# Control, zero-width and bidirectional characters, surrogates, and characters invalid in XML.
_UNSAFE_CHARACTERS = (
    "\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069"
    "\ud800-\udfff\ufeff\ufffe\uffff"
)
_UNSAFE_IN_BLOCK = re.compile(f"[{_UNSAFE_CHARACTERS}]")
_UNSAFE_IN_LINE = re.compile(f"[{_UNSAFE_CHARACTERS}\t\n]")
_NAMED_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


def _escape_character(match: re.Match[str]) -> str:
    code_point = ord(match[0])
    if 0xDC80 <= code_point <= 0xDCFF:  # an undecodable byte from surrogateescape
        code_point &= 0xFF
    return _NAMED_ESCAPES.get(match[0]) or (
        f"\\x{code_point:02x}" if code_point < 0x100 else f"\\u{code_point:04x}"
    )


def escape_line(text: str) -> str:
    """Return `text` as one line, with every control character escaped."""
    return _UNSAFE_IN_LINE.sub(_escape_character, text)


def escape_block(text: str) -> str:
    """Like `escape_line`, but preserve newlines and tabs."""
    return _UNSAFE_IN_BLOCK.sub(_escape_character, text)


def truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 3] + "..."


def format_markdown_code(text: str) -> str:
    """Return `text` as a code span, escaping what could close the span or a table cell."""
    escaped = escape_line(text).replace("`", "\\x60").replace("|", "\\x7c")
    return f"`{escaped or ' '}`"


def format_markdown_block(text: str) -> str:
    """Return `text` as a fenced block whose fence is longer than any backtick run in it."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}text\n{escape_block(text)}\n{fence}"


def format_count(number: int, noun: str, plural: str = "") -> str:
    """Return `number` with the matching form of `noun`: "1 case", "2 cases"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def format_duration(seconds: float) -> str:
    """Format `seconds` with three significant digits, in seconds, ms or microseconds."""
    if seconds >= 100:
        return f"{seconds:.0f} s"
    if seconds >= 0.9995:
        return f"{seconds:.3g} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 0.9995e-3 else f"{seconds * 1e6:.3g} \u00b5s"
