"""Studies, trials and predictions as rows, for a terminal or a notebook."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from quantiler import _definition
from quantiler._text import rounded

Fields = Mapping[str, Any]

_COUNTED = ("completed", "running", "failed")


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


def side_by_side(*parts: Sequence[Fields]) -> Table:
    """Each part has a mapping for each row. Its keys become columns, even if another has them."""
    keys = [list(dict.fromkeys(key for row in part for key in row)) for part in parts]
    rows = [
        [cells.get(key, "") for cells, some in zip(row, keys, strict=True) for key in some]
        for row in zip(*parts, strict=True)
    ]
    return Table([key for some in keys for key in some], rows)


def trials(listed: Sequence[Fields]) -> Table:
    if not listed:
        return Table(["trial", "state"], [])
    return side_by_side(
        [{"trial": trial["number"], "state": trial["state"]} for trial in listed],
        [trial["metrics"] or {} for trial in listed],
        [_estimates(trial) for trial in listed],
        [trial["params"] for trial in listed],
        [{"note": "; ".join(found)} if (found := notes(trial)) else {} for trial in listed],
    )


def notes(trial: Fields) -> list[str]:
    """Why the trial may not count as its numbers suggest."""
    found = ["excluded"] if trial["excluded"] else []
    if trial.get("missing"):
        found.append(f"lacks {', '.join(trial['missing'])}")
    return found + list(trial.get("violations") or ())


def band(low: float, high: float) -> str:
    return f"{rounded(low)} to {rounded(high)}"


def _estimates(trial: Fields) -> dict[str, Any]:
    """In a noisy study, `best` goes by these and not by the one result."""
    found: dict[str, Any] = {}
    estimates, intervals = trial.get("estimates") or {}, trial.get("intervals") or {}
    for name, estimate in estimates.items():
        prefix = f"{name} " if len(estimates) > 1 else ""
        found[f"{prefix}estimate"] = estimate
        if interval := intervals.get(name):
            found[f"{prefix}80% interval"] = band(*interval)
    return found


def predictions(
    points: Sequence[Fields],
    predicted: Sequence[Fields | None],
    levels: Sequence[float] = (0.1, 0.5, 0.9),
) -> Table:
    quantiles = [
        {
            f"{name} {level * 100:g}%": value
            for name, metric in (each or {}).get("metrics", {}).items()
            for level, value in zip(levels, metric["quantiles"], strict=True)
        }
        for each in predicted
    ]
    chances = [
        {key: round(each[key], 3) for key in ("p_improve", "p_fail") if each[key] is not None}
        if each
        else {}
        for each in predicted
    ]
    return side_by_side(points, quantiles, chances)


def studies(listed: Sequence[Fields]) -> Table:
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


def parameters(study: Fields) -> Table:
    rows = [
        [name, each["type"], _definition.extent(each)] for name, each in study["parameters"].items()
    ]
    return Table(["parameter", "type", "values"], rows)


def facts(study: Fields) -> list[tuple[str, str]]:
    """Where a study stands, leaving out what it does not use."""
    model = study["model"]
    counts = ", ".join(f"{count} {state}" for state, count in study["counts"].items() if count)
    metrics = _definition.metrics(study).items()
    found = [
        ("state", study["state"]),
        ("description", study.get("description")),
        ("tags", ", ".join(study.get("tags") or ())),
        *(("metric", f"{name}: {_definition.aim(metric)}") for name, metric in metrics),
        *(("constraint", constraint) for constraint in study["constraints"]),
        ("trials", counts or "none yet"),
        ("max_trials", study["max_trials"]),
        ("cost", study.get("cost")),
        ("cost_spent", study.get("cost_spent") or None),
        ("max_cost", study.get("max_cost")),
        ("catalogue", f"{study['catalogue_size']} points" if study.get("catalogue") else None),
        ("learn_from", ", ".join(study.get("learn_from") or ())),
        ("model", f"has seen {model['results_seen']} results" if model["fitted_at"] else None),
        ("fit error", model["last_error"]),
    ]
    return [(name, rounded(value)) for name, value in found if value not in (None, "")]
