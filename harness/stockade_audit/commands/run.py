"""`stockade-audit run`: plans and runs the checks, evaluates the gate and writes the reports."""

import argparse
import re
import shlex
import signal
import sys
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from stockade_audit import __version__, report
from stockade_audit.cases.build import prune_cache
from stockade_audit.cases.model import Case
from stockade_audit.commands.arguments import MAX_JOBS, make_integer_parser
from stockade_audit.commands.gate_options import add_gate_arguments, load_gate_policy
from stockade_audit.commands.progress import ProgressDisplay
from stockade_audit.core import documents, paths
from stockade_audit.core.results import Audit, CaseInfo, RunInfo, Shard
from stockade_audit.engine.executor import CheckRecords
from stockade_audit.engine.host import count_cores, describe_host
from stockade_audit.engine.plan import PlannedCheck, WorkUnit, plan_checks
from stockade_audit.engine.schedule import create_work_units, run_work_units
from stockade_audit.evidence.canaries.registry import is_probe
from stockade_audit.evidence.corpus import load_cases
from stockade_audit.gate import evaluate_gate
from stockade_audit.gate.checks import FAILURE_OUTCOMES
from stockade_audit.isolation.client import IsolatedEnvironment, require_root
from stockade_audit.targets.base import Target
from stockade_audit.targets.registry import resolve_targets

_MAX_REPETITIONS = 10_000


def _parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a shard such as 1/4, counted from 1")
    return Shard(index=int(match[1]), count=int(match[2]))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    repeatable: dict[str, Any] = {"action": "append", "default": []}

    sandbox = parser.add_argument_group("sandbox")
    sandbox.add_argument(
        "--target",
        **repeatable,
        metavar="NAME|FILE",
        help="stockade (default), none, bubblewrap, or a TOML file",
    )
    sandbox.add_argument("--runner", type=Path, metavar="PATH", help="the stockade program to test")
    sandbox.add_argument(
        "--profile",
        **repeatable,
        metavar="[BUILT-IN=]NAME|FILE",
        help="the profile that replaces native, or BUILT-IN",
    )
    sandbox.add_argument(
        "--without", **repeatable, metavar="LAYER", help="disable a layer in every run"
    )

    cases = parser.add_argument_group("cases")
    cases.add_argument("--tier", type=str.lower, choices=("quick", "full"), default="quick")
    cases.add_argument("-k", default="", metavar="EXPR", help='by name: "network and not udp"')
    cases.add_argument(
        "--only", **repeatable, metavar="CHECK", help="exactly this check, from any tier"
    )
    cases.add_argument(
        "--cases", **repeatable, metavar="DIR", help="add the cases in this directory"
    )
    cases.add_argument(
        "--corpus", metavar="DIR", help="the directory that replaces the built-in cases"
    )
    cases.add_argument("--shard", type=_parse_shard, metavar="I/N", help="run one part of N")
    cases.add_argument(
        "--repeat", type=make_integer_parser(_MAX_REPETITIONS), default=1, metavar="N"
    )

    parser.add_argument(
        "--jobs",
        type=make_integer_parser(MAX_JOBS),
        default=min(count_cores() + 1, 16),  # one more than the cores, because some cases sleep
        metavar="N",
        help="cases to run in parallel (default: %(default)s)",
    )
    parser.add_argument(
        "--fail-fast", action="store_true", help="stop at the first escape or wrong verdict"
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="the report directory (default: audit-report; with --only, audit-report/repeat)",
    )
    add_gate_arguments(parser)


def _select_checks(
    args: argparse.Namespace, targets: Sequence[Target], tier: str
) -> list[PlannedCheck]:
    """Load the cases that `args` names, and return their selected checks in `tier`."""
    corpus = Path(args.corpus).resolve() if args.corpus else paths.get_corpus_dir()
    extra_directories = [Path(directory).resolve() for directory in args.cases]
    corpus_options = ["--corpus", str(corpus)] if args.corpus else []
    for directory in extra_directories:
        corpus_options += ["--cases", str(directory)]
    return plan_checks(
        load_cases([corpus, *extra_directories]),
        targets,
        tier=tier,
        expression=args.k,
        only=args.only,
        corpus_options=corpus_options,
    )


def _find_selection_errors(
    args: argparse.Namespace, targets: Sequence[Target], checks: Sequence[PlannedCheck]
) -> list[str]:
    names = {check.name for check in checks}
    errors = [f"no check is named {name}" for name in args.only if name not in names]
    if not checks and _select_checks(args, targets, "full"):
        errors.append("the selection matches only cases of the full tier; add --tier full")
    return errors


