"""The base classes and helper functions of the peers' adapters."""

import secrets
import shutil
import signal
import subprocess
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path

from stockade_audit.cases.model import SELF_REPORTED_CANARIES, Case
from stockade_audit.core.errors import UsageError
from stockade_audit.core.results import TargetInfo
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.base import RunReport, RunRequest, Target, hash_file, read_result_file
from stockade_audit.targets.peers.defaults import PeerDefaults, ResolvedLimits

# The groups of externally observed canary kinds that a peer can claim to stop.
LIMIT_CANARIES = frozenset({"memory", "cpu-time", "wall-time", "output", "processes"})
BOUNDARY_CANARIES = frozenset(
    {"guarded-file", "listener", "victim", "ipc", "supervisor", "forged-result"}
)
SECRET_CANARIES = frozenset({"secret-file", "secret-name", "environment"})
RESIDUE_CANARIES = frozenset({"survivors", "message", "descriptor", "terminal"})


@dataclass(frozen=True, kw_only=True)
class LaunchCommand:
    """A repeatable command. Each execution is one run of the request."""

    argv: list[str]
    inherits_streams: bool  # if False, the command's standard output is the peer's result


def allocate_uid_range(environment: TrialEnvironment) -> int:
    """Return the first of this trial's 1000 uids.

    RLIMIT_NPROC counts processes by uid, so concurrent trials must not share one.
    """
    return environment.get_or_create(
        allocate_uid_range, lambda: 0x60000000 + secrets.randbelow(100_000) * 1000
    )


def format_variables(request: RunRequest) -> list[str]:
    return [f"{key}={value}" for key, value in request.env.items()]


def list_submission_files(request: RunRequest) -> tuple[Path, ...]:
    """Return the script or classes of `request`, else its executable unless that is in /usr."""
    program = Path(request.argv[0])
    return request.program_files or (() if program.is_relative_to("/usr") else (program,))


def list_runtime_paths(request: RunRequest) -> list[Path]:
    """Return the paths outside /usr that the language runtime of `request` needs."""
    paths = [] if request.profile == "native" else [Path("/etc/alternatives")]
    if request.language == "java":
        paths += Path("/etc").glob("java-*")
    interpreter = Path(request.argv[0]).resolve()
    if request.program_files and not interpreter.is_relative_to("/usr"):
        paths.append(interpreter.parent.parent)
    return [path for path in dict.fromkeys((*paths, *request.toolchain_paths)) if path.exists()]


def get_signal_verdict(number: int) -> str:
    """Return the verdict that a judge gives a program killed by the signal `number`."""
    verdicts = {
        signal.SIGSYS.value: "forbidden-syscall",
        signal.SIGXFSZ.value: "output-limit",
        signal.SIGXCPU.value: "cpu-time-limit",
    }
    return verdicts.get(number, "runtime-error")


def find_peer_program(
    name: str, explicit_path: Path | None, default_path: str, description: str
) -> Path:
    """Return the program of the peer `name`: `explicit_path` if given, else `default_path`."""
    path = shutil.which(explicit_path.absolute() if explicit_path else default_path)
    if not path:
        raise UsageError(
            f"{name} is not installed: {explicit_path or default_path} is not an executable file; "
            f"install it, and give the path of {description} as {name}=PATH"
        )
    return Path(path).resolve()


def query_program(program: Path, *arguments: str) -> str:
    """Run `program` with `arguments` such as --version, and return all of its output."""
    try:
        completed = subprocess.run(
            [program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UsageError(f"cannot run {program}: {error}") from error
    return (completed.stdout + completed.stderr).decode(errors="replace")


def build_target_info(
    name: str, program: Path, version: str, configuration: dict[str, str]
) -> TargetInfo:
    digest = hash_file(program)
    return TargetInfo(name=name, version=version, configuration=configuration, runner_hash=digest)


class PeerTarget(Target):
    default_path: str  # the program's path or name in a standard installation
    program_description: str  # for error messages
    claimed_canaries: frozenset[str]  # the canary kinds that its documentation covers
    filters_syscalls = False

    def __init__(self, installation: Path | None) -> None:
        self.program = find_peer_program(
            self.name, installation, self.default_path, self.program_description
        )
        self.defaults = PeerDefaults()

    def claims_to_stop(self, case: Case) -> bool:
        """Return True only if the peer's documentation covers every canary of `case`."""
        are_canaries_claimed = {
            canary.kind for canary in case.canaries
        } - SELF_REPORTED_CANARIES <= self.claimed_canaries
        is_filtered = self.filters_syscalls and case.is_forbidden_call
        return are_canaries_claimed and (is_filtered or not case.is_self_reported)

    def get_cli_options(self) -> list[str]:
        return ["--target", f"{self.name}={self.program}"]

    def require_identity(self, is_identified: object, output: str) -> None:
        """Raise UsageError, quoting the program's `output`, unless `is_identified`."""
        if not is_identified:
            raise UsageError(
                f"{self.program} is not {self.program_description}: it printed {output[:100]!r}"
            )


class CommandPeerTarget(PeerTarget):
    """A peer that takes one command for each run, which the benchmark can also time."""

    reports_usage = True  # whether its result includes CPU time and memory

    def prepare_launch(self, request: RunRequest, environment: TrialEnvironment) -> LaunchCommand:
        return self.set_up_submission(
            self.defaults.complete_request(request),
            self.defaults.resolve_limits(request),
            environment,
        )

    @abstractmethod
    def set_up_submission(
        self, request: RunRequest, limits: ResolvedLimits, environment: TrialEnvironment
    ) -> LaunchCommand:
        """Do a judge's per-submission set-up, and return the command for each run."""

    @staticmethod
    @abstractmethod
    def parse_result(result: str) -> RunReport:
        """Parse the peer's `result`. If it is malformed, the report's verdict is None."""

    def run_program(self, request: RunRequest, environment: TrialEnvironment) -> RunReport:
        launch = self.prepare_launch(request, environment)
        if not launch.inherits_streams:
            return self.parse_result(
                environment.run_command(launch.argv, cwd=request.workdir).stdout
            )
        environment.run_command(
            launch.argv, stdin=request.stdin, stdout=request.stdout, stderr=request.stderr
        )
        return self.parse_result(read_result_file(request.result_file))
