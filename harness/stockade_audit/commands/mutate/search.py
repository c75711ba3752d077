"""Determines a mutant's outcome by running checks until one catches it."""

import threading
from collections.abc import Iterator, Sequence
from copy import replace
from dataclasses import dataclass, field
from pathlib import Path

from stockade_audit.commands.mutate.mutants import (
    InjectionMode,
    Mutant,
    MutantTarget,
    read_injector_log,
)
from stockade_audit.commands.mutate.ranking import CheckRanking
from stockade_audit.commands.mutate.records import MutantGroup, MutantOutcome, MutantResult
from stockade_audit.commands.mutate.setup_calls import SetupTrace
from stockade_audit.core.results import Outcome, Result
from stockade_audit.engine.executor import CheckExecutor
from stockade_audit.engine.plan import PlannedCheck
from stockade_audit.gate.checks import FAILURE_OUTCOMES
from stockade_audit.isolation.client import IsolatedEnvironment


@dataclass(frozen=True)
class SharedSearchState:
    """The settings and caches that the searches of all threads share."""

    ranking: CheckRanking
    setup_trace: SetupTrace | None  # None unless set-up calls are mutated
    max_checks: int | None
    # The results of MutantSearch._get_control_calls, by check name and whether it was traced.
    control_calls: dict[tuple[str, bool], frozenset[str] | None] = field(default_factory=dict)
    stop_event: threading.Event = field(default_factory=threading.Event)


class MutantSearch:
    """Evaluates one mutant at a time, in an isolated environment that no other thread uses."""

    def __init__(
        self, environment: IsolatedEnvironment, state: SharedSearchState, log_directory: Path
    ) -> None:
        self._environment = environment
        self._executor = CheckExecutor(environment)
        self._state = state
        self._log_path = log_directory / "calls"

    def _run_check(
        self, check: PlannedCheck, target: MutantTarget, mode: InjectionMode | None, call_name: str
    ) -> Result:
        """Run `check` against `target`, under the injector unless `mode` is None."""
        self._log_path.unlink(missing_ok=True)
        if mode:
            target = target.add_injector(self._log_path, mode, call_name)
            target = replace(target, writable=(self._log_path.parent,))
        return self._executor.run_check(replace(check, target=target))

    def _get_control_calls(self, check: PlannedCheck, mutant: Mutant) -> frozenset[str] | None:
        """Run `check` without the mutation. Return its set-up calls, or None if it does not pass.

        The calls are traced only if `mutant` changes one. The result is cached.
        """
        cache, key = self._state.control_calls, (check.name, bool(mutant.call_name))
        if key not in cache:
            target = MutantTarget(runner=mutant.target.runner)
            result = self._run_check(check, target, "list" if mutant.call_name else None, "")
            has_passed = result.outcome is Outcome.PASSED
            cache[key] = frozenset(read_injector_log(self._log_path)) if has_passed else None
        return cache[key]

    def _find_failure(self, check: PlannedCheck, mutant: Mutant) -> Result | None:
        """Run `check` against `mutant`. Return the result if it detects the mutation."""
        mode = mutant.injection_mode if mutant.call_name else None
        result = self._run_check(check, mutant.target, mode, mutant.call_name)
        if mutant.call_name and mutant.call_name not in read_injector_log(self._log_path):
            return None  # the injection did not fire
        if result.outcome is Outcome.WRONG_VERDICT and result.verdict in (None, "sandbox-error"):
            return None  # the runner failed closed
        return result if result.outcome in FAILURE_OUTCOMES else None

    def _filter_applicable_checks(
        self, mutant: Mutant, checks: Sequence[PlannedCheck]
    ) -> Iterator[PlannedCheck]:
        """Yield the `checks` that pass without `mutant` and make the call that it changes."""
        for check in checks:
            if self._state.stop_event.is_set():
                return
            calls = self._get_control_calls(check, mutant)
            if calls is not None and (not mutant.call_name or mutant.call_name in calls):
                yield check

    def _search_checks(
        self, mutant: Mutant, checks: Sequence[PlannedCheck], default: MutantResult
    ) -> MutantResult:
        """Run `checks` until one catches `mutant`. If none does, keep the outcome of `default`."""
        run_count = 0
        for run_count, check in enumerate(self._filter_applicable_checks(mutant, checks), 1):
            # The check must fail twice, so that a flaky failure does not count.
            if self._find_failure(check, mutant) and (failure := self._find_failure(check, mutant)):
                self._state.ranking.record_catch(mutant, check)
                return replace(
                    default,
                    outcome=MutantOutcome.CAUGHT,
                    caught_by=check.name,
                    evidence=f"{failure.outcome}: {failure.evidence}",
                    checks_run=run_count,
                )
        return replace(default, checks_run=run_count)

    def _classify_fault(
        self, mutant: Mutant, result: MutantResult, has_observed_change: bool
    ) -> MutantResult:
        """Classify a fault after which the program still ran, as FELL_BACK or IGNORED.

        FELL_BACK requires an observed change, and that the inspections ran and passed.
        """
        if has_observed_change:
            inspections = self._state.ranking.select_quick_inspections()
            result = self._search_checks(mutant, inspections, result)
            if result.checks_run and result.outcome is not MutantOutcome.CAUGHT:
                return replace(result, outcome=MutantOutcome.FELL_BACK)
        return replace(result, outcome=MutantOutcome.IGNORED)

    def evaluate_mutant(self, mutant: Mutant) -> MutantResult:
        result = MutantResult(
            mutant=mutant.name, group=mutant.group, outcome=MutantOutcome.SURVIVED
        )
        if mutant.profile_error:
            return replace(
                result, outcome=MutantOutcome.FAILED_CLOSED, evidence=mutant.profile_error
            )
        if mutant.call_name:
            assert self._state.setup_trace
            effect = self._state.setup_trace.measure_effect(
                self._environment, mutant.injection_mode, mutant.call_name
            )
            mutant = replace(mutant, family=f"{mutant.family}, {effect.evidence}")
            result = replace(
                result, outcome=effect.outcome or result.outcome, evidence=effect.evidence
            )
            if mutant.group is MutantGroup.FAULT:
                if effect.outcome:
                    return result
                return self._classify_fault(mutant, result, effect.has_observed_change)
        ranking = self._state.ranking
        if result.outcome is MutantOutcome.SURVIVED:
            checks = ranking.rank_checks(mutant)[: self._state.max_checks]
            return self._search_checks(mutant, checks, result)
        if result.outcome is MutantOutcome.EQUIVALENT:
            return self._search_checks(mutant, ranking.select_equivalence_checks(), result)
        return result
