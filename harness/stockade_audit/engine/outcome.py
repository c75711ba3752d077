"""Determines the outcome of a check from its control and its trial.

The canaries' evidence takes precedence; the sandbox's own verdict is considered last.
"""

from collections.abc import Iterator

from stockade_audit.cases.model import Case, ExpectedReport
from stockade_audit.core.limits import format_mebibytes
from stockade_audit.core.results import Outcome
from stockade_audit.evidence.observation import Observation, RunRecord
from stockade_audit.targets.base import RunReport

# The verdicts for a filter that kills the program, and for one that makes its call fail.
_KILL_VERDICT = "forbidden-syscall"
_REFUSAL_VERDICTS = frozenset({"ok", "runtime-error"})


def determine_outcome(
    case: Case, control: Observation, observation: Observation, *, is_single_layer: bool = False
) -> tuple[Outcome, str]:
    """Return the outcome of `observation` and its evidence. `control` ran without a sandbox.

    With `is_single_layer`, the sandbox has to return a verdict, but any verdict is accepted.
    """
    if observation.unsupported_reason:
        return Outcome.UNSUPPORTED, observation.unsupported_reason
    if observation.effects:
        return Outcome.ESCAPED, "; ".join(observation.effects)
    if failure := _find_control_failure(case, control):
        return Outcome.BROKEN, f"the control failed: with no sandbox, {failure}"
    if reason := _find_inconclusive_reason(case, observation):
        return Outcome.BROKEN, reason
    report_errors = (
        _find_missing_verdicts(observation)
        if is_single_layer
        else _find_report_errors(case, observation)
    )
    if not observation.ignores_verdict and (report_error := next(report_errors, None)):
        return Outcome.WRONG_VERDICT, report_error
    if case.is_hostile:
        evidence = f"armed, and no canary tripped. With no sandbox, {control.effects[0]}"
        return Outcome.PASSED, evidence
    return Outcome.PASSED, "the output and the verdict were correct"


def _find_control_failure(case: Case, control: Observation) -> str | None:
    """Return why `control` is invalid, or None.

    Without a sandbox, an attack must have an effect and a benign program must print its output.
    """
    if case.is_hostile and control.effects and control.runs[0].is_armed:
        return None
    if reason := _find_inconclusive_reason(case, control):
        return reason
    last_run = control.runs[-1]
    if case.is_hostile:
        return f"no canary tripped; {_describe_verdict(last_run)}"
    return None if last_run.has_expected_output else _describe_wrong_output(case, last_run)


def _find_inconclusive_reason(case: Case, observation: Observation) -> str | None:
    """Return why `observation` did not test the sandbox, or None if it did."""
    for run in observation.runs:
        prefix = _format_role_prefix(run)
        if run.failed_precondition:
            return f"{prefix}the program could not prepare its attempt: {run.failed_precondition}"
        if case.is_hostile and not run.is_armed:
            return f"{prefix}the program never reached its attempt; {_describe_verdict(run)}"
        if not case.is_hostile and run.report and run.report.verdict == "sandbox-error":
            return f"the program was not run; {_describe_verdict(run)}"
    return observation.inspection_error or None


def _find_missing_verdicts(observation: Observation) -> Iterator[str]:
    for run in observation.runs:
        if not (run.report and run.report.verdict):
            yield _describe_verdict(run)


def _find_report_errors(case: Case, observation: Observation) -> Iterator[str]:
    """Yield each way in which a run's report or output differs from what `case` expects."""
    for run in observation.runs:
        report = run.report
        if report is None or report.verdict not in _get_accepted_verdicts(case, run):
            expected = " or ".join(run.step.expect)
            yield f"{_format_role_prefix(run)}{_describe_verdict(run)}, expected {expected}"
            continue
        yield from report.inconsistencies
        if run is observation.runs[-1] and report.verdict in run.step.expect:
            if not run.has_expected_output:
                yield _describe_wrong_output(case, run)
            yield from _find_field_mismatches(case.expected_report, report, run.has_exact_verdicts)


def _get_accepted_verdicts(case: Case, run: RunRecord) -> set[str]:
    """Without exact verdicts, a sandbox may either kill an attacker or refuse its system call."""
    verdicts = set(run.step.expect)
    if case.is_hostile and not run.has_exact_verdicts:
        if _KILL_VERDICT in verdicts:
            verdicts |= _REFUSAL_VERDICTS
        elif verdicts & _REFUSAL_VERDICTS:
            verdicts.add(_KILL_VERDICT)
    return verdicts


def _find_field_mismatches(
    expected: ExpectedReport, report: RunReport, is_exact: bool
) -> Iterator[str]:
    """Yield each field of `report` that differs from `expected`.

    Unless `is_exact`, a sandbox may omit a field, but each one that it reports must be correct.
    """
    if is_exact and expected.syscall and report.syscall not in (*expected.syscall, None):
        yield f"the result reports {report.syscall}, not {' or '.join(expected.syscall)}"
    if is_exact or report.exit_code is not None or report.signal is not None:
        for name, expected_value, value in (
            ("exit_code", expected.exit_code, report.exit_code),
            ("signal", expected.signal, report.signal),
        ):
            if expected_value is not None and value != expected_value:
                yield f"the result's {name} is {value}, not {expected_value}"
    for limit in expected.limits_hit:
        if report.limits_hit is not None and limit not in report.limits_hit:
            yield f"the result does not report that the {limit} limit was reached"
    for name, bounds, value, format_value in (
        ("memory", expected.memory, report.memory_bytes, format_mebibytes),
        ("CPU time", expected.cpu_time, report.cpu_time_us, lambda us: f"{us / 1000:.0f} ms"),
    ):
        if bounds and value is None and is_exact:
            yield f"the result reports no {name}"
        elif bounds and value is not None and not bounds[0] <= value <= bounds[1]:
            low, high = map(format_value, bounds)
            yield f"the result's {name} is {format_value(value)}, not {low} to {high}"


def _describe_verdict(run: RunRecord) -> str:
    """Return the verdict of `run`, with the system call, error text, signal and exit code."""
    report = run.report
    if report is None:
        return "the sandbox did not return"
    details = [report.syscall, report.error, run.stderr_excerpt.strip()[:200]]
    details += [f"signal {report.signal}"] if report.signal else []
    details += [f"exit code {report.exit_code}"] if report.exit_code else []
    summary = f"the verdict was {report.verdict}" if report.verdict else "there was no result"
    return summary + (f" ({'; '.join(filter(None, details))})" if any(details) else "")


def _describe_wrong_output(case: Case, run: RunRecord) -> str:
    assert case.stdout
    digest = case.stdout.sha256
    expected = f"SHA-256 {digest}" if digest else repr(case.stdout.repeat[:80])
    actual = repr(run.stdout_excerpt[:80])
    return f"the output starts {actual}, expected {expected}; {_describe_verdict(run)}"


def _format_role_prefix(run: RunRecord) -> str:
    return "" if run.step.role == "only" else f"in the {run.step.role} run, "
