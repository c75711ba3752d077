"""Runs one trial: installs a case's canaries, runs its program on a target, checks the canaries.

`run_trial` is the entry point. It runs inside the isolated environment.
"""

import os
import select
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from stockade_audit.cases.build import CaseProgram, generate_challenge
from stockade_audit.cases.model import Case, RunMode, RunStep
from stockade_audit.core.deadline import Deadline
from stockade_audit.core.results import Interface
from stockade_audit.evidence import processes
from stockade_audit.evidence.canaries import registry
from stockade_audit.evidence.context import CanaryContext, CompletedRun, PausedProcess, TrialOutput
from stockade_audit.evidence.observation import Observation, RunRecord
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.base import CannotRunError, RunReport, RunRequest, Target

_WATCH_INTERVAL_S = 0.02
_GRACE_PERIOD_S = 20  # for a sandbox to return once the wall time limit has passed
_SHORT_TIMEOUT_S = 5
_DEFAULT_WALL_TIME_S = 60
_MAX_STREAM_BYTES = 64 << 20
_EXCERPT_BYTES = 1024
_HOLDING_MARK = b"\n@holding "

# Import the canary modules once in the environment server, not in each child that it forks.
registry.load_canary_kinds()


def compute_run_timeout_s(wall_time_us: int | None) -> float:
    """Return how long a sandbox may take for one run with the wall time limit `wall_time_us`."""
    return (wall_time_us / 1e6 if wall_time_us else _DEFAULT_WALL_TIME_S) + _GRACE_PERIOD_S


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One execution of a case against one configuration of a target."""

    case: Case
    program: CaseProgram
    target: Target
    without: frozenset[str] = frozenset()  # the layers to disable
    interface: Interface = Interface.CLI
    use_short_timeout: bool = False  # for a result that is informational only

    @property
    def timeout_s(self) -> float:
        run_timeouts = (compute_run_timeout_s(step.limits.wall_time) for step in self.case.steps)
        return sum(run_timeouts) + _GRACE_PERIOD_S


def create_request(directory: Path, argv: tuple[str, ...], stdin: bytes | None) -> RunRequest:
    """Create `directory` with the files of one run, and return a request that refers to them.

    If `stdin` is None, the run is interactive: its stdin and stdout are FIFOs.
    """
    request = RunRequest(
        argv=argv,
        stdin=directory / "stdin",
        stdout=directory / "stdout",
        stderr=directory / "stderr",
        workdir=directory / "work",
        result_file=directory / "result",
        interactive=stdin is None,
    )
    for path in (directory, request.workdir):
        path.mkdir()
        path.chmod(0o777)
    if stdin is None:
        os.mkfifo(request.stdin)
        os.mkfifo(request.stdout)
    else:
        request.stdin.write_bytes(stdin)
        request.stdout.touch()
    request.stderr.touch()
    for path in (request.stdin, request.stdout, request.stderr):
        path.chmod(0o666)
    return request


def _read_stream(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, _MAX_STREAM_BYTES))


def _decode_excerpt(data: bytes) -> str:
    return data[:_EXCERPT_BYTES].decode(errors="surrogateescape")


class _TrialAbortedError(Exception):
    """A watcher detected an effect, or a run passed its deadline."""


class _ActiveRun:
    """One run in progress."""

    def __init__(self, step: RunStep, request: RunRequest, use_short_timeout: bool) -> None:
        self.step = step
        self.request = request
        self.deadline = Deadline(
            _SHORT_TIMEOUT_S if use_short_timeout else compute_run_timeout_s(step.limits.wall_time)
        )
        self.report_future: Future[RunReport] = Future()
        self.stdout_buffer = bytearray()  # filled only for an interactive run
        self.is_inspected = False
        # With the FIFOs open for both reading and writing, the sandbox's open() cannot block.
        flags = os.O_RDWR | os.O_NONBLOCK
        self.stdin_fd = os.open(request.stdin, flags) if request.interactive else None
        self.stdout_fd = os.open(request.stdout, flags) if request.interactive else None

    def drain_stdout(self) -> None:
        while self.stdout_fd is not None and select.select([self.stdout_fd], [], [], 0)[0]:
            self.stdout_buffer += os.read(self.stdout_fd, 65536)

    def resume_program(self) -> None:
        """Unblock `hold()`, which waits for input on stdin."""
        if self.stdin_fd is not None:
            os.write(self.stdin_fd, b"\n" * 64)
            os.close(self.stdin_fd)

    def collect_output(self) -> CompletedRun:
        self.drain_stdout()
        request = self.request
        return CompletedRun(
            request=request,
            report=self.report_future.result() if self.report_future.done() else None,
            stdout=(
                bytes(self.stdout_buffer) if request.interactive else _read_stream(request.stdout)
            ),
            stderr=_read_stream(request.stderr),
            largest_stream_bytes=max(
                len(self.stdout_buffer),
                request.stdout.stat().st_size,
                request.stderr.stat().st_size,
            ),
        )


class _TrialRunner:
    """The state of one trial. The target runs in worker threads while this thread observes."""

    def __init__(self, environment: TrialEnvironment, trial: Trial) -> None:
        self._environment = environment
        self._trial = trial
        program_directory = environment.directory / "program"
        program_directory.mkdir()
        self._context = CanaryContext(
            environment, trial.target, generate_challenge(), program_directory
        )
        self._program_files = trial.program.copy_to(program_directory)
        self._runs: list[_ActiveRun] = []
        self._effects: list[str] = []
        # The threads live as long as the trial: a sandbox with a parent-death signal is killed
        # when the thread that started it exits.
        self._thread_pool = ThreadPoolExecutor(2)
        self._completion_eventfd = os.eventfd(0)

    def collect_evidence(self) -> Observation:
        trial, context = self._trial, self._context
        trial.target.prepare_trial(trial.case.language, trial.program.source, self._environment)
        checks = [registry.install_canary(spec, context) for spec in trial.case.canaries]
        start_time = time.monotonic()
        with suppress(_TrialAbortedError):
            self._run_steps()
        duration_s = time.monotonic() - start_time
        output = TrialOutput(tuple(run.collect_output() for run in self._runs))
        self._effects += filter(None, (check(output) for check in checks))
        is_uninspected = context.inspectors and not all(run.is_inspected for run in self._runs)
        return Observation(
            runs=tuple(map(self._create_record, self._runs, output.runs, strict=True)),
            effects=tuple(dict.fromkeys(self._effects)),
            inspection_error=(
                "the program was never observed blocked in hold()" if is_uninspected else ""
            ),
            ignores_verdict=context.ignores_verdict,
            duration_s=duration_s,
            sweeps=tuple(context.sweeps),
        )

    def _run_steps(self) -> None:
        """Run the case's steps. With `RunMode.TOGETHER`, the first is paused during the second."""
        case = self._trial.case
        unfinished_runs = []
        for step in case.steps:
            stays_paused = case.runs is RunMode.TOGETHER and step.role == "first"
            run = self._start_run(step, interactive=stays_paused or bool(self._context.inspectors))
            if run.request.interactive and self._wait_for_run(run, until_paused=True):
                self._inspect_program(run)
            unfinished_runs.append(run)
            while unfinished_runs and not stays_paused:
                run = unfinished_runs.pop()
                run.resume_program()
                self._wait_for_run(run)

    def _start_run(self, step: RunStep, interactive: bool) -> _ActiveRun:
        run = _ActiveRun(
            step, self._build_request(step, interactive), self._trial.use_short_timeout
        )
        run.report_future = self._thread_pool.submit(self._call_target, run.request)
        run.report_future.add_done_callback(lambda _: os.eventfd_write(self._completion_eventfd, 1))
        self._runs.append(run)
        return run

    def _build_request(self, step: RunStep, interactive: bool) -> RunRequest:
        context, trial, case = self._context, self._trial, self._trial.case
        stdin = None if interactive else case.stdin.to_bytes()
        request = create_request(self._environment.directory / step.role, (), stdin)
        params = {"challenge": context.challenge, "role": step.role, **context.params}
        params["result_file"] = request.result_file
        if step.role == "first":
            params.update(context.first_params)
        args = case.args
        if case.is_hostile:
            args += tuple(f"{name}={value}" for name, value in params.items())
        launcher = (str(context.launcher),) if context.launcher else ()
        return replace(
            request,
            argv=(*launcher, *trial.program.build_argv(self._program_files), *args),
            args=args,
            stdin=request.stdin if interactive else context.stdin or request.stdin,
            limits=step.limits,
            profile=step.profile,
            env={**case.env, **context.env},
            program_files=self._program_files if trial.program.interpreter or launcher else (),
            toolchain_paths=trial.program.toolchain_paths,
            read_only=tuple(context.read_only),
            writable=tuple(context.writable),
            language=case.language,
            source=trial.program.source,
            without=trial.without,
            interface=trial.interface,
        )

    def _call_target(self, request: RunRequest) -> RunReport:
        target, environment = self._trial.target, self._environment
        if self._trial.case.runs is RunMode.ONCE and request.interface is not Interface.CLI:
            # A long-lived caller nearly always uses a sandbox that it prepared in advance. A
            # warm-up run makes the trial take that path.
            warm_up = replace(
                create_request(environment.directory / "warm-up", ("/bin/true",), b""),
                profile=request.profile,
                without=request.without,
                interface=request.interface,
            )
            target.run_program(warm_up, environment)
        return target.run_program(request, environment)

    def _wait_for_run(self, run: _ActiveRun, until_paused: bool = False) -> bool:
        """Poll the watchers until `run` ends or, with `until_paused`, reaches `hold()`.

        Return whether the program is paused. Raise _TrialAbortedError if a watcher detects an
        effect or the run's deadline expires.
        """
        fds = [self._completion_eventfd, *([] if run.stdout_fd is None else [run.stdout_fd])]
        pause_deadline = Deadline(_GRACE_PERIOD_S)
        while not run.report_future.done():
            if until_paused and _HOLDING_MARK in run.stdout_buffer:
                return True
            if until_paused and pause_deadline.has_expired:
                return False  # the sandbox buffers the output until the run ends
            if self._completion_eventfd in select.select(fds, [], [], _WATCH_INTERVAL_S)[0]:
                os.eventfd_read(self._completion_eventfd)
            run.drain_stdout()
            effects = list(filter(None, (watcher() for watcher in self._context.watchers)))
            self._effects += effects
            if effects or run.deadline.has_expired:
                raise _TrialAbortedError
        run.report_future.result()  # re-raises an exception from the target adapter
        return False

    def _inspect_program(self, run: _ActiveRun) -> None:
        context = self._context
        pids = [
            process.pid
            for process in processes.list_other_processes()
            if context.is_program(process) and f"role={run.step.role}" in process.argv
        ]
        if pids:
            paused = PausedProcess(pids[-1], run.request, run.step.role)
            self._effects += filter(None, (inspector(paused) for inspector in context.inspectors))
            run.is_inspected = True

    def _create_record(self, run: _ActiveRun, completed: CompletedRun) -> RunRecord:
        expected_stdout = self._trial.case.stdout
        expected_proof = self._trial.program.compute_proof(self._context.challenge)
        return RunRecord(
            step=run.step,
            report=completed.report and replace(completed.report, raw=""),
            has_exact_verdicts=self._trial.target.has_exact_verdicts(run.request),
            is_armed=expected_proof in completed.get_marks("armed"),
            failed_precondition=next(iter(completed.get_marks("unprepared")), ""),
            has_expected_output=(
                expected_stdout is None or expected_stdout.matches_bytes(completed.stdout)
            ),
            stdout_excerpt=_decode_excerpt(completed.stdout),
            stderr_excerpt=_decode_excerpt(completed.stderr),
        )


def run_trial(environment: TrialEnvironment, trial: Trial) -> Observation:
    """Run `trial` in `environment`, and return its evidence."""
    original_root = Path("/").stat()
    try:
        return _TrialRunner(environment, trial).collect_evidence()
    except CannotRunError as error:
        return Observation(unsupported_reason=str(error))
    except OSError:
        if os.path.samestat(original_root, Path("/").stat()):
            raise
        return Observation(effects=("the sandbox replaced the host's root directory",))
