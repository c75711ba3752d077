"""Compares the reported CPU time and memory with the usage that the program itself prints."""

from collections.abc import Callable
from dataclasses import dataclass

from stockade_audit.commands.bench import stats
from stockade_audit.commands.bench.bounds import evaluate_target
from stockade_audit.commands.bench.context import ScenarioContext
from stockade_audit.commands.bench.measurement import RoundSchedule
from stockade_audit.commands.bench.records import BenchmarkTable, Distribution, ScenarioSection
from stockade_audit.commands.bench.stats import Estimate, SamplesByName
from stockade_audit.commands.bench.subjects.base import SubjectReport
from stockade_audit.commands.bench.tables import format_number
from stockade_audit.core.limits import MIB

TITLE = "Accuracy of measurement"
SCHEDULE = RoundSchedule(round_count=5)
RELATIVE_TOLERANCE = 0.02
ABSOLUTE_TOLERANCE = 2  # ms or MiB


@dataclass(frozen=True)
class UsageMetric:
    name: str
    unit: str
    unit_size: int  # microseconds or bytes in one `unit`
    get_reported: Callable[[SubjectReport], int | None]
    workloads: dict[str, tuple[str, int]]  # by label: the workload's name and amount


METRICS = (
    UsageMetric(
        "CPU time",
        "ms",
        1000,
        lambda report: report.cpu_time_us,
        {
            "10 ms computing": ("burn", 10),
            "200 ms computing": ("burn", 200),
            "50 ms in system calls": ("calls", 50),
        },
    ),
    UsageMetric(
        "memory",
        "MiB",
        MIB,
        lambda report: report.memory_bytes,
        {f"{size} MiB touched": ("touch", size) for size in (1, 32, 200)},
    ),
)


def _measure_errors(
    context: ScenarioContext, section: ScenarioSection, metric: UsageMetric
) -> None:
    stockade_names = (context.cli.name, context.batch.name)
    subjects = [
        subject
        for subject in context.list_subjects_except(context.library)
        if subject.reports_usage
    ]
    worst_errors: dict[str, dict[str, str]] = {subject.name: {} for subject in subjects}
    tolerance_ratios = []  # the error of each of Stockade's runs, divided by its tolerance
    for label, workload in metric.workloads.items():
        results = context.measure_job(section, subjects, context.create_job(*workload), SCHEDULE)
        errors: SamplesByName = {name: [] for name in results}
        for name, series in results.items():
            for (run,) in (block.runs for block in series.blocks):
                actual = int(run.report.output) / metric.unit_size
                error = (metric.get_reported(run.report) or 0) / metric.unit_size - actual
                errors[name].append([error])
                if name in stockade_names:
                    tolerance = max(ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE * actual)
                    tolerance_ratios.append(abs(error) / tolerance)
            worst_error = max(stats.flatten_rounds(errors[name]), key=abs)
            worst_errors[name][label] = format_number(worst_error)
        section.distributions.append(Distribution(f"Error with {label}", metric.unit, errors))

    rows = [
        [name, *(cells.get(label, "") for label in metric.workloads)]
        for name, cells in worst_errors.items()
    ]
    caption = (
        f"Reported {metric.name} minus the program's own measurement, worst run, {metric.unit}"
    )
    section.tables.append(BenchmarkTable(caption, ["subject", *metric.workloads], rows))
    is_complete = all(len(worst_errors[name]) == len(metric.workloads) for name in stockade_names)
    worst_ratio = Estimate.from_exact_value(max(tolerance_ratios)) if is_complete else None
    description = (
        f"worst {metric.name} error / the larger of {RELATIVE_TOLERANCE:.0%} and "
        f"{ABSOLUTE_TOLERANCE} {metric.unit}"
    )
    section.targets.append(evaluate_target(description, worst_ratio, bound=1))


def run_scenario(context: ScenarioContext, section: ScenarioSection) -> None:
    for metric in METRICS:
        _measure_errors(context, section, metric)
