"""Points as a model's features. They cover the search space and the trials that lie outside it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from app.search.arrays import Bools, Floats, Ints, generator
from app.search.space.axes import RETIRED, Axis, ListAxis, Scale
from app.search.space.space import Space

Kind = Literal["ordered", "choice", "descriptor", "flag"]

_HOT = 1 / math.sqrt(2)
"""The value of an indicator that is set, which puts any two choices 1 apart."""
_MAX_ONE_HOT = 256
_RANDOM_CODE_BITS = 64
_MAX_UNLISTED = 32
_MAX_COMPONENTS = 16
_OUTLIER_SHARE = 0.05


class _Block(NamedTuple):
    """Features of one kind that are computed together."""

    kind: Kind
    parameters: Ints
    """For each feature, the column that it comes from."""
    features: Callable[[Floats], Floats]


@dataclass(frozen=True)
class Encoder:
    """Turns points into features without NaN.

    An ordered parameter is one feature from 0 to 1. A categorical is one-hot, with any descriptors
    beside that, so that a model can ignore them. Flags mark the conditional parameters that are
    active, and an ordinal's retired labels, which have no place in its order.
    """

    space: Space
    outside: tuple[tuple[float, ...], ...]
    """For each parameter, the codes outside the search space that are covered too."""

    @staticmethod
    def covering(space: Space, history: Floats) -> "Encoder":
        """Return the encoder for a space and the points tried so far. Equal ones are shared."""
        outside: list[tuple[float, ...]] = [()] * space.dimensions
        is_outside = (history < space.scale.low) | (history > space.scale.high)
        for i in np.flatnonzero(is_outside.any(axis=0)):
            outside[i] = _covered(space.axes[i], history[:, i], is_outside[:, i])
        return _shared(space, tuple(outside))

    def __call__(self, points: Floats) -> Floats:
        return np.hstack([block.features(points) for block in self._blocks])

    @cached_property
    def parameters(self) -> Ints:
        """For each feature, the index of its parameter."""
        return np.concatenate([block.parameters for block in self._blocks])

    @cached_property
    def groups(self) -> Ints:
        """For each feature, the index of its length scale."""
        return np.unique(2 * self.parameters + self.of_kind("descriptor"), return_inverse=True)[1]

    def of_kind(self, kind: Kind) -> Bools:
        """Return which features are of that kind."""
        return np.concatenate([np.full(len(x.parameters), x.kind == kind) for x in self._blocks])

    @cached_property
    def _blocks(self) -> list[_Block]:
        space, outside = self.space, list(map(np.array, self.outside))
        blocks, choices, retired = [_ordered(space, outside)], [], []
        for i, axis in enumerate(space.axes):
            if isinstance(axis, ListAxis) and axis.categorical:
                codes = np.append(outside[i], np.arange(axis.high + 1))
                choices += [(i, code) for code in codes] if len(codes) <= _MAX_ONE_HOT else []
                blocks += [_lookup(kind, i, codes, table) for kind, table in _tables(axis, codes)]
            elif axis.listed:
                retired += [(i, code) for code in outside[i] if code <= RETIRED]
        conditional = np.flatnonzero([bool(each.when) for each in space.parameters.values()])
        active = _Block("flag", conditional, lambda x: ~np.isnan(x[:, conditional]) * _HOT)
        blocks += [_indicators("choice", choices), _indicators("flag", retired), active]
        return [block for block in blocks if len(block.parameters)]


_shared = lru_cache(maxsize=64)(Encoder)


def _covered(axis: Axis, codes: Floats, is_outside: Bools) -> tuple[float, ...]:
    """Return a list's unlisted codes, or the ends of the bulk of a range's history."""
    if axis.listed:
        return tuple(np.unique(codes[is_outside])[-_MAX_UNLISTED:].tolist())
    share = 0 if axis.size == 1 else _OUTLIER_SHARE
    return tuple(np.nanquantile(codes, [share, 1 - share], method="nearest").tolist())


def _ordered(space: Space, outside: list[Floats]) -> _Block:
    """Return each ordered parameter as a share of its range; 0.5 where it has no value."""
    columns = np.flatnonzero(~space.categorical)
    scale, ends, levels = Scale.stack(space.axes[i] for i in columns), [], {}
    for place, i in enumerate(columns):
        axis, codes = space.axes[i], outside[i]
        if axis.listed and len(codes := codes[codes > RETIRED]):
            # Numbers that are no longer listed are levels too, and all are evenly spaced.
            levels[place] = np.union1d(codes, np.arange(axis.high + 1))
            codes = np.arange(len(levels[place]), dtype=float)
        codes = axis.scaled(np.append(codes, [axis.low, axis.high])) / 2  # halves cannot overflow
        ends.append((codes.min(), np.ptp(codes) or 1.0))
    origins, spans = np.reshape(ends, (-1, 2)).T

    def features(points: Floats) -> Floats:
        codes = points[:, columns]
        is_missing = np.isnan(codes) | (scale.listed & (codes <= RETIRED))
        for place, known in levels.items():
            codes[:, place] = np.interp(codes[:, place], known, np.arange(len(known)))
        with np.errstate(over="ignore"):
            unit = np.minimum(np.maximum((scale.scaled(codes) / 2 - origins) / spans, -3), 4)
        unit[is_missing] = 0.5
        return np.asarray(unit)

    return _Block("ordered", columns, features)


def _indicators(kind: Kind, pairs: list[tuple[int, float]]) -> _Block:
    """Return a feature for each column and code, which is set where the column has that code."""
    columns, codes = np.array([i for i, _ in pairs], dtype=int), np.array([x for _, x in pairs])
    return _Block(kind, columns, lambda points: (points[:, columns] == codes) * _HOT)


def _lookup(kind: Kind, column: int, codes: Floats, table: Floats) -> _Block:
    """Return the table's row for each of the sorted codes, and zeros for any other."""
    padded = np.pad(table, ((0, 1), (0, 0)))

    def features(points: Floats) -> Floats:
        rows = np.minimum(np.searchsorted(codes, points[:, column]), len(codes) - 1)
        return padded[np.where(codes[rows] == points[:, column], rows, -1)]

    return _Block(kind, np.full(table.shape[1], column), features)