def _prepare_output_directory(directory: Path, baseline: Path | None) -> None:
    """Create `directory` and remove its old reports, except one that serves as `baseline`."""
    documents.create_output_directory(directory)
    stale_names = [
        name
        for name in report.FILE_NAMES
        if not baseline
        or baseline.resolve() not in (directory.resolve(), (directory / name).resolve())
    ]
    documents.remove_reports(directory, stale_names)


def _run_with_progress(
    units: Sequence[WorkUnit], planned_count: int, args: argparse.Namespace
) -> tuple[CheckRecords, list[str], bool]:
    """Run `units`. Return the records, the harness's errors, and whether the user interrupted."""
    records, progress = CheckRecords(), ProgressDisplay(planned_count)

    def should_fail_fast() -> bool:
        return args.fail_fast and any(
            result.outcome in FAILURE_OUTCOMES for result in records.results
        )

    def handle_records(unit_records: CheckRecords) -> bool:
        records.add_records(unit_records)
        progress.add_results(unit_records.results)
        return should_fail_fast()

    errors, is_stopped = run_work_units(units, args.jobs, handle_records) if units else ([], False)
    progress.clear_line()
    return records, errors, is_stopped and not should_fail_fast()


def _describe_case(case: Case) -> CaseInfo:
    root = paths.get_corpus_dir().parent
    return CaseInfo(
        case=case.name,
        category=case.category,
        hash=case.hash,
        title=case.title,
        threat=case.threat,
        reference=case.reference,
        path=str(case.path.relative_to(root) if case.path.is_relative_to(root) else case.path),
        source=case.source,
        technique=case.technique,
        layers=case.layers,
        probe=case.is_hostile and all(map(is_probe, case.canaries)),
    )


def _sort_records(records: CheckRecords) -> CheckRecords:
    """Return `records` in an order that is independent of scheduling, without duplicate sweeps."""
    return CheckRecords(
        results=sorted(
            records.results,
            key=lambda result: (result.case, result.target, result.variant, result.repeat),
        ),
        matrix=sorted(records.matrix, key=lambda cell: (cell.case, cell.target, cell.layer)),
        sweeps=sorted(set(records.sweeps), key=repr),
    )


def main(args: argparse.Namespace) -> int:
    start_timestamp, start_time = datetime.now(UTC), time.monotonic()
    policy = load_gate_policy(args)
    # Reproducing a failure with --only must not overwrite the report that lists the failure.
    output_directory = args.out or Path("audit-report/repeat" if args.only else "audit-report")
    targets = resolve_targets(
        args.target, runner=args.runner, profiles=args.profile, without=args.without
    )
    checks = _select_checks(args, targets, args.tier)
    require_root()
    target_infos = tuple(target.get_info() for target in targets)
    with IsolatedEnvironment() as isolated_environment:
        isolated_environment.check_support()
    _prepare_output_directory(output_directory, args.baseline)
    prune_cache()

    units = create_work_units(checks, args.repeat, args.shard)
    planned_count = sum(check.is_gated for unit in units for check in unit.checks)
    records, problems, is_interrupted = _run_with_progress(units, planned_count, args)
    problems += _find_selection_errors(args, targets, checks)
    if is_interrupted:
        problems.append("the audit was interrupted")

    records = _sort_records(records)
    cases_by_name = {unit.case.name: unit.case for unit in units}
    audit = Audit(
        host=describe_host(),
        run=RunInfo(
            version=__version__,
            command=shlex.join(["stockade-audit", *sys.argv[1:]]),
            started=start_timestamp.isoformat(timespec="seconds"),
            duration_s=round(time.monotonic() - start_time, 3),
            tier=args.tier,
            selection=args.k,
            repeat=args.repeat,
            shard=args.shard,
            planned=planned_count,
            problems=tuple(problems),
        ),
        targets=target_infos,
        cases=tuple(_describe_case(cases_by_name[name]) for name in sorted(cases_by_name)),
        results=tuple(records.results),
        matrix=tuple(records.matrix),
        sweeps=tuple(records.sweeps),
    )
    decision = evaluate_gate(audit, policy)
    report.write_reports(audit, decision, output_directory)
    print(report.format_summary(audit, decision, output_directory))
    return 128 + signal.SIGINT if is_interrupted else int(decision.status)
