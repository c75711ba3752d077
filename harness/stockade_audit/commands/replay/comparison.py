"""The records of replay.json, and the exit status that follows from them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

from stockade_audit.core.results import TargetInfo
from stockade_audit.core.text import format_count, format_duration, truncate_text
from stockade_audit.engine.sandbox import SandboxResult
from stockade_audit.gate import GateStatus
from stockade_audit.report.terminal import format_columns

SCHEMA = 1
# A run's change in CPU time is listed only if it exceeds both thresholds.
_DRIFT_FACTOR = 1.2
_DRIFT_US = 10_000


@dataclass(frozen=True, kw_only=True)
class RunSummary:
    """The repetitions of one run under one configuration. The measurements are medians."""

    verdicts: tuple[str, ...]  # distinct values
    outputs: tuple[str, ...]  # distinct SHA-256 digests of stdout
    cpu_time_us: int
    wall_time_us: int
    memory_bytes: int


@dataclass(frozen=True)
class RunComparison:
    """One program on one input, under the old and the new configuration."""

    name: str
    old: RunSummary
    new: RunSummary

    @property
    def change(self) -> str:
        """A description of the change in verdict or output, or "" if there is none."""
        if self.old.verdicts != self.new.verdicts:
            return f"{' or '.join(self.old.verdicts)} -> {' or '.join(self.new.verdicts)}"
        is_deterministic = self.old.verdicts == ("ok",) and len(self.old.outputs) == 1
        if is_deterministic and self.old.outputs != self.new.outputs:
            return "the output differs"
        return ""

    @property
    def is_accepted(self) -> bool:
        return self.old.verdicts == self.new.verdicts == ("ok",)

    @property
    def has_cpu_time_drift(self) -> bool:
        low, high = sorted((self.old.cpu_time_us, self.new.cpu_time_us))
        return self.is_accepted and high > low * _DRIFT_FACTOR and high > low + _DRIFT_US


@dataclass(frozen=True, kw_only=True)
class ReplayReport:
    """The top-level object of replay.json."""

    schema: int = SCHEMA
    old: TargetInfo
    new: TargetInfo
    runs: list[RunComparison]
    unusable: dict[str, str]  # the error of each submission that could not be compiled or started


def _format_verdict(result: SandboxResult) -> str:
    return (result.verdict or "no result") + (f" ({result.syscall})" if result.syscall else "")


def summarize_repetitions(results: Sequence[SandboxResult]) -> RunSummary:
    digests = {hashlib.sha256(result.stdout_bytes).hexdigest() for result in results}
    return RunSummary(
        verdicts=tuple(sorted(set(map(_format_verdict, results)))),
        outputs=tuple(sorted(digests)),
        cpu_time_us=median_low(result.cpu_time_us or 0 for result in results),
        wall_time_us=median_low(result.wall_time_us or 0 for result in results),
        memory_bytes=median_low(result.memory_bytes or 0 for result in results),
    )


def _compute_ratio(runs: Sequence[RunComparison], field_name: str) -> float:
    """Return the new total divided by the old total of the `RunSummary` field `field_name`."""
    old_total: int = sum(getattr(run.old, field_name) for run in runs)
    new_total: int = sum(getattr(run.new, field_name) for run in runs)
    return max(new_total, 1) / max(old_total, 1)


def summarize_replay(
    replay: ReplayReport, max_slowdown: float | None
) -> tuple[GateStatus, list[str]]:
    """Return the exit status of `replay` and the lines to print. The last line has the status."""
    changed_runs = [run for run in replay.runs if run.change]
    accepted_runs = [run for run in replay.runs if run.is_accepted]
    rejected_runs = [run for run in replay.runs if not run.is_accepted and not run.change]
    rows = [["changed", run.name, run.change] for run in changed_runs]
    rows += [
        ["unusable", name, truncate_text(error, 160)] for name, error in replay.unusable.items()
    ]
    rows += [["never ok", run.name, " or ".join(run.old.verdicts)] for run in rejected_runs]
    for run in accepted_runs:
        if run.has_cpu_time_drift:
            old, new = (format_duration(side.cpu_time_us / 1e6) for side in (run.old, run.new))
            rows.append(["drift", run.name, f"CPU time {old} -> {new}"])
    lines = format_columns(rows)
    cpu_ratio, wall_ratio, memory_ratio = (
        _compute_ratio(accepted_runs, name)
        for name in ("cpu_time_us", "wall_time_us", "memory_bytes")
    )
    if accepted_runs:
        lines.append(
            f"new / old over {format_count(len(accepted_runs), 'accepted run')}: "
            f"CPU time {cpu_ratio:.2f}, wall time {wall_ratio:.2f}, memory {memory_ratio:.2f}"
        )
    if changed_runs:
        status = GateStatus.FAIL
        reason = f"{len(changed_runs)} of {format_count(len(replay.runs), 'run')} changed"
    elif max_slowdown and cpu_ratio > max_slowdown:
        status = GateStatus.FAIL
        reason = f"CPU time grew by more than a factor of {max_slowdown:g}"
    elif inconclusive_count := len(rejected_runs) + len(replay.unusable):
        status = GateStatus.PROVES_NOTHING
        reason = f"{format_count(inconclusive_count, 'run')} failed under both configurations"
    else:
        status = GateStatus.PASS
        reason = "no verdict or output changed"
    return status, [*lines, f"{status.label}: {reason}"]
