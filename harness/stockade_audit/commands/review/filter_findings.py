"""Findings about what a compiled filter allows, independent of the profile's format."""

import errno
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import z3

from stockade_audit.commands.review.decision_table import (
    DecisionTable,
    get_arch_name,
    make_allowed_term,
)
from stockade_audit.commands.review.pending_findings import PendingFinding
from stockade_audit.commands.review.records import ProfileFinding
from stockade_audit.seccomp import catalog, terms
from stockade_audit.seccomp.abi import WORD_MASK, X32, X32_BIT, X86_64
from stockade_audit.seccomp.actions import SeccompAction
from stockade_audit.seccomp.catalog import HIGH, LOW, MEDIUM, SyscallRisk
from stockade_audit.seccomp.policy import SeccompRule
from stockade_audit.seccomp.regions import Region

_ENOSYS_DECISION = SeccompAction.ERRNO | errno.ENOSYS
_MAX_LISTED_NAMES = 5


def check_filter(table: DecisionTable) -> Iterator[PendingFinding]:
    yield from _check_unnamed_arches(table)
    yield from _check_default_action(table)
    yield from _check_x32(table)
    yield from _check_secondary_abis(table)
    yield from _check_risky_calls(table)
    yield from _check_equivalent_calls(table)
    for region in table.regions:
        if region.name and region.abi and region.abi.has_64_bit_arguments:
            for index in sorted({condition.index for condition in region.tested_conditions}):
                yield from _check_argument_width(table, region, region.name, index)


def _report_first_allowed(
    table: DecisionTable, regions: Iterable[Region], finding: ProfileFinding
) -> Iterator[PendingFinding]:
    """Yield `finding` once, with the first allowed call in `regions`, if there is one."""
    for region in regions:
        if call := table.find_example(region, make_allowed_term(region)):
            yield PendingFinding(replace(finding, arches=(get_arch_name(region),)), call)
            return


def _check_unnamed_arches(table: DecisionTable) -> Iterator[PendingFinding]:
    finding = ProfileFinding(
        id="missing-arch-check",
        severity=HIGH,
        title="The filter allows calls from architectures that it does not name",
        why="System call numbers differ between ABIs, and a 64-bit x86 program can enter through "
        "int 0x80. There, the number of munmap is execve.",
        fix="Begin by comparing seccomp_data.arch, and kill every architecture but your own.",
    )
    unnamed_regions = [region for region in table.regions if region.abi is None]
    if any(map(table.is_ever_allowed, unnamed_regions)):
        # Prefer a witness on a real ABI, which can be replayed; the native architecture last.
        constants = {instruction.k for program in table.policy.filters for instruction in program}
        real_abi_regions = [
            region for region in table.regions if region.abi and region.abi.arch not in constants
        ]
        real_abi_regions.sort(key=lambda region: region.arches == table.regions[0].arches)
        yield from _report_first_allowed(table, [*real_abi_regions, *unnamed_regions], finding)


def _get_unassigned_regions(table: DecisionTable) -> list[Region]:
    return [region for region in table.regions if not region.name and region.abi == table.abis[0]]


def _check_default_action(table: DecisionTable) -> Iterator[PendingFinding]:
    finding = ProfileFinding(
        id="default-allow",
        severity=HIGH,
        title="Calls that the profile does not name are allowed",
        why="Every call that the denylist omits is allowed, as is each that a new kernel adds.",
        fix="Refuse or kill by default and list what is needed; `learn` drafts that.",
    )
    return _report_first_allowed(table, _get_unassigned_regions(table), finding)


def _check_x32(table: DecisionTable) -> Iterator[PendingFinding]:
    if X32 in table.abis and X86_64 in table.abis:
        finding = ProfileFinding(
            id="x32",
            severity=MEDIUM,
            title="The x32 ABI is open",
            why="Almost nothing uses it, and it is a second, little-tested entry to every call.",
            fix=f"Remove SCMP_ARCH_X32. In BPF, kill numbers of {X32_BIT:#x} and above.",
        )
        x32_regions = (region for region in table.regions if region.abi == X32)
        yield from _report_first_allowed(table, x32_regions, finding)


def _check_secondary_abis(table: DecisionTable) -> Iterator[PendingFinding]:
    """Report calls that are blocked on the primary ABI and allowed on another."""
    primary_abi, *secondary_abis = table.abis
    for abi in secondary_abis:
        bypasses = {
            name: secondary
            for name in abi.syscall_numbers
            if (primary := table.get_region(primary_abi, name))
            and (secondary := table.get_region(abi, name))
            and not table.is_ever_allowed(primary)
            and table.is_ever_allowed(secondary)
        }
        if bypasses:
            names = sorted(bypasses, key=lambda name: (name not in catalog.HIGH_RISK_CALLS, name))
            name_list = ", ".join(names[:_MAX_LISTED_NAMES])
            if len(names) > _MAX_LISTED_NAMES:
                name_list += " and others"
            finding = ProfileFinding(
                id="x32" if abi == X32 else "other-abi",
                severity=HIGH,
                title=f"Blocked on {primary_abi.name} but open on {abi.name}: {name_list}",
                why="A program chooses its ABI for each call, so it can bypass the rule.",
                fix=f"Kill the whole {abi.name} ABI, or give it the same rules.",
                syscall=names[0],
            )
            yield from _report_first_allowed(table, [bypasses[names[0]]], finding)


