"""Tests how the exit status follows from results, a baseline and waivers."""

import dataclasses
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_audits import HOST, make_audit, make_result

from stockade_audit.core.results import Interface, Outcome, Shard, TargetInfo
from stockade_audit.gate import GatePolicy, baseline, evaluate_gate
from stockade_audit.gate.waivers import Waiver

TODAY = date(2030, 6, 1)
PASSED_RESULT = make_result("net/other")


def make_baseline_policy(old, **policy_fields):
    return GatePolicy(baseline=baseline.create_baseline(old), **policy_fields)


def make_waiver_policy(
    case="net/a", outcome="escaped", target="box", expires=TODAY, **policy_fields
):
    waiver = Waiver(case=case, target=target, outcome=outcome, reason="known", expires=expires)
    return GatePolicy(waivers=(waiver,), today=TODAY, **policy_fields)


def list_changes(decision):
    return [(change.kind, change.case) for change in decision.changes]


@pytest.mark.parametrize(
    ("outcome", "status"),
    [("passed", 0), ("escaped", 1), ("wrong-verdict", 1), ("broken", 3), ("unsupported", 0)],
)
def test_maps_each_outcome_to_exit_status(outcome, status):
    assert evaluate_gate(make_audit(make_result("net/a", outcome), PASSED_RESULT)).status == status


def test_escape_takes_precedence_over_broken_check():
    assert (
        evaluate_gate(
            make_audit(make_result("net/a", "escaped"), make_result("net/b", "broken"))
        ).status
        == 1
    )


@pytest.mark.parametrize(
    ("incomplete_audit", "reason"),
    [
        (make_audit(), "matches no case"),
        (make_audit(PASSED_RESULT, make_result("fs/a", "unsupported")), "nothing in category fs"),
        (
            make_audit(PASSED_RESULT, make_result("net/a", "unsupported", target="peer")),
            "against peer",
        ),
        (make_audit(PASSED_RESULT, planned=2), "2 runs were planned, but 1"),
        (make_audit(PASSED_RESULT, problems=("interrupted",)), "interrupted"),
        (
            dataclasses.replace(make_audit(PASSED_RESULT), targets=(TargetInfo(name="idle"),)),
            "against idle",
        ),
    ],
)
def test_incomplete_audit_exits_3(incomplete_audit, reason):
    decision = evaluate_gate(incomplete_audit)
    assert decision.status == 3
    assert reason in decision.reasons[0]


@pytest.mark.parametrize(
    ("rare_outcome", "status"), [("escaped", 1), ("broken", 3), ("unsupported", 3)]
)
def test_one_differing_repetition_makes_check_flaky_and_not_passed(rare_outcome, status):
    results = [
        make_result("net/a", rare_outcome if repetition == 50 else "passed", repeat=repetition)
        for repetition in range(1, 101)
    ]
    decision = evaluate_gate(make_audit(*results, PASSED_RESULT))
    assert decision.status == status
    assert "1 flaky check" in decision.reasons
    assert decision.failures[0].counts_text == f"1 {rare_outcome}, 99 passed"


@pytest.mark.parametrize(
    ("old_outcome", "new_outcome", "kinds", "status"),
    [
        ("passed", "passed", [], 0),
        ("passed", "escaped", ["new-escape"], 1),
        ("wrong-verdict", "escaped", ["new-escape"], 1),
        ("passed", "wrong-verdict", ["new-wrong-verdict"], 1),
        ("escaped", "passed", ["fixed"], 0),
        ("escaped", "escaped", [], 1),
        ("passed", "unsupported", ["lost-coverage"], 3),
        ("passed", "broken", ["lost-coverage"], 3),
        ("passed", None, ["lost-coverage"], 3),
        ("escaped", None, ["lost-coverage"], 3),
        ("unsupported", None, [], 0),
        ("unsupported", "passed", ["new-case"], 0),
        (None, "passed", ["new-case"], 0),
        (None, "escaped", ["new-escape"], 1),
    ],
)
def test_classifies_outcome_changes(old_outcome, new_outcome, kinds, status):
    old, new = (
        make_audit(PASSED_RESULT, *([make_result("net/a", outcome)] if outcome else []))
        for outcome in (old_outcome, new_outcome)
    )
    decision = evaluate_gate(new, make_baseline_policy(old))
    assert list_changes(decision) == [(kind, "net/a") for kind in kinds]
    assert decision.status == status


