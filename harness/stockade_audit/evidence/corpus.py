"""Loads case files, and validates their canaries against the registered kinds."""

from collections.abc import Sequence
from pathlib import Path

from stockade_audit.cases.load import read_case, read_cases
from stockade_audit.cases.model import Case
from stockade_audit.evidence.canaries.registry import validate_canary


def load_case(path: Path) -> Case:
    """Return the case in `path`. Raise UsageError if its declaration is invalid."""
    return read_case(path, validate_canary)


def load_cases(directories: Sequence[Path]) -> list[Case]:
    """Return every case under `directories`, sorted by name."""
    return read_cases(directories, validate_canary)
