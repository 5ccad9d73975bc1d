"""What both readers give, and the bounds on it."""

from collections.abc import Callable
from dataclasses import dataclass

from app.domain.errors import TooLarge
from app.exchange.formats.cells import Row

MAX_ROWS = 250_000
"""Below the header."""
TOP_ROWS = 60
"""Where the header is looked for."""
MAX_COLUMNS = 4_096
MAX_CELLS = 10_000_000
MAX_CELL_LENGTH = 2**20


@dataclass(frozen=True)
class Sheet:
    """A workbook's sheet, or a text file as split by one separator."""

    read: Callable[[int | None], list[Row]]
    """The rows that hold something: at least that many from the top, or all."""
    name: str | None = None
    is_hidden: bool = False
    separator: str | None = None
    encoding: str | None = None
    is_guessed: bool = False
    """Whether the encoding may as well be another."""


def check_size(rows: int, columns: int, cells: int, above: int = TOP_ROWS) -> None:
    """`above` of the rows may be the header and its titles."""
    for count, limit, what in (
        (rows - above, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (cells, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise TooLarge(f"The file has more than {limit:,} {what}. Import it in parts.")
