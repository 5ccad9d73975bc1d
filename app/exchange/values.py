"""Choices, parameters' values and metadata: from cells, and into them."""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, cast

from app.domain.base import JsonScalar, ParamValue, check_value, identity, is_number
from app.domain.errors import brief, nearest_hint
from app.domain.parameters import Parameter, RangeParameter
from app.exchange.cells import (
    TRUTHS,
    Cell,
    Date,
    ErrorCell,
    Verbatim,
    is_blank,
    is_missing,
    normalized,
    plain_number,
    text_of,
)
from app.exchange.numbers import (
    NumberColumn,
    NumberFormat,
    as_points,
    interpretations,
    is_percentage,
    is_rounded,
    why_no_number,
)
from app.exchange.xlsx_writer import truncated

_HINTS = 20
_AS_JSON = str.maketrans("()'", '[]"')


def _plain_cell(value: ParamValue) -> Cell:
    is_json = value is None or isinstance(value, list)
    return json.dumps(value, ensure_ascii=False) if is_json else cast(Cell, value)


def _list_key(text: str) -> str:
    """Return a text that is equal for JSON's `[64, 64]` and Python's `(64,64)`."""
    return re.sub(r"\s|,(?=\s*[)\]])", "", normalized(text)).translate(_AS_JSON)


def _as_a_spreadsheet_sees(value: ParamValue) -> Hashable:
    """Return a key that is equal for values that a spreadsheet may save as the same."""
    text = text_of(_plain_cell(value)).strip()
    if found := interpretations(text):
        return next(iter(found.values()))
    return text.lower() if text.lower() in ("true", "false") else text


class Choices:
    """A listed parameter's values in cells, which have fewer types than JSON has."""

    def __init__(self, options: Sequence[ParamValue]) -> None:
        self._options = options
        self._alike: dict[Hashable, list[ParamValue]] = defaultdict(list)
        self._normalized: dict[str, list[ParamValue]] = defaultdict(list)
        for option in options:
            self._alike[_as_a_spreadsheet_sees(option)].append(option)
            if isinstance(option, str):
                self._normalized[normalized(option)].append(option)
            elif isinstance(option, list):
                self._normalized[_list_key(text_of(self.cell(option)))].append(option)
        self._exactly: dict[Cell, ParamValue] = {
            self.cell(each): each for each in options if isinstance(each, str | list)
        }
        # scikit-learn tells 1 from 1.0, and a definition can hold the second only as text.
        self._exactly |= {
            text: text
            for each in options
            if type(each) is int and (text := f"{each}.0") in self._alike[each]
        }
        self._numbers: dict[Any, Any] = {each: each for each in options if is_number(each)}
        self._ascending = sorted(self._numbers)
        self._truths = {each for each in options if isinstance(each, bool)}
        self._has_null = None in options
        self.is_numeric = bool(self._numbers)
        self._hints_left = _HINTS

    def cell(self, value: ParamValue) -> Cell:
        """Return a choice's cell. Text that could be another choice is quoted: `"1"` beside `1`."""
        if not isinstance(value, str):
            return _plain_cell(value)
        is_unclear = len(self._alike.get(_as_a_spreadsheet_sees(value), ())) > 1
        if is_unclear or not value or value.startswith('"'):
            return json.dumps(value, ensure_ascii=False)
        return value

    def read(self, cell: Cell, number_format: NumberFormat) -> ParamValue:
        """Return the choice, or a number that is none. Raises `ValueError` with the cause."""
        if isinstance(cell, ErrorCell) and cell not in self._exactly:
            raise ValueError(why_no_number(cell))
        text = text_of(cell)
        if is_blank(cell):
            if self._has_null or self.cell("") in self._exactly:
                return None if self._has_null else ""
            raise ValueError("is empty")
        if isinstance(cell, str):
            for spelling in (cell, text):
                if spelling in self._exactly:
                    return self._exactly[spelling]
        key = normalized(text)
        if key in ("true", "false") and TRUTHS[key] in self._truths:
            return TRUTHS[key]
        if key == "null" and self._has_null:
            return None
        number = number_format.read(cell) if self.is_numeric and interpretations(text) else None
        if number in self._numbers:
            return self._numbers[number]
        return self._nearest(cell, key, number)

    def _nearest(self, cell: Cell, key: str, number: float | None) -> ParamValue:
        text = text_of(cell)
        is_list = key not in self._normalized and key.startswith(("(", "["))
        alike = self._normalized.get(_list_key(text) if is_list else key) or [
            option
            for each in set(interpretations(text).values())
            for option in self._alike.get(each, ())
            if isinstance(option, str)
        ]
        if len(alike) == 1:
            return alike[0]
        if alike:
            raise ValueError(f"may be any of {brief(alike, 200)}; say in `values` which")
        if TRUTHS.get(key) in self._truths:
            return TRUTHS[key]
        if self._has_null and is_missing(cell):
            return None
        if number is not None:
            position = bisect_left(self._ascending, number)
            beside = self._ascending[max(position - 1, 0) : position + 1]
            near = [each for each in beside if is_rounded(number, each)]
            return near[0] if len(near) == 1 else number
        if isinstance(cell, Date):
            raise ValueError("is a date; the spreadsheet may have converted what was typed")
        self._hints_left -= 1  # only the first few cells get one, as each compares all choices
        spellings = (text_of(self.cell(each))[:200] for each in self._options[:1000])
        hint = nearest_hint(text, spellings) if self._hints_left >= 0 else ""
        cause = "is not one of the listed values; correct it, or say in `values` which it is."
        raise ValueError(f"{cause} {hint}".strip())


