"""Runs the workload under a draft profile: extends the draft until it works, then minimises it."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stockade_audit.commands.learn.draft import DraftProfile
from stockade_audit.commands.learn.grants import Grant, SyscallGrant
from stockade_audit.core.errors import UsageError
from stockade_audit.seccomp.abi import Syscall, get_native_abi
from stockade_audit.seccomp.profile_settings import ProfileSettings
from stockade_audit.targets.base import hash_file

_MAX_REPAIRS = 30
_LIMIT_GROWTH_FACTOR = 4
_MAX_INCREASES_PER_LIMIT = 2
_STDERR_TAIL_BYTES = 300


class WorkloadFailedError(Exception):
    """The workload fails under `draft`. The message gives the verdict and its cause."""

    def __init__(self, message: str, draft: DraftProfile) -> None:
        super().__init__(message)
        self.draft = draft


@dataclass(frozen=True)
class _WorkloadRun:
    result: dict[str, Any]  # the runner's JSON result
    stdout_hash: str
    last_stderr_line: str

    @property
    def is_ok(self) -> bool:
        return bool(self.result["verdict"] == "ok")


@dataclass(frozen=True)
class ConfinedWorkload:
    runner: Path
    argv: Sequence[str]
    run_options: Sequence[str]  # for `stockade run`
    temporary_directory: Path
    stdin: Path

    def repair_draft(self, draft: DraftProfile, base: ProfileSettings) -> DraftProfile:
        """Allow calls and raise limits until the verdict is ok, or raise WorkloadFailedError.

        The trace does not suffice: refused calls and other file systems change the code path.
        """
        for _ in range(_MAX_REPAIRS):
            run = self._run_workload(draft)
            if run.is_ok:
                return draft
            repaired = _allow_violation(draft, run) or _raise_limit(draft, run, base)
            if repaired is None:
                break
            draft = repaired
        cause = run.result.get("error") or run.last_stderr_line
        raise WorkloadFailedError(f"{run.result['verdict']}{cause and f' ({cause})'}", draft)

    def compute_stdout_hash(self, draft: DraftProfile) -> str:
        return self._run_workload(draft).stdout_hash

    def minimize_draft(self, draft: DraftProfile, expected_hash: str | None) -> DraftProfile:
        """Remove each grant that affects neither the verdict nor, unless None, `expected_hash`."""

        def is_sufficient(grants: Sequence[Grant]) -> bool:
            run = self._run_workload(replace(draft, grants=tuple(grants)))
            return run.is_ok and expected_hash in (None, run.stdout_hash)

        required: list[Grant] = []
        candidates = list(draft.grants)
        drop_count = len(candidates)
        while candidates:
            if is_sufficient(required + candidates[drop_count:]):
                candidates, drop_count = candidates[drop_count:], drop_count * 2
            elif min(drop_count, len(candidates)) > 1:
                drop_count = min(drop_count, len(candidates)) // 2
            else:
                required.append(candidates.pop(0))
        return replace(draft, grants=tuple(required))

    def _run_workload(self, draft: DraftProfile) -> _WorkloadRun:
        profile, stdout, stderr = (
            self.temporary_directory / name for name in ("draft.yaml", "out", "err")
        )
        profile.write_text(draft.to_yaml(), encoding="utf-8")
        for stream in (stdout, stderr):
            stream.write_bytes(b"")
        options = [f"--stdin={self.stdin}", f"--stdout={stdout}", f"--stderr={stderr}"]
        options += ["--result=-", *self.run_options]
        process = subprocess.run(
            [self.runner, "run", "--profile", profile, *options, "--", *self.argv],
            capture_output=True,
            text=True,
            errors="replace",
        )
        try:
            result = json.loads(process.stdout)
        except ValueError as error:
            raise UsageError(f"cannot run the draft: {process.stderr.strip()}") from error
        stderr_tail = stderr.read_bytes()[-_STDERR_TAIL_BYTES:].decode(errors="replace")
        lines = stderr_tail.strip().splitlines()
        return _WorkloadRun(result, hash_file(stdout), lines[-1] if lines else "")


def _allow_violation(draft: DraftProfile, run: _WorkloadRun) -> DraftProfile | None:
    """Return `draft` with the forbidden call of `run` allowed, or None if that cannot help."""
    violation, abi = run.result.get("violation"), get_native_abi()
    if not violation or violation["arch"] != abi.name:
        return None
    name = violation["syscall"]
    if name not in abi.syscall_numbers:
        return None
    if name in draft.killed_calls:
        killed_calls = tuple(other for other in draft.killed_calls if other != name)
        return replace(draft, killed_calls=killed_calls)
    args = tuple(int(str(value), 0) for value in violation["args"])
    grant = SyscallGrant.from_call(name, Syscall(abi.arch, abi.syscall_numbers[name], args))
    return None if grant in draft.grants else replace(draft, grants=(*draft.grants, grant))


def _raise_limit(
    draft: DraftProfile, run: _WorkloadRun, base: ProfileSettings
) -> DraftProfile | None:
    """Return `draft` with one limit that `run` hit raised, or None if none may be raised."""
    for name in (limit.replace("-", "_") for limit in run.result.get("limits_hit", ())):
        if base_value := base.limits.get(name):
            new_value = draft.limits.get(name, base_value) * _LIMIT_GROWTH_FACTOR
            if new_value <= base_value * _LIMIT_GROWTH_FACTOR**_MAX_INCREASES_PER_LIMIT:
                return replace(draft, limits={**draft.limits, name: new_value})
    return None
