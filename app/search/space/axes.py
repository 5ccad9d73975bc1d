"""Parameters as columns of floats, which are called codes.

A number is its own code, and a listed value's code is its position in the list.
"""

import math
import zlib
from collections.abc import Iterable
from copy import copy
from decimal import Decimal
from typing import Any, Self

import numpy as np

from app.domain.base import ParamValue
from app.domain.parameters import ListedParameter, Parameter, RangeParameter
from app.search.arrays import Bools, Floats

RETIRED = -2.0
"""A label that is no longer listed has a code of its own, at most this."""

_FLOAT_DECIMALS = 15
"""`np.rint` rounds correctly to so many decimals. More need Python's slower `round`."""


class Scale:
    """The valid codes of one column: a range, perhaps in steps or on a log scale.

    `stack` joins those of many columns. Its fields are arrays, so each method then takes whole
    points at the cost of one column.
    """

    def __init__(self, low: float, high: float, step: float | None, *, log: bool, listed: bool):
        self.low: Any = float(low)
        self.high: Any = float(high)
        """The highest valid code, which on a grid is the last step."""
        self.last: Any = 0 if low == high else math.inf
        """The highest position on the grid, counted from 0; infinite for a continuous range."""
        self.log: Any = log
        self.listed: Any = listed
        self.limit = float(high)
        """The end of the range, which may lie beyond the last step."""
        self._step, self.decimals, margin = step or 1, 0, 0.0
        if step:
            start, end, stride = (Decimal(repr(each)) for each in (low, high, step))
            self.last = int((end - start) / stride)
            self.high = float(start + self.last * stride)
            self.decimals = max(0, *(-int(each.as_tuple().exponent) for each in (start, stride)))
            margin = min(step, low if log else math.inf) / 2
        ends = [self.low, self.high, self.low - margin, self.high + margin]
        self._origin, top, self._edge, other_edge = self.scaled(np.array(ends)).tolist()
        self._span = (top - self._origin) or 1.0
        # With half a step on either side, the ends of a grid get their full share of a sample.
        self._width = other_edge - self._edge

    @staticmethod
    def stack(scales: Iterable["Scale"]) -> "Scale":
        """Return the scale of points that have these columns."""
        stacked, scales = Scale(0, 0, None, log=False, listed=False), list(scales)
        for name, example in vars(stacked).items():
            kind = bool if isinstance(example, bool) else float
            setattr(stacked, name, np.array([getattr(each, name) for each in scales], dtype=kind))
        return stacked

    def pinned(self, code: float) -> Self:
        """Return the scale whose only valid code is this one."""
        scale = copy(self)
        scale.low = scale.high = scale.limit = code
        scale.last = scale.decimals = 0
        return scale

    @property
    def is_finite(self) -> Any:
        """Whether it is a grid or a constant."""
        return self.last < math.inf

    def contains(self, codes: Floats) -> Bools:
        """Return whether each is in the range or the list. Being off a step does not matter."""
        inside = (codes >= self.low) & (codes <= self.limit)
        return np.asarray(inside & np.where(self.listed, codes == np.rint(codes), True))

    def at(self, positions: Floats) -> Floats:
        """Return the codes at whole positions on the grid. NaN stays."""
        codes = self.low + positions * self._step
        if np.count_nonzero(self.decimals):  # so that three steps of 0.1 are 0.3
            is_fine = self.decimals > _FLOAT_DECIMALS
            factor = 10.0 ** np.where(is_fine, 0, self.decimals)
            rounded = np.rint(codes * factor) / factor
            if np.count_nonzero(is_fine):
                rounded = np.where(is_fine, _round(codes, self.decimals), rounded)
            codes = rounded
        return _clip(codes, self.low, self.high)

    def positions(self, codes: Floats) -> Floats:
        """Return the nearest whole positions on the grid."""
        return np.rint((_clip(codes, self.low, self.high) - self.low) / self._step)

    def snap(self, codes: Floats) -> Floats:
        """Return the nearest valid codes. NaN stays."""
        if not np.count_nonzero(self.is_finite):
            return _clip(codes, self.low, self.high)
        on_grid = self.at(self.positions(codes))
        return np.where(self.is_finite, on_grid, _clip(codes, self.low, self.high))

    def to_unit(self, codes: Floats) -> Floats:
        """Return the codes as shares of the range. A retired label lies in the middle."""
        with np.errstate(over="ignore"):
            unit = _clip((self.scaled(codes) - self._origin) / self._span, -3.0, 4.0)
        return np.where(self.listed & (codes <= RETIRED), 0.5, unit)

    def from_unit(self, unit: Floats) -> Floats:
        """Return valid codes, which are uniform if `unit` is uniform from 0 to 1."""
        codes = self.snap(self._unscaled(self._edge + _clip(unit, 0, 1) * self._width))
        return np.where(unit <= 0, self.low, np.where(unit >= 1, self.high, codes))

    def shift(self, codes: Floats, shares: Floats) -> Floats:
        """Move valid codes by shares of the range: at most to its ends, and at least one step."""
        with np.errstate(over="ignore"):
            moved = self.snap(self._unscaled(self.scaled(codes) + shares * self._width))
        is_stuck = self.is_finite & (moved == codes)
        return np.where(is_stuck, self.next_to(codes, shares), moved) if is_stuck.any() else moved

    def next_to(self, codes: Floats, directions: Floats) -> Floats:
        """Return the next codes on the grid, turning back at its ends."""
        positions, signs = self.positions(codes), np.copysign(1.0, directions)
        is_outside = (positions + signs < 0) | (positions + signs > self.last)
        return self.at(positions + np.where(is_outside, -signs, signs))

    def scaled(self, codes: Floats) -> Floats:
        """Return the codes, or their logarithms on a log scale."""
        if not np.count_nonzero(self.log):
            return codes
        return np.where(self.log, np.log(np.maximum(codes, 5e-324)), codes)

    def _unscaled(self, scaled: Floats) -> Floats:
        if not np.count_nonzero(self.log):
            return scaled
        return np.where(self.log, np.exp(np.where(self.log, scaled, 0)), scaled)


