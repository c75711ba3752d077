"""Formats estimates as table cells, and builds the tables that several scenarios use."""

import math

from stockade_audit.commands.bench import stats
from stockade_audit.commands.bench.records import BenchmarkTable, Distribution, ScenarioSection
from stockade_audit.commands.bench.stats import Estimate, Samples, SamplesByName
from stockade_audit.commands.bench.subjects.base import BARE_EXEC


def format_number(value: float) -> str:
    """Format `value` with three significant digits, at most three decimals, and no exponent."""
    if not math.isfinite(value):
        return "unbounded"
    decimals = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:.{min(max(decimals, 0), 3)}f}"


def format_estimate(estimate: Estimate) -> str:
    """Format the value of `estimate`, followed by its interval if it has one."""
    value = format_number(estimate.value)
    if estimate.low == estimate.high or estimate.low == -math.inf:
        return value
    return f"{value} ({format_number(estimate.low)} to {format_number(estimate.high)})"


def format_median(samples: Samples) -> str:
    """Format the median of `samples` with its confidence interval."""
    return format_estimate(stats.estimate_statistic(stats.compute_median, samples))


def add_table_with_samples(
    section: ScenarioSection, table: BenchmarkTable, unit: str, samples: SamplesByName
) -> None:
    """Add `table` to `section`, and under the same caption the `samples` that it summarises."""
    section.tables.append(table)
    section.distributions.append(Distribution(table.caption, unit, samples))


def add_latency_table(section: ScenarioSection, caption: str, latencies: SamplesByName) -> None:
    """Add `latencies` to `section`, with a table of each subject's median, p99 and overhead."""
    baseline = latencies.get(BARE_EXEC.name)
    rows = []
    for name, samples in latencies.items():
        run_count = len(stats.flatten_rounds(samples))
        p99 = format_estimate(stats.estimate_statistic(stats.compute_p99, samples))
        overhead = ""
        if baseline and samples is not baseline:
            overhead = format_estimate(stats.estimate_overhead(samples, baseline))
        rows.append([name, str(run_count), format_median(samples), p99, overhead])
    header = ["subject", "runs", "median ms", "p99 ms", "overhead ms"]
    add_table_with_samples(section, BenchmarkTable(caption, header, rows), "ms", latencies)
