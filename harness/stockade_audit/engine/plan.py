"""Expands cases and targets into checks: one for each interface and each single layer to test."""

import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stockade_audit.cases.model import Case
from stockade_audit.core import paths
from stockade_audit.core.results import CheckKind, Interface, Outcome, Result
from stockade_audit.engine.selection import compile_selection
from stockade_audit.targets.base import Target

# An attack on a time limit runs for its full duration unless it is stopped, so the layer matrix
# tests it only against the layers that enforce time limits.
_TIME_LIMIT_CANARIES = ("cpu-time", "wall-time")
_TIME_LIMIT_LAYERS = ("cgroup", "rlimit")


@dataclass(frozen=True, kw_only=True)
class PlannedCheck:
    """One case against one configuration of one target."""

    case: Case
    target: Target
    interface: Interface = Interface.CLI
    layer: str | None = None  # the only enabled layers, joined by "+"; None enables all
    is_gated: bool = True  # if False, the check only fills a cell of the layer matrix
    corpus_options: tuple[str, ...] = ()  # the --corpus and --cases options that locate the case

    @property
    def name(self) -> str:
        """The case and its variant, as `--only` accepts it."""
        return self.create_result(Outcome.PASSED).check_name

    @property
    def without(self) -> frozenset[str]:
        """The layers to disable."""
        if self.layer is None:
            return frozenset()
        return frozenset(self.target.layers) - set(self.layer.split("+"))

    def create_result(self, outcome: Outcome) -> Result:
        """Return a result with `outcome` and the fields that are known before the check runs."""
        return Result(
            case=self.case.name,
            category=self.case.category,
            target=self.target.name,
            outcome=outcome,
            expected=() if self.layer else self.case.steps[-1].expect,
            kind=self.case.kind,
            interface=self.interface,
            layer=self.layer,
            tier=self.case.tier if self.interface is self.target.interfaces[0] else "full",
            claimed=self.target.claims_to_stop(self.case),
        )

    def format_repro_command(self) -> str:
        """Return a shell command that runs only this check."""
        options = [*self.target.get_cli_options(), *self.corpus_options, "--only", self.name]
        sudo = ["sudo"] if "SUDO_UID" in os.environ else []
        return shlex.join([*sudo, *_get_audit_command(), "run", *options])


@dataclass(frozen=True)
class WorkUnit:
    """The checks of one repetition of one case. They share a control, so they run together."""

    checks: tuple[PlannedCheck, ...]
    repetition: int  # from 1

    @property
    def case(self) -> Case:
        return self.checks[0].case

    @property
    def name(self) -> str:
        return f"{self.case.name}#{self.repetition}"


def _get_audit_command() -> list[str]:
    """Return a command that starts this installation of the harness from any directory."""
    for launcher in (Path(sys.argv[0]), paths.get_bin_dir() / "stockade-audit"):
        if launcher.name == "stockade-audit" and launcher.is_file():
            return [str(launcher.absolute())]
    return ["env", f"PYTHONPATH={paths.PACKAGE_DIR.parent}", sys.executable, "-m", "stockade_audit"]


def _list_variants(default_check: PlannedCheck, is_full_tier: bool) -> Iterator[PlannedCheck]:
    """Yield `default_check`, and its variants for other interfaces and for single layers."""
    case, target = default_check.case, default_check.target
    for interface in target.interfaces if is_full_tier else target.interfaces[:1]:
        yield replace(default_check, interface=interface)
    # Each layer that the case lists must stop the attack alone.
    for layer in case.layers:
        if set(layer.split("+")) <= set(target.layers):
            yield replace(default_check, layer=layer)
    # The remaining layers only complete the layer matrix.
    if is_full_tier and case.is_hostile and case.kind is CheckKind.CASE:
        is_timed = any(canary.kind in _TIME_LIMIT_CANARIES for canary in case.canaries)
        for layer in target.layers:
            if layer not in case.layers and (not is_timed or layer in _TIME_LIMIT_LAYERS):
                yield replace(default_check, layer=layer, is_gated=False)


def plan_checks(
    cases: Sequence[Case],
    targets: Sequence[Target],
    *,
    tier: str = "quick",
    expression: str = "",
    only: Sequence[str] = (),
    corpus_options: Sequence[str] = (),
) -> list[PlannedCheck]:
    """Return the checks of `tier` whose case matches the -k `expression`, grouped by case.

    If `only` is not empty, return just the checks with those names, from any tier.
    """
    is_selected = compile_selection(expression)
    is_full_tier = tier == "full" or bool(only)
    default_checks = (
        PlannedCheck(
            case=case,
            target=target,
            interface=target.interfaces[0],
            corpus_options=tuple(corpus_options),
        )
        for case in cases
        if is_selected(case.name) and (is_full_tier or case.tier == "quick")
        for target in targets
        if not case.targets or target.name in case.targets
    )
    checks = [
        variant for check in default_checks for variant in _list_variants(check, is_full_tier)
    ]
    return [check for check in checks if check.is_gated and check.name in only] if only else checks
