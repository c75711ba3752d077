"""The records of bench.json, from which every report is generated. Field names are JSON keys."""

from dataclasses import dataclass, field
from enum import StrEnum

from stockade_audit.core.results import HostInfo, TargetInfo

SCHEMA = 1


class TargetStatus(StrEnum):
    MET = "met"
    MISSED = "missed"
    UNDECIDED = "undecided"  # the estimate is within the bound, but its interval is not
    NOT_MEASURED = "not measured"


@dataclass(frozen=True, kw_only=True)
class PerformanceTarget:
    """A required `bound` on a measurement, and optionally a stricter `goal`."""

    measure: str  # a description of what is measured
    figure: str  # the measured value and its confidence interval
    bound: str
    status: TargetStatus
    goal: str = ""
    goal_status: TargetStatus | None = None


@dataclass(frozen=True)
class BenchmarkTable:
    caption: str
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Distribution:
    caption: str
    unit: str
    samples: dict[str, list[list[float]]]  # by subject name; one list for each round


@dataclass(kw_only=True)
class ScenarioSection:
    """The results of one scenario."""

    name: str
    title: str
    tables: list[BenchmarkTable] = field(default_factory=list)
    distributions: list[Distribution] = field(default_factory=list)
    targets: list[PerformanceTarget] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was skipped, and why
    failures: list[str] = field(default_factory=list)  # runs with a wrong verdict or output
    duration_s: float = 0.0


@dataclass(frozen=True, kw_only=True)
class BenchmarkReport:
    schema: int = SCHEMA
    version: str
    command: str
    started: str
    host: HostInfo
    busy_cores: float  # the unrelated load immediately before the benchmark
    contenders: list[TargetInfo]  # the subjects
    sections: list[ScenarioSection]

    @property
    def failures(self) -> list[str]:
        """The failures of all sections, each prefixed with its section's name."""
        return [
            f"{section.name}: {failure}"
            for section in self.sections
            for failure in section.failures
        ]
