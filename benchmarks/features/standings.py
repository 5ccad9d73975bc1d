"""Early stopping without a database, for one trial at a time."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from app.domain.stopping import EarlyStopping
from app.search.stopping import should_stop
from app.search.stopping.standings import Curve, Finisher, Record


class LocalStandings:
    def __init__(self, options: EarlyStopping, is_noisy: bool = False) -> None:
        self.options, self.is_noisy = options, is_noisy
        self.steps: list[int] = []
        self._losses: list[Sequence[float]] = []
        self._number = 0
        self._rungs: dict[int, dict[int, Record]] = defaultdict(dict)
        self._finished: dict[int, tuple[int, list[float]]] = {}

    def begin(self) -> None:
        """Start the next trial."""
        self._number, self.steps, self._losses = self._number + 1, [], []

    def stops(self, step: int, losses: Sequence[float]) -> bool:
        self.steps.append(step)
        self._losses.append(losses)
        return should_stop(self.options, self)

    def finish(self, losses: list[float]) -> None:
        if self.steps:
            self._finished[self._number] = self.steps[-1], losses

    def curve(self) -> Curve:
        return Curve(np.array(self.steps, dtype=float), np.array(self._losses, dtype=float))

    def put(self, rung: int, record: Record) -> None:
        self._rungs[rung][self._number] = record

    def rivals(self, rung: int, count: int) -> list[Record]:
        records = self._rungs[rung].items()
        return [record for number, record in records if number != self._number][-count:]

    def finishers(self, rung: int, count: int) -> list[Finisher]:
        numbers = list(self._finished)
        best = sorted(numbers, key=lambda number: self._finished[number][1])[:count]
        return [
            Finisher(self._rungs[rung].get(number), *self._finished[number], may_be_best=True)
            for number in sorted({*numbers[-count:], *best})
        ]
