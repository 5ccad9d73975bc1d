"""Finding the table in a file: its format, its sheet or separator, and its first and last rows."""

import math
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Container
from itertools import starmap
from typing import NamedTuple

from app.domain.errors import Invalid, brief, nearest_hint
from app.exchange.cells import (
    TOP_ROWS,
    Cell,
    Date,
    ErrorCell,
    Row,
    Sheet,
    is_blank,
    normalized,
    text_of,
)
from app.exchange.delimited import read_text
from app.exchange.numbers import interpretations, value_key
from app.exchange.options import ReadingOptions

Recognise = Callable[[list[str]], int]
"""How many of these headers are known."""

_COLUMN_LABEL = re.compile(r"C[0-9]+(-[TD])?|(Factor|Component|Response) [0-9]+")
_LOOKS_MEASURED = re.compile(r"[<>≤≥~≈=\s+-]*[0-9](?!/)")
_NO_UNIT = re.compile(r"[(\[]?[-–—]?[)\]]?|units?|type|einheit(en)?|unités?", re.IGNORECASE)
_RULE = re.compile(r"(:?-{3,}:?|={3,})?")  # as under the header of a Markdown table
_WEB_PAGE = "is a web page. If it holds the table, open it in a spreadsheet and save it as xlsx"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "is an old .xls workbook, or has a password. Save it as xlsx or CSV",
    b"\x1f\x8b": "is compressed with gzip. Unpack it first",
    b"%pdf-": "is a PDF. Send CSV or xlsx",
    b"par1\x15": "is in the Parquet format. Send CSV or xlsx",
    b'{"format"': "is a JSON export of a whole study: restore it instead",
    b"[{": "is JSON. Send CSV or xlsx",
    b"<?xml": "is XML. Open it in a spreadsheet, and save it as xlsx or CSV",
    b"<html": _WEB_PAGE,
    b"<!doctype": _WEB_PAGE,
}
_SUMS = frozenset(["total", "grand total", "sum", "summe", "gesamt", "somme"])
_TOTALS = _SUMS | {"mean", "average", "avg", "mittelwert", "moyenne"}
SUMMARIES = _TOTALS | {"median", "min", "max", "sd", "std", "stdev", "std dev"}
"""The labels of rows that sum up a table."""


class _Candidate(NamedTuple):
    """A sheet's likeliest header. The first four fields rank the sheets."""

    known: int
    has_data: bool
    is_visible: bool
    regular_rows: int
    """How many of the rows below have the header's width."""
    header_row: int
    sheet: Sheet


def find_header(
    data: bytes, options: ReadingOptions, recognise: Recognise
) -> tuple[Sheet, list[str], int]:
    """Return the sheet whose header is recognised best, all sheets' names, and the header's row."""
    sheets = _sheets(data, options)
    names = [sheet.name for sheet in sheets if sheet.name is not None]
    if names and options.sheet is not None:
        sheets = [sheets[_position(names, options.sheet)]]
    found = [each for sheet in sheets if (each := _candidate(sheet, options.header_row, recognise))]
    if not found:
        if options.header_row:
            raise Invalid(f"`header_row`: row {options.header_row} is empty", sheets=names)
        raise Invalid("The file is empty, or none was sent.", sheets=names)
    best = max(found, key=lambda each: each[:4])
    ties = [each.sheet.name for each in found if each[:3] == best[:3] and each.regular_rows]
    if names and len(ties) > 1:
        raise Invalid(f"{brief(ties, 400)} could each be meant; use `sheet`", sheets=names)
    return best.sheet, names, best.header_row


def _sheets(data: bytes, options: ReadingOptions) -> list[Sheet]:
    if data.startswith(b"PK\x03\x04"):
        # openpyxl takes a while to load, and most processes never meet a workbook.
        from app.exchange.xlsx_reader import read_workbook

        return read_workbook(data)
    for start, cause in _OTHER_FORMATS.items():
        if data[:100].removeprefix(BOM_UTF8).lstrip().lower().startswith(start):
            raise Invalid(f"The file {cause}.")
    if data.startswith(b"--") and b"form-data" in data[:300]:
        raise Invalid("The body is a form. Send the file's bytes alone: curl --data-binary @FILE.")
    return read_text(data, options.encoding)


def _position(names: list[str], wanted: str) -> int:
    """Return the index of the sheet with that name, or else with that number."""
    numbers = [str(number) for number in range(1, len(names) + 1)]
    for spellings in (names, [*map(normalized, names)], numbers):
        if (key := wanted if spellings is names else normalized(wanted)) in spellings:
            return spellings.index(key)
    hint = nearest_hint(wanted, names)
    raise Invalid(f"`sheet`: there is no {brief(wanted)}. {hint}", sheets=names)


