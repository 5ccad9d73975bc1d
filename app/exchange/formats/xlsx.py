"""Reading xlsx with openpyxl.

Its reader and row parser are used directly. `load_workbook` knows no merged cells when it streams,
gives a formula or its value but not both, and refuses a workbook for a flaw in its fonts.
"""

import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from io import BytesIO
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.datetime import from_excel
from openpyxl.worksheet._reader import FORMULA_TAG, INLINE_STRING, ROW_TAG, WorkSheetParser
from openpyxl.xml.constants import XLSM, XLSX, XLTM, XLTX

from app.domain.errors import Invalid, TooLarge
from app.exchange.formats.cells import (
    UNCALCULATED,
    Broken,
    Cell,
    Date,
    Percent,
    Row,
    Verbatim,
    is_blank,
    unguarded,
)
from app.exchange.formats.sheets import Sheet
from app.exchange.formats.xlsx_grid import Grid
from app.exchange.formats.xlsx_package import Package, damaged
from app.exchange.formats.xlsx_styles import MAIN, PLAIN, Style, read_styles, shown_text

_MAX_SHEETS = 256
_MERGE_TAG = MAIN + "mergeCell"
_ONE_FOR_EACH_ROW = [MAIN + each for each in ("hyperlink", "dataValidation", "cfRule")]
_TO_BE_CALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')
_DAMAGE = (zipfile.BadZipFile, zlib.error, ParseError, EOFError, OSError, OverflowError)
_DAMAGE_OF_CONTENT = (AttributeError, LookupError, RuntimeError, TypeError, ValueError)


@contextmanager
def _damage_refused() -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, *_DAMAGE_OF_CONTENT):
        raise damaged() from None


def read_workbook(data: bytes) -> list[Sheet]:
    with _damage_refused():
        return _Workbook(data).sheets()


class _Workbook:
    def __init__(self, data: bytes) -> None:
        self._package = package = Package(data)
        types = package.read("[Content_Types].xml") if "[Content_Types].xml" in package else b""
        if not any(kind.encode() in types for kind in (XLSX, XLSM, XLTX, XLTM)):
            raise Invalid("The file is a zip archive but no xlsx workbook. Save it as xlsx or CSV.")
        self._reader: Any = ExcelReader(BytesIO(data), read_only=True, keep_links=False)
        self._reader.archive = package
        self._reader.read_manifest()
        self._reader.read_workbook()
        # XlsxWriter stores 0 for every formula, and asks the spreadsheet to calculate on opening.
        settings = package.read(self._reader.parser.workbook_part_name)
        self._has_placeholders = bool(_TO_BE_CALCULATED.search(settings))

    def sheets(self) -> list[Sheet]:
        listed = [each for each in self._reader.parser.find_sheets() if "worksheet" in each[1].Type]
        if len(listed) > _MAX_SHEETS:
            raise TooLarge(f"The workbook has more than {_MAX_SHEETS} sheets.")
        if len({part.target.lower() for _, part in listed}) < len(listed):
            raise damaged()
        return [
            Sheet(partial(self._rows, part.target), sheet.name, sheet.state != "visible")
            for sheet, part in listed
        ]

    @cached_property
    def _strings(self) -> list[str]:
        path = self._path_of("sharedStrings")
        return [*map(shown_text, self._package.elements(path, [MAIN + "si"]))] if path else []

    @cached_property
    def _styles(self) -> dict[int, Style]:
        return read_styles(self._package, path) if (path := self._path_of("styles")) else {}

    def _path_of(self, kind: str) -> str | None:
        parts = (x for x in self._reader.parser.rels.values() if x.Type.endswith("/" + kind))
        return next((each.target for each in parts if each.target in self._package), None)

    def _rows(self, path: str, limit: int | None) -> list[Row]:
        grid = Grid()
        with _damage_refused():
            parser = WorkSheetParser(path, self._strings, data_only=True)
            for element in self._package.elements(path, {ROW_TAG, _MERGE_TAG, *_ONE_FOR_EACH_ROW}):
                if element.tag == _MERGE_TAG:
                    grid.fill_down(element.attrib["ref"])
                elif element.tag == ROW_TAG:
                    grid.add(*self._row(parser, element))
                    if len(grid.rows) == limit:
                        break
        return grid.rows

    def _row(self, parser: Any, row: Element) -> tuple[int, dict[int, Cell]]:
        """Its number, and its cells by their columns."""
        for element in row:
            if (inline := element.find(INLINE_STRING)) is not None:
                element.remove(inline)
                element.text = shown_text(inline)
        number, parsed = parser.parse_row(row)
        parser.row_dimensions.clear()
        found = ((x["column"], self._cell(x, each)) for x, each in zip(parsed, row, strict=True))
        return number, {column: cell for column, cell in found if not is_blank(cell)}

    def _cell(self, parsed: dict[str, Any], element: Element) -> Cell:
        kind, style = parsed["data_type"], self._styles.get(parsed["style_id"], PLAIN)
        value: Any = element.text if kind == "inlineStr" else parsed["value"]
        is_missing = value is None or (value == 0 and kind == "n" and self._has_placeholders)
        if is_missing and kind != "str" and element.find(FORMULA_TAG) is not None:
            return UNCALCULATED
        if value is None or kind == "b":
            return value
        if kind == "n":
            return self._number(value, style)
        if kind in ("e", "d"):
            return Broken(value) if kind == "e" else _date(value)
        return Verbatim(value) if style.is_verbatim and value else unguarded(value)

    def _number(self, number: float, style: Style) -> Cell:
        if not math.isfinite(number):
            return Broken(number)
        if style.is_percent:
            return Percent(number)
        try:
            return _date(from_excel(number, self._reader.wb.epoch)) if style.is_date else number
        except (OverflowError, ValueError):
            return Broken("#####")


def _date(moment: Any) -> Date:
    text = moment.isoformat() if hasattr(moment, "isoformat") else str(moment)
    return Date(text.removesuffix("T00:00:00"))
