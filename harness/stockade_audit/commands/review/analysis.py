"""Builds a review: the findings of one profile, and its changes relative to another."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

from stockade_audit.commands.review import libseccomp, oci_changes
from stockade_audit.commands.review.decision_table import DecisionTable, get_arch_name
from stockade_audit.commands.review.filter_changes import find_filter_changes
from stockade_audit.commands.review.filter_findings import check_filter
from stockade_audit.commands.review.inputs import ProfileInput
from stockade_audit.commands.review.pending_findings import PendingFinding, finalize_findings
from stockade_audit.commands.review.records import (
    UNASSIGNED_SYSCALL,
    DirectedChange,
    ProfileChange,
    ProfileFinding,
    ProfileSource,
    ReplayStatus,
    Review,
    make_timeout_change,
    make_undecided_change,
)
from stockade_audit.commands.review.rule_findings import check_dead_rules, check_oci_rules
from stockade_audit.commands.review.settings_changes import find_settings_changes
from stockade_audit.commands.review.settings_findings import check_settings
from stockade_audit.seccomp.abi import Abi
from stockade_audit.seccomp.bpf import encode_program
from stockade_audit.seccomp.difference import ChangeDirection, is_delegated
from stockade_audit.seccomp.policy import SeccompPolicy
from stockade_audit.seccomp.terms import Solver, SolverTimeoutError


def build_review(
    new: ProfileInput, old: ProfileInput | None, host: Abi, timeout_s: float
) -> Review:
    """The findings and the comparison each get `timeout_s` seconds of solver time."""
    findings, undecided = _collect_findings(new, Solver(timeout_s), report_delegated=old is None)
    oci_profiles = [profile.oci for profile in (new, old) if profile and profile.oci]
    review = Review(
        profile=_describe_source(new.policy),
        caps=tuple(sorted({cap for profile in oci_profiles for cap in profile.caps})),
        findings=findings,
        undecided=undecided,
    )
    if old is None:
        return review
    changes, notes = _compare_profiles(old, new, host, Solver(timeout_s))

    def select_changes(selected: ChangeDirection) -> tuple[ProfileChange, ...]:
        return tuple(
            dict.fromkeys(change for direction, change in changes if direction is selected)
        )

    return replace(
        review,
        against=_describe_source(old.policy),
        widened=select_changes(ChangeDirection.WIDENED),
        narrowed=select_changes(ChangeDirection.NARROWED),
        changed=select_changes(ChangeDirection.CHANGED),
        undecided=select_changes(ChangeDirection.UNDECIDED) + undecided,
        notes=tuple(notes),
    )


def _describe_source(policy: SeccompPolicy) -> ProfileSource:
    return ProfileSource(
        name=policy.name,
        format=policy.format,
        file=policy.file,
        instructions=sum(map(len, policy.filters)),
        sha256=hashlib.sha256(b"".join(map(encode_program, policy.filters))).hexdigest(),
    )


def _compare_profiles(
    old: ProfileInput, new: ProfileInput, host: Abi, solver: Solver
) -> tuple[list[DirectedChange], list[str]]:
    """Return the changes, and notes about what was not compared."""
    changes = list(find_filter_changes(old.policy, new.policy, solver))
    changes += _find_unknown_name_changes(old.policy, new.policy)
    notes: list[str] = []
    if old.policy.settings and new.policy.settings:
        changes += find_settings_changes(old.policy.settings, new.policy.settings)
    elif old.policy.settings or new.policy.settings:
        notes.append("Only one side has paths, environment and limits: not compared.")
    if old.oci and new.oci:
        changes += oci_changes.find_other_host_changes(old.oci, new.oci, host, solver)
        changes += oci_changes.find_flag_changes(old.oci, new.oci)
        notes += oci_changes.describe_uncompared_rules(old.oci, new.oci)
    return changes, notes


def _find_unknown_name_changes(old: SeccompPolicy, new: SeccompPolicy) -> Iterator[DirectedChange]:
    """A changed rule for an unknown name is undecided: a newer kernel may have that call."""
    reason = "its rule changed, but no system call has this name"
    for name in sorted({rule.name for rule in set(old.rules) ^ set(new.rules)}):
        if not libseccomp.is_syscall_name(name):
            yield ChangeDirection.UNDECIDED, make_undecided_change(name, reason, name)


def _collect_findings(
    profile: ProfileInput, solver: Solver, *, report_delegated: bool
) -> tuple[tuple[ProfileFinding, ...], tuple[ProfileChange, ...]]:
    """Return the findings of `profile`, and the entries for `Review.undecided`."""
    pending_findings = list(check_oci_rules(profile.oci)) if profile.oci else []
    if profile.policy.settings:
        pending_findings += map(PendingFinding, check_settings(profile.policy.settings))
    undecided: list[ProfileChange] = []
    try:
        table = DecisionTable(profile.policy, solver)
        # Append one at a time, to keep those found before a timeout.
        for check in (check_filter, check_dead_rules):
            for pending in check(table):
                pending_findings.append(pending)
        if report_delegated:
            undecided += _find_delegated_calls(table)
    except SolverTimeoutError:
        undecided.append(make_timeout_change("the remaining findings"))
    findings = finalize_findings(pending_findings, profile.policy.filters)
    undecided += [
        make_undecided_change(finding.title, finding.witness.note, finding.syscall)
        for finding in findings
        if finding.witness and finding.witness.replay is ReplayStatus.CONTRADICTED
    ]
    return findings, tuple(dict.fromkeys(undecided))


def _find_delegated_calls(table: DecisionTable) -> list[ProfileChange]:
    reason = "a supervisor decides it, through a notify or trace rule"
    changes = []
    for region in table.regions:
        delegated = is_delegated(region.decisions[0])
        if delegated is not False and table.solver.is_satisfiable(region.bounds, delegated):
            name = region.name or UNASSIGNED_SYSCALL
            change = make_undecided_change(name, reason, name)
            changes.append(replace(change, arch=get_arch_name(region)))
    return changes
