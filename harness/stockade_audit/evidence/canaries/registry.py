"""Maps the name of each canary kind to its install function, and parses a case's options for it."""

import errno
import importlib
import inspect
import pkgutil
import typing
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NewType

import msgspec

from stockade_audit.cases.model import CanarySpec
from stockade_audit.core import limits
from stockade_audit.evidence.context import CanaryCheck, CanaryContext

# Option types that a case writes as text, and that the install function receives parsed.
Errnos = NewType("Errnos", dict[str, int])  # error numbers by name
Size = NewType("Size", int)  # bytes
Duration = NewType("Duration", int)  # microseconds


def _parse_errnos(value: object) -> dict[str, int]:
    """Parse an errno name or a list of them. "OK" stands for 0."""
    numbers = {"OK": 0} | {name: getattr(errno, name) for name in dir(errno) if name[0] == "E"}
    names = [str(name) for name in (value if isinstance(value, list) else [value])]
    if unknown_names := [name for name in names if name not in numbers]:
        raise ValueError(f"{unknown_names[0]!r} is neither OK nor the name of an errno")
    return {name: numbers[name] for name in names}


_OPTION_PARSERS: dict[object, Callable[[Any], object]] = {
    Errnos: _parse_errnos,
    Size: limits.parse_size,
    Size | None: limits.parse_size,
    Duration: limits.parse_duration,
}


@dataclass(frozen=True)
class _CanaryKind:
    install: Callable[..., CanaryCheck]
    is_probe: bool
    option_types: dict[str, Any]


_KINDS: dict[str, _CanaryKind] = {}


def register_canary[F: Callable[..., CanaryCheck]](
    name: str, *, is_probe: bool = False
) -> Callable[[F], F]:
    """Register the decorated function as the canary kind `name`.

    `is_probe` marks a kind whose evidence is reported by the program, not observed from outside.
    """

    def register_function(install: F) -> F:
        hints = typing.get_type_hints(install)
        options = list(inspect.signature(install).parameters)[1:]
        _KINDS[name] = _CanaryKind(install, is_probe, {option: hints[option] for option in options})
        return install

    return register_function


@cache
def load_canary_kinds() -> dict[str, _CanaryKind]:
    """Import every module of this package, and return the registered kinds by name."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        importlib.import_module(f".{module.name}", __spec__.parent)
    return _KINDS


def _parse_options(spec: CanarySpec) -> dict[str, Any]:
    option_types = load_canary_kinds()[spec.kind].option_types
    options = {}
    for name, value in spec.options.items():
        if name not in option_types:
            raise ValueError(
                f"it has no option {name!r}; its options are {', '.join(option_types) or 'none'}"
            )
        parser = _OPTION_PARSERS.get(option_types[name])
        try:
            options[name] = parser(value) if parser else msgspec.convert(value, option_types[name])
        except msgspec.ValidationError as error:
            raise ValueError(f"{name}: {error}") from error
    return options


def validate_canary(spec: CanarySpec) -> None:
    """Raise ValueError if the kind of `spec` is unknown, or an option is invalid or missing."""
    kinds = load_canary_kinds()
    if spec.kind not in kinds:
        raise ValueError(f"unknown canary {spec.kind!r}; use one of {', '.join(sorted(kinds))}")
    try:
        inspect.signature(kinds[spec.kind].install).bind(None, **_parse_options(spec))
    except (TypeError, ValueError) as error:
        raise ValueError(f"the canary {spec.kind}: {error}") from error


def is_probe(spec: CanarySpec) -> bool:
    return load_canary_kinds()[spec.kind].is_probe


def install_canary(spec: CanarySpec, context: CanaryContext) -> CanaryCheck:
    """Install the canary `spec` in `context`, and return the check to call after the runs."""
    return load_canary_kinds()[spec.kind].install(context, **_parse_options(spec))
