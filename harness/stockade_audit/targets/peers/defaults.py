"""Gives a peer the limits and runtime options of Stockade's profile, for a fair comparison."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stockade_audit.core import paths
from stockade_audit.core.limits import MIB
from stockade_audit.seccomp.runner_filters import run_profile_command
from stockade_audit.targets.base import RunRequest
from stockade_audit.targets.stockade import BUILT_IN_PROFILES

_STANDARD_PATH = "/usr/local/bin:/usr/bin:/bin"
_VARIABLE = re.compile(r"\$\{(memory_mib|stack_kib)(?:-(\d+))?\}")


@dataclass(frozen=True, kw_only=True)
class ResolvedLimits:
    """Limits with every default filled in. Times are in microseconds and sizes in bytes."""

    cpu_time: int
    wall_time: int
    memory: int
    stack: int
    output: int
    processes: int
    scratch: int

    def expand_variables(self, text: str) -> str:
        """Expand the profile variables in `text`, as docs/profiles.md specifies."""

        def evaluate_variable(match: re.Match[str]) -> str:
            limit = self.memory // MIB if match[1] == "memory_mib" else self.stack // 1024
            return str(limit - min(int(match[2] or 0), limit // 2))

        return _VARIABLE.sub(evaluate_variable, text).replace("${toolchain_path}", _STANDARD_PATH)


class PeerDefaults:
    """The settings of Stockade's built-in profiles."""

    def __init__(self) -> None:
        runner = paths.find_program("stockade")
        self._profiles: dict[str, Any] = {
            name: json.loads(run_profile_command(runner, "show", name, "--json"))
            for name in BUILT_IN_PROFILES
        }

    def resolve_limits(self, request: RunRequest) -> ResolvedLimits:
        """Return the limits of `request`, with defaults from its profile."""
        limits = self._profiles[request.profile]["limits"]
        defaults = {re.sub("_(us|bytes)$", "", key): value for key, value in limits.items()}
        return ResolvedLimits(**(defaults | request.limits.to_dict()))

    def complete_request(self, request: RunRequest) -> RunRequest:
        """Return `request` with its profile's environment variables and interpreter options."""
        profile, expand_variables = (
            self._profiles[request.profile],
            self.resolve_limits(request).expand_variables,
        )
        program, *arguments = request.argv
        options = map(expand_variables, profile["arguments"].get(Path(program).name, ()))
        env = {key: expand_variables(value) for key, value in profile["env"].items()}
        return replace(request, argv=(program, *options, *arguments), env=env | dict(request.env))
