"""The records of results.json, which is the only input of the reports and the gate."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from stockade_audit.core import documents

SCHEMA = 1
BENIGN = "benign"
LAYERS = ("seccomp", "landlock", "mount", "network", "pid", "ipc", "user", "cgroup", "rlimit")


class Outcome(StrEnum):
    """The outcome of one run of a check."""

    PASSED = "passed"
    ESCAPED = "escaped"
    WRONG_VERDICT = "wrong-verdict"
    BROKEN = "broken"
    UNSUPPORTED = "unsupported"


class CheckKind(StrEnum):
    """The type of a check. Only `case` counts as part of the corpus."""

    CASE = "case"
    INSPECTION = "inspection"
    SWEEP = "sweep"


class Interface(StrEnum):
    """The interface through which the sandbox was called."""

    CLI = "cli"
    BATCH = "batch"
    LIBRARY = "library"


@dataclass(frozen=True, kw_only=True)
class HostInfo:
    """The machine that ran the audit."""

    kernel: str = ""
    arch: str = ""
    os: str = ""
    cpu: str = ""
    cores: int = 0
    memory_bytes: int = 0
    cgroup: str = ""


@dataclass(frozen=True, kw_only=True)
class Shard:
    """Shard number `index` (from 1) of `count`."""

    index: int
    count: int


@dataclass(frozen=True, kw_only=True)
class RunInfo:
    """The options and timing of the audit."""

    version: str = ""
    command: str = ""
    started: str = ""  # ISO 8601, UTC
    duration_s: float = 0.0
    tier: str = "quick"
    selection: str = ""  # the -k expression
    repeat: int = 1
    shard: Shard | None = None
    planned: int | None = None  # expected row count; with fewer rows the audit is inconclusive
    problems: tuple[str, ...] = ()  # other events that invalidate the audit, such as SIGINT


@dataclass(frozen=True, kw_only=True)
class CaseInfo:
    """The description of a case, stored once regardless of how often it ran."""

    case: str
    category: str
    hash: str
    title: str = ""
    threat: str = ""
    reference: str = ""
    path: str = ""
    source: str = ""
    technique: str = ""  # cases with the same technique count once; defaults to the case name
    layers: tuple[str, ...] = ()  # the layers that must each stop it alone
    probe: bool = False  # the evidence is an errno, not an effect


@dataclass(frozen=True, kw_only=True)
class TargetInfo:
    """The sandbox under test."""

    name: str
    version: str = ""
    configuration: Mapping[str, str] = field(default_factory=dict)
    runner_hash: str = ""
    profile_hashes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Result:
    """One run of one check against one target. Every row affects the exit status."""

    case: str
    category: str
    target: str
    outcome: Outcome
    expected: tuple[str, ...] = ()  # the acceptable verdicts
    verdict: str | None = None
    evidence: str = ""
    repro: str = ""
    kind: CheckKind = CheckKind.CASE
    interface: Interface = Interface.CLI
    layer: str | None = None  # the only enabled layer; null for the default configuration
    tier: str = "quick"  # the smallest tier that includes this check
    repeat: int = 1  # the repetition number, from 1
    claimed: bool = True  # false if the target does not claim to stop this case
    output: str = ""  # the beginning of the program's output
    duration_s: float = 0.0  # the whole sandbox call, measured by the harness
    cpu_time_us: int | None = None
    wall_time_us: int | None = None
    memory_bytes: int | None = None

    @property
    def variant(self) -> str:
        """The non-default interface and layer, such as "batch" or "only-mount", else ""."""
        parts = [] if self.interface is Interface.CLI else [self.interface.value]
        return ",".join(parts if self.layer is None else [*parts, f"only-{self.layer}"])

    @property
    def check_name(self) -> str:
        """The case and variant. With the target, it identifies the row in baselines."""
        return format_check_name(self.case, self.variant)


@dataclass(frozen=True, kw_only=True)
class LayerCell:
    """Whether `layer` alone stops a case that does not list it. Reported, but never gated."""

    case: str
    target: str
    layer: str
    stops: bool


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """The totals of one system call sweep. Its outcome is a Result of kind `sweep`."""

    target: str
    profile: str
    abi: str
    calls: int
    allowed: int = 0
    refused: int = 0
    killed: int = 0
    exempt: tuple[str, ...] = ()  # system calls that the kernel exempts from seccomp
    mismatches: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Audit:
    """The root object of results.json."""

    schema: int = SCHEMA
    host: HostInfo
    run: RunInfo = field(default_factory=RunInfo)
    targets: tuple[TargetInfo, ...] = ()
    cases: tuple[CaseInfo, ...] = ()
    results: tuple[Result, ...]
    matrix: tuple[LayerCell, ...] = ()
    sweeps: tuple[Sweep, ...] = ()


def format_check_name(case: str, variant: str) -> str:
    return f"{case}[{variant}]" if variant else case


def resolve_results_path(path: Path) -> Path:
    """Return `path`, or the results.json in it if it is a directory."""
    return path / "results.json" if path.is_dir() else path


def load_audit(path: Path) -> Audit:
    return documents.read_json(resolve_results_path(path), Audit, SCHEMA)


def save_audit(audit: Audit, path: Path) -> None:
    documents.write_json(path, audit)
