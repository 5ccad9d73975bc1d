"""What a caller is told about a file."""

from collections import Counter
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from app.domain.base import Value
from app.domain.errors import brief
from app.domain.metrics import Side
from app.domain.trials import TrialState
from app.exchange.cells import Column, Role, Row, is_blank, text_of
from app.exchange.options import DecimalMark, DraftRole

FixOption = Literal["values", "decimal", "percent", "partial", "overwrite", "unusual_scale"]


class _Report(BaseModel):
    model_config = ConfigDict(
        use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class FileColumn(_Report):
    """How a column was read."""

    column: str
    """The header, or the column's letter where it has none."""
    role: Role
    name: str | None
    """The parameter, the metric or the metadata's key."""


class FileProblem(_Report):
    """A cell or a row that cannot be imported."""

    row: int
    """As a spreadsheet numbers it, from 1."""
    column: str | None
    value: str | None
    cause: str
    mend: FixOption | None
    """The option that would settle it."""

    def __str__(self) -> str:
        column = "" if self.column is None else f", column {brief(self.column)}"
        value = "" if self.value is None else f"{brief(self.value)} "
        return f"row {self.row}{column}: {value}{self.cause}"


class FileReport(_Report):
    """How a file was read."""

    sheet: str | None
    """The sheet that was read; null for CSV."""
    sheets: list[str]
    header_row: int
    encoding: str | None
    """Null for a workbook."""
    tool: str | None
    """The program that wrote the table, if it is one whose columns and states are known."""
    columns: list[FileColumn]
    problems: list[FileProblem]
    """The first thousand."""
    problem_count: int
    warnings: list[str]
    """What was guessed, and what was left out."""


class PreviewRow(_Report):
    """A trial as a row leaves it."""

    row: int
    action: Literal["add", "update"]
    number: int
    state: TrialState
    params: dict[str, Value]
    metrics: dict[str, bool | float]
    sem: dict[str, float]
    censored: dict[str, Side]
    block: str | None
    missing: list[str]
    """The declared metrics that a partial result lacks."""
    metadata: dict[str, Any]


class ImportReport(FileReport):
    """A refusal carries these fields too, as far as reading got."""

    imported: int
    """`added` and `updated` together. In a dry run, all counts are what would happen."""
    added: int
    """New trials, or new points of the catalogue."""
    updated: int = 0
    """Trials that a row completed or changed."""
    partial: int = 0
    """Trials, among the added and updated, that lack some metrics."""
    unchanged: int
    """Rows that the study already has."""
    without_result: int = 0
    """Rows left alone for lack of a result."""
    filtered: int
    """Rows that `filter` left out."""
    skipped: int
    """Rows with problems."""
    dry_run: bool
    decimal: DecimalMark | None
    """The decimal mark, where numbers written as text showed one."""
    preview: list[PreviewRow] = []
    """The first twenty trials that were added or updated."""
    points: list[dict[str, Value]] = []
    """The first twenty points that were added to the catalogue."""
    catalogue_size: int | None = None
    """How many points the catalogue then has; null for an import of trials."""


class Question(_Report):
    """A column whose role is in doubt. The option `roles` answers it."""

    column: str
    role: DraftRole
    """What this draft took it for."""
    roles: list[DraftRole]
    """What it may be, the likeliest first."""
    text: str
    """The question, which is among the `warnings` too."""


class Draft(FileReport):
    """A definition that was drafted from a file."""

    definition: dict[str, Any]
    """For `POST /studies`, once checked and any null goal is filled in."""
    rows: int
    questions: list[Question]


class UnusedColumn(_Report):
    """A column that is no descriptor."""

    column: str
    cause: str


class DescriptorTable(FileReport):
    """The descriptors in a file."""

    key: str
    """The column that names the choices."""
    choices: list[Value]
    descriptors: dict[str, list[float | None]]
    """With `choices`, as a categorical parameter takes them."""
    left_out: list[UnusedColumn]
    missing: list[Value]
    """Choices that the file has no row for."""
    unlisted: list[Value]
    """The names of rows that are no choice, and were not used."""


class DescriptorUpdate(DescriptorTable):
    """`choices` and `descriptors` are all that the parameter then has."""

    parameter: str
    added: list[Value]
    """New choices."""
    dry_run: bool


_PROBLEMS_KEPT = 1_000
_WARNINGS_KEPT = 100
_ROWS_NAMED = 10
_PROBLEMS_IN_DETAIL = 5


class AmbiguousCell(ValueError):
    """A cell with two interpretations, between which an option decides."""

    def __init__(self, cause: str, option: FixOption, likely: float) -> None:
        super().__init__(cause)
        self.option, self.likely = option, likely


class Diagnostics:
    """A file's problems and warnings, gathered so that one answer lists them all."""

    def __init__(self) -> None:
        self.mends: Counter[FixOption | None] = Counter()
        """The number of problems, by the option that would settle them."""
        self.bad_rows: set[int] = set()
        self.left_out: Counter[str] = Counter()
        self._problems: list[FileProblem] = []
        self._warnings: list[str] = []
        self._warning_count = 0
        self._rows: dict[str, list[int]] = {}

    def problem(
        self, row: Row, column: Column | None, cause: str, mend: FixOption | None = None
    ) -> None:
        """Add a problem of one cell, or without a column of the whole row."""
        self.mends[mend] += 1
        self.bad_rows.add(row.number)
        if len(self._problems) < _PROBLEMS_KEPT:
            label, cell = (column.label, row.cells[column.index]) if column else (None, None)
            value = None if is_blank(cell) else text_of(cell)[:200]
            self._problems.append(
                FileProblem(row=row.number, column=label, value=value, cause=cause, mend=mend)
            )

    def unreadable(self, row: Row, column: Column, error: ValueError) -> None:
        """Add the problem of a cell whose reader raised that error."""
        mend = error.option if isinstance(error, AmbiguousCell) else "values"
        self.problem(row, column, str(error), mend)

    def is_bad(self, row: Row) -> bool:
        """Whether the row has a problem."""
        return row.number in self.bad_rows

    def warn(self, *warnings: str) -> None:
        """Add warnings."""
        self._warning_count += len(warnings)
        self._warnings += warnings[: _WARNINGS_KEPT - len(self._warnings)]

    def warn_row(self, row: Row, remark: str) -> None:
        """Add a warning that many rows may share."""
        self._rows.setdefault(remark, []).append(row.number)

    def skip_row(
        self, row: Row, count: Literal["unchanged", "without_result"], remark: str | None = None
    ) -> None:
        """Count a row that is left out."""
        self.left_out[count] += 1
        if remark:
            self.warn_row(row, remark)

    def reported(self) -> dict[str, Any]:
        """Return them as an answer's fields."""
        shared = [f"{_listed(sorted(rows))}: {remark}" for remark, rows in self._rows.items()]
        rest = self._warning_count - len(self._warnings)
        return {
            "problems": sorted(self._problems, key=lambda problem: problem.row),
            "problem_count": self.mends.total(),
            "warnings": shared + self._warnings + ([f"and {rest} more"] if rest else []),
        }

    def summary(self) -> str:
        """Return the first few problems, for a refusal."""
        first = self.reported()["problems"][:_PROBLEMS_IN_DETAIL]
        rest = self.mends.total() - len(first)
        listed = "; ".join(str(each).rstrip(".") for each in first)
        return listed + (f"; and {rest} more" if rest else "")


def _listed(rows: list[int]) -> str:
    rest = len(rows) - _ROWS_NAMED
    named = ", ".join(map(str, rows[:_ROWS_NAMED])) + (f" and {rest} more" if rest > 0 else "")
    return f"row {named}" if len(rows) == 1 else f"rows {named}"
