"""The benchmark's statistics, bounds and number formatting."""

import math
import random

import pytest

from stockade_audit.commands.bench import stats
from stockade_audit.commands.bench.bounds import evaluate_bound, evaluate_target
from stockade_audit.commands.bench.records import TargetStatus
from stockade_audit.commands.bench.scenarios.throughput import list_worker_counts
from stockade_audit.commands.bench.stats import Estimate
from stockade_audit.commands.bench.tables import format_estimate, format_number


def generate_rounds(mean, seed, round_count=30, drift=0.05):
    """Return samples in which each round has its own mean, as on a machine with changing load."""
    generator = random.Random(seed)
    round_means = [generator.gauss(mean, drift) for _ in range(round_count)]
    return [[generator.gauss(round_mean, 0.01) for _ in range(4)] for round_mean in round_means]


def test_quantiles_use_nearest_rank():
    values = list(range(200, 0, -1))
    assert stats.compute_median(values) == 100
    assert stats.compute_p99(values) == 198
    assert stats.compute_p99([7]) == 7


def test_interval_covers_true_median_with_correlated_runs():
    estimates = [
        stats.estimate_statistic(stats.compute_median, generate_rounds(2, seed))
        for seed in range(60)
    ]
    assert sum(estimate.low <= 2 <= estimate.high for estimate in estimates) >= 52
    assert max(estimate.high - estimate.low for estimate in estimates) < 0.1


def test_ratio_cancels_common_drift():
    baseline = generate_rounds(2, seed=1, drift=0.3)
    ratio = stats.estimate_ratio(
        [[1.5 * value for value in values] for values in baseline], baseline
    )
    assert (ratio.low, ratio.value, ratio.high) == pytest.approx((1.5, 1.5, 1.5))


def test_overhead_ratio_subtracts_baseline():
    ratio = stats.estimate_overhead_ratio([[2]] * 5, [[5]] * 5, [[1]] * 5)
    assert ratio == Estimate.from_exact_value(0.25)


def test_negative_denominator_overhead_misses_bound():
    ratio = stats.estimate_overhead_ratio([[9]] * 5, [[0.9]] * 5, [[1]] * 5)
    assert evaluate_bound(ratio, 0.8) is TargetStatus.MISSED
    assert format_estimate(ratio) == "unbounded"


def test_bound_is_undecided_with_too_few_rounds():
    assert evaluate_bound(stats.estimate_ratio([[1]] * 4, [[9]] * 4), 0.8) is TargetStatus.UNDECIDED
    assert (
        evaluate_bound(stats.estimate_ratio([[9]] * 4, [[1]] * 4), 2, at_least=True)
        is TargetStatus.UNDECIDED
    )


@pytest.mark.parametrize(
    ("estimate", "at_most", "at_least"),
    [
        (Estimate(0.5, 0.4, 0.6), TargetStatus.MET, TargetStatus.MISSED),
        (Estimate(0.9, 0.8, 1.1), TargetStatus.UNDECIDED, TargetStatus.MISSED),
        (Estimate(1.1, 0.9, 1.2), TargetStatus.MISSED, TargetStatus.UNDECIDED),
        (Estimate(1.5, 1.4, 1.6), TargetStatus.MISSED, TargetStatus.MET),
        (Estimate.from_exact_value(math.inf), TargetStatus.MISSED, TargetStatus.UNDECIDED),
        (None, TargetStatus.NOT_MEASURED, TargetStatus.NOT_MEASURED),
    ],
)
def test_bound_is_met_only_if_whole_interval_is_within_it(estimate, at_most, at_least):
    assert evaluate_bound(estimate, 1) is at_most
    assert evaluate_bound(estimate, 1, at_least=True) is at_least


def test_bound_and_goal_are_evaluated_separately():
    result = evaluate_target("x", Estimate(0.7, 0.65, 0.75), bound=0.8, goal=0.5)
    assert (result.status, result.goal_status) == (TargetStatus.MET, TargetStatus.MISSED)
    assert result.figure == "0.700 (0.650 to 0.750)"


def test_formats_three_significant_digits():
    values = (0, 0.01234, -1.234, 12345.6)
    assert list(map(format_number, values)) == ["0", "0.012", "-1.23", "12346"]


def test_worker_counts_include_core_count():
    assert list_worker_counts(1) == [1, 2]
    assert list_worker_counts(2) == [1, 2, 4]
    assert list_worker_counts(6) == [1, 2, 4, 6, 12]
