"""Problems and warnings, gathered so that one answer lists them all."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from app.exchange.formats.cells import Cell, is_blank, text_of
from app.exchange.parsing.numbers import Ambiguous
from app.exchange.reports import FileProblem, Mend

_PROBLEMS_KEPT = 1_000
_WARNINGS_KEPT = 100
_ROWS_NAMED = 10
_PROBLEMS_IN_DETAIL = 5


class Findings:
    def __init__(self, warnings: Iterable[str] = ()) -> None:
        self._problems: list[FileProblem] = []
        self.problem_count = self.conflict_count = 0
        self.bad_rows: set[int] = set()
        self.left_out: Counter[str] = Counter()
        self._warnings: list[str] = []
        self._warning_count = 0
        self._rows: dict[str, list[int]] = {}
        for warning in warnings:
            self.warn(warning)

    def problem(
        self, row: int, column: str | None, cell: Cell, cause: str, mend: Mend | None = None
    ) -> None:
        self.problem_count += 1
        self.bad_rows.add(row)
        if len(self._problems) < _PROBLEMS_KEPT:
            value = None if is_blank(cell) else text_of(cell)[:200]
            self._problems.append(
                FileProblem(row=row, column=column, value=value, cause=cause, mend=mend)
            )

    def unreadable(self, row: int, column: str, cell: Cell, error: ValueError) -> None:
        mend = error.option if isinstance(error, Ambiguous) else "values"
        self.problem(row, column, cell, str(error), mend)

    def warn(self, warning: str) -> None:
        self._warning_count += 1
        if len(self._warnings) < _WARNINGS_KEPT:
            self._warnings.append(warning)

    def note(self, row: int, remark: str) -> None:
        """A warning that many rows may share."""
        self._rows.setdefault(remark, []).append(row)

    def leave_out(self, row: int, count: str, remark: str | None = None) -> None:
        self.left_out[count] += 1
        if remark:
            self.note(row, remark)

    def reported(self) -> dict[str, Any]:
        """As an answer's fields."""
        shared = [f"{_listed(rows)}: {remark}" for remark, rows in self._rows.items()]
        rest = self._warning_count - len(self._warnings)
        return {
            "problems": sorted(self._problems, key=lambda problem: problem.row),
            "problem_count": self.problem_count,
            "warnings": shared + self._warnings + ([f"and {rest} more"] if rest else []),
        }

    def summary(self) -> str:
        """The first few problems, for a refusal."""
        first = self.reported()["problems"][:_PROBLEMS_IN_DETAIL]
        rest = self.problem_count - len(first)
        listed = "; ".join(str(each).rstrip(".") for each in first)
        return listed + (f"; and {rest} more" if rest else "")


def _listed(rows: list[int]) -> str:
    rest = len(rows) - _ROWS_NAMED
    named = ", ".join(map(str, rows[:_ROWS_NAMED])) + (f" and {rest} more" if rest > 0 else "")
    return f"row {named}" if len(rows) == 1 else f"rows {named}"
