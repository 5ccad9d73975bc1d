"""Results against one parameter or two, over what the model predicts there."""

import math
from collections.abc import Sequence
from itertools import combinations, groupby

import numpy as np

from app.domain.errors import Invalid, brief
from app.figures import marks
from app.figures.axes import (
    Axis,
    ChoiceAxis,
    NumberAxis,
    metric_axis,
    metric_titles,
    parameter_axis,
    titles,
)
from app.figures.canvas import Canvas, Json, NothingToDraw, Panel, faded
from app.figures.options import MAX_PANELS, FigureOptions
from app.figures.sample import Point, Sample, Status
from app.figures.sections import Section, section
from app.figures.text import escaped, shortened, value_text
from app.search.analysis.sentences import counted
from app.search.arrays import Floats

_USUAL_PANELS = 12
_SLICE_POINTS, _CONTOUR_POINTS = 41, 36
_LARGEST = 1e300  # so that differences stay finite
_PAIRS_AMONG = 30
_MODEL = "model (80%)"
_NO_MODEL = "There is no model yet, so only the trials are drawn."


def slices(canvas: Canvas, sample: Sample, options: FigureOptions) -> None:
    """Draw a panel for each metric and parameter."""
    metrics = sample.metrics(options.metric)
    names = sample.parameters(options.params, metrics[0], max(_USUAL_PANELS // len(metrics), 1))
    if len(names) * len(metrics) > MAX_PANELS:
        raise Invalid(f"params: times the metrics, at most {MAX_PANELS}; ask for fewer")
    if not sample.points:
        raise NothingToDraw("No trial has ended yet.")
    canvas.arrange(len(names) if len(names) > 1 else len(metrics), 270)
    canvas.panel_height, canvas.column_gap = 200, 40 if len(metrics) == 1 else 75
    x_titles, sections = titles(canvas, names), dict[str, Section]()
    for metric, y_title in metric_titles(canvas, sample, metrics).items():
        values = [point.metrics[metric] for point in sample.measured(metric)]
        y_axis, first = metric_axis(canvas, metric, values, options.log), len(canvas.panels)
        for name in names:
            found = section(sample, metric, [name], _SLICE_POINTS) if options.predictions else None
            panel = _slice(canvas, sample, name, metric, y_axis, found)
            panel.x["title"], panel.y["title"] = x_titles[name], y_title
            panel.shares = {"y": canvas.panels[first]}
            if len(metrics) == 1 and (len(canvas.panels) - 1) % canvas.columns:
                panel.y |= {"title": None, "showticklabels": False}
            sections |= {name: found} if found else {}
    canvas.description = (
        f"{', '.join(metrics)} in {counted(len(sample.points), 'trial')}, "
        f"against each of {', '.join(names)}."
    )
    if sections:
        canvas.notes += [
            "Shaded: the model's median and 80% prediction interval as one parameter changes.",
            *_section_notes(list(sections.values())),
        ]
    elif options.predictions:
        canvas.notes.append(_NO_MODEL)
    if not options.params and len(names) < len(sample.varying):
        canvas.notes.append(f"{len(names)} of the {len(sample.varying)} parameters are drawn.")
    canvas.notes += sample.notes + marks.error_bar_notes(sample.points, metrics)


def _slice(
    canvas: Canvas, sample: Sample, name: str, metric: str, y: NumberAxis, found: Section | None
) -> Panel:
    theme, active = canvas.theme, [point for point in sample.points if name in point.params]
    x = parameter_axis(name, sample.definition.parameters[name], active)

    def across(point: Point) -> float:
        return x.place(point.params[name], _jitter(point))

    def place(point: Point) -> tuple[float, float]:
        return across(point), point.metrics[metric]

    panel = canvas.panel(x.layout(None), y.layout(None))
    ticks = panel.x.get("ticktext", [""])
    if len(ticks) * (longest := min(max(map(len, ticks)), 14) + 1) > canvas.letters:
        canvas.row_gap = max(canvas.row_gap, 60 + 6 * longest)  # Plotly will turn the labels
    measured = [point for point in active if metric in point.metrics]
    panel.traces += _prediction_band(canvas, x, y, found) if found else []
    panel.traces += marks.results(theme, measured, place, y=metric)
    panel.traces += marks.best(theme, sample, measured, place)
    panel.failures = marks.failures(theme, active, across)
    marks.add_limits(theme, panel, "y", sample.metric(metric))
    return panel


def _prediction_band(canvas: Canvas, x: Axis, y: NumberAxis, found: Section) -> list[Json]:
    """Return the median and the interval: as a band along a range, and as bars at choices."""
    colour, places = canvas.theme.green, [x.place(value) for value in found.grids[0]]
    # On a log scale, an interval that reaches below 0 ends under the lowest result.
    quantiles = np.maximum(found.quantiles, y.low / 2 if y.is_log else -np.inf).tolist()
    rows = [None if math.isnan(each[1]) else each for each in quantiles]
    medians = [row[1] for row in quantiles]
    hover = [row and "{1:.4g} (80%: {0:.4g} to {2:.4g})".format(*row) for row in rows]
    median = marks.trace("lines", _MODEL, places, medians, hovertext=hover)
    if isinstance(x, ChoiceAxis):
        size = max(2, min(22, canvas.letters * 3 // len(x.values)))
        bars = marks.interval_bars(medians, rows, faded(colour, 0.25), size)
        marker = {"symbol": "line-ew-open", "color": colour, "size": size, "line": {"width": 2}}
        return [median | {"mode": "markers", "marker": marker, "error_y": bars}]
    # Each stretch that the constraints allow is one shape: along its top, back along its bottom.
    stretches = groupby(range(len(rows)), lambda at: rows[at] is not None)
    allowed = [list(stretch) for is_allowed, stretch in stretches if is_allowed]
    outlines = [[(at, 2) for at in each] + [(at, 0) for at in each[::-1]] for each in allowed]
    across = marks.with_gaps([places[at] for at, _ in each] for each in outlines)
    up = marks.with_gaps([quantiles[at][level] for at, level in each] for each in outlines)
    fill = {"fill": "toself", "fillcolor": faded(colour, 0.2), "hoverinfo": "skip"}
    band = marks.trace("none", _MODEL, across, up, **fill)
    return [band, median | {"line": {"color": colour, "width": 2}}]


def contour(canvas: Canvas, sample: Sample, options: FigureOptions) -> None:
    """Draw the model's median, and the width of its prediction interval, over two parameters."""
    metric, theme = sample.metrics(options.metric)[0], canvas.theme
    names = _pair(sample, options.params, metric)
    if not (points := [each for each in sample.points if each.params.keys() >= set(names)]):
        raise NothingToDraw(f"No trial with both {names[0]} and {names[1]} has ended yet.")
    x, y = (parameter_axis(name, sample.definition.parameters[name], points) for name in names)

    def place(point: Point) -> tuple[float, float]:
        across, up = (point.params[name] for name in names)
        return x.place(across, _jitter(point)), y.place(up, _jitter(point, 0.755))

    surfaces: list[list[Json]] = [[]]
    canvas.description = f"{counted(len(points), 'trial')} by {names[0]} and {names[1]}."
    if found := section(sample, metric, names[::-1], _CONTOUR_POINTS):
        low, median, high = found.quantiles.clip(-_LARGEST, _LARGEST).T
        colours = "Viridis" if sample.metric(metric).goal != "minimize" else "Viridis_r"
        surfaces = [
            [_surface(canvas, x, y, found, median, metric, options.log, colours)],
            [_surface(canvas, x, y, found, high - low, "80% interval's width", None, "Cividis")],
        ]
        explanation = f"The model's median {metric}, and the width of its 80% prediction interval."
        canvas.description += " " + explanation
        canvas.notes += [explanation, *_section_notes([found])]
    else:
        canvas.notes.append(_NO_MODEL)
    canvas.arrange(len(surfaces), 380)
    canvas.panel_height, canvas.column_gap = 330, 150
    x_title, y_title = titles(canvas, names)[names[0]], titles(canvas, names, True)[names[1]]
    for surface in surfaces:
        panel = canvas.panel(x.layout(x_title), y.layout(y_title))
        panel.shares = dict.fromkeys("xy", canvas.panels[0])
        trials = marks.results(theme, points, place)
        for trace in trials:  # so that it shows on every colour
            filled = trace["marker"]["symbol"].removesuffix("-open").removesuffix("-thin")
            trace["marker"] |= {"opacity": 1, "line": {"color": "#ffffff", "width": 1}}
            trace["marker"] |= {} if trace["name"] == Status.LOW_FIDELITY else {"symbol": filled}
        panel.traces = surface + trials + marks.best(theme, sample, points, place)
    canvas.notes += sample.notes


def _pair(sample: Sample, given: Sequence[str], metric: str) -> Sequence[str]:
    """By default, the two most important that are active together, and not one by the other."""
    parameters = sample.definition.parameters
    active = {frozenset(point.params) for point in sample.points}

    def meet(pair: Sequence[str]) -> bool:
        return not active or any(names.issuperset(pair) for names in active)

    def is_nested(pair: Sequence[str]) -> bool:
        return any(other in (parameters[one].when or ()) for one, other in (pair, pair[::-1]))

    if given:
        if len(pair := sample.parameters(given, metric, 2)) != 2:
            raise Invalid("params: the contour figure takes two different parameters")
        if not meet(pair):
            raise Invalid(f"params: no trial has both {brief(pair[0])} and {brief(pair[1])}")
        return pair
    if pairs := list(filter(meet, combinations(sample.by_importance(metric)[:_PAIRS_AMONG], 2))):
        return min(pairs, key=is_nested)
    raise Invalid("The contour figure needs two parameters that vary together; try slice.")


def _surface(
    canvas: Canvas,
    x: Axis,
    y: Axis,
    found: Section,
    values: Floats,
    name: str,
    log: bool | None,
    colours: str,
) -> Json:
    up, across = ([a.place(v) for v in grid] for a, grid in zip((y, x), found.grids, strict=True))
    table = values.reshape(len(up), len(across))
    is_log = metric_axis(canvas, name, values[np.isfinite(values)].tolist(), log).is_log
    title = escaped(shortened(name, 40))
    # Lines between two choices would show values that do not exist.
    is_smooth = all(isinstance(each, NumberAxis) for each in (x, y)) and min(table.shape) > 1
    trace = {
        "type": "contour" if is_smooth else "heatmap",
        "x": across,
        "y": up,
        "z": (np.log10(table) if is_log else table).tolist(),
        "hovertext": [[value_text(value, 4) for value in row] for row in table.tolist()],
        "hoverinfo": "text",
        "hoverongaps": False,
        "colorscale": colours.removesuffix("_r"),
        "reversescale": colours.endswith("_r"),
        "colorbar": {
            "title": {"text": f"log₁₀ of {title}" if is_log else title, "side": "right"},
            "thickness": 12,
            "outlinewidth": 0,
            "ypad": 0,
        },
    }
    return trace | ({"line": {"width": 0.3}, "ncontours": 18} if is_smooth else {})


def _section_notes(sections: Sequence[Section]) -> list[str]:
    notes = []
    anchors = {x.anchor.number: None for x in sections if len(x.anchor.params) > len(x.grids)}
    if anchors:
        trials = " or ".join(map(str, anchors))
        which = ", the best that has the one drawn" if len(anchors) > 1 else ""
        notes.append(f"The other parameters are as in trial {trials}{which}.")
    if any(each.is_balanced for each in sections):
        notes.append("The rest of a mixture makes up the difference, in the same proportions.")
    if any(np.isnan(each.quantiles).any() for each in sections):
        notes.append("Nothing is predicted where the constraints forbid the point.")
    return notes


def _jitter(point: Point, stride: float = 0.618) -> float:
    """Return a number from 0 to 1 that spreads trials evenly, and alike in every update."""
    return (point.number + 1) * stride % 1
