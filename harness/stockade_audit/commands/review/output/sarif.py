"""A review as a SARIF 2.1.0 log, for code scanning."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from stockade_audit import __version__
from stockade_audit.commands.review.output import view
from stockade_audit.commands.review.records import Review
from stockade_audit.core.text import escape_line
from stockade_audit.seccomp.catalog import Severity
from stockade_audit.seccomp.policy import RuleLocation

_LEVELS = {Severity.HIGH: "error", Severity.MEDIUM: "warning", Severity.LOW: "note"}
# In a SARIF message, brackets delimit a link and braces a placeholder.
_MESSAGE_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})
_RULE_DESCRIPTIONS = {
    "widened": "The profile allows something that the old one did not",
    "undecided": "The review could not decide a question",
    "dangerous-call": "A dangerous system call is allowed",
    "missing-arch-check": "The filter does not check the architecture",
    "x32": "The x32 ABI is open",
    "other-abi": "A blocked call is open on another ABI",
    "open-sibling": "A call is blocked, and an equivalent call is allowed",
    "high-bits": "The filter and the kernel read an argument at different widths",
    "dead-rule": "A rule does not decide the calls that it names",
    "split-rule": "A rule's conditions are alternatives",
    "default-allow": "Calls are allowed by default",
    "unknown-syscall": "A rule names no known system call",
    "newer-syscall": "A rule names a call that libseccomp does not know",
    "wide-path": "A private directory or a powerful device is visible",
    "no-limit": "A resource has no limit",
    "attack-escapes": "An attack of the corpus gets through",
    "benign-breaks": "A benign program of the corpus breaks",
}


def build_sarif_log(review: Review) -> dict[str, Any]:
    rules = [
        {"id": rule_id, "shortDescription": {"text": description}}
        for rule_id, description in _RULE_DESCRIPTIONS.items()
    ]
    driver = {"name": "stockade-audit", "version": __version__, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": list(_generate_results(review))}],
    }


def _generate_results(review: Review) -> Iterator[dict[str, Any]]:
    for rule_id, changes in (("widened", review.widened), ("undecided", review.undecided)):
        for row in view.group_changes(changes):
            details = row.witness_text and f" Witness: {row.witness_text}, {row.replay_text}."
            yield _build_result(review, rule_id, "error", row.summary, details, row.change.rule)
    for finding in review.findings:
        level, details = _LEVELS[finding.severity], f" {finding.why} {finding.fix}"
        if finding.covered_by:
            level, details = "note", f" {finding.why} Severity: {view.format_severity(finding)}."
        yield _build_result(review, finding.id, level, finding.title, details, finding.rule)
    if review.corpus:
        for effect in review.corpus.escaped:
            yield _build_result(review, "attack-escapes", "error", effect.case, f" {effect.detail}")
        for effect in review.corpus.benign_broken:
            yield _build_result(review, "benign-breaks", "note", effect.case, f" {effect.detail}")


def _build_result(
    review: Review,
    rule_id: str,
    level: str,
    title: str,
    details: str,
    location: RuleLocation | None = None,
) -> dict[str, Any]:
    # Code scanning shows only the new files, so a deleted rule points at the profile's first line.
    old_file = review.against.file if review.against else None
    if (
        location is None
        or location.file is None
        or location.file == old_file != review.profile.file
    ):
        location = RuleLocation(label="", file=review.profile.file or review.profile.name)
    physical_location = {
        "artifactLocation": {"uri": _format_uri(Path(location.file or ""))},
        "region": {"startLine": location.line or 1},
    }
    fingerprint = hashlib.sha256(escape_line(f"{rule_id} {title}").encode()).hexdigest()
    return {
        "ruleId": rule_id,
        "level": level,
        "message": {"text": escape_line(f"{title}.{details}").translate(_MESSAGE_ESCAPES)},
        "locations": [{"physicalLocation": physical_location}],
        "partialFingerprints": {"stockadeReview/v1": fingerprint},
    }


def _format_uri(path: Path) -> str:
    """Prefer a URI relative to the working directory, which code scanning treats as the root."""
    absolute_path = path.absolute()
    if absolute_path.is_relative_to(Path.cwd()):
        return quote(os.fsencode(absolute_path.relative_to(Path.cwd())))
    return absolute_path.as_uri()
