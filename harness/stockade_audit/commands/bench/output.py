"""Renders a benchmark report as terminal text, Markdown and HTML."""

from collections.abc import Iterator
from pathlib import Path

from markupsafe import Markup

from stockade_audit.commands.bench import stats
from stockade_audit.commands.bench.records import (
    BenchmarkReport,
    BenchmarkTable,
    Distribution,
    TargetStatus,
)
from stockade_audit.commands.bench.tables import format_number
from stockade_audit.commands.comparison_text import (
    format_host,
    format_markdown_table,
    format_sandbox_table,
)
from stockade_audit.core.text import escape_line, format_markdown_code
from stockade_audit.report import page, plots, terminal

MAX_BUSY_CORES = 0.1  # with more unrelated load, the report warns of noise
MIN_SAMPLES_FOR_CURVE = 20
LEGEND = (
    "Brackets show 95% confidence intervals. Overhead is the time above a bare exec's. A bound is "
    "met only if the whole interval is within it, and undecided if only the point estimate is."
)
BADGE_CLASSES = {
    TargetStatus.MET: "good",
    TargetStatus.MISSED: "bad",
    TargetStatus.UNDECIDED: "warn",
}


def _build_target_table(report: BenchmarkReport) -> BenchmarkTable:
    rows = [
        [
            target.measure,
            target.figure,
            target.bound,
            target.status,
            target.goal,
            target.goal_status or "",
        ]
        for section in report.sections
        for target in section.targets
    ]
    header = ["measure", "figure", "must be", "result", "goal", "result"]
    return BenchmarkTable("Thresholds", header, rows)


def _describe_load(report: BenchmarkReport) -> str:
    description = f"Other processes kept {report.busy_cores:.2f} cores busy at the start."
    if report.busy_cores > MAX_BUSY_CORES:
        description += " The results are noisy; measure again on an idle machine."
    return description


def render_text(report: BenchmarkReport) -> str:
    lines = []
    for section in report.sections:
        for table in section.tables:
            lines += [table.caption, *terminal.format_columns([table.header, *table.rows]), ""]
        lines += [f"{escape_line(note)}\n" for note in section.notes]
    if (target_table := _build_target_table(report)).rows:
        lines += [*terminal.format_columns([target_table.header, *target_table.rows]), ""]
    lines += [f"FAILED {escape_line(failure)}" for failure in report.failures]
    return "\n".join([*lines, _describe_load(report)])


def _generate_markdown_blocks(report: BenchmarkReport) -> Iterator[str]:
    minutes = sum(section.duration_s for section in report.sections) / 60
    yield "# Benchmark"
    yield (
        f"Measured on {report.started[:10]} by {format_markdown_code(report.command)} "
        f"{report.version}, in {minutes:.1f} minutes, on "
        f"{format_markdown_code(format_host(report.host))}. {_describe_load(report)}"
    )
    yield LEGEND
    if report.failures:
        yield "## Failed runs"
        yield "\n".join(f"- {format_markdown_code(failure)}" for failure in report.failures)
    if (target_table := _build_target_table(report)).rows:
        yield "## Thresholds"
        yield format_markdown_table(target_table.header, target_table.rows)
    for section in report.sections:
        yield f"## {section.title}"
        for table in section.tables:
            yield f"{table.caption}:"
            yield format_markdown_table(table.header, table.rows)
        yield from section.notes
    yield "## Subjects"
    yield format_sandbox_table(report.contenders)


def render_markdown(report: BenchmarkReport) -> str:
    return "\n\n".join(_generate_markdown_blocks(report)) + "\n"


def _plot_distribution(distribution: Distribution) -> Markup:
    """Plot curves if there are enough positive samples, or else bars with median and range."""

    def format_value(value: float) -> str:
        return f"{format_number(value)} {distribution.unit}"

    samples = {name: stats.flatten_rounds(rounds) for name, rounds in distribution.samples.items()}
    if all(len(values) >= MIN_SAMPLES_FOR_CURVE and min(values) > 0 for values in samples.values()):
        return plots.plot_distributions(distribution.caption, samples, format_value)
    magnitudes = {name: [abs(value) for value in values] for name, values in samples.items()}
    bars = [
        plots.Bar(name, stats.compute_median(values), (min(values), max(values)))
        for name, values in magnitudes.items()
    ]
    return plots.plot_bars(distribution.caption, bars, format_value)


def render_html(report: BenchmarkReport) -> str:
    return page.render_page(
        Path(__file__).with_name("bench.html"),
        report=report,
        host=format_host(report.host),
        load_description=_describe_load(report),
        legend=LEGEND,
        target_table=_build_target_table(report),
        badge_classes=BADGE_CLASSES,
        plot_distribution=_plot_distribution,
    )
