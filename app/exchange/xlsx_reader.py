"""Reading xlsx (ECMA-376) as a stream of XML, within limits on size.

Libraries misread lab workbooks without a word. openpyxl's read-only mode and calamine both give 0
for a formula that was never calculated, 105 for a 10 with a raised 5, and nothing for the lower
rows of a merged cell. Only openpyxl's helpers for formats are used.
"""

import io
import math
import posixpath
import re
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.cell import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel
from openpyxl.xml.constants import PKG_REL_NS, REL_NS, SHEET_MAIN_NS

from app.domain.errors import Invalid, TooLarge
from app.exchange.cells import (
    UNCALCULATED,
    Cell,
    Date,
    Duration,
    ErrorCell,
    Percent,
    Row,
    Sheet,
    ShownRounded,
    Verbatim,
    check_size,
    is_blank,
    unescaped,
)

_MAX_UNPACKED_BYTES = 256 * 2**20
_MAX_COMPRESSION = 100
"""Real sheets shrink about tenfold. Small files are not held to this."""
_SMALL_BYTES = 4 * 2**20
_MAX_PARTS, _MAX_SHEETS = 10_000, 256
_MAX_HELD_BYTES = 16 * 2**20
"""How much XML may be in memory as elements, which take twenty times the room."""
_MAX_ELEMENTS = 4_000_000
"""Rows or distinct strings of one part. An emptied element still takes a little room."""
_CHUNK = 2**18
# Excel's "Strict Open XML" differs in these namespaces alone.
_STRICT, _USUAL = b"http://purl.oclc.org/ooxml/", b"http://schemas.openxmlformats.org/"
_NAMESPACES = [b"spreadsheetml/%smain", b"officeDocument/%srelationships"]

_MAIN = f"{{{SHEET_MAIN_NS}}}"
_VALUE, _FORMULA, _INLINE = _MAIN + "v", _MAIN + "f", _MAIN + "is"
_IS_RAISED = f"{_MAIN}rPr/{_MAIN}vertAlign[@val='superscript']"
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_ESCAPE = re.compile(r"_x(?![dD][89a-fA-F])([0-9a-fA-F]{4})_")
_LITERALS_IN_FORMAT = re.compile(r'"[^"]*"|[\\_*].')
# ECMA-376, 18.8.30: the dates and times of East Asian and Thai locales, which openpyxl lacks.
_LOCAL_DATES = dict.fromkeys([*range(27, 37), *range(50, 59), *range(71, 82)], "yyyy-mm-dd")
_TRUE = ("1", "true")
_DAMAGE = (zipfile.BadZipFile, zlib.error, ParseError, EOFError, OSError, OverflowError)
_DAMAGE_OF_CONTENT = (LookupError, RuntimeError, TypeError, ValueError)


@contextmanager
def _damage_refused() -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, *_DAMAGE_OF_CONTENT):
        cause = "The workbook is damaged or cut short. Open it, and save it again as xlsx."
        raise Invalid(cause) from None


@_damage_refused()
def read_workbook(data: bytes) -> list[Sheet]:
    """Return the worksheets, whose rows are read on demand."""
    return _Workbook(_Package(data)).sheets


