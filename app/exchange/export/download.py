"""A study as a file to download."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from app.domain.errors import Invalid, TooLarge
from app.domain.trials import TrialState
from app.exchange.backup.writing import write_backup
from app.exchange.export.sheet import TrialSheet
from app.exchange.formats import xlsx_writer
from app.exchange.formats.csv import write_text
from app.exchange.options import Mark
from app.studies import archive
from app.studies.context import StudyRef
from app.studies.transactions import reading

Format = Literal["csv", "xlsx", "json"]
MEDIA_TYPES: dict[Format, str] = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": xlsx_writer.MEDIA_TYPE,
    "json": "application/json",
}


class File(NamedTuple):
    name: str
    """Only letters, digits, `.`, `_` and `-`, as in a study's name: safe in a header."""
    content: bytes


def export(ref: StudyRef, kind: Format, states: Collection[TrialState], decimal: Mark) -> File:
    if kind == "json" and states:
        raise Invalid("state: goes with csv and xlsx; the JSON export is always the whole study")
    with reading(ref, snapshot=True) as study:
        # A leading dot would hide the file, and a leading dash reads as an option.
        stem = (study.row.name or "").lstrip(".-") or study.row.id
        name = "-".join([stem, *sorted(set(states))]) + "." + kind
        if kind == "json":
            return File(name, write_backup(study, ref.grant))
        sheet = TrialSheet(study.row.id, study.definition, archive.trials_in(study, states))
    if kind == "csv":
        return File(name, write_text(sheet.header, sheet.rows(), decimal))
    if len(sheet) >= xlsx_writer.MAX_SHEET_ROWS:
        raise TooLarge("format: these trials are more than an xlsx sheet holds; use csv or json")
    return File(name, xlsx_writer.write_workbook(sheet.header, sheet.rows()))
