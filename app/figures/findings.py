"""What the trials have shown: importance, effects, the model's accuracy, and a bandit's arms."""

from collections.abc import Sequence

import numpy as np

from app.figures import marks
from app.figures.axes import metric_axis, row_axis, titles
from app.figures.canvas import Canvas, Json, NothingToDraw, faded
from app.figures.options import FigureOptions
from app.figures.sample import MAX_TRIALS, Sample, evenly
from app.figures.text import choice_texts, labels, value_text
from app.search.analysis import Analysis
from app.search.analysis.sentences import counted
from app.search.arrays import Floats
from app.search.designs.terms import label_of
from app.studies.model.stored import required_analysis
from app.studies.queries.arms import arms_of
from app.studies.queries.effects import effects_of

_MAX_ROWS, _MAX_GROUPS = 25, 10
_PATTERNS = ("", "/", ".", "x", "\\", "-", "|", "+")


def importance(canvas: Canvas, sample: Sample, options: FigureOptions) -> None:
    """Draw each parameter's share in the model as a bar."""
    metrics, theme = sample.metrics(options.metric), canvas.theme
    analysis = _analysis_of(sample, metrics)
    shares = {metric: analysis.importance[metric] for metric in metrics}
    canvas.notes += [caveat for metric in metrics for caveat in analysis.caveats.get(metric, [])]
    totals = {x: sum(each[x] for each in shares.values()) for x in sample.definition.parameters}
    if not any(totals.values()):
        raise NothingToDraw(" ".join(canvas.notes) or "No parameter has shown an effect yet.")
    names = sorted(totals, key=lambda name: -totals[name])[:_MAX_ROWS]
    most = max(share for each in shares.values() for share in each.values())
    title = _row_title(canvas, f"share in {', '.join(metrics)}")
    x_axis = {"title": title, "tickformat": ".0%", "range": [0, 1.15 * most]}
    panel = canvas.panel(x_axis, row_axis(canvas, names, "parameter", 12 + 16 * len(metrics)))
    for index, (label, found) in enumerate(zip(labels(metrics, 40), shares.values(), strict=True)):
        colour = theme.series[index % len(theme.series)]
        panel.traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": label,
                "hoverinfo": "x+name",
                "x": [found[name] for name in names],
                "y": list(range(len(names))),
                "marker": {
                    "color": colour,
                    "pattern": {"shape": _PATTERNS[index % len(_PATTERNS)]},
                },
                "texttemplate": "%{x:.0%}",
                "textposition": "outside",
                "cliponaxis": False,
                "showlegend": len(metrics) > 1,
            }
        )
    canvas.description = " ".join(
        f"Shares in {metric}: {', '.join(f'{name} {found[name]:.0%}' for name in names[:8])}."
        for metric, found in shares.items()
    )
    if sample.fixed:
        canvas.notes.append("The shares are over all trials, whatever is fixed.")
    if len(totals) > len(names):
        canvas.notes.append(f"The first {len(names)} of the {len(totals)} parameters are drawn.")


def effects(canvas: Canvas, sample: Sample, options: FigureOptions) -> None:
    """Draw each term's least-squares effect with its interval, the largest first."""
    fit = effects_of(sample.study, next(iter(options.metric), None), options.model)
    terms = sorted(fit["terms"], key=lambda term: -abs(term["effect"]))[:_MAX_ROWS]
    if not terms:
        raise NothingToDraw(fit["summary"])
    quantity = "Scheffé coefficient or effect," if fit["mixture"] else "effect on"
    theme, names = canvas.theme, [label_of(term["term"]) for term in terms]
    title = _row_title(canvas, f"{quantity} {fit['metric']}")
    panel = canvas.panel({"title": title}, row_axis(canvas, names, "term", 26))
    panel.lines.append(("x", 0, {"line": {"color": theme.grey, "width": 1}}))
    for significant, name, symbol, colour in (
        (True, "significant", "circle", theme.blue),
        (False, "not significant", "circle-open", theme.grey),
    ):
        rows = {row: x for row, x in enumerate(terms) if x["significant"] == significant}
        marker = {"symbol": symbol, "color": colour, "size": 9}
        panel.traces += _intervals(name, rows, "effect", marker)
    canvas.description = fit["summary"]
    if any(term["interval"] for term in terms):
        canvas.notes.append("Bars are 95% intervals. Significance allows for the number of terms.")
    canvas.notes += fit["notes"]
    if len(fit["terms"]) > len(terms):
        canvas.notes.append(f"The largest {len(terms)} of the {len(fit['terms'])} are drawn.")


