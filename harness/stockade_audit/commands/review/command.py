"""The command line of `stockade-audit review`."""

import argparse
import math
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from stockade_audit.commands.review.analysis import build_review
from stockade_audit.commands.review.corpus import CorpusRunner
from stockade_audit.commands.review.inputs import ProfileReader, add_runner_option
from stockade_audit.commands.review.oci_profile import parse_capabilities
from stockade_audit.commands.review.output.files import remove_reports, write_reports
from stockade_audit.commands.review.output.terminal import render_terminal
from stockade_audit.commands.review.records import Review
from stockade_audit.core.errors import UsageError
from stockade_audit.seccomp.abi import ABIS, get_native_abi
from stockade_audit.seccomp.policy import SeccompPolicy

_HOST_ABIS = {abi.name: abi for abi in ABIS if abi.engine_names}
_SHELL_NOTE = (
    "The built-in shell profile allows fork and exec on purpose. Attacks that get through it too "
    "are listed, and only the others fail the review."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: 0 nothing is widened; 1 something is widened or, without --against, there "
        "is an unmitigated high finding or an attack escapes; 2 invalid input; 3 undecided."
    )
    parser.add_argument(
        "profile",
        metavar="PROFILE",
        help="a built-in name, Stockade YAML, OCI JSON, raw BPF, target:NAME|FILE or pid:PID",
    )
    parser.add_argument("--against", metavar="OLD", help="the profile to compare with, in any form")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("review-report"),
        metavar="DIR",
        help="directory for review.json, .md, .html and .sarif (default: %(default)s)",
    )
    parser.add_argument(
        "--cap",
        action="append",
        default=[],
        metavar="CAP",
        help="a capability of the container, for OCI includes and excludes (default: none)",
    )
    parser.add_argument(
        "--arch",
        choices=_HOST_ABIS,
        metavar="ARCH",
        help="the host to compile OCI profiles for, such as aarch64 (default: this one)",
    )
    parser.add_argument(
        "--timeout",
        type=float,
        default=60,
        metavar="SECONDS",
        help="solver time for the comparison, and again for the findings (default: %(default)s)",
    )
    parser.add_argument(
        "--corpus",
        choices=("quick", "full", "none"),
        help="the tier to run under a Stockade profile (default: quick, or none with --against)",
    )
    parser.add_argument("-k", default="", metavar="EXPR", help="run only the matching cases")
    add_runner_option(parser)


def main(args: argparse.Namespace) -> int:
    if not 0 < args.timeout < math.inf:
        raise UsageError(f"--timeout must be a positive number of seconds, not {args.timeout:g}")
    input_paths = {Path(name).resolve() for name in (args.profile, args.against) if name}
    if (json_path := args.out / "review.json").resolve() in input_paths:
        raise UsageError(f"the report would replace the input {json_path}; choose another --out")
    remove_reports(args.out)
    host = _HOST_ABIS[args.arch] if args.arch else get_native_abi()
    with tempfile.TemporaryDirectory(prefix="stockade-review-") as directory:
        reader = ProfileReader(host, Path(directory), parse_capabilities(args.cap), args.runner)
        new = reader.read_profile(args.profile)
        old = None if args.against is None else reader.read_profile(args.against)
        review = build_review(new, old, host, args.timeout)
        review = _add_corpus_effects(review, args, reader, new.policy, old.policy if old else None)
    write_reports(review, args.out)
    print(render_terminal(review, args.out))
    return review.exit_status


def _add_corpus_effects(
    review: Review,
    args: argparse.Namespace,
    reader: ProfileReader,
    new: SeccompPolicy,
    old: SeccompPolicy | None,
) -> Review:
    tier = args.corpus or ("none" if old else "quick")
    if tier == "none":
        return review
    if skip_reason := _find_corpus_skip_reason(new, old):
        if args.corpus:
            raise UsageError(f"cannot run the corpus: {skip_reason}")
        return replace(review, notes=(*review.notes, f"The corpus was not run: {skip_reason}."))
    if old is None and "shell" in new.builtin_profiles:
        old = reader.read_profile("shell").policy
        review = replace(review, notes=(*review.notes, _SHELL_NOTE))
    effects = CorpusRunner(reader.runner, tier, args.k).measure_effects(new, old)
    return replace(review, corpus=effects)


def _find_corpus_skip_reason(new: SeccompPolicy, old: SeccompPolicy | None) -> str | None:
    if not all(policy.settings for policy in (new, old) if policy):
        return "the runner takes only Stockade profiles"
    return "that needs root" if os.geteuid() != 0 else None
