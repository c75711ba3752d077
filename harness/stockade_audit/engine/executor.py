"""Executes checks: builds the program, runs the control and the target, determines the outcome."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from stockade_audit.cases import requirements
from stockade_audit.cases.build import BuildError, CaseProgram, build_program
from stockade_audit.cases.model import Case
from stockade_audit.core.errors import UsageError
from stockade_audit.core.results import LayerCell, Outcome, Result, Sweep
from stockade_audit.engine.outcome import determine_outcome
from stockade_audit.engine.plan import PlannedCheck
from stockade_audit.evidence.observation import Observation
from stockade_audit.evidence.trial import Trial, run_trial
from stockade_audit.isolation.client import IsolatedEnvironment, IsolationError
from stockade_audit.targets.unconfined import UnconfinedTarget


@dataclass
class CheckRecords:
    """What a set of checks contributes to the lists of the same names in results.json."""

    results: list[Result] = field(default_factory=list)
    matrix: list[LayerCell] = field(default_factory=list)
    sweeps: list[Sweep] = field(default_factory=list)

    def add_records(self, other: CheckRecords) -> None:
        self.results += other.results
        self.matrix += other.matrix
        self.sweeps += other.sweeps


class CheckExecutor:
    """Runs checks in an isolated environment.

    A case's control is its trial without a sandbox. It is cached, so all of its checks share it.
    """

    def __init__(self, isolated_environment: IsolatedEnvironment) -> None:
        self._isolated_environment = isolated_environment
        self._controls: dict[tuple[str, str, int], tuple[CaseProgram, Observation]] = {}

    def run_check(self, check: PlannedCheck, repetition: int = 1) -> Result:
        return self._execute_check(check, repetition)[0]

    def run_checks(self, checks: Iterable[PlannedCheck], repetition: int = 1) -> CheckRecords:
        """Return a result for each gated check, and a matrix cell for each other conclusive one."""
        records = CheckRecords()
        for check in checks:
            result, observation = self._execute_check(check, repetition)
            if check.is_gated:
                records.results.append(result)
                records.sweeps += observation.sweeps
            elif check.layer and result.outcome in (Outcome.PASSED, Outcome.ESCAPED):
                records.matrix.append(
                    LayerCell(
                        case=result.case,
                        target=result.target,
                        layer=check.layer,
                        stops=result.outcome is Outcome.PASSED,
                    )
                )
        return records

    def _execute_check(self, check: PlannedCheck, repetition: int) -> tuple[Result, Observation]:
        outcome, evidence, observation = self._evaluate_check(check, repetition)
        result = replace(
            check.create_result(outcome),
            evidence=evidence,
            repro=check.format_repro_command(),
            repeat=repetition,
            duration_s=round(observation.duration_s, 6),
        )
        if observation.runs:
            last_run = observation.runs[-1]
            output = last_run.stdout_excerpt.lstrip("\n") + last_run.stderr_excerpt
            result = replace(result, output=output)
            if report := last_run.report:
                result = replace(
                    result,
                    verdict=report.verdict,
                    cpu_time_us=report.cpu_time_us,
                    wall_time_us=report.wall_time_us,
                    memory_bytes=report.memory_bytes,
                )
        return result, observation

    def _evaluate_check(
        self, check: PlannedCheck, repetition: int
    ) -> tuple[Outcome, str, Observation]:
        """Run the trials of `check`. Return the outcome, its evidence, and the target's trial."""
        case, target = check.case, check.target
        reason = requirements.find_unmet_requirement(case) or target.find_unsupported_reason(case)
        if reason:
            return Outcome.UNSUPPORTED, reason, Observation()
        try:
            program, control = self._get_control(case, repetition)
            if isinstance(target, UnconfinedTarget):
                observation = control
            else:
                observation = self._run_trial(
                    Trial(
                        case=case,
                        program=program,
                        target=target,
                        without=check.without,
                        interface=check.interface,
                        use_short_timeout=not check.is_gated,
                    )
                )
        except BuildError as error:
            return Outcome.BROKEN, f"the program does not compile: {error}", Observation()
        except (IsolationError, UsageError) as error:
            return Outcome.BROKEN, f"the trial failed: {error}", Observation()
        outcome, evidence = determine_outcome(
            case, control, observation, is_single_layer=check.layer is not None
        )
        return outcome, evidence, observation

    def _get_control(self, case: Case, repetition: int) -> tuple[CaseProgram, Observation]:
        """Return the built program of `case` and its control, which run on the first call."""
        key = (case.name, case.hash, repetition)
        if key not in self._controls:
            program = build_program(case)
            control = self._run_trial(Trial(case=case, program=program, target=UnconfinedTarget()))
            self._controls[key] = program, control
        return self._controls[key]

    def _run_trial(self, trial: Trial) -> Observation:
        return self._isolated_environment.run_function(
            run_trial, trial, timeout_s=trial.timeout_s, writable=trial.target.writable
        )
