"""A study as a file to download: a sheet of its trials, or the JSON export."""

from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cache
from typing import Any, Literal, NamedTuple, cast

from app.domain.errors import TooLarge
from app.domain.parameters import ListedParameter
from app.domain.trials import TrialState
from app.domain.written import written_text
from app.exchange import xlsx_writer
from app.exchange.backup import write_backup
from app.exchange.cells import Cell, Role
from app.exchange.delimited import write_text
from app.exchange.headers import SHOWN, STUDY, TRIAL, HeaderMatcher
from app.exchange.options import DecimalMark
from app.exchange.values import Choices, metadata_cell
from app.storage import archive
from app.storage.rows import StudyRow, TrialRow
from app.studies.context import StudyContext, StudyRef
from app.studies.transactions import reading

DataFormat = Literal["csv", "xlsx", "json"]
Format = Literal[DataFormat, "html"]
MEDIA_TYPES: dict[Format, str] = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": xlsx_writer.MEDIA_TYPE,
    "json": "application/json",
    "html": "text/html; charset=utf-8",
}
_MAX_EXTRA_COLUMNS = 200
_OPTIONAL = [f"quantiler_{name}" for name in ("block", "excluded", "more", "reason", *SHOWN)]


class File(NamedTuple):
    """A file to download."""

    name: str
    """Only letters, digits, `.`, `_` and `-`, as in a study's name: safe in a header."""
    content: bytes


def file_stem(study: StudyRow) -> str:
    """Return the study's name, less a leading dot or dash: a hidden file, or an option."""
    return (study.name or "").lstrip(".-") or study.id


def export(
    ref: StudyRef, kind: DataFormat, states: Collection[TrialState], decimal: DecimalMark
) -> File:
    """Write the trials in those states as a sheet, or the whole study as JSON."""
    with reading(ref, snapshot=True) as study:
        name = "-".join([file_stem(study.row), *sorted(set(states))]) + "." + kind
        if kind == "json":
            return File(name, write_backup(study, ref.grant))
        trials = archive.in_states(study.connection, study.key, states)
        header, rows = _sheet(study, trials, decimal if kind == "csv" else ".")
    cells = ([*map(row.get, header)] for row in rows)
    if kind == "csv":
        return File(name, write_text(header, cells, decimal))
    if len(rows) >= xlsx_writer.MAX_SHEET_ROWS:
        raise TooLarge("format: these trials are more than an xlsx sheet holds; use csv or json")
    return File(name, xlsx_writer.write_workbook(header, cells))


def _sheet(
    study: StudyContext, trials: Iterable[TrialRow], decimal: DecimalMark
) -> tuple[list[str], list[dict[str, Cell]]]:
    """Return the header, and each trial's cells by header, as an import reads them back."""
    definition, matcher = study.definition, HeaderMatcher.of(study.definition)
    header_of, declared = cache(matcher.header), definition.outcomes
    listed = {k: x for k, x in definition.parameters.items() if isinstance(x, ListedParameter)}
    choices = {name: Choices(parameter.options) for name, parameter in listed.items()}
    state = "state" if matcher.role_of("state").role == "state" else "quantiler_state"
    # Where that header would be misread, a standard error follows a ± instead.
    errors = {x: f"{x} sem" for x in declared if matcher.role_of(f"{x} sem")[:2] == ("sem", x)}
    extra: dict[tuple[Role, str], str] = {}  # undeclared metrics and metadata, as they appear

    def cells_of(trial: TrialRow) -> dict[str, Cell]:
        row: dict[str, Cell] = {TRIAL: trial.number, state: str(trial.state), STUDY: study.row.id}
        for name, value in trial.params.items():
            cell = choices[name].cell(value) if name in choices else cast(Cell, value)
            row[header_of("parameter", name)] = cell
        others: dict[tuple[Role, str], Any] = {}
        for name, number in (trial.metrics or {}).items():
            sem, side = (trial.sem or {}).get(name), (trial.censored or {}).get(name)
            if sem is not None and name in errors:
                row[errors[name]], sem = sem, None
            cell = number
            if name in definition.binary_metrics:
                cell = "pass" if number else "fail"
            elif side or sem is not None:
                cell = written_text(number, sem, side).replace(".", decimal)
            if name in declared:
                row[header_of("metric", name)] = cell
            else:
                others["metric", name] = cell
        others |= {("metadata", name): x for name, x in (trial.metadata or {}).items()}
        overflow: dict[str, dict[str, Any]] = {}
        for (role, name), value in others.items():
            if (role, name) in extra or len(extra) < _MAX_EXTRA_COLUMNS:
                row[extra.setdefault((role, name), header_of(role, name))] = metadata_cell(value)
            else:
                overflow.setdefault(role, {})[name] = value
        return row | {key: x for key, x in _own_cells(trial, overflow).items() if x is not None}

    rows = [*map(cells_of, trials)]
    used = set[str]().union(*rows)
    header = [TRIAL, *(header_of("parameter", name) for name in definition.parameters)]
    for name in declared:
        header += [header_of("metric", name), *used.intersection([errors.get(name)])]
    return [*header, state, *extra.values(), *filter(used.__contains__, _OPTIONAL), STUDY], rows


def _own_cells(trial: TrialRow, overflow: dict[str, Any]) -> dict[str, Cell]:
    started, finished = trial.started_at, trial.finished_at
    duration = (finished - started).total_seconds() if started and finished else None
    return {
        "quantiler_block": trial.block,
        "quantiler_excluded": trial.excluded or None,
        "quantiler_more": metadata_cell(overflow) if overflow else None,
        "quantiler_reason": metadata_cell(trial.reason) if trial.reason else None,
        "quantiler_unconfirmed": ", ".join(trial.unconfirmed or ()) or None,
        "quantiler_rule": trial.rule,
        "quantiler_created_at": _time_cell(trial.created_at),
        "quantiler_started_at": _time_cell(started),
        "quantiler_finished_at": _time_cell(finished),
        "quantiler_duration": duration,
        "quantiler_cost": trial.cost,
    }


def _time_cell(time: datetime | None) -> Cell:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z") if time else None
