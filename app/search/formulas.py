"""Metrics that are computed from parameters and other metrics, in the constraints' language."""

import math
from collections.abc import Callable, Mapping
from graphlib import CycleError, TopologicalSorter

import numpy as np

from app.domain.base import Params
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, brief
from app.search.arrays import Floats
from app.search.space.axes import axis_of
from app.search.space.expressions import Node, Recorded
from app.search.space.parser import parse_formulas


class Formulas:
    """A study's formulas, in which an inactive parameter counts as 0.

    Raises `Invalid` for one that cannot be computed.
    Columns are the parameters, as `Space.encode` has them, and then the declared metrics.
    """

    def __init__(self, definition: StudyDefinition) -> None:
        self._metrics = list(definition.outcomes)
        self._names = [*definition.parameters, *self._metrics]
        self._first_metric = len(definition.parameters)
        self._texts = {name: each.formula or "" for name, each in definition.formulas.items()}
        self._nodes = parse_formulas(self._texts, definition.parameters, self._metrics)
        self._order = self._inputs_first()
        used = {column for node in self._nodes.values() for column in node.columns}
        parameters = enumerate(definition.parameters.values())
        self._axes = {column: axis_of(each) for column, each in parameters if column in used}

    def complete(self, params: Params, metrics: Mapping[str, float]) -> dict[str, float]:
        """Return the reported metrics, and each formula that has its inputs and is defined."""
        known = {name: value for name, value in metrics.items() if name not in self._texts}
        if not self._texts:
            return known
        columns = Recorded({}, lambda _, column: params[self._names[column]])
        for column, axis in self._axes.items():
            name = self._names[column]
            columns[column] = np.array([axis.encode(params[name]) if name in params else math.nan])
        for column, name in enumerate(self._metrics, self._first_metric):
            columns[column] = np.array([known.get(name, math.nan)], dtype=float)
        computed = self._evaluate(columns)
        return known | {name: x.item() for name, x in computed.items() if np.isfinite(x).all()}

    def of_parameters(self, name: str) -> Callable[[Floats], Floats] | None:
        """Return a formula as a function of encoded points, if it needs no reported metric."""
        if name not in self._texts or self.reported_inputs(name):
            return None
        inputs = self._inputs(name)
        listed = {i: axis for i, axis in self._axes.items() if axis.listed and i in inputs}

        def values(points: Floats) -> Floats:
            columns = {i: points[:, i] for i in self._axes}
            for column in range(self._first_metric, len(self._names)):
                columns[column] = np.full(len(points), np.nan)
            found = self._evaluate(columns)[name]
            for i, axis in listed.items():
                found[(points[:, i] < 0) | (points[:, i] > axis.high)] = np.nan
            return found

        return values

    def reported_inputs(self, name: str) -> set[str]:
        """Return the reported metrics that this one needs; itself, if it is no formula."""
        if name not in self._texts:
            return {name}
        metrics = {self._names[i] for i in self._inputs(name) if i >= self._first_metric}
        return metrics - self._texts.keys()

    def _inputs(self, name: str) -> set[int]:
        """Return the columns that a formula names, itself or through other formulas."""
        found = set(self._nodes[name].columns)
        for each in reversed(self._order):
            if self._first_metric + self._metrics.index(each) in found:
                found |= self._nodes[each].columns
        return found

    def _evaluate(self, columns: dict[int, Floats]) -> dict[str, Floats]:
        found = {}
        with np.errstate(all="ignore"):
            for name in self._order:
                value = self._nodes[name].value(columns)
                found[name] = np.where(np.isfinite(value), value + 0.0, np.nan)
                columns[self._first_metric + self._metrics.index(name)] = found[name]
        return found

    def _metrics_in(self, node: Node) -> list[str]:
        return [self._names[i] for i in sorted(node.columns) if i >= self._first_metric]

    def _inputs_first(self) -> list[str]:
        nodes = self._nodes
        inputs = {name: self._metrics_in(node) for name, node in nodes.items()}
        try:
            return [name for name in TopologicalSorter(inputs).static_order() if name in nodes]
        except CycleError as error:
            cycle = error.args[1]
        cause = "names itself" if len(cycle) == 2 else f"is in a cycle, {' -> '.join(cycle)}"
        raise Invalid(
            f"metrics.{cycle[0]}.formula: {brief(self._texts[cycle[0]])} {cause}; "
            "compute it from parameters and reported metrics"
        )
