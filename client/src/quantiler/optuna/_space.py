"""Optuna's distributions and values, to Quantiler's parameters and back."""

import math
import random
from collections.abc import Iterable, Mapping
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial

from quantiler._adapters import Choices
from quantiler._definition import listed_values, step_of
from quantiler._values import to_jsonable

Parameter = dict[str, Any]
MISSING: Any = object()


def parameter_of(distribution: BaseDistribution) -> Parameter:
    """Return the parameter that has the distribution's values."""
    if isinstance(distribution, CategoricalDistribution):
        return Choices(distribution.choices).parameter
    if not isinstance(distribution, FloatDistribution | IntDistribution):
        raise TypeError(f"Quantiler cannot search {distribution!r}")
    kind = "int" if isinstance(distribution, IntDistribution) else "float"
    fields = {name: getattr(distribution, name) for name in ("low", "high", "log", "step")}
    return {"type": kind, **to_jsonable(fields)}


def covering_parameters(
    trials: Iterable[FrozenTrial], known: Mapping[str, Parameter]
) -> dict[str, Parameter]:
    """Return the smallest parameters that cover the known ones and those of the trials."""
    found = dict(known)
    for trial in trials:
        for name, distribution in trial.distributions.items():
            new = parameter_of(distribution)
            old = found.get(name, new)
            if old != new and old["type"] == new["type"] != "categorical":
                if (old["low"], old["step"]) != (new["low"], new["step"]):
                    new["step"] = 1 if new["type"] == "int" else None
                new.update(low=min(old["low"], new["low"]), high=max(old["high"], new["high"]))
            found[name] = new
    return found


def patch_between(current: Parameter, wanted: Parameter) -> Parameter:
    """Return the merge patch between two parameters. A type, such as someone's ordinal, stays."""
    if current["type"] != wanted["type"]:
        return {}
    patch = {
        field: value
        for field, value in wanted.items()
        if field != "guess" and (current.get(field) or None) != (value or None)
    }
    # The server refuses a guess outside the range, and by now it has been tried.
    return patch | {"guess": None} if patch and "guess" in current else patch


def guess_for(distribution: BaseDistribution, guess: Any) -> Any:
    """Return a guess as the server knows it, or MISSING if the distribution cannot give it."""
    if isinstance(distribution, CategoricalDistribution):
        choices = Choices(distribution.choices)
        return MISSING if (index := choices.index(guess)) is None else choices.labels[index]
    return value_in(distribution, to_jsonable(guess))


def params_of(trial: FrozenTrial) -> dict[str, Any]:
    """Return the values that a trial used, as the server knows them."""
    found = {}
    for name, value in trial.params.items():
        distribution = trial.distributions[name]
        if isinstance(distribution, CategoricalDistribution):
            choices = Choices(distribution.choices)
            if (index := choices.index(value)) is None:
                index = int(distribution.to_internal_repr(value))
            value = choices.labels[index]
        found[name] = to_jsonable(value)
    return found


def value_in(distribution: BaseDistribution, suggested: Any) -> Any:
    """Return the suggestion as this distribution would give it, or MISSING if it lies outside."""
    if isinstance(distribution, CategoricalDistribution):
        index = Choices(distribution.choices).index_of_label(suggested)
        return MISSING if index is None else distribution.choices[index]
    wanted = parameter_of(distribution)
    low, high, step = wanted["low"], wanted["high"], wanted["step"]
    if not isinstance(suggested, int | float) or not low <= suggested <= high:
        return MISSING
    if step:
        on_step = min(low + round((suggested - low) / step) * step, high)
        if wanted["type"] == "int" or not math.isclose(on_step, suggested, abs_tol=step * 1e-9):
            suggested = on_step
    return int(suggested) if wanted["type"] == "int" else float(suggested)


def placeholder(parameter: Parameter, seed: str) -> Any:
    """Draw a value for a parameter that a trial never asked for, so that it explains nothing."""
    generator = random.Random(seed)
    if listed := listed_values(parameter):
        return generator.choice(listed)
    low, high = parameter["low"], parameter["high"]
    if parameter.get("log"):
        value = math.exp(generator.uniform(math.log(low), math.log(high)))
    else:
        value = generator.uniform(low, high)
    if step := step_of(parameter):
        value = low + min(round((value - low) / step), math.floor((high - low) / step)) * step
    return int(value) if parameter["type"] == "int" else min(max(float(f"{value:.15g}"), low), high)
