"""A table's rows, read against a study's definition."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise

from app.domain.base import JsonScalar, Params
from app.domain.definition import StudyDefinition
from app.domain.errors import brief
from app.domain.parameters import RangeParameter, is_numeric
from app.domain.trials import TrialState
from app.exchange.formats.cells import Cell, is_blank, loose, means_nothing, text_of
from app.exchange.options import ReadingOptions
from app.exchange.parsing.columns import Columns
from app.exchange.parsing.findings import Findings
from app.exchange.parsing.numbers import Notation, readings
from app.exchange.parsing.states import state_in
from app.exchange.parsing.table import Table
from app.exchange.parsing.values import NumberColumn, ParameterColumn, note_in


@dataclass(slots=True)
class Record:
    """What a row says, apart from its parameters, whose reading depends on what it is for."""

    row: int
    cells: list[Cell]
    number: int | None = None
    """The trial of this study that the row is about."""
    is_vouched_for: bool = False
    """The row names this study."""
    is_exported: bool = False
    state: TrialState | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    reason: str | None = None
    excluded: bool = False


class RecordReader:
    def __init__(
        self,
        table: Table,
        columns: Columns,
        definition: StudyDefinition,
        options: ReadingOptions,
        usual: Mapping[str, Sequence[float]],
    ) -> None:
        self.table, self.definition, self.findings = table, definition, Findings()
        self.parameter_places, self.metric_places = (
            columns.named("parameter"),
            columns.named("metric"),
        )
        self.note_places = columns.named("metadata")
        self.trial_place, self.state_place = columns.place("trial"), columns.place("state")
        self._study, self._reason = columns.place("study"), columns.place("reason")
        self._excluded = columns.place("excluded")
        numeric = [
            index
            for name, index in self.parameter_places.items()
            if is_numeric(definition.parameters[name])
        ]
        cells = chain.from_iterable(map(columns.cells, [*numeric, *self.metric_places.values()]))
        self.notation = Notation(options.decimal, cells, table.sheet.separator)
        self.parameters = {
            name: ParameterColumn(
                definition.parameters[name], columns.cells(index), self.notation, options.percent
            )
            for name, index in self.parameter_places.items()
        }
        self._metrics = {
            name: NumberColumn(
                columns.cells(i), self.notation, options.percent, usual.get(name, ())
            )
            for name, i in self.metric_places.items()
        }
        ranges = ((name, each.numbers) for name, each in self.parameters.items())
        for name, column in chain(ranges, self._metrics.items()):
            if column and column.has_percentages and options.percent is None:
                self.findings.warn(
                    f"{brief(name)}: percentages were read as fractions, 62% as 0.62"
                )

    def problem(self, record: Record, index: int | None, cause: str) -> None:
        if index is None:
            self.findings.problem(record.row, None, None, cause)
        else:
            self.findings.problem(record.row, self.table.label(index), record.cells[index], cause)

    def records(self, study_id: str) -> Iterator[Record]:
        width = len(self.table.headers)
        for row, cells in self.table.rows:
            record = Record(row, cells)
            beyond = [index for index in range(width, len(cells)) if not is_blank(cells[index])]
            if beyond and self.table.sheet.separator:
                self.problem(record, beyond[0], _TOO_WIDE)
                continue
            surplus = self.table.uneven.get(row, 0)
            if surplus > 0 and self.table.sheet.separator == "," and _may_be_split(cells):
                self.problem(record, None, _MAY_BE_SPLIT)
                continue
            if surplus < 0:
                self.findings.note(row, "fewer cells than the header; the last were taken as empty")
            if beyond:
                self.findings.note(row, "cells to the right of the last header were not read")
            self._read_origin(record, study_id)
            self._read_result(record)
            yield record

    def point(self, record: Record) -> tuple[Params, list[str]]:
        """The active parameters' values, and the names of those that have none."""
        point: Params = {}
        missing = []
        for name in self.definition.evaluation_order:
            parameter, index = self.definition.parameters[name], self.parameter_places.get(name)
            cell = None if index is None else record.cells[index]
            if not parameter.is_active(point):
                if not means_nothing(cell):
                    self.findings.note(record.row, f"{brief(name)} is inactive, so it was left out")
            elif index is None or (isinstance(parameter, RangeParameter) and means_nothing(cell)):
                missing.append(name)
            else:
                try:
                    point[name] = self.parameters[name].read(cell)
                except ValueError as error:
                    if is_blank(cell):
                        missing.append(name)
                    else:
                        self.problem(record, index, str(error))
        return point, missing

    def notes(self, record: Record) -> dict[str, JsonScalar]:
        return {
            name: note_in(record.cells[index], self.notation)
            for name, index in self.note_places.items()
            if not is_blank(record.cells[index])
        }

    def has_all_metrics(self, record: Record, state: TrialState) -> bool:
        required = {
            TrialState.COMPLETED: self.definition.outcomes,
            TrialState.STOPPED: self.definition.goals,
        }.get(state, {})
        missing = [name for name in required if name not in record.metrics]
        for name in missing:
            cause = f"is no result, and a {state} trial needs its {brief(name)}"
            self.problem(record, self.metric_places.get(name), cause)
        return not missing

    def _read_origin(self, record: Record, study_id: str) -> None:
        named = "" if self._study is None else loose(text_of(record.cells[self._study]))
        record.is_vouched_for, record.is_exported = named == study_id, bool(named)
        if self.trial_place is None or means_nothing(cell := record.cells[self.trial_place]):
            return
        if named and named != study_id:
            self.findings.note(record.row, "exported from another study, so read as history")
            return
        number = min(readings(text_of(cell)).values(), default=-1)
        if 0 <= number < 2**53 and number == int(number):
            record.number = int(number)
        else:
            self.problem(record, self.trial_place, "is not a trial's number")

    def _read_result(self, record: Record) -> None:
        cells = record.cells
        if self.state_place is not None and not means_nothing(cells[self.state_place]):
            record.state = state_in(cells[self.state_place])
            if record.state is None:
                self.problem(record, self.state_place, _UNKNOWN_STATE)
        for name, index in self.metric_places.items():
            if not means_nothing(cells[index]):
                try:
                    record.metrics[name] = float(self._metrics[name].read(cells[index]))
                except ValueError as error:
                    if state_in(cells[index]) == TrialState.FAILED:
                        record.state = TrialState.FAILED
                    elif record.state != TrialState.FAILED:
                        self.problem(record, index, str(error))
        if self._reason is not None:
            record.reason = str(text_of(cells[self._reason])) or None
        if self._excluded is not None:
            record.excluded = loose(text_of(cells[self._excluded])) not in _NOT_EXCLUDED


def _may_be_split(cells: list[Cell]) -> bool:
    """Whether two neighbours look like the halves of `0,5`."""
    texts = [text_of(cell).lstrip("-") for cell in cells]
    return any(one.isdecimal() and other[:1].isdecimal() for one, other in pairwise(texts))


_MAY_BE_SPLIT = "has more cells than the header; put quotes around a number with a decimal comma"
_TOO_WIDE = "lies beyond the last header; put quotes around a cell that holds the separator"
_UNKNOWN_STATE = "is no known state; say in values whether it is completed, failed or cancelled"
_NOT_EXCLUDED = ("", "false", "no", "0", "-", "falsch", "faux", "falso")
