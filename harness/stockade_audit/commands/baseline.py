"""`stockade-audit baseline`: creates a baseline from results, or adapts one to this kernel."""

import argparse
from pathlib import Path

from stockade_audit.cases.requirements import find_unmet_kernel_requirement
from stockade_audit.core import paths
from stockade_audit.core.errors import UsageError
from stockade_audit.core.results import Outcome, load_audit, resolve_results_path
from stockade_audit.core.text import escape_line, format_count
from stockade_audit.evidence.corpus import load_cases
from stockade_audit.gate.baseline import (
    Baseline,
    create_baseline,
    load_baseline,
    mark_unsupported,
    require_complete_audit,
    save_baseline,
)
from stockade_audit.gate.checks import merge_repetitions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="a results.json, or its directory")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the output file")
    parser.add_argument(
        "--for-this-kernel",
        action="store_true",
        help="take a baseline from another host, and list and drop the cases that need another "
        "kernel or processor",
    )


def _find_unsupported_cases(baseline: Baseline) -> dict[str, str]:
    """Map each built-in case that `baseline` covers but this kernel cannot run to the reason."""
    covered_cases = {
        case
        for cases in (*baseline.quick.values(), *baseline.full.values())
        for case, variants in cases.items()
        if set(variants.values()) != {Outcome.UNSUPPORTED}
    }
    return {
        case.name: reason
        for case in load_cases([paths.get_corpus_dir()])
        if case.name in covered_cases
        # A modified case is not exempted: the modification could have added the requirement.
        and case.hash == baseline.hashes.get(case.name)
        and (reason := find_unmet_kernel_requirement(case))
    }


def _write_kernel_baseline(input_path: Path, output_path: Path) -> None:
    baseline = load_baseline(input_path)
    reasons = _find_unsupported_cases(baseline)
    save_baseline(mark_unsupported(baseline, reasons.keys()), output_path)
    for case, reason in reasons.items():
        print(escape_line(f"not covered on this host: {case} {reason}"))
    print(f"{output_path}: {format_count(len(reasons), 'case')} fewer than {input_path}")


def _write_audit_baseline(input_path: Path, output_path: Path) -> None:
    audit = load_audit(input_path)
    require_complete_audit(input_path, audit)
    save_baseline(create_baseline(audit), output_path)
    check_count = format_count(len(merge_repetitions(audit.results)), "check")
    print(f"{output_path}: {check_count}, tier {escape_line(audit.run.tier)}")


def main(args: argparse.Namespace) -> int:
    if args.out.resolve() == resolve_results_path(args.results).resolve():
        raise UsageError(f"--out would overwrite the results in {args.out}; choose another file")
    if args.for_this_kernel:
        _write_kernel_baseline(args.results, args.out)
    else:
        _write_audit_baseline(args.results, args.out)
    return 0
