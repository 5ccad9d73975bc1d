"""Results in the order of their trials, and the best so far of one study or of several."""

from collections import defaultdict

from app.domain.errors import Invalid, brief
from app.figures import marks
from app.figures.axes import count_axis, metric_axis, metric_titles, titles, with_goal
from app.figures.canvas import Canvas, Json, NothingToDraw, faded
from app.figures.options import FigureOptions
from app.figures.sample import Point, Sample
from app.figures.text import labels, result_text, value_text
from app.search.analysis.sentences import counted
from app.storage import figures
from app.studies import sources

_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star")


def history(canvas: Canvas, sample: Sample, options: FigureOptions) -> None:
    """Draw each result, the interval predicted for it, and the best so far."""
    metrics, theme = sample.metrics(options.metric), canvas.theme
    x_title, places = _places(sample, options.x)
    if not sample.points:
        raise NothingToDraw("No trial has ended yet.")
    canvas.panel_height = 280 if len(metrics) == 1 else 200
    x_axis = _x_axis(canvas, x_title, max(places.values()))
    first_prediction = sources.first_visible_prediction(sample.study, sample.grant)
    sentences = [f"The results of {counted(len(sample.points), 'trial')}, by {x_title}."]
    for name, title in metric_titles(canvas, sample, metrics).items():
        points, metric, place = sample.measured(name), sample.metric(name), _place(places, name)
        axis = metric_axis(canvas, name, [each.metrics[name] for each in points], options.log)
        panel = canvas.panel(x_axis, axis.layout(title))
        panel.shares = {"x": canvas.panels[0]}
        if len(points) <= marks.DENSE:
            visible = [point for point in points if point.number >= first_prediction]
            label = "predicted chance (80%)" if metric.is_binary else "predicted (80%)"
            panel.traces += _predicted(canvas, label, visible, name, places)
        if not metric.is_binary and (steps := _improvements(sample, name)):
            line = {"color": theme.orange, "width": 2}
            panel.traces.append(_staircase("best so far", steps, name, places, line))
            sentences.append(
                f"The best single result in {name} is {result_text(steps[-1].row, name)}, "
                f"in trial {steps[-1].number}."
            )
        panel.traces += marks.results(theme, points, place, y=name)
        panel.traces += marks.baseline(theme, sample, points, place)
        if name == sample.definition.single_goal:
            panel.traces += marks.best(theme, sample, points, place)
        panel.failures = marks.failures(theme, sample.points, lambda each: places[each.number])
        marks.add_limits(theme, panel, "y", metric)
    canvas.description = " ".join(sentences)
    canvas.notes += sample.notes + marks.error_bar_notes(sample.points, metrics)
    if sample.is_estimated:
        canvas.notes.append("The line follows single results, so under noise it overstates gains.")


