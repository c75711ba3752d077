"""`stockade-audit report`: merges shards, evaluates the gate and writes the reports."""

import argparse
from pathlib import Path

from stockade_audit import report
from stockade_audit.commands.gate_options import add_gate_arguments, load_gate_policy
from stockade_audit.core.errors import UsageError
from stockade_audit.core.results import load_audit, resolve_results_path
from stockade_audit.gate import evaluate_gate
from stockade_audit.report.shards import merge_shards


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results",
        type=Path,
        nargs="+",
        help="results.json files or their directories, one per shard",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="the report directory (default: only print the summary)",
    )
    add_gate_arguments(parser)


def main(args: argparse.Namespace) -> int:
    policy = load_gate_policy(args)
    input_audits = [load_audit(path) for path in args.results]
    audit = merge_shards(input_audits)
    if args.out:
        output_file = (args.out / "results.json").resolve()
        for path, input_audit in zip(args.results, input_audits, strict=True):
            if input_audit is not audit and resolve_results_path(path).resolve() == output_file:
                raise UsageError(
                    f"--out would overwrite the shard in {path}; choose another directory"
                )
    decision = evaluate_gate(audit, policy)
    if args.out:
        report.write_reports(audit, decision, args.out)
    print(report.format_summary(audit, decision, args.out))
    return decision.status
