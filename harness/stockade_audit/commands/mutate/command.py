"""The command line of `stockade-audit mutate`."""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue

from stockade_audit.commands.arguments import MAX_JOBS, make_integer_parser
from stockade_audit.commands.mutate import summary
from stockade_audit.commands.mutate.mutants import Mutant, MutantTarget
from stockade_audit.commands.mutate.options import generate_layer_mutants, generate_limit_mutants
from stockade_audit.commands.mutate.profiles import generate_profile_mutants
from stockade_audit.commands.mutate.ranking import CheckRanking
from stockade_audit.commands.mutate.records import MutantGroup, MutantResult, MutationReport
from stockade_audit.commands.mutate.search import MutantSearch, SharedSearchState
from stockade_audit.commands.mutate.setup_calls import SetupTrace
from stockade_audit.core import documents, paths
from stockade_audit.core.results import Interface
from stockade_audit.core.text import escape_line
from stockade_audit.engine import host, plan
from stockade_audit.evidence.corpus import load_cases
from stockade_audit.isolation.client import IsolatedEnvironment, require_root
from stockade_audit.targets import registry
from stockade_audit.targets.stockade import StockadeTarget


def _parse_percentage(text: str) -> float:
    value = float(text.removesuffix("%"))
    if not 0 <= value <= 100:
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage from 0 to 100")
    return value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--runner", type=Path, metavar="PATH", help="the stockade program to weaken"
    )
    parser.add_argument(
        "--group",
        action="append",
        type=str.lower,
        choices=[group.value for group in MutantGroup],
        help="default: all of them",
    )
    parser.add_argument(
        "--mutant", action="append", metavar="TEXT", help="only mutants whose name contains TEXT"
    )
    parser.add_argument("--list", action="store_true", help="list the mutants without running them")
    parser.add_argument(
        "--tier", type=str.lower, choices=("quick", "full"), default="full", help="default: full"
    )
    parser.add_argument(
        "-k", default="", metavar="EXPR", help="only cases that match EXPR may catch a mutant"
    )
    parser.add_argument(
        "--cases",
        action="append",
        type=Path,
        default=[],
        metavar="DIR",
        help="add the cases in DIR",
    )
    parser.add_argument(
        "--max-checks",
        type=make_integer_parser(10**6),
        metavar="N",
        help="count a mutant as a survivor after N checks",
    )
    parser.add_argument(
        "--min-score", type=_parse_percentage, default=95.0, metavar="PERCENT", help="default: 95"
    )
    parser.add_argument(
        "--jobs",
        type=make_integer_parser(MAX_JOBS),
        default=min(host.count_cores() + 1, 16),
        metavar="N",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("audit-report"),
        metavar="DIR",
        help="the directory for mutation.json",
    )


def _generate_mutants(
    groups: Sequence[MutantGroup],
    runner: Path,
    setup_trace: SetupTrace | None,
    scratch_directory: Path,
) -> Iterator[Mutant]:
    for group in groups:
        if group is MutantGroup.LAYER:
            yield from generate_layer_mutants(runner)
        elif group is MutantGroup.LIMIT:
            yield from generate_limit_mutants(runner)
        elif group is MutantGroup.PROFILE:
            yield from generate_profile_mutants(runner, scratch_directory)
        elif setup_trace:
            yield from setup_trace.generate_mutants(group)


def _format_progress(result: MutantResult) -> str:
    line = f"{result.mutant}: {result.outcome}"
    if result.caught_by:
        line += f" by {result.caught_by}"
    if result.outcome in summary.LISTED_OUTCOMES:
        line += f" ({result.evidence})"
    return escape_line(line)


def _evaluate_mutants(
    mutants: Sequence[Mutant], searches: Sequence[MutantSearch], state: SharedSearchState
) -> tuple[MutantResult, ...]:
    """Return the results of `mutants` in order, using one thread for each of `searches`."""
    idle_searches: SimpleQueue[MutantSearch] = SimpleQueue()
    for search in searches:
        idle_searches.put(search)

    def evaluate_with_idle_search(mutant: Mutant) -> MutantResult:
        search = idle_searches.get()
        try:
            return search.evaluate_mutant(mutant)
        finally:
            idle_searches.put(search)

    pool = ThreadPoolExecutor(len(searches))
    try:
        futures = [pool.submit(evaluate_with_idle_search, mutant) for mutant in mutants]
        for number, future in enumerate(as_completed(futures), start=1):
            print(f"{number}/{len(mutants)} {_format_progress(future.result())}", file=sys.stderr)
        return tuple(future.result() for future in futures)
    finally:
        state.stop_event.set()
        pool.shutdown(cancel_futures=True)


def main(args: argparse.Namespace) -> int:
    start_time = time.monotonic()
    [target] = registry.resolve_targets(["stockade"], runner=args.runner)
    assert isinstance(target, StockadeTarget)
    target_info = target.get_info()
    cases = load_cases([paths.get_corpus_dir(), *(directory.resolve() for directory in args.cases)])
    checks = [
        check
        for check in plan.plan_checks(cases, [target], tier=args.tier, expression=args.k)
        if check.is_gated and check.interface is Interface.CLI
    ]
    groups = [group for group in MutantGroup if not args.group or group in args.group]
    require_root()

    with ExitStack() as stack:
        scratch_directory = Path(
            stack.enter_context(tempfile.TemporaryDirectory(dir=paths.get_cache_dir()))
        )
        environments = [stack.enter_context(IsolatedEnvironment()) for _ in range(args.jobs)]
        environments[0].check_support()
        setup_trace = None
        if MutantGroup.CALL in groups or MutantGroup.FAULT in groups:
            setup_trace = SetupTrace(environments[0], MutantTarget(runner=target.runner))
        mutants = [
            mutant
            for mutant in _generate_mutants(groups, target.runner, setup_trace, scratch_directory)
            if any(text.lower() in mutant.name.lower() for text in args.mutant or [""])
        ]
        if args.list:
            print(*(escape_line(mutant.name) for mutant in mutants), sep="\n")
            return 0
        report_path = args.out / "mutation.json"
        documents.check_writable_and_remove(report_path)
        state = SharedSearchState(CheckRanking(checks), setup_trace, args.max_checks)
        searches = [
            MutantSearch(environment, state, Path(tempfile.mkdtemp(dir=scratch_directory)))
            for environment in environments
        ]
        results = _evaluate_mutants(mutants, searches, state)

    duration_s = round(time.monotonic() - start_time, 1)
    report = MutationReport(
        host=host.describe_host(), target=target_info, duration_s=duration_s, findings=results
    )
    documents.write_json(report_path, report)
    status, reason = summary.determine_status(results, args.min_score)
    lines = [*summary.format_summary(results), f"details: {report_path}"]
    print(*lines, f"{status.label}: {reason}", sep="\n")
    return status
