"""Compares an estimate with the bounds of a performance target."""

import math

from stockade_audit.commands.bench.records import PerformanceTarget, TargetStatus
from stockade_audit.commands.bench.stats import Estimate
from stockade_audit.commands.bench.tables import format_estimate


def evaluate_bound(
    estimate: Estimate | None, bound: float, *, at_least: bool = False
) -> TargetStatus:
    """Return MET only if the whole interval of `estimate` is within `bound`.

    `bound` is an upper bound, or a lower bound if `at_least` is set.
    """
    if estimate is None:
        return TargetStatus.NOT_MEASURED
    if estimate.value < bound if at_least else estimate.value > bound:
        return TargetStatus.MISSED
    is_certain = estimate.low >= bound if at_least else estimate.high <= bound
    if is_certain and math.isfinite(estimate.value):
        return TargetStatus.MET
    return TargetStatus.UNDECIDED


def evaluate_target(
    description: str,
    estimate: Estimate | None,
    *,
    bound: float,
    goal: float | None = None,
    at_least: bool = False,
) -> PerformanceTarget:
    """Evaluate `estimate` against the required `bound` and, separately, the optional `goal`."""
    operator = ">=" if at_least else "<="
    return PerformanceTarget(
        measure=description,
        figure=format_estimate(estimate) if estimate else "",
        bound=f"{operator} {bound:.3g}",
        status=evaluate_bound(estimate, bound, at_least=at_least),
        goal="" if goal is None else f"{operator} {goal:.3g}",
        goal_status=None if goal is None else evaluate_bound(estimate, goal, at_least=at_least),
    )
