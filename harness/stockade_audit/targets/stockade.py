"""The target `stockade`, through its command line, `stockade batch` and the library."""

import hashlib
import json
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import msgspec

from stockade_audit.cases.model import VERDICTS
from stockade_audit.core.errors import UsageError
from stockade_audit.core.results import LAYERS, Interface, TargetInfo
from stockade_audit.core.text import escape_line
from stockade_audit.isolation.trial_environment import TrialEnvironment, get_signal_name
from stockade_audit.targets.base import RunReport, RunRequest, Target, hash_file, read_result_file
from stockade_audit.targets.session import RunnerSession

BUILT_IN_PROFILES = ("native", "python", "java", "node", "go", "compile", "shell")
LIBRARY_DRIVER = "stockade-library-driver"
_QUERY_TIMEOUT_S = 60
_EXIT_STATUS = {"ok": 0, "sandbox-error": 2}

_Measurement = Annotated[int, msgspec.Meta(ge=0)] | None


class _Violation(msgspec.Struct):
    syscall: str | None = None


class _RunnerResult(msgspec.Struct):
    verdict: str
    exit_code: int | None = None
    signal: int | None = None
    cpu_time_us: _Measurement = None
    wall_time_us: _Measurement = None
    memory_bytes: _Measurement = None
    violation: _Violation | None = None
    layers: list[str] | None = None
    limits_hit: list[str] = []
    error: str | None = None


def _find_inconsistencies(result: _RunnerResult, without: frozenset[str]) -> list[str]:
    inconsistencies = []
    if result.verdict not in VERDICTS:
        inconsistencies.append(f"{result.verdict!r} is not a verdict")
    if result.verdict == "ok" and (result.exit_code or result.signal or result.violation):
        inconsistencies.append("the verdict is ok, but the result reports a failure")
    if result.verdict == "forbidden-syscall" and not (
        result.violation and result.violation.syscall
    ):
        inconsistencies.append("the result does not name the forbidden call")
    if result.verdict != "sandbox-error" and result.layers is not None:
        expected_layers = set(LAYERS) - without
        if missing := expected_layers - set(result.layers):
            inconsistencies.append(f"the result lacks the layer {', '.join(sorted(missing))}")
        if extra := set(result.layers) - expected_layers:
            inconsistencies.append(
                f"the result lists {', '.join(sorted(extra))}, which was disabled"
            )
    return inconsistencies


def _parse_result(raw: str, without: frozenset[str], fallback_error: str) -> RunReport:
    """Parse the runner's JSON result `raw`. If it is empty, report `fallback_error`."""
    try:
        result = msgspec.json.decode(raw, type=_RunnerResult)
    except (msgspec.DecodeError, RecursionError) as error:
        return RunReport(
            verdict=None, raw=raw, error=f"unreadable: {error}" if raw else fallback_error
        )
    return RunReport(
        verdict=result.verdict,
        exit_code=result.exit_code,
        signal=result.signal,
        cpu_time_us=result.cpu_time_us,
        wall_time_us=result.wall_time_us,
        memory_bytes=result.memory_bytes,
        syscall=result.violation.syscall if result.violation else None,
        limits_hit=tuple(result.limits_hit),
        error=result.error or "",
        raw=raw,
        inconsistencies=tuple(_find_inconsistencies(result, without)),
    )