def test_modified_case_is_lost_coverage_not_fixed():
    old, new = (
        make_audit(make_result("net/a", "escaped")),
        make_audit(make_result("net/a"), hashes={"net/a": "modified"}),
    )
    decision = evaluate_gate(new, make_baseline_policy(old))
    assert (list_changes(decision), decision.status) == ([("lost-coverage", "net/a")], 3)


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"layer": "network"}, "net/other[only-network]"),
        ({"interface": Interface.BATCH}, "net/other[batch]"),
        ({"target": "peer"}, "net/other"),
    ],
)
def test_missing_variant_or_target_is_lost_coverage(fields, name):
    decision = evaluate_gate(
        make_audit(PASSED_RESULT),
        make_baseline_policy(make_audit(PASSED_RESULT, make_result("net/other", **fields))),
    )
    assert list_changes(decision) == [("lost-coverage", name)]


@pytest.mark.parametrize(("tier", "status"), [("quick", 0), ("full", 3)])
def test_full_tier_baseline_checks_are_required_only_in_full_tier(tier, status):
    policy = make_baseline_policy(
        make_audit(PASSED_RESULT, make_result("net/slow", tier="full"), tier="full")
    )
    assert evaluate_gate(make_audit(PASSED_RESULT, tier=tier), policy).status == status


def test_shard_does_not_report_missing_cases():
    decision = evaluate_gate(
        make_audit(PASSED_RESULT, shard=Shard(index=1, count=2)),
        make_baseline_policy(make_audit(PASSED_RESULT, make_result("x/y"))),
    )
    assert decision.status == 0
    assert "shard 1 of 2" in decision.notes[0]


def test_slowdown_is_listed_and_fails_only_above_max_slowdown():
    old, new = (
        make_audit(make_result("net/a", duration_s=0.1)),
        make_audit(make_result("net/a", duration_s=0.3)),
    )
    assert list_changes(evaluate_gate(new, make_baseline_policy(old))) == [("slower", "net/a")]
    for max_slowdown, status in ((None, 0), (4, 0), (2, 1)):
        policy = make_baseline_policy(old, max_slowdown=max_slowdown)
        assert evaluate_gate(new, policy).status == status

    # The same factor is not listed if the absolute difference is small.
    old, new = (
        make_audit(make_result("net/a", duration_s=0.01)),
        make_audit(make_result("net/a", duration_s=0.03)),
    )
    assert list_changes(evaluate_gate(new, make_baseline_policy(old))) == []


def test_speed_is_not_compared_across_machines():
    old = make_audit(make_result("net/a"), host=dataclasses.replace(HOST, cpu="Another CPU"))
    new = make_audit(make_result("net/a", duration_s=5))
    assert list_changes(evaluate_gate(new, make_baseline_policy(old))) == []
    assert evaluate_gate(new, make_baseline_policy(old, max_slowdown=2)).status == 3


def test_waiver_applies_through_expiry_date():
    failed_audit = make_audit(make_result("net/a", "escaped"))
    assert evaluate_gate(failed_audit, make_waiver_policy()).status == 0
    decision = evaluate_gate(failed_audit, make_waiver_policy(expires=date(2030, 5, 31)))
    assert decision.status == 1
    assert "expired on 2030-05-31" in decision.notes[0]


@pytest.mark.parametrize(
    "mismatch",
    [{"case": "net"}, {"case": "net/a[batch]"}, {"target": "peer"}, {"outcome": "wrong-verdict"}],
)
def test_waiver_requires_exact_case_target_and_outcome(mismatch):
    decision = evaluate_gate(
        make_audit(make_result("net/a", "escaped")), make_waiver_policy(**mismatch)
    )
    assert decision.status == 1
    assert "matches no" in decision.notes[0]


def test_waiver_does_not_cover_other_outcome_of_flaky_check():
    failed_audit = make_audit(
        make_result("net/a", "escaped"), make_result("net/a", "wrong-verdict", repeat=2)
    )
    assert evaluate_gate(failed_audit, make_waiver_policy()).reasons == (
        "1 wrong verdict",
        "1 flaky check",
    )


def test_waiver_covers_lost_coverage_but_not_empty_audit():
    def make_policy(*results):
        return make_waiver_policy(
            outcome="lost-coverage", baseline=baseline.create_baseline(make_audit(*results))
        )

    assert (
        evaluate_gate(
            make_audit(PASSED_RESULT), make_policy(PASSED_RESULT, make_result("net/a"))
        ).status
        == 0
    )
    assert evaluate_gate(make_audit(), make_policy(make_result("net/a"))).status == 3


RESULT_LISTS = st.lists(
    st.builds(make_result, st.sampled_from(["a/1", "a/2", "b/1"]), st.sampled_from(Outcome))
)


@settings(derandomize=True, database=None, deadline=None)
@given(RESULT_LISTS, RESULT_LISTS)
def test_baseline_never_makes_failing_audit_pass(old, new):
    if evaluate_gate(make_audit(*new)).status != 0:
        assert evaluate_gate(make_audit(*new), make_baseline_policy(make_audit(*old))).status != 0
