"""Problems and warnings, gathered so that one answer lists them all."""

from collections import Counter

from app.exchange.formats.cells import Cell, is_blank, text_of
from app.exchange.reports import FileProblem

_PROBLEMS_KEPT = 1_000
_WARNINGS_KEPT = 100
_ROWS_NAMED = 10


class Findings:
    def __init__(self) -> None:
        self.problems: list[FileProblem] = []
        self.problem_count = self.conflict_count = 0
        self.bad_rows: set[int] = set()
        self.left_out: Counter[str] = Counter()
        self._warnings: list[str] = []
        self._warning_count = 0
        self._rows: dict[str, list[int]] = {}

    def problem(self, row: int, column: str | None, cell: Cell, cause: str) -> None:
        self.problem_count += 1
        self.bad_rows.add(row)
        if len(self.problems) < _PROBLEMS_KEPT:
            value = None if is_blank(cell) else text_of(cell)[:200]
            self.problems.append(FileProblem(row=row, column=column, value=value, cause=cause))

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

    def warnings(self) -> list[str]:
        shared = [f"{_listed(rows)}: {remark}" for remark, rows in self._rows.items()]
        rest = self._warning_count - len(self._warnings)
        return shared + self._warnings + ([f"and {rest} more"] if rest else [])


def _listed(rows: list[int]) -> str:
    rest = len(rows) - _ROWS_NAMED
    named = ", ".join(map(str, rows[:_ROWS_NAMED])) + (f" and {rest} more" if rest > 0 else "")
    return f"row {named}" if len(rows) == 1 else f"rows {named}"