def _check_risky_calls(table: DecisionTable) -> Iterator[PendingFinding]:
    for risk in catalog.RISKS:
        is_risky = terms.make_conjunction(risk.conditions)
        for name in risk.calls.split():
            for region in table.get_regions(name):
                allowed = make_allowed_term(region)
                if call := table.find_example(region, allowed, is_risky):
                    allowing_rules = [
                        rule
                        for rule in table.policy.get_rules(name)
                        if rule.is_allowing
                        and table.has_allowed_call(region, rule.to_term(), is_risky)
                    ]
                    finding = ProfileFinding(
                        id="dangerous-call",
                        severity=risk.severity,
                        title=f"{name} lets a program {risk.ability}",
                        why=risk.impact,
                        fix=_describe_fix(table, risk, name, has_rule=bool(allowing_rules)),
                        syscall=name,
                        arches=(get_arch_name(region),),
                        rule=table.locate_rule(region, call),
                        covered_by=_find_documented_layers(risk, allowing_rules),
                    )
                    yield PendingFinding(finding, call)


def _describe_fix(table: DecisionTable, risk: SyscallRisk, name: str, *, has_rule: bool) -> str:
    if risk.conditions:
        text = f"Do not allow {name} when {terms.format_conjunction(risk.conditions)}."
    else:
        text = f"Remove {name} from the rule." if has_rule else f"Refuse or kill {name}."
    if table.policy.settings and risk.mitigating_layers:
        layers = " or ".join(risk.mitigating_layers.split())
        text += f" If it is needed, state in the rule's reason that the {layers} layer contains it."
    return text


def _find_documented_layers(risk: SyscallRisk, rules: list[SeccompRule]) -> tuple[str, ...]:
    """Return the layers that mitigate `risk` and that the reasons of `rules` name.

    A reason names a layer as in "the pid layer". The result is empty unless every rule names one.
    """
    layers_by_rule = []
    for rule in rules:
        phrases = re.findall(r"((?:\w+(?:,| and| or) )*\w+) layers?\b", rule.reason.lower())
        words = set(re.findall(r"\w+", " ".join(phrases)))
        layers_by_rule.append(words & set(risk.mitigating_layers.split()))
    return tuple(sorted(set().union(*layers_by_rule))) if all(layers_by_rule) else ()


def _check_equivalent_calls(table: DecisionTable) -> Iterator[PendingFinding]:
    """Report calls that are blocked or restricted while an equivalent call is always allowed."""
    allows_by_default = any(map(table.is_ever_allowed, _get_unassigned_regions(table)))
    for name, equivalents in catalog.EQUIVALENT_CALLS.items():
        for blocked_region in table.get_regions(name):
            if blocked_region.abi is None or table.is_always_allowed(blocked_region):
                continue
            is_conditional = table.is_ever_allowed(blocked_region)
            has_blocking_rule = any(
                not rule.is_allowing and rule.decision != _ENOSYS_DECISION
                for rule in table.policy.get_rules(name)
            )
            # If an allowlist merely omits a call, blocking it was probably not the intent.
            is_deliberate = is_conditional or has_blocking_rule or allows_by_default
            state = "restricted" if is_conditional else "blocked"
            for equivalent in equivalents.split():
                region = table.get_region(blocked_region.abi, equivalent)
                if region and table.is_always_allowed(region):
                    finding = ProfileFinding(
                        id="open-sibling",
                        severity=HIGH if is_deliberate else LOW,
                        title=f"{name} is {state}, but {equivalent} is open",
                        why=f"A program can call {equivalent} to bypass the rule for {name}.",
                        fix=f"Restrict {equivalent} like {name}, or refuse it with ENOSYS.",
                        syscall=equivalent,
                        arches=(get_arch_name(region),),
                        rule=table.locate_rule(region, region.first_call),
                    )
                    yield PendingFinding(finding, region.first_call)


def _check_argument_width(
    table: DecisionTable, region: Region, name: str, index: int
) -> Iterator[PendingFinding]:
    """Report if the filter and the kernel read argument `index` of `name` at different widths."""
    allowed, argument = make_allowed_term(region), terms.OPERANDS[index]
    if terms.is_constant(allowed):
        return
    allowed_if_truncated = z3.substitute(allowed, (argument, argument & WORD_MASK))
    if index in catalog.ARGUMENTS_32_BIT.get(name, ()):
        call = table.find_example(region, allowed, terms.make_not(allowed_if_truncated))
        severity = HIGH
        title = f"High bits in argument {index} of {name} get past its condition"
        why = (
            "The filter compares 64 bits and the kernel reads 32, so a refused value is allowed "
            "once any high bit is set."
        )
        fix = "List the values to allow, or mask the argument with 0xffffffff."
    else:
        masks = [tested.mask for tested in region.tested_conditions if tested.index == index]
        if max(masks) != WORD_MASK:  # it tests the high word too, or only single flags
            return
        call = table.find_example(region, allowed, terms.make_comparison(argument, ">", WORD_MASK))
        indexes = (terms.INSTRUCTION_POINTER_INDEX, *catalog.ARGUMENTS_64_BIT.get(name, ()))
        is_64_bit = index in indexes
        if table.policy.settings and not is_64_bit:  # a Stockade profile states the width
            return
        severity = HIGH if is_64_bit else LOW
        title = f"The condition on {argument} of {name} ignores the high bits"
        why = (
            f"The filter compares 32 bits and the kernel {'reads' if is_64_bit else 'may read'} "
            "64, so unintended values are allowed."
        )
        fix = "Compare both halves of the argument."
    if call:
        finding = ProfileFinding(
            id="high-bits",
            severity=severity,
            title=title,
            why=why,
            fix=fix,
            syscall=name,
            arches=(get_arch_name(region),),
            rule=next((rule.location for rule in table.policy.get_rules(name)), None),
        )
        yield PendingFinding(finding, call)
