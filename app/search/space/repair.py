"""Repair: moving drafts that break constraints to valid ones nearby.

Gauss-Newton steps come first, with grids taken as continuous. What rounding then breaks, and what
has no gradient, is repaired one column at a time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.search.arrays import Bools, Floats
from app.search.space.conditions import with_ancestors
from app.search.space.constraints import Clause, ConstraintSet
from app.search.space.expressions import Columns, Comparison, Junction, Predicate

_MAX_CLAUSES = 32
_MAX_JACOBIAN = 2_000_000


class _Linear(NamedTuple):
    """Clauses made linear around points: a row a point, and a column a clause."""

    gaps: Floats
    """The residuals, which must be zero for an equality, and otherwise at most zero."""
    gradient: Floats
    """With a last axis for the parameters, whose ranges count as 1. At most 1 in size."""
    equal: Bools
    unmet: Bools

    def violations(self) -> Floats:
        return np.where(self.unmet, np.abs(self.gaps), 0.0)


def _linearize(system: ConstraintSet, drafts: Floats, points: Floats, widths: Floats) -> _Linear:
    """`points` says which parameters are active. A column whose width is 0 is not to move."""
    if system.conditions:
        drafts, widths = np.where(np.isnan(points), np.nan, drafts), widths * ~np.isnan(points)
    columns = system.columns(drafts)
    places = {column: place for place, column in enumerate(columns)}

    def of(part: Predicate) -> _Linear:
        if isinstance(part, Junction):
            parts = [of(each) for each in part.parts]
            return _all(parts) if part.every else _nearest(parts)
        assert isinstance(part, Clause)
        gradient = np.zeros(drafts.shape)
        if part.relation != "!=":
            views = {column: gradient[:, places[column]] for column in part.columns}
            part.gap.add_gradient(columns, 1.0, views)
        linear = _of_clause(part, columns, gradient * widths)
        for field in linear if system.conditions else ():
            field[~part.applies(system.columns(points))] = 0
        return linear

    return _all([of(constraint.predicate) for constraint in system.constraints])


def _of_clause(clause: Clause, columns: Columns, gradient: Floats) -> _Linear:
    relation = clause.relation
    if relation == "!=":
        unmet = np.broadcast_to(Comparison.value(clause, columns) != 1, len(gradient)).copy()
        gaps = unmet * 1.0
    else:
        gaps, scales = clause.gap.value_and_scale(columns)
        gaps = np.broadcast_to(gaps, len(gradient))
        gradient[~np.isfinite(gradient)] = 0.0
        steepest = np.abs(gradient).max(axis=1)
        # Aim a little inside, so that the bound also holds in the user's own arithmetic.
        if relation == "<":
            gaps = gaps + (1.0 if clause.gap.is_integer else 1e-6 * scales + 1e-12 * steepest)
        elif relation == "<=":
            gaps = gaps + 1e-13 * scales
        unmet = (np.abs(gaps) if relation == "==" else gaps) > 1e-13 * scales
        steepest[steepest == 0] = 1.0
        gradient /= steepest[:, None]
        gaps = gaps / steepest
        undefined = ~np.isfinite(gaps)
        gaps[undefined], gradient[undefined], unmet[undefined] = 1.0, 0.0, True
    equal = np.full((len(gradient), 1), relation == "==")
    return _Linear(gaps[:, None], gradient[:, None], equal, unmet[:, None])


def _all(parts: Sequence[_Linear]) -> _Linear:
    if len(parts) == 1:
        return parts[0]
    return _Linear(*(np.concatenate(fields, axis=1) for fields in zip(*parts, strict=True)))


def _nearest(parts: Sequence[_Linear]) -> _Linear:
    """Return, for each point, the branch of an `or` that it can reach by the shortest move."""
    distances = [
        (part.violations() + 1e6 * (part.unmet & ~part.gradient.any(axis=2))).sum(axis=1)
        for part in parts
    ]
    choices = np.argmin(distances, axis=0)
    widest = max(parts, key=lambda part: part.gaps.shape[1])
    chosen = _Linear._make(np.zeros_like(field) for field in widest)
    for index, part in enumerate(parts):
        rows = choices == index
        for target, field in zip(chosen, part, strict=True):
            target[rows, : field.shape[1]] = field[rows]
    return chosen


class Repair:
    """Repairs drafts of one group of constraints, many at once."""

    def __init__(self, system: ConstraintSet) -> None:
        self.system, self._scale = system, system.scale
        self._is_ordered = np.array([not axis.categorical for axis in system.axes.values()])
        self._widths = (self._scale.high - self._scale.low) * self._is_ordered
        self.continuous: Bools = ~self._scale.is_finite
        named = [with_ancestors(each.columns, system.conditions) for each in system.constraints]
        self._named = np.array([[column in each for column in system.axes] for each in named])
        self.jacobian_size = len(system.clauses()) * len(system.axes)

    def __call__(
        self, drafts: Floats, rng: np.random.Generator, *, rounds: int, scatter: bool
    ) -> tuple[Floats, Bools]:
        """Return the drafts after repair, and which of them are valid.

        A draft ends on the boundary that it crossed, where optima often lie. With `scatter` it
        overshoots by a random share, so that samples fill the inside.
        """
        drafts, valid = drafts.copy(), self.system.allows(drafts)
        invalid, chunk = np.flatnonzero(~valid), max(1, _MAX_JACOBIAN // self.jacobian_size)
        with np.errstate(all="ignore"):
            for start in range(0, len(invalid), chunk):
                rows = invalid[start : start + chunk]
                for attempt in range(rounds):
                    moved = self._coordinate_step(drafts[rows], rng) if attempt else drafts[rows]
                    widths = self._widths * self.continuous if attempt else self._widths
                    if widths.any():
                        moved = self._scale.snap(self._project(moved, widths, rng, scatter))
                    drafts[rows], valid[rows] = moved, self.system.allows(moved)
                    if not len(rows := rows[~valid[rows]]):
                        break
        return drafts, valid

    def snap_to_bounds(self, drafts: Floats, near: Floats, rng: np.random.Generator) -> Floats:
        """Return valid drafts without the traces that Newton's method leaves, where still valid.

        A value within the share `near` of a bound goes to that bound, and the other columns make
        up for it. One that is a short decimal but for rounding errors becomes that decimal.
        """
        unit, lows, highs = self._scale.to_unit(drafts), self._scale.low, self._scale.high
        moved = np.where(self.continuous & (unit < near), lows, drafts)
        moved = np.where(self.continuous & (unit > 1 - near), highs, moved)
        with np.errstate(all="ignore"):
            if (rows := (moved != drafts).any(axis=1)).any():
                moved[rows] = self._project(moved[rows], self._widths * self.continuous, rng, False)
            short = np.round(moved, 6)
            is_short = (np.abs(short - moved) < 1e-12 * np.abs(moved)) & self.continuous
        moved = np.where(is_short, np.clip(short, lows, highs), moved)
        if len(rows := np.flatnonzero((moved != drafts).any(axis=1))):
            broken = rows[~self.system.allows(moved[rows])]
            moved[broken] = drafts[broken]
        return moved

    def _project(
        self, drafts: Floats, widths: Floats, rng: np.random.Generator, scatter: bool
    ) -> Floats:
        """Take Gauss-Newton steps, for as long as they help. It overwrites `drafts`."""
        points = self.system.deactivate(drafts)
        rows, earlier = np.arange(len(drafts)), np.full(len(drafts), np.inf)
        for iteration in range(20 if scatter else 8):
            linear = _linearize(self.system, drafts[rows], points[rows], widths)
            movable = (linear.unmet & linear.gradient.any(axis=2)).any(axis=1)
            if iteration % 4 == 3:
                violations = linear.violations().sum(axis=1)
                movable &= violations < 0.9 * earlier[rows]
                earlier[rows] = violations
            if not len(rows := rows[movable]):
                break
            linear, before = _Linear._make(field[movable] for field in linear), drafts[rows]
            # A column moves in proportion to its room, which rescales a mixture and keeps its
            # zeros. Only if that fails may a column leave its bound.
            share = (before - self._scale.low) / np.where(widths > 0, widths, 1.0)
            room = np.abs(share * (1 - share)) + (1e-6 if iteration >= 2 else 0.0)
            overshoot = 1 + rng.random((len(rows), 1)) if scatter and iteration < 14 else 1.0
            after = before + np.nan_to_num(_newton_step(linear, room, overshoot)) * widths
            after[np.abs(after) < 1e-7 * np.abs(before)] = 0.0  # nothing else equals zero
            drafts[rows] = np.clip(after, self._scale.low, self._scale.high)
        return drafts

    def _coordinate_step(self, drafts: Floats, rng: np.random.Generator) -> Floats:
        """Change the one column that helps most; where none helps, one at random."""
        points = self.system.deactivate(drafts)
        linear = _linearize(self.system, drafts, points, self._widths)
        gradient = linear.gradient * linear.unmet[:, :, None]
        wanted = -np.einsum("nm,nmk->nk", linear.gaps, gradient) / (gradient**2).sum(axis=1)
        targets = self._scale.snap(drafts + np.nan_to_num(wanted) * self._widths)
        moves = np.nan_to_num((targets - drafts) / self._widths)
        gaps = linear.gaps[:, :, None] + linear.gradient * moves[:, None]
        left = np.where(linear.equal[:, :, None], np.abs(gaps), np.maximum(gaps, 0)).sum(axis=1)
        gains = 1 - left / linear.violations().sum(axis=1, keepdims=True)
        stuck = ~(gains.max(axis=1) > 1e-6)
        scores = gains + 1e-7 * rng.random(gains.shape)
        if stuck.any():
            suspects = self.system.broken(points[stuck]) @ self._named
            scores[stuck] = suspects * rng.random(suspects.shape)
            targets[stuck] = self._perturbed(drafts[stuck], rng)
        rows, columns = np.arange(len(drafts)), scores.argmax(axis=1)
        drafts[rows, columns] = targets[rows, columns]
        return drafts

    def _perturbed(self, drafts: Floats, rng: np.random.Generator) -> Floats:
        """Move mostly to the next value on a grid; otherwise anywhere, the ends included."""
        anywhere = self._scale.from_unit(rng.uniform(-0.1, 1.1, drafts.shape))
        draws = rng.uniform(-1, 1, drafts.shape)
        is_step = self._is_ordered & ~self.continuous & (np.abs(draws) < 0.8)
        return np.where(is_step, self._scale.next_to(drafts, draws), anywhere)


def _newton_step(linear: _Linear, room: Floats, overshoot: Floats | float) -> Floats:
    """Return the shortest step, weighted by `room`, that meets the binding clauses."""
    binding = linear.equal | (linear.gaps > -1e-11)
    gaps = np.where(linear.equal, linear.gaps, np.maximum(linear.gaps, 0) * overshoot)
    gradient = linear.gradient * binding[:, :, None]
    if gaps.shape[1] > _MAX_CLAUSES:
        urgent = np.argsort(-np.abs(gaps) - linear.equal, axis=1)[:, :_MAX_CLAUSES]
        gaps = np.take_along_axis(gaps, urgent, axis=1)
        gradient = np.take_along_axis(gradient, urgent[:, :, None], axis=1)
    directions = gradient * room[:, None]
    reach = np.einsum("nmk,nmk->nm", directions, gradient)
    idle = ~(reach > 1e-100)
    gaps[idle], reach[idle] = 0.0, 1.0
    if gaps.shape[1] == 1:
        return -gaps / reach * directions[:, 0]
    # Shrinking the off-diagonal keeps the equations solvable when clauses repeat or contradict.
    matrix = directions @ gradient.transpose(0, 2, 1) * (1 - 1e-10)
    diagonal = np.arange(gaps.shape[1])
    matrix[:, diagonal, diagonal] = reach
    return -(np.linalg.solve(matrix, gaps[:, :, None]) * directions).sum(axis=1)