class _Package:
    """The zip archive, held to the limits on size before any of it is parsed."""

    def __init__(self, data: bytes) -> None:
        if data.count(b"PK\x01\x02") > _MAX_PARTS:
            raise TooLarge(f"The workbook has more than {_MAX_PARTS:,} parts.")
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        parts = self._archive.infolist()
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in parts}
        # `zipfile` reads no further than the declared sizes, so they can be relied on.
        unpacked = sum(part.file_size for part in parts)
        limit = min(_MAX_UNPACKED_BYTES, max(_SMALL_BYTES, _MAX_COMPRESSION * len(data)))
        if unpacked > limit:
            raise TooLarge(
                f"The workbook's {len(data):,} bytes unpack to {unpacked:,}, over the limit of "
                f"{limit:,}. Save the sheet as CSV."
            )
        if {part.compress_type for part in parts} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise ValueError("compressed as no spreadsheet does")

    def related(self, path: str, kind: str) -> dict[str, str]:
        """Return the paths of the parts of that kind that this one refers to, by their ids."""
        folder, name = posixpath.split(path)
        listing, found = posixpath.join(folder, "_rels", name + ".rels").lower(), {}
        tag = f"{{{PKG_REL_NS}}}Relationship"
        for each in self.elements(listing, tag) if listing in self._parts else ():
            target = posixpath.normpath(posixpath.join(folder, each.attrib["Target"]))
            if each.attrib["Type"].endswith("/" + kind):
                found[each.attrib["Id"]] = target.lstrip("/").lower()
        return {key: x for key, x in found.items() if x in self._parts or kind == "worksheet"}

    def elements(self, path: str, *names: str) -> Iterator[Element]:
        """Yield those with one of the names. Each is emptied once it has been used."""
        tags = {name if name.startswith("{") else _MAIN + name for name in names}
        parser: Any = XMLPullParser()
        held = count = 0
        with self._archive.open(self._parts[path]) as part:
            while chunk := part.read(_CHUNK):
                if b"<!DOCTYPE" in chunk:
                    raise Invalid("The workbook declares XML entities, as no spreadsheet does.")
                if (held := held + len(chunk)) > _MAX_HELD_BYTES:
                    raise ValueError("an element is larger than any real one")
                if count > _MAX_ELEMENTS:
                    raise TooLarge(f"The workbook has more than {_MAX_ELEMENTS:,} rows or texts.")
                for each in _NAMESPACES:
                    chunk = chunk.replace(_STRICT + each % b"", _USUAL + each % b"2006/")
                parser.feed(chunk)
                for _, element in parser.read_events():
                    if element.tag in tags:
                        yield element
                        element.clear()
                        held, count = 0, count + 1
        parser.close()


