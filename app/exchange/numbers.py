"""Numbers, percentages and durations as people write them. What has two readings is refused."""

import math
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal

from app.domain.written import Written, numbers_in, read_written
from app.exchange.cells import (
    TRUTHS,
    UNCALCULATED,
    Aliased,
    Cell,
    Date,
    ErrorCell,
    Percent,
    ShownRounded,
    normalized,
    text_of,
)
from app.exchange.options import DecimalMark, ReadingOptions
from app.exchange.reports import AmbiguousCell

_MARKS: tuple[DecimalMark, DecimalMark] = (".", ",")
_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'", "\u200b": None, "\ufeff": None})
_LONGEST = 400
_WHOLE = re.compile(r"-?[0-9]{1,18}")
_LONG_DECIMAL = re.compile(r"-?[0-9]{1,20}\.[0-9]{4,30}")
_ACCOUNTING = re.compile(r"\(([0-9.,]{1,30})\)|([0-9.,]{1,30})-")
_LARGEST_FRACTION = 1.5  # a yield may be measured at a little over 100%

_SECONDS_IN = {
    **{"ms": 0.001, "s": 1, "sec": 1, "seconds": 1, "min": 60, "minutes": 60},
    **{"h": 3_600, "hr": 3_600, "hours": 3_600, "d": 86_400, "days": 86_400},
}
_UNITS = "|".join(_SECONDS_IN)
_WITH_UNIT = re.compile(rf"(.{{1,40}}?) ?({_UNITS})")
_CLOCK = re.compile(r"(?:(\d{1,9}) days?,? )?(\d{1,9}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")
_TIME_NAME = re.compile(r"time|duration|elapsed|latency|dauer|zeit|dur[ée]e|temps\b", re.I)
_UNIT_IN_NAME = re.compile(
    rf"(?:[(\[] ?| / | in |(?<=time)[ _]|(?<=duration)[ _])((?i:{_UNITS}))[)\]]?$"
)