class Axis(Scale):
    """One parameter's column."""

    low: float
    high: float
    categorical = False

    @property
    def size(self) -> int | None:
        """The number of valid codes; None for a continuous range."""
        return self.last + 1 if self.is_finite else None

    def encode(self, value: ParamValue) -> float:
        """Return a value's code, whether the value is valid or not."""
        raise NotImplementedError

    def decode(self, code: float) -> ParamValue:
        """Return a code's value."""
        raise NotImplementedError

    def numbers(self, codes: Floats) -> Floats:
        """Return the numbers that codes stand for, if all values are numbers."""
        raise NotImplementedError

    def offset(self, codes: Floats, errors: Floats) -> Floats:
        """Return the codes of numbers that miss these by so much."""
        raise NotImplementedError


class RangeAxis(Axis):
    """The column of a float or an int."""

    def __init__(self, parameter: RangeParameter) -> None:
        self._is_integer = parameter.is_integer
        step = parameter.step or (1 if parameter.is_integer else None)
        super().__init__(parameter.low, parameter.high, step, log=parameter.log, listed=False)

    def encode(self, value: ParamValue) -> float:
        return float(value) if isinstance(value, int | float) else np.nan

    def decode(self, code: float) -> ParamValue:
        return round(code) if self._is_integer else code

    def numbers(self, codes: Floats) -> Floats:
        return codes

    def offset(self, codes: Floats, errors: Floats) -> Floats:
        """A value on a log scale stays above 0."""
        return np.maximum(codes + errors, codes / 10) if self.log else codes + errors


class ListAxis(Axis):
    """The column of a parameter whose values are listed."""

    def __init__(self, parameter: ListedParameter) -> None:
        self.parameter, self.categorical = parameter, not parameter.is_ordered
        super().__init__(0, len(parameter.options) - 1, 1, log=False, listed=True)

    def encode(self, value: ParamValue) -> float:
        position = self.parameter.position(value)
        if position is not None:
            return float(position)
        if self.categorical or not self.parameter.is_numeric or not isinstance(value, int | float):
            return RETIRED - zlib.crc32(repr(value).encode())
        code = float(self._codes(np.array(float(value))))
        return code if code % 1 else math.nextafter(code, 0.5)  # whole codes are listed values

    def decode(self, code: float) -> ParamValue:
        """An unlisted number comes back to 10 digits, and an unlisted label as a placeholder."""
        options = self.parameter.options
        if code % 1 == 0 and 0 <= code < len(options):
            return options[int(code)]
        if code <= RETIRED:
            return f"\0{code}"
        return float(f"{float(self.numbers(np.array(code))):.10g}")

    def numbers(self, codes: Floats) -> Floats:
        numbers = np.array(self.parameter.options, dtype=float)
        inside = _clip(codes, 0, len(numbers) - 1)
        beyond = np.where(codes <= RETIRED, np.nan, np.abs(codes - inside))
        is_above = (codes > inside) == (numbers.argmin() <= numbers.argmax())
        distance = np.expm1(beyond / (1 - beyond)) * np.where(is_above, 1, -1)
        return np.interp(inside, np.arange(len(numbers)), numbers) + distance

    def offset(self, codes: Floats, errors: Floats) -> Floats:
        return self._codes(self.numbers(codes) + errors)

    def _codes(self, values: Floats) -> Floats:
        """Numbers between the listed ones interpolate. Others lie within one place of an end."""
        numbers = np.array(self.parameter.options, dtype=float)
        order, inside = np.argsort(numbers), _clip(values, numbers.min(), numbers.max())
        gap = np.log1p(np.abs(values - inside))
        outward = np.sign(values - inside) * (1 if order[0] <= order[-1] else -1)
        return np.asarray(np.interp(inside, numbers[order], order) + outward * gap / (1 + gap))


def axis_of(parameter: Parameter) -> Axis:
    """Return the axis for a parameter of any type."""
    return RangeAxis(parameter) if isinstance(parameter, RangeParameter) else ListAxis(parameter)


_round = np.vectorize(lambda code, decimals: round(float(code), int(decimals)), otypes=[float])


def _clip(values: Floats, low: float, high: float) -> Floats:
    """`np.clip` without its overhead, and without negative zeros."""
    return np.minimum(np.maximum(values, low), high) + 0.0
