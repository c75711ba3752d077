"""The command line of `stockade-audit learn`."""

import argparse
import re
import shlex
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from stockade_audit.commands.learn.draft import DraftProfile, describe_risks
from stockade_audit.commands.learn.grants import SELECTOR_ARGUMENTS, derive_grants, read_shebang
from stockade_audit.commands.learn.strace import trace_workload
from stockade_audit.commands.learn.trace import Trace
from stockade_audit.commands.learn.unused import describe_unused_rules, find_unused_calls
from stockade_audit.commands.learn.workload import ConfinedWorkload, WorkloadFailedError
from stockade_audit.commands.review.inputs import ProfileReader, add_runner_option
from stockade_audit.commands.review.records import EXIT_PASS, EXIT_UNDECIDED
from stockade_audit.core import documents
from stockade_audit.core.errors import UsageError
from stockade_audit.core.text import escape_line, format_count
from stockade_audit.seccomp.abi import get_native_abi
from stockade_audit.seccomp.policy import SeccompPolicy
from stockade_audit.seccomp.profile_settings import ProfileSettings
from stockade_audit.seccomp.stockade_profile import read_stockade_profile

_MAX_LISTED_DIRECTORIES = 5
# The default base profile, by a pattern for the name of the program or of its interpreter.
_BASE_PROFILE_PATTERNS = {
    "python": r"(python|pypy)[\d.]*",
    "java": r"java",
    "node": r"node(js)?",
    "shell": r"(ba|da|z|k)?sh|make",
    "compile": r"(cc|gcc|[cg]\+\+|clang(\+\+)?)(-\d+)?|javac|go|rustc",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "PROGRAM runs once with no sandbox, so it must be trusted, and then several times under "
        "the draft. Exit status: 0 success; 2 invalid input; 3 the workload failed, either "
        "unconfined or under the draft."
    )
    parser.add_argument(
        "--base", metavar="NAME|FILE", help="the profile to extend (default: by PROGRAM's name)"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--strict", action="store_true", help="also kill the base's calls that were not made"
    )
    parser.add_argument(
        "--unused", metavar="PROFILE", help="list this profile's unused rules instead of drafting"
    )
    parser.add_argument(
        "--rw",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="a directory that the confined runs may write to",
    )
    parser.add_argument(
        "--trace-only", action="store_true", help="do not run the workload under the draft"
    )
    add_runner_option(parser)
    parser.add_argument("argv", nargs="+", metavar="PROGRAM", help="after --, with its arguments")


def main(args: argparse.Namespace) -> int:
    program = shutil.which(args.argv[0])
    if not program:
        raise UsageError(f"cannot run {args.argv[0]}: no such executable")
    with tempfile.TemporaryDirectory(prefix="stockade-learn-") as directory_name:
        directory = Path(directory_name)
        stdin_copy = directory / "stdin"
        reader = ProfileReader(get_native_abi(), directory, runner_option=args.runner)
        policy = _read_policy(args, reader, Path(program))
        trace = trace_workload(args.argv, directory, _get_recorded_arguments(policy), stdin_copy)
        has_succeeded = _validate_trace(trace)
        if args.unused or not policy.settings:
            lines = describe_unused_rules(policy, trace)
            text = "".join(f"{escape_line(line)}\n" for line in lines)
        else:
            draft = _create_draft(args, policy, policy.settings, trace)
            if has_succeeded and not args.trace_only:
                workload = _create_workload(args, Path(program), reader, stdin_copy)
                draft, has_succeeded = _refine_draft(draft, workload, policy.settings, trace)
            _print_summary(draft)
            text = draft.to_yaml()
    if args.out:
        documents.write_text(args.out, text)
    else:
        sys.stdout.write(text)
    return EXIT_PASS if has_succeeded else EXIT_UNDECIDED


def _print_message(message: str) -> None:
    print(escape_line(message), file=sys.stderr)


def _read_policy(args: argparse.Namespace, reader: ProfileReader, program: Path) -> SeccompPolicy:
    """Return the profile of --unused, or else the base profile of the draft."""
    if not args.unused:
        return read_stockade_profile(reader.runner, args.base or _select_base_profile(program))
    policy = reader.read_profile(args.unused).policy
    if not policy.rules:
        raise UsageError(f"{args.unused} has no rules to list; --unused takes YAML or OCI JSON")
    return policy


def _select_base_profile(program: Path) -> str:
    names = [program.name, *(Path(word).name for word in read_shebang(program))]
    for profile, pattern in _BASE_PROFILE_PATTERNS.items():
        if any(re.fullmatch(pattern, name) for name in names):
            return profile
    return "native"


