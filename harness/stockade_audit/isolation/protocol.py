"""The messages between an IsolatedEnvironment and its server."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


class IsolationError(Exception):
    """A job returned no value: it raised an exception, was killed or timed out."""


@dataclass(frozen=True, kw_only=True)
class ResourceLimits:
    """Limits on all processes of an isolated environment together. Files count as memory."""

    memory: int = 3 << 30
    processes: int = 2048
    disk: int = 1 << 30


@dataclass(frozen=True, kw_only=True)
class Job:
    """A request to call `function(trial_environment, *arguments)`."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    timeout_s: float
    writable: tuple[Path, ...]


@dataclass(frozen=True)
class JobResponse:
    """The job's return value, or the exception that the client raises."""

    value: Any = None
    error: Exception | None = None
