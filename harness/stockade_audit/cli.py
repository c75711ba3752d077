"""The `stockade-audit` command line.

A command is a module with `add_arguments(parser)` and `main(args) -> int`. Only the selected
command's module is imported, which keeps start-up fast.
"""

import argparse
import importlib
import io
import signal
import sys
from collections.abc import Sequence

from stockade_audit import __version__
from stockade_audit.core.errors import UsageError

PROGRAM = "stockade-audit"
EXIT_USAGE = 2

# name: (module under stockade_audit.commands, summary)
COMMANDS = {
    "run": ("run", "run the corpus against a sandbox"),
    "diff": ("diff", "compare results with a baseline"),
    "report": ("report", "merge shards and write the reports"),
    "baseline": ("baseline", "make a baseline from results"),
    "mutate": ("mutate.command", "weaken the sandbox step by step and score the audit"),
    "replay": ("replay.command", "rerun accepted submissions under two builds or profiles"),
    "review": ("review.command", "show what a profile allows, and what a change widens"),
    "learn": ("learn.command", "draft a profile from a program's system calls"),
    "bench": ("bench.command", "measure what one run costs"),
    "scorecard": ("scorecard", "compare the results of several sandboxes"),
}


def _build_parser(selected_command: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROGRAM, description="Audit a Linux sandbox.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == selected_command:
            module = importlib.import_module(f"stockade_audit.commands.{module_name}")
            module.add_arguments(command)
            command.set_defaults(command_main=module.main)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv` (default: `sys.argv[1:]`) and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # avoid UnicodeEncodeError in an ASCII locale
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = list(sys.argv[1:] if argv is None else argv)
    try:
        args = _build_parser(arguments[0] if arguments else None).parse_args(arguments)
        return int(args.command_main(args))
    except UsageError as error:
        print(f"{PROGRAM}: {error}", file=sys.stderr)
        return EXIT_USAGE
    except KeyboardInterrupt:
        print(f"{PROGRAM}: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
