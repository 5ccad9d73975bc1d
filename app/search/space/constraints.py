"""Constraints: what they mean where parameters are inactive, and for values that were measured."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from app.search.arrays import Bools, Floats
from app.search.space.axes import Axis, Scale
from app.search.space.conditions import Conditions, with_ancestors
from app.search.space.expressions import (
    TOLERANCE,
    Column,
    Columns,
    Comparison,
    Interval,
    Junction,
    Lookup,
    Node,
    Operation,
    Predicate,
    Recorded,
    Sum,
    terms_of,
)

_WEIGHING_ERROR = 0.01
_MAX_PERCENT_ROUNDING = 0.03
_DISPLAY_ERROR = 5e-4
"""What four significant digits lose."""
_MAX_SPLIT_SIZE = 20_000
"""Splitting `min` or `max` copies the other side for each argument, which must stay cheap."""


class Clause(Comparison):
    """A comparison that stands alone in a constraint, or is joined to others by `and` and `or`.

    An inactive parameter counts as 0 where it is added to something, as in `a + b + c == 1`.
    Anywhere else, as in `c >= 0.5` or `a <= c`, the clause does not apply, and so holds. Nor does
    it apply where one parent has switched off all the parameters that it names.

    Values that were measured may miss it by a weighing or rounding error. Those are the values of
    `Recorded` points and, if `is_measured`, those of any point.
    """

    def __init__(self, comparison: Comparison, conditions: Conditions, is_measured: bool) -> None:
        super().__init__(comparison.left, comparison.relation, comparison.right)
        self._conditions, self._is_measured = conditions, is_measured
        self.needed = _not_added(self) & conditions.keys()
        """The columns without which it does not apply."""
        self._lineages = [with_ancestors([each], conditions) for each in self.columns]
        above = (each - {column} for each, column in zip(self._lineages, self.columns, strict=True))
        self._shared_parents = reduce(set.intersection, above) if self.columns else set[int]()

    def applies(self, columns: Columns) -> Bools:
        """Return where it applies."""
        applies = np.array(True)
        for column in self.needed:
            applies = applies & ~np.isnan(columns[column])
        for parent in self._shared_parents:
            enabled = [self._is_enabled(each, parent, columns) for each in self._lineages]
            applies = applies & np.logical_or.reduce(enabled)
        return applies

    def value(self, columns: Columns) -> Floats:
        holds = super().value(columns)
        is_measured = self._is_measured or isinstance(columns, Recorded)
        if is_measured and self.relation in ("==", "<=") and not holds.all():
            gap, scale = self.gap.value_and_scale(columns)
            allowance = self._allowance(columns, scale + np.abs(gap) / 2) * (1 + TOLERANCE)
            holds = np.where(np.isfinite(gap) & (np.abs(gap) <= allowance), 1.0, holds)
        return np.where(self.applies(columns), holds, 1.0) if self._conditions else holds

    def interval(self, lows: Columns, highs: Columns) -> Interval:
        """The boxes must have decided which of its parameters are active."""
        (least, most), applies = super().interval(lows, highs), self.applies(lows)
        return np.where(applies, least, 1.0), np.where(applies, most, 1.0)

    def shares(self) -> dict[int, float]:
        """Return each column's weight over the total, if this is a mixture: `a + b + c == 100`."""
        total, weights = 0.0, defaultdict[int, float](float)
        for weight, term in self.gap.terms:
            if isinstance(term, Column | Lookup):
                weights[term.column] += weight
            elif term.columns:
                return {}
            else:
                total -= weight * float(term.value({}))
        is_sum = len(weights) > 1 and all(weight * total > 0 for weight in weights.values())
        if not is_sum or self.relation != "==":
            return {}
        return {column: weight / total for column, weight in weights.items()}

    def _is_enabled(self, lineage: set[int], parent: int, columns: Columns) -> Bools:
        conditions = (self._conditions[each] for each in lineage & self._conditions.keys())
        tests = [each.holds_for(parent, columns) for each in conditions if parent in each.parents]
        return np.logical_and.reduce(tests)

    def _allowance(self, columns: Columns, larger_side: Floats) -> Floats:
        """Return by how much weighing or rounding can make recorded values miss the clause."""
        parts = [weight * term.value(columns) for weight, term in self.gap.terms if term.columns]
        total = abs(
            sum(w * float(term.value({})) for w, term in self.gap.terms if not term.columns)
        )
        size, half_units = np.asarray(total or larger_side), (len(parts) - 1) / 2
        if self.relation == "<=":
            return size * _DISPLAY_ERROR * (len(parts) > 1 and not self.gap.is_integer)
        error = np.minimum(size * _WEIGHING_ERROR, half_units if self.gap.is_integer else np.inf)
        if total in (1, 100):
            percents = np.array(np.broadcast_arrays(*parts)) * 100 / total
            is_rounded = (np.abs(percents - np.rint(percents)) < 1e-6).all(axis=0)
            rounding = min(half_units / 100, _MAX_PERCENT_ROUNDING) * total
            error = np.maximum(error, is_rounded * rounding)
        return np.asarray(error)


def _not_added(comparison: Comparison) -> set[int]:
    """Return the columns that stand somewhere outside a sum. `c == 1 - a` adds `c` to `a`."""
    sides = list(terms_of(comparison.left, 1.0)), list(terms_of(comparison.right, -1.0))
    signs = [weight > 0 for weight, term in comparison.gap.terms if term.columns]
    return {
        column
        for side in sides
        for weight, term in side
        for column in _outside_sums(term, len(side) > 1 or signs.count(weight > 0) > 1)
    }


