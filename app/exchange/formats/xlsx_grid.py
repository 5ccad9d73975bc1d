"""A sheet's rows, which cost what they hold whatever size the sheet claims."""

from bisect import bisect_left, bisect_right

from openpyxl.utils.cell import range_boundaries

from app.exchange.formats.cells import Cell, Row
from app.exchange.formats.sheets import check_size


class Grid:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self._cells = self._characters = 0

    def add(self, number: int, found: dict[int, Cell]) -> None:
        if found:
            width = max(found)
            cells: list[Cell] = [None] * width
            for column, cell in found.items():
                cells[column - 1] = cell
            self.rows.append((number, cells))
            self._grow(width, width, sum(len(x) for x in found.values() if isinstance(x, str)))

    def fill_down(self, reference: str) -> None:
        """A cell that is merged over several rows belongs to each of them."""
        column, top, _, bottom = range_boundaries(reference)
        if not (column and top and bottom):
            return
        first = bisect_left(self.rows, top, key=lambda row: row[0])
        last = bisect_right(self.rows, bottom, key=lambda row: row[0])
        if first >= last or self.rows[first][0] != top or len(self.rows[first][1]) < column:
            return
        cell = self.rows[first][1][column - 1]
        for _, cells in self.rows[first + 1 : last]:
            self._grow(column, max(1, column - len(cells)), len(str(cell)))
            cells.extend([None] * (column - len(cells)))
            cells[column - 1] = cell

    def _grow(self, width: int, cells: int, characters: int) -> None:
        """A shared string counts each time that it is used, since each use is stored."""
        self._cells += cells
        self._characters += characters
        check_size(len(self.rows), width, max(self._cells, self._characters // 32))
