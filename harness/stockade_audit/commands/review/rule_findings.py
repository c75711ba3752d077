"""Findings about rules that do not have their declared effect."""

import difflib
from collections.abc import Iterator
from dataclasses import replace

from stockade_audit.commands.review import libseccomp
from stockade_audit.commands.review.decision_table import DecisionTable, make_allowed_term
from stockade_audit.commands.review.oci_profile import OciProfile, has_repeated_argument
from stockade_audit.commands.review.pending_findings import PendingFinding
from stockade_audit.commands.review.records import ProfileFinding
from stockade_audit.seccomp.abi import ARGUMENT_COUNT, Syscall, get_all_syscall_names
from stockade_audit.seccomp.actions import format_decision
from stockade_audit.seccomp.catalog import HIGH, LOW, MEDIUM, Severity
from stockade_audit.seccomp.evaluator import evaluate_syscall
from stockade_audit.seccomp.policy import SeccompPolicy, SeccompRule
from stockade_audit.seccomp.terms import format_conjunction

_MAX_SUGGESTIONS = 20


def check_dead_rules(table: DecisionTable) -> Iterator[PendingFinding]:
    """Report rules that are unsatisfiable, or that other rules override."""
    policy, solver = table.policy, table.solver
    for rule in policy.rules:
        region = next(table.get_regions(rule.name), None)
        if region is None or _is_trivially_effective(policy, rule, region.first_call):
            continue
        subject = f"The rule for {rule.name} ({format_decision(rule.decision)})"
        title = f"{subject} can never match"
        if not solver.is_satisfiable(rule.to_term()):
            why = f"No arguments satisfy {format_conjunction(rule.conditions)}."
            if any(condition.value & ~condition.mask for condition in rule.conditions):
                why += " libseccomp drops the value's bits outside the mask, and matches the rest."
            fix = "Correct the condition. In OCI JSON, value is the mask and valueTwo the value."
            severity = MEDIUM if rule.is_allowing else HIGH
            yield _make_finding(rule, "dead-rule", severity, title, why, fix)
            continue
        has_effect = solver.is_satisfiable(rule.to_term(), region.decisions[0] == rule.decision)
        # In a Stockade profile, a later rule overrides an earlier one by design.
        if policy.settings and has_effect:
            continue
        allowed_call = None
        if not rule.is_allowing:
            allowed_call = table.find_example(region, rule.to_term(), make_allowed_term(region))
        fix = f"Make the rules for {rule.name} disjoint, or delete one."
        if allowed_call and not policy.settings:
            why = "Another rule overrides it, and the call is allowed."
            if has_effect:
                title = f"{subject} does not always match"
            yield _make_finding(rule, "dead-rule", HIGH, title, why, fix, allowed_call)
        elif not has_effect:
            why = "Other rules decide every call that it describes."
            yield _make_finding(rule, "dead-rule", LOW, title, why, fix)


def _is_trivially_effective(policy: SeccompPolicy, rule: SeccompRule, call: Syscall) -> bool:
    """Evaluate `call` with the values in `rule`'s conditions. Most rules then need no solver."""
    if not (rule.is_allowing or policy.settings):  # a blocking OCI rule must decide all its calls
        return False
    values = {condition.index: condition.value for condition in rule.conditions}
    call = replace(call, args=tuple(values.get(index, 0) for index in range(ARGUMENT_COUNT)))
    return rule.matches_call(call) and evaluate_syscall(policy.filters, call) == rule.decision


def check_oci_rules(profile: OciProfile) -> Iterator[PendingFinding]:
    """Check every rule of `profile`, including those for other hosts and capabilities."""
    unknown_count = 0
    for entry, rule in profile.all_rules:
        if not libseccomp.is_syscall_name(rule.name):
            unknown_count += 1
            suggestions = unknown_count <= _MAX_SUGGESTIONS and difflib.get_close_matches(
                rule.name.lower()[:64], sorted(get_all_syscall_names()), 1
            )
            yield _make_finding(
                rule,
                "unknown-syscall",
                MEDIUM if rule.is_allowing else HIGH,
                title=f"No system call is named {rule.name!r}",
                why="Runtimes silently skip an unknown name, so the default applies.",
                fix=f"Correct the name: {suggestions[0]}?"
                if suggestions
                else "Correct or delete the name.",
            )
        elif not rule.is_allowing and not libseccomp.can_resolve(rule.name):
            yield _make_finding(
                rule,
                "newer-syscall",
                MEDIUM,
                title=f"This host's libseccomp does not know {rule.name}",
                why="The review applies the rule. A runtime on this host silently skips it.",
                fix="Upgrade libseccomp where the profile runs, or refuse calls by default.",
            )
        if has_repeated_argument(entry):
            yield _make_finding(
                rule,
                "split-rule",
                HIGH if rule.is_allowing else LOW,
                title=f"A rule for {rule.name} matches when any one of its conditions holds",
                why="It tests one argument twice, so runc makes a separate rule of each condition.",
                fix="Test each argument once in a rule.",
            )


def _make_finding(
    rule: SeccompRule,
    finding_id: str,
    severity: Severity,
    title: str,
    why: str,
    fix: str,
    call: Syscall | None = None,
) -> PendingFinding:
    finding = ProfileFinding(
        id=finding_id,
        severity=severity,
        title=title,
        why=why,
        fix=fix,
        syscall=rule.name,
        rule=rule.location,
    )
    return PendingFinding(finding, call)
