"""Cells, rows, columns and sheets as both file readers give them, and the limits on their size."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from app.domain.errors import TooLarge


class Percent(float):
    """A number written or shown as a percentage; the value is the fraction."""


class ShownRounded(float):
    """A workbook's fraction that is displayed as a whole number. pandas writes durations so."""


class Verbatim(str):
    """Text that is marked as text, so its spaces are meant and it is no formula."""


class Aliased(Verbatim):
    """The caller's replacement for a cell. It tells nothing of how the file writes numbers."""


class Date(str):
    """A workbook's date or time, in ISO 8601."""


class Duration(Date):
    """A workbook's time with seconds and no date, as `26:30:00`."""


class ErrorCell(str):
    """A workbook's error, such as `#DIV/0!`, or a formula that was never calculated."""


Cell = str | int | float | bool | None
UNCALCULATED = ErrorCell("=…")
Role = Literal[
    "parameter",
    "metric",
    "sem",
    "block",
    "metadata",
    "trial",
    "study",
    "state",
    "reason",
    "excluded",
    "ignored",
    "key",
    "descriptor",
]


class Row(NamedTuple):
    """A row that holds something."""

    number: int
    """As a spreadsheet numbers it, from 1."""
    cells: list[Cell]


@dataclass(eq=False)
class Column:
    """A table's column, and what it holds."""

    index: int
    original: str
    """Its header in the file."""
    header: str
    """Its header after the caller's renames."""
    role: Role
    name: str | None
    """The parameter, the metric or the metadata's key."""
    rank: int
    """Where two columns hold the same, the one of lower rank is taken."""

    @property
    def letters(self) -> str:
        """Its name in a spreadsheet, such as `C`."""
        return column_letters(self.index)

    @property
    def label(self) -> str:
        """What messages call it."""
        return self.original or self.letters


class Sheet(NamedTuple):
    """A workbook's sheet, or a text file as split by one separator."""

    read: Callable[[int | None], list[Row]]
    """Gives that many rows from the top, or all."""
    name: str | None = None
    is_hidden: bool = False
    separator: str | None = None
    encoding: str | None = None


# What spreadsheets read as a formula: OWASP, "CSV Injection".
FORMULA_STARTS = "=+-@＝＋－＠"
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,15})(\.[0-9]+)?(e[+-][0-9]+)?")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\u00ad"))
_NO_VALUE = frozenset(["", "-", "--", "–", "—", "−", "na", "n/a", "nan", "<na>", "null", "none"])
TRUTHS = {
    **dict.fromkeys(["true", "yes", "y", "t", "on", "1", "1.0", "wahr", "vrai", "verdadero"], True),
    **dict.fromkeys(["false", "no", "n", "f", "off", "0", "0.0", "falsch", "faux", "falso"], False),
}


def plain_number(text: str) -> int | float | None:
    """Return the number, if writing it again gives the same text: `007` and `1.10` are names."""
    if not _PLAIN_NUMBER.fullmatch(text):
        return None
    number = float(text) if "." in text or "e" in text else int(text)
    return number if repr(number) == text else None


def needs_escape(text: str) -> bool:
    """Whether the text, written as it is, would be run or would come back changed."""
    bare = text.lstrip("'")
    if bare.startswith(tuple(FORMULA_STARTS)) or bare != bare.strip():
        return True
    return bare != text and plain_number(bare.replace(",", ".")) is not None


def unescaped(text: str) -> str:
    """Remove the apostrophe that an export puts before such text."""
    return Verbatim(text[1:]) if text.startswith("'") and needs_escape(text) else text


def text_of(cell: Cell) -> str:
    """Return the cell as a person would type it."""
    if isinstance(cell, str):
        return cell if isinstance(cell, Verbatim) else cell.strip()
    if isinstance(cell, Percent):
        return f"{cell * 100:.15g}%"
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return "" if cell is None else repr(cell)


def is_blank(cell: Cell) -> bool:
    """Whether the cell is empty, or has only spaces that are not marked as text."""
    return cell is None or (type(cell) is str and not cell.strip())


def is_missing(cell: Cell) -> bool:
    """Whether it is blank or a usual sign for no value. Ask only where it cannot be a category."""
    return cell is None or (isinstance(cell, str) and cell.strip().lower() in _NO_VALUE)


def normalized(text: str) -> str:
    """Return a key that ignores case, spacing and the form of a character (µ, μ)."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_INVISIBLE).casefold().split())


def column_letters(index: int) -> str:
    """Return a spreadsheet's name for a column; 0 is `A`."""
    before, last = divmod(index, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)


MAX_ROWS = 250_000
"""Below the header."""
TOP_ROWS = 60
"""Where the header is looked for."""
MAX_COLUMNS = 4_096
MAX_CELLS = 10_000_000
MAX_CELL_LENGTH = 2**20


def check_size(rows: int, columns: int, cells: int, above: int = TOP_ROWS) -> None:
    """Refuse a table beyond the limits. `above` of its rows may be the header and titles."""
    for count, limit, what in (
        (rows - above, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (cells, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise TooLarge(f"The file has more than {limit:,} {what}. Import it in parts.")
