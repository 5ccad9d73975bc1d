"""Pairs of metrics against one another, with the Pareto front."""

from itertools import combinations

from app.domain.errors import Invalid
from app.figures import marks
from app.figures.axes import metric_axis, titles, with_goal
from app.figures.canvas import Canvas, Json, NothingToDraw, faded
from app.figures.options import MAX_PANELS, FigureOptions
from app.figures.sample import Point, Sample, Status
from app.search.analysis.sentences import counted

_MAX_BARS = 100
_USUAL_METRICS = 4


def pareto(canvas: Canvas, sample: Sample, options: FigureOptions) -> None:
    """Draw a panel for each pair of goals. A single goal stands against the other metrics."""
    goals, declared = list(sample.definition.goals), sample.definition.outcomes
    usual = goals if len(goals) > 1 else list(dict.fromkeys([*goals, *declared]))[:_USUAL_METRICS]
    metrics = sample.metrics(options.metric or usual)
    if not (pairs := list(combinations(metrics, 2))):
        raise Invalid("The pareto figure needs two metrics; with one, try history.")
    if len(pairs) > MAX_PANELS:
        raise Invalid(f"metric: at most {MAX_PANELS} pairs; ask for fewer")
    if not any(sample.measured(*pair) for pair in pairs):
        raise NothingToDraw("No results yet.")
    canvas.arrange(len(pairs), 290)
    canvas.panel_height = 340 if len(pairs) == 1 else 230
    named = {name: with_goal(name, sample.metric(name)) for name in metrics}
    x_titles, y_titles = (titles(canvas, list(named.values()), up) for up in (False, True))
    logs = [options.log if each is None else each for each in (options.log_x, options.log_y)]
    for x, y in pairs:
        points = sample.measured(x, y)
        across, up = (
            metric_axis(canvas, name, [point.metrics[name] for point in points], log)
            for name, log in zip((x, y), logs, strict=True)
        )
        panel = canvas.panel(across.layout(x_titles[named[x]]), up.layout(y_titles[named[y]]))
        panel.traces = _traces(canvas, sample, points, x, y)
        marks.add_limits(canvas.theme, panel, "x", sample.metric(x))
        marks.add_limits(canvas.theme, panel, "y", sample.metric(y))
    canvas.description = f"{counted(len(sample.points), 'trial')} by {' and '.join(metrics)}."
    if len(goals) > 1:
        canvas.description += f" The Pareto front has {counted(len(sample.best.trials), 'trial')}."
    if sample.is_estimated:
        canvas.notes.append("Results are noisy, so the best stand at their estimates (80%).")
    if any(point.status == Status.FAILED for point in sample.points):
        canvas.notes.append("Failed trials have no place here.")
    canvas.notes += sample.notes + marks.error_bar_notes(sample.points, metrics)


def _traces(canvas: Canvas, sample: Sample, points: list[Point], x: str, y: str) -> list[Json]:
    theme, best, goals = canvas.theme, sample.best.trials, sample.definition.goals

    def place(point: Point) -> tuple[float, float]:
        return point.metrics[x], point.metrics[y]

    def estimate(point: Point, name: str) -> float:
        return (best[point.number].get("estimates") or {}).get(name, point.metrics[name])

    front = sorted((p for p in points if p.number in sample.leaders), key=lambda p: estimate(p, x))
    rings = marks.best(theme, sample, front, lambda p: (estimate(p, x), estimate(p, y)))
    for trace in rings:
        for letter, metric in (("x", x), ("y", y)):
            intervals = [(best[each.number].get("intervals") or {}).get(metric) for each in front]
            if any(intervals) and len(front) <= _MAX_BARS:
                colour = faded(theme.orange, 0.6)
                trace[f"error_{letter}"] = marks.interval_bars(
                    trace[letter], intervals, colour, 1.5
                )
        # Only with two goals is the front a line in the plane.
        if goals.keys() == {x, y} and all(goal.target is None for goal in goals.values()):
            shape = "hv" if goals[x].goal == "minimize" else "vh"
            line = {"shape": shape, "color": theme.orange, "width": 1.2}
            trace |= {"mode": "lines+markers", "line": line}
    results = marks.results(theme, points, place, x=x, y=y)
    return results + marks.baseline(theme, sample, points, place) + rings
