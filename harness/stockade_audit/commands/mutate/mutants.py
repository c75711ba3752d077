"""A mutant, and the target adapter that applies it to each run.

The adapter hides the mutation from the rest of the harness, and the run's result still lists every
layer. Only a case's or an inspection's evidence can therefore detect it.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from stockade_audit.commands.mutate.records import MutantGroup
from stockade_audit.core import paths
from stockade_audit.engine.plan import PlannedCheck
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.base import RunReport, RunRequest
from stockade_audit.targets.stockade import StockadeTarget

# harness/native/inject/main.c describes these.
type InjectionMode = Literal["list", "skip", "fail"]


@dataclass(frozen=True, kw_only=True)
class MutantTarget(StockadeTarget):
    """Stockade with one layer disabled, one limit removed, a changed profile or an injection."""

    disabled_layer: str = ""
    removed_limit: str = ""
    default_only: bool = False  # do not change requests that set `without`, or that limit

    def has_exact_verdicts(self, request: RunRequest) -> bool:
        """A mutated profile must give the same verdicts as the built-in one."""
        return True

    def run_program(self, request: RunRequest, environment: TrialEnvironment) -> RunReport:
        if self.disabled_layer and not (self.default_only and request.without):
            request = replace(request, without=request.without | {self.disabled_layer})
        return super().run_program(request, environment)

    def _build_settings(self, request: RunRequest) -> dict[str, Any]:
        settings = super()._build_settings(request)
        if self.removed_limit and not (self.default_only and self.removed_limit in settings):
            settings[self.removed_limit] = "none"
        return settings

    def can_affect(self, check: PlannedCheck) -> bool:
        """Return whether the mutation can change any run of `check`."""
        steps = check.case.steps
        if self.disabled_layer and self.default_only:
            return not check.without
        if self.disabled_layer:
            return self.disabled_layer not in check.without
        if self.removed_limit and self.default_only:
            return any(self.removed_limit not in step.limits.to_dict() for step in steps)
        return not self.profiles or any(step.profile in self.profiles for step in steps)

    def add_injector(self, log_path: Path, mode: InjectionMode, call_name: str) -> MutantTarget:
        """Return a copy whose runner runs under stockade-inject, which writes to `log_path`."""
        injector = paths.find_program("stockade-inject")
        return replace(self, prefix=(str(injector), str(log_path), mode, call_name))


def read_injector_log(log_path: Path) -> tuple[str, ...]:
    """Return the lines of `log_path`, or none if the injector did not create it."""
    return tuple(log_path.read_text().splitlines()) if log_path.exists() else ()


@dataclass(frozen=True, kw_only=True)
class Mutant:
    name: str
    group: MutantGroup
    target: MutantTarget
    family: str  # a check that catches one mutant of a family often catches the others
    keywords: tuple[str, ...] = ()  # likely to occur in a case that catches it
    call_name: str = ""  # the set-up call to skip or fail, as stockade-inject names it
    profile_error: str = ""  # the runner's message, if it rejects the mutated profile

    @property
    def injection_mode(self) -> InjectionMode:
        return "fail" if self.group is MutantGroup.FAULT else "skip"
