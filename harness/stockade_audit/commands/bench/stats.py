"""Quantiles and their confidence intervals.

Runs that are close in time are not independent, so the bootstrap resamples whole rounds, and the
same rounds for every series in a comparison.
"""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

RESAMPLE_COUNT = 400
TAIL_PROBABILITY = 0.025  # on each side of a 95% interval
MIN_ROUNDS = 5  # with fewer, the interval is unbounded

type Samples = list[list[float]]  # one list for each round
type SamplesByName = dict[str, Samples]
type Statistic = Callable[[Sequence[float]], float]


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% confidence interval. A bound that is unknown is infinite."""

    value: float
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def from_exact_value(cls, value: float) -> Estimate:
        return cls(value, value, value)


def compute_quantile(values: Sequence[float], fraction: float) -> float:
    """Return the smallest of `values` that is not below `fraction` of them (nearest rank)."""
    return sorted(values)[max(math.ceil(fraction * len(values)) - 1, 0)]


def compute_median(values: Sequence[float]) -> float:
    return compute_quantile(values, 0.5)


def compute_p99(values: Sequence[float]) -> float:
    return compute_quantile(values, 0.99)


def flatten_rounds(samples: Samples) -> list[float]:
    return list(chain.from_iterable(samples))


def estimate_statistic(statistic: Callable[..., float], *series: Samples) -> Estimate:
    """Bootstrap `statistic`, which takes one flat list of values for each of `series`."""
    value = statistic(*map(flatten_rounds, series))
    round_count = len(series[0])
    if round_count < MIN_ROUNDS:
        return Estimate(value)
    generator = random.Random(0)
    resampled_values = []
    for _ in range(RESAMPLE_COUNT):
        indexes = generator.choices(range(round_count), k=round_count)
        resample = (flatten_rounds([samples[i] for i in indexes]) for samples in series)
        resampled_values.append(statistic(*resample))
    return Estimate(
        value,
        low=compute_quantile(resampled_values, TAIL_PROBABILITY),
        high=compute_quantile(resampled_values, 1 - TAIL_PROBABILITY),
    )


def _compute_ratio(numerator: float, denominator: float) -> float:
    # A negative overhead in the denominator would make every upper bound appear to be met.
    return numerator / denominator if denominator > 0 else math.inf


def estimate_ratio(numerator: Samples, denominator: Samples) -> Estimate:
    """Estimate the median of `numerator` divided by the median of `denominator`."""
    return estimate_statistic(
        lambda a, b: _compute_ratio(compute_median(a), compute_median(b)), numerator, denominator
    )


def estimate_named_ratio(
    samples: SamplesByName, numerator_name: str, denominator_name: str
) -> Estimate | None:
    """Like `estimate_ratio`, but return None unless `samples` has both names."""
    if numerator_name not in samples or denominator_name not in samples:
        return None
    return estimate_ratio(samples[numerator_name], samples[denominator_name])


def estimate_overhead(samples: Samples, baseline: Samples) -> Estimate:
    """Estimate the median of `samples` minus the median of `baseline`."""
    return estimate_statistic(lambda a, b: compute_median(a) - compute_median(b), samples, baseline)


def estimate_overhead_ratio(
    numerator: Samples,
    denominator: Samples,
    baseline: Samples,
    quantile: Statistic = compute_median,
) -> Estimate:
    """Estimate (numerator - baseline) / (denominator - baseline), with `quantile` of each."""

    def compute_overhead_ratio(*series: Sequence[float]) -> float:
        numerator_value, denominator_value, baseline_value = map(quantile, series)
        return _compute_ratio(numerator_value - baseline_value, denominator_value - baseline_value)

    return estimate_statistic(compute_overhead_ratio, numerator, denominator, baseline)