class ParameterColumn:
    """Reads a parameter's column. Its cells may hold the choices of earlier definitions too."""

    def __init__(
        self,
        number_format: NumberFormat,
        name: str,
        cells: Sequence[Cell],
        parameter: Parameter,
        dropped: Sequence[ParamValue],
    ) -> None:
        self._parameter, self._format = parameter, number_format
        self.dropped = set(map(identity, dropped))
        self.numbers = None
        """The reader of a range's numbers."""
        if isinstance(parameter, RangeParameter):
            self.numbers = NumberColumn(number_format, name, cells, [parameter.low, parameter.high])
        else:
            self._choices = Choices([*parameter.options, *dropped])
        self._choice_in = lru_cache(maxsize=None, typed=True)(self._read_choice)

    def read(self, cell: Cell) -> ParamValue:
        """Return the cell's value, or raise `ValueError` with the cause."""
        if not self.numbers:
            return self._choice_in(cell)
        number = self.numbers.read(cell)
        if self._parameter.type == "float":
            return float(number) if number > 0 else self._checked(float(number))
        return self._checked(int(number) if number % 1 == 0 else number)

    def _read_choice(self, cell: Cell) -> ParamValue:
        if self._format.percent == "points" and self._choices.is_numeric and is_percentage(cell):
            cell = as_points(self._format.read(cell))
        value = self._choices.read(cell, self._format)
        if identity(value) in self.dropped:
            return value
        return self._checked(float(value) if isinstance(value, float) else value)

    def _checked(self, value: ParamValue) -> ParamValue:
        try:
            return self._parameter.read(check_value(value))[0]
        except ValueError as error:
            # The problem names the cell's value already.
            raise ValueError(str(error).removeprefix(f"{value} ")) from None


def metadata_value(cell: Cell, number_format: NumberFormat) -> JsonScalar:
    """Return a cell as metadata: a number only where nothing is lost by that."""
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, float) else cell
    text = str(text_of(cell))
    if isinstance(cell, Verbatim) or (number_format.mark == "," and "." in text):
        return text
    number = plain_number(text.replace(",", ".") if number_format.mark == "," else text)
    return text if number is None else number


def metadata_cell(value: Any) -> Cell:
    """Return the cell that an export writes for a value of metadata."""
    if isinstance(value, str):
        is_like_a_number = plain_number(value.replace(",", ".")) is not None
        return Verbatim(value) if is_like_a_number else value or None
    if isinstance(value, float) or (isinstance(value, int) and abs(value) <= 2**53):
        return value
    return json.dumps(value, ensure_ascii=False)


def is_same(seen: ParamValue, original: ParamValue) -> bool:
    """Whether the values are equal, but for a spreadsheet's rounding."""
    if is_number(seen) and is_number(original):
        return is_rounded(cast(float, seen), cast(float, original))
    return identity(seen) == identity(original)


def shows(cell: Cell, value: Any) -> bool:
    """Whether the cell is the value as exported, or as a spreadsheet then saved it."""
    text, exported = text_of(cell), text_of(metadata_cell(value))
    if text in (exported, truncated(exported), exported.replace("\0", "\ufffd")):
        return True
    if "'" in text and text.replace("'", "") == exported.replace("'", ""):
        return True  # CSV's escapes, in a sheet that was then saved in another format
    if isinstance(value, bool):
        return text.lower() == exported
    originals = [value] if isinstance(value, int | float) else interpretations(exported).values()
    return any(is_same(seen, x) for seen in interpretations(text).values() for x in originals)