def arms(canvas: Canvas, sample: Sample, options: FigureOptions) -> None:
    """Draw each arm's mean with its interval. Of many: the best, and the most tried."""
    if not (tried := [arm for arm in arms_of(sample.study)["arms"] if arm["pulls"]]):
        raise NothingToDraw("No arm has a result yet.")
    ((name, goal),), theme = sample.definition.goals.items(), canvas.theme
    points = [sample.study.trial(number).params for number in sample.leaders]
    by_mean = sorted(tried, key=lambda arm: (arm["params"] not in points, goal.loss(arm["mean"])))
    leaders = by_mean[: _MAX_ROWS // 2]
    others = sorted(by_mean[len(leaders) :], key=lambda arm: -arm["pulls"])
    kept = set(map(id, [*leaders, *others][:_MAX_ROWS]))
    # In the definition's order, so that rows stay where they are as results come in.
    rows = dict(enumerate(arm for arm in tried if id(arm) in kept))
    names = _arm_names(sample, list(rows.values()))
    y_title = titles(canvas, [", ".join(sample.varying)], is_vertical=True).popitem()[1]
    y_axis = row_axis(canvas, names, y_title if len(rows) > 8 else "arm", 28)
    panel = canvas.panel({"title": _row_title(canvas, name)}, y_axis)
    panel.traces = _intervals("mean (80%)", rows, "mean", {"color": theme.blue, "size": 9})
    is_binary = all(arm["best"] in (0, 1) and 0 <= arm["mean"] <= 1 for arm in tried)
    if not is_binary:
        marker = {"symbol": "x-thin-open", "color": theme.grey, "size": 8}
        records = {row: {"best": arm["best"]} for row, arm in rows.items()}
        panel.traces += _intervals("best result", records, "best", marker)
    if not is_binary and sample.definition.strategy.name == "ucb":  # in the metric's units
        indexed = ((row, arm["index"]) for row, arm in rows.items() if arm["index"] is not None)
        bounds = {row: {"bound": -goal.sign * index} for row, index in indexed}
        marker = {"symbol": "line-ns-open", "color": theme.green, "size": 14, "line": {"width": 3}}
        panel.traces += _intervals("confidence bound", bounds, "bound", marker)
    best = {row: {"mean": arm["mean"]} for row, arm in rows.items() if arm["params"] in points}
    ring = {"symbol": "diamond-open", "color": theme.orange, "size": 16, "line": {"width": 2}}
    panel.traces += _intervals("best arm", best, "mean", ring)
    means = (f"{names[row]}: {value_text(arm['mean'], 4)}" for row, arm in rows.items())
    canvas.description = f"The mean {name} of each arm. {'; '.join(means)}."
    if len(rows) < len(tried):
        canvas.notes.append(
            f"{len(rows)} of the {len(tried):,} arms are drawn: the best and the most tried."
        )


def _row_title(canvas: Canvas, text: str) -> str:
    """Return the title of the horizontal axis, which shares the width with the rows' labels."""
    return labels([text], canvas.letters * 2 // 3)[0]


def _arm_names(sample: Sample, shown: Sequence[Json]) -> list[str]:
    texts = {}
    for name in sample.varying:
        values = {repr(x["params"][name]): x["params"][name] for x in shown if name in x["params"]}
        texts[name] = dict(zip(values, choice_texts(list(values.values())), strict=True))
    return [
        ", ".join(texts[name][repr(x)] for name, x in arm["params"].items() if name in texts)
        for arm in shown
    ]


def _intervals(name: str, rows: dict[int, Json], field: str, marker: Json) -> list[Json]:
    """Return a trace with a mark in each row at its `field`, and a bar over its `interval`."""
    values, ends = [x[field] for x in rows.values()], [x.get("interval") for x in rows.values()]
    hover = [
        f"{value:.4g}" + (" ({:.4g} to {:.4g})".format(*each) if each else "")
        for value, each in zip(values, ends, strict=True)
    ]
    bars = {"error_x": marks.interval_bars(values, ends, marker["color"], 2)} if any(ends) else {}
    trace = marks.trace("markers", name, values, rows, marker=marker, hovertext=hover, **bars)
    return [trace] if rows else []


def calibration(canvas: Canvas, sample: Sample, options: FigureOptions) -> None:
    """Draw what the model predicted for trials that it had not seen, against what they gave."""
    metric, theme = sample.metrics(options.metric)[0], canvas.theme
    held = _analysis_of(sample, [metric]).model.outcomes[metric].calibration
    if not len(table := np.column_stack([held.numbers, held.observed, held.quantiles])):
        raise NothingToDraw("There are no held-out predictions yet.")
    if sample.metric(metric).is_binary:
        _reliability(canvas, metric, held.observed, held.quantiles[:, 1])
        return
    is_inside = (table[:, 2] <= table[:, 1]) & (table[:, 1] <= table[:, 4])
    canvas.description = (
        f"Of {counted(len(table), 'held-out trial')}, {is_inside.sum():,} "
        f"({is_inside.mean():.0%}) lie inside their 80% prediction interval for {metric}."
    )
    canvas.notes.append(canvas.description)
    if len(drawn := evenly(range(len(table)), MAX_TRIALS)) < len(table):
        canvas.notes.append(f"An even spread of {len(drawn):,} of them is drawn.")
    table, is_inside = table[drawn], is_inside[drawn]
    axis = metric_axis(canvas, metric, table[:, [1, 3]].ravel().tolist(), options.log)
    x_title, y_title = titles(canvas, [f"observed {metric}", f"predicted {metric}"], True).values()
    panel = canvas.panel(axis.layout(x_title), axis.layout(y_title))
    panel.traces.append(_diagonal(canvas, [axis.low, axis.high]))
    for name, rows, symbol, colour in (
        ("inside the 80% interval", table[is_inside], "circle", theme.blue),
        ("outside", table[~is_inside], "diamond", theme.red),
    ):
        numbers, observed, _, medians, _ = rows.T.tolist()
        trace = marks.trace("markers", name, observed, medians, customdata=list(map(int, numbers)))
        trace |= {
            "error_y": marks.interval_bars(medians, rows[:, 2:].tolist(), faded(colour, 0.3), 1.5),
            "marker": {"symbol": symbol, "color": colour, "size": 5 if len(table) > 200 else 7},
            "hovertemplate": "<b>Trial %{customdata}</b><br>observed %{x}<extra></extra>",
        }
        panel.traces += [trace] if numbers else []


def _reliability(canvas: Canvas, metric: str, observed: Floats, predicted: Floats) -> None:
    """Draw the share of passes against the predicted probability, in groups of equal size."""
    theme, count = canvas.theme, min(max(len(observed) // 8, 1), _MAX_GROUPS)
    groups = np.array_split(np.argsort(predicted), count)
    x_title, y_title = titles(canvas, [f"predicted chance of {metric}", "share of passes"]).values()
    whole = {"range": [-0.05, 1.05]}
    panel = canvas.panel(whole | {"title": x_title}, whole | {"title": y_title})
    x, y = ([float(values[rows].mean()) for rows in groups] for values in (predicted, observed))
    hover = [f"{observed[rows].sum():.0f} of {len(rows)} passed" for rows in groups]
    marker = {"color": theme.blue, "size": 9}
    shares = marks.trace("markers", "groups of trials", x, y, marker=marker, hovertext=hover)
    panel.traces = [_diagonal(canvas, [0, 1]), shares]
    canvas.description = (
        f"{counted(len(observed), 'held-out trial')} in {counted(count, 'group')} by their "
        f"predicted chance of {metric}. Where the model is right, a group lies near the diagonal."
    )
    canvas.notes.append(canvas.description)


def _diagonal(canvas: Canvas, ends: list[float]) -> Json:
    line = {"color": canvas.theme.grey, "width": 1, "dash": "dash"}
    return marks.trace("lines", None, ends, ends, line=line)


def _analysis_of(sample: Sample, metrics: Sequence[str]) -> Analysis:
    analysis = required_analysis(sample.study)
    if lacking := [metric for metric in metrics if metric not in analysis.importance]:
        raise NothingToDraw(f"There is no model of {lacking[0]}.")
    return analysis
