"""Deadline and wait_until."""

import time

from stockade_audit.core.deadline import Deadline, wait_until


def test_deadline_expires_after_timeout():
    assert 0 < Deadline(3600).remaining_s <= 3600
    assert not Deadline(3600).has_expired
    assert (Deadline(-1).remaining_s, Deadline(-1).has_expired) == (0, True)


def test_wait_until_returns_first_true_value():
    values = iter([None, 0, "ready", "unreached"])
    assert wait_until(lambda: next(values), timeout_s=60) == "ready"


def test_wait_until_returns_false_value_after_timeout():
    start = time.monotonic()
    assert wait_until(list, timeout_s=0.05) == []
    assert time.monotonic() - start >= 0.05


def test_wait_until_calls_condition_with_zero_timeout():
    assert wait_until(lambda: "ready", timeout_s=0) == "ready"
