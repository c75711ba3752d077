"""The object behind the `sandbox` fixture: runs single programs and cases on a target."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stockade_audit.cases import requirements
from stockade_audit.cases.build import CaseProgram, build_program
from stockade_audit.cases.languages import BY_SUFFIX, find_tool
from stockade_audit.cases.model import Case
from stockade_audit.core import documents
from stockade_audit.core.limits import Limits
from stockade_audit.core.results import BENIGN, Outcome
from stockade_audit.engine.executor import CheckExecutor
from stockade_audit.engine.plan import plan_checks
from stockade_audit.evidence.corpus import load_case
from stockade_audit.evidence.trial import compute_run_timeout_s, create_request
from stockade_audit.isolation.client import IsolatedEnvironment
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.base import RunReport, Target

type StrPath = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class SandboxResult(RunReport):
    """The sandbox's report, with the program's output."""

    stdout_bytes: bytes
    stderr_bytes: bytes

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode(errors="replace")


def _run_program(
    environment: TrialEnvironment,
    target: Target,
    program: CaseProgram,
    stdin: bytes,
    request_fields: dict[str, Any],
) -> SandboxResult:
    """Run `program` on `target`. Called inside the isolated environment."""
    program_files = program.copy_to(environment.directory)
    argv = (*program.build_argv(program_files), *request_fields["args"])
    request = replace(
        create_request(environment.directory / "run", argv, stdin),
        **request_fields,
        program_files=program_files if program.interpreter else (),
        source=program.source,
    )
    return SandboxResult(
        **vars(target.run_program(request, environment)),
        stdout_bytes=request.stdout.read_bytes(),
        stderr_bytes=request.stderr.read_bytes(),
    )


def _build_source_file(source: Path) -> CaseProgram:
    case = Case(
        name=source.name,
        category=BENIGN,
        path=source,
        source=documents.read_text(source),
        hash="",
        language=BY_SUFFIX[source.suffix.lower()].name,
        title=source.name,
        steps=(),
    )
    if reason := requirements.find_unmet_requirement(case):
        raise FileNotFoundError(f"{source} {reason}")
    return build_program(case)


def _find_executable(name: str) -> CaseProgram:
    """Return the program `name`. It is not copied, since it may load files relative to its path."""
    path = shutil.which(name) if "/" in name else find_tool(name)
    if not path:
        raise FileNotFoundError(f"{name} is not an executable program")
    return CaseProgram(artifact=None, interpreter=(str(Path(path).absolute()),), source="", key=0)


class Sandbox:
    """Runs each program in a new trial environment, so a test is as contained as a case."""

    def __init__(self, target: Target, isolated_environment: IsolatedEnvironment) -> None:
        self.target = target
        self._isolated_environment = isolated_environment

    def run(
        self,
        program: StrPath | Sequence[StrPath],
        *args: StrPath,
        stdin: str | bytes = b"",
        profile: StrPath = "",
        env: Mapping[str, str] | None = None,
        ro: Sequence[StrPath] = (),
        rw: Sequence[StrPath] = (),
        without: Sequence[str] = (),
        **limits: str | int,
    ) -> SandboxResult:
        """Run `program`: an executable, or a source file in any language of the corpus.

        `ro` and `rw` are host paths to expose, and `without` names layers to disable. `limits` have
        the same syntax as in a case: `cpu_time="1s"`, `memory="64M"`, `processes=8`.
        """
        command = [program] if isinstance(program, str | os.PathLike) else list(program)
        name, *arguments = (str(argument) for argument in (*command, *args))
        language = BY_SUFFIX.get(Path(name).suffix.lower())
        if unknown_layers := set(without) - set(self.target.layers):
            raise ValueError(f"{self.target.name} has no layer {min(unknown_layers)!r} to disable")
        if profile and Path(profile).is_file():
            profile = Path(profile).absolute()
        parsed_limits = Limits.from_strings(limits)
        writable = tuple(Path(path).resolve(strict=True) for path in rw)
        request_fields: dict[str, Any] = {
            "args": tuple(arguments),
            "limits": parsed_limits,
            "profile": os.fspath(profile) or (language.profile if language else "native"),
            "language": language.name if language else "c",
            "env": dict(env or {}),
            "read_only": tuple(Path(path).resolve(strict=True) for path in ro),
            "writable": writable,
            "without": frozenset(without),
        }
        return self._isolated_environment.run_function(
            _run_program,
            self.target,
            _build_source_file(Path(name).absolute()) if language else _find_executable(name),
            stdin.encode() if isinstance(stdin, str) else stdin,
            request_fields,
            timeout_s=compute_run_timeout_s(parsed_limits.wall_time),
            writable=(*self.target.writable, *writable),
        )

    def audit(self, case: StrPath) -> None:
        """Run the checks of the case file `case`. Raise AssertionError unless all of them pass."""
        __tracebackhide__ = True
        checks = plan_checks([replace(load_case(Path(case)), tier="quick")], [self.target])
        results = CheckExecutor(self._isolated_environment).run_checks(checks).results
        failures = [
            f"{result.outcome}: {result.check_name}: {result.evidence}"
            for result in results
            if result.outcome != Outcome.PASSED
        ]
        if failures or not results:
            raise AssertionError(
                "\n".join(failures) or f"{case} does not apply to the target {self.target.name}"
            )
