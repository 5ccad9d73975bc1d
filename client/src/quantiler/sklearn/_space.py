"""scikit-learn's `param_distributions`, to Quantiler's parameters and back."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from quantiler._adapters import Choices
from quantiler._definition import listed_values
from quantiler._values import to_jsonable

_WHICH = "param_distributions"
"""The parameter that picks one of several dicts."""
_TAIL = 0.001
_DRAWS = 100


class Space:
    """A search's parameters. A key that several dicts have is named with its place: `C [1]`."""

    def __init__(self, given: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> None:
        grids = [given] if isinstance(given, Mapping) else list(given)
        if not all(isinstance(grid, Mapping) for grid in grids) or not any(grids):
            raise TypeError("param_distributions must be a dict with entries, or a list of dicts")
        self.parameters = {_WHICH: Choices(range(len(grids))).parameter} if len(grids) > 1 else {}
        self._keys: dict[str, str] = {}
        self._choices: dict[str, Choices] = {}
        for index, grid in enumerate(grids):
            when = {"when": {_WHICH: [index]}} if len(grids) > 1 else {}
            for key, distribution in grid.items():
                name = f"{key} [{index}]" if sum(key in each for each in grids) > 1 else key
                if isinstance(parameter := _parameter(key, distribution), Choices):
                    self._choices[name], parameter = parameter, parameter.parameter
                self._keys[name], self.parameters[name] = key, parameter | when

    def candidate_for(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Return the estimator's settings for a trial's parameters."""
        values = dict(params)
        for name in self._choices.keys() & params.keys():
            choices = self._choices[name]
            values[name] = choices.objects[choices.suggested_index(name, params[name])]
        return {key: values[name] for name, key in self._keys.items() if name in values}

    def guesses(self, guess: Mapping[str, Any]) -> dict[str, Any]:
        """Return the guess of each parameter that can take the value given for its key."""
        found: dict[str, Any] = {}
        for key, value in guess.items():
            names = (name for name in self._keys if self._keys[name] == key)
            if not (fitting := {name: x for name in names for x in self._as_sent(name, value)}):
                raise ValueError(f"guess: param_distributions has no {key} that can be {value!r}")
            found |= fitting
        return found

    def _as_sent(self, name: str, value: Any) -> list[Any]:
        """Return the value as the server knows it, in a list that is empty if it does not fit."""
        if choices := self._choices.get(name):
            return [] if (index := choices.index(value)) is None else [choices.labels[index]]
        parameter, value = self.parameters[name], to_jsonable(value)
        if listed := listed_values(parameter):
            return [value] if value in listed else []
        return (
            [value] if _is_number(value) and parameter["low"] <= value <= parameter["high"] else []
        )


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _parameter(key: str, given: Any) -> dict[str, Any] | Choices:
    if isinstance(given, Mapping):
        return dict(given)
    if isinstance(given, range) and len(given) > 1:
        low, high = sorted((given[0], given[-1]))
        return {"type": "int", "low": low, "high": high, "step": abs(given.step)}
    if hasattr(given, "xk"):  # rv_discrete(values=...)
        given = given.xk
    elif hasattr(given, "ppf"):
        return _range(given)
    elif hasattr(given, "rvs"):  # Its draws are all that can be known of it.
        draws = [given.rvs(random_state=seed) for seed in range(_DRAWS)]
        given = list({repr(draw): draw for draw in draws}.values())
    if isinstance(given, str) or not hasattr(given, "__len__") or not len(given):
        raise TypeError(f"{key}: give a list of values or a distribution, not {given!r}")
    values = [to_jsonable(each) for each in given]
    # To scikit-learn 1 is a count and 1.0 a share, but an ordinal would take them for one value.
    if all(map(_is_number, values)) and len(set(map(repr, values))) == len(set(values)):
        return {"type": "ordinal", "values": sorted(set(values))}
    return Choices(given)


def _range(distribution: Any) -> dict[str, Any]:
    """Return a SciPy distribution's support; where that has no end, all but its tails."""
    low, high = map(float, distribution.support())
    family = getattr(getattr(distribution, "dist", distribution), "name", None)
    if not math.isfinite(high - low):
        low, high = map(float, distribution.ppf([_TAIL, 1 - _TAIL]))
    median = float(distribution.median())
    # The scale on which the distribution's middle lies nearer to the middle of the range.
    is_log = family in ("loguniform", "reciprocal") or (
        low > 0 and abs(median - math.sqrt(low * high)) < abs(median - (low + high) / 2) / 2
    )
    if hasattr(distribution, "pmf"):
        is_log = is_log and family != "randint"
        return {"type": "int", "low": int(low), "high": int(high), "log": is_log}
    return {"type": "float", "low": low, "high": high, "log": is_log and low > 0}
