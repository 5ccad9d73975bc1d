"""What the cells of columns suggest: types, ranges, conditions and constant sums."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from statistics import median
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from app.domain.base import JsonScalar, identity, is_number
from app.domain.errors import brief
from app.domain.limits import MAX_INTEGER
from app.domain.written import OUTCOMES, numbers_in
from app.exchange.cells import (
    Cell,
    Date,
    ErrorCell,
    is_blank,
    is_missing,
    normalized,
    plain_number,
    text_of,
)
from app.exchange.numbers import NumberColumn, NumberFormat, has_int_and_float, is_infinite
from app.exchange.reports import AmbiguousCell

Key = TypeVar("Key")

FEW = 12
_PARENTS_TRIED = 20
_WEIGHING, _MOST_ROUNDING = 0.01, 0.03
"""By what share of its total a mixture may be off, as weighed or as rounded to percents."""
_DAY, _MONTH, _YEAR = "(?:[0-2]?[0-9]|3[01])", r"(?:0?[1-9]|1[0-2])", "(?:19|20)[0-9]{2}"
_MONTH_NAME = r"(?:j[aäu][nil]|f[eé][bv]|m[aä][riy]|a[pvuo][rgûu]|sep|o[ck]t|nov|d[eé][cz])\w*\.?"
_TIME = r"[0-2]?[0-9][:h][0-5][0-9](?::[0-5][0-9](?:[.,][0-9]+)?)? ?(?:[ap]m|uhr|z|[+-][0-9:]+)?"
_DATE = re.compile(
    rf"(?:\w{{2,10}}\.?,? )?(?:{_YEAR}([-/.]){_MONTH}\1{_DAY}|"
    rf"{_DAY}([-/.]) ?{_DAY}\2 ?(?:{_YEAR}|[0-9]{{2}})|{_DAY}\.{_MONTH}\.|"
    rf"{_DAY}(?:\.|er|st|nd|rd|th)?[ -]?{_MONTH_NAME}(?:[ ,-]+[0-9]{{2,4}})?|"
    rf"{_MONTH_NAME}[ -](?:{_DAY}(?:,? {_YEAR})?|{_YEAR})|{_YEAR}[01][0-9][0-3][0-9])"
    rf"(?:[T ,_]+{_TIME})?|(?=[0-9]{{2}}|.*m$){_TIME}",
    re.IGNORECASE,
)
_SERIAL_DAYS = 40_000, 55_000  # as spreadsheets count them: the years 2009 to 2050
_CODE = re.compile(r"0[0-9]+")
_NUMBERED_LABEL = re.compile(r"(.*?)[0-9]+[a-z]?")
_IN_PLACE_OF_A_NUMBER = re.compile(
    r"n[./]? ?[abdnrmqt]\.?|traces?|tbd|pending|\?+|[<b] ?(lo[dq]|dl)|fail(ed|ure)?|no reaction|"
    r"not (detected|determined|measured|tested)|#[A-Z/0]+[!?]|#N/A",
    re.IGNORECASE,
)
_KEYWORDS = frozenset(["auto", "scale", "sqrt", "log2", "default", "all", "full", "max"])
"""What a numeric setting may take in place of a number."""


class Profile:
    """What the cells of one column suggest."""

    def __init__(
        self,
        number_format: NumberFormat,
        name: str,
        cells: Sequence[Cell],
        *,
        is_result: bool = False,
        is_logged_setting: bool = False,
        tells_int_from_float: bool = False,
    ) -> None:
        """Read the cells as numbers if most are, or if any is in a column that `is_result`.

        Where a program logged the column as a setting, a word among its numbers is no typo.
        """
        self.unread: dict[int, ValueError] = {}
        """Cells of a numeric column that an import would refuse, by their row's index."""
        self.written: dict[int, ValueError] = {}
        """Those that only a result may hold, such as `<0.05`; and why no parameter may."""
        self.remarks: list[str] = []
        column = NumberColumn(number_format, name, cells, is_result=is_result)
        filled = [x if isinstance(x, str) else text_of(x) for x in cells if not is_missing(x)]
        sample = [x.strip() if type(x) is str else x for x in filled[:: len(filled) // 1000 + 1]]
        others = [text for text in sample if not all(map(column.is_number, numbers_in(text)))]
        words = [text for text in others if not _stands_for_a_number(text)]
        dates = [x for x in sample if isinstance(x, Date) or _DATE.fullmatch(x[:60])]
        self.has_dates = sum(not column.duration(x) for x in dates) > 0.75 * len(sample)
        has_keywords = any(text in _KEYWORDS for text in words) or (is_logged_setting and others)
        is_mixed = bool(has_keywords) or (tells_int_from_float and has_int_and_float(cells))
        answers = [x for x in map(normalized, sample) if x in OUTCOMES or x in ("0", "1")]
        has_outcomes = len(answers) * 2 > len(sample) and bool(set(answers) - {"fail", "0", "1"})
        self.is_binary = is_result and has_outcomes
        if is_result:
            self.is_numeric = self.is_binary or len(words) < len(sample)
        else:
            is_mostly_numbers = len(sample) - len(others) > 2 * len(words)
            has_codes = any(map(_CODE.fullmatch, sample))
            # A few recurring classes, such as `<5` and `>5`, are a factor's levels.
            recur = 2 * len(set(sample)) <= len(sample)
            are_classes = recur and not any(map(column.is_number, sample))
            self.is_numeric = is_mostly_numbers and not (is_mixed or has_codes or are_classes)
        self.values: list[Any] = (
            [self._number(column, row, cell) for row, cell in enumerate(cells)]
            if self.is_numeric
            else self._categories(cells, number_format if is_mixed else None)
        )
        """None where a cell has no value."""
        self.distinct = [x for _, x in dict.fromkeys(map(identity, self.values)) if x is not None]
        self._present: list[Any] = [value for value in self.values if value is not None]
        if self.is_numeric and column.is_in_fractions and not number_format.percent:
            self.remarks.append("percentages are read as fractions, 62% as 0.62")

    def has(self, row: int) -> bool:
        """Whether the row with that index has a value."""
        return self.values[row] is not None

    def fills(self, rows: Sequence[int]) -> bool:
        """Whether none of these rows is empty."""
        return all(self.has(row) or row in self.unread for row in rows)

    @property
    def is_constant(self) -> bool:
        """Whether all rows have the same value, or none has any."""
        is_even = len(self._present) in (0, len(self.values))
        return len(self.distinct) <= 1 < len(self.values) and is_even

    @property
    def has_levels(self) -> bool:
        """Whether a few values recur, as a factor's do."""
        return 0 < len(self.distinct) * 2 <= len(self._present)

    @property
    def is_scattered(self) -> bool:
        """Whether values seldom recur, as with measurements."""
        return len(self.distinct) >= 0.7 * len(self._present)

    @property
    def has_powers_of_two(self) -> bool:
        """Whether it holds sizes such as 16, 32, 64."""
        are_powers = all(type(x) is int and x > 0 and x & (x - 1) == 0 for x in self.distinct)
        return are_powers and len(self.distinct) > 1 and max(self._present) > 2

    @property
    def has_prose(self) -> bool:
        """Whether it holds sentences, which seldom recur."""
        lengths = [len(re.findall(r"(?<!\S)[^\W\d]{2,}", str(x)[:500])) for x in self._present]
        return not self.has_levels and bool(lengths) and sum(lengths) >= 2.5 * len(lengths)

    @property
    def has_labels(self) -> bool:
        """Whether each row has a text of its own: many of them, or numbered ones as `V-01` is."""
        count = len(self._present)
        are_numbered = all(_NUMBERED_LABEL.fullmatch(str(x)[:200]) for x in self._present[:FEW])
        stems = {re.sub(r"[0-9]+", "", str(x)) for x in self._present[:FEW]}
        is_series = are_numbered and (len(stems) == 1 or all(x.count("-") > 1 for x in stems))
        return len(self.distinct) == count and (count > FEW or (count > 2 and is_series))

    @property
    def has_serial_dates(self) -> bool:
        """Whether it holds recent days in their order, as spreadsheets number them."""
        numbers, (first, last) = self._present, _SERIAL_DAYS
        if not (self.is_numeric and len(self.distinct) > 1):
            return False
        is_recent = first < min(numbers) and max(numbers) < min(last, min(numbers) + 1_000)
        return is_recent and numbers == sorted(numbers)

    def counts_rows(self, *, is_first: bool) -> bool:
        """Whether it numbers the rows: in their order, with few gaps, or shuffled from 0 or 1."""
        numbers, count = self._present, len(self._present)
        if count < 3 or len(self.distinct) < count or not all(type(x) is int for x in numbers):
            return False
        steps = [after - before for before, after in pairwise(sorted(numbers))]
        if numbers in (sorted(numbers), sorted(numbers, reverse=True)):
            return (is_first or count > 3) and steps.count(1) * 2 > len(steps)
        return count >= (4 if is_first else 6) and min(numbers) in (0, 1) and set(steps) == {1}

    def parameter(self) -> dict[str, Any]:
        """Return the definition of a parameter that spans the column's values."""
        if not self.is_numeric:
            ordered = sorted(self.distinct, key=lambda x: (0, x) if is_number(x) else (1, str(x)))
            return {"type": "categorical", "choices": ordered}
        numbers = self._present
        low, high = min(numbers), max(numbers)
        is_whole = all(isinstance(number, int) for number in numbers)
        if self.has_powers_of_two and len(self.distinct) > 2:
            return {"type": "ordinal", "values": sorted(set(numbers))}
        parameter = {"type": "int" if is_whole else "float", "low": low, "high": high}
        # Spread over decades, and nearer the middle on a log scale than on a plain one.
        is_wide = low > 0 and high / low >= 100
        is_log = is_wide and median(numbers) < math.sqrt(math.sqrt(low * high) * (low + high) / 2)
        return parameter | ({"log": True} if is_log else {})

    def _number(self, column: NumberColumn, row: int, cell: Cell) -> float | None:
        """Return the cell's number, or the likeliest one. Note why an import would refuse it."""
        try:
            number = None if is_missing(cell) else float(column.read(cell))
        except ValueError as why_no_number:
            try:
                number = column.read_result(cell, is_binary=self.is_binary).value
                self.written[row] = why_no_number
            except ValueError as error:
                number = error.likely if isinstance(error, AmbiguousCell) else None
                self.unread[row] = error
        if number is not None and number % 1 == 0 and abs(number) <= MAX_INTEGER:
            return int(number)
        return number

    def _categories(
        self, cells: Sequence[Cell], among_numbers: NumberFormat | None
    ) -> list[JsonScalar]:
        """Return the cells as choices. Case is kept, since Co and CO are different things."""
        texts = [None if is_blank(cell) else str(text_of(cell)) for cell in cells]
        spellings: dict[str, str] = {}  # an accent may be a character of its own, as on macOS
        texts = [x and spellings.setdefault(unicodedata.normalize("NFC", x), x) for x in texts]
        distinct = [text for text in dict.fromkeys(texts) if text is not None]
        keys = {text: normalized(text).rstrip(".") for text in distinct}
        if set(keys.values()) <= {"true", "false", "-"} and set(keys.values()) != {"-"}:
            truths = {"true": True, "false": False}
            return [None if text is None else truths.get(keys[text]) for text in texts]
        counts = Counter(keys.values())
        if alike := [text for text in distinct if counts[keys[text]] > 1]:
            self.remarks.append(
                f"{brief(alike, 200)} may be the same thing; if so, correct the file"
            )
        if among_numbers is None:
            return [*texts]
        values: dict[str | None, JsonScalar] = {None: None}
        for text in distinct:
            number = plain_number(text.replace(",", ".") if among_numbers.mark == "," else text)
            if number is not None and text.endswith(".0") and text[:-2] in keys:
                self.remarks.append(f"{text} became a text, to keep it apart from {text[:-2]}")
                number = None
            values[text] = text if number is None else number
        return [values[text] for text in texts]


def _stands_for_a_number(text: str) -> bool:
    is_placeholder = _IN_PLACE_OF_A_NUMBER.fullmatch(text) or is_infinite(text)
    return bool(is_placeholder) or isinstance(text, ErrorCell)


def condition(
    child: Profile, parents: Mapping[Key, Profile], rows: Sequence[int]
) -> dict[Key, Any] | None:
    """Return a `when` that explains which cells are empty. A choice is likelier than a bound."""
    gaps = sum(not child.has(row) for row in rows)
    likely = [x for x in parents.items() if not x[1].is_numeric or len(x[1].distinct) <= FEW]
    likely.sort(key=lambda pair: (pair[1].is_numeric, len(pair[1].distinct)))
    for name, parent in likely[:_PARENTS_TRIED]:
        present = {identity(parent.values[row]) for row in rows if child.has(row)}
        absent = {identity(parent.values[row]) for row in rows if not child.has(row)}
        if not present or present & absent or (False, None) in absent:
            continue
        # A gap that no other row confirms is more likely a mistake.
        is_for_few = not parent.is_numeric and len(present) <= len(absent)
        if gaps == len(absent) and not (is_for_few and len(rows) - gaps > len(present)):
            continue
        values: list[Any] = [x for x in parent.distinct if identity(x) in present]
        if not parent.is_numeric:
            return {name: values}
        if all(other < min(values) for _, other in absent):
            return {name: {"min": min(values)}}
    return None


def sums(columns: Mapping[Key, Profile], rows: Sequence[int]) -> list[tuple[list[Key], float]]:
    """Return the groups of columns that add up to the same in every row, and their sums."""
    numeric = {name: x for name, x in columns.items() if x.is_numeric and all(map(x.has, rows))}
    table = np.array([[each.values[at] for at in rows] for each in numeric.values()], float)
    names, found, taken = list(numeric), [], set[int]()
    likely = [
        (float(np.std(table[group].sum(axis=0)) / total), group, total)
        for group in _groups(len(names))
        if _adds_up(table[group, :20]) and (total := _total(table[group]))
    ]
    # The closest fit first, as a mixture nearly adds up without its smallest ingredient too.
    for _, group, total in sorted(likely, key=lambda each: round(each[0], 9)):
        if taken.isdisjoint(group):
            found.append(([names[index] for index in group], total))
            taken.update(group)
    return found


def _groups(count: int) -> Iterator[list[int]]:
    """Yield groups of columns, the smaller first. Among many columns, only neighbours."""
    for size in range(2, min(count, 30) + 1):
        if count <= FEW:
            yield from map(list, combinations(range(count), size))
        else:
            yield from ([*range(at, at + size)] for at in range(min(count, 200) - size + 1))


def _adds_up(parts: NDArray[np.float64]) -> bool:
    totals = parts.sum(axis=0)
    return bool(parts.min() >= 0 and np.ptp(totals) <= 2 * _MOST_ROUNDING * totals.mean())


def _total(parts: NDArray[np.float64]) -> float | None:
    """Return the sum, unless it may be chance or a part is too steady for its share to show."""
    totals, count = parts.sum(axis=0), np.unique(parts, axis=1).shape[1]
    middle, scatter = float(np.median(totals)), float(np.ptp(totals))
    least_spread = np.ptp(parts, axis=1).min()
    whole = 1 if middle < 10 else 100
    is_in_percents = np.allclose(parts * 100 / whole, np.round(parts * 100 / whole), rtol=0)
    rounding = min((len(parts) - 1) / 200, _MOST_ROUNDING) if is_in_percents else 0
    is_exact = scatter <= 1e-9 * middle
    if np.abs(totals / whole - 1).max() <= max(_WEIGHING, rounding) + 1e-9:
        # An ingredient that never varies is not among the parts: the others make up the rest.
        is_rest = is_exact and middle < whole
        total, enough = (float(f"{middle:.12g}") if is_rest else whole), 3
        is_clear = least_spread > (scatter if count >= 8 else 3 * scatter)
    else:
        total, enough = float(f"{middle:.{12 if is_exact else 3}g}"), 4 if middle >= 50 else 6
        is_clear = scatter <= _WEIGHING * middle and least_spread > 10 * scatter
    return total if count >= enough and is_clear and least_spread > 1e-9 * total else None
