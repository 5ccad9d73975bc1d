"""A file's table: its rows, what each column holds, and what is wrong with it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from statistics import mode
from typing import Any

from app.domain.base import ParamValue
from app.domain.errors import Invalid, brief, nearest_hint
from app.exchange.cells import (
    Aliased,
    Cell,
    Column,
    Role,
    Row,
    check_size,
    column_letters,
    is_blank,
    normalized,
    text_of,
)
from app.exchange.headers import SCIKIT_LEARN, HeaderMatcher, header_key, holds_states, matched
from app.exchange.layout import find_header, footer_start, is_no_data, starts_with_units
from app.exchange.numbers import NumberFormat, has_int_and_float, value_key
from app.exchange.options import ReadingOptions
from app.exchange.reports import Diagnostics, FileColumn

_MAY_BE_SPLIT = (
    "has more cells than the header; put quotes around a number with a decimal comma, or remove "
    "the commas at the end of the row"
)
_TOO_WIDE = "lies beyond the last header; put quotes around a cell that holds the separator"
_TOO_NARROW = "fewer cells than the header; the last were taken as empty"
_HAS_DECIMAL_POINT = re.compile(r"-?\d*\.\d")
_SEPARATED = re.compile(r"[,;|\t]|  ")
_ONE_COLUMN = (
    "is the only column. Split it with a spreadsheet's Text to Columns, or separate the cells by "
    "commas, semicolons or tabs, with no quotes around a whole row."
)


class Table:
    """The table in a file, after the caller's renames, aliases and filter.

    `rows` are those below the header that line up with it. None is shorter than the header.
    A row is not taken for units or a total for holding one of the `choices`, such as `mean`.
    """

    def __init__(
        self,
        data: bytes,
        options: ReadingOptions,
        matcher: HeaderMatcher,
        choices: Iterable[ParamValue] = (),
    ) -> None:
        self._options, self._renames = options, options.columns or {}
        self._choices = {normalized(str(choice)) for choice in choices}
        self.diagnostics = Diagnostics()
        self.rows: list[Row] = []

        def recognise(headers: list[str]) -> int:
            found = {matcher.role_of(x)[:2] for x in _renamed(headers, self._renames) if x}
            return sum(role in ("parameter", "metric", "trial") for role, _ in found)

        self._sheet, self._sheet_names, self.header_row = find_header(data, options, recognise)
        originals, surplus = self._read_rows()
        self.headers = _renamed(originals, self._renames)
        matcher.detect_tool(self.headers)
        self.tool = matcher.tool
        self.columns = [
            Column(index, original, header, *matcher.role_of(header))
            for index, (original, header) in enumerate(zip(originals, self.headers, strict=True))
        ]
        for name in self._renames:
            self._find("columns", name)
        self._replace_aliases()
        self.filtered = self._filter()
        for column in self.columns:
            self._refine_role(column)
        self._resolve_duplicates()
        end = footer_start(self.rows, len(self.columns), self._choices)
        if numbers := ", ".join(str(row.number) for row in self.rows[end : end + 10]):
            self.diagnostics.warn(f"row {numbers}: taken for a footnote or a summary, and not read")
        self.rows = self.rows[:end]
        if self._may_all_be_split():
            surplus = {number: 1 for number, _ in self.rows}
        self.rows = [x for x in self.rows if self._lines_up(x, surplus.get(x.number, 0))]
        if self.tool is SCIKIT_LEARN and "params" in self.headers:
            self._restore_integers()

    def named(self, role: Role) -> dict[str, Column]:
        """Return the columns with that role, by name."""
        return {column.name or "": column for column in self.columns if column.role == role}

    def column_of(self, role: Role) -> Column | None:
        """Return the column with a role that only one has."""
        return next(iter(self.named(role).values()), None)

    def matching(self, pattern: str | None) -> list[Column]:
        """Return the columns with such a header that hold no declared name."""
        spare = (column for column in self.columns if column.role in ("metadata", "ignored"))
        return [column for column in spare if matched(pattern, column.header)]

    def cells(self, column: Column) -> list[Cell]:
        """Return the column's cell in each row."""
        return [cells[column.index] for _, cells in self.rows]

    def number_format(self, columns: Iterable[Column]) -> NumberFormat:
        """Return how the file writes numbers, as far as these columns show."""
        cells = chain.from_iterable(map(self.cells, columns))
        return NumberFormat(self._options, cells, self._sheet.separator)

    def warn_of_blocks(self) -> None:
        """Warn of a column that is named like a block, and is not read as one."""
        if not (self.column_of("block") or self.tool.block):
            for column in self.matching("blocks?|bloc"):
                self.diagnostics.warn(
                    f"column {brief(column.header)}: is kept as metadata. For the model to allow "
                    "for each block's offset, rename it to quantiler_block"
                )

    def require(self, role: Role, names: Iterable[str], advice: str = "") -> None:
        """Refuse a table that lacks a column for one of the names."""
        found = self.named(role)
        if missing := [name for name in names if name not in found]:
            if len(self.columns) == 1 and _SEPARATED.search(self.headers[0]):
                raise self.refusal(f"{brief(self.headers[0])} {_ONE_COLUMN}")
            spare = [column.label for column in self.named("metadata").values()]
            listed = ", ".join(f"the {role} {brief(name)}" for name in missing[:10])
            hint = nearest_hint(missing[0], spare) if spare else ""
            raise self.refusal(
                f"no column holds {listed}. Rename one with "
                f'`columns={{"header in the file": "name"}}`, or use `header_row`{advice}. {hint}'
            )

    def require_rows(self) -> None:
        """Refuse a table without a row that can be read."""
        if not self.rows:
            problems = self.diagnostics.summary()
            cause = (
                f"no row fits this header: {problems}" if problems else "no rows follow the header"
            )
            raise self.refusal(cause + ".")

    def refusal(self, cause: str) -> Invalid:
        """Return the error for a fault of the header, or of the table as a whole."""
        sheet = "" if self._sheet.name is None else f"sheet {brief(self._sheet.name)}, "
        detail = f"{sheet}row {self.header_row}: {cause.strip()}"
        if not all(column.original.isascii() for column in self.columns):
            detail += f" {self.encoding_warning}"
        return Invalid(detail.strip(), **self._layout())

    def report(self) -> dict[str, Any]:
        """Return the fields of a `FileReport`."""
        return self._layout() | self.diagnostics.reported()

    def _layout(self) -> dict[str, Any]:
        return {
            "sheet": self._sheet.name,
            "sheets": self._sheet_names,
            "header_row": self.header_row,
            "encoding": self._sheet.encoding,
            "tool": self.tool.name,
            "columns": [FileColumn(column=x.label, role=x.role, name=x.name) for x in self.columns],
        }

    def _read_rows(self) -> tuple[list[str], dict[int, int]]:
        """Return the headers, and by how many cells each row of an unusual width exceeds them."""
        every, warn = self._sheet.read(None), self.diagnostics.warn
        above = next((cells for number, cells in every if number == self.header_row - 1), [])
        self.above = [*map(text_of, above)]
        """The row before the header, in which design software says what each column is."""
        (_, header), *body = (row for row in every if row.number >= self.header_row)
        headers, width, count = [*map(text_of, header)], len(header), len(body) + 1
        # Every trial stores its metadata's keys, so long headers weigh as more cells.
        check_size(count, 0, count * max(width, sum(map(len, headers)) // 32), above=1)
        body = [row for row in body if not is_no_data(row.cells, header)]
        usual = mode(len(cells) for _, cells in body) if body else 0
        surplus = {number: len(cells) - width for number, cells in body if len(cells) != usual}
        for _, cells in body:
            cells += [None] * (width - len(cells))
        self.rows = body
        self.encoding_warning = self._encoding_warning(headers)
        warn(*filter(None, [self.encoding_warning]))
        if starts_with_units(body, headers, self._choices):
            warn(f"row {body.pop(0).number}: taken for units, and not read")
        if not body:
            warn(f"no rows follow the header in row {self.header_row}")
        return headers, surplus if self._sheet.separator else {}

    def _encoding_warning(self, headers: list[str]) -> str:
        """Warn if cp1252 was assumed, as nothing tells it from other Windows code pages."""
        if self._options.encoding or self._sheet.encoding != "cp1252":
            return ""
        texts = chain(headers, (cell for _, cells in self.rows for cell in cells))
        sample = next((x for x in texts if isinstance(x, str) and not x.isascii()), "")
        return sample and (
            f"The file is not Unicode, and was read as cp1252, which gives {brief(sample)}. If "
            "that is garbled, use `encoding`: cp1250 for Central European, cp1251 for Cyrillic."
        )

    def find(self, name: str) -> Column | None:
        """Return the column that an option names: by header, by meaning, or as `$C`."""
        for field in ("original", "header", "name"):
            if found := [x for x in self.columns if getattr(x, field) == name]:
                return found[0]
        found = [x for x in self.columns if f"${x.letters}" == name]
        for field in ("original", "header"):
            found += [x for x in self.columns if header_key(getattr(x, field)) == header_key(name)]
        return found[0] if found else None

    def _find(self, option: str, name: str) -> Column:
        if column := self.find(name):
            return column
        hint = nearest_hint(name, (column.original for column in self.columns if column.original))
        raise Invalid(f"`{option}`: the file has no column {brief(name)}. {hint}", **self._layout())

    def _replace_aliases(self) -> None:
        given = (self._options.values or {}).items()
        everywhere = {old: new for old, new in given if not isinstance(new, dict)}
        own = {self._find("values", name): new for name, new in given if isinstance(new, dict)}
        for column in self.columns if everywhere else own:
            aliases = (everywhere | own.get(column, {})).items()
            exactly = {old: Aliased(x) if isinstance(x, str) and x else x for old, x in aliases}
            by_key = {value_key(old): new for old, new in exactly.items()}
            for _, cells in self.rows:
                cell = cells[column.index]
                cells[column.index] = exactly.get(text_of(cell), by_key.get(value_key(cell), cell))

    def _filter(self) -> int:
        """Keep the rows that pass the filter, and return how many did not."""
        rows = self.rows
        for name, wanted in (self._options.filter or {}).items():
            column = self._find("filter", name)
            keys = set(map(value_key, wanted if isinstance(wanted, list) else [wanted]))
            rows = [row for row in rows if value_key(row.cells[column.index]) in keys]
            if self.rows and not rows:
                seen = dict.fromkeys(map(text_of, self.cells(column)[:1000]))
                raise Invalid(
                    f"`filter`: no row is left with {brief(wanted)} in {brief(name)}, "
                    f"which holds {brief(list(seen)[:12], 300)}"
                )
        left_out, self.rows = len(self.rows) - len(rows), rows
        return left_out

    def _refine_role(self, column: Column) -> None:
        """Correct what the header says of a column by its cells."""
        if column.header != column.original:
            column.rank = -1  # a renamed column wins over any other that claims its name
        elif not column.header:
            if f"${column.letters}" not in self._renames and not _is_padding(self.cells(column)):
                column.role, column.name, column.rank = "metadata", f"column {column.letters}", 1
        elif column.role == "state" and column.rank and not holds_states(self.cells(column)):
            column.role, column.name, column.rank = "metadata", column.header, 1
        elif column.role == "metadata" and matched(self.tool.block, column.header):
            # A design without blocks has all its runs in the first.
            blocks = set(map(value_key, self.cells(column)))
            if not blocks <= {1, "block 1", ""}:
                column.role, column.name = "block", None

    def _resolve_duplicates(self) -> None:
        """Make metadata of each column that claims what one of a lower rank holds."""
        claims: dict[tuple[Role, str | None], list[Column]] = defaultdict(list)
        for column in self.columns:
            if column.role != "ignored":
                claims[column.role, column.name].append(column)
        for (role, name), columns in claims.items():
            first, *others = sorted(columns, key=lambda column: column.rank)
            for other in others:
                is_tie = other.rank == first.rank and role != "metadata"
                if is_tie and self.cells(other) != self.cells(first):
                    raise self.refusal(
                        f"columns {first.letters} and {other.letters} both hold "
                        f"{brief(name or role)}. "
                        f'Leave one out with `columns={{"${other.letters}": null}}`.'
                    )
                is_taken = role == "metadata" or ("metadata", other.header) in claims
                suffix = f" ({other.letters})" if is_taken or len(others) > 1 else ""
                other.role, other.name = "metadata", other.header + suffix

    def _may_all_be_split(self) -> bool:
        """Whether a decimal comma in each row may have pushed its cells into an empty last column.

        Otherwise rows that all have more cells than the header merely end with a separator.
        """
        if self._sheet.separator != "," or self.columns[-1].role in ("parameter", "metric"):
            return False
        return all(
            len(cells) > len(self.columns)
            and _may_be_split(cells)
            and not any(_HAS_DECIMAL_POINT.match(text_of(cell)) for cell in cells)
            for _, cells in self.rows
        )

    def _lines_up(self, row: Row, surplus: int) -> bool:
        """Whether the row's cells stand under their headers. A decimal comma may have split one."""
        separator, diagnostics = self._sheet.separator, self.diagnostics
        outside = range(len(self.columns), len(row.cells))
        beyond = [index for index in outside if not is_blank(row.cells[index])]
        if beyond and separator:
            diagnostics.problem(row, Column(beyond[0], "", "", "ignored", None, 0), _TOO_WIDE)
        elif surplus > 0 and separator == "," and _may_be_split(row.cells):
            diagnostics.problem(row, None, _MAY_BE_SPLIT)
        elif surplus < 0:
            diagnostics.warn_row(row, _TOO_NARROW)
        elif beyond:
            diagnostics.warn_row(row, "cells to the right of the last header were not read")
        return not diagnostics.is_bad(row)

    def _restore_integers(self) -> None:
        """Tell `max_features` 1 from 1.0, which pandas writes alike, by the column `params`."""
        dicts = [*map(text_of, self.cells(self.columns[self.headers.index("params")]))]
        for index, header in enumerate(self.headers):
            if name := matched(self.tool.parameter, header):
                entry = re.compile(rf"'{re.escape(name)}': (?:np\.\w+\()?([0-9]+(?:\.0)?)[,)}}]")
                spelled = [found and found[1] for found in map(entry.search, dicts)]
                if has_int_and_float(spelled):
                    for (_, cells), text in zip(self.rows, spelled, strict=True):
                        cells[index] = text or cells[index]


def _renamed(headers: list[str], renames: dict[str, str | None]) -> list[str]:
    """Return the headers after the option `columns`; empty for a column that is left out."""
    if not renames:
        return headers
    # A name that fits one header exactly does not rename its other spellings too.
    exact = {header_key(old) for old in renames.keys() & headers}
    loose = {key: new for old, new in renames.items() if (key := header_key(old)) not in exact}
    return [
        renames.get(x, renames.get(f"${column_letters(index)}", loose.get(header_key(x), x))) or ""
        for index, x in enumerate(headers)
    ]


def _is_padding(cells: Sequence[Cell]) -> bool:
    """Whether a column is empty, or has the row numbers that pandas writes without a header."""
    texts = [text_of(cell) for cell in cells if not is_blank(cell)]
    return all(map(str.isdecimal, texts)) and len(set(texts)) == len(texts)


def _may_be_split(cells: Sequence[Cell]) -> bool:
    """Whether two neighbours look like the halves of `0,5`."""
    texts = [text_of(cell).lstrip("-") for cell in cells]
    return any(one.isdecimal() and other[:1].isdecimal() for one, other in pairwise(texts))
