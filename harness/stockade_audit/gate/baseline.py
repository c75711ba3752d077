"""Baselines: the outcomes and case hashes of an accepted audit, small enough to commit."""

import json
from collections import defaultdict
from collections.abc import Container
from pathlib import Path

import msgspec

from stockade_audit.core import documents, results
from stockade_audit.core.errors import UsageError
from stockade_audit.core.results import Audit, HostInfo, Outcome
from stockade_audit.core.text import escape_line
from stockade_audit.gate.checks import merge_repetitions
from stockade_audit.gate.completeness import find_coverage_gaps

SCHEMA = 1
DEFAULT_VARIANT = "default"  # the key for a result whose variant is ""

type BaselineOutcomes = dict[str, dict[str, dict[str, Outcome]]]  # by target, case and variant


class Baseline(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The top-level object of a baseline file."""

    schema: int = SCHEMA
    machine: str  # from describe_machine; durations are compared only if it matches
    hashes: dict[str, str]  # by case
    quick: BaselineOutcomes
    full: BaselineOutcomes = {}  # the checks that the full tier adds
    milliseconds: dict[str, dict[str, float]] = {}  # the default variant's, by target and case


def describe_machine(host: HostInfo) -> str:
    return f"{host.cores} x {host.cpu or host.arch}"


def create_baseline(audit: Audit) -> Baseline:
    quick: BaselineOutcomes = {}
    full: BaselineOutcomes = {}
    milliseconds: dict[str, dict[str, float]] = defaultdict(dict)
    for check in merge_repetitions(audit.results).values():
        result = check.worst_result
        cases = (full if result.tier == "full" else quick).setdefault(result.target, {})
        cases.setdefault(result.case, {})[result.variant or DEFAULT_VARIANT] = result.outcome
        if not result.variant and result.outcome is Outcome.PASSED:
            milliseconds[result.target][result.case] = float(f"{check.duration_s * 1e3:.2g}")
    return Baseline(
        machine=describe_machine(audit.host),
        hashes=dict(sorted((info.case, info.hash) for info in audit.cases)),
        quick=quick,
        full=full,
        milliseconds=dict(milliseconds),
    )


def require_complete_audit(path: Path, audit: Audit) -> None:
    """Raise UsageError if `audit`, which was read from `path`, is a shard or has coverage gaps."""
    gaps = find_coverage_gaps(audit) or (["it is one shard of several"] if audit.run.shard else [])
    if gaps:
        raise UsageError(f"{path} cannot serve as a baseline: {escape_line(gaps[0])}")


def load_baseline(path: Path) -> Baseline:
    """Read the baseline `path`, or create one if `path` is a results.json or its directory."""
    file = results.resolve_results_path(path)
    document = documents.parse_json(file)
    if isinstance(document, dict) and "results" in document:
        audit = documents.convert_document(file, document, Audit, results.SCHEMA)
        require_complete_audit(file, audit)
        return create_baseline(audit)
    baseline = documents.convert_document(file, document, Baseline, SCHEMA)
    if not any((*baseline.quick.values(), *baseline.full.values())):
        raise UsageError(f"{file} lists no case; regenerate it with `stockade-audit baseline`")
    return baseline


def _format_json(value: object, depth: int, indent: str = "") -> str:
    """Format `value` as JSON, with one member per line in the outermost `depth` object levels."""
    if depth == 0 or not isinstance(value, dict) or not value:
        return json.dumps(value)
    member_indent = indent + " "
    lines = [
        f"{member_indent}{json.dumps(key)}: {_format_json(member, depth - 1, member_indent)}"
        for key, member in value.items()
    ]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def save_baseline(baseline: Baseline, path: Path) -> None:
    """Write `baseline` with one case per line, so that its diffs are easy to review."""
    documents.write_text(path, _format_json(msgspec.to_builtins(baseline), depth=3) + "\n")


def mark_unsupported(baseline: Baseline, case_names: Container[str]) -> Baseline:
    """Return a copy of `baseline` in which every check of `case_names` is UNSUPPORTED."""

    def mark_tier(outcomes: BaselineOutcomes) -> BaselineOutcomes:
        return {
            target: {
                case: (
                    dict.fromkeys(variants, Outcome.UNSUPPORTED) if case in case_names else variants
                )
                for case, variants in cases.items()
            }
            for target, cases in outcomes.items()
        }

    return msgspec.structs.replace(
        baseline, quick=mark_tier(baseline.quick), full=mark_tier(baseline.full)
    )
