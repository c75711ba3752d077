"""The target `service`: stockaded in its default configuration, called through POST /exec."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from stockade_audit.cases.model import Case
from stockade_audit.core import paths
from stockade_audit.core.errors import UsageError
from stockade_audit.core.results import TargetInfo
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.base import CannotRunError, RunReport, RunRequest, Target, hash_file
from stockade_audit.targets.service.client import PORT_PARAMETER, Client, HttpResponse
from stockade_audit.targets.service.deployment import Deployment
from stockade_audit.targets.unconfined import UnconfinedTarget

MAX_OUTPUT_BYTES = 4 << 20
MAX_TIMEOUT_MS = 600_000
_PROCESS_CREATION_SYSCALLS = {"fork", "vfork", "clone", "execve", "execveat"}
_MULTIPROCESS_PROFILES = ("shell", "compile")
_STREAMS = ("stdout", "stderr")

# /exec has no standard input, and it starts in the workspace, whereas other targets start in /box.
_LAUNCH_SCRIPT = 'cd /box && exec <"$1" && { [ -z "$2" ] || exec >"$2"; } && shift 2 && exec "$@"'


def parse_result_header(header: str) -> dict[str, str]:
    """Return the fields of the Stockade-Result `header`."""
    return dict(field.partition("=")[::2] for field in header.split(", "))


def _get_install_prefix(program: Path) -> Path:
    """Return the installation prefix of `program`, which a runtime outside /usr needs."""
    resolved = program.resolve()
    return resolved.parents[1] if resolved.parent.name == "bin" else resolved


def _list_visible_paths(request: RunRequest) -> tuple[str, ...]:
    visible = [
        _get_install_prefix(Path(request.argv[0])),
        *request.program_files,
        *request.read_only,
    ]
    visible += request.toolchain_paths
    return tuple(str(path) for path in visible if not path.is_relative_to("/usr"))


def _link_streams(request: RunRequest, cwd: Path) -> tuple[str, str]:
    """Hard-link the input into `cwd`, and for an interactive `request` the output too.

    Return the stdin and stdout arguments of `_LAUNCH_SCRIPT`.
    """
    if request.interactive:
        (cwd / "stdout").hardlink_to(request.stdout)
    elif not (request.stdin.is_file() and request.stdin.stat().st_size):
        return os.devnull, ""
    (cwd / "stdin").hardlink_to(request.stdin)
    return str(cwd / "stdin"), str(cwd / "stdout") if request.interactive else ""


def _parse_response(response: HttpResponse) -> RunReport:
    if response.status != 200:
        return RunReport(
            verdict="sandbox-error", error=f"HTTP status {response.status}: {response.text}"
        )
    result, raw = response.json, response.headers["Stockade-Result"]
    fields = parse_result_header(raw)
    inconsistencies = []
    if fields["verdict"] == "ok" and result["exitCode"]:
        inconsistencies.append("the verdict is ok, but the exit code is not 0")
    if fields["verdict"] != "ok" and not result["exitCode"] and "truncated" not in result:
        inconsistencies.append(f"the exit code is 0, but the verdict is {fields['verdict']}")
    if result["timedOut"] != (fields["verdict"] == "wall-time-limit"):
        inconsistencies.append("timedOut contradicts the verdict")
    return RunReport(
        verdict=fields["verdict"],
        exit_code=None if result["signal"] else result["exitCode"],
        signal=result["exitCode"] - 128 if result["signal"] else None,
        cpu_time_us=int(fields["cpu_time_us"]),
        wall_time_us=int(fields["wall_time_us"]),
        memory_bytes=int(fields["memory_bytes"]),
        raw=raw,
        inconsistencies=tuple(inconsistencies),
    )


@dataclass(frozen=True)
class ServiceTarget(Target):
    program: Path
    name: str = "service"

    def get_info(self) -> TargetInfo:
        try:
            version = subprocess.run([self.program, "--version"], capture_output=True, text=True)
        except OSError as error:
            raise UsageError(f"cannot run {self.program}: {error.strerror}") from error
        return TargetInfo(
            name=self.name,
            version=version.stdout.strip()[:80],
            configuration={"profile": "service, with each case's limits", "route": "POST /exec"},
            runner_hash=hash_file(self.program),
        )

    def find_unsupported_reason(self, case: Case) -> str | None:
        syscalls, is_single_process = (
            set(case.expected_report.syscall),
            case.steps[-1].profile not in _MULTIPROCESS_PROFILES,
        )
        if syscalls and syscalls <= _PROCESS_CREATION_SYSCALLS and is_single_process:
            return "the service lets its workloads start programs"
        return None

    def get_cli_options(self) -> list[str]:
        return ["--target", f"{self.name}={self.program}"]

    def _start_service(
        self, request: RunRequest, environment: TrialEnvironment
    ) -> tuple[Client, Path]:
        """Start a service with the limits of `request`. Return its client and its workspace."""
        directory = Path(tempfile.mkdtemp(dir=environment.directory))
        profile = {"version": 1, "extends": "service", "limits": request.limits.to_strings()}
        (directory / "profile.yaml").write_text(json.dumps(profile))
        deployment = Deployment(directory)
        workspace = request.writable[0] if request.writable else deployment.workspaces
        settings = {
            "STOCKADE_PROFILE": str(directory / "profile.yaml"),
            "STOCKADE_PATHS": ":".join(_list_visible_paths(request)),
            "STOCKADE_WORKSPACES": str(workspace),
        }
        deployment.start_service(environment, [str(self.program)], settings)
        return deployment.client, workspace

    def run_program(self, request: RunRequest, environment: TrialEnvironment) -> RunReport:
        if any(argument.startswith(f"{PORT_PARAMETER}=") for argument in request.args):
            # The program is an HTTP client of the service that its canary started.
            return UnconfinedTarget().run_program(request, environment)
        if len(request.writable) > 1 or not all(path.is_dir() for path in request.writable):
            raise CannotRunError("/exec supports only one writable host path, a directory")
        if request.writable and request.interactive:
            raise CannotRunError("/exec has no standard input for an interactive run")
        key = (request.limits, _list_visible_paths(request), request.writable)
        client, workspace = environment.get_or_create(
            key, lambda: self._start_service(request, environment)
        )
        cwd = workspace if request.writable else Path(tempfile.mkdtemp(dir=workspace))
        max_output_bytes = min(request.limits.output or MAX_OUTPUT_BYTES, MAX_OUTPUT_BYTES)
        argv = [os.path.realpath(request.argv[0]), *request.argv[1:]]
        body = {
            "cmd": ["sh", "-c", _LAUNCH_SCRIPT, "sh", *_link_streams(request, cwd), *argv],
            "cwd": str(cwd),
            "env": dict(request.env),
            "timeoutMs": (request.limits.wall_time or MAX_TIMEOUT_MS * 1000) / 1000,
            "maxStdoutBytes": max_output_bytes,
            "maxStderrBytes": max_output_bytes,
        }
        response = client.call("/exec", body)
        if response.status == 200:
            result = response.json
            if "truncated" in result and max_output_bytes != request.limits.output:
                raise CannotRunError("/exec returns at most 4 MiB of output")
            for name in _STREAMS[request.interactive :]:
                getattr(request, name).write_bytes(result[name].encode())
        return _parse_response(response)


def create_service_target(path: Path | None) -> Target:
    return ServiceTarget(path or paths.find_program("stockaded"))
