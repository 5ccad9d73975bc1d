"""Which column of a table is which parameter, metric or note."""

from collections import defaultdict

from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, brief, nearest_hint
from app.exchange.formats.cells import Cell, column_letters, is_blank, text_of
from app.exchange.options import ReadingOptions
from app.exchange.parsing.headers import GOAL_BY_PLACE, PARAMETER_PREFIX, Meaning, Vocabulary
from app.exchange.parsing.selection import Renamer
from app.exchange.parsing.states import holds_states
from app.exchange.parsing.table import Table
from app.exchange.reports import FileColumn, Role


def _is_padding(cells: list[Cell]) -> bool:
    """Empty, or the row numbers that pandas writes without a header."""
    texts = [text_of(cell) for cell in cells if not is_blank(cell)]
    return all(map(str.isdecimal, texts)) and len(set(texts)) == len(texts)


class Columns:
    def __init__(self, table: Table, options: ReadingOptions, vocabulary: Vocabulary) -> None:
        self._table, self._renames = table, options.columns or {}
        self.headers = Renamer(options)(table.headers)
        self.meanings = [self._meaning(index, vocabulary) for index in range(len(self.headers))]
        self._settle_rivals()

    def named(self, role: Role) -> dict[str, int]:
        """The place of each column with that role."""
        return {each.name or "": i for i, each in enumerate(self.meanings) if each.role == role}

    def place(self, role: Role) -> int | None:
        return next(iter(self.named(role).values()), None)

    def cells(self, index: int) -> list[Cell]:
        return [cells[index] for _, cells in self._table.rows]

    def described(self) -> list[FileColumn]:
        return [
            FileColumn(column=self._table.label(index), role=each.role, name=each.name)
            for index, each in enumerate(self.meanings)
        ]

    def check_complete(self, definition: StudyDefinition, *, needs_results: bool) -> None:
        """Rows that name their trial need not repeat its parameters."""
        parameters, metrics = self.named("parameter"), self.named("metric")
        missing = [
            ("parameter", name)
            for name, parameter in definition.parameters.items()
            if name not in parameters and not parameter.when and self.place("trial") is None
        ]
        if needs_results:
            missing += [("metric", name) for name in definition.outcomes if name not in metrics]
        if missing:
            spare = [self._table.label(index) for index in self.named("metadata").values()]
            listed = ", ".join(f"the {role} {brief(name)}" for role, name in missing[:10])
            raise self._refusal(
                f"no column holds {listed}. Rename one with columns, as in "
                f'{{"header in the file": "name"}}, or give header_row. '
                f"{nearest_hint(missing[0][1], spare) if spare else ''}".strip()
            )

    def warnings(self) -> list[str]:
        return [
            f"column {brief(header)}: is not in the study's definition, so it became metadata"
            for header, meaning in zip(self.headers, self.meanings, strict=True)
            if meaning.role == "metadata"
            and (PARAMETER_PREFIX.fullmatch(header) or GOAL_BY_PLACE.fullmatch(header))
        ]

    def _meaning(self, index: int, vocabulary: Vocabulary) -> Meaning:
        header, original = self.headers[index], self._table.headers[index]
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
                    raise self._refusal(
                        f"columns {one} and {two} both hold {brief(name or role)}. "
                        f'Leave one out with columns, as in {{"${two}": null}}.'
                    )
                header = self.headers[other]
                is_taken = role == "metadata" or ("metadata", header) in claims or len(others) > 1
                key = f"{header} ({column_letters(other)})" if is_taken else header
                self.meanings[other] = Meaning("metadata", key)

    def _refusal(self, cause: str) -> Invalid:
        table = self._table
        sheet = "" if table.sheet.name is None else f"sheet {brief(table.sheet.name)}, "
        return Invalid(
            f"{sheet}row {table.header_row}: {cause}", columns=self.described(), **table.layout
        )
