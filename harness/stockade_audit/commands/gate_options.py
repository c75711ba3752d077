"""The options of the commands that evaluate the gate: `run`, `diff` and `report`."""

import argparse
from pathlib import Path

from stockade_audit.commands.arguments import parse_factor
from stockade_audit.core.errors import UsageError
from stockade_audit.gate import GatePolicy
from stockade_audit.gate.baseline import load_baseline
from stockade_audit.gate.waivers import load_waivers


def add_gate_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("gate")
    group.add_argument(
        "--baseline",
        type=Path,
        metavar="FILE",
        help="a baseline or earlier results to compare with",
    )
    group.add_argument("--waivers", type=Path, metavar="FILE", help="accepted failures (TOML)")
    group.add_argument(
        "--max-slowdown",
        type=parse_factor,
        metavar="FACTOR",
        help="fail if a target's median case takes this many times as long as in the baseline",
    )


def load_gate_policy(args: argparse.Namespace) -> GatePolicy:
    """Return the policy that the options of `add_gate_arguments` describe."""
    if args.max_slowdown and not args.baseline:
        raise UsageError("--max-slowdown needs a --baseline to compare with")
    return GatePolicy(
        baseline=load_baseline(args.baseline) if args.baseline else None,
        waivers=load_waivers(args.waivers) if args.waivers else (),
        max_slowdown=args.max_slowdown,
    )
