"""Every valid point of a finite space, by branch and prune.

Boxes of grid positions are split one column at a time, depth first and many at once. Interval
arithmetic discards a box in which a constraint cannot hold, so that the work follows the number of
valid points rather than the size of the grid.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from app.search.arrays import Bools, Floats, Ints
from app.search.space.conditions import with_ancestors
from app.search.space.constraints import ConstraintSet

_BRANCHES = 16
_STACK_CELLS = 2_000_000


class OverBudget(Exception):
    """The enumeration has done as much work as it may."""


@dataclass(frozen=True)
class _Boxes:
    """Pieces of some parent boxes along one column. Held so, a deep stack stays small."""

    depth: int
    """That column's place in the order of splitting. Those before it hold one position, or NaN."""
    parents: Floats
    rows: Ints
    lows: Floats
    highs: Floats

    def __getitem__(self, chosen: slice | Bools) -> "_Boxes":
        pieces = self.rows[chosen], self.lows[chosen], self.highs[chosen]
        return _Boxes(self.depth, self.parents, *pieces)

    def corners(self, place: int, ends: Floats) -> Floats:
        positions = self.parents[self.rows]
        positions[:, place] = ends
        return positions


def valid_points(system: ConstraintSet, *, budget: float, per_chunk: bool) -> Iterator[Floats]:
    """Yield each valid point once, in chunks, or raise `OverBudget` when the budget is spent.

    The budget counts array elements, of which 1e8 take about a second.
    """
    order = _splitting_order(system)
    places = list(map(list(system.axes).index, order))
    # Floats hold no position beyond 2^53, and no study gets that far.
    lasts = np.minimum(system.scale.last, 2**53 - 1)
    lasts[~system.scale.is_finite] = 0  # such a parameter is never active
    levels = np.ceil(np.log(lasts + 2) / np.log(_BRANCHES)).sum()
    chunk = int(np.clip(_STACK_CELLS / levels / (len(order) + 3 * _BRANCHES), 1, 512))
    cost = len(order) + sum(each.predicate.size for each in system.constraints)

    def whole_column(depth: int, parents: Floats) -> _Boxes:
        """Return the full range of the next column for each parent, or NaN if it is inactive."""
        lows = np.zeros(len(parents))
        if condition := system.conditions.get(order[depth]):
            lows[~condition.holds(system.columns(system.scale.at(parents)))] = np.nan
        return _Boxes(depth, parents, np.arange(len(parents)), lows, lows + lasts[places[depth]])

    stack, work = [whole_column(0, np.zeros((1, len(order))))], 0.0
    while stack:
        boxes = stack.pop()
        depth, place = boxes.depth, places[boxes.depth]
        decided = not (boxes.lows < boxes.highs).any()
        if decided and depth + 1 == len(order):
            points = system.scale.at(boxes.corners(place, boxes.lows))
            if len(points := points[~system.broken(points).any(axis=1)]):
                work = 0.0 if per_chunk else work
                yield points
            continue
        if len(boxes.rows) > chunk:
            stack.append(boxes[chunk:])
        boxes = boxes[:chunk]
        if decided:
            boxes = whole_column(depth + 1, boxes.corners(place, boxes.lows))
        boxes = _split(boxes)
        work += cost * (len(boxes.rows) + 1_000)
        if work > budget:
            raise OverBudget
        if any(order[boxes.depth] in each.columns for each in system.constraints):
            lows = boxes.corners(places[boxes.depth], boxes.lows)
            highs = boxes.corners(places[boxes.depth], boxes.highs)
            later = places[boxes.depth + 1 :]
            highs[:, later] = lasts[later]
            boxes = boxes[_may_hold(system, lows, highs, order[: boxes.depth + 1])]
        if len(boxes.rows):
            stack.append(boxes)


def _splitting_order(system: ConstraintSet) -> list[int]:
    """Put parents before children, and the columns of short constraints first, to prune early."""
    order: dict[int, None] = {}

    def add(columns: Iterable[int]) -> None:
        needed = with_ancestors(columns, system.conditions)
        order.update(dict.fromkeys(sorted(needed - system.conditions.keys())))
        order.update(dict.fromkeys(column for column in system.conditions if column in needed))

    for group in sorted((each.columns for each in system.constraints), key=len):
        # A constraint prunes nothing until it is known which of its parameters are active.
        conditions = [system.conditions[each] for each in group & system.conditions.keys()]
        add(parent for condition in conditions for parent in condition.parents)
        add(group)
    add(system.axes)
    return list(order)


def _split(boxes: _Boxes) -> _Boxes:
    """Cut each box into at most `_BRANCHES` pieces."""
    lengths = np.nan_to_num(boxes.highs - boxes.lows) + 1
    widths = np.ceil(lengths / _BRANCHES)
    counts = np.ceil(lengths / widths).astype(int)
    rows = np.repeat(np.arange(len(counts)), counts)
    pieces = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    lows = boxes.lows[rows] + pieces * widths[rows]
    highs = np.minimum(boxes.highs[rows], lows + (widths[rows] - 1))
    return _Boxes(boxes.depth, boxes.parents, boxes.rows[rows], lows, highs)


def _may_hold(system: ConstraintSet, lows: Floats, highs: Floats, reached: list[int]) -> Bools:
    """Test the constraints on the last column reached, if their parameters' parents are decided."""
    keep, decided = np.ones(len(lows), dtype=bool), set(reached[:-1])
    least, most = (system.columns(system.scale.at(each)) for each in (lows, highs))
    undecided = {i for i, each in system.conditions.items() if not decided >= set(each.parents)}
    for column, condition in system.conditions.items():
        if column not in undecided:
            inactive = ~condition.holds(least)
            least[column][inactive] = most[column][inactive] = np.nan
    for each in system.constraints:
        if reached[-1] in each.columns and undecided.isdisjoint(each.columns):
            with np.errstate(all="ignore"):
                keep &= each.predicate.interval(least, most)[1] != 0
    return keep
