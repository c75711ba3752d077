"""The command line of `stockade-audit bench`."""

import argparse
import math
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

from stockade_audit import __version__
from stockade_audit.commands.bench import output, scenarios
from stockade_audit.commands.bench.cpu_time import measure_busy_cores
from stockade_audit.commands.bench.execution import BenchmarkConfig, run_benchmark
from stockade_audit.commands.bench.records import BenchmarkReport, TargetStatus
from stockade_audit.commands.bench.subjects import go_judge
from stockade_audit.core import documents, paths
from stockade_audit.core.errors import UsageError
from stockade_audit.core.text import escape_line
from stockade_audit.engine import host
from stockade_audit.isolation.client import IsolatedEnvironment, ResourceLimits
from stockade_audit.targets import registry
from stockade_audit.targets.peers import PEERS

EXIT_FAILED, EXIT_UNDECIDED = 1, 3
RESOURCE_LIMITS = ResourceLimits(memory=3 << 30, processes=4096, disk=1 << 30)
BENCHMARK_TIMEOUT_S = 3600  # multiplied by --scale, if that is above 1
SCENARIO_CHOICES = (*scenarios.ALL_SCENARIOS, scenarios.COMPARE_SCENARIO, "all")
PEER_CHOICES = (*PEERS, go_judge.NAME)


def _parse_positive_number(text: str) -> float:
    value = float(text)
    if not 0 < value < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a finite number greater than 0")
    return value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scenarios",
        nargs="*",
        metavar="SCENARIO",
        help=f"any of {', '.join(SCENARIO_CHOICES)} "
        f"(default: {', '.join(scenarios.DEFAULT_SCENARIOS)})",
    )
    parser.add_argument(
        "--target",
        action="append",
        default=[],
        metavar="NAME[=PATH]",
        help=f"also time your installation of {', '.join(PEER_CHOICES)}; repeatable",
    )
    parser.add_argument("--runner", type=Path, metavar="PATH", help="the stockade program to time")
    parser.add_argument(
        "--against",
        type=Path,
        metavar="PATH",
        help="an older stockade program; fail if --runner is slower",
    )
    parser.add_argument(
        "--max-slowdown",
        type=_parse_positive_number,
        default=1.1,
        metavar="RATIO",
        help="the largest time ratio that --against accepts (default: %(default)s)",
    )
    parser.add_argument(
        "--check", action="store_true", help="fail unless every measured target is met"
    )
    parser.add_argument(
        "--scale",
        type=_parse_positive_number,
        default=1.0,
        metavar="N",
        help="multiply the number of rounds by N",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("bench-out"),
        metavar="DIR",
        help="the directory for bench.json, bench.md and bench.html (default: %(default)s)",
    )


def _select_scenarios(requested: list[str], has_old_runner: bool) -> list[str]:
    """Return the names of the scenarios to run, in order and without duplicates."""
    selected = [scenarios.COMPARE_SCENARIO] if has_old_runner else []
    for name in map(str.lower, requested or selected or scenarios.DEFAULT_SCENARIOS):
        if name not in SCENARIO_CHOICES:
            raise UsageError(f"unknown scenario {name!r}; use {', '.join(SCENARIO_CHOICES)}")
        selected = [*selected, *(scenarios.ALL_SCENARIOS if name == "all" else [name])]
    if scenarios.COMPARE_SCENARIO in selected and not has_old_runner:
        raise UsageError(
            f"the scenario {scenarios.COMPARE_SCENARIO} needs --against, the older build"
        )
    return list(dict.fromkeys(selected))


def _resolve_executable(path: Path) -> Path:
    if not (path.is_file() and os.access(path, os.X_OK)):
        raise UsageError(f"{path} is not an executable file")
    return path.resolve()


def _parse_peer_paths(specs: list[str]) -> dict[str, Path | None]:
    """Map the name in each NAME[=PATH] of `specs` to its path, or to None if it has none."""
    peer_paths: dict[str, Path | None] = {}
    for spec in specs:
        name, _, path = spec.partition("=")
        if name.lower() not in PEER_CHOICES:
            raise UsageError(f"cannot benchmark the target {name!r}; use {', '.join(PEER_CHOICES)}")
        peer_paths[name.lower()] = Path(path).expanduser() if path else None
    return peer_paths


def _build_config(args: argparse.Namespace) -> BenchmarkConfig:
    scenario_names = _select_scenarios(args.scenarios, args.against is not None)
    peer_paths = _parse_peer_paths(args.target)
    targets = [PEERS[name](path) for name, path in peer_paths.items() if name in PEERS]
    if shutil.which("bwrap"):
        targets = [*registry.resolve_targets(["bubblewrap"]), *targets]
    paths.find_program("stockade-timer")  # if it is missing, fail with a usage error now
    has_go_judge = go_judge.NAME in peer_paths
    return BenchmarkConfig(
        scenario_names=scenario_names,
        runner=_resolve_executable(args.runner or paths.find_program("stockade")),
        old_runner=args.against and _resolve_executable(args.against),
        max_slowdown=args.max_slowdown,
        scale=args.scale,
        workload_program=paths.find_program("stockade-workload"),
        targets=[(target, target.get_info()) for target in targets],
        go_judge=go_judge.GoJudgeSubject(peer_paths[go_judge.NAME]) if has_go_judge else None,
    )


def _format_command(args: argparse.Namespace) -> str:
    """Return the command line for the report, without paths that are specific to this host."""
    arguments = ["stockade-audit bench", *args.scenarios]
    arguments += [f"--target {spec.partition('=')[0]}=PATH" for spec in args.target]
    arguments += ["--against PATH"] if args.against else []
    arguments += [f"--scale {args.scale:g}"] if args.scale != 1 else []
    return " ".join(arguments)


def _determine_exit_status(report: BenchmarkReport, check_all_targets: bool) -> int:
    """Unless `check_all_targets` is set, only the targets of the compare scenario count."""
    statuses = {
        target.status
        for section in report.sections
        if check_all_targets or section.name == scenarios.COMPARE_SCENARIO
        for target in section.targets
    }
    if report.failures or TargetStatus.MISSED in statuses:
        return EXIT_FAILED
    is_inconclusive = check_all_targets and TargetStatus.MET not in statuses
    return EXIT_UNDECIDED if TargetStatus.UNDECIDED in statuses or is_inconclusive else 0


def main(args: argparse.Namespace) -> int:
    config = _build_config(args)
    with IsolatedEnvironment(RESOURCE_LIMITS) as environment:
        environment.check_support()
        # Before measuring, so that a bad path does not discard minutes of results.
        documents.create_output_directory(args.out)
        start_time, busy_cores = datetime.now(UTC), measure_busy_cores()
        subject_infos, sections = environment.run_function(
            run_benchmark, config, timeout_s=BENCHMARK_TIMEOUT_S * max(args.scale, 1)
        )
    report = BenchmarkReport(
        version=__version__,
        command=_format_command(args),
        started=start_time.isoformat(timespec="seconds"),
        host=host.describe_host(),
        busy_cores=busy_cores,
        contenders=subject_infos,
        sections=sections,
    )
    print(output.render_text(report))
    documents.write_json(args.out / "bench.json", report)
    documents.write_text(args.out / "bench.md", output.render_markdown(report))
    documents.write_text(args.out / "bench.html", output.render_html(report))
    print(f"report: {escape_line(str(args.out / 'bench.html'))}")
    return _determine_exit_status(report, args.check)
