"""What a column's cells suggest about its parameter."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

from app.domain.base import JsonScalar, identity
from app.domain.errors import brief
from app.domain.limits import MAX_INTEGER
from app.exchange.formats.cells import Cell, Date, is_blank, loose, means_nothing, text_of
from app.exchange.parsing.numbers import Notation, readings
from app.exchange.parsing.values import NumberColumn

_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}.*|[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{2,4}")
_CODE = re.compile(r"0[0-9]+")
_FEW = 12
_PARENTS_TRIED = 20
_ODDITIES_SHOWN = 5


class Profile:
    def __init__(
        self, rows: Sequence[int], cells: Sequence[Cell], notation: Notation, percent: str | None
    ) -> None:
        self._rows = rows
        self.oddities: list[str] = []
        """Cells of a numeric column that an import would refuse."""
        self.remarks: list[str] = []
        texts = [text_of(cell) for cell in cells if not means_nothing(cell)]
        sample = texts[:: max(1, len(texts) // 1000)]
        numbers = sum(bool(readings(text.lstrip("<>≤≥~= "))) for text in sample)
        self.is_empty = all(map(is_blank, cells))
        self.is_numeric = numbers * 3 > len(sample) * 2 and not any(map(_CODE.fullmatch, sample))
        self._has_dates = bool(texts) and all(
            isinstance(text, Date) or _DATE.fullmatch(text) for text in sample
        )
        self.values: list[JsonScalar] = (
            self._numbers(cells, NumberColumn(cells, notation, percent, ()))
            if self.is_numeric
            else self._categories(cells)
        )
        """None where a cell has no value."""
        self._distinct = [x for _, x in dict.fromkeys(map(identity, self.values)) if x is not None]
        self.is_empty = self.is_empty or not self._distinct
        self.distinct_texts = 0 if self.is_numeric else len(self._distinct)

    def has(self, place: int) -> bool:
        return self.values[place] is not None

    def fills(self, places: Sequence[int]) -> bool:
        return all(map(self.has, places))

    def gaps(self, places: Sequence[int]) -> str:
        empty = [self._rows[place] for place in places if not self.has(place)]
        outcome = (
            "such rows cannot be imported" if self.is_numeric else "that became the choice null"
        )
        return f"has no value in {len(empty)} rows, such as row {empty[0]}; {outcome}"

    def why_no_parameter(self) -> str | None:
        count = sum(value is not None for value in self.values)
        if self._has_dates:
            return "holds dates"
        if len(self._distinct) <= 1 < len(self.values) and count in (0, len(self.values)):
            return "never varies"
        if self.distinct_texts == count > _FEW:
            return "has another text in every row"
        return None

    def condition(
        self, parents: Mapping[str, "Profile"], places: Sequence[int]
    ) -> dict[str, Any] | None:
        """A `when` that explains exactly which cells are empty."""
        gaps = sum(not self.has(place) for place in places)
        likely = [pair for pair in parents.items() if len(pair[1]._distinct) <= _FEW]
        for name, parent in likely[:_PARENTS_TRIED]:
            present = {identity(parent.values[place]) for place in places if self.has(place)}
            absent = {identity(parent.values[place]) for place in places if not self.has(place)}
            # A gap that no other row with that value confirms is more likely a slip.
            if not present or present & absent or gaps == len(absent):
                continue
            values: list[Any] = [x for x in parent._distinct if identity(x) in present]
            if not parent.is_numeric:
                return {name: values}
            if all(other < min(values) for _, other in absent):
                return {name: {"min": min(values)}}
        return None

    def parameter(self) -> dict[str, Any]:
        if not self.is_numeric:
            return {"type": "categorical", "choices": sorted(self._distinct, key=str)}
        numbers: list[Any] = [value for value in self.values if value is not None]
        low, high = min(numbers), max(numbers)
        is_whole = all(isinstance(number, int) for number in numbers)
        if is_whole and self._doubles():
            return {"type": "ordinal", "values": sorted(set(numbers))}
        parameter = {"type": "int" if is_whole else "float", "low": low, "high": high}
        # Spread over decades, and nearer the middle on a log scale than on a plain one.
        is_wide = low > 0 and high / low >= 100
        is_log = is_wide and median(numbers) < math.sqrt(math.sqrt(low * high) * (low + high) / 2)
        return parameter | ({"log": True} if is_log else {})

    def _doubles(self) -> bool:
        """Sizes such as 16, 32, 64."""
        sizes: list[Any] = self._distinct
        return len(sizes) > 2 and all(size > 0 and size & (size - 1) == 0 for size in sizes)

    def _numbers(self, cells: Sequence[Cell], column: NumberColumn) -> list[JsonScalar]:
        values: list[JsonScalar] = []
        for row, cell in zip(self._rows, cells, strict=True):
            try:
                number = None if means_nothing(cell) else float(column.read(cell))
            except ValueError as error:
                number = None
                if len(self.oddities) < _ODDITIES_SHOWN:
                    self.oddities.append(f"in row {row}, {brief(text_of(cell))} {error}")
            is_whole = number is not None and number.is_integer() and abs(number) <= MAX_INTEGER
            values.append(int(number or 0) if is_whole else number)
        return values

    def _categories(self, cells: Sequence[Cell]) -> list[JsonScalar]:
        """Spellings that differ in case stay apart, since Co and CO are different things."""
        texts = [None if is_blank(cell) else str(text_of(cell)) for cell in cells]
        distinct = [text for text in dict.fromkeys(texts) if text is not None]
        keys = {text: loose(text) for text in distinct}
        if set(keys.values()) <= {"true", "false", "-"} and set(keys.values()) != {"-"}:
            truths = {"true": True, "false": False}
            return [None if text is None else truths.get(keys[text]) for text in texts]
        counts = Counter(keys.values())
        if alike := [text for text in distinct if counts[keys[text]] > 1]:
            self.remarks.append(f"{brief(alike, 200)} may be the same thing; join them with values")
        return [*texts]
