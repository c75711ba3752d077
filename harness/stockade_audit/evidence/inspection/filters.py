"""Compares the seccomp filters that a process has loaded with those that its profile describes."""

from pathlib import Path

from stockade_audit.core.results import Sweep
from stockade_audit.evidence import processes
from stockade_audit.seccomp.actions import format_decision
from stockade_audit.seccomp.bpf import FilterStack
from stockade_audit.seccomp.difference import find_differences
from stockade_audit.seccomp.kernel import read_loaded_filters
from stockade_audit.seccomp.runner_filters import export_filters, normalize_loaded_filters
from stockade_audit.seccomp.sweep import sweep_syscalls
from stockade_audit.seccomp.terms import Solver

_SOLVER_TIMEOUT_S = 60


def read_sandbox_filters(pid: int) -> FilterStack:
    """Return the filters of `pid`, except those of a container in which the audit itself runs."""
    return read_loaded_filters(pid)[processes.count_seccomp_filters("self") :]


def find_filter_mismatches(pid: int, runner: Path, profile: str) -> list[str]:
    """Describe each difference that the solver finds between the filters of `pid` and `profile`."""
    differences = find_differences(
        export_filters(runner, profile),
        normalize_loaded_filters(read_sandbox_filters(pid)),
        Solver(_SOLVER_TIMEOUT_S),
    )
    return [
        f"its filter decides {difference.name or 'an unnamed call'} "
        f"as {format_decision(difference.new_decision)}, "
        f"but the profile specifies {format_decision(difference.old_decision)}"
        for difference in differences
    ]


def sweep_filters(pid: int, runner: Path, profile: str, target_name: str) -> tuple[Sweep, ...]:
    """Test the filters of `pid` against `profile` on every system call number, once per ABI."""
    expected_filters = export_filters(runner, profile)
    return sweep_syscalls(
        read_sandbox_filters(pid), expected_filters, target=target_name, profile=Path(profile).name
    )
