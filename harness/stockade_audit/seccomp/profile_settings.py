"""The paths, environment and limits of a Stockade profile, and the syntax of their values."""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

_DURATION_UNITS = (("s", 10**6), ("ms", 10**3), ("us", 1))
_SIZE_UNITS = (("G", 1 << 30), ("M", 1 << 20), ("K", 1 << 10), ("", 1))


@dataclass(frozen=True)
class ProfileSettings:
    limits: Mapping[str, int | None]  # None means unlimited
    paths: tuple[str, ...]
    devices: tuple[str, ...]
    env: Mapping[str, str]
    flags: Mapping[str, bool]  # true makes more of the host visible to the program
    memory_errors: tuple[str, ...]
    arguments: Mapping[str, str]  # by runtime name: arguments inserted before the program's own
    unknown_fields: Mapping[str, str]  # from a newer runner


def format_limit(name: str, value: int | None) -> str:
    """Return the limit `name` in profile syntax. `value` is microseconds, bytes or a count."""
    if value is None or name == "processes":
        return str(value or "none")
    units = _DURATION_UNITS if name.endswith("_time") else _SIZE_UNITS
    return next(f"{value // factor}{suffix}" for suffix, factor in units if value % factor == 0)


def is_path_included(path: str, pattern: str) -> bool:
    """Return whether `path`, which may be a glob too, is certainly at or beneath `pattern`."""
    path_parts, pattern_parts = PurePosixPath(path).parts, PurePosixPath(pattern).parts
    return len(pattern_parts) <= len(path_parts) and all(
        map(_is_component_included, path_parts, pattern_parts, strict=False)
    )


def _is_component_included(component: str, pattern: str) -> bool:
    if pattern == component:
        return True
    if component.startswith("."):  # no wildcard matches a leading dot
        return False
    is_glob = not set(component).isdisjoint("*?[{\\")
    return pattern == "*" if is_glob else "[" not in pattern and fnmatchcase(component, pattern)
