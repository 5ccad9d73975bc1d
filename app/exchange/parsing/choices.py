"""A listed parameter's values in cells, which have fewer types than JSON has."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, cast

from app.domain.base import JsonScalar, is_number
from app.domain.errors import brief, nearest_hint
from app.exchange.formats.cells import Broken, Cell, Date, is_blank, loose, means_nothing, text_of
from app.exchange.parsing.numbers import Notation, is_rounded, readings, why_no_number
from app.exchange.parsing.states import TRUTHS

_HINTS = 20


def _as_a_spreadsheet_sees(value: JsonScalar) -> Hashable:
    """Equal for values that may be one and the same once a spreadsheet has saved them."""
    text = "null" if value is None else text_of(value).strip()
    if found := readings(text):
        return next(iter(found.values()))
    return text.lower() if text.lower() in ("true", "false") else text


class Choices:
    def __init__(self, options: Sequence[JsonScalar]) -> None:
        self._options = options
        self._alike: dict[Hashable, list[JsonScalar]] = defaultdict(list)
        self._loosely: dict[str, list[JsonScalar]] = defaultdict(list)
        for option in options:
            self._alike[_as_a_spreadsheet_sees(option)].append(option)
            if isinstance(option, str):
                self._loosely[loose(option)].append(option)
        self._exactly = {self.cell(each): each for each in options if isinstance(each, str)}
        self._numbers: dict[Any, float] = {
            each: cast(float, each) for each in options if is_number(each)
        }
        self._ascending = sorted(self._numbers)
        self._truths = {each for each in options if isinstance(each, bool)}
        self.has_null = None in options
        self.is_numeric = bool(self._numbers)
        self._hints_left = _HINTS

    def cell(self, value: JsonScalar) -> Cell:
        """Text that could be taken for another choice is written in quotes: `"1"` beside `1`."""
        if not isinstance(value, str):
            return "null" if value is None else value
        is_unclear = len(self._alike.get(_as_a_spreadsheet_sees(value), ())) > 1
        if is_unclear or not value or value.startswith('"'):
            return json.dumps(value, ensure_ascii=False)
        return value

    def read(self, cell: Cell, notation: Notation) -> JsonScalar:
        """The choice, or a number that is none. Raises `ValueError` with the cause."""
        if isinstance(cell, Broken) and cell not in self._exactly:
            raise ValueError(why_no_number(cell))
        text = text_of(cell)
        if is_blank(cell):
            if self.has_null or self.cell("") in self._exactly:
                return None if self.has_null else ""
            raise ValueError("is empty")
        if isinstance(cell, str):
            for spelling in (cell, text):
                if spelling in self._exactly:
                    return self._exactly[spelling]
        key = loose(text)
        if key in ("true", "false") and TRUTHS[key] in self._truths:
            return TRUTHS[key]
        if key == "null" and self.has_null:
            return None
        number = notation.read(cell) if self.is_numeric and readings(text) else None
        if number in self._numbers:
            return self._numbers[number]
        return self._nearest(cell, key, number)

    def _nearest(self, cell: Cell, key: str, number: float | None) -> JsonScalar:
        text = text_of(cell)
        alike = self._loosely.get(key) or [
            option
            for each in set(readings(text).values())
            for option in self._alike.get(each, ())
            if isinstance(option, str)
        ]
        if len(alike) == 1:
            return alike[0]
        if alike:
            raise ValueError(f"may be any of {brief(alike, 200)}; say in `values` which")
        if TRUTHS.get(key) in self._truths:
            return TRUTHS[key]
        if self.has_null and means_nothing(cell):
            return None
        if number is not None:
            place = bisect_left(self._ascending, number)
            beside = self._ascending[max(place - 1, 0) : place + 1]
            near = [each for each in beside if is_rounded(number, each)]
            return near[0] if len(near) == 1 else number
        if isinstance(cell, Date):
            raise ValueError("is a date; the spreadsheet may have converted what was typed")
        cause = "is not one of the listed values; mend it, or say in `values` which it is."
        raise ValueError(f"{cause} {self._hint(text)}".strip())

    def _hint(self, text: str) -> str:
        """Only for the first few, since each compares the text with every choice."""
        self._hints_left -= 1
        spellings = (text_of(self.cell(each))[:200] for each in self._options[:1000])
        return nearest_hint(text, spellings) if self._hints_left >= 0 else ""
