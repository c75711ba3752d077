"""Reads a Stockade profile through the runner's own parser."""

import shlex
from pathlib import Path
from typing import Any

import msgspec

from stockade_audit.core.errors import UsageError
from stockade_audit.seccomp.policy import RuleLocation, SeccompPolicy, SeccompRule
from stockade_audit.seccomp.profile_settings import ProfileSettings
from stockade_audit.seccomp.runner_filters import export_filters, run_profile_command
from stockade_audit.seccomp.terms import ArgumentCondition


class _ArgumentJson(msgspec.Struct):
    index: int
    mask: str  # hexadecimal, as is `value`
    value: str


class _ClauseJson(msgspec.Struct):
    call: str
    action: int
    args: list[_ArgumentJson]
    reason: str
    file: str | None
    line: int


class _ProfileJson(msgspec.Struct):
    """The output of `stockade profile show --json`."""

    version: int
    description: str
    limits: dict[str, int | None]  # most keys end in a unit suffix
    paths: tuple[str, ...]
    devices: tuple[str, ...]
    env: dict[str, str]
    memory_errors: tuple[str, ...]
    proc: bool
    runtime: bool
    syscalls: Any
    clauses: list[_ClauseJson]
    arguments: dict[str, list[str]] = {}
    toolchains: bool = False


def list_builtin_profiles(runner: Path) -> list[str]:
    return [line.split()[0] for line in run_profile_command(runner, "list").decode().splitlines()]


def read_stockade_profile(runner: Path, profile: str) -> SeccompPolicy:
    """Return the policy of `profile`, a built-in name or a file."""
    try:
        fields = msgspec.json.decode(run_profile_command(runner, "show", profile, "--json"))
        parsed = msgspec.convert(fields, _ProfileJson)
    except msgspec.DecodeError as error:
        raise UsageError(
            f"cannot parse the JSON that {runner} prints for {profile} ({error}); "
            "use the stockade-audit of the same release"
        ) from error
    builtin_names = list_builtin_profiles(runner)
    source_names = {Path(profile).stem.lower(), *(clause.file for clause in parsed.clauses)}
    return SeccompPolicy(
        name=profile,
        format="stockade",
        file=None if profile.lower() in builtin_names else profile,
        filters=export_filters(runner, profile),
        rules=tuple(_to_rule(clause, clause.file in builtin_names) for clause in parsed.clauses),
        builtin_profiles=frozenset(builtin_names) & source_names,
        settings=_to_settings(parsed, fields),
    )


def _to_settings(parsed: _ProfileJson, fields: dict[str, Any]) -> ProfileSettings:
    return ProfileSettings(
        limits={key.rpartition("_")[0] or key: value for key, value in parsed.limits.items()},
        paths=parsed.paths,
        devices=parsed.devices,
        env=parsed.env,
        flags={"proc": parsed.proc, "runtime": parsed.runtime, "toolchains": parsed.toolchains},
        memory_errors=parsed.memory_errors,
        arguments={runtime: shlex.join(args) for runtime, args in parsed.arguments.items()},
        unknown_fields={
            key: repr(value)
            for key, value in fields.items()
            if key not in _ProfileJson.__struct_fields__
        },
    )


def _to_rule(clause: _ClauseJson, is_builtin: bool) -> SeccompRule:
    conditions = tuple(
        ArgumentCondition(argument.index, "==", int(argument.value, 16), int(argument.mask, 16))
        for argument in clause.args
    )
    if is_builtin:
        location = RuleLocation(label=f"built-in {clause.file}, line {clause.line}")
    else:
        location = RuleLocation(label="", file=clause.file, line=clause.line)
    return SeccompRule(clause.call, clause.action, conditions, location, clause.reason)
