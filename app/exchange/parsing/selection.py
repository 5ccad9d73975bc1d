"""The caller's renames, aliases and filter, applied to a table."""

from collections.abc import Callable, Hashable
from dataclasses import replace

from app.domain.errors import Invalid, brief, nearest_hint
from app.exchange.formats.cells import Cell, Mended, column_letters, loose, text_of
from app.exchange.options import ReadingOptions
from app.exchange.parsing.headers import Vocabulary, header_key
from app.exchange.parsing.numbers import readings
from app.exchange.parsing.table import Table


class Renamer:
    def __init__(self, options: ReadingOptions) -> None:
        self._exactly = options.columns or {}
        self._loosely = {header_key(old): new for old, new in self._exactly.items()}

    def __call__(self, headers: list[str]) -> list[str]:
        """The headers as renamed; empty for a column that is left out."""
        if not self._exactly:
            return headers
        present = set(headers)
        taken = {header_key(old) for old in self._exactly if old in present}
        return [self._renamed(index, old, taken) or "" for index, old in enumerate(headers)]

    def _renamed(self, index: int, header: str, taken: set[str]) -> str | None:
        for key in (header, f"${column_letters(index)}"):
            if key in self._exactly:
                return self._exactly[key]
        key = header_key(header)
        return header if key in taken else self._loosely.get(key, header)


def selected(table: Table, options: ReadingOptions, vocabulary: Vocabulary) -> Table:
    """The rows that pass the filter, with aliases replaced."""
    renamed = Renamer(options)(table.headers)
    known_as = [vocabulary.meaning(header).name or "" for header in renamed]
    letters = [f"${column_letters(index)}" for index in range(len(renamed))]

    def find(option: str, name: str) -> int:
        for names in (table.headers, renamed, known_as, letters):
            if name in names:
                return names.index(name)
        for names in (table.headers, renamed):
            if header_key(name) in (keys := [header_key(each) for each in names]):
                return keys.index(header_key(name))
        hint = nearest_hint(name, filter(None, table.headers))
        raise Invalid(f"`{option}`: the file has no column {brief(name)}. {hint}", **table.layout)

    for name in options.columns or ():
        find("columns", name)
    _replace_aliases(table, options, find)
    rows = table.rows
    for name, wanted in (options.filter or {}).items():
        index = find("filter", name)
        keys = {_key(each) for each in (wanted if isinstance(wanted, list) else [wanted])}
        rows = [row for row in rows if _key(row[1][index]) in keys]
        if table.rows and not rows:
            seen = dict.fromkeys(text_of(cells[index]) for _, cells in table.rows[:1000])
            raise Invalid(
                f"`filter`: no row is left with {brief(wanted)} in {brief(name)}, "
                f"which holds {brief(list(seen)[:12], 300)}"
            )
    return replace(table, rows=rows)


def _key(cell: Cell) -> Hashable:
    """Equal for `10`, `"10"` and `"10.0"`, and whatever the case and spacing."""
    text = text_of(cell)
    found = readings(text)
    return next(iter(found.values())) if found else loose(text)


def _replace_aliases(
    table: Table, options: ReadingOptions, find: Callable[[str, str], int]
) -> None:
    given = options.values or {}
    everywhere = {old: new for old, new in given.items() if not isinstance(new, dict)}
    by_column = {find("values", name): new for name, new in given.items() if isinstance(new, dict)}
    for index in range(len(table.headers)) if everywhere else by_column:
        aliases = everywhere | by_column.get(index, {})
        exactly = {old: _as_cell(new) for old, new in aliases.items()}
        loosely = {_key(old): new for old, new in exactly.items()}
        for _, cells in table.rows:
            cell = cells[index]
            text = text_of(cell)
            cells[index] = exactly[text] if text in exactly else loosely.get(_key(cell), cell)


def _as_cell(value: Cell) -> Cell:
    return Mended(value) if isinstance(value, str) and value else value
