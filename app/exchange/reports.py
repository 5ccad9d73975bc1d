"""What a caller is told about a file."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from app.domain.base import Scalar
from app.domain.errors import brief
from app.domain.trials import TrialState
from app.exchange.options import Mark

Role = Literal[
    "parameter",
    "metric",
    "metadata",
    "trial",
    "study",
    "state",
    "reason",
    "excluded",
    "ignored",
    "key",
    "descriptor",
]
Mend = Literal["values", "decimal", "percent", "partial", "overwrite"]


class _Report(BaseModel):
    model_config = ConfigDict(
        use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class FileColumn(_Report):
    column: str
    """The header, or the column's letter where it has none."""
    role: Role
    name: str | None
    """The parameter, the metric or the metadata's key."""


class FileProblem(_Report):
    row: int
    """As a spreadsheet numbers it, from 1."""
    column: str | None
    value: str | None
    cause: str
    mend: Mend | None
    """The option that would settle it."""

    def __str__(self) -> str:
        column = "" if self.column is None else f", column {brief(self.column)}"
        value = "" if self.value is None else f"{brief(self.value)} "
        return f"row {self.row}{column}: {value}{self.cause}"


class FileReport(_Report):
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
    row: int
    action: Literal["add", "update"]
    number: int
    state: TrialState
    params: dict[str, Scalar]
    metrics: dict[str, float]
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
    decimal: Mark | None
    """The decimal mark, where numbers written as text showed one."""
    preview: list[PreviewRow] = []
    """The first twenty trials that were added or updated."""
    points: list[dict[str, Scalar]] = []
    """The first twenty points that were added to the catalogue."""
    catalogue_size: int | None = None
    """How many points the catalogue then has; null for an import of trials."""


class Draft(FileReport):
    definition: dict[str, Any]
    """For `POST /studies`, once checked and any null goal is filled in."""
    rows: int


class UnusedColumn(_Report):
    column: str
    cause: str


class DescriptorTable(FileReport):
    key: str
    """The column that names the choices."""
    choices: list[Scalar]
    descriptors: dict[str, list[float | None]]
    """With `choices`, as a categorical parameter takes them."""
    left_out: list[UnusedColumn]
    missing: list[Scalar]
    """Choices that the file has no row for."""
    unlisted: list[Scalar]
    """The names of rows that are no choice, and were not used."""


class DescriptorUpdate(DescriptorTable):
    """`choices` and `descriptors` are all that the parameter then has."""

    parameter: str
    added: list[Scalar]
    """New choices."""
    dry_run: bool
