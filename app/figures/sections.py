"""The model's predictions along one or two parameters, through the best trial."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from app.domain.base import Params, ParamValue
from app.domain.parameters import ListedParameter, RangeParameter
from app.figures.sample import Point, Sample, evenly
from app.search.arrays import Bools, Floats

_LEVELS = (0.1, 0.5, 0.9)
_MAX_CHOICES = 60


class Section(NamedTuple):
    """Predictions on a grid, in which the last parameter varies fastest."""

    anchor: Point
    """The trial that the other parameters take their values from."""
    grids: list[list[ParamValue]]
    quantiles: Floats
    """A row a point, with the 10%, 50% and 90% quantiles; NaN where a constraint forbids it."""
    is_balanced: bool
    """Whether other parameters were moved to keep an equality, such as a mixture's sum."""


def section(sample: Sample, metric: str, names: Sequence[str], count: int) -> Section | None:
    """Predict at about `count` values of each named parameter; None while there is no model."""
    analysis, space = sample.analysis, sample.study.compiled.space
    if not analysis or metric not in analysis.importance:
        return None
    if not (anchor := sample.best_with(metric, names)):
        return None
    grids = [_grid(sample, name, count, anchor.params[name]) for name in names]
    base = _usual_values(sample, metric) | anchor.params
    changes = [dict(zip(names, values, strict=True)) for values in product(*grids)]
    given = space.encode([_active(sample, base | change) for change in changes])
    points = _balanced(sample, given, names)
    moved = ~np.isclose(points, given, equal_nan=True)
    allowed: Bools = ~space.breaks_constraints(points)
    for column in np.flatnonzero(moved.any(axis=0)).tolist():
        allowed &= space.axes[column].contains(points[:, column]) | ~moved[:, column]
    # One of the two parameters may switch the other off.
    allowed &= ~np.isnan(points[:, [space.index(name) for name in names]]).any(axis=1)
    quantiles = np.full((len(points), len(_LEVELS)), np.nan)
    if allowed.any():
        quantiles[allowed] = analysis.predict(points[allowed], _LEVELS).quantiles[metric]
    return Section(anchor, grids, quantiles, bool(moved.any()))


def _grid(sample: Sample, name: str, count: int, *also: ParamValue) -> list[ParamValue]:
    """Return values from all over the parameter's range, in order."""
    parameter = sample.definition.parameters[name]
    if isinstance(parameter, ListedParameter):
        kept = {
            *evenly(range(len(parameter.options)), _MAX_CHOICES),
            *map(parameter.position, also),
        }
        return [option for index, option in enumerate(parameter.options) if index in kept]
    axis = sample.study.compiled.space.axis(name)
    return [axis.decode(code) for code in np.unique(axis.from_unit(np.linspace(0, 1, count)))]


def _usual_values(sample: Sample, metric: str) -> Params:
    """Return values for parameters that a change switches on: the best trial's that had them."""
    conditional = [name for name, each in sample.definition.parameters.items() if each.when]
    values = {name: (grid := _grid(sample, name, 3))[len(grid) // 2] for name in conditional}
    for point in reversed(sample.ranked(metric)) if conditional else ():
        values |= point.params
    return values


def _active(sample: Sample, values: Params) -> Params:
    point: Params = {}
    for name in sample.definition.evaluation_order:
        if name in values and sample.definition.parameters[name].is_active(point):
            point[name] = values[name]
    return point


def _balanced(sample: Sample, points: Floats, held: Sequence[str]) -> Floats:
    """Move the other parameters so that each equality holds again.

    Each gives or takes in proportion to its distance above its lower bound, which for a mixture is
    Piepel's direction (Technometrics, 1982). This is one Newton step, so exact for linear sums.
    """
    space = sample.study.compiled.space
    gaps = space.equalities
    free = {
        column: parameter
        for column, (name, parameter) in enumerate(space.parameters.items())
        if isinstance(parameter, RangeParameter) and any(column in gap.columns for gap in gaps)
        if name not in (*held, *sample.fixed) and not parameter.context
    }
    if not free:
        return points

    def residuals(rows: Floats) -> Floats:
        columns = dict(enumerate(np.nan_to_num(rows).T))
        return np.column_stack([np.broadcast_to(gap.value(columns), len(rows)) for gap in gaps])

    columns, misses = list(free), residuals(points)
    lows, highs = np.array([(each.low, each.high) for each in free.values()]).T
    steps = np.eye(space.dimensions)[columns]
    slopes = np.nan_to_num(np.stack([residuals(points + step) - misses for step in steps], axis=2))
    weights = np.nan_to_num(np.maximum(points[:, columns] - lows, 1e-6 * (highs - lows)))
    weighted = (slopes * weights[:, None, :]).transpose(0, 2, 1)
    moves = weighted @ np.linalg.pinv(slopes @ weighted) @ np.nan_to_num(misses)[:, :, None]
    balanced = points.copy()
    balanced[:, columns] = (points[:, columns] - moves[:, :, 0]).round(12)
    return balanced
