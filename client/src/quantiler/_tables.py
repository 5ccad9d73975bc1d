"""Studies, trials and predictions as rows, for a terminal or a notebook."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from quantiler._definition import DEFINITION_FIELDS, Fields, declared_metrics, listed_values
from quantiler._text import format_params, rounded
from quantiler._values import without_none

_COUNTED = ("completed", "running", "failed")
_SHOWN_APART = ("parameters", "direction", "metrics", "constraints", "baseline")
_TOTALS = ("unconfirmed", "cost_spent", "cost_reserved", "catalogue_size")
_PROBABILITIES = ("p_improve", "p_feasible", "p_fail")


class Table(NamedTuple):
    """Column names, and rows of unformatted values."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


def side_by_side(*parts: Sequence[Fields]) -> Table:
    """Join groups of columns, each given as a mapping a row. Column names may repeat."""
    keys = [list(dict.fromkeys(key for row in part for key in row)) for part in parts]
    rows = [
        [cells.get(key, "") for cells, some in zip(row, keys, strict=True) for key in some]
        for row in zip(*parts, strict=True)
    ]
    return Table([key for some in keys for key in some], rows)


def trials_table(listed: Sequence[Fields], with_rules: bool = False) -> Table:
    """Tabulate trials with their metrics, estimates, parameters and notes."""
    if not listed:
        return Table(["trial", "state"], [])
    return side_by_side(
        [{"trial": trial["number"], "state": trial["state"]} for trial in listed],
        [result_cells(trial) for trial in listed],
        [_estimates(trial) for trial in listed],
        [trial["params"] for trial in listed],
        [_labels(trial, with_rules) for trial in listed],
        [{"note": "; ".join(found)} if (found := trial_notes(trial)) else {} for trial in listed],
    )


def result_cells(trial: Fields) -> dict[str, str]:
    """Return a trial's metrics as people write them: `71 ± 1.5`, `<0.05` or `pass`."""
    cells = {}
    for name, value in trial["metrics"].items():
        sign = {"below": "<", "above": ">"}.get(trial["censored"].get(name), "")
        error = f" ± {sem:.3g}" if (sem := trial["sem"].get(name)) else ""
        is_binary = isinstance(value, bool)
        cells[name] = ("fail", "pass")[value] if is_binary else sign + rounded(value) + error
    return cells


def _labels(trial: Fields, with_rule: bool) -> dict[str, str]:
    role = (trial.get("confirmation") or {}).get("role")
    found = {"block": trial.get("block"), "role": role, "rule": with_rule and trial.get("rule")}
    return {name: each for name, each in found.items() if each}


def trial_notes(trial: Fields) -> list[str]:
    """Return the reasons why a trial's result may not count."""
    found = ["excluded"] if trial["excluded"] else []
    if trial.get("unconfirmed"):
        found.append(f"unconfirmed {', '.join(trial['unconfirmed'])}")
    if trial.get("missing"):
        found.append(f"lacks {', '.join(trial['missing'])}")
    return found + list(trial.get("violations") or ())


def format_interval(low: float, high: float) -> str:
    """Format an interval as `low to high`."""
    return f"{low:.6g} to {high:.6g}"


def _estimates(trial: Fields) -> dict[str, Any]:
    """Return the columns that `best` adds: estimates under noise, and gains over the baseline."""
    found: dict[str, Any] = {}
    estimates, intervals = trial.get("estimates") or {}, trial.get("intervals") or {}
    for name, estimate in estimates.items():
        prefix = f"{name} " if len(estimates) > 1 else ""
        found[f"{prefix}estimate"] = estimate
        if interval := intervals.get(name):
            found[f"{prefix}80% interval"] = format_interval(*interval)
    gains = trial.get("gains") or {}
    return found | {f"{name} gain" if len(gains) > 1 else "gain": x for name, x in gains.items()}


def predictions_table(
    points: Sequence[Fields],
    predicted: Sequence[Fields | None],
    levels: Sequence[float] = (0.1, 0.5, 0.9),
) -> Table:
    """Tabulate points with their predicted quantiles and probabilities."""
    quantiles = [
        {
            f"{name} {level * 100:g}%": value
            for name, metric in (each or {}).get("metrics", {}).items()
            for level, value in zip(levels, metric["quantiles"], strict=True)
        }
        for each in predicted
    ]
    probabilities = [
        {key: round(each[key], 3) for key in _PROBABILITIES if each.get(key) is not None}
        if each
        else {}
        for each in predicted
    ]
    return side_by_side(points, quantiles, probabilities)


