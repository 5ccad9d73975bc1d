"""Expression trees, evaluated for many points at once.

Each node gives its value, an interval for `enumeration`, and a gradient for `repair`. A result of
NaN is undefined, and a predicate is otherwise 1 or 0. An inactive parameter is 0.
Callers silence NumPy's floating-point warnings: overflow and division by zero are expected here.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import product

import numpy as np

from app.domain.base import ParamValue
from app.search.arrays import Floats

Columns = Mapping[int, Floats]
Interval = tuple[Floats, Floats]
TOLERANCE = 1e-9
_OPPOSITES = {"==": "!=", "!=": "==", "<=": ">", "<": ">="}


class Recorded(dict[int, Floats]):
    """The columns of points that were really run, whose values may no longer be listed."""

    def __init__(self, columns: Columns, value_at: Callable[[int, int], ParamValue]) -> None:
        super().__init__(columns)
        self.value_at = value_at
        """Returns the value in a row and a column."""


class Node:
    """An expression."""

    def __init__(self, args: Sequence["Node"] = (), *, is_integer: bool) -> None:
        self.args = args
        self.is_integer = is_integer
        """Always an integer, and therefore compared exactly."""
        self.columns: frozenset[int] = frozenset().union(*(arg.columns for arg in args))
        self.size: int = 1 + sum(arg.size for arg in args)
        self.depth: int = 1 + max((arg.depth for arg in args), default=0)

    def value(self, columns: Columns) -> Floats:
        """Return its value at each point."""
        raise NotImplementedError

    def interval(self, lows: Columns, highs: Columns) -> Interval:
        """Return bounds on the value, wherever it is defined, over boxes of points."""
        return self.value(lows), self.value(highs)  # as for a constant or a column

    def add_gradient(self, columns: Columns, factor: Floats | float, gradient: Columns) -> None:
        """Add `factor` times the derivative by each column to `gradient`, in place."""


class Constant(Node):
    """A number."""

    def __init__(self, number: float) -> None:
        super().__init__(is_integer=number.is_integer())
        self.number = number

    def value(self, columns: Columns) -> Floats:
        return np.array(self.number)


class Column(Node):
    """A float or int parameter, or a metric."""

    def __init__(self, column: int, *, is_integer: bool, is_conditional: bool = False) -> None:
        super().__init__(is_integer=is_integer)
        self.column, self.columns = column, frozenset([column])
        self._is_conditional = is_conditional

    def value(self, columns: Columns) -> Floats:
        values = columns[self.column]
        return np.where(np.isnan(values), 0.0, values) if self._is_conditional else values

    def add_gradient(self, columns: Columns, factor: Floats | float, gradient: Columns) -> None:
        gradient[self.column][:] += factor


class Lookup(Node):
    """A function of a listed parameter's value, with a number for when it is inactive."""

    def __init__(
        self,
        column: int,
        options: Sequence[ParamValue],
        function: Callable[[ParamValue], float],
        inactive: float,
    ) -> None:
        self.table = np.array(list(map(function, options)), dtype=float)
        self._function, self._inactive = function, inactive
        super().__init__(is_integer=not (self.table % 1 > 0).any())
        self.column, self.columns = column, frozenset([column])

    def value(self, columns: Columns) -> Floats:
        codes, places = columns[self.column], np.arange(len(self.table))
        values = np.where(np.isnan(codes), self._inactive, np.interp(codes, places, self.table))
        if isinstance(columns, Recorded):
            for row in np.flatnonzero((codes < 0) | (codes % 1 > 0)).tolist():  # not listed
                values[row] = self._function(columns.value_at(row, self.column))
        return values

    def interval(self, lows: Columns, highs: Columns) -> Interval:
        known, exact = ~(lows[self.column] < highs[self.column]), self.value(lows)
        low, high = np.fmin.reduce(self.table), np.fmax.reduce(self.table)
        return np.where(known, exact, low), np.where(known, exact, high)

    def add_gradient(self, columns: Columns, factor: Floats | float, gradient: Columns) -> None:
        if len(self.table) > 1:
            places = np.arange(len(self.table))
            rise = np.interp(columns[self.column], places, np.gradient(self.table))
            gradient[self.column][:] += factor * rise


