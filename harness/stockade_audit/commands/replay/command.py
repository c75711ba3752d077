"""The command line of `stockade-audit replay`, and the loop that runs each submission."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stockade_audit.commands.arguments import make_integer_parser, parse_factor
from stockade_audit.commands.replay.comparison import (
    ReplayReport,
    RunComparison,
    summarize_repetitions,
    summarize_replay,
)
from stockade_audit.commands.replay.submissions import (
    AcceptedSubmission,
    PreparedSubmission,
    UnusableSubmissionError,
    find_submissions,
    prepare_submission,
    read_input_file,
)
from stockade_audit.core import documents, paths
from stockade_audit.core.errors import UsageError
from stockade_audit.core.limits import LIMIT_PARSERS, Limits
from stockade_audit.core.text import escape_line
from stockade_audit.engine.sandbox import Sandbox, SandboxResult
from stockade_audit.isolation.client import IsolatedEnvironment, IsolationError
from stockade_audit.targets.registry import resolve_targets


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_argument = parser.add_argument
    add_argument(
        "directory", type=Path, metavar="DIR", help="programs, and the *.in files that they read"
    )
    for side in ("old", "new"):
        add_argument(f"--{side}-runner", type=Path, metavar="PATH", help="default: this build's")
        add_argument(
            f"--{side}-profile", action="append", default=[], metavar="[BUILT-IN=]NAME|FILE"
        )
    for limit in LIMIT_PARSERS:
        add_argument(f"--{limit.replace('_', '-')}", metavar="LIMIT", help="default: the profile's")
    add_argument(
        "--repeat", type=make_integer_parser(1000), default=3, metavar="N", help="default: 3"
    )
    add_argument(
        "--max-slowdown",
        type=parse_factor,
        metavar="FACTOR",
        help="fail if the total CPU time grows by more than this factor",
    )
    add_argument(
        "--out", type=Path, default=Path("audit-report"), metavar="DIR", help="for replay.json"
    )


@dataclass(frozen=True)
class _Replayer:
    """Runs submissions in the old and the new sandbox."""

    old_sandbox: Sandbox
    new_sandbox: Sandbox
    limits: dict[str, Any]  # keyword arguments of Sandbox.run
    repetition_count: int
    scratch_directory: Path

    def compare_submission(
        self, name: str, submission: AcceptedSubmission
    ) -> Iterator[RunComparison]:
        """Compile `submission` in the old sandbox, and yield a comparison for each input."""
        go_cache = self.scratch_directory / "go"
        go_cache.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.scratch_directory) as build_directory:
            program = prepare_submission(
                submission, self.old_sandbox, Path(build_directory), go_cache
            )
            if not submission.inputs:
                yield self._compare_runs(name, program, b"")
            for file in submission.inputs:
                yield self._compare_runs(f"{name} < {file.name}", program, read_input_file(file))

    def _compare_runs(self, name: str, program: PreparedSubmission, stdin: bytes) -> RunComparison:
        old_results: list[SandboxResult] = []
        new_results: list[SandboxResult] = []
        configurations = [(self.old_sandbox, old_results), (self.new_sandbox, new_results)]
        for _ in range(self.repetition_count):
            for sandbox, results in configurations:
                results.append(
                    sandbox.run(
                        program.argv,
                        stdin=stdin,
                        profile=program.profile,
                        ro=program.read_only_files,
                        **self.limits,
                    )
                )
            configurations.reverse()  # alternate the order, so that it does not bias the timings
        return RunComparison(
            name, summarize_repetitions(old_results), summarize_repetitions(new_results)
        )


def main(args: argparse.Namespace) -> int:
    limits = {name: getattr(args, name) for name in LIMIT_PARSERS if getattr(args, name)}
    try:
        Limits.from_strings(limits)
    except ValueError as error:
        raise UsageError(str(error)) from error
    [old_target] = resolve_targets([], runner=args.old_runner, profiles=args.old_profile)
    [new_target] = resolve_targets([], runner=args.new_runner, profiles=args.new_profile)
    if old_target == new_target:
        raise UsageError(
            "the old and new configurations are the same; "
            "set --old-runner, --new-runner, --old-profile or --new-profile"
        )
    submissions = find_submissions(args.directory)
    replay = ReplayReport(
        old=old_target.get_info(), new=new_target.get_info(), runs=[], unusable={}
    )
    output_file = args.out / "replay.json"
    with (
        IsolatedEnvironment() as isolated_environment,
        tempfile.TemporaryDirectory(dir=paths.get_cache_dir()) as scratch_directory,
    ):
        isolated_environment.check_support()
        documents.check_writable_and_remove(output_file)
        replayer = _Replayer(
            old_sandbox=Sandbox(old_target, isolated_environment),
            new_sandbox=Sandbox(new_target, isolated_environment),
            limits=limits,
            repetition_count=args.repeat,
            scratch_directory=Path(scratch_directory),
        )
        for index, submission in enumerate(submissions, start=1):
            name = str(submission.path.relative_to(args.directory))
            print(f"{index}/{len(submissions)} {escape_line(name)}", file=sys.stderr)
            try:
                replay.runs.extend(replayer.compare_submission(name, submission))
            except (UnusableSubmissionError, IsolationError, OSError) as error:
                replay.unusable[name] = str(error)
    documents.write_json(output_file, replay)
    status, lines = summarize_replay(replay, args.max_slowdown)
    print(*lines[:-1], f"details: {output_file}", lines[-1], sep="\n")
    return status