def _candidate(sheet: Sheet, header_row: int | None, recognise: Recognise) -> _Candidate | None:
    """Return the row that is most like a header; of equals, the first."""
    rows = sheet.read(TOP_ROWS + (header_row or 0))
    widths = [max(_filled(cells), default=-1) + 1 for _, cells in rows]
    ranked = []
    for position, (number, cells) in enumerate(rows):
        if header_row not in (None, number) or (not header_row and _only_labels(rows[position:])):
            continue
        headers, below = [*map(text_of, cells)], widths[position + 1 :]
        named, known = set(headers) - {""}, recognise(headers)
        words = sum(not interpretations(name) for name in named)
        regular = sum(widths[position] / 2 < x <= len(cells) for x in below if len(named) > 1)
        rank = known, words * 2 > len(named) > 1, regular * 2 >= len(below) > 0, words
        if sheet.separator and len(named) > 1:  # empty cells at a row's end show the separator too
            regular = max(regular, sum(len(x.cells) == len(cells) for x in rows[position + 1 :]))
        found = _Candidate(known, bool(below), not sheet.is_hidden, regular, number, sheet)
        ranked.append((rank, found))
    return max(ranked, key=lambda each: each[0])[1] if ranked else None


def _only_labels(rows: list[Row]) -> bool:
    """Whether the first row only numbers the columns, and their names are in the next."""
    labels, *below = ([*filter(None, map(text_of, cells))] for _, cells in rows[:2])
    names = below[0] if below else []
    are_names = len(names) >= len(labels) and not any(map(interpretations, names))
    return are_names and all(map(_COLUMN_LABEL.fullmatch, labels))


def _filled(cells: list[Cell]) -> list[int]:
    return [index for index, cell in enumerate(cells) if not is_blank(cell)]


def is_no_data(cells: list[Cell], header: list[Cell]) -> bool:
    """Whether the row is a comment, a line under the header, or the header again."""
    first = text_of(cells[0])
    # Files that were joined end to end repeat their header, and its byte-order mark.
    if cells[1:] == header[1:] and first.removeprefix("\ufeff") == text_of(header[0]):
        return True
    if len(header) > 1 and first.startswith(("# ", "```")):
        return all(map(is_blank, cells[1:]))
    return len(header) > 1 and all(_RULE.fullmatch(text_of(cell)) for cell in cells)


def starts_with_units(body: list[Row], headers: list[str], choices: Container[str]) -> bool:
    """Whether the first row has no number and no choice, and units only over columns of numbers."""
    if len(body) < 2:
        return False
    first, *rest = ([*map(text_of, cells)] for _, cells in body[:8])
    over_numbers, others = list[str](), list[str]()
    for at, text in enumerate(first):
        numbers = sum(at < len(row) and bool(interpretations(row[at])) for row in rest)
        if numbers * 2 > len(rest):
            over_numbers.append(text)
        elif [text] != headers[at : at + 1]:  # a header without a unit may be merged over both rows
            others.append(text)
    has_values = any(
        interpretations(x) or _LOOKS_MEASURED.match(x) or normalized(x) in choices
        for x in over_numbers
    )
    is_data = has_values or any(isinstance(cell, ErrorCell | Date) for cell in body[0].cells)
    return len(over_numbers) > 1 and not is_data and all(map(_NO_UNIT.fullmatch, others))


def footer_start(rows: list[Row], width: int, choices: Container[str]) -> int:
    """Return the index at which the footnotes, totals and means under a table start."""

    def is_footer(cells: list[Cell]) -> bool:
        label = _label(cells)
        is_footnote = len(_filled(cells)) == 1 < width - 1 and label.count(" ") > 1
        return (is_footnote or label in SUMMARIES) and label not in choices

    end = len(rows)
    while end > 2 and is_footer(rows[end - 1].cells):
        end -= 1
    summaries = [cells for _, cells in rows[end:] if _filled(cells)[1:]]
    if not summaries:
        return end
    # `mean` and `max` may be values too. Then they recur, or the numbers beside them do not add up.
    are_values = any(_label(cells) in SUMMARIES for _, cells in rows[:end])
    return end if not are_values and any(_sums_up(x, rows[:end]) for x in summaries) else len(rows)


def _label(cells: list[Cell]) -> str:
    """Return the row's first text, normalized."""
    first = next((cell for cell in cells if not is_blank(cell)), None)
    return normalized(text_of(first)).rstrip(":")


def _sums_up(cells: list[Cell], rows: list[Row]) -> bool:
    """Whether the row is named like a total, and each number is its column's sum or mean."""

    def fits(index: int, shown: float) -> bool:
        keys = (value_key(row[index]) for _, row in rows if index < len(row))
        numbers = [key for key in keys if not isinstance(key, str)] or [math.nan]
        totals = sum(numbers), sum(numbers) / len(numbers)
        is_rounded = any(shown == round(total, digits) for total in totals for digits in range(4))
        return is_rounded or any(math.isclose(shown, total, rel_tol=0.01) for total in totals)

    shown = [(at, x) for at, x in enumerate(map(value_key, cells)) if not isinstance(x, str)]
    return _label(cells) in _TOTALS and bool(shown) and all(starmap(fits, shown))
