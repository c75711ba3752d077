"""The part of a benchmark that runs inside the isolated environment."""

import importlib
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from stockade_audit.commands.bench.context import ScenarioContext
from stockade_audit.commands.bench.records import ScenarioSection
from stockade_audit.commands.bench.subjects.audit_targets import PeerSubject, WrapperSubject
from stockade_audit.commands.bench.subjects.base import BenchmarkSubject
from stockade_audit.commands.bench.subjects.go_judge import GoJudgeSubject
from stockade_audit.commands.bench.subjects.stockade import (
    BatchSubject,
    CliSubject,
    LibrarySubject,
    StockadeBuild,
)
from stockade_audit.core.results import TargetInfo
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.base import Target
from stockade_audit.targets.peers.hustoj import HustojTarget
from stockade_audit.targets.peers.peer import CommandPeerTarget
from stockade_audit.targets.toml_target import TomlTarget

_STATE_DIRECTORY = Path("/run/slots")  # has one subdirectory for each build


@dataclass(frozen=True, kw_only=True)
class BenchmarkConfig:
    """The validated command-line options."""

    scenario_names: list[str]
    runner: Path
    old_runner: Path | None
    max_slowdown: float
    scale: float
    workload_program: Path
    targets: list[tuple[Target, TargetInfo]]
    go_judge: GoJudgeSubject | None


def _create_context(config: BenchmarkConfig, environment: TrialEnvironment) -> ScenarioContext:
    scratch_directory = environment.directory / "bench"
    scratch_directory.mkdir()
    peers: list[BenchmarkSubject] = []
    for target, info in config.targets:
        if isinstance(target, CommandPeerTarget):
            peers.append(PeerSubject(target, info, environment))
        elif isinstance(target, TomlTarget):
            peers.append(WrapperSubject(target, info))
    if config.go_judge:
        peers.append(config.go_judge)
    _STATE_DIRECTORY.mkdir()
    build = StockadeBuild(config.runner, _STATE_DIRECTORY / "new")
    old_runner = config.old_runner
    hustoj_targets = (target for target, _ in config.targets if isinstance(target, HustojTarget))
    return ScenarioContext(
        cli=CliSubject(build),
        batch=BatchSubject(build),
        library=LibrarySubject(build),
        peers={subject.name: subject for subject in peers},
        hustoj=next(hustoj_targets, None),
        old_build=StockadeBuild(old_runner, _STATE_DIRECTORY / "old") if old_runner else None,
        max_slowdown=config.max_slowdown,
        workload_program=Path(shutil.copy(config.workload_program, scratch_directory / "program")),
        scratch_directory=scratch_directory,
        environment=environment,
        scale=config.scale,
    )


def run_benchmark(
    environment: TrialEnvironment, config: BenchmarkConfig
) -> tuple[list[TargetInfo], list[ScenarioSection]]:
    """Run the scenarios of `config`. Return the subjects' descriptions and the results."""
    context = _create_context(config, environment)
    sections = []
    for number, name in enumerate(config.scenario_names, start=1):
        scenario = importlib.import_module(f"{__package__}.scenarios.{name}")
        progress = f"[{number}/{len(config.scenario_names)}] {scenario.TITLE}"
        print(progress, file=sys.stderr, flush=True)
        section = ScenarioSection(name=name, title=scenario.TITLE)
        start_time = time.monotonic()
        scenario.run_scenario(context, section)
        section.duration_s = time.monotonic() - start_time
        sections.append(section)
    subject_infos = [subject.info for subject in context.all_subjects]
    subject_infos += [info for target, info in config.targets if target is context.hustoj]
    return subject_infos, sections
