"""How long a row's trial took, as the tools write it."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from app.exchange.formats.cells import Cell, text_of
from app.exchange.parsing.columns import Columns
from app.exchange.parsing.numbers import Notation
from app.exchange.parsing.tools import matched

_SECONDS = {"ms": 0.001, "s": 1, "min": 60, "h": 3_600, "d": 86_400}
_WITH_UNIT = re.compile(rf"(.{{1,40}}?) ?({'|'.join(_SECONDS)})")
_CLOCK = re.compile(r"(?:(\d{1,9}) days?,? )?(\d{1,9}):(\d\d):(\d\d(?:\.\d+)?)")


class Durations:
    def __init__(self, columns: Columns, notation: Notation) -> None:
        def places(pattern: str) -> list[int]:
            return [
                index
                for index, meaning in enumerate(columns.meanings)
                if meaning.role in ("metadata", "ignored")
                and matched(pattern, columns.headers[index])
            ]

        self._notation, self._durations = notation, places(columns.tool.duration)
        self._times = [index for pattern in columns.tool.times for index in places(pattern)]

    def seconds(self, cells: Sequence[Cell]) -> float | None:
        """The times come first, since pandas writes a duration to a workbook in days."""
        with suppress(ValueError, TypeError):
            start, end = (datetime.fromisoformat(text_of(cells[at])) for at in self._times)
            if start <= end:
                return (end - start).total_seconds()
        for at in self._durations:
            with suppress(ValueError):
                if 0 <= (seconds := self._read(cells[at])) < math.inf:
                    return seconds
        return None

    def _read(self, cell: Cell) -> float:
        """`0 days 00:01:30.5`, `1.5min`, or a number of seconds."""
        if clock := _CLOCK.fullmatch(text_of(cell)):
            parts = zip(clock.groups("0"), ("d", "h", "min", "s"), strict=True)
            return sum(float(part) * _SECONDS[unit] for part, unit in parts)
        if amount := _WITH_UNIT.fullmatch(text_of(cell)):
            return self._notation.read(amount[1]) * _SECONDS[amount[2]]
        return float(self._notation.read(cell))
