"""Tables of descriptors: a row for each choice of a parameter, and many columns of numbers."""

from collections.abc import Sequence
from typing import Any

from app.domain.base import ParamValue, check_scalar, identity
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, TooLarge, brief, nearest_hint
from app.domain.limits import MAX_CHOICES, MAX_DESCRIPTOR_VALUES, MAX_NAME_LENGTH
from app.domain.parameters import CategoricalParameter
from app.domain.validation import parse
from app.exchange.cells import Cell, Column, is_blank, is_missing, normalized, text_of
from app.exchange.headers import HeaderMatcher
from app.exchange.layout import SUMMARIES
from app.exchange.names import identifies_a_compound, is_bookkeeping
from app.exchange.numbers import interpretations
from app.exchange.options import DescriptorOptions, DescriptorUpdateOptions, KeyedOptions
from app.exchange.profiles import Profile
from app.exchange.reports import AmbiguousCell, DescriptorTable, DescriptorUpdate, UnusedColumn
from app.exchange.table import Table
from app.exchange.values import Choices
from app.studies import update
from app.studies.context import StudyRef
from app.studies.transactions import reading
from app.studies.views import revision_of

Descriptors = dict[str, list[float | None]]
_SAMPLED = 200


def read_descriptors(data: bytes, options: DescriptorOptions) -> DescriptorTable:
    """Read a table of descriptors, for a study that is being drafted."""
    if options.choices:
        parse(CategoricalParameter, {"type": "categorical", "choices": options.choices})
    sheet = _Sheet(data, options, options.choices or ())
    return DescriptorTable(**sheet.fields(options.choices or sheet.unlisted, {}))


def update_descriptors(
    ref: StudyRef, data: bytes, options: DescriptorUpdateOptions
) -> DescriptorUpdate:
    """Merge a table of descriptors into those of a study's categorical parameter."""
    with reading(ref) as study:
        compiled, revision = study.compiled, revision_of(study.row)
    name, parameter = _categorical(compiled.definition, options.parameter)
    sheet = _Sheet(data, options, parameter.choices)
    added, had = sheet.unlisted if options.add_choices else [], parameter.descriptors or {}
    fields = sheet.fields([*parameter.choices, *added], {} if options.replace else had)
    descriptors = dict.fromkeys(had) | fields["descriptors"]  # in a patch, null removes
    patch = {"parameters": {name: {"choices": fields["choices"], "descriptors": descriptors}}}
    update.amend(ref, patch, if_revision=revision, dry_run=options.dry_run)
    return DescriptorUpdate(**fields, parameter=name, added=added, dry_run=options.dry_run)


def _categorical(definition: StudyDefinition, name: str | None) -> tuple[str, CategoricalParameter]:
    parameters = definition.parameters.items()
    found = {known: each for known, each in parameters if isinstance(each, CategoricalParameter)}
    if not found:
        raise Invalid("Only a categorical parameter has descriptors, and this study has none")
    if name is None and len(found) > 1:
        raise Invalid(f"Say in `parameter` which of {brief(list(found), 300)} the file describes")
    name = name or next(iter(found))
    if name not in found:
        hint = nearest_hint(name, found)
        raise Invalid(f"`parameter`: {brief(name)} is no categorical parameter. {hint}")
    return name, found[name]


