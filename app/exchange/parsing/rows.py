"""Rows whose cells do not line up with the header, as when a decimal comma splits a number."""

from collections.abc import Iterator
from itertools import pairwise

from app.exchange.formats.cells import Cell, Row, is_blank, text_of
from app.exchange.parsing.findings import Findings
from app.exchange.parsing.table import Table

_MAY_BE_SPLIT = "has more cells than the header; put quotes around a number with a decimal comma"
_TOO_WIDE = "lies beyond the last header; put quotes around a cell that holds the separator"


def aligned_rows(table: Table, findings: Findings) -> Iterator[Row]:
    """The others become problems."""
    width, separator = len(table.headers), table.sheet.separator
    for row, cells in table.rows:
        beyond = [index for index in range(width, len(cells)) if not is_blank(cells[index])]
        surplus = table.uneven.get(row, 0)
        if beyond and separator:
            findings.problem(row, table.label(beyond[0]), cells[beyond[0]], _TOO_WIDE)
        elif surplus > 0 and separator == "," and _may_be_split(cells):
            findings.problem(row, None, None, _MAY_BE_SPLIT)
        else:
            if surplus < 0:
                findings.note(row, "fewer cells than the header; the last were taken as empty")
            if beyond:
                findings.note(row, "cells to the right of the last header were not read")
            yield row, cells


def _may_be_split(cells: list[Cell]) -> bool:
    """Whether two neighbours look like the halves of `0,5`."""
    texts = [text_of(cell).lstrip("-") for cell in cells]
    return any(one.isdecimal() and other[:1].isdecimal() for one, other in pairwise(texts))
