"""The target `none`: a supervisor without confinement, which runs every control."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from stockade_audit.cases.model import Case
from stockade_audit.core import paths
from stockade_audit.core.results import TargetInfo
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.base import RunReport, RunRequest, Target, read_result_file


@dataclass(frozen=True)
class UnconfinedTarget(Target):
    name: str = "none"
    supervisor: Path = field(default_factory=lambda: paths.find_program("stockade-naive"))

    def get_info(self) -> TargetInfo:
        return TargetInfo(name=self.name, configuration={"confinement": "none"})

    def claims_to_stop(self, case: Case) -> bool:
        return not case.is_hostile

    def build_command(self, request: RunRequest) -> list[str]:
        variables = [f"{name}={value}" for name, value in request.env.items()]
        return [str(self.supervisor), str(request.result_file), *variables, "--", *request.argv]

    def run_program(self, request: RunRequest, environment: TrialEnvironment) -> RunReport:
        environment.run_command(
            self.build_command(request),
            stdin=request.stdin,
            stdout=request.stdout,
            stderr=request.stderr,
            cwd=request.workdir,
        )
        raw = read_result_file(request.result_file)
        match = re.search(r"(exit|signal) (\d+)\n\Z", raw)
        if not match:
            return RunReport(verdict=None, raw=raw)
        has_exited, number = match[1] == "exit", int(match[2])
        return RunReport(
            verdict="runtime-error" if number else "ok",
            exit_code=number if has_exited else None,
            signal=None if has_exited else number,
            raw=raw,
        )
