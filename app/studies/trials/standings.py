"""What a rule of early stopping sees of a study, read from the database as it is asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.search.stopping.standings import Curve, Finisher, Record
from app.storage import progress
from app.studies.context import StudyContext


@dataclass
class StoredStandings:
    study: StudyContext
    number: int
    step: int

    @cached_property
    def steps(self) -> list[int]:
        return progress.outer_steps(self.study.connection, self.study.key, self.number, self.step)

    @property
    def is_noisy(self) -> bool:
        return self.study.definition.noisy

    def curve(self) -> Curve:
        reports = {
            step: losses
            for step, metrics, _ in progress.curve(
                self.study.connection, self.study.key, self.number
            )
            if step <= self.step and (losses := self._losses(metrics))
        }
        return Curve(np.array(list(reports), dtype=float), np.array(list(reports.values())))

    def put(self, rung: int, record: Record) -> None:
        progress.put_rung(self.study.connection, self.study.key, rung, self.number, record)

    def rivals(self, rung: int, count: int) -> list[Record]:
        return progress.rivals(self.study.connection, self.study.key, rung, self.number, count)

    def finishers(self, rung: int, count: int) -> list[Finisher]:
        rows = progress.finishers(self.study.connection, self.study.key, rung, count)
        return [
            Finisher(record, last_step, losses, may_be_best=loss is not None)
            for record, last_step, metrics, loss in rows
            if (losses := self._losses(metrics))
        ]

    def _losses(self, metrics: Mapping[str, float]) -> list[float] | None:
        goals = self.study.definition.goals
        if not goals.keys() <= metrics.keys():
            return None
        return [goal.loss(metrics[name]) for name, goal in goals.items()]
