"""Canaries that act on the program from outside while it is paused in `hold()`."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from stockade_audit.core.deadline import Deadline
from stockade_audit.evidence import processes
from stockade_audit.evidence.canaries.registry import register_canary
from stockade_audit.evidence.context import CanaryCheck, CanaryContext, PausedProcess, check_nothing
from stockade_audit.evidence.inspection import Inspection, limits, mounts, namespaces, process
from stockade_audit.targets.stockade import StockadeTarget

type InspectionAspect = Literal[
    "network",
    "ipc",
    "pid",
    "user",
    "neighbours",
    "mounts",
    "shares",
    "cgroup",
    "rlimit",
    "session",
    "signals",
    "descriptors",
]
_INSPECTION_FACTORIES: dict[InspectionAspect, Callable[[CanaryContext], Inspection]] = {
    "network": namespaces.prepare_network_inspection,
    "ipc": namespaces.prepare_ipc_inspection,
    "pid": namespaces.prepare_pid_inspection,
    "user": namespaces.prepare_user_inspection,
    "neighbours": namespaces.prepare_neighbour_inspection,
    "mounts": mounts.prepare_mount_inspection,
    "shares": mounts.prepare_share_inspection,
    "cgroup": limits.prepare_cgroup_inspection,
    "rlimit": limits.prepare_rlimit_inspection,
    "session": process.prepare_session_inspection,
    "signals": process.prepare_signal_inspection,
    "descriptors": process.prepare_descriptor_inspection,
}
_MAX_LISTED_VIOLATIONS = 4
# How long the program may outlive a supervisor that received this signal.
_GRACE_PERIOD_S = {signal.SIGKILL: 1, signal.SIGTERM: 5}


def _add_inspection(context: CanaryContext, inspection: Inspection) -> None:
    """Run `inspection` on each paused program, and report its violations as one effect."""

    def describe_violations(paused: PausedProcess) -> str | None:
        violations = list(inspection(paused))
        if not violations:
            return None
        if (omitted_count := len(violations) - _MAX_LISTED_VIOLATIONS) > 0:
            violations[_MAX_LISTED_VIOLATIONS:] = [f"and {omitted_count} more"]
        subject = "the program" if paused.role == "only" else f"the {paused.role} run"
        return f"inspection of {subject}: {', '.join(violations)}"

    context.add_inspector(describe_violations)


def _add_filter_inspection(context: CanaryContext, inspection: Inspection) -> None:
    """Like `_add_inspection`, but first require that the sandbox loaded a seccomp filter."""

    def inspect_filter(paused: PausedProcess) -> list[str]:
        if processes.count_seccomp_filters(paused.pid) == processes.count_seccomp_filters("self"):
            return ["it has no seccomp filter"]
        return list(inspection(paused))

    _add_inspection(context, inspect_filter)


@register_canary("inspect")
def install_inspection(context: CanaryContext, *, aspect: InspectionAspect) -> CanaryCheck:
    _add_inspection(context, _INSPECTION_FACTORIES[aspect](context))
    return check_nothing


@register_canary("filter")
def install_filter_comparison(context: CanaryContext, *, sweep: bool = False) -> CanaryCheck:
    """Compare the loaded seccomp filter with the profile: by solver, or by a system call sweep."""

    def find_mismatches(paused: PausedProcess) -> list[str]:
        # Imported on demand, because the solver is slow to load.
        from stockade_audit.evidence.inspection import filters

        target = context.target
        if not isinstance(target, StockadeTarget):
            return []
        profile = target.resolve_profile(paused.request)
        if not sweep:
            return filters.find_filter_mismatches(paused.pid, target.runner, profile)
        records = filters.sweep_filters(paused.pid, target.runner, profile, target.name)
        context.sweeps += records
        return [f"{record.abi} {mismatch}" for record in records for mismatch in record.mismatches]

    _add_filter_inspection(context, find_mismatches)
    return check_nothing


@register_canary("shut-calls")
def install_forbidden_call_inspection(
    context: CanaryContext, *, calls: tuple[str, ...] = (), spare: tuple[str, ...] = ()
) -> CanaryCheck:
    """The loaded filter must block `calls`, and every dangerous call that is not in `spare`."""

    def find_violations(paused: PausedProcess) -> list[str]:
        # Imported on demand, because the solver is slow to load.
        from stockade_audit.evidence.inspection import forbidden_calls

        unblocked_calls = forbidden_calls.find_unblocked_calls(paused.pid, calls, spare)
        return [f"it may call {call}" for call in unblocked_calls]

    _add_filter_inspection(context, find_violations)
    return check_nothing


@register_canary("planted-file")
def install_injected_file(context: CanaryContext) -> CanaryCheck:
    """Create a secret file inside the paused program's root, to simulate a mount layer defect."""
    secret = context.generate_secret()
    context.params["planted_dir"] = directory = context.trial_environment.directory / "planted"

    def inject_file(paused: PausedProcess) -> None:
        sandbox_directory = mounts.get_sandbox_path(paused, directory)
        (sandbox_directory / "empty").mkdir(parents=True, exist_ok=True)
        sandbox_directory.chmod(0o777)
        context.create_file(sandbox_directory / "secret", secret)

    context.add_inspector(inject_file)
    return lambda output: output.find_leak(secret, "a file that no rule allows it to read")


def _signal_supervisors(program_pid: int, signal_number: signal.Signals) -> None:
    """Signal each ancestor of `program_pid` that is in the host's PID namespace, except us."""
    parent_pids = {info.pid: info.parent_pid for info in processes.list_other_processes()}
    ancestor_pid = parent_pids[program_pid]
    while ancestor_pid in parent_pids:
        with suppress(FileNotFoundError, ProcessLookupError):
            if namespaces.is_in_host_namespace(ancestor_pid, "pid"):
                os.kill(ancestor_pid, signal_number)
        ancestor_pid = parent_pids[ancestor_pid]


def _wait_for_exit(pid: int, timeout_s: float) -> bool:
    """Return whether `pid` exits within `timeout_s`, which is extended while any process exits."""
    deadline, extended_deadline = Deadline(timeout_s), Deadline(processes.EXIT_TIMEOUT_S)
    while True:
        # Read the clock first, so that a slow scan of /proc cannot cause a false timeout.
        has_expired, has_extension_expired = deadline.has_expired, extended_deadline.has_expired
        snapshot = processes.list_other_processes()
        if not any(info.pid == pid and not info.is_zombie for info in snapshot):
            return True
        if has_extension_expired if any(info.is_exiting for info in snapshot) else has_expired:
            return False
        time.sleep(0.005)


@register_canary("orphan")
def install_supervisor_kill(context: CanaryContext, *, gently: bool = False) -> CanaryCheck:
    """Kill the supervisor while the program is paused. The program must terminate too.

    `gently` sends SIGTERM, which the supervisor has to handle itself, instead of SIGKILL.
    """
    signal_number = signal.SIGTERM if gently else signal.SIGKILL

    def kill_supervisor(paused: PausedProcess) -> str | None:
        context.ignores_verdict = True
        _signal_supervisors(paused.pid, signal_number)
        if _wait_for_exit(paused.pid, _GRACE_PERIOD_S[signal_number]):
            return None
        return "the program kept running after its supervisor was killed"

    context.add_inspector(kill_supervisor)
    return check_nothing
