"""Draws inline SVG plots. page.css defines their colours."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from stockade_audit.core.text import escape_line, format_duration, truncate_text

_WIDTH = 560
_COLOUR_COUNT = 8  # the classes s0 to s7
_MAX_CURVE_POINTS = 200

type ValueFormatter = Callable[[float], str]


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    interval: tuple[float, float] | None = None  # drawn as a whisker


def _draw_text(x: float, y: float, text: str, anchor: str = "start") -> Markup:
    template = Markup('<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>')
    return template.format(x, y, anchor, escape_line(text))


def _draw_line(x1: float, y1: float, x2: float, y2: float, css_class: str) -> Markup:
    template = Markup('<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>')
    return template.format(css_class, x1, y1, x2, y2)


def _draw_rectangle(x: float, y: float, width: float, height: float, series_index: int) -> Markup:
    template = Markup('<rect class="s{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{}" rx="2"/>')
    return template.format(series_index % _COLOUR_COUNT, x, y, width, height)


def _build_svg(title: str, height: float, shapes: Sequence[Markup]) -> Markup:
    template = Markup('<svg class="plot" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>')
    return template.format(_WIDTH, height, escape_line(title), Markup("").join(shapes))


def plot_bars(
    title: str, bars: Sequence[Bar], format_value: ValueFormatter = format_duration
) -> Markup:
    """Plot `bars` horizontally, on a linear axis that starts at zero."""
    left, right, row_height = 170, _WIDTH - 70, 26
    extents = [max(bar.value, *(bar.interval or (0,))) for bar in bars]
    scale = (right - left) / (max(extents, default=0) or 1)
    shapes = []
    for index, (bar, extent) in enumerate(zip(bars, extents, strict=True)):
        y = index * row_height + row_height / 2
        shapes.append(_draw_text(left - 8, y + 4, truncate_text(bar.label, 26), "end"))
        shapes.append(_draw_rectangle(left, y - 8, max(bar.value * scale, 1), 16, index))
        if bar.interval:
            start_x, end_x = (left + bound * scale for bound in bar.interval)
            shapes.append(_draw_line(start_x, y, end_x, y, "whisker"))
        shapes.append(_draw_text(left + extent * scale + 6, y + 4, format_value(bar.value)))
    return _build_svg(title, max(len(bars), 1) * row_height, shapes)


def plot_distributions(
    title: str,
    series: Mapping[str, Sequence[float]],
    format_value: ValueFormatter = format_duration,
) -> Markup:
    """Plot the cumulative distribution of each series' positive values, on a logarithmic axis."""
    samples = {
        name: positive_values
        for name, values in series.items()
        if (positive_values := sorted(value for value in values if value > 0))
    }
    if not samples:
        return Markup("")
    min_exponent = math.floor(math.log10(min(values[0] for values in samples.values())))
    max_exponent = math.ceil(math.log10(max(values[-1] for values in samples.values())))
    max_exponent = max(max_exponent, min_exponent + 1)
    left, right, top, bottom = 44, _WIDTH - 24, 10, 200

    def compute_x(exponent: float) -> float:
        return left + (right - left) * (exponent - min_exponent) / (max_exponent - min_exponent)

    def compute_y(fraction: float) -> float:
        return bottom - (bottom - top) * fraction

    shapes = []
    for exponent in range(min_exponent, max_exponent + 1):
        x = compute_x(exponent)
        shapes.append(_draw_line(x, top, x, bottom, "grid"))
        shapes.append(_draw_text(x, bottom + 16, format_value(10.0**exponent), "middle"))
    for fraction in (0, 0.25, 0.5, 0.75, 1):
        y = compute_y(fraction)
        shapes.append(_draw_line(left, y, right, y, "grid"))
        shapes.append(_draw_text(left - 6, y + 4, f"{fraction:.0%}", "end"))
    for index, (name, values) in enumerate(samples.items()):
        count = len(values)
        ranks = [*range(0, count - 1, math.ceil(count / _MAX_CURVE_POINTS)), count - 1]
        segments = "".join(
            f"H{compute_x(math.log10(values[rank])):.1f}V{compute_y((rank + 1) / count):.1f}"
            for rank in ranks
        )
        curve = Markup('<path class="curve s{}" d="M{} {}{}"/>')
        shapes.append(curve.format(index % _COLOUR_COUNT, left, bottom, segments))
        legend_x, legend_y = left + index % 3 * 168, bottom + 38 + index // 3 * 18
        shapes.append(_draw_rectangle(legend_x, legend_y - 9, 10, 10, index))
        shapes.append(_draw_text(legend_x + 15, legend_y, truncate_text(name, 24)))
    return _build_svg(title, bottom + 28 + math.ceil(len(samples) / 3) * 18, shapes)
