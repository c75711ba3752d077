"""Runs `cat` under the injector, and takes a snapshot while it is blocked on its input."""

import os
import select
import shutil
import threading
from dataclasses import dataclass, replace
from pathlib import Path

from stockade_audit.commands.mutate.mutants import InjectionMode, MutantTarget, read_injector_log
from stockade_audit.commands.mutate.snapshot import Snapshot, take_snapshot
from stockade_audit.core.deadline import Deadline
from stockade_audit.core.limits import Limits
from stockade_audit.evidence import processes
from stockade_audit.evidence.context import CanaryContext
from stockade_audit.evidence.inspection import limits, namespaces, process
from stockade_audit.evidence.trial import create_request
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.base import RunReport, RunRequest

EXEC_MARKER = "exec"  # the injector's log line for the start of the program
_TIMEOUT_S = 10
_POLL_INTERVAL_S = 0.005
_NON_DEFAULT_LIMITS = Limits.from_strings(
    {
        "cpu_time": "7s",
        "wall_time": "70s",
        "memory": "48M",
        "stack": "3M",
        "output": "5M",
        "processes": 11,
        "scratch": "9M",
    }
)


@dataclass(frozen=True)
class ProbeConfig:
    profile: str = "native"
    shares_paths: bool = False  # whether the run has --ro and --rw
    real_time: bool = False  # whether the caller has a real-time scheduling policy
    disabled_layers: frozenset[str] = frozenset()


# One for each code path of the set-up, longest first. Without seccomp, no namespace is reused.
PROBE_CONFIGS = (
    ProbeConfig(profile="shell", shares_paths=True),
    ProbeConfig(),
    ProbeConfig(disabled_layers=frozenset({"seccomp"})),
    ProbeConfig(real_time=True),
)


@dataclass(frozen=True)
class ProbeResult:
    """The observations from one run."""

    injector_log: tuple[str, ...]
    sandbox_state: Snapshot  # empty unless the program was observed blocking
    exit_state: Snapshot
    report: RunReport | None  # None if the runner timed out


def _capture_exit_state(report: RunReport | None) -> Snapshot:
    if report is None:
        return {"verdict": "none"}
    verdict = (report.verdict, report.exit_code, report.limits_hit, report.inconsistencies)
    # Usage varies between runs, so record only whether each value is plausible.
    usage_and_maximum = (
        (report.cpu_time_us, 10**6),
        (report.wall_time_us, _TIMEOUT_S * 10**6),
        (report.memory_bytes, 8 << 20),
    )
    survivors = [
        info.name
        for info in processes.list_other_processes()
        if not (info.is_zombie or info.is_exiting)
    ]
    return {
        "verdict": str(verdict),
        "usage": str([0 < (usage or 0) < maximum for usage, maximum in usage_and_maximum]),
        "survivors": str(survivors),
    }


def _observe_run(
    environment: TrialEnvironment, target: MutantTarget, request: RunRequest, log_path: Path
) -> ProbeResult:
    """Run `request`. Once the program echoes a byte, take a snapshot and close its input."""
    reports: list[RunReport] = []
    stdin_fd, stdout_fd = (os.open(path, os.O_RDWR) for path in (request.stdin, request.stdout))
    os.write(stdin_fd, b"x")
    run_thread = threading.Thread(
        target=lambda: reports.append(target.run_program(request, environment)), daemon=True
    )
    run_thread.start()
    deadline = Deadline(_TIMEOUT_S)
    sandbox_state = {}
    while run_thread.is_alive() and not deadline.has_expired:
        if select.select([stdout_fd], [], [], _POLL_INTERVAL_S)[0]:
            program_pids = [
                info.pid for info in processes.list_other_processes() if info.argv == request.argv
            ]
            sandbox_state = take_snapshot(program_pids[0]) if program_pids else {}
            os.close(stdin_fd)
            run_thread.join(_TIMEOUT_S)
            break
    report = reports[0] if reports else None
    return ProbeResult(
        read_injector_log(log_path), sandbox_state, _capture_exit_state(report), report
    )


def _set_unsafe_caller_state(context: CanaryContext) -> None:
    """Give this process the state that the inspections give a caller, such as ignored signals.

    Otherwise, skipping a set-up call that resets such state would have no effect.
    """
    namespaces.prepare_user_inspection(context)
    namespaces.prepare_ipc_inspection(context)
    limits.prepare_rlimit_inspection(context)
    process.prepare_session_inspection(context)
    process.prepare_descriptor_inspection(context)
    # Last, because setgroups needs one of the signals that this ignores.
    process.prepare_signal_inspection(context)


def run_probe(
    environment: TrialEnvironment,
    target: MutantTarget,
    config: ProbeConfig,
    mode: InjectionMode,
    call_name: str,
) -> list[ProbeResult]:
    """Observe one run on a new slot and, unless it times out, a second run that reuses the slot.

    Must be called inside the isolated environment.
    """
    _set_unsafe_caller_state(CanaryContext(environment, target, 0, environment.directory))
    if not config.real_time:  # prepare_session_inspection has set a real-time policy
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    program = environment.directory / "program/cat"
    read_only_directory = environment.directory / "shown"
    writable_directory = environment.directory / "writable"
    for directory in (program.parent, read_only_directory, writable_directory):
        directory.mkdir()
    shutil.copy("/bin/cat", program)
    results = []
    for slot_state, run_limits in (("new", _NON_DEFAULT_LIMITS), ("reused", Limits())):
        directory = environment.directory / slot_state
        request = replace(
            create_request(directory, (str(program),), None),
            limits=run_limits,
            profile=config.profile,
            without=config.disabled_layers,
            read_only=(read_only_directory,) if config.shares_paths else (),
            writable=(writable_directory,) if config.shares_paths else (),
        )
        log_path = directory / "calls"
        traced_target = target.add_injector(log_path, mode, call_name)
        results.append(_observe_run(environment, traced_target, request, log_path))
        if results[-1].report is None:
            break
    return results
