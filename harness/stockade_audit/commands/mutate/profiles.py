"""Mutants of the built-in profiles: each allows one dangerous call or loosens one condition.

`stockade profile show` describes the mutated profile, as it would after an edit to the profile's
file. The sweep compares the loaded filter with that description, so it cannot catch these mutants.
"""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from stockade_audit.commands.mutate.mutants import Mutant, MutantTarget
from stockade_audit.commands.mutate.records import MutantGroup
from stockade_audit.evidence.inspection.forbidden_calls import (
    build_example_call,
    is_call_allowed,
    list_dangerous_calls,
)
from stockade_audit.seccomp.abi import WORD_MASK, get_native_abi
from stockade_audit.seccomp.policy import SeccompPolicy, SeccompRule
from stockade_audit.seccomp.stockade_profile import read_stockade_profile
from stockade_audit.seccomp.terms import ArgumentCondition
from stockade_audit.targets.stockade import BUILT_IN_PROFILES

_MAX_FLAG_BITS = 12  # a mask with more bits selects a value, not a set of flags


@dataclass(frozen=True)
class _AddedRule:
    """The rule that a mutant adds to a profile: allow `syscall` if all `conditions` match."""

    description: str
    syscall: str
    conditions: tuple[ArgumentCondition, ...]


def _generate_dangerous_rules(policy: SeccompPolicy) -> Iterator[_AddedRule]:
    """Yield a rule for each dangerous call that `policy` denies.

    The other profiles extend `native`, so for them only ptrace is allowed.
    """
    for syscall, examples in list_dangerous_calls():
        denied = next(
            (call for call in examples if not is_call_allowed(policy.filters, call)), None
        )
        if denied and (policy.name == "native" or syscall == "ptrace"):
            conditions = tuple(
                ArgumentCondition(index, "==", value, WORD_MASK)
                for index, value in enumerate(denied.args)
                if value
            )
            suffix = "".join(
                f" with arg{condition.index} {condition.value:#x}" for condition in conditions
            )
            yield _AddedRule(f"allow {syscall}{suffix}", syscall, conditions)


def _is_denied_with_bit_flipped(
    policy: SeccompPolicy, rule: SeccompRule, argument_index: int, bit: int
) -> bool:
    """Return whether `policy` denies a call that matches `rule` except for one argument `bit`."""
    example = build_example_call(rule.name, rule.conditions)
    constrained_indexes = {condition.index for condition in rule.conditions}
    for default_argument in (0, WORD_MASK):
        args = [
            value if index in constrained_indexes else default_argument
            for index, value in enumerate(example.args)
        ]
        args[argument_index] ^= bit
        if not is_call_allowed(policy.filters, replace(example, args=tuple(args))):
            return True
    return False


def _generate_loosened_rules(policy: SeccompPolicy, rule: SeccompRule) -> Iterator[_AddedRule]:
    """Yield `rule` without each condition, and without each flag of a condition's mask."""
    for condition in rule.conditions:
        other_conditions = tuple(other for other in rule.conditions if other is not condition)
        mask_bits = [1 << shift for shift in range(64) if condition.mask >> shift & 1]
        effective_bits = [
            bit
            for bit in mask_bits
            if _is_denied_with_bit_flipped(policy, rule, condition.index, bit)
        ]
        description = f"loosen {rule.name} arg{condition.index}"
        if effective_bits:
            yield _AddedRule(description, rule.name, other_conditions)
        if 1 < len(mask_bits) <= _MAX_FLAG_BITS:
            for bit in effective_bits:
                weakened_rule = replace(
                    condition, mask=condition.mask & ~bit, value=condition.value & ~bit
                )
                yield _AddedRule(
                    f"{description} flag {bit:#x}", rule.name, (*other_conditions, weakened_rule)
                )


def _generate_added_rules(policy: SeccompPolicy) -> Iterator[_AddedRule]:
    yield from _generate_dangerous_rules(policy)
    for rule in policy.rules:
        is_inherited = not rule.location.label.startswith(f"built-in {policy.name},")
        if not is_inherited and rule.is_allowing and rule.name in get_native_abi().syscall_numbers:
            yield from _generate_loosened_rules(policy, rule)


def _format_profile(base_profile: str, added_rule: _AddedRule) -> str:
    """Return a profile that extends `base_profile` with `added_rule`. JSON is valid YAML."""
    rule: dict[str, object] = {"allow": added_rule.syscall, "reason": "A mutant."}
    if added_rule.conditions:
        rule["when"] = {
            f"arg{condition.index}": {"mask": hex(condition.mask), "is": hex(condition.value)}
            for condition in added_rule.conditions
        }
    return json.dumps({"version": 1, "extends": base_profile, "syscalls": [rule]})


def _get_profile_error(runner: Path, profile_path: Path) -> str:
    """Return the message with which `runner` rejects the profile, or "" if it accepts it."""
    command: list[str | Path] = [runner, "profile", "show", profile_path]
    return subprocess.run(command, capture_output=True, text=True).stderr.strip()


def generate_profile_mutants(runner: Path, directory: Path) -> Iterator[Mutant]:
    """Yield the mutants of each built-in profile, and write their profiles to `directory`."""
    file_numbers = count()
    for base_profile in BUILT_IN_PROFILES:
        unique_rules: dict[str, _AddedRule] = {}
        for rule in _generate_added_rules(read_stockade_profile(runner, base_profile)):
            unique_rules.setdefault(rule.description, rule)
        for rule in unique_rules.values():
            profile_path = directory / f"{base_profile}-{next(file_numbers)}.yaml"
            profile_path.write_text(_format_profile(base_profile, rule))
            yield Mutant(
                name=f"{rule.description} in {base_profile}",
                group=MutantGroup.PROFILE,
                target=MutantTarget(runner=runner, profiles={base_profile: str(profile_path)}),
                family=f"{rule.syscall} in {base_profile}",
                keywords=(f"{rule.syscall}(", f"SYS_{rule.syscall},", f'"{rule.syscall}"'),
                profile_error=_get_profile_error(runner, profile_path),
            )
