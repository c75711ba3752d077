"""Reads versioned JSON files into typed records, and writes files atomically."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from stockade_audit.core.errors import UsageError
from stockade_audit.core.text import escape_line

MAX_BYTES = 512 << 20
_SURROGATE = re.compile("[\ud800-\udfff]")
_NON_ASCII = re.compile("[^\x00-\x7e]")


def read_bytes(path: Path, max_bytes: int = MAX_BYTES) -> bytes:
    """Return the content of `path`. Raise UsageError if it is unreadable or over `max_bytes`."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > max_bytes:
        raise UsageError(f"{path} is larger than {max_bytes >> 20} MiB")
    return data


def decode_utf8(data: bytes, source_name: str | Path) -> str:
    """Return `data` as text, without its byte order mark. `source_name` is for the UsageError."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(
            f"{source_name} is not UTF-8 (byte {error.start}); save it as UTF-8"
        ) from error


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    return decode_utf8(read_bytes(path, max_bytes), path)


def parse_json(path: Path) -> Any:
    try:
        return msgspec.json.decode(read_text(path))
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}") from error


def convert_document[T](path: Path, data: Any, record_type: type[T], schema: int) -> T:
    """Validate `data`, parsed from `path`, against `record_type` and the version `schema`."""
    if not isinstance(data, dict) or "schema" not in data:
        raise UsageError(f'{path} has no "schema" field; this version reads schema {schema}')
    if data["schema"] != schema:
        raise UsageError(f"{path} has schema {data['schema']!r}; expected the number {schema}")
    try:
        return msgspec.convert(data, record_type)
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}: {escape_line(str(error))}") from error


def read_json[T](path: Path, record_type: type[T], schema: int) -> T:
    return convert_document(path, parse_json(path), record_type, schema)


def write_text(path: Path, text: str) -> None:
    """Replace `path` atomically, so that no reader sees partial content."""
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary_path.open("x", encoding="utf-8") as file:
                file.write(text)
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error


def write_json(path: Path, record: object) -> None:
    """Write `record` as ASCII-only JSON.

    An undecodable byte is written as a hexadecimal escape in plain text, because some JSON parsers
    reject lone surrogates.
    """
    text = json.dumps(msgspec.to_builtins(record), indent=1, ensure_ascii=False)
    text = _SURROGATE.sub(lambda match: f"\\\\x{ord(match[0]) & 0xFF:02x}", text)
    text = _NON_ASCII.sub(lambda match: json.dumps(match[0])[1:-1], text)
    write_text(path, text + "\n")


def create_output_directory(directory: Path) -> None:
    """Create the --out `directory`. Raise UsageError if that fails or it is not writable."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot use {directory} for the reports: {error.strerror}") from error
    if not os.access(directory, os.W_OK):
        raise UsageError(f"cannot write to {directory}; choose another --out")


def remove_reports(directory: Path, file_names: Iterable[str]) -> None:
    """Remove `file_names` from `directory`, so that none is mistaken for a failed run's report."""
    try:
        for name in file_names:
            (directory / name).unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"cannot use {directory} for the reports: {error.strerror}") from error


def check_writable_and_remove(path: Path) -> None:
    """Raise UsageError early if `path` is not writable, and remove any stale file there."""
    write_text(path, "")
    path.unlink()