class _Sheet:
    """A table of descriptors, with its rows matched to a parameter's choices."""

    def __init__(self, data: bytes, options: KeyedOptions, choices: Sequence[ParamValue]) -> None:
        keys = [options.key] if options.key else []
        self._table = table = Table(data, options, HeaderMatcher(keys, (), ()), choices)
        table.require_rows()
        table.require("parameter", keys)
        if len(table.rows) * len(table.columns) > 2 * MAX_DESCRIPTOR_VALUES:
            raise TooLarge(f"The file has more than {2 * MAX_DESCRIPTOR_VALUES:,} cells.")
        self._diagnostics, self._format = table.diagnostics, table.number_format(table.columns)
        self._choices, self._listed = Choices(choices), set(map(identity, choices))
        self._key = table.column_of("parameter") or max(table.columns, key=self._fit_as_key)
        self._indexes = self._rows_by_name()
        self.unlisted = [key[1] for key in self._indexes if key not in self._listed]
        """The names of the rows that are no choice."""

    def fields(self, choices: list[ParamValue], had: Descriptors) -> dict[str, Any]:
        """Return an answer with the file's values merged into `had`, those of the first choices."""
        if len(choices) > MAX_CHOICES:
            raise TooLarge(f"A parameter has at most {MAX_CHOICES:,} choices; filter the rows.")
        indexes = [self._indexes.get(identity(choice)) for choice in choices]
        if all(index is None for index in indexes):
            raise self._unmatched(choices)
        merged = {name: x + [None] * (len(choices) - len(x)) for name, x in had.items()}
        left_out, diagnostics = self._merge(merged, indexes), self._diagnostics
        missing = [choice for choice, at in zip(choices, indexes, strict=True) if at is None]
        rows = zip(choices, *merged.values(), strict=True)
        if bare := [choice for choice, *values in rows if set(values) <= {None}]:
            diagnostics.warn(f"{brief(bare, 300)}: these choices have no descriptors")
        chosen = set(map(identity, choices))
        if unlisted := [name for name in self.unlisted if identity(name) not in chosen]:
            advice = "; if one is a choice by another name, say so in `values`" if missing else ""
            diagnostics.warn(f"{brief(unlisted, 300)}: not among the choices{advice}")
        report = self._table.report()
        if diagnostics.bad_rows:
            raise Invalid(f"No descriptors were read: {diagnostics.summary()}.", **report)
        return report | {
            "key": self._key.label,
            "choices": choices,
            "descriptors": merged,
            "left_out": left_out,
            "missing": missing,
            "unlisted": unlisted,
        }

    def _fit_as_key(self, column: Column) -> tuple[int, int, bool]:
        """Rank a column by the choices that it holds, and then by its different texts."""
        cells = [cell for cell in self._table.cells(column)[:_SAMPLED] if not is_blank(cell)]
        texts = {text for text in map(text_of, cells) if not interpretations(text)}
        # Past the first few columns, a number that equals a choice does so by chance.
        names = {identity(self._name(x)) for x in cells} if texts or column.index < 3 else set()
        count = len(texts) if len(texts) * 2 > len(cells) else 0
        return len(names & self._listed), count, not identifies_a_compound(column.header)

    def _name(self, cell: Cell) -> ParamValue:
        try:
            return self._choices.read(cell, self._format)
        except ValueError:
            return str(text_of(cell))

    def _rows_by_name(self) -> dict[tuple[bool, ParamValue], int]:
        """Return the index of each row, by the identity of the choice that it names."""
        indexes: dict[tuple[bool, ParamValue], int] = {}
        key, rows, diagnostics = self._key, self._table.rows, self._diagnostics
        for index, row in enumerate(rows):
            if is_blank(cell := row.cells[key.index]):
                diagnostics.warn_row(row, f"no name in {brief(key.label)}, so not used")
                continue
            try:
                name = check_scalar(self._name(cell))
            except ValueError as error:
                diagnostics.problem(row, key, str(error))
                continue
            is_alone = sum(not is_blank(each) for each in row.cells) == 1
            is_aside = is_alone or normalized(str(name)) in SUMMARIES
            if is_aside and identity(name) not in self._listed:
                diagnostics.warn_row(row, "taken for a remark or a summary, and not for a choice")
            elif (first := rows[indexes.setdefault(identity(name), index)]).cells != row.cells:
                cause = f"is in row {first.number} too, with other values; keep only one"
                diagnostics.problem(row, key, cause)
        return indexes

    def _merge(self, merged: Descriptors, indexes: Sequence[int | None]) -> list[UnusedColumn]:
        """Add each column's values in those rows to `merged`, and return the columns left out."""
        left_out, spellings, taken = [], HeaderMatcher(list(merged), (), ()), set[str]()
        self._key.role, self._key.name = "key", None
        for column in (column for column in self._table.columns if column is not self._key):
            known = spellings.role_of(column.header)
            name = str(known.name if known.role == "parameter" else column.header)
            name += f" ({column.letters})" if name in taken else ""
            found = self._values(column, name, indexes)
            if not isinstance(found, str):
                old = merged.get(name, found)
                found = [x if x is not None else y for x, y in zip(found, old, strict=True)]
                if name in merged or len(set(found) - {None}) > 1:
                    merged[name], column.role, column.name = found, "descriptor", name
                    taken.add(name)
                    continue
                found = "never varies" if set(found) - {None} else "is empty"
            column.role, column.name = "ignored", None
            left_out.append(UnusedColumn(column=column.label, cause=found))
        if not taken and not self._diagnostics.bad_rows:
            raise self._table.refusal("no column holds numbers that differ between the choices.")
        return left_out

    def _values(
        self, column: Column, name: str, indexes: Sequence[int | None]
    ) -> list[float | None] | str:
        """Return a value for each of those rows, or why the column is no descriptor."""
        if column.role == "ignored":
            return "has no header"
        if len(name) > MAX_NAME_LENGTH:
            return f"has a header of more than {MAX_NAME_LENGTH} characters"
        if is_bookkeeping(name):
            return "is named like an id or a note"
        cells = self._table.cells(column)
        profile = Profile(self._format, "", cells)
        if any(isinstance(value, str) for value in profile.distinct):
            return "holds text" if not all(map(is_missing, cells)) else "is empty"
        for index in sorted(profile.unread.keys() & indexes):
            row, error = self._table.rows[index], profile.unread[index]
            if isinstance(error, AmbiguousCell):
                self._diagnostics.unreadable(row, column, error)
            else:
                self._diagnostics.warn(
                    f"row {row.number}, column {brief(name)}: {brief(cells[index])} is no number, "
                    "and was taken as unknown"
                )
        return [
            None if x is None or not profile.has(x) else float(profile.values[x]) for x in indexes
        ]

    def _unmatched(self, choices: Sequence[ParamValue]) -> Invalid:
        if any(identity(self._name(header)) in self._listed for header in self._table.headers):
            return self._table.refusal("holds the choices; give each a row, not a column.")
        return self._table.refusal(
            f"no row is named for any of the choices {brief(choices, 200)}; column "
            f"{brief(self._key.label)} holds {brief(self.unlisted, 200)}. Name the "
            "column in `key`, say in `values` which is which, or use `add_choices=true`."
        )
