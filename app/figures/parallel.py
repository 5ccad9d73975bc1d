"""Parallel coordinates, from plain lines: Plotly's own need WebGL and `eval`, and do not print."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from app.domain.base import ParamValue
from app.figures import marks
from app.figures.axes import Axis, ChoiceAxis, NumberAxis, metric_axis, parameter_axis
from app.figures.canvas import LETTER_WIDTH, Canvas, Json, NothingToDraw, faded
from app.figures.options import FigureOptions
from app.figures.sample import Point, Sample, Status
from app.figures.text import labels, value_text
from app.search.analysis.sentences import counted

_USUAL_PARAMETERS = 10
_MAX_LABELS = 13
_LEAST_GAP = 120
_ABSENT = -0.1
"""The height, below an axis, at which a line passes that has no value there."""


class _Column(NamedTuple):
    heights: dict[int, float]
    """By trial number, from 0 to 1."""
    ticks: dict[float, str]


def parallel(canvas: Canvas, sample: Sample, options: FigureOptions) -> None:
    """Draw a line for each trial, through its settings and its results."""
    metrics, points, theme = sample.metrics(options.metric), sample.points, canvas.theme
    names = sample.parameters(options.params, metrics[0], _USUAL_PARAMETERS)
    if not points:
        raise NothingToDraw("No trial has ended yet.")
    count = len(names) + len(metrics)
    canvas.panel_height, canvas.min_width = 340, _LEAST_GAP * count
    letters = int(max(canvas.width, canvas.min_width) / count / LETTER_WIDTH) - 2
    columns = []
    for name in names:
        settings = {point.number: point.params[name] for point in points if name in point.params}
        axis = parameter_axis(name, sample.definition.parameters[name], points)
        columns.append(_column(axis, settings, len(points), "inactive", letters))
    for name in metrics:
        results = {point.number: point.metrics[name] for point in sample.measured(name)}
        axis = metric_axis(canvas, name, list(results.values()), options.log)
        columns.append(_column(axis, dict(results), len(points), "no result", letters))
    x_axis = {
        "tickvals": list(range(count)),
        "ticktext": [f"<b>{each}</b>" for each in labels([*names, *metrics], letters)],
        "range": [-0.4, count - 0.3],
        "gridcolor": theme.grey,
        "showline": False,
        "ticklabeloverflow": "allow",
    }
    lowest = min(height for column in columns for height in column.ticks)
    panel = canvas.panel(x_axis, {"visible": False, "range": [min(lowest, 0) - 0.05, 1.05]})
    style = {"showarrow": False, "xanchor": "left", "xshift": 3, "borderpad": 0}
    style |= {"bgcolor": faded(theme.surface, 0.8), "font": {"size": 11, "color": theme.text}}
    for x, column in enumerate(columns):
        panel.annotations += [{"x": x, "y": y, "text": t, **style} for y, t in column.ticks.items()]
    for name, members, line in _groups(canvas, sample, metrics[0], options.highlight):
        panel.traces += [_lines(name, members, columns, line)] if members else []
    canvas.description = (
        f"A line for each of {counted(len(points), 'trial')}, "
        f"through {', '.join([*names, *metrics])}."
    )
    if not options.params and len(names) < len(sample.varying):
        canvas.notes.append(f"{len(names)} of the {len(sample.varying)} parameters are drawn.")
    canvas.notes += sample.notes


def _groups(
    canvas: Canvas, sample: Sample, metric: str, share: float
) -> list[tuple[str, list[Point], Json]]:
    """Return each group's name, trials and style, with the best last so that it lies on top."""
    theme, opacity = canvas.theme, 0.2 if len(sample.points) > 200 else 0.45
    ranked = [each for each in sample.ranked(metric) if each.status == Status.COMPLETED]
    best = [each for each in sample.points if each.number in sample.leaders]
    others = [each for each in sample.points if each.number not in sample.leaders]
    has_goal = sample.metric(metric).goal is not None
    top = {each.number for each in ranked[: math.ceil(share * len(ranked)) * has_goal]}
    groups = []
    for status in reversed(Status):
        hue = theme.red if status in (Status.FAILED, Status.INFEASIBLE) else theme.grey
        dash = {Status.COMPLETED: "solid", Status.FAILED: "dot"}.get(status, "dash")
        members = [each for each in others if each.status == status and each.number not in top]
        line = {"color": faded(hue, opacity), "width": 1, "dash": dash}
        groups.append((status.value, members, line))
    leading = [each for each in others if each.number in top]
    groups.append((f"top {share:.0%}", leading, {"color": faded(theme.blue, 0.75), "width": 1.6}))
    line = {"color": theme.orange, "width": 1.6 if len(best) > 3 else 3.5}
    return [*groups, (sample.leaders_name, best, line)]


def _lines(name: str, points: Sequence[Point], columns: Sequence[_Column], line: Json) -> Json:
    """Return one trace, with a gap between each trial and the next."""
    heights = ([each.heights.get(point.number, _ABSENT) for each in columns] for point in points)
    x = marks.with_gaps(range(len(columns)) for _ in points)
    numbers = [point.number for point in points for _ in range(len(columns) + 1)]
    return marks.trace("lines", name, x, marks.with_gaps(heights), customdata=numbers, line=line)


def _column(
    axis: Axis, values: dict[int, ParamValue], total: int, absent: str, letters: int
) -> _Column:
    if isinstance(axis, ChoiceAxis):
        scale, ticks = NumberAxis(0, len(axis.values) - 1), axis.ticks(_MAX_LABELS, letters)
    else:
        scale, ticks = axis, {tick: value_text(float(tick), 4) for tick in _round_values(axis)}
    heights = {number: _height(scale, axis.place(value)) for number, value in values.items()}
    marked = {_height(scale, place): text for place, text in ticks.items()} if values else {}
    return _Column(heights, marked | ({_ABSENT: absent} if len(values) < total else {}))


def _height(axis: NumberAxis, value: float) -> float:
    low, high, at = (math.log(x) if axis.is_log else x / 2 for x in (axis.low, axis.high, value))
    return round((at - low) / (high - low), 4) if high > low else 0.5


def _round_values(axis: NumberAxis) -> list[float]:
    """Return the axis's ends, and round values or powers of ten that keep clear of them."""
    low, high = (math.log10(x) if axis.is_log else x for x in (axis.low, axis.high))
    if not 1e-300 < (rough := high / 3 - low / 3) < 1e300:
        return [axis.low, axis.high]
    unit = 10.0 ** math.floor(math.log10(rough))
    step = max(
        unit * max(x for x in (0.5, 1, 2, 5) if x * unit <= rough), axis.is_log, axis.is_whole
    )
    inner = (count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1))
    values = (10.0**each if axis.is_log else each for each in inner)
    return [axis.low, axis.high, *(x for x in values if abs(_height(axis, x) - 0.5) < 0.44)]
