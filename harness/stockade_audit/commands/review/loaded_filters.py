"""Reads the filters that a running process, or a program in a target sandbox, has loaded."""

from pathlib import Path

from stockade_audit.cases.build import BuildError, build_program
from stockade_audit.core.errors import UsageError
from stockade_audit.evidence.canaries.registry import register_canary
from stockade_audit.evidence.context import CanaryCheck, CanaryContext, PausedProcess
from stockade_audit.evidence.corpus import load_case
from stockade_audit.evidence.trial import Trial, run_trial
from stockade_audit.isolation.client import IsolatedEnvironment, IsolationError
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.seccomp import kernel
from stockade_audit.seccomp.bpf import FilterStack
from stockade_audit.seccomp.policy import SeccompPolicy
from stockade_audit.seccomp.runner_filters import normalize_loaded_filters
from stockade_audit.targets.registry import resolve_targets
from stockade_audit.targets.stockade import StockadeTarget

_PAUSING_CASE = Path(__file__).with_name("cases") / "pause.c"
_CANARY_KIND = "loaded-filters"


def read_process_policy(name: str, pid: str) -> SeccompPolicy:
    if not (pid.isascii() and pid.isdigit()):
        raise UsageError(f"{name}: expected a process id, as in pid:1234")
    try:
        filters = kernel.read_loaded_filters(int(pid))
    except kernel.ProbeError as error:
        raise UsageError(f"{name}: {error}") from error
    return SeccompPolicy(name=name, format="loaded", filters=filters, supervisor=None)


def read_target_policy(name: str, target_spec: str, runner: Path | None) -> SeccompPolicy:
    """Pause a program in `target_spec`, a value of `run --target` or `stockade@PROFILE`."""
    target_name, *profiles = target_spec.split("@", 1)
    if target_name == "stockade":
        (target,) = resolve_targets(["stockade"], runner=runner, profiles=profiles)
    else:
        (target,) = resolve_targets([target_spec])
    target.get_info()  # raises if the target is unusable
    case = load_case(_PAUSING_CASE)
    try:
        trial = Trial(case=case, program=build_program(case), target=target)
        with IsolatedEnvironment() as environment:
            result = environment.run_function(
                _capture_filters, trial, timeout_s=trial.timeout_s, writable=target.writable
            )
    except (BuildError, IsolationError) as error:
        result = str(error)
    if isinstance(result, str):
        raise UsageError(f"cannot read the filters of {name}: {result}")
    if isinstance(target, StockadeTarget):
        return SeccompPolicy(name=name, format="loaded", filters=normalize_loaded_filters(result))
    return SeccompPolicy(name=name, format="loaded", filters=result, supervisor=None)


@register_canary(_CANARY_KIND)
def _install_filter_reader(context: CanaryContext) -> CanaryCheck:
    def read_filters(process: PausedProcess) -> None:
        filters = kernel.read_loaded_filters(process.pid)
        _get_captured_filters(context.trial_environment).append(filters)

    context.add_inspector(read_filters)
    return lambda _: None


def _get_captured_filters(environment: TrialEnvironment) -> list[FilterStack]:
    return environment.get_or_create(_CANARY_KIND, list[FilterStack])


def _capture_filters(environment: TrialEnvironment, trial: Trial) -> FilterStack | str:
    """Run `trial` in the isolated environment. Return its filters, or an error message."""
    try:
        observation = run_trial(environment, trial)
    except kernel.ProbeError as error:
        return str(error)
    if captured := _get_captured_filters(environment):
        return captured[0]
    errors = [observation.unsupported_reason, observation.inspection_error]
    errors += [run.report.error for run in observation.runs if run.report]
    return "; ".join(filter(None, errors))