def _outside_sums(node: Node, is_added: bool) -> Iterator[int]:
    if isinstance(node, Comparison):
        yield from _outside_sums(node.left, is_added)
        yield from _outside_sums(node.right, is_added)
    elif isinstance(node, Operation) and node.symbol in ("/", "//", "%"):
        yield from _outside_sums(node.args[0], is_added)
        yield from _outside_sums(node.args[1], False)  # 0 cannot stand in for a divisor
    elif node.args:
        for arg in node.args:
            yield from _outside_sums(
                arg, is_added or (isinstance(node, Sum) and len(node.args) > 1)
            )
    elif not is_added:
        yield from node.columns


class Constraint:
    """One of a study's constraints, as a tree of clauses."""

    def __init__(
        self, text: str, parsed: Predicate, conditions: Conditions, *, is_measured: bool
    ) -> None:
        def convert(part: Predicate) -> Predicate:
            if isinstance(part, Junction):
                return Junction(list(map(convert, part.parts)), every=part.every)
            clause = Clause(part, conditions, is_measured)
            bounds = _each_argument(clause) if clause.needed else []
            return Junction(list(map(convert, bounds)), every=True) if bounds else clause

        self.text, self.predicate = text, convert(parsed)
        self.columns = self.predicate.columns

    def clauses(self, *, required_only: bool = False) -> list[Clause]:
        """Return its clauses; or only those that no `or` offers a way around."""

        def within(part: Predicate) -> Iterator[Clause]:
            if isinstance(part, Clause):
                yield part
            elif isinstance(part, Junction) and (part.every or not required_only):
                for each in part.parts:
                    yield from within(each)

        return list(within(self.predicate))


def _each_argument(clause: Clause) -> list[Comparison]:
    """Split `max(a, c) <= x` or `x <= min(a, c)`, so that it still bounds `a` without `c`."""
    left, relation, right = clause.left, clause.relation, clause.right
    if relation in ("<", "<=") and left.size * right.size <= _MAX_SPLIT_SIZE:
        if isinstance(left, Operation) and left.symbol == "max":
            return [Comparison(each, relation, right) for each in left.args]
        if isinstance(right, Operation) and right.symbol == "min":
            return [Comparison(left, relation, each) for each in right.args]
    return []


@dataclass(frozen=True)
class ConstraintSet:
    """Some of a space's columns, with the conditions and constraints among them.

    Points here have a column for each of `axes`, in that order, and NaN where it is inactive.
    A *draft* is a point that still has values for its inactive parameters.
    """

    axes: Mapping[int, Axis]
    conditions: Conditions
    constraints: Sequence[Constraint]

    def columns(self, points: Floats) -> dict[int, Floats]:
        """Return views of the columns, under their numbers in the whole space."""
        return dict(zip(self.axes, points.T, strict=True))

    @cached_property
    def scale(self) -> Scale:
        """The valid codes of all its columns."""
        return Scale.stack(self.axes.values())

    def clauses(self, *, required_only: bool = False) -> list[Clause]:
        """Return the clauses of all its constraints, as `Constraint.clauses` does."""
        return [x for each in self.constraints for x in each.clauses(required_only=required_only)]

    def deactivate(self, drafts: Floats) -> Floats:
        """Return the points, with NaN for each parameter whose `when` does not hold."""
        if not self.conditions:
            return drafts
        points = drafts.copy()
        columns = self.columns(points)
        for column, condition in self.conditions.items():
            columns[column][~condition.holds(columns)] = np.nan
        return points

    def broken(self, points: Floats, columns: Recorded | None = None) -> Bools:
        """Return, for each point and constraint, whether it is false or undefined there."""
        table = np.empty((len(points), len(self.constraints)), bool)
        codes = columns or self.columns(points)
        with np.errstate(all="ignore"):
            for i, constraint in enumerate(self.constraints):
                table[:, i] = constraint.predicate.value(codes) != 1
        return table

    def naming(self, flags: Bools) -> Bools:
        """Return, for each row of flags and each constraint, whether it names a flagged column."""
        return np.asarray(flags.astype(np.float32) @ self._named.T > 0)

    @cached_property
    def _named(self) -> NDArray[np.float32]:
        named = [[column in each.columns for column in self.axes] for each in self.constraints]
        return np.array(named, dtype=np.float32).reshape(-1, len(self.axes))

    def allows(self, drafts: Floats) -> Bools:
        """Return whether each keeps all the constraints."""
        return np.asarray(~self.broken(self.deactivate(drafts)).any(axis=1))

    def independent_parts(self) -> list["ConstraintSet"]:
        """Return the constraints in groups that have no parameter or ancestor in common."""
        groups = merged(with_ancestors(each.columns, self.conditions) for each in self.constraints)
        return [
            ConstraintSet(
                {column: self.axes[column] for column in sorted(group)},
                {column: each for column, each in self.conditions.items() if column in group},
                [each for each in self.constraints if each.columns <= group],
            )
            for group in groups
        ]


def merged(sets: Iterable[set[int]]) -> list[set[int]]:
    """Return the unions of the sets that overlap, directly or through others."""
    groups: list[set[int]] = []
    for own in sets:
        joined = own.union(*(group for group in groups if group & own))
        groups = [*(group for group in groups if not group & own), joined]
    return groups
