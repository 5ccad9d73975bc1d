"""Reading and writing CSV and other delimited text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from functools import partial

import chardet

from app.domain.errors import Invalid, TooLarge
from app.exchange.cells import (
    FORMULA_STARTS,
    MAX_CELL_LENGTH,
    MAX_ROWS,
    Cell,
    Row,
    Sheet,
    Verbatim,
    check_size,
    needs_escape,
    text_of,
    unescaped,
)
from app.exchange.options import DecimalMark

# The comma comes last: where both fit, it is the decimal mark.
_SEPARATORS = "\t;|,"
_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(\r\n|\r|\n)', re.IGNORECASE)
_EXPORTED = re.compile("quantiler_(trial|study)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# Left to choose among all, a detector takes `T (°C),Lipid (µg)` for Chinese.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_detect = partial(chardet.detect, include_encodings=_ENCODINGS, compat_names=False)
_WIDEST_PADDING = 256  # Excel may write separators up to its last column
_MAX_LINES = 8 * MAX_ROWS
_MAX_LINE_LENGTH = 4 * MAX_CELL_LENGTH

csv.field_size_limit(MAX_CELL_LENGTH)


def read_text(data: bytes, given: str | None) -> list[Sheet]:
    """Return one sheet for each separator that the file may have."""
    data = data.removesuffix(b"\x1a")  # DOS ends a file with Ctrl-Z
    # Without line ends after it, a last `é` of cp1252 would pass for UTF-8 that was cut short.
    encoding = given or _detect(data + b"\n\n", max_bytes=len(data) + 2)["encoding"] or "utf-8"
    try:
        text = data.decode(encoding).lstrip("\ufeff").rstrip("\x1a\0")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Invalid(
            f"Line {line} is not text in {given or 'UTF-8 or cp1252'}. Save the file as UTF-8, or "
            "name its `encoding`, such as cp1250, cp1251 or shift_jis."
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Invalid(f"The file is neither CSV text nor xlsx: line {line} holds a NUL character.")
    if max(text.count("\n"), text.count("\r")) > _MAX_LINES:
        raise TooLarge(f"The file has more than {_MAX_LINES:,} lines. Import it in parts.")
    lines = _LINE.findall(text)
    if max(map(len, lines), default=0) > _MAX_LINE_LENGTH:
        raise TooLarge(f"The file has a line of more than {_MAX_LINE_LENGTH:,} characters.")
    if not given and encoding == "cp1252":
        _check_not_mixed(data)
    if declared := _SEPARATOR_LINE.match(text):
        lines, separators = lines[1:], [declared[1]]
    else:
        separators = [each for each in _SEPARATORS if each in text] or [","]
    is_exported = bool(_EXPORTED.search(text, 0, 2**20))
    encoding = "utf-8" if encoding in ("ascii", "utf-8-sig") else encoding
    return [
        Sheet(partial(_rows, lines, each, is_exported), separator=each, encoding=encoding)
        for each in separators
    ]


def _check_not_mixed(data: bytes) -> None:
    """Refuse a file with some lines in UTF-8, which cp1252 would garble."""
    for number, line in enumerate(data.splitlines(), 1):
        if not line.isascii() and line.decode(errors="ignore").encode() == line:
            raise Invalid(
                f"Line {number} is UTF-8, but other lines are not. Save the whole file as UTF-8, "
                "or name its `encoding`."
            )


def _rows(lines: list[str], separator: str, is_exported: bool, limit: int | None) -> list[Row]:
    """Return the rows. Only a whole read checks the quotes: a separator may be the wrong one."""
    reader = partial(csv.reader, lines, delimiter=separator, skipinitialspace=True)
    inner_escape = _inner_formula(separator, "'")
    rows: list[Row] = []
    number = total = 0
    try:
        for number, fields in enumerate(reader(), 1):
            joined, total = "".join(fields), total + len(fields)
            if joined.strip():
                while len(fields) > _WIDEST_PADDING and not fields[-1]:
                    fields.pop()
                if "'" in joined:
                    fields = [
                        unescaped(inner_escape.sub(r"\1", x) if is_exported else x) for x in fields
                    ]
                rows.append(Row(number, [*fields]))
            check_size(len(rows), len(fields) if joined else 0, total)
            if len(rows) == limit:
                break
        # A stray quote is harmless unless a cell spans lines, where it may have swallowed rows.
        if limit is None and number < len(lines):
            number = 0
            for _ in reader(strict=True):
                number += 1
    except csv.Error:
        if limit is None:
            raise Invalid(
                f"row {number + 1}: a quotation mark is not closed, or a cell is over "
                f'{MAX_CELL_LENGTH:,} characters. Inside quotes, write " as "".'
            ) from None
    return rows


def write_text(
    header: Sequence[Cell], rows: Iterable[Sequence[Cell]], decimal: DecimalMark
) -> bytes:
    """Write CSV in which no text becomes a formula, whichever separator it is opened with."""
    separator = ";" if decimal == "," else ","
    inner_formula = _inner_formula(separator)

    def written(cell: Cell) -> str:
        if isinstance(cell, str):
            text = cell.replace("\0", "\ufffd")
            escape = "'" if isinstance(cell, Verbatim) or needs_escape(text) else ""
            return escape + inner_formula.sub(r"\1'", text)
        return text_of(cell).replace(".", decimal)

    output = io.StringIO()
    writer = csv.writer(output, delimiter=separator)
    writer.writerow(map(written, header))
    writer.writerows(map(written, row) for row in rows)
    text = output.getvalue()
    # Excel needs the byte-order mark to read UTF-8; other programs are happier without.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _inner_formula(separator: str, escape: str = "") -> re.Pattern[str]:
    """Match where a formula would start if the file were split by another separator.

    A spreadsheet splits by its locale's separator, and then disregards the quotes around a cell.
    """
    others = ";,\t\r\n".replace(separator, "")
    start = rf"""(?:['"]*+[{re.escape(FORMULA_STARTS)}]|['" ]*+[=@＝＠])"""
    return re.compile(f"([{others}]){escape}(?={start})")