def studies_table(listed: Sequence[Fields]) -> Table:
    """Tabulate studies with their trial counts."""
    if not listed:
        return Table(["name", "state", *_COUNTED, "id"], [])
    return side_by_side(
        [{"name": each["name"] or "", "state": each["state"]} for each in listed],
        [
            {state: each["counts"][state] for state in _COUNTED} | {"id": each["id"]}
            for each in listed
        ],
        [{"tags": ", ".join(each["tags"])} if each.get("tags") else {} for each in listed],
    )


def parameters_table(study: Fields) -> Table:
    """Tabulate a study's search space."""
    rows = [
        [name, each["type"], _describe_parameter(each)]
        for name, each in study["parameters"].items()
    ]
    return Table(["parameter", "type", "values"], rows)


def study_summary(study: Fields) -> list[tuple[str, str]]:
    """Return a study's settings and status as labelled texts, without those that are unset."""
    model = study["model"]
    counts = ", ".join(f"{count} {state}" for state, count in study["counts"].items() if count)
    metrics = declared_metrics(study).items()
    settings = [*(x for x in DEFINITION_FIELDS if x not in _SHOWN_APART), "shared"]
    found = [
        *((name, study.get(name)) for name in ("state", "description", "tags")),
        *(("metric", f"{name}: {_describe_metric(metric)}") for name, metric in metrics),
        *(("constraint", constraint) for constraint in study["constraints"]),
        ("baseline", format_params(study.get("baseline") or {})),
        *((name, study.get(name)) for name in settings),
        ("trials", counts or "none yet"),
        *((name, study.get(name) or None) for name in _TOTALS),
        ("model", f"has seen {model['results_seen']} results" if model["fitted_at"] else None),
        ("fit error", model["last_error"]),
    ]
    return [(name, text) for name, value in found if (text := _describe_setting(value))]


def _describe_setting(value: Any) -> str:
    """Describe a list, a mapping or a single value; nothing if it is unset."""
    if isinstance(value, list):
        return ", ".join(value)
    if isinstance(value, dict):
        options = without_none(**value)
        return f"{rounded(options.pop('name', ''))} {format_params(options)}".strip()
    return "" if value is None or value is False else rounded(value)


def _describe_metric(metric: Fields) -> str:
    """Describe a metric's goal, outcome constraints and formula in words."""
    words = {"target": "close to", "min": "at least", "max": "at most", "formula": "="}
    parts = [
        f"{w} {rounded(metric[key])}" for key, w in words.items() if metric.get(key) is not None
    ]
    goal = [metric["goal"]] if metric.get("goal") in ("minimize", "maximize") else []
    kind = ["pass or fail"] if metric.get("type") == "binary" else []
    return ", ".join(kind + goal + parts) or "recorded"


def _describe_parameter(parameter: Fields) -> str:
    """Describe a parameter's values and roles in words."""
    if listed := listed_values(parameter):
        more = [f"and {len(listed) - 8} more"] if len(listed) > 8 else []
        parts = [", ".join([*map(rounded, listed[:8]), *more])]
    else:  # A type may have default bounds, which the server leaves out.
        parts = [" to ".join(rounded(parameter.get(end, "default")) for end in ("low", "high"))]
    parts += [flag for flag in ("log", "context", "fidelity") if parameter.get(flag)]
    parts += [
        f"{key} {rounded(parameter[key])}"
        for key in ("step", "tolerance", "guess", "when")
        if parameter.get(key) is not None
    ]
    if descriptors := parameter.get("descriptors"):
        parts.append(f"{len(descriptors)} descriptors")
    return "; ".join(parts)


def outlier_warnings(study: Fields) -> list[str]:
    """Return a warning for each result that the model takes for an outlier."""
    return [
        f"Check trial {each['number']}: its neighbours put {each['metric']} near "
        f"{rounded(each['expected'])}. If the result is wrong, correct it or exclude the trial."
        for each in study["model"].get("suspects") or ()
    ]
