"""What trials did while they ran: their progress reports, and their times."""

from datetime import datetime, timedelta, timezone

from app.figures import marks
from app.figures.axes import count_axis, metric_axis, metric_titles
from app.figures.canvas import Canvas, Json, NothingToDraw, faded
from app.figures.options import FigureOptions
from app.figures.sample import Sample
from app.search.analysis.sentences import counted
from app.storage import figures
from app.storage.columns import AnyRow
from app.storage.rows import TrialRow

_STATES = {
    "cancelled": ("grey", "circle-open", "dashdot"),
    "expired": ("grey", "square-open", "dashdot"),
    "stopped": ("grey", "cross", "dot"),
    "failed": ("red", "x", "dot"),
    "completed": ("blue", "circle", "solid"),
    "running": ("green", "triangle-right", "dash"),
}
"""The hue, symbol and dash of a trial in each state."""


def curves(canvas: Canvas, sample: Sample, options: FigureOptions) -> None:
    """Draw the progress reports of the best and the latest trials."""
    study, best, metrics = sample.study, sample.best.trials, sample.metrics(options.metric)
    latest = figures.latest_with_progress(study.connection, study.key, options.limit + 1)
    rows = {x.number: x for x in (*(each.row for each in sample.points), *sample.rows(latest))}
    having = [row for row in rows.values() if row.last_step is not None and row.state in _STATES]
    chosen = sorted(having, key=lambda row: (row.number not in best, -row.number))[: options.limit]
    reports = {
        x.number: figures.thinned_curve(study.connection, study.key, x.number) for x in chosen
    }
    steps = [
        each.step for curve in reports.values() for each in curve if each.metrics.keys() & metrics
    ]
    if not steps:
        raise NothingToDraw(f"No trial has reported progress in {' or '.join(metrics)}.")
    canvas.panel_height = 300 if len(metrics) == 1 else 200
    for metric, title in metric_titles(canvas, sample, metrics).items():
        groups: dict[str, dict[int, list[AnyRow]]] = {name: {} for name in (*_STATES, "best")}
        for row in chosen:
            if curve := [each for each in reports[row.number] if metric in each.metrics]:
                groups["best" if row.number in best else row.state][row.number] = curve
        traces = [_curves(canvas, name, group, metric) for name, group in groups.items() if group]
        values = [y for trace in traces for y in trace["y"] if y is not None]
        y_axis = metric_axis(canvas, metric, values, options.log).layout(title)
        panel = canvas.panel(count_axis("step", max(steps)), y_axis)
        panel.traces, panel.shares = traces, {"x": canvas.panels[0]}
    canvas.description = f"{', '.join(metrics)} by step, in {counted(len(chosen), 'trial')}."
    if len(chosen) < len(having):
        canvas.notes.append(
            f"The curves of {len(chosen)} trials are drawn: the best and the latest."
        )


def _curves(canvas: Canvas, name: str, curves: dict[int, list[AnyRow]], metric: str) -> Json:
    line = {"color": canvas.theme.orange, "width": 3}
    if name in _STATES:
        hue, _, dash = _STATES[name]
        line = {"color": faded(getattr(canvas.theme, hue), 0.65), "width": 1.3, "dash": dash}
    # A dot ends each curve, so that one stopped at its first step can be seen.
    sizes = [size for curve in curves.values() for size in (*[0] * (len(curve) - 1), 5, 0)]
    return marks.trace(
        "lines+markers",
        name,
        marks.with_gaps([each.step for each in curve] for curve in curves.values()),
        marks.with_gaps([each.metrics[metric] for each in curve] for curve in curves.values()),
        line=line,
        marker={"size": sizes, "line": {"width": 0}},
        customdata=[number for number, curve in curves.items() for _ in range(len(curve) + 1)],
        hovertemplate="<b>Trial %{customdata}</b><br>step %{x}: %{y}<extra></extra>",
    )


def timeline(canvas: Canvas, sample: Sample, options: FigureOptions) -> None:
    """Draw when each of the latest trials started and ended."""
    total, now = sample.study.row.counters.next_number, sample.study.now
    latest = sample.rows(range(max(total - options.limit, 0), total))
    if not (started := [row for row in latest if row.started_at and row.state in _STATES]):
        raise NothingToDraw("None of the latest trials was handed out, so none has times.")
    zone, size = timezone(timedelta(minutes=options.utc_offset)), 6 if len(started) > 40 else 9

    def span(row: TrialRow) -> tuple[datetime, datetime]:
        end = now if row.state == "running" else row.finished_at or row.updated_at
        return row.started_at or end, end

    def on_clock(time: datetime) -> str:
        """Plotly knows no time zones, so it is given the clock's reading."""
        return time.astimezone(zone).replace(tzinfo=None).isoformat(timespec="milliseconds")

    x_axis = {"title": f"time ({zone.tzname(None)})", "type": "date"}
    panel = canvas.panel(x_axis, count_axis("trial", len(latest)))
    for state, (hue, symbol, _) in _STATES.items():
        if spans := {row.number: span(row) for row in started if row.state == state}:
            seconds = {key: (end - start).total_seconds() for key, (start, end) in spans.items()}
            numbers = [number for number in spans for _ in range(3)]
            times = marks.with_gaps(map(on_clock, each) for each in spans.values())
            marker = {"symbol": symbol, "size": [0, size, 0] * len(spans), "opacity": 1}
            style = {
                "line": {"color": getattr(canvas.theme, hue), "width": size / 3},
                "marker": marker | {"line": {"width": int(symbol.endswith("open"))}},
                "customdata": numbers,
                "hovertext": [f"<b>Trial {n}</b><br>{state}, {seconds[n]:,.1f} s" for n in numbers],
            }
            panel.traces.append(marks.trace("lines+markers", state, times, numbers, **style))
    canvas.description = f"When {counted(len(started), 'trial')} started and ended."
    if total > options.limit:
        canvas.notes.append(f"The latest {options.limit:,} of the {total:,} trials are drawn.")
