"""Creates the adapters that the --target options select."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from stockade_audit.core import paths
from stockade_audit.core.errors import UsageError
from stockade_audit.core.results import LAYERS
from stockade_audit.targets.base import Target
from stockade_audit.targets.stockade import BUILT_IN_PROFILES, StockadeTarget
from stockade_audit.targets.toml_target import TomlTarget
from stockade_audit.targets.unconfined import UnconfinedTarget
lazy from stockade_audit.targets.peers import PEERS
lazy from stockade_audit.targets.service.target import create_service_target

_BUBBLEWRAP_DESCRIPTION = Path(__file__).with_name("bubblewrap.toml")

type TargetFactory = Callable[[Path | None], Target]


def _create_bubblewrap_target(path: Path | None) -> Target:
    target_argument = f"bubblewrap={path}" if path else "bubblewrap"
    return TomlTarget.from_file(_BUBBLEWRAP_DESCRIPTION, target_argument, path)


def _parse_layers(arguments: Iterable[str]) -> frozenset[str]:
    names = {name.strip().lower() for argument in arguments for name in argument.split(",")}
    if unknown := names - {*LAYERS, "all"}:
        raise UsageError(f"unknown layer {min(unknown)!r}; use all, or one of {', '.join(LAYERS)}")
    return frozenset(LAYERS if "all" in names else names)


def _parse_profiles(arguments: Iterable[str]) -> dict[str, str]:
    """Map built-in profile names to replacements, from `arguments` of [BUILT-IN=]REPLACEMENT.

    BUILT-IN defaults to `native`.
    """
    profiles: dict[str, str] = {}
    for argument in arguments:
        name, _, replacement = argument.partition("=")
        if name not in BUILT_IN_PROFILES or not replacement:
            name, replacement = "native", argument
        if name in profiles:
            raise UsageError(f"--profile replaces {name} twice")
        is_built_in = replacement.removesuffix("-readonly") in BUILT_IN_PROFILES
        profiles[name] = replacement if is_built_in else str(Path(replacement).absolute())
    return profiles


def _find_runner(explicit_path: Path | None) -> Path:
    if explicit_path is None:
        return paths.find_program("stockade")
    if explicit_path.exists():
        return explicit_path.absolute()
    return Path(shutil.which(explicit_path) or explicit_path).absolute()


def resolve_targets(
    specs: Sequence[str],
    *,
    runner: Path | None = None,
    profiles: Sequence[str] = (),
    without: Sequence[str] = (),
) -> list[Target]:
    """Return a target for each of `specs`, which are NAME, NAME=INSTALLATION or FILE.

    `runner`, `profiles` and `without` configure the target `stockade`.
    """

    def create_stockade_target(path: Path | None) -> Target:
        return StockadeTarget(
            runner=_find_runner(path or runner),
            profiles=_parse_profiles(profiles),
            without=_parse_layers(without),
        )

    built_in: dict[str, TargetFactory] = {
        "stockade": create_stockade_target,
        "none": lambda _: UnconfinedTarget(),
        "bubblewrap": _create_bubblewrap_target,
        "service": lambda path: create_service_target(path),  # the lambda defers the import
    }
    targets: list[Target] = []
    for spec in dict.fromkeys(specs or ["stockade"]):
        name, _, installation = spec.partition("=")
        name = name.lower()
        if name not in built_in and (Path(spec).is_file() or spec.lower().endswith(".toml")):
            target: Target = TomlTarget.from_file(Path(spec))
        elif factory := built_in.get(name) or PEERS.get(name):
            target = factory(Path(installation).absolute() if installation else None)
        else:
            valid_names = ", ".join([*built_in, *PEERS])
            raise UsageError(f"unknown target {spec!r}; give a TOML file, or one of {valid_names}")
        if any(target.name == other.name for other in targets):
            raise UsageError(f"two targets are named {target.name}")
        targets.append(target)
    if (runner or profiles or without) and not any(isinstance(t, StockadeTarget) for t in targets):
        raise UsageError("--runner, --profile and --without are for the target stockade; add it")
    return targets