def compare(canvas: Canvas, first: Sample, options: FigureOptions) -> None:
    """Draw each study's best result so far. Studies whose units differ get separate panels."""
    lines: dict[tuple[str, str], list[Json]] = defaultdict(list)
    samples = {each.name: each for each in (first, *map(first.beside, options.studies))}
    shown, hues, without_goal, ends = labels(list(samples), 40), canvas.theme.series, [], []
    for index, sample in enumerate(samples.values()):
        goals, (x_title, places) = sample.definition.goals, _places(sample, options.x)
        if (metric := next(iter(options.metric or goals), "")) not in goals:
            without_goal.append(sample.name)
        elif steps := _improvements(sample, metric):
            dash, hue = divmod(index, len(hues))
            style = {"color": hues[hue], "dash": _DASHES[dash % len(_DASHES)], "width": 2}
            line = _staircase(shown[index], steps, metric, places, style)
            marker = {"symbol": _SYMBOLS[index % len(_SYMBOLS)], "size": 6}
            line |= {"mode": "lines+markers", "marker": marker, "hoverinfo": "x+y+name"}
            y_title = with_goal(metric, goals[metric])
            lines[x_title, y_title].append(line)
            ends.append(f"{sample.name} reached {value_text(line['y'][-1])} ({y_title})")
    goal = f"the goal {brief(options.metric[0])}" if options.metric else "a goal"
    if len(without_goal) == len(samples):
        raise Invalid(f"metric: none of these studies has {goal}")
    if without_goal:
        canvas.notes.append(f"Left out, as they do not have {goal}: {', '.join(without_goal)}.")
    if not lines:
        raise NothingToDraw("None of these studies has a result yet.")
    if len(lines) > 1:
        canvas.notes.append("Studies whose goals or costs differ have separate panels.")
    y_titles = titles(canvas, [y_title for _, y_title in lines], is_vertical=True)
    for (x_title, y_title), traces in lines.items():
        axis = metric_axis(canvas, y_title, [y for each in traces for y in each["y"]], options.log)
        x_axis = _x_axis(canvas, x_title, max(each["x"][-1] for each in traces))
        canvas.panel(x_axis, axis.layout(y_titles[y_title])).traces = traces
    canvas.description = f"The best single result so far of each study: {'; '.join(ends)}."


def _places(sample: Sample, x: str) -> tuple[str, dict[int, float]]:
    """Return the horizontal axis's title, and each trial's place on it."""
    numbers, definition = [point.number for point in sample.points], sample.definition
    if x == "trial":
        return "trial", {number: number for number in numbers}
    if not definition.is_costed:
        raise Invalid(f"x: 'cost' needs a cost or a fidelity, and {sample.name} has neither")
    unit = definition.cost or "trials at the target fidelity"
    if unit == "duration" and unit not in definition.outcomes:
        unit = "seconds"
    return f"cost spent ({unit})", figures.spent(sample.study.connection, sample.study.key, numbers)


def _x_axis(canvas: Canvas, title: str, most: float) -> Json:
    if title == "trial":
        return count_axis(title, most)
    return {"title": titles(canvas, [title])[title], "rangemode": "tozero"}


def _place(places: dict[int, float], metric: str) -> marks.Place:
    return lambda point: (places[point.number], point.metrics[metric])


def _improvements(sample: Sample, metric: str) -> list[Point]:
    """Return the trials that beat all before them in a goal."""
    goal, found = sample.metric(metric), list[Point]()
    for point in sample.measured(metric) if goal.goal else ():
        loss = goal.loss(point.metrics[metric])
        is_lower = not found or loss < goal.loss(found[-1].metrics[metric])
        if is_lower and sample.counts(point, metric):
            found.append(point)
    return found


def _staircase(
    name: str, steps: list[Point], metric: str, places: dict[int, float], line: Json
) -> Json:
    x = [*(places[step.number] for step in steps), max(places.values())]
    y = [step.metrics[metric] for step in (*steps, steps[-1])]
    return marks.trace("lines", name, x, y, line=line | {"shape": "hv"}, hoverinfo="skip")


def _predicted(
    canvas: Canvas, name: str, points: list[Point], metric: str, places: dict[int, float]
) -> list[Json]:
    """Return bars for what the model expected of each trial when it suggested it."""
    predicted = {
        point.number: found["quantiles"]
        for point in points
        if (found := (point.row.prediction or {}).get("metrics", {}).get(metric))
        and not point.row.suggested_key
    }
    medians = [median for _, median, _ in predicted.values()]
    colour, thickness = canvas.theme.green, max(1, min(5, canvas.width // (3 * len(points) + 1)))
    bars = marks.interval_bars(medians, list(predicted.values()), faded(colour, 0.3), thickness)
    marker = {"symbol": "line-ew-open", "color": colour, "size": thickness + 2}
    x = [places[number] for number in predicted]
    trace = marks.trace(
        "markers", name, x, medians, error_y=bars, marker=marker, hoverinfo="y+name"
    )
    return [trace] if predicted else []