class Sum(Node):
    """A weighted sum."""

    def __init__(self, terms: Sequence[tuple[float, Node]]) -> None:
        is_integer = all(weight.is_integer() and term.is_integer for weight, term in terms)
        super().__init__([term for _, term in terms], is_integer=is_integer)
        self.terms = terms

    def value(self, columns: Columns) -> Floats:
        return np.asarray(sum(weight * term.value(columns) for weight, term in self.terms))

    def value_and_scale(self, columns: Columns) -> tuple[Floats, Floats]:
        """Return the sum and its scale: the size of either side when the terms balance."""
        total = scale = np.array(0.0)
        for weight, term in self.terms:
            part = weight * term.value(columns)
            total, scale = total + part, scale + np.abs(part)
        return total, scale / 2

    def interval(self, lows: Columns, highs: Columns) -> Interval:
        return self.interval_and_scale(lows, highs)[:2]

    def interval_and_scale(self, lows: Columns, highs: Columns) -> tuple[Floats, Floats, Floats]:
        """Return the interval, and a bound on the scale within it."""
        low = high = scale = np.array(0.0)
        for weight, term in self.terms:
            least, most = term.interval(lows, highs)[:: 1 if weight > 0 else -1]
            low, high = low + weight * least, high + weight * most
            scale = scale + abs(weight) * np.maximum(np.abs(least), np.abs(most))
        return low, high, scale

    def add_gradient(self, columns: Columns, factor: Floats | float, gradient: Columns) -> None:
        for weight, term in self.terms:
            term.add_gradient(columns, factor * weight, gradient)


def _divide(left: Floats, right: Floats) -> Floats:
    return np.where(right == 0, np.nan, left / right)


def _floor_divide(left: Floats, right: Floats) -> Floats:
    """Divide, allowing for rounding between fractions, so that 0.3 // 0.1 is 3."""
    ratio = _divide(left, right)
    nearest = np.rint(ratio)
    fractional = (left != np.rint(left)) | (right != np.rint(right))
    close = fractional & (np.abs(ratio - nearest) <= 1e-12 * np.abs(ratio))
    return np.where(close, nearest, np.floor(ratio))


def _remainder(left: Floats, right: Floats) -> Floats:
    rest = left - right * _floor_divide(left, right)
    return np.where((rest != np.rint(rest)) & (np.abs(rest) <= 1e-12 * np.abs(left)), 0.0, rest)


OPERATIONS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "*": np.multiply,
    "/": _divide,
    "//": _floor_divide,
    "%": _remainder,
    "**": np.power,
    "min": np.minimum,
    "max": np.maximum,
}


class Operation(Node):
    """One of `OPERATIONS` on two values."""

    def __init__(self, symbol: str, left: Node, right: Node) -> None:
        is_integer = left.is_integer and right.is_integer and symbol not in ("/", "**")
        super().__init__([left, right], is_integer=is_integer or symbol == "//")
        self.symbol, self.apply = symbol, OPERATIONS[symbol]

    def value(self, columns: Columns) -> Floats:
        return self.apply(*(arg.value(columns) for arg in self.args))

    def interval(self, lows: Columns, highs: Columns) -> Interval:
        left, right = (arg.interval(lows, highs) for arg in self.args)
        corners = np.array(np.broadcast_arrays(*(self.apply(*at) for at in product(left, right))))
        low, high = corners.min(axis=0), corners.max(axis=0)
        exact = (left[0] == left[1]) & (right[0] == right[1])
        sound = np.array(True)
        if self.symbol in ("/", "//"):
            sound = (right[0] > 0) | (right[1] < 0)
        elif self.symbol == "%":
            low = np.where(exact, low, np.minimum(right[0], 0))
            high = np.where(exact, high, np.maximum(right[1], 0))
        elif self.symbol == "**":
            sound = (left[0] >= 0) | ((right[0] == right[1]) & (right[0] > 0))
            low = np.where((left[0] < 0) & (left[1] > 0), np.minimum(low, 0), low)
        return np.where(sound | exact, low, np.nan), np.where(sound | exact, high, np.nan)

    def add_gradient(self, columns: Columns, factor: Floats | float, gradient: Columns) -> None:
        if self.symbol == "%":
            return
        apply = _divide if self.symbol == "//" else self.apply
        values = [arg.value(columns) for arg in self.args]
        for side, arg in enumerate(self.args):
            if arg.columns:
                nudged = list(values)
                nudge = np.where(values[side] == 0, 1e-7, 1e-7 * np.abs(values[side]))
                nudged[side] = values[side] + nudge
                arg.add_gradient(
                    columns, factor * (apply(*nudged) - apply(*values)) / nudge, gradient
                )