def _get_recorded_arguments(policy: SeccompPolicy) -> dict[str, set[int]]:
    """Return, by call name, the argument indexes that a rule of `policy` or of the draft tests."""
    indexes_by_name = defaultdict(
        set, {name: set(indexes) for name, indexes in SELECTOR_ARGUMENTS.items()}
    )
    for rule in policy.rules:
        indexes_by_name[rule.name].update(condition.index for condition in rule.conditions)
    return indexes_by_name


def _validate_trace(trace: Trace) -> bool:
    """Return whether a working profile can be drafted from `trace`, and print why not."""
    if trace.exit_status != 0:
        _print_message(
            f"The workload ended with status {trace.exit_status}, so the trace is incomplete."
        )
    if trace.foreign_abi_calls:
        names = ", ".join(sorted(trace.foreign_abi_calls))
        _print_message(f"The workload used another ABI, which no profile can allow, for: {names}.")
    return trace.exit_status == 0 and not trace.foreign_abi_calls


def _create_draft(
    args: argparse.Namespace, base: SeccompPolicy, settings: ProfileSettings, trace: Trace
) -> DraftProfile:
    return DraftProfile(
        base=str(Path(base.file).absolute()) if base.file else base.name,
        command=shlex.join(args.argv)[:200],
        grants=tuple(derive_grants(trace, base, settings)),
        killed_calls=tuple(find_unused_calls(base, trace)) if args.strict else (),
    )


def _create_workload(
    args: argparse.Namespace, program: Path, reader: ProfileReader, stdin: Path
) -> ConfinedWorkload:
    # The confined program starts in /box, where relative paths do not resolve.
    argv = [str(program.absolute()), *map(_make_absolute_if_file, args.argv[1:])]
    options = [word for path in args.rw for word in ("--rw", str(path.absolute()))]
    return ConfinedWorkload(reader.runner, argv, options, reader.temporary_directory, stdin)


def _make_absolute_if_file(argument: str) -> str:
    try:
        return str(Path(argument).absolute()) if Path(argument).is_file() else argument
    except OSError:
        return argument


def _refine_draft(
    draft: DraftProfile, workload: ConfinedWorkload, base: ProfileSettings, trace: Trace
) -> tuple[DraftProfile, bool]:
    """Repair and minimise `draft`. Also return whether the workload succeeds under the result.

    If the workload fails or its output differs from the traced run's, retry with --workdir.
    """
    workdir_options = [*workload.run_options, "--workdir", str(Path.cwd())]
    failures, successes = [], []
    for variant in (workload, replace(workload, run_options=workdir_options)):
        try:
            repaired = variant.repair_draft(draft, base)
        except WorkloadFailedError as error:
            failures.append(error)
            continue
        stdout_hash = variant.compute_stdout_hash(repaired)
        if stdout_hash == trace.stdout_hash:
            return _finalize_draft(variant, repaired, stdout_hash, trace), True
        successes.append((variant, repaired, stdout_hash))
    if successes:
        return _finalize_draft(*successes[0], trace), True
    _print_message(f"The workload fails under the draft: {failures[0]}.")
    if directories := _format_parent_directories(sorted(trace.written_paths)):
        _print_message(
            f"It wrote in {directories}. A profile cannot allow that; pass --rw here and to the "
            "runner."
        )
    return failures[0].draft, False


def _finalize_draft(
    workload: ConfinedWorkload, draft: DraftProfile, stdout_hash: str, trace: Trace
) -> DraftProfile:
    """Minimise `draft`, under which the output had `stdout_hash`, and print how it was checked."""
    expected_hash: str | None = stdout_hash
    if stdout_hash != trace.stdout_hash:
        if workload.compute_stdout_hash(draft) == stdout_hash:
            _print_message(
                "The workload succeeds under the draft, but with different output. Check it."
            )
        else:
            _print_message(
                "The output differs from run to run, so only the exit status was compared."
            )
            expected_hash = None
    command = ["stockade", "run", "--profile", "FILE", *workload.run_options, "--", *workload.argv]
    _print_message(f"Checked with: {shlex.join(command)}")
    return workload.minimize_draft(draft, expected_hash)


def _format_parent_directories(paths: Iterable[Path]) -> str:
    directories = dict.fromkeys(
        str(path.parent) for path in paths if path.is_file() and "__pycache__" not in path.parts
    )
    return ", ".join(list(directories)[:_MAX_LISTED_DIRECTORIES])


def _print_summary(draft: DraftProfile) -> None:
    warnings = (warning for grant in draft.syscall_grants for warning in describe_risks(grant))
    for warning in dict.fromkeys(warnings):
        _print_message(warning)
    rules = format_count(len(draft.syscall_grants), "rule")
    paths = format_count(len(draft.grants) - len(draft.syscall_grants), "path")
    _print_message(f"The draft adds {rules} and {paths} to {draft.base}.")