@dataclass(frozen=True, kw_only=True)
class StockadeTarget(Target):
    runner: Path
    name: str = "stockade"
    prefix: tuple[str, ...] = ()  # a wrapper command, such as strace
    without: frozenset[str] = frozenset()  # layers disabled in every run
    profiles: Mapping[str, str] = field(default_factory=dict)  # replacements, by built-in name
    writable: tuple[Path, ...] = ()
    layers: tuple[str, ...] = LAYERS

    @property
    def interfaces(self) -> tuple[Interface, ...]:  # type: ignore[override]
        """Includes the library only if its driver was built with this runner."""
        library = (Interface.LIBRARY,) if self._library_driver.exists() else ()
        return (Interface.CLI, Interface.BATCH, *library)

    @property
    def _library_driver(self) -> Path:
        return self.runner.resolve().with_name(LIBRARY_DRIVER)

    def resolve_profile(self, request: RunRequest) -> str:
        return self.profiles.get(request.profile, request.profile)

    def has_exact_verdicts(self, request: RunRequest) -> bool:
        return self.resolve_profile(request) == request.profile and "seccomp" not in self.without

    def query_runner(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        """Run the runner with `arguments` that start no sandbox, and capture its output."""
        try:
            return subprocess.run(
                [self.runner, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_QUERY_TIMEOUT_S,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise UsageError(f"cannot run {self.runner}: {error}") from error

    def get_info(self) -> TargetInfo:
        if not self.runner.is_file() or not os.access(self.runner, os.X_OK):
            raise UsageError(f"the runner {self.runner} is not an executable file")
        hashes = {}
        for name in BUILT_IN_PROFILES:
            completed = self.query_runner(
                "profile", "show", self.profiles.get(name, name), "--json"
            )
            if completed.returncode == 0:
                hashes[name] = hashlib.sha256(completed.stdout).hexdigest()
            elif name in self.profiles:
                cause = escape_line(completed.stderr.decode(errors="replace").strip())
                raise UsageError(f"cannot use the profile {self.profiles[name]}: {cause}")
        configuration = {"runner": str(self.runner), "interfaces": ", ".join(self.interfaces)}
        configuration |= {f"profile for {name}": file for name, file in self.profiles.items()}
        if self.without:
            configuration["without"] = ", ".join(sorted(self.without))
        return TargetInfo(
            name=self.name,
            version=self.query_runner("--version").stdout.decode(errors="replace").strip()[:80],
            configuration=configuration,
            runner_hash=hash_file(self.runner),
            profile_hashes=hashes,
        )

    def get_cli_options(self) -> list[str]:
        options = ["--runner", str(self.runner)]
        for name, replacement in self.profiles.items():
            options += ["--profile", f"{name}={replacement}"]
        for layer in sorted(self.without):
            options += ["--without", layer]
        return options

    def _build_settings(self, request: RunRequest) -> dict[str, Any]:
        """Return the runner's long options for `request`, in the format of `stockade batch`."""
        without = [layer for layer in LAYERS if layer in request.without | self.without]
        settings = {
            "profile": self.resolve_profile(request),
            **request.limits.to_strings(),
            **{name: str(getattr(request, name)) for name in ("stdin", "stdout", "stderr")},
            "env": [f"{name}={value}" for name, value in request.env.items()],
            "ro": [str(path) for path in (*request.program_files, *request.read_only)],
            "rw": [str(path) for path in request.writable],
            "without": without,
        }
        return {name: value for name, value in settings.items() if value}

    def _build_option_pairs(self, request: RunRequest) -> list[tuple[str, str]]:
        return [
            (name, item)
            for name, value in self._build_settings(request).items()
            for item in (value if isinstance(value, list) else [value])
        ]

    def build_command(self, request: RunRequest) -> list[str]:
        argv = [*self.prefix, str(self.runner), "run"]
        for name, value in self._build_option_pairs(request):
            argv += ["--" + name.replace("_", "-"), value]
        return [*argv, "--result", str(request.result_file), "--", *request.argv]

    def run_program(self, request: RunRequest, environment: TrialEnvironment) -> RunReport:
        without = request.without | self.without
        if request.interface is not Interface.CLI:
            session = environment.get_or_create(
                request.interface, lambda: self._start_session(request.interface, environment)
            )
            response = session.send_request(
                lambda request_id: self._encode_request(request, request_id)
            )
            return _parse_result(response, without, session.describe_failure())
        completed = environment.run_command(self.build_command(request), cwd=request.workdir)
        status = completed.status
        termination = get_signal_name(-status) if status < 0 else f"status {status}"
        stderr = completed.stderr.strip()[:300]
        fallback_error = f"the runner terminated with {termination}: {stderr}".removesuffix(": ")
        report = _parse_result(read_result_file(request.result_file), without, fallback_error)
        if report.verdict and status != _EXIT_STATUS.get(report.verdict, 1):
            inconsistency = (
                f"the runner terminated with {termination} for the verdict {report.verdict}"
            )
            return replace(report, inconsistencies=(*report.inconsistencies, inconsistency))
        return report

    def _start_session(self, interface: Interface, environment: TrialEnvironment) -> RunnerSession:
        is_batch = interface is Interface.BATCH
        command = (
            [str(self.runner), "batch", "--jobs", "2"] if is_batch else [str(self._library_driver)]
        )
        return RunnerSession(environment, [*self.prefix, *command])

    def _encode_request(self, request: RunRequest, request_id: int) -> bytes:
        if request.interface is Interface.BATCH:
            line = json.dumps(
                {"id": request_id, "argv": request.argv, **self._build_settings(request)}
            )
            return line.encode() + b"\n"
        pairs = [
            ("id", str(request_id)),
            *self._build_option_pairs(request),
            *(("arg", argument) for argument in request.argv),
        ]
        return b"".join(os.fsencode(f"{name}={value}\0") for name, value in pairs) + b"\0"