class Comparison(Node):
    """`gap`, which is left minus right, against zero by one of `==`, `!=`, `<=` and `<`."""

    def __init__(self, left: Node, relation: str, right: Node) -> None:
        if relation in (">", ">="):
            left, relation, right = right, relation.replace(">", "<"), left
        self.left, self.relation, self.right = left, relation, right
        self.gap = Sum([*terms_of(left, 1.0), *terms_of(right, -1.0)])
        self._tolerance = 0.0 if self.gap.is_integer else TOLERANCE
        super().__init__([self.gap], is_integer=True)

    def negated(self) -> "Predicate":
        return Comparison(self.left, _OPPOSITES[self.relation], self.right)

    def value(self, columns: Columns) -> Floats:
        gap, scale = self.gap.value_and_scale(columns)
        slack = self._tolerance * scale
        if self.relation in ("==", "!="):
            holds = (np.abs(gap) <= slack) == (self.relation == "==")
        else:
            holds = gap <= slack if self.relation == "<=" else gap < -slack
        return np.where(np.isfinite(scale), holds, np.nan)

    def interval(self, lows: Columns, highs: Columns) -> Interval:
        low, high, scale = self.gap.interval_and_scale(lows, highs)
        slack = self._tolerance * scale
        # Each test fails on NaN, which leaves the answer open.
        above, below, zero = low > slack, high < -slack, (low >= 0) & (high <= 0)
        true, false = {
            "==": (zero, above | below),
            "!=": (above | below, zero),
            "<=": (high <= 0, above),
            "<": (below, low >= 0),
        }[self.relation]
        return np.where(true, 1.0, 0.0), np.where(false, 0.0, 1.0)


class Junction(Node):
    """`and` if `every`, otherwise `or`.

    An undefined part does not matter where the rest decides, as in `b == 0 or a / b < 2`.
    """

    def __init__(self, parts: Sequence["Predicate"], *, every: bool) -> None:
        super().__init__(parts, is_integer=True)
        self.parts, self.every = parts, every

    def negated(self) -> "Predicate":
        return Junction([part.negated() for part in self.parts], every=not self.every)

    def value(self, columns: Columns) -> Floats:
        decisive = 0.0 if self.every else 1.0

        def join(one: Floats, other: Floats) -> Floats:
            decided = (one == decisive) | (other == decisive)
            return np.where(decided, decisive, np.minimum(one, other))

        return reduce(join, (part.value(columns) for part in self.parts))

    def interval(self, lows: Columns, highs: Columns) -> Interval:
        join = np.minimum if self.every else np.maximum
        least, most = zip(*(part.interval(lows, highs) for part in self.parts), strict=True)
        return reduce(join, least), reduce(join, most)


Predicate = Comparison | Junction


def terms_of(node: Node, weight: float) -> Iterator[tuple[float, Node]]:
    """Yield `weight * node` as a flat sum, with constant factors multiplied out."""
    if isinstance(node, Sum):
        for inner, term in node.terms:
            yield from terms_of(term, weight * inner)
        return
    if isinstance(node, Operation):
        left, right = node.args
        if node.symbol == "*" and isinstance(left, Constant):
            yield from terms_of(right, weight * left.number)
            return
        if node.symbol in ("*", "/") and isinstance(right, Constant):
            factor = right.number if node.symbol == "*" else 1 / right.number
            yield from terms_of(left, weight * factor)
            return
    yield weight, node
