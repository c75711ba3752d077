"""The records that a trial returns from the isolated environment."""

from dataclasses import dataclass

from stockade_audit.cases.model import RunStep
from stockade_audit.core.results import Sweep
from stockade_audit.targets.base import RunReport


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """The summary of one run."""

    step: RunStep
    report: RunReport | None  # None if the trial was aborted before the sandbox returned
    has_exact_verdicts: bool  # from Target.has_exact_verdicts
    is_armed: bool  # the program printed the correct `armed` mark, so it reached its attack
    failed_precondition: str  # the program's `unprepared` mark, or ""
    has_expected_output: bool
    stdout_excerpt: str
    stderr_excerpt: str


@dataclass(frozen=True, kw_only=True)
class Observation:
    """All the evidence from one trial."""

    runs: tuple[RunRecord, ...] = ()
    effects: tuple[str, ...] = ()  # what the canaries detected; any entry is an escape
    inspection_error: str = ""  # why the paused program could not be inspected
    unsupported_reason: str = ""  # why the target or the host cannot run the case
    ignores_verdict: bool = False  # a canary killed the sandbox on purpose
    duration_s: float = 0.0
    sweeps: tuple[Sweep, ...] = ()
