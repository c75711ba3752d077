"""The changes between the paths, environment and limits of two Stockade profiles."""

import glob
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from stockade_audit.commands.review.records import DirectedChange, ProfileChange
from stockade_audit.seccomp.difference import ChangeDirection
from stockade_audit.seccomp.profile_settings import ProfileSettings, format_limit, is_path_included


def find_settings_changes(old: ProfileSettings, new: ProfileSettings) -> Iterator[DirectedChange]:
    yield from _find_path_changes("path", old.paths, new.paths)
    yield from _find_path_changes("device", old.devices, new.devices)
    yield from _find_mapping_changes("env", old.env, new.env)
    yield from _find_mapping_changes("arguments", old.arguments, new.arguments)
    for _, change in _find_mapping_changes("setting", old.unknown_fields, new.unknown_fields):
        yield ChangeDirection.UNDECIDED, change
    for name, limit in new.limits.items():
        if limit != (old_limit := old.limits[name]):
            is_raised = (limit or math.inf) > (old_limit or math.inf)
            old_text, new_text = format_limit(name, old_limit), format_limit(name, limit)
            yield _make_change("limit", name, old_text, new_text, widened=is_raised)
    for name, enabled in new.flags.items():
        if enabled != old.flags[name]:
            old_text, new_text = str(not enabled).lower(), str(enabled).lower()
            yield _make_change("setting", name, old_text, new_text, widened=enabled)
    if set(old.memory_errors) != set(new.memory_errors):
        old_text, new_text = repr(sorted(old.memory_errors)), repr(sorted(new.memory_errors))
        change = ProfileChange(kind="setting", subject="memory_errors", old=old_text, new=new_text)
        yield ChangeDirection.CHANGED, change


def _make_change(kind: str, subject: str, old: str, new: str, *, widened: bool) -> DirectedChange:
    direction = ChangeDirection.WIDENED if widened else ChangeDirection.NARROWED
    return direction, ProfileChange(kind=kind, subject=subject, old=old, new=new)


def _find_mapping_changes(
    kind: str, old: Mapping[str, str], new: Mapping[str, str]
) -> Iterator[DirectedChange]:
    """A changed value widens, like a new key: a value of PATH or LD_PRELOAD can load code."""
    for key in sorted({*old, *new}):
        if old.get(key) != new.get(key):
            old_text, new_text = (
                repr(mapping[key]) if key in mapping else "unset" for mapping in (old, new)
            )
            yield _make_change(kind, key, old_text, new_text, widened=key in new)


def _find_path_changes(
    kind: str, old: Sequence[str], new: Sequence[str]
) -> Iterator[DirectedChange]:
    for path in new:
        if not _is_already_visible(path, old):
            yield _make_change(kind, path, "hidden", "visible", widened=True)
    for path in old:
        if not _is_already_visible(path, new):
            yield _make_change(kind, path, "visible", "hidden", widened=False)


def _is_already_visible(path: str, patterns: Sequence[str]) -> bool:
    """Return whether one of `patterns` includes `path`, and no symlink leads out of them."""
    if PurePosixPath(path) in map(PurePosixPath, patterns):
        return True
    ancestors = [pattern for pattern in patterns if is_path_included(path, pattern)]
    real_ancestors = [real_path for pattern in ancestors for real_path in _resolve_glob(pattern)]
    return bool(ancestors) and all(
        any(map(real_path.is_relative_to, real_ancestors)) for real_path in _resolve_glob(path)
    )


def _resolve_glob(pattern: str) -> list[Path]:
    return [Path(os.path.realpath(match)) for match in glob.iglob(pattern)]  # noqa: PTH207
