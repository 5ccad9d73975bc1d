"""One column's cells, read as its parameter or metric needs them."""

from collections.abc import Sequence

from app.domain.base import JsonScalar, check_scalar
from app.domain.parameters import IntParameter, Parameter, RangeParameter
from app.domain.values import read_value
from app.exchange.formats.cells import Cell, Percent, Verbatim, plain_number, text_of
from app.exchange.parsing.choices import Choices
from app.exchange.parsing.numbers import Ambiguous, Notation, as_points, readings

_LARGEST_FRACTION = 1.5  # a yield may be measured at a little over 100%


class NumberColumn:
    def __init__(
        self, cells: Sequence[Cell], notation: Notation, percent: str | None, usual: Sequence[float]
    ) -> None:
        """`usual` holds values that the study has for it, which show the scale that it uses."""
        self._notation, self._percent = notation, percent
        has_percentages = any(map(_is_percentage, cells))
        self._doubt = None
        if has_percentages and percent is None:
            found = [each for cell in cells for each in list(readings(text_of(cell)).values())[:1]]
            largest = max(abs(each) for each in found if isinstance(each, Percent))
            ceiling = _LARGEST_FRACTION * max(1, largest)
            if any(abs(each) > ceiling for each in found):
                self._doubt = "the column's plain numbers are"
            elif any(abs(each) > ceiling for each in usual):
                self._doubt = "the study's values are"
        self.is_in_fractions = has_percentages and percent != "points" and not self._doubt
        """Whether percentages are read, and 62% as 0.62."""

    def read(self, cell: Cell) -> float:
        number = self._notation.read(cell)
        if not isinstance(number, Percent):
            return number
        if self._doubt:
            raise Ambiguous(
                f"may be {number:.15g} or {as_points(number):.15g}, as {self._doubt} larger than "
                "fractions; use `percent=fraction` or `percent=points`",
                "percent",
                as_points(number),
            )
        return as_points(number) if self._percent == "points" else float(number)


def _is_percentage(cell: Cell) -> bool:
    return isinstance(cell, Percent) or (
        isinstance(cell, str) and "%" in cell and bool(readings(cell))
    )


class ParameterColumn:
    def __init__(
        self, parameter: Parameter, cells: Sequence[Cell], notation: Notation, percent: str | None
    ) -> None:
        self._parameter, self._notation = parameter, notation
        self.choices = self.numbers = None
        if isinstance(parameter, RangeParameter):
            self.numbers = NumberColumn(cells, notation, percent, [parameter.low, parameter.high])
        else:
            self.choices = Choices(parameter.options)
        self._is_in_points = percent == "points"
        self._known: dict[tuple[type, Cell], JsonScalar] = {}

    def read(self, cell: Cell) -> JsonScalar:
        """Raises `ValueError` with the cause."""
        if self.numbers:
            number = self.numbers.read(cell)
            is_sound = self._parameter.type == "float" and number > 0
            return float(number) if is_sound else self._checked(number)
        assert self.choices
        key = type(cell), cell
        if key not in self._known:
            if self._is_in_points and self.choices.is_numeric and _is_percentage(cell):
                cell = as_points(self._notation.read(cell))
            self._known[key] = self._checked(self.choices.read(cell, self._notation))
        return self._known[key]

    def _checked(self, value: JsonScalar) -> JsonScalar:
        if isinstance(value, float):
            value = float(value)
            is_whole = isinstance(self._parameter, IntParameter) and value.is_integer()
            value = int(value) if is_whole else value
        elif self._parameter.type == "float" and isinstance(value, int):
            value = float(value)
        try:
            return read_value(self._parameter, check_scalar(value))[0]
        except ValueError as error:
            # The problem names the cell's value already.
            raise ValueError(str(error).removeprefix(f"{value} ")) from None


def note_in(cell: Cell, notation: Notation) -> JsonScalar:
    """A cell as metadata: a number only where nothing is lost by that."""
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, Percent) else cell
    text = str(text_of(cell))
    if isinstance(cell, Verbatim) or (notation.mark == "," and "." in text):
        return text
    number = plain_number(text.replace(",", ".") if notation.mark == "," else text)
    return text if number is None else number
