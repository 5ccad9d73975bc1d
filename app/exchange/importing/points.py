"""The parameters in a table's rows, read against a study's definition."""

from collections.abc import Container, Sequence
from itertools import chain

from app.domain.base import Params
from app.domain.definition import StudyDefinition
from app.domain.errors import brief
from app.domain.parameters import RangeParameter, is_numeric
from app.exchange.formats.cells import Cell, is_blank, means_nothing
from app.exchange.options import ReadingOptions
from app.exchange.parsing.columns import Columns
from app.exchange.parsing.findings import Findings
from app.exchange.parsing.headers import GOAL_BY_PLACE
from app.exchange.parsing.numbers import Notation
from app.exchange.parsing.tools import ANY, matched
from app.exchange.parsing.values import NumberColumn, ParameterColumn
from app.exchange.reports import Mend


class PointReader:
    def __init__(
        self, columns: Columns, definition: StudyDefinition, options: ReadingOptions
    ) -> None:
        self.columns, self.table, self.definition = columns, columns.table, definition
        self.findings, self._percent = Findings(columns.warnings), options.percent
        self.parameter_places = places = columns.named("parameter")
        numeric = [i for name, i in places.items() if is_numeric(definition.parameters[name])]
        cells = map(columns.cells, [*numeric, *columns.named("metric").values()])
        self.notation = Notation(
            options.decimal, chain.from_iterable(cells), self.table.sheet.separator
        )
        self.parameters = {
            name: ParameterColumn(
                definition.parameters[name], columns.cells(index), self.notation, options.percent
            )
            for name, index in places.items()
        }
        for name, column in self.parameters.items():
            self._warn_of_fractions(name, column.numbers)
        for header in (columns.headers[index] for index in columns.named("metadata").values()):
            if matched(ANY.parameter, header) or GOAL_BY_PLACE.fullmatch(header):
                self.findings.warn(f"column {brief(header)}: is not in the study's definition")

    def require_parameters(self, but: Container[str] = ()) -> None:
        parameters = [each for each in self.definition.parameters.items() if each[0] not in but]
        self.columns.require([("parameter", name) for name, each in parameters if not each.when])

    def point(self, row: int, cells: Sequence[Cell]) -> tuple[Params, list[str]]:
        """The active parameters' values, and the names of those that have none."""
        point: Params = {}
        missing = []
        for name in self.definition.evaluation_order:
            parameter, index = self.definition.parameters[name], self.parameter_places.get(name)
            cell = None if index is None else cells[index]
            if not parameter.is_active(point):
                if not means_nothing(cell):
                    self.findings.note(row, f"{brief(name)} is inactive, so it was left out")
            elif index is None or (isinstance(parameter, RangeParameter) and means_nothing(cell)):
                missing.append(name)
            else:
                try:
                    point[name] = self.parameters[name].read(cell)
                except ValueError as error:
                    if is_blank(cell):
                        missing.append(name)
                    else:
                        self.findings.unreadable(row, self.table.label(index), cell, error)
        return point, missing

    def refuse_gaps(self, row: int, cells: Sequence[Cell], names: Sequence[str]) -> None:
        for name in names:
            cause = f"has no value for {brief(name)}"
            self._problem(row, cells, self.parameter_places.get(name), cause)

    def _problem(
        self, row: int, cells: Sequence[Cell], at: int | None, cause: str, mend: Mend | None = None
    ) -> None:
        column, cell = (None, None) if at is None else (self.table.label(at), cells[at])
        self.findings.problem(row, column, cell, cause, mend)

    def _warn_of_fractions(self, name: str, column: NumberColumn | None) -> None:
        if column and column.is_in_fractions and self._percent is None:
            self.findings.warn(
                f"{brief(name)}: percentages were read as fractions, 62% as 0.62; "
                "to read it as 62, use `percent=points`"
            )
