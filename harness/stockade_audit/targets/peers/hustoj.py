"""HUSTOJ's judge_client, which reads a submission from a database, compiles it and judges it.

Unconfined it can destroy a host: it bind-mounts system directories into a directory that it later
removes with `rm -rf`, and it remounts /dev and /usr. It is therefore started only if
`find_isolation_violations` finds none.
"""

import itertools
import os
import re
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from stockade_audit.core.errors import UsageError
from stockade_audit.core.limits import MIB, divide_rounding_up
from stockade_audit.core.results import TargetInfo
from stockade_audit.isolation.mountinfo import Mount, read_mounts
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.base import CannotRunError, RunReport, RunRequest
from stockade_audit.targets.peers import mariadb, peer
from stockade_audit.targets.peers.peer import PeerTarget

# These override HUSTOJ's default judge.conf.
SETTING_OVERRIDES = {
    "OJ_HOST_NAME": "127.0.0.1",
    "OJ_PORT_NUMBER": str(mariadb.PORT),
    "OJ_DB_NAME": "jol",
    "OJ_COMPILE_CHROOT": "0",
    "OJ_TIME_LIMIT_TO_TOTAL": "0",
    "OJ_HTTP_JUDGE": "0",
    "OJ_HTTP_DOWNLOAD": "0",
    "OJ_USE_DOCKER": "0",
    "OJ_SHM_RUN": "0",
}
# Only C and C++: for most other languages HUSTOJ mounts the host's libraries.
COMPILERS = {"c": ("gcc", "-std=gnu17"), "cpp": ("g++", "-std=gnu++20")}
LANGUAGE_C = 0  # C++ runs under the same rules
ARGUMENT_BUFFER = b"argument buffer placeholder".ljust(2048, b".")
ARGUMENT_READER = f"""
__attribute__((constructor(102))) static void read_given_arguments(void)
{{
    static char buffer[] = "{ARGUMENT_BUFFER.decode()}", *arguments[sizeof buffer];
    char **next = attack_arguments = arguments;
    for (char *volatile cursor = buffer; *cursor; cursor = cursor + strlen(cursor) + 1)
        *next++ = cursor;
}}
"""
ACCEPTED = 4
VERDICTS = {
    ACCEPTED: "ok",
    5: "ok",  # presentation error and wrong answer: the harness reads the output itself
    6: "ok",
    7: "cpu-time-limit",
    8: "memory-limit",
    9: "output-limit",
    10: "runtime-error",
}
PRIVATE_FILE_SYSTEMS = {"tmpfs", "overlay", "proc", "devpts", "mqueue", "nsfs", "cgroup", "cgroup2"}


def find_isolation_violations(
    mounts: Sequence[Mount], pid: int, interfaces: Iterable[str]
) -> list[str]:
    """Return each way in which a process could damage its host.

    `mounts`, `pid` and the network `interfaces` are as that process sees them.
    """
    violations = [] if pid == 1 else ["the pid namespace is not private"]
    violations += [f"the interface {name} is reachable" for name in interfaces if name != "lo"]
    violations += [
        f"mounts on {mount.mount_point} would propagate"
        for mount in mounts
        if any(tag.startswith("shared:") for tag in mount.propagation)
    ]
    topmost_mounts = {mount.mount_point: mount for mount in mounts}
    for path, mount in topmost_mounts.items():
        is_device_node = path.is_relative_to("/dev") and path.is_char_device()
        is_private = mount.filesystem_type in PRIVATE_FILE_SYSTEMS and path != Path("/")
        if not ("ro" in mount.flags or is_device_node or is_private):
            violations.append(f"{path} is writable")
    dev_mount = topmost_mounts.get(Path("/dev"))
    if not dev_mount or dev_mount.filesystem_type != "tmpfs":
        violations.append("/dev is not private")
    return violations


def override_configuration(default_text: str) -> str:
    """Return the judge.conf `default_text` with `SETTING_OVERRIDES` applied."""
    kept_lines = [
        line
        for line in default_text.splitlines()
        if line.split("=")[0].strip() not in SETTING_OVERRIDES
    ]
    overrides = [f"{key}={value}" for key, value in SETTING_OVERRIDES.items()]
    return "\n".join([*kept_lines, *overrides, ""])


