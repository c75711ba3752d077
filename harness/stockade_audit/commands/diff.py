"""`stockade-audit diff OLD NEW`: lists the changes, and evaluates the gate on NEW."""

import argparse
import json
from itertools import groupby
from pathlib import Path

import msgspec

from stockade_audit.commands.gate_options import add_gate_arguments, load_gate_policy
from stockade_audit.core.errors import UsageError
from stockade_audit.core.results import load_audit
from stockade_audit.gate import evaluate_gate
from stockade_audit.report.terminal import format_change, format_decision_lines

_JSON_FIELDS = ("status", "reasons", "notes", "changes", "waivers")  # of GateDecision


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, nargs="?", help="a baseline or earlier results")
    parser.add_argument("new", type=Path, help="a results.json, or its directory")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_gate_arguments(parser)


def main(args: argparse.Namespace) -> int:
    if (args.old is None) == (args.baseline is None):
        raise UsageError("specify one baseline: `diff OLD NEW` or `diff NEW --baseline OLD`")
    args.baseline = args.baseline or args.old
    policy = load_gate_policy(args)
    decision = evaluate_gate(load_audit(args.new), policy)
    if args.json:
        document = {"schema": 1} | {name: getattr(decision, name) for name in _JSON_FIELDS}
        print(json.dumps(msgspec.to_builtins(document), indent=1))
        return decision.status
    for kind, changes in groupby(decision.changes or (), lambda change: change.kind):
        lines = [f"  {format_change(change)}" for change in changes]
        print(f"{kind.label} ({len(lines)})", *lines, sep="\n")
    if not decision.changes:
        print("no change against the baseline")
    print("", *format_decision_lines(decision), sep="\n")
    return decision.status
