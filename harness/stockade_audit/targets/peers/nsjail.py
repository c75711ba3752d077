"""google/nsjail in one-shot mode, with a root of only system directories and cgroup limits."""

import os
import re
import signal
from pathlib import Path

from stockade_audit.cases.model import Case
from stockade_audit.core.limits import MIB, divide_rounding_up
from stockade_audit.core.results import TargetInfo
from stockade_audit.isolation import cgroups
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.base import RunReport, RunRequest
from stockade_audit.targets.peers import peer
from stockade_audit.targets.peers.defaults import ResolvedLimits
from stockade_audit.targets.peers.peer import CommandPeerTarget, LaunchCommand

# The id in nsjail's examples, mapped to the same host id. The default host id would be root.
ID_MAPPING = "99999:99999:1"
SYSTEM_PATHS = ("/bin", "/lib", "/lib64", "/usr", "/dev/urandom")
DEVICES = ("/dev/null", "/dev/zero")
STREAMS = ("stdin", "stdout", "stderr")
LIMIT_GRANULARITY = {"cpu_time": 10**6, "wall_time": 10**6, "output": MIB}
PARENT_CGROUP = "NSJAIL"  # nsjail's default, which must already exist
_TERMINATION = re.compile(r"exited with status: (\d+)|terminated with signal: .*? \((\d+)\)")


def _create_parent_cgroups() -> None:
    for controller in ("memory", "pids") if cgroups.get_version() == 1 else ():
        (cgroups.MOUNT_POINT / controller / PARENT_CGROUP).mkdir()


class NsjailTarget(CommandPeerTarget):
    name = "nsjail"
    default_path = "nsjail"
    program_description = "the nsjail program"
    reports_usage = False
    claimed_canaries = (
        peer.LIMIT_CANARIES
        | peer.BOUNDARY_CANARIES
        | peer.SECRET_CANARIES
        | peer.RESIDUE_CANARIES
        | {"hostname"}
    )

    def claims_to_stop(self, case: Case) -> bool:
        """Exclude cases with limits finer than nsjail's whole seconds and mebibytes."""
        tested_limits = {canary.kind.replace("-", "_") for canary in case.canaries}
        return super().claims_to_stop(case) and not any(
            value % LIMIT_GRANULARITY[name]
            for step in case.steps
            for name, value in step.limits.to_dict().items()
            if name in tested_limits & LIMIT_GRANULARITY.keys()
        )

    def get_info(self) -> TargetInfo:
        output = peer.query_program(self.program, "--help")
        self.require_identity("--cgroup_mem_max" in output, output)
        configuration = {
            "mode": f"-Mo with every default namespace, --user and --group {ID_MAPPING}",
            "limits": "--time_limit, --rlimit_{cpu,fsize,stack}, --cgroup_{mem,pids}_max",
            "files": f"{', '.join(SYSTEM_PATHS)} and the program read-only; a tmpfs on /tmp",
            "seccomp": "none: it includes no policy for general use",
            "verdicts": "read from its log; it does not claim to name a CPU or memory limit",
        }
        return peer.build_target_info(self.name, self.program, "not reported", configuration)

    def set_up_submission(
        self, request: RunRequest, limits: ResolvedLimits, environment: TrialEnvironment
    ) -> LaunchCommand:
        environment.get_or_create(NsjailTarget, _create_parent_cgroups)
        options = {
            "log": request.result_file,
            "user": ID_MAPPING,
            "group": ID_MAPPING,
            "nice_level": os.nice(0),  # the default of 19 would distort timings
            "time_limit": divide_rounding_up(limits.wall_time, 10**6),
            "rlimit_cpu": divide_rounding_up(limits.cpu_time, 10**6),
            "rlimit_as": "inf",
            "rlimit_nofile": 256,
            "rlimit_stack": divide_rounding_up(limits.stack, MIB),
            "rlimit_fsize": divide_rounding_up(limits.output, MIB),
            "cgroup_mem_max": limits.memory,
            "cgroup_pids_max": limits.processes,
            "mount": f"none:/tmp:tmpfs:size={limits.scratch}",
            "cwd": "/tmp",
        }
        argv = [str(self.program), "-Mo", "--detect_cgroupv2"]
        argv += [f"--{key}={value}" for key, value in options.items()]
        argv += [f"--env={entry}" for entry in peer.format_variables(request)]
        system = [path for path in SYSTEM_PATHS if Path(path).exists()]
        visible = (*system, *peer.list_runtime_paths(request), *peer.list_submission_files(request))
        argv += [f"--bindmount_ro={path}" for path in (*visible, *request.read_only)]
        argv += [f"--bindmount={path}" for path in (*DEVICES, *request.writable)]
        argv += [f"--symlink=/proc/self/fd/{fd}:/dev/{name}" for fd, name in enumerate(STREAMS)]
        return LaunchCommand(argv=[*argv, "--", *request.argv], inherits_streams=True)

    @staticmethod
    def parse_result(result: str) -> RunReport:
        """Parse nsjail's log, its only result. It shows a CPU or memory kill only as SIGKILL."""
        if failure := re.search(r"^\[[EF]\].*", result, re.MULTILINE):
            return RunReport(verdict="sandbox-error", error=failure[0], raw=result)
        terminations = _TERMINATION.findall(result)
        if not terminations:
            return RunReport(verdict=None, error="nsjail's log has no exit status", raw=result)
        status, signal_number = terminations[-1]
        if status:
            verdict = "runtime-error" if int(status) else "ok"
            return RunReport(verdict=verdict, exit_code=int(status), raw=result)
        has_timed_out = int(signal_number) == signal.SIGKILL and "run time >= time limit" in result
        verdict = (
            "wall-time-limit" if has_timed_out else peer.get_signal_verdict(int(signal_number))
        )
        return RunReport(verdict=verdict, signal=int(signal_number), raw=result)