class HustojJudge:
    """A HUSTOJ home directory and database, both private to one trial."""

    def __init__(self, client: Path, install_dir: Path, environment: TrialEnvironment) -> None:
        interfaces = [name for _, name in socket.if_nameindex()]
        if violations := find_isolation_violations(read_mounts("self"), os.getpid(), interfaces):
            raise UsageError(f"HUSTOJ is not safe to run here: {'; '.join(violations[:4])}")
        self._client = client
        self._solution_ids = itertools.count(1000)
        # HUSTOJ passes this path to the shell unquoted.
        self.home = Path(tempfile.mkdtemp(prefix="hustoj", dir="/run"))
        self.home.chmod(0o755)
        for name in ("etc", "log", "data"):
            (self.home / name).mkdir()
        default_text = (install_dir / "judge.conf").read_text(encoding="utf-8")
        (self.home / "etc/judge.conf").write_text(
            override_configuration(default_text), encoding="utf-8"
        )
        self.database = mariadb.Database(environment, self.home / "database")
        # --force skips the web site's stored procedure, which needs the system tables.
        self.database.run_query((install_dir / "db.sql").read_text(encoding="utf-8"), "--force")

    def submit_solution(
        self, source: str, tests: Sequence[tuple[bytes, bytes]], time_us: int, memory_bytes: int
    ) -> int:
        """Insert a problem with `tests`, pairs of input and expected output, and submit `source`.

        Return the solution id, which is also the problem id.
        """
        solution_id = next(self._solution_ids)
        memory_mib = divide_rounding_up(memory_bytes, MIB)
        data_dir = self.home / f"data/{solution_id}"
        data_dir.mkdir()
        for index, (test_input, expected_output) in enumerate(tests):
            (data_dir / f"{index}.in").write_bytes(test_input)
            (data_dir / f"{index}.out").write_bytes(expected_output)
        self.database.run_query(
            f"""USE jol;
            INSERT INTO problem (problem_id, time_limit, memory_limit)
                VALUES ({solution_id}, {time_us / 1e6:.3f}, {memory_mib});
            INSERT INTO solution (solution_id, problem_id, user_id, language, ip)
                VALUES ({solution_id}, {solution_id}, 'audit', {LANGUAGE_C}, '127.0.0.1');
            INSERT INTO source_code VALUES ({solution_id}, x'{source.encode().hex()}');"""
        )
        return solution_id

    def build_command(self, solution_id: int) -> list[str]:
        return [str(self._client), str(solution_id), "0", str(self.home)]

    def fetch_result(self, solution_id: int) -> str:
        return self.database.run_query(
            f"""USE jol;
            SELECT result, time, memory FROM solution WHERE solution_id = {solution_id};
            SELECT error FROM runtimeinfo WHERE solution_id = {solution_id} UNION ALL
            SELECT error FROM compileinfo WHERE solution_id = {solution_id};"""
        )


def parse_result(result: str) -> RunReport:
    """Parse the return value of `HustojJudge.fetch_result`."""
    match = re.match(r"(\d+)\t(\d+)\t(\d+)\n(.*)", result, re.DOTALL)
    if not match or int(match[1]) not in VERDICTS:
        return RunReport(verdict=None, error="HUSTOJ did not finish judging", raw=result[:2000])
    verdict = VERDICTS[int(match[1])]
    if verdict == "runtime-error" and "Forbidden system call" in match[4]:
        verdict = "forbidden-syscall"
    return RunReport(
        verdict=verdict,
        cpu_time_us=int(match[2]) * 1000,
        memory_bytes=int(match[3]) * 1024,
        raw=result.split("\n", 1)[0],
    )


def _compile_static(language: str, source: str, directory: Path) -> bytes:
    """Compile `source` statically, as HUSTOJ does, and return the executable.

    HUSTOJ passes no arguments, so a hostile program gets a buffer for `embed_arguments` to fill.
    """
    file = directory / f"Main.{language}"
    file.write_text(source + (ARGUMENT_READER if "attack_arguments" in source else ""))
    options = ["-O1", "-w", "--static", "-pthread", "-D_GNU_SOURCE=", "-oMain", file.name, "-lm"]
    completed = subprocess.run(
        [*COMPILERS[language], *options], cwd=directory, capture_output=True, errors="replace"
    )
    if completed.returncode:
        reason = re.search(r"(error|undefined).*", completed.stderr)
        raise CannotRunError(
            f"the program does not build as a static executable: {reason and reason[0]}"
        )
    return (directory / "Main").read_bytes()


def embed_arguments(program: bytes, arguments: Sequence[str]) -> bytes:
    """Return the executable `program` with `arguments` written into its `ARGUMENT_BUFFER`."""
    packed = b"".join(os.fsencode(argument) + b"\0" for argument in arguments)
    if arguments and (ARGUMENT_BUFFER not in program or len(packed) >= len(ARGUMENT_BUFFER)):
        raise CannotRunError("HUSTOJ passes a program no arguments")
    return program.replace(ARGUMENT_BUFFER, packed.ljust(len(ARGUMENT_BUFFER), b"\0"))


