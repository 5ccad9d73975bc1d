"""A study's trials as a pandas DataFrame."""

from collections.abc import Mapping, Sequence
from typing import Any

from quantiler import _definition
from quantiler._extras import needing

with needing("analysis"):
    import pandas as pd

Fields = Mapping[str, Any]

_FIRST = {"number": "int64", "state": None}
_LAST = {
    "source": None,
    "excluded": "bool",
    "reason": None,
    "missing": "object",
    "violations": "object",
    "last_step": "Int64",
    "cost": "float64",
    "metadata": "object",
}
_TIMES = ("created_at", "started_at", "finished_at")


def frame(study: Fields, trials: Sequence[Fields]) -> pd.DataFrame:
    def own(types: Mapping[str, str | None]) -> dict[str, pd.Series]:
        return {name: pd.Series([t.get(name) for t in trials], dtype=types[name]) for name in types}

    first, last = own(_FIRST), own(_LAST)
    for name, texts in own(dict.fromkeys(_TIMES, "object")).items():
        last[name] = pd.to_datetime(texts, utc=True, format="ISO8601")
    last["duration"] = last["finished_at"] - last["started_at"]

    reported = (name for trial in trials for name in trial["metrics"])
    theirs = {
        name: pd.Series([trial["metrics"].get(name) for trial in trials], dtype="float64")
        for name in dict.fromkeys([*_definition.metrics(study), *reported])
    }
    for name in study["parameters"]:
        column = f"params_{name}" if name in theirs else name
        theirs[column] = _series([trial["params"].get(name) for trial in trials])

    # The user's names win: `frame["cost"]` is the metric, if there is one of that name.
    def giving_way(ours: dict[str, pd.Series]) -> dict[str, pd.Series]:
        return {f"trial_{name}" if name in theirs else name: each for name, each in ours.items()}

    return pd.DataFrame(giving_way(first) | theirs | giving_way(last))


def _series(values: list[Any]) -> pd.Series:
    """Whole numbers stay whole where a condition leaves gaps."""
    kinds = set(map(type, values))
    return pd.Series(values, dtype="Int64" if kinds == {int, type(None)} else None)