def _shape(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?P<gap>[{other} '])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
    return re.compile(
        rf"(?P<digits>[+-]?(?:(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+))"
        r"(?:[eE](?P<power>[+-]?[0-9]{1,4}))? ?(?P<percent>%)?"
    )


_SHAPES = {".": _shape(".", ","), ",": _shape(",", ".")}


def interpretations(text: str) -> dict[DecimalMark, float]:
    """Return the text's value under each decimal mark that gives it one."""
    if len(text) > _LONGEST:
        return {}
    text = text.strip()
    if _WHOLE.fullmatch(text):
        return dict.fromkeys(_MARKS, int(text))
    if not text.isascii():
        # Compatibility forms would turn 10² into 102.
        if any(unicodedata.category(each) == "No" for each in text):
            return {}
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    found: dict[DecimalMark, float] = {}
    for mark in _MARKS:
        if match := _SHAPES[mark].fullmatch(text):
            digits = match["digits"].replace(match["gap"], "") if match["gap"] else match["digits"]
            power = int(match["power"] or 0) - (2 if match["percent"] else 0)
            number = float(f"{digits.replace(mark, '.')}e{power}")
            found[mark] = Percent(number) if match["percent"] else number
    return found


def value_key(cell: Cell) -> float | str:
    """Return a key that is equal for `10`, `"10"` and `"10.0"`, whatever the case and spacing."""
    text = text_of(cell)
    return next(iter(found.values())) if (found := interpretations(text)) else normalized(text)


def _accounting_negative(text: str) -> float | None:
    """Return the size of a number that is written as `(6.5)` or `6.5-`."""
    match = _ACCOUNTING.fullmatch(text.strip())
    return next(iter(interpretations(match[1] or match[2]).values()), None) if match else None


class NumberFormat:
    """How one file writes its numbers."""

    def __init__(
        self, options: ReadingOptions, cells: Iterable[Cell], separator: str | None
    ) -> None:
        self.percent, self._is_given = options.percent, options.decimal is not None
        self._usual: DecimalMark = "," if separator == ";" else "."
        shown = {options.decimal} if options.decimal else _marks_shown(cells)
        self.mark: DecimalMark | None = next(iter(shown)) if len(shown) == 1 else None
        # Semicolons go with decimal commas, beside which 1.234 is a thousand and more.
        self._trusts_points = not shown and separator != ";"
        # One stray 0,5 must not turn 1.234 into 1234: the separator has to agree.
        self._trusts_groups = self._is_given or (separator, self.mark) in ((";", ","), (",", "."))

    def read(self, cell: Cell) -> float:
        """Return the cell's number, or raise `ValueError` with the cause."""
        if type(cell) is str and self.mark != "," and _LONG_DECIMAL.fullmatch(cell):
            return float(cell)  # most cells of a large file
        if cell is None or isinstance(cell, bool | ErrorCell | Date):
            raise ValueError(why_no_number(cell))
        number = self._read_text(cell) if isinstance(cell, str) else cell
        if abs(number) > sys.float_info.max:
            raise ValueError("is too large for a float")
        return number

    def _read_text(self, text: str) -> float:
        found = interpretations(text)
        if not found and (size := _accounting_negative(text)):
            cause = "may be negative, as in accounting; write it with a leading minus or without"
            raise AmbiguousCell(cause, "values", -size)
        if not found:
            raise ValueError(why_no_number(text))
        if self.mark in found and (self.mark in text or self._trusts_groups):
            return found[self.mark]
        if self._is_given and not isinstance(text, Aliased):
            raise ValueError(f"is not a number with the decimal mark {self.mark!r}")
        first, *others = found.values()
        if others in ([], [first]) or (self._trusts_points and "." in text):
            return first
        cause = f"may be {first:.15g} or {others[0]:.15g}; set `decimal` to '.' or ','"
        raise AmbiguousCell(cause, "decimal", found[self._usual])


def _marks_shown(cells: Iterable[Cell]) -> set[DecimalMark]:
    """Return the decimal marks that these cells can only be read with."""
    shown: set[DecimalMark] = set()
    for cell in cells:
        # Once the point is known, only a cell with a comma can add anything.
        if isinstance(cell, str) and ("," in cell or "." not in shown):
            for text in () if cell.isdecimal() or isinstance(cell, Aliased) else numbers_in(cell):
                if len(found := interpretations(text)) == 1:
                    shown.update(found)
    return shown


class NumberColumn:
    """Reads a column of numbers, some of which may be written as percentages or as durations."""

    def __init__(
        self,
        number_format: NumberFormat,
        name: str,
        cells: Sequence[Cell],
        usual: Sequence[float] = (),
        *,
        is_result: bool = False,
    ) -> None:
        """`usual` holds values that the study has for it, which show the scale that it uses."""
        self._format, percent = number_format, number_format.percent
        has_percentages = any(map(is_percentage, cells))
        self._too_large = ""
        """Names the values that speak against reading percentages as fractions."""
        self.largest_fraction = math.inf
        """Beside percentages that are read as fractions, a larger value is on another scale."""
        if has_percentages and percent != "points":
            found = [x for cell in cells for x in _leading_number(cell)]
            largest = max(abs(each) for each in found if isinstance(each, Percent))
            self.largest_fraction = ceiling = _LARGEST_FRACTION * max(1, largest)
            if percent is None and any(abs(each) > ceiling for each in found):
                self._too_large = "the column's plain numbers"
            elif percent is None and any(abs(each) > ceiling for each in usual):
                self._too_large = "the study's values"
        self.is_in_points = has_percentages and percent == "points"
        """Whether it has percentages, and 62% is read as 62."""
        self.is_in_fractions = has_percentages and percent != "points" and not self._too_large
        """Whether it has percentages, and 62% is read as 0.62."""
        unit, is_time = _UNIT_IN_NAME.search(name), bool(_TIME_NAME.search(name))
        is_in_seconds = is_time and is_result and not unit
        self._unit = _SECONDS_IN[unit[1].lower()] if unit else int(is_in_seconds)
        """The seconds in one unit of the column; 0 if it takes no durations."""
        rounded = [x for x in cells if isinstance(x, ShownRounded)] if is_in_seconds else []
        self._may_be_days = bool(rounded)
        # Nobody formats a column so that its values show as 0, but pandas does.
        self._is_in_days = any(abs(each) < 0.5 for each in rounded)

    def is_number(self, text: str) -> bool:
        """Whether the text is one number, or a duration that this column takes."""
        return bool(interpretations(text) or _accounting_negative(text) or self.duration(text))

    def duration(self, cell: Cell) -> re.Match[str] | None:
        """Match a duration such as `0 days 01:30:00` or `1.5 h`, if the column takes those."""
        # In a cell formatted `h:mm`, someone may have typed minutes and seconds.
        if not self._unit or not isinstance(cell, str) or type(cell) is Date:
            return None
        amount = _WITH_UNIT.fullmatch(text_of(cell))
        return amount if amount and interpretations(amount[1]) else _CLOCK.fullmatch(text_of(cell))

    def read(self, cell: Cell) -> float:
        """Return the cell's number, or raise `ValueError` with the cause."""
        if self._unit and (duration := self.duration(cell)):
            return self._seconds(duration) / self._unit
        number = self._format.read(cell)
        if self._is_in_days:
            return round(number * _SECONDS_IN["d"], 6)
        if self._may_be_days:
            raise ValueError(
                "may be seconds, or days as pandas writes them; in the workbook, format the "
                "column as General for seconds, or as [h]:mm:ss for days"
            )
        if not isinstance(number, Percent):
            return number
        if self._too_large:
            raise AmbiguousCell(
                f"may be {number:.15g} or {as_points(number):.15g}, as {self._too_large} are "
                "larger than fractions; use `percent=fraction` or `percent=points`",
                "percent",
                as_points(number),
            )
        return as_points(number) if self._format.percent == "points" else float(number)

    def read_result(self, cell: Cell, *, is_binary: bool = False) -> Written:
        """Return what a metric's cell says, as `71 ± 1.5`, `<0.05` or `pass` do."""
        if is_binary and not isinstance(cell, ErrorCell):
            word = normalized(text_of(cell)).rstrip(".")
            return read_written(text_of(TRUTHS.get(word, word)), binary=True, read_number=self.read)
        try:
            return Written(float(self.read(cell)))
        except ValueError:
            if not isinstance(cell, str) or isinstance(cell, ErrorCell | Date):
                raise
        return read_written(cell, read_number=lambda part: float(self.read(type(cell)(part))))

    def _seconds(self, duration: re.Match[str]) -> float:
        if duration.re is _WITH_UNIT:
            return self._format.read(duration[1]) * _SECONDS_IN[duration[2]]
        parts = zip(duration.groups("0"), ("d", "h", "min", "s"), strict=True)
        return sum(float(part.replace(",", ".")) * _SECONDS_IN[unit] for part, unit in parts)


def _leading_number(cell: Cell) -> list[float]:
    return [*interpretations(numbers_in(text_of(cell))[0]).values()][:1]


def is_percentage(cell: Cell) -> bool:
    """Whether the cell's number is written or formatted with a percent sign."""
    if isinstance(cell, str):
        return "%" in cell and any(isinstance(each, Percent) for each in _leading_number(cell))
    return isinstance(cell, Percent)


def has_int_and_float(cells: Sequence[Cell]) -> bool:
    """Whether a number is written both as `1` and as `1.0`."""
    texts = {cell for cell in cells if isinstance(cell, str)}
    return any(text + ".0" in texts for text in texts)


def is_infinite(cell: Cell) -> bool:
    """Whether the cell spells an infinity."""
    return isinstance(cell, str) and cell.strip().lower().lstrip("+-") in ("inf", "infinity", "∞")


def why_no_number(cell: Cell) -> str:
    """Return the cause, and the fix, for a cell that cannot be read as a number."""
    if cell is UNCALCULATED:
        return "is a formula that was never calculated; open the workbook, recalculate and save it"
    if isinstance(cell, ErrorCell):
        return "is a spreadsheet's error; correct the cell"
    if isinstance(cell, str) and _CLOCK.fullmatch(cell):
        return "is a duration; write it as a number, or put its unit in the name, as 'Time (min)'"
    if isinstance(cell, Date):
        return "is a date, not a number; the spreadsheet may have converted what was typed"
    text = str(cell).strip()
    if numbers_in(text) != [text]:
        return "is a bound or an estimate, not a number; say in `values` what it stands for"
    if is_infinite(text):
        return "is not finite; write 'failed' for a trial that gave no result"
    return "is not a number; correct the cell, or say in `values` what it stands for"


def as_points(fraction: float) -> float:
    """Return 57 for 0.57, where multiplying would give 56.99999999999999."""
    return float(Decimal(repr(float(fraction))).scaleb(2))


def is_rounded(seen: float, original: float) -> bool:
    """Whether a spreadsheet may have made `seen` of `original`, with nobody editing it.

    Spreadsheets keep 15 digits, and save CSV as it is shown: with six digits or more, or with
    three where the number came with an exponent.
    """
    if isinstance(original, int) and abs(original) < 10**11:
        return seen == original
    digits = [*range(6, 16), 3] if "e" in repr(original) else range(6, 16)
    return math.isclose(seen, original, rel_tol=1e-14) or any(
        math.isclose(seen, float(f"{original:.{count}g}"), rel_tol=1e-15) for count in digits
    )