def _tables(axis: ListAxis, codes: Floats) -> Iterator[tuple[Kind, Floats]]:
    """Yield a categorical's features that are not one-hot, with a row for each code."""
    if len(codes) > _MAX_ONE_HOT:
        # Thousands of one-hot columns would not fit in memory. Random codes lie about 1 apart too.
        signs = generator(len(codes)).choice([-_HOT, _HOT], (len(codes), _RANDOM_CODE_BITS))
        yield "choice", signs / math.sqrt(_RANDOM_CODE_BITS)
    if getattr(axis.parameter, "descriptors", None):
        components = _components(axis)
        yield "descriptor", np.pad(components, ((len(codes) - len(components), 0), (0, 0)))


@lru_cache(maxsize=256)
def _components(axis: ListAxis) -> Floats:
    """Return the descriptors' principal components, a row a choice, about 1 apart on average."""
    columns = list((getattr(axis.parameter, "descriptors", None) or {}).values())
    table = np.array(columns, dtype=float).reshape(-1, len(axis.parameter.options)).T
    table = table[:, np.fmax.reduce(table) > np.fmin.reduce(table)]
    if not table.size:
        return table
    table /= np.nanmax(np.abs(table), axis=0)
    # Scaled by its range, a column with one extreme choice does not set that choice far apart.
    ranges = np.nanmax(table, axis=0) - np.nanmin(table, axis=0)
    table = np.nan_to_num((table - np.nanmean(table, axis=0)) / ranges)
    left, sizes, _ = np.linalg.svd(table, full_matrices=False)
    kept = np.searchsorted(np.cumsum(sizes**2), 0.98 * (sizes**2).sum()) + 1
    components = (left * sizes)[:, : min(kept, _MAX_COMPONENTS)]
    return components * _HOT / np.sqrt(components.var(axis=0).sum())
