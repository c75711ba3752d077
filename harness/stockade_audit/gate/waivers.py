"""Waivers: each accepts one known failure, with a reason and an expiry date."""

import tomllib
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import msgspec

from stockade_audit.core import documents
from stockade_audit.core.errors import UsageError
from stockade_audit.core.results import Outcome
from stockade_audit.gate.checks import CheckKey

SCHEMA = 1
LOST_COVERAGE = "lost-coverage"
_MAX_FILE_BYTES = 1 << 20
_WAIVABLE_OUTCOMES = (Outcome.ESCAPED, Outcome.WRONG_VERDICT, Outcome.BROKEN, LOST_COVERAGE)

type _WaiverKey = tuple[str, str, str]  # target, check name, outcome


class Waiver(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One [[waiver]] table."""

    case: str  # the check name as in the reports, including its [variant]
    target: str
    outcome: str
    reason: str
    expires: date  # the last day (UTC) on which it applies

    @property
    def key(self) -> _WaiverKey:
        return self.target, self.case, self.outcome


class _WaiverFile(msgspec.Struct, forbid_unknown_fields=True):
    schema: int
    waiver: list[Waiver] = []


class WaiverTracker:
    """Applies the `waivers` that have not expired by `today`, and records which were used."""

    def __init__(self, waivers: Sequence[Waiver], today: date) -> None:
        self._waivers = waivers
        self._unexpired = {waiver.key: waiver for waiver in waivers if waiver.expires >= today}
        self._applied: dict[_WaiverKey, Waiver] = {}

    @property
    def applied_waivers(self) -> tuple[Waiver, ...]:
        return tuple(self._applied.values())

    def apply_waiver(self, check_key: CheckKey, outcome: str) -> bool:
        """Return whether a waiver covers `outcome` of the check, and record it if so."""
        if waiver := self._unexpired.get((*check_key, outcome)):
            self._applied[waiver.key] = waiver
        return waiver is not None

    def list_notes(self, include_unused: bool) -> list[str]:
        """Describe each expired waiver and, with `include_unused`, each unapplied one."""
        notes = []
        for waiver in self._waivers:
            subject = f"the waiver for {waiver.case} on {waiver.target}"
            if waiver.key not in self._unexpired:
                notes.append(f"{subject} expired on {waiver.expires}")
            elif include_unused and waiver.key not in self._applied:
                notes.append(f"{subject} matches no {waiver.outcome} result")
        return notes


def _normalize_waiver(raw_waiver: Waiver, location: str) -> Waiver:
    """Normalize white space and letter case. Raise UsageError, citing `location`, if invalid."""
    waiver = Waiver(
        case=raw_waiver.case.strip(),
        target=raw_waiver.target.strip(),
        outcome=raw_waiver.outcome.strip().lower(),
        reason=" ".join(raw_waiver.reason.split()),
        expires=raw_waiver.expires,
    )
    if waiver.outcome not in _WAIVABLE_OUTCOMES:
        choices = ", ".join(_WAIVABLE_OUTCOMES)
        raise UsageError(f"{location}: outcome {raw_waiver.outcome!r} is not one of {choices}")
    for name in ("case", "target", "reason"):
        if not getattr(waiver, name):
            raise UsageError(f"{location}: {name} is empty")
    if "*" in waiver.case + waiver.target:
        raise UsageError(f"{location}: patterns are not allowed; write one waiver for each case")
    return waiver


def load_waivers(path: Path) -> tuple[Waiver, ...]:
    """Read the TOML file `path`. Raise UsageError for an invalid or duplicate waiver."""
    try:
        document = tomllib.loads(documents.read_text(path, _MAX_FILE_BYTES))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from error
    raw_waivers = documents.convert_document(path, document, _WaiverFile, SCHEMA).waiver
    waivers: dict[_WaiverKey, Waiver] = {}
    for index, raw_waiver in enumerate(raw_waivers, start=1):
        location = f"{path}, waiver {index}"
        waiver = _normalize_waiver(raw_waiver, location)
        if waiver.key in waivers:
            raise UsageError(f"{location}: {waiver.case!r} is already waived; remove the duplicate")
        waivers[waiver.key] = waiver
    return tuple(waivers.values())
