"""Mutants that weaken the runner through its own options: a disabled layer or a removed limit."""

from collections.abc import Iterator
from pathlib import Path

from stockade_audit.commands.mutate.mutants import Mutant, MutantTarget
from stockade_audit.commands.mutate.records import MutantGroup
from stockade_audit.core.limits import LIMIT_PARSERS
from stockade_audit.core.results import LAYERS

# Each mutation has two variants: the suffix of the mutant's name, and `default_only`.
_VARIANTS = (("", False), (" by default", True))


def generate_layer_mutants(runner: Path) -> Iterator[Mutant]:
    for layer in LAYERS:
        for suffix, default_only in _VARIANTS:
            yield Mutant(
                name=f"drop {layer}{suffix}",
                group=MutantGroup.LAYER,
                target=MutantTarget(runner=runner, disabled_layer=layer, default_only=default_only),
                family=layer,
                keywords=(layer,),
            )


def generate_limit_mutants(runner: Path) -> Iterator[Mutant]:
    for limit in LIMIT_PARSERS:
        for suffix, default_only in _VARIANTS:
            yield Mutant(
                name=f"lift {limit}{suffix}",
                group=MutantGroup.LIMIT,
                target=MutantTarget(runner=runner, removed_limit=limit, default_only=default_only),
                family=limit,
                keywords=(limit, limit.replace("_", "-"), *(['"default"'] if default_only else [])),
            )
