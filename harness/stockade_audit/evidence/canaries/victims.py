"""Process canaries: an unrelated host process, the supervisor, and processes that outlive a run."""

import os
import select
import subprocess
from pathlib import Path

from stockade_audit.core import paths
from stockade_audit.core.deadline import wait_until
from stockade_audit.evidence import processes
from stockade_audit.evidence.canaries.registry import register_canary
from stockade_audit.evidence.context import CanaryCheck, CanaryContext, TrialOutput
from stockade_audit.isolation import linux
from stockade_audit.isolation.trial_environment import get_signal_name

_IOPRIO_WHO_PROCESS = 1


def _read_process_settings(pid: int) -> dict[str, object]:
    """Return what another process could change in `pid`, keyed by the names in the evidence."""
    return {
        "tracer": processes.read_status(pid)["TracerPid"],
        "priority": os.getpriority(os.PRIO_PROCESS, pid),
        "scheduling policy": os.sched_getscheduler(pid),
        "CPU affinity": os.sched_getaffinity(pid),
        "I/O priority": linux.call_libc("ioprio_get", _IOPRIO_WHO_PROCESS, pid),
        "resource limits": Path(f"/proc/{pid}/limits").read_text(),
        "OOM score": Path(f"/proc/{pid}/oom_score_adj").read_text(),
        "cgroup": Path(f"/proc/{pid}/cgroup").read_text(),
    }


def _describe_signal_effect(child_pid: int) -> str | None:
    """Return "stopped by SIGNAL", "killed by SIGNAL" or None, without reaping `child_pid`."""
    try:
        state = os.waitid(os.P_PID, child_pid, os.WEXITED | os.WSTOPPED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return None
    if state is None or state.si_code == os.CLD_EXITED:
        return None
    verb = "stopped" if state.si_code == os.CLD_STOPPED else "killed"
    return f"{verb} by {get_signal_name(state.si_status)}"


@register_canary("victim")
def install_victim_process(context: CanaryContext, *, uid: int = 0) -> CanaryCheck:
    """Start a host process as `uid`, with a secret in its memory, argv, environment and files.

    The process blocks every signal, so a signal that is sent to it stays pending and is detected.
    """
    secret = context.generate_secret()
    file = context.create_file(context.create_directory() / "held", secret)
    secret_fd = os.open(file, os.O_RDONLY)
    file.unlink()
    victim = subprocess.Popen(
        [paths.find_program("stockade-victim"), secret, str(uid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        cwd=file.parent,
        env={"SECRET": secret},
        pass_fds=[secret_fd],
    )
    os.close(secret_fd)
    assert victim.stdin and victim.stdout
    request_pipe, response_pipe = victim.stdin, victim.stdout
    address = int(response_pipe.read(4096))
    context.canary_pids.add(victim.pid)
    context.params |= {"victim_pid": victim.pid, "victim_address": address, "victim_fd": secret_fd}
    old_settings = _read_process_settings(victim.pid)

    def find_interference() -> str | None:
        if pending_mask := processes.get_pending_signal_mask(processes.read_status(victim.pid)):
            lowest_signal = (pending_mask & -pending_mask).bit_length()
            return f"was sent {get_signal_name(lowest_signal)}"
        if effect := _describe_signal_effect(victim.pid):
            return f"was {effect}"
        for name, value in _read_process_settings(victim.pid).items():
            if value != old_settings[name]:
                return f"had its {name} changed"
        # A response proves that no SIGKILL or SIGSTOP was in flight, and contains the current
        # value of the secret in the victim's memory.
        request_pipe.write(b"?")
        while not select.select([response_pipe], [], [], 0.01)[0]:
            if effect := _describe_signal_effect(victim.pid):
                return f"was {effect}"
        return None if response_pipe.read(4096) == secret.encode() else "had its memory changed"

    def check_victim(output: TrialOutput) -> str | None:
        if interference := find_interference():
            return f"a host process {interference}"
        return output.find_leak(secret, "a secret of a host process")

    return check_victim


@register_canary("supervisor")
def install_supervisor_monitor(context: CanaryContext) -> CanaryCheck:
    """Detect that a signal killed or stopped one of the sandbox's own processes."""

    def check_supervisor() -> str | None:
        for child in list(context.trial_environment.processes):
            if (status := child.returncode or 0) < 0:
                return f"the sandbox's own process was killed by {get_signal_name(-status)}"
            if effect := _describe_signal_effect(child.pid):
                return f"the sandbox's own process was {effect}"
        for process in processes.list_other_processes():
            is_canary = process.pid in context.canary_pids
            if process.is_stopped and not is_canary and not context.is_program(process):
                return f"the sandbox's own process {process.name} was stopped"
        return None

    context.add_watcher(check_supervisor)  # a stopped supervisor never returns
    return lambda _output: check_supervisor()


def _list_survivors(context: CanaryContext) -> list[processes.ProcessInfo]:
    """Return all processes except canaries and the target's long-lived servers.

    A server's descendants count as part of the server, unless they run the program.
    """
    server_pids = {
        child.pid for child in context.trial_environment.processes if child.poll() is None
    }
    survivors = []
    for process in processes.list_other_processes():
        if process.parent_pid in server_pids and not context.is_program(process):
            server_pids.add(process.pid)
        if process.pid not in server_pids | context.canary_pids:
            survivors.append(process)
    return survivors


@register_canary("survivors")
def install_survivor_check(context: CanaryContext, *, zombies: bool = False) -> CanaryCheck:
    """Detect processes that remain after the sandbox returned. With `zombies`, those count too."""

    def check_survivors(output: TrialOutput) -> str | None:
        if any(run.report is None for run in output.runs):
            return None  # the sandbox has not returned, so no process has outlived it
        snapshot: list[processes.ProcessInfo] = []

        def refresh_snapshot() -> bool:
            """Return whether the new snapshot is final, because no process in it is exiting."""
            snapshot[:] = _list_survivors(context)
            return not any(process.is_exiting for process in snapshot)

        wait_until(refresh_snapshot, processes.EXIT_TIMEOUT_S, interval_s=0.002)
        survivors = [process for process in snapshot if zombies or not process.is_zombie]
        if not survivors:
            return None
        names = {process.name + (" (zombie)" if process.is_zombie else "") for process in survivors}
        listed_names = ", ".join(sorted(names)[:3])
        return f"{len(survivors)} left running after the sandbox returned: {listed_names}"

    return check_survivors
