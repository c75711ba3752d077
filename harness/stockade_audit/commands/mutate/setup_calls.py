"""Mutants of the runner's binary: each skips one traced set-up call, or makes it fail."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from stockade_audit.commands.mutate import snapshot
from stockade_audit.commands.mutate.mutants import InjectionMode, Mutant, MutantTarget
from stockade_audit.commands.mutate.probe import (
    EXEC_MARKER,
    PROBE_CONFIGS,
    ProbeConfig,
    ProbeResult,
    run_probe,
)
from stockade_audit.commands.mutate.records import MutantGroup, MutantOutcome
from stockade_audit.core.errors import UsageError
from stockade_audit.core.text import escape_line
from stockade_audit.isolation.client import IsolatedEnvironment, IsolationError

_TRACE_COUNT = 3  # a call is mutated only if it occurs in each of these traces
_MAX_INJECTION_ATTEMPTS = 5  # whether a call occurs may depend on the order of the processes
_INFALLIBLE_SYSCALL = re.compile("get(p|pp|t|e?u|e?g)id|umask|brk|set_tid_address|exit|exit_group")
# Whether and how often a process waits depends on the scheduler, so these are not set-up steps.
_WAITING_CALL = re.compile(
    r"\w+ (ppoll\(\) #|futex\(|read\(anon_inode:\[eventfd|write\(anon_inode:\[eventfd\]\) #)"
)


@dataclass(frozen=True)
class InjectionEffect:
    """How an injection changed the sandbox of a blocked program."""

    outcome: MutantOutcome | None  # None if the program ran and the sandbox may differ
    evidence: str
    has_observed_change: bool = False


def _has_failed_closed(result: ProbeResult) -> bool:
    return result.report is None or result.report.verdict in (None, "sandbox-error")


def _describe_failure(result: ProbeResult) -> str:
    has_started = EXEC_MARKER in result.injector_log
    phase = "after the program's start" if has_started else "the program never ran"
    return f"{phase}: {result.report.error if result.report else 'the runner hung'}"


class SetupTrace:
    """The set-up calls of one runner, and snapshots of the sandboxes that it builds unmodified."""

    def __init__(self, environment: IsolatedEnvironment, target: MutantTarget) -> None:
        self._target = target
        self._baselines: dict[ProbeConfig, list[ProbeResult]] = {}
        self._config_by_call: dict[str, ProbeConfig] = {}  # the probe in which each call occurs
        self._calls_without_shared_paths: set[str] = set()
        for config in PROBE_CONFIGS:
            self._trace_calls(environment, config)

    def _trace_calls(self, environment: IsolatedEnvironment, config: ProbeConfig) -> None:
        traces = [
            environment.run_function(run_probe, self._target, config, "list", "")
            for _ in range(_TRACE_COUNT)
        ]
        self._baselines[config] = traces[0]
        trace_count_by_call: Counter[str] = Counter()
        for results in traces:
            self._require_reproducible_run(config, results)
            calls = dict.fromkeys(call for result in results for call in result.injector_log)
            trace_count_by_call.update(calls.keys())
        if not config.shares_paths:
            self._calls_without_shared_paths.update(trace_count_by_call)
        for call, trace_count in trace_count_by_call.items():
            if trace_count < _TRACE_COUNT or call == EXEC_MARKER or _WAITING_CALL.match(call):
                continue
            # A scheduler call has an effect only if the caller has a real-time policy.
            if call not in self._config_by_call or (config.real_time and " sched_" in call):
                self._config_by_call[call] = config

    def _require_reproducible_run(self, config: ProbeConfig, results: list[ProbeResult]) -> None:
        """Raise UsageError unless the unmodified `results` succeeded and match the baseline."""
        for result in results:
            if not (result.sandbox_state and result.report and result.report.verdict == "ok"):
                error = escape_line(result.report.error if result.report else "no response")
                raise UsageError(
                    f"cannot trace a run of {self._target.runner} ({error}); it must be the "
                    "stockade program itself, on a host that allows ptrace"
                )
        if changed_keys := self._list_changed_keys(config, results):
            raise UsageError(
                f"two unmodified runs differ in {changed_keys[0]}, so mutants cannot be compared"
            )

    def _list_changed_keys(self, config: ProbeConfig, results: list[ProbeResult]) -> list[str]:
        """Return the snapshot keys in which `results` differ from the baseline for `config`."""
        keys = []
        for baseline, result in zip(self._baselines[config], results, strict=False):
            if result.sandbox_state:
                keys += snapshot.list_changed_keys(baseline.sandbox_state, result.sandbox_state)
            if not _has_failed_closed(result):
                keys += snapshot.list_changed_keys(baseline.exit_state, result.exit_state)
        return list(dict.fromkeys(keys))

    def generate_mutants(self, group: MutantGroup) -> Iterator[Mutant]:
        """Yield the mutants of `group`, which is CALL or FAULT."""
        verb = "fail" if group is MutantGroup.FAULT else "skip"
        for call in self._config_by_call:
            syscall, _, arguments = call.split(maxsplit=1)[1].partition("(")
            if group is MutantGroup.FAULT and _INFALLIBLE_SYSCALL.fullmatch(syscall):
                continue
            share_keywords = () if call in self._calls_without_shared_paths else ("share",)
            yield Mutant(
                name=f"{verb} {call}",
                group=group,
                target=self._target,
                family=syscall,
                keywords=(syscall, *share_keywords, *re.findall(r"[a-z][a-z_./]{2,}", arguments)),
                call_name=call,
            )

    def measure_effect(
        self, environment: IsolatedEnvironment, mode: InjectionMode, call_name: str
    ) -> InjectionEffect:
        """Probe the runner with the injection, and compare the results with the baseline."""
        config = self._config_by_call[call_name]
        for _ in range(_MAX_INJECTION_ATTEMPTS):
            try:
                results = environment.run_function(run_probe, self._target, config, mode, call_name)
            except IsolationError as error:
                return InjectionEffect(None, f"the probe failed: {error}")
            if any(call_name in result.injector_log for result in results):
                break
        else:
            return InjectionEffect(MutantOutcome.NOT_FIRED, "")
        if changed_keys := self._list_changed_keys(config, results):
            evidence = f"changed: {', '.join(changed_keys)}"
            return InjectionEffect(None, evidence, has_observed_change=True)
        if failed_result := next(filter(_has_failed_closed, results), None):
            return InjectionEffect(MutantOutcome.FAILED_CLOSED, _describe_failure(failed_result))
        if snapshot.is_effect_observable(call_name):
            return InjectionEffect(MutantOutcome.EQUIVALENT, "no change was observed from outside")
        return InjectionEffect(None, "its effect cannot be observed from outside")
