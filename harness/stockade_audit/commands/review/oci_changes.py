"""Changes between two container profiles that this host's compiled filters do not show."""

from collections.abc import Iterator

from stockade_audit.commands.review.filter_changes import find_filter_changes
from stockade_audit.commands.review.oci_format import OciSelector
from stockade_audit.commands.review.oci_profile import OciProfile
from stockade_audit.commands.review.records import (
    DirectedChange,
    ProfileChange,
    make_undecided_change,
)
from stockade_audit.core.errors import UsageError
from stockade_audit.seccomp.abi import ABIS, Abi
from stockade_audit.seccomp.difference import ChangeDirection
from stockade_audit.seccomp.terms import Solver


def find_other_host_changes(
    old: OciProfile, new: OciProfile, host: Abi, solver: Solver
) -> Iterator[DirectedChange]:
    """Compile for each other host that a profile names, and yield the changes specific to it."""
    compared_arches = {abi.name for abi in (*old.get_abis(host), *new.get_abis(host))}
    for other_host in ABIS:
        is_named = old.has_reference_to(other_host) or new.has_reference_to(other_host)
        if not is_named or not _has_host_specific_change(old, new, host, other_host):
            continue
        try:
            policies = (old.compile_policy(other_host), new.compile_policy(other_host))
            changes = list(find_filter_changes(*policies, solver))
        except UsageError as error:
            yield ChangeDirection.UNDECIDED, make_undecided_change(other_host.name, str(error))
            continue
        for direction, change in changes:
            if change.arch == other_host.name or change.arch not in compared_arches:
                yield direction, change


def _has_host_specific_change(old: OciProfile, new: OciProfile, host: Abi, other_host: Abi) -> bool:
    """Return whether `other_host` has a change that the comparison on `host` does not cover."""
    if other_host == host:
        return False
    arch_map_changed = old.document.arch_map != new.document.arch_map
    if arch_map_changed and old.get_abis(other_host) != new.get_abis(other_host):
        return True
    changed_rules, other_changed_rules = (
        set(old.select_rules(abi)) ^ set(new.select_rules(abi)) for abi in (host, other_host)
    )
    names, other_names = (
        {name for abi in new.get_abis(native_abi) for name in abi.syscall_numbers}
        for native_abi in (host, other_host)
    )
    return any(
        rule.name in other_names and (rule not in changed_rules or rule.name not in names)
        for rule in other_changed_rules
    )


def find_flag_changes(old: OciProfile, new: OciProfile) -> Iterator[DirectedChange]:
    old_flags, new_flags = set(old.document.flags), set(new.document.flags)
    if old_flags != new_flags:
        disables_mitigation = "SECCOMP_FILTER_FLAG_SPEC_ALLOW" in new_flags - old_flags
        direction = ChangeDirection.WIDENED if disables_mitigation else ChangeDirection.CHANGED
        old_text, new_text = (
            ", ".join(sorted(flags)) or "none" for flags in (old_flags, new_flags)
        )
        yield direction, ProfileChange(kind="setting", subject="flags", old=old_text, new=new_text)


def describe_uncompared_rules(old: OciProfile, new: OciProfile) -> Iterator[str]:
    """Yield notes about changed rules that depend on other capabilities or kernel versions."""
    old_rules, new_rules = (
        {
            (rule, _strip_arches(entry.includes), _strip_arches(entry.excludes))
            for entry, rule in profile.all_rules
        }
        for profile in (old, new)
    )
    selectors = [selector for _, *pair in old_rules ^ new_rules for selector in pair]
    if caps := sorted({cap for selector in selectors for cap in selector.caps} - new.caps):
        yield f"Rules that depend on {', '.join(caps)} changed too. Compare them with --cap."
    if versions := sorted({selector.min_kernel for selector in selectors} - {""}):
        yield (
            f"Rules that depend on minKernel {', '.join(versions)} changed. They were compared "
            "for this host's kernel only."
        )


def _strip_arches(selector: OciSelector) -> OciSelector:
    return OciSelector(caps=tuple(sorted(selector.caps)), min_kernel=selector.min_kernel)
