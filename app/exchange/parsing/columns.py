"""Which column of a table is which parameter, metric or note."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from app.domain.errors import Invalid, brief, nearest_hint
from app.exchange.formats.cells import Cell, column_letters, is_blank, text_of
from app.exchange.options import ReadingOptions
from app.exchange.parsing.headers import Meaning, Vocabulary
from app.exchange.parsing.selection import Renamer, selected
from app.exchange.parsing.states import holds_states
from app.exchange.parsing.table import read_table
from app.exchange.reports import FileColumn, Role


def _is_padding(cells: list[Cell]) -> bool:
    """Empty, or the row numbers that pandas writes without a header."""
    texts = [text_of(cell) for cell in cells if not is_blank(cell)]
    return all(map(str.isdecimal, texts)) and len(set(texts)) == len(texts)


class Columns:
    """A file's table, after the caller's renames, aliases and filter."""

    def __init__(self, data: bytes, options: ReadingOptions, vocabulary: Vocabulary) -> None:
        rename, self._renames = Renamer(options), options.columns or {}

        def recognise(headers: list[str]) -> int:
            found = {vocabulary.meaning(header)[:2] for header in rename(headers) if header}
            return sum(role in ("parameter", "metric", "trial") for role, _ in found)

        whole = read_table(data, options, recognise)
        self.headers = rename(whole.headers)
        vocabulary = vocabulary.within(self.headers)
        self.tool = vocabulary.tool
        self.warnings = [doubt] if (doubt := whole.doubt) else []
        if not whole.rows:
            self.warnings.append(f"no rows follow the header in row {whole.header_row}")
        self.table = selected(whole, options, vocabulary)
        self.filtered = len(whole.rows) - len(self.table.rows)
        self.meanings = [self._meaning(index, vocabulary) for index in range(len(self.headers))]
        self._settle_rivals()

    def named(self, role: Role) -> dict[str, int]:
        """The place of each column with that role."""
        return {each.name or "": i for i, each in enumerate(self.meanings) if each.role == role}

    def place(self, role: Role) -> int | None:
        return next(iter(self.named(role).values()), None)

    def cells(self, index: int) -> list[Cell]:
        return [cells[index] for _, cells in self.table.rows]

    @property
    def layout(self) -> dict[str, Any]:
        """How the file was read, as an answer's fields."""
        described = [
            FileColumn(column=self.table.label(index), role=each.role, name=each.name)
            for index, each in enumerate(self.meanings)
        ]
        return self.table.layout | {"tool": self.tool.name, "columns": described}

    def require(self, wanted: Sequence[tuple[Role, str]], advice: str = "") -> None:
        found = {each[:2] for each in self.meanings}
        if missing := [each for each in wanted if each not in found]:
            spare = [self.table.label(index) for index in self.named("metadata").values()]
            listed = ", ".join(f"the {role} {brief(name)}" for role, name in missing[:10])
            hint = nearest_hint(missing[0][1], spare) if spare else ""
            raise self.refusal(
                f"no column holds {listed}. Rename one with "
                f'`columns={{"header in the file": "name"}}`, or use `header_row`{advice}. {hint}'
            )

    def refusal(self, cause: str) -> Invalid:
        table = self.table
        sheet = "" if table.sheet.name is None else f"sheet {brief(table.sheet.name)}, "
        detail = f"{sheet}row {table.header_row}: {cause.strip()} {table.doubt or ''}"
        return Invalid(detail.strip(), **self.layout)

    def _meaning(self, index: int, vocabulary: Vocabulary) -> Meaning:
        header, original = self.headers[index], self.table.headers[index]
        meaning = vocabulary.meaning(header)
        is_dropped = f"${column_letters(index)}" in self._renames
        if not (original or header or is_dropped) and not _is_padding(self.cells(index)):
            return Meaning("metadata", f"column {column_letters(index)}", 1)
        if header != original:
            return meaning._replace(doubt=-1)
        if meaning.role == "state" and meaning.doubt and not holds_states(self.cells(index)):
            return Meaning("metadata", header, 1)
        return meaning

    def _settle_rivals(self) -> None:
        claims: dict[tuple[Role, str | None], list[int]] = defaultdict(list)
        for index, meaning in enumerate(self.meanings):
            if meaning.role != "ignored":
                claims[meaning.role, meaning.name].append(index)
        for (role, name), places in claims.items():
            first, *others = sorted(places, key=lambda index: self.meanings[index].doubt)
            for other in others:
                is_tie = self.meanings[other].doubt == self.meanings[first].doubt
                if is_tie and role != "metadata" and self.cells(other) != self.cells(first):
                    one, two = column_letters(first), column_letters(other)
                    raise self.refusal(
                        f"columns {one} and {two} both hold {brief(name or role)}. "
                        f'Leave one out with `columns={{"${two}": null}}`.'
                    )
                header = self.headers[other]
                is_taken = role == "metadata" or ("metadata", header) in claims or len(others) > 1
                key = f"{header} ({column_letters(other)})" if is_taken else header
                self.meanings[other] = Meaning("metadata", key)
