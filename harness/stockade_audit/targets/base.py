"""The adapter interface, which is the harness's only access to a sandbox.

A target is pickled into the isolated environment, where `run_program` is called as root with a new
`TrialEnvironment`. For two concurrent runs it is called from two threads.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from stockade_audit.cases.model import Case
from stockade_audit.core.limits import Limits
from stockade_audit.core.results import Interface, TargetInfo
from stockade_audit.isolation.trial_environment import TrialEnvironment

MAX_RESULT_BYTES = 1 << 20


class CannotRunError(Exception):
    """The sandbox cannot express this run, so the case's outcome is `unsupported`."""


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """One program to run. The three stream paths exist, and may be FIFOs."""

    argv: tuple[str, ...]  # argv[0] is absolute: the program, or its interpreter
    stdin: Path
    stdout: Path
    stderr: Path
    result_file: Path  # an unused path, for a sandbox that writes its result to a file
    workdir: Path  # empty and world-writable, for a sandbox without scratch space
    limits: Limits = field(default_factory=Limits)
    profile: str = "native"
    env: Mapping[str, str] = field(default_factory=dict)
    program_files: tuple[Path, ...] = ()  # the script or classes that the interpreter reads
    toolchain_paths: tuple[Path, ...] = ()  # outside /usr; for a sandbox that does not find them
    read_only: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    language: str = "c"  # c, cpp, rust, go, java, python, node or shell
    source: str = ""  # the whole program as one source file, for a sandbox that compiles it itself
    args: tuple[str, ...] = ()  # the end of argv: the program's own arguments
    interactive: bool = False  # the streams are FIFOs, read while the program runs
    without: frozenset[str] = frozenset()  # a subset of Target.layers
    interface: Interface = Interface.CLI  # one of Target.interfaces


@dataclass(frozen=True, kw_only=True)
class RunReport:
    """The sandbox's result in Stockade's vocabulary. None marks a value that it does not report."""

    verdict: str | None  # None if the result is missing or unparsable
    exit_code: int | None = None
    signal: int | None = None
    cpu_time_us: int | None = None
    wall_time_us: int | None = None
    memory_bytes: int | None = None
    syscall: str | None = None
    limits_hit: tuple[str, ...] | None = None
    error: str = ""
    raw: str = ""  # the unparsed result, which canaries search for forged content
    inconsistencies: tuple[str, ...] = ()  # contradictions within the result


def read_result_file(path: Path) -> str:
    """Return the first `MAX_RESULT_BYTES` of `path`, or "" if the sandbox wrote no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(MAX_RESULT_BYTES).decode(errors="replace")


def hash_file(path: Path) -> str:
    """Return the SHA-256 of `path` in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Target(ABC):
    """A sandbox under test."""

    name: str
    #: Layers that `RunRequest.without` can disable.
    layers: tuple[str, ...] = ()
    interfaces: tuple[Interface, ...] = (Interface.CLI,)
    #: Host paths under which the sandbox may write. The rest of the host is read-only.
    writable: tuple[Path, ...] = ()
    #: The command line of every program, for a sandbox that ignores `RunRequest.argv`.
    fixed_argv: tuple[str, ...] | None = None

    @abstractmethod
    def get_info(self) -> TargetInfo:
        """Return the version and configuration. Called once, outside the isolated environment.

        Raise UsageError if the sandbox is not installed.
        """

    @abstractmethod
    def run_program(self, request: RunRequest, environment: TrialEnvironment) -> RunReport:
        """Run `request` to completion with `environment.run_command`. May raise CannotRunError."""

    def prepare_trial(self, language: str, source: str, environment: TrialEnvironment) -> None:  # noqa: B027
        """Do set-up that canaries must not measure, such as starting a database or compiling.

        May raise CannotRunError.
        """

    def find_unsupported_reason(self, case: Case) -> str | None:
        """Return a reason if `case` tests a rule that this sandbox does not have, else None."""
        return None

    def claims_to_stop(self, case: Case) -> bool:
        """Return whether the sandbox is designed to stop `case`. An escape is reported anyway."""
        return True

    def has_exact_verdicts(self, request: RunRequest) -> bool:
        """Return whether `request` uses a built-in Stockade profile, so verdicts must match."""
        return False

    def get_cli_options(self) -> list[str]:
        """Return the options of `stockade-audit run` that select this target."""
        return ["--target", self.name]
