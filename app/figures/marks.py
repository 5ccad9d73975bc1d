"""Traces, and trials as marks. Each status has its own shape, so none depends on colour alone."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from app.domain.metrics import Metric
from app.figures.canvas import Json, Panel, Theme, faded
from app.figures.sample import Point, Sample, Status
from app.figures.text import escaped, result_text, shortened, value_text

Place = Callable[[Point], tuple[float, float]]

DENSE = 300
"""Past this many points, marks are smaller and hovering tells only the trial's number."""
_MAX_HOVER_LINES = 12
_MARKS = {
    Status.INFEASIBLE: ("square-open", "red"),
    Status.LOW_FIDELITY: ("circle-open", "blue"),
    Status.PARTIAL: ("diamond-open", "purple"),
    Status.UNCONFIRMED: ("hexagon-open", "orange"),
    Status.STOPPED: ("cross", "grey"),
    Status.COMPLETED: ("circle", "blue"),
    Status.FAILED: ("x-thin-open", "red"),
}
_ARROWS = {("y", "below"): "down", ("y", "above"): "up"}
_ARROWS |= {("x", "below"): "left", ("x", "above"): "right"}


def trace(mode: str, name: str | None, x: Iterable[Any], y: Iterable[Any], **fields: Any) -> Json:
    """Return a scatter trace. Hovering shows its `hovertext`, or the trial in its `customdata`."""
    if "hovertext" in fields:
        fields["hoverinfo"] = "text"
    elif "customdata" in fields:
        fields.setdefault("hovertemplate", "<b>Trial %{customdata}</b><extra></extra>")
    return {"type": "scatter", "mode": mode, "name": name, "x": list(x), "y": list(y), **fields}


def with_gaps(lines: Iterable[Iterable[Any]]) -> list[Any]:
    """Join the coordinates of several lines for one trace, in which None ends a line."""
    return [value for line in lines for value in (*line, None)]


def _hover_text(point: Point) -> str:
    """Return the trial's number, results and settings, escaped."""
    pairs = [(name, result_text(point.row, name)) for name in point.metrics]
    pairs += [(x, text) for x in ("reason", "block") if (text := getattr(point.row, x))]
    pairs += [(name, value_text(value)) for name, value in point.params.items()]
    lines = (f"{shortened(k, 40)}: {shortened(x, 40)}" for k, x in pairs[:_MAX_HOVER_LINES])
    return "<br>".join([f"<b>Trial {point.number}</b>", *map(escaped, lines)])


def _scatter(
    name: str, points: Sequence[Point], place: Place, marker: Json, is_dense: bool
) -> Json:
    hover = {} if is_dense else {"hovertext": list(map(_hover_text, points))}
    x, y = zip(*map(place, points), strict=True)
    numbers = [point.number for point in points]
    return trace("markers", name, x, y, customdata=numbers, marker=marker, **hover)


def results(theme: Theme, points: Sequence[Point], place: Place, **metrics: str) -> list[Json]:
    """Return a trace for each status. `metrics` names the metric on the axis `x` or `y`.

    A standard error is drawn as a bar, and a censored result as an arrow towards its true value.
    """
    groups: dict[tuple[Status, str, str], list[Point]] = defaultdict(list)
    for point in points:
        sides = ((x, (point.row.censored or {}).get(name, "")) for x, name in metrics.items())
        axis, side = next((each for each in sides if each[1]), ("", ""))
        groups[point.status, axis, side].append(point)
    traces, is_dense = [], len(points) > DENSE
    for status, axis, side in sorted(groups, key=lambda key: (list(_MARKS).index(key[0]), key)):
        members, name, (symbol, hue) = groups[status, axis, side], status.value, _MARKS[status]
        marker = {"symbol": symbol, "color": getattr(theme, hue)}
        marker |= {"size": 5, "opacity": 0.55} if is_dense else {"size": 7, "opacity": 0.8}
        if side:
            is_counted = status == Status.COMPLETED
            name = f"censored {side}" + ("" if is_counted else f", {name}")
            arrow = f"triangle-{_ARROWS[axis, side]}" + ("" if is_counted else "-open")
            marker |= {"symbol": arrow, "size": marker["size"] + 3}
        traces.append(_scatter(name, members, place, marker, is_dense))
        for letter, metric in metrics.items():
            if any(sems := [(each.row.sem or {}).get(metric) for each in members]):
                style = {"color": faded(marker["color"], 0.6), "thickness": 1.2, "width": 2}
                traces[-1][f"error_{letter}"] = {"array": sems, **style}
    return traces


def error_bar_notes(points: Sequence[Point], metrics: Sequence[str]) -> list[str]:
    """Return a sentence that explains the results' error bars, if they have any."""
    has_bars = any((each.row.sem or {}).get(name) for each in points for name in metrics)
    return ["A result's error bar is ± one standard error."] if has_bars else []


def best(theme: Theme, sample: Sample, points: Sequence[Point], place: Place) -> list[Json]:
    """Return a trace that rings the best points and leaves their marks in sight, or none."""
    ringed = [point for point in points if point.number in sample.leaders]
    size = 14 if len(ringed) < 30 else 9
    marker = {"symbol": "diamond-open", "size": size, "color": theme.orange, "line": {"width": 2}}
    is_dense = len(ringed) > DENSE
    return [_scatter(sample.leaders_name, ringed, place, marker, is_dense)] if ringed else []


def baseline(theme: Theme, sample: Sample, points: Sequence[Point], place: Place) -> list[Json]:
    """Return a trace that rings the runs of the study's baseline, or none."""
    runs = [point for point in points if point.params == sample.study.compiled.baseline]
    marker = {"symbol": "circle-open", "size": 14, "color": theme.green, "line": {"width": 1.5}}
    return [_scatter("baseline", runs, place, marker, len(runs) > DENSE)] if runs else []


def failures(theme: Theme, points: Sequence[Point], x: Callable[[Point], float]) -> list[Json]:
    """Return the traces of the failed ones among the points, for a panel's strip."""
    failed = [point for point in points if point.status == Status.FAILED]
    return results(theme, failed, lambda point: (x(point), 0))


def interval_bars(
    middles: Sequence[float], ends: Sequence[Sequence[float] | None], colour: str, thickness: float
) -> Json:
    """Return error bars from each middle to the two ends of its interval, where it has one."""
    pairs = list(zip(middles, ends, strict=True))
    return {
        "array": [each[-1] - middle if each else None for middle, each in pairs],
        "arrayminus": [middle - each[0] if each else None for middle, each in pairs],
        "width": 0,
        "color": colour,
        "thickness": thickness,
    }


def add_limits(theme: Theme, panel: Panel, axis: str, metric: Metric) -> None:
    """Draw lines at the metric's outcome constraints and its target."""
    limit = {"name": "limit", "line": {"color": theme.red, "width": 1, "dash": "dot"}}
    target = {"name": "target", "line": {"color": theme.green, "width": 1, "dash": "dash"}}
    is_log = getattr(panel, axis).get("type") == "log"
    for value, style in ((metric.min, limit), (metric.max, limit), (metric.target, target)):
        if value is not None and (value > 0 or not is_log):
            panel.lines.append((axis, value, style))