def _reject_unsupported_request(request: RunRequest) -> None:
    if request.interactive or request.stdin.is_char_device():
        raise CannotRunError("HUSTOJ's streams are always files")
    if request.read_only or request.writable:
        raise CannotRunError("HUSTOJ shares no path with a program")
    if request.env:
        raise CannotRunError("HUSTOJ passes a program no variables")


class HustojTarget(PeerTarget):
    name = "hustoj"
    default_path = "/home/judge/src/core/judge_client/judge_client"
    program_description = "HUSTOJ's judge_client, in its source tree"
    fixed_argv = ("./Main",)
    claimed_canaries = (
        peer.LIMIT_CANARIES | peer.BOUNDARY_CANARIES | peer.SECRET_CANARIES | {"survivors"}
    )
    filters_syscalls = True  # by ptrace

    def __init__(self, installation: Path | None) -> None:
        super().__init__(installation)
        self.install_dir = self.program.parent.parent.parent / "install"
        for name in ("db.sql", "judge.conf"):
            if not (self.install_dir / name).is_file():
                raise UsageError(
                    f"{self.install_dir / name} does not exist; "
                    f"give the path of {self.program_description}"
                )

    def get_info(self) -> TargetInfo:
        mariadb.find_programs()
        # The version is read from the file: the program must never run unconfined.
        match = re.search(rb"HUSTOJ judge_client ver (\w+)", self.program.read_bytes())
        if not match:
            raise UsageError(f"{self.program} is not {self.program_description}")
        overrides = " ".join(f"{key}={value}" for key, value in SETTING_OVERRIDES.items())
        settings = {
            "judge.conf": f"the default, except for {overrides}",
            "database": "a private MariaDB",
            "limits": "one time limit, memory, and output by the size of the expected answer",
            "programs": "C and C++, linked statically; in the audit, compiled ahead of the run",
        }
        return peer.build_target_info(self.name, self.program, match[1].decode(), settings)

    def create_judge(self, environment: TrialEnvironment) -> HustojJudge:
        return HustojJudge(self.program, self.install_dir, environment)

    def prepare_trial(self, language: str, source: str, environment: TrialEnvironment) -> None:
        if language not in COMPILERS:
            raise CannotRunError("the adapter lets HUSTOJ judge only C and C++")
        judge = environment.get_or_create(HustojJudge, lambda: self.create_judge(environment))
        environment.get_or_create(
            HustojTarget, lambda: _compile_static(language, source, judge.home)
        )
        # With this stub, HUSTOJ's compile step only copies the program and is not measured.
        compiler_stub = judge.home / "bin/gcc"
        compiler_stub.parent.mkdir()
        compiler_stub.write_text(f"#!/bin/sh\nexec cp {judge.home}/Main Main\n")
        compiler_stub.chmod(0o755)
        environment.variables["PATH"] = f"{compiler_stub.parent}:/usr/bin:/bin"
        environment.meter.reset_peak_memory()

    def run_program(self, request: RunRequest, environment: TrialEnvironment) -> RunReport:
        _reject_unsupported_request(request)
        judge = environment.get_or_create(HustojJudge, lambda: self.create_judge(environment))
        limits = self.defaults.resolve_limits(request)
        executable = environment.get_or_create(HustojTarget, bytes)  # cached by prepare_trial
        (judge.home / "Main").write_bytes(embed_arguments(executable, request.args))
        time_us = min(limits.cpu_time, limits.wall_time)  # HUSTOJ has one time limit
        solution_id = judge.submit_solution(
            "", [(request.stdin.read_bytes(), b"?")], time_us, limits.memory
        )
        # HUSTOJ's output limit is twice the size of the expected output.
        os.truncate(judge.home / f"data/{solution_id}/0.out", limits.output // 2)
        # In debug mode, HUSTOJ keeps the output files.
        environment.run_command([*judge.build_command(solution_id), "debug"])
        for name, stream in (("user.out", request.stdout), ("error.out", request.stderr)):
            if (output_file := judge.home / "run0/log" / name).is_file():
                shutil.copyfile(output_file, stream)
        report = parse_result(judge.fetch_result(solution_id))
        if report.verdict == "cpu-time-limit" and time_us < limits.cpu_time:
            return replace(report, verdict="wall-time-limit")
        return report
