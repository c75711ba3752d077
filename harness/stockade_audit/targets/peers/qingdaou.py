"""QingdaoU/Judger, called as its JudgeServer calls it."""

import json
import re

from stockade_audit.cases.model import Case
from stockade_audit.core.limits import divide_rounding_up
from stockade_audit.core.results import TargetInfo
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.base import RunReport, RunRequest
from stockade_audit.targets.peers import peer
from stockade_audit.targets.peers.defaults import ResolvedLimits
from stockade_audit.targets.peers.peer import CommandPeerTarget, LaunchCommand

SECCOMP_RULES = {"native": "c_cpp", "python": "general", "go": "golang", "node": "node"}
FILE_IO_RULE = "c_cpp_file_io"
# These runtimes reserve far more address space than they use.
MEMORY_CHECK_ONLY_PROFILES = ("java", "go", "node")
VERDICTS = {
    0: "ok",
    1: "cpu-time-limit",
    2: "wall-time-limit",
    3: "memory-limit",
    4: "runtime-error",
    5: "sandbox-error",
}


class QingdaouTarget(CommandPeerTarget):
    name = "qingdaou"
    default_path = "/usr/lib/judger/libjudger.so"
    program_description = "the QingdaoU judger, libjudger.so"
    claimed_canaries = peer.LIMIT_CANARIES | peer.BOUNDARY_CANARIES | {"environment"}
    filters_syscalls = True

    def claims_to_stop(self, case: Case) -> bool:
        """For a profile without a seccomp rule, claim only the cases that test limits."""
        is_filtered = all(step.profile in SECCOMP_RULES for step in case.steps)
        limits_only = {canary.kind for canary in case.canaries} <= peer.LIMIT_CANARIES
        return super().claims_to_stop(case) and (is_filtered or limits_only)

    def get_info(self) -> TargetInfo:
        output = peer.query_program(self.program, "--version")
        self.require_identity(output.startswith("Version:"), output)
        rules = ", ".join(f"{rule} for {profile}" for profile, rule in SECCOMP_RULES.items())
        configuration = {
            "limits": "CPU time, real time, memory, stack and output; processes if a case asks",
            "seccomp rule": f"{rules}, {FILE_IO_RULE} with a writable path; else none",
            "memory_limit_check_only": ", ".join(MEMORY_CHECK_ONLY_PROFILES),
            "identity": "an unprivileged uid and gid",
        }
        version = re.sub("^Version:", "", output).strip()
        return peer.build_target_info(self.name, self.program, version, configuration)

    def set_up_submission(
        self, request: RunRequest, limits: ResolvedLimits, environment: TrialEnvironment
    ) -> LaunchCommand:
        options = {
            "max_cpu_time": divide_rounding_up(limits.cpu_time, 1000),
            "max_real_time": divide_rounding_up(limits.wall_time, 1000),
            "max_memory": limits.memory,
            "memory_limit_check_only": int(request.profile in MEMORY_CHECK_ONLY_PROFILES),
            "max_stack": limits.stack,
            "max_output_size": limits.output,
            "exe_path": request.argv[0],
            "input_path": request.stdin,
            "output_path": request.stdout,
            "error_path": request.stderr,
            "log_path": environment.directory / "judger.log",
            "uid": peer.allocate_uid_range(environment),
            "gid": peer.allocate_uid_range(environment),
        }
        if request.limits.processes:
            options["max_process_number"] = limits.processes
        if rule := SECCOMP_RULES.get(request.profile):
            file_io = request.profile == "native" and request.writable
            options["seccomp_rule_name"] = FILE_IO_RULE if file_io else rule
        argv = [str(self.program), *(f"--{key}={value}" for key, value in options.items())]
        argv += [f"--args={argument}" for argument in request.argv[1:]]
        argv += [f"--env={entry}" for entry in peer.format_variables(request)]
        return LaunchCommand(argv=argv, inherits_streams=False)

    @staticmethod
    def parse_result(result: str) -> RunReport:
        try:
            fields = json.loads(result)
            verdict = "sandbox-error" if fields["error"] else VERDICTS[fields["result"]]
            signal = fields["signal"]
            return RunReport(
                verdict=peer.get_signal_verdict(signal) if verdict == "runtime-error" else verdict,
                exit_code=None if signal else fields["exit_code"],
                signal=signal or None,
                cpu_time_us=fields["cpu_time"] * 1000,
                wall_time_us=fields["real_time"] * 1000,
                memory_bytes=fields["memory"],
                error=f"error {fields['error']}" if fields["error"] else "",
                raw=result,
            )
        except ValueError, LookupError, TypeError:
            return RunReport(verdict=None, error="the result is not the judger's JSON", raw=result)
