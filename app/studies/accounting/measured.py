"""A trial's values with their standard errors and censoring, and how formulas carry those on."""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple, Self

from app.domain.base import Params
from app.domain.metrics import Side
from app.domain.written import written_text
from app.storage.rows import TrialRow
from app.studies.definitions import CompiledDefinition

# Multiples of a bound at which a formula is probed. They keep its sign, as "<0.05" is no negative.
_TOWARDS_ZERO, _AWAY_FROM_ZERO = (0.999, 0.9, 0.5, 0.1, 0.001), (1.001, 1.1, 2, 10, 1000)
_STEP = 1e-3  # of a standard error, for the derivative

Shifted = Callable[[str, float], dict[str, float]]
"""Gives the formulas' values if one reported metric had another value."""


class Measured(NamedTuple):
    """What was measured in one trial, each by metric."""

    metrics: dict[str, float]
    sem: dict[str, float]
    censored: dict[str, Side]

    @classmethod
    def of(cls, trial: TrialRow) -> Self:
        """Return what the trial holds."""
        return cls(trial.metrics or {}, trial.sem or {}, trial.censored or {})

    def into(self, trial: TrialRow) -> TrialRow:
        """Return the trial with these values: the same object if it has them."""
        if self == Measured.of(trial):
            return trial
        metrics, sem, censored = self
        return trial._replace(metrics=metrics or None, sem=sem or None, censored=censored or None)

    def without(self, names: Collection[str]) -> "Measured":
        """Return it without those metrics."""
        return Measured(
            {name: x for name, x in self.metrics.items() if name not in names},
            {name: x for name, x in self.sem.items() if name not in names},
            {name: x for name, x in self.censored.items() if name not in names},
        )

    def updated(self, newer: "Measured") -> "Measured":
        """Return it with newer values, each of which brings its own error and censoring."""
        _, sem, censored = self.without(newer.metrics)
        return Measured(self.metrics | newer.metrics, sem | newer.sem, censored | newer.censored)

    def with_formulas(self, compiled: CompiledDefinition, params: Params) -> "Measured":
        """Return it with the formulas' values.

        A formula has a standard error if all of its inputs have one: the root of the sum of
        (∂f/∂x · sem)², the delta method for independent errors. Over censored inputs it is censored
        if they all move it one way, and otherwise has no value.
        """
        formulas, names = compiled.formulas, compiled.definition.formulas
        if not names:
            return self
        reported, sem, censored = self.without(names)
        metrics, unbounded = formulas.complete(params, reported), []

        def shifted(name: str, value: float) -> dict[str, float]:
            return formulas.complete(params, reported | {name: value})

        for name in names.keys() & metrics.keys() if sem or censored else ():
            inputs = formulas.reported_inputs(name)
            sides = {
                "above" if moved > metrics[name] else "below"
                for each in inputs & censored.keys()
                for value in _beyond(reported[each], censored[each])
                if (moved := shifted(each, value).get(name, metrics[name])) != metrics[name]
            }
            if len(sides) > 1:
                unbounded.append(name)
            elif sides:
                censored[name] = "above" if "above" in sides else "below"
            if inputs and inputs <= sem.keys():
                parts = (_spread(shifted, name, x, reported[x], sem[x]) for x in sorted(inputs))
                if math.isfinite(error := math.hypot(*parts)):
                    sem[name] = float(f"{error:.6g}")
        return Measured(metrics, sem, censored).without(unbounded)

    def as_text(self) -> str:
        """Return it as people write it, cut to a length that suits a message."""
        return ", ".join(
            f"{name}: {written_text(value, self.sem.get(name), self.censored.get(name))}"
            for name, value in self.metrics.items()
        )[:200]


def _beyond(bound: float, side: Side) -> list[float]:
    """Return values on that side of the bound, from near to far."""
    if not bound:
        return [(x - 1) * (1 if side == "above" else -1) for x in _AWAY_FROM_ZERO]
    is_outwards = (side == "above") == (bound > 0)
    return [bound * x for x in (_AWAY_FROM_ZERO if is_outwards else _TOWARDS_ZERO)]


def _spread(shifted: Shifted, formula: str, name: str, value: float, sem: float) -> float:
    """Return ∂f/∂x · sem by a central difference; NaN where the formula has no derivative."""
    high, low = (shifted(name, value + sem * x).get(formula, math.nan) for x in (_STEP, -_STEP))
    return (high - low) / (2 * _STEP)
