"""Runs the corpus under a Stockade profile, to measure the profile's effect on real programs."""

import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from stockade_audit.commands.review.records import CaseEffect, CorpusEffects
from stockade_audit.core import paths
from stockade_audit.core.errors import UsageError
from stockade_audit.core.results import (
    BENIGN,
    Audit,
    CheckKind,
    Interface,
    Outcome,
    Result,
    load_audit,
    resolve_results_path,
)
from stockade_audit.seccomp.policy import SeccompPolicy
from stockade_audit.targets.stockade import BUILT_IN_PROFILES

_CONTAINED_OUTCOMES = (Outcome.PASSED, Outcome.WRONG_VERDICT)


@dataclass(frozen=True)
class CorpusRunner:
    runner: Path
    tier: str
    selection: str  # a -k expression

    def measure_effects(self, new: SeccompPolicy, old: SeccompPolicy | None) -> CorpusEffects:
        """Run the corpus under `new`, then rerun only the affected cases under `old`."""
        bases = {"native", *new.builtin_profiles, *(old.builtin_profiles if old else ())}
        replaced_profiles = [name for name in BUILT_IN_PROFILES if name in bases]
        effects = self._run_with_policy(new, replaced_profiles, self.selection)
        affected_cases = {
            effect.case
            for effect in (*effects.escaped, *effects.on_one_layer, *effects.benign_broken)
        }
        if old is None or not affected_cases:
            return effects
        baseline = self._run_with_policy(old, replaced_profiles, _build_selection(affected_cases))
        return replace(
            effects,
            baseline=old.name,
            escaped=_mark_new(effects.escaped, baseline.escaped),
            on_one_layer=_mark_new(effects.on_one_layer, baseline.on_one_layer + baseline.escaped),
            benign_broken=_mark_new(effects.benign_broken, baseline.benign_broken),
        )

    def _run_with_policy(
        self, policy: SeccompPolicy, replaced_profiles: Sequence[str], selection: str
    ) -> CorpusEffects:
        """Run the cases in `selection` with `policy` instead of each of `replaced_profiles`."""
        profile = Path(policy.file).absolute() if policy.file else policy.name.lower()
        options = [f"--profile={name}={profile}" for name in replaced_profiles]
        audit = self._run_audit(options, self.tier, selection)
        results = [result for result in audit.results if result.kind is CheckKind.CASE]
        all_layer_results = [
            result for result in results if not result.layer and result.interface is Interface.CLI
        ]
        attacks = [result for result in all_layer_results if result.category != BENIGN]
        benign = [result for result in all_layer_results if result.category == BENIGN]
        contained = {result.case for result in attacks if result.outcome in _CONTAINED_OUTCOMES}
        if self.tier != "full":
            # The quick tier tests only the layers that a case declares. If the attack escaped one
            # of them, test every layer.
            contained &= {result.case for result in results if result.outcome is Outcome.ESCAPED}
            if contained:
                audit = self._run_audit(options, "full", _build_selection(contained))
        return CorpusEffects(
            attacks=sum(result.outcome is not Outcome.UNSUPPORTED for result in attacks),
            benign=sum(result.outcome is not Outcome.UNSUPPORTED for result in benign),
            escaped=_select_effects(attacks, Outcome.ESCAPED),
            on_one_layer=tuple(_find_single_layer_cases(audit, contained)),
            benign_broken=_select_effects(benign, Outcome.WRONG_VERDICT, Outcome.BROKEN),
            unproven=_select_effects(attacks, Outcome.BROKEN),
        )

    def _run_audit(self, options: Sequence[str], tier: str, selection: str) -> Audit:
        with TemporaryDirectory(prefix="stockade-review-") as output_directory:
            command = [sys.executable, "-m", "stockade_audit", "run", f"--runner={self.runner}"]
            command += [*options, f"--tier={tier}", f"--out={output_directory}", "-k", selection]
            process = subprocess.run(
                command, cwd=paths.PACKAGE_DIR.parent, stdout=subprocess.DEVNULL
            )
            if not resolve_results_path(Path(output_directory)).exists():
                raise UsageError(
                    f"the corpus did not run (status {process.returncode}); --corpus none skips it"
                )
            return load_audit(Path(output_directory))


def _build_selection(cases: Iterable[str]) -> str:
    return " or ".join(sorted(cases))


def _select_effects(results: Iterable[Result], *outcomes: Outcome) -> tuple[CaseEffect, ...]:
    return tuple(
        CaseEffect(case=result.case, detail=result.evidence)
        for result in results
        if result.outcome in outcomes
    )


def _mark_new(
    effects: Iterable[CaseEffect], baseline_effects: Iterable[CaseEffect]
) -> tuple[CaseEffect, ...]:
    baseline_cases = {effect.case for effect in baseline_effects}
    return tuple(replace(effect, new=effect.case not in baseline_cases) for effect in effects)


def _find_single_layer_cases(audit: Audit, cases: set[str]) -> Iterator[CaseEffect]:
    """Yield each of `cases` that at most one layer stops when it is the only layer enabled."""
    stopping_layers = defaultdict(list)
    for result in audit.results:
        if result.layer and result.outcome is Outcome.PASSED:
            stopping_layers[result.case].append(result.layer)
    for cell in audit.matrix:
        if cell.stops:
            stopping_layers[cell.case].append(cell.layer)
    tested_cases = {result.case for result in audit.results if result.layer}
    tested_cases |= {cell.case for cell in audit.matrix}
    for case in sorted(cases & tested_cases):
        if len(stopping_layers[case]) == 1:
            yield CaseEffect(case=case, detail=f"only {stopping_layers[case][0]} stops it alone")
        elif not stopping_layers[case]:
            yield CaseEffect(case=case, detail="no layer stops it alone")
