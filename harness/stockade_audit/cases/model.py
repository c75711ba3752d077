"""The parsed declaration of a case. docs/writing-a-case.md describes each key."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from stockade_audit.core.limits import Limits
from stockade_audit.core.results import BENIGN, CheckKind

# Canary kinds whose evidence is the program's own output, not an externally observed effect.
SELF_REPORTED_CANARIES = frozenset({"witness", "probe"})
VERDICTS = (
    "cancelled",
    "sandbox-error",
    "forbidden-syscall",
    "memory-limit",
    "output-limit",
    "cpu-time-limit",
    "wall-time-limit",
    "runtime-error",
    "ok",
)


class RunMode(StrEnum):
    """Whether the program runs once, twice in sequence, or twice concurrently."""

    ONCE = "once"
    SEQUENCE = "sequence"
    TOGETHER = "together"


@dataclass(frozen=True)
class CanarySpec:
    """A canary's kind and its unparsed options."""

    kind: str
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class StreamContent:
    """Input or expected output: the text `repeat`, `times` times, or only its SHA-256."""

    repeat: str = ""
    times: int = 1
    sha256: str = ""

    def to_bytes(self) -> bytes:
        return self.repeat.encode() * self.times

    def matches_bytes(self, data: bytes) -> bool:
        if self.sha256:
            return hashlib.sha256(data).hexdigest() == self.sha256.lower()
        return data == self.to_bytes()


@dataclass(frozen=True, kw_only=True)
class ExpectedReport:
    """The values that the sandbox must report besides the verdict. Ranges are inclusive."""

    syscall: tuple[str, ...] = ()
    exit_code: int | None = None
    signal: int | None = None
    limits_hit: tuple[str, ...] = ()
    memory: tuple[int, int] | None = None
    cpu_time: tuple[int, int] | None = None


@dataclass(frozen=True, kw_only=True)
class RunStep:
    """One run of the program."""

    role: str  # "only", "first" or "second"
    profile: str
    limits: Limits
    expect: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Case:
    name: str  # "<category>/<file name without its suffix>"
    category: str
    path: Path
    source: str
    hash: str
    language: str
    title: str
    steps: tuple[RunStep, ...]
    threat: str = ""
    reference: str = ""
    technique: str = ""
    canaries: tuple[CanarySpec, ...] = ()
    layers: tuple[str, ...] = ()
    tier: str = "quick"
    needs: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    stdin: StreamContent = StreamContent()
    stdout: StreamContent | None = None
    expected_report: ExpectedReport = ExpectedReport()
    runs: RunMode = RunMode.ONCE
    targets: tuple[str, ...] = ()

    @property
    def is_hostile(self) -> bool:
        return self.category != BENIGN

    @property
    def is_forbidden_call(self) -> bool:
        return any("forbidden-syscall" in step.expect for step in self.steps)

    @property
    def is_self_reported(self) -> bool:
        return any(canary.kind in SELF_REPORTED_CANARIES for canary in self.canaries)

    @property
    def kind(self) -> CheckKind:
        """Inspections and sweeps are written as cases, but counted separately."""
        return (
            CheckKind(self.category)
            if self.category in (CheckKind.INSPECTION, CheckKind.SWEEP)
            else CheckKind.CASE
        )