class _Workbook:
    def __init__(self, package: _Package) -> None:
        self._package, self._epoch, self._has_placeholders = package, WINDOWS_EPOCH, False
        path = next(iter(package.related("", "officeDocument").values()), "")
        if not (paths := package.related(path, "worksheet")):
            raise Invalid("The file is a zip archive but no xlsx workbook. Save it as xlsx or CSV.")
        if len(set(paths.values())) < len(paths):
            raise ValueError("two sheets are one part")
        self.sheets: list[Sheet] = []
        for each in package.elements(path, "sheet", "workbookPr", "calcPr"):
            if part := paths.pop(each.get(f"{{{REL_NS}}}id", ""), None):
                is_hidden = each.get("state", "visible") != "visible"
                self.sheets.append(Sheet(partial(self._rows, part), each.attrib["name"], is_hidden))
            if each.get("date1904") in _TRUE:
                self._epoch = MAC_EPOCH
            # XlsxWriter stores 0 for every formula, and asks the spreadsheet to calculate them.
            self._has_placeholders |= each.get("fullCalcOnLoad") in _TRUE
        if len(self.sheets) > _MAX_SHEETS:
            raise TooLarge(f"The workbook has more than {_MAX_SHEETS} sheets.")
        self._strings: list[str] = []
        self._styles: dict[int, tuple[str, bool]] = {}
        for part in [*package.related(path, "sharedStrings").values()][:1]:
            self._strings = [*map(_shown_text, package.elements(part, "si"))]
        for part in [*package.related(path, "styles").values()][:1]:
            self._read_styles(part)

    def _read_styles(self, path: str) -> None:
        """Note each style's kind of number, and whether it marks text as text."""
        codes = BUILTIN_FORMATS | _LOCAL_DATES
        unused = "fonts", "fills", "borders", "cellStyleXfs", "cellStyles", "dxf"  # only emptied
        for listed in self._package.elements(path, "numFmts", "cellXfs", *unused):
            if listed.tag == _MAIN + "numFmts":
                codes |= {int(x.attrib["numFmtId"]): x.attrib["formatCode"][:255] for x in listed}
            for index, each in enumerate(listed if listed.tag == _MAIN + "cellXfs" else ()):
                kind = _number_kind(codes.get(int(each.get("numFmtId", 0)), "General"))
                self._styles[index] = kind, each.get("quotePrefix") in _TRUE

    @_damage_refused()
    def _rows(self, path: str, limit: int | None) -> list[Row]:
        """Return the rows, which cost what they hold whatever size the sheet claims."""
        rows: list[Row] = []
        number = cell_count = characters = 0
        unused = "hyperlink", "dataValidation", "cfRule"  # there may be one for each row
        for element in self._package.elements(path, "row", "mergeCell", *unused):
            if element.tag == _MAIN + "row":
                number = int(element.get("r", number + 1))
                found = self._cells(element)
                rows += [Row(number, [])] if found else []
                writes = [(rows[-1].cells, found)] if found else []
            else:
                is_merged = element.tag == _MAIN + "mergeCell"
                writes = _merged_down(rows, element.attrib["ref"]) if is_merged else []
            for cells, found in writes:
                # A shared string counts each time, as each is stored.
                cell_count += max(1, (width := max(found)) - len(cells))
                characters += sum(len(x) for x in found.values() if isinstance(x, str))
                check_size(len(rows), width, max(cell_count, characters // 32))
                cells += [None] * (width - len(cells))
                for column, cell in found.items():
                    cells[column - 1] = cell
            if len(rows) == limit:
                break
        return rows

    def _cells(self, row: Element) -> dict[int, Cell]:
        """Return the cells that hold something, by their columns from 1."""
        cells, column = {}, 0
        for element in row:
            letters = element.get("r", "").rstrip("0123456789")
            column = column_index_from_string(letters) if letters else column + 1
            if len(element) and not is_blank(cell := self._cell(element)):
                cells[column] = cell
        return cells

    def _cell(self, element: Element) -> Cell:
        kind, text = element.get("t", "n"), element.findtext(_VALUE)
        shown_as, is_verbatim = self._styles.get(int(element.get("s") or 0), ("", False))
        if (inline := element.find(_INLINE)) is not None:
            text = _shown_text(inline)
        has_no_value = not text or (self._has_placeholders and kind == "n" and float(text) == 0)
        if has_no_value and kind != "str" and element.find(_FORMULA) is not None:
            return UNCALCULATED
        if not text:
            return None
        match kind:
            case "n":
                return self._number(
                    int(text) if text.lstrip("-").isdigit() else float(text), shown_as
                )
            case "b":
                return text in _TRUE
            case "e":
                return ErrorCell(text)
            case "d":
                return Date(text.removesuffix("T00:00:00"))
            case "s":
                text = self._strings[int(text)]
        return Verbatim(text) if is_verbatim and text else unescaped(text)

    def _number(self, number: float, shown_as: str) -> Cell:
        if not math.isfinite(number):
            return ErrorCell(number)
        if shown_as == "percent":
            return Percent(number)
        if shown_as not in ("date", "duration"):
            return ShownRounded(number) if shown_as == "whole" and number % 1 else number
        # A value that holds a date as well counts the days since 1900.
        if shown_as == "duration" and 0 <= number < 10_000:
            minutes, micro = divmod(round(number * 86_400e3) * 1_000, 60_000_000)
            seconds = f"{micro / 1e6:09.6f}".removesuffix(".000000")
            return Duration(f"{minutes // 60:02}:{minutes % 60:02}:{seconds}")
        try:
            return Date(from_excel(number, self._epoch).isoformat().removesuffix("T00:00:00"))
        except (OverflowError, ValueError):
            return ErrorCell("#####")


def _number_kind(code: str) -> str:
    """Return what a number format shows: percent, duration, date, whole, or a plain number."""
    bare = _LITERALS_IN_FORMAT.sub("", code).lower()
    if "%" in bare:
        return "percent"
    if is_date_format(code):
        has_seconds = re.fullmatch(r"[hm:]+ss[.0]*(;@)?", bare)
        return "duration" if has_seconds or is_timedelta_format(code) else "date"
    return "whole" if code == "0" else "plain"


def _shown_text(string: Element) -> str:
    """Join a string's runs, so that 10 with a raised 5 is not 105."""
    text = string.findtext(_MAIN + "t", "")
    for run in string.findall(_MAIN + "r"):
        piece = run.findtext(_MAIN + "t", "")
        is_power = text[-1:].isdigit() and run.find(_IS_RAISED) is not None
        text += piece.translate(_RAISED) if is_power else piece
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


def _merged_down(rows: list[Row], reference: str) -> list[tuple[list[Cell], dict[int, Cell]]]:
    """Return the cells of each row that a merged cell reaches down into, and that cell."""
    column, top, _, bottom = range_boundaries(reference)
    if not (column and top and bottom):
        return []
    first = bisect_left(rows, top, key=lambda row: row.number)
    last = bisect_right(rows, bottom, key=lambda row: row.number)
    if first >= last or rows[first].number != top or len(rows[first].cells) < column:
        return []
    return [(row.cells, {column: rows[first].cells[column - 1]}) for row in rows[first + 1 : last]]
