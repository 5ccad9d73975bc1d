"""A study without a server: the service's order of steps, over the code that its worker runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Literal

import numpy as np

from app.domain.base import Params
from app.domain.definition import StudyDefinition
from app.search.arrays import Floats
from app.search.data import Observations
from app.search.searcher import Searcher

# A space-filling sequence that repeats itself for this long has covered a small space.
_FILLING_ATTEMPTS = 1_000


@dataclass
class LocalTrial:
    number: int
    params: Params
    point: Floats
    state: Literal["running", "completed", "failed", "stopped"] = "running"
    metrics: dict[str, float] = field(default_factory=dict)
    step: float = np.nan


class LocalStudy:
    def __init__(self, definition: StudyDefinition | Mapping[str, Any]) -> None:
        self.definition = StudyDefinition.model_validate(definition)
        self.searcher = Searcher(self.definition)
        self.seed = self.definition.seed or 0
        self.trials: list[LocalTrial] = []
        self._filling_indices = count()
        self._proposals: Iterator[Params] | None = None

    def ask(self) -> LocalTrial:
        """A new running trial. Asks with no result between them share one fit, as a batch does."""
        starting = len(self.trials) < self.searcher.start_count
        if starting or all(trial.state == "running" for trial in self.trials):
            params = self._next_filling()
        else:
            self._proposals = self._proposals or self.searcher.propose(self.history(), self.seed)
            params = next(self._proposals, None)
        if params is None:
            raise LookupError("every point of the space has been tried")
        return self.add(params)

    def add(self, params: Params) -> LocalTrial:
        """A running trial at a point of the caller's choice."""
        trial = LocalTrial(len(self.trials), params, self.searcher.space.encode([params])[0])
        self.trials.append(trial)
        return trial

    def tell(self, trial: LocalTrial, result: float | Mapping[str, float] | None) -> None:
        """Record a value, several metrics, or None for a failure."""
        self._proposals = None
        trial.state = "failed" if result is None else "completed"
        if isinstance(result, Mapping):
            trial.metrics = dict(result)
        elif result is not None:
            trial.metrics = {self.definition.single_goal or "value": result}

    def stop(self, trial: LocalTrial, step: float, last: float | Mapping[str, float]) -> None:
        """Record that a trial was stopped early, with its last report."""
        self.tell(trial, last)
        trial.state, trial.step = "stopped", step

    def history(self) -> Observations:
        ended = [trial for trial in self.trials if trial.state != "running"]
        running = [trial for trial in self.trials if trial.state == "running"]
        names = list(self.definition.outcomes)
        outcomes = [[trial.metrics.get(name, np.nan) for name in names] for trial in ended]
        return Observations(
            points=self._points(ended),
            outcomes=np.array(outcomes, dtype=float).reshape(len(ended), len(names)),
            failed=np.array([trial.state == "failed" for trial in ended], dtype=bool),
            stopped=np.array([trial.state == "stopped" for trial in ended], dtype=bool),
            steps=np.array([trial.step for trial in ended], dtype=float),
            pending=self._points(running),
            spent=self._points([]),
        )

    def _points(self, trials: list[LocalTrial]) -> Floats:
        return np.array([t.point for t in trials]).reshape(-1, self.searcher.space.dimensions)

    def _next_filling(self) -> Params | None:
        for _ in range(_FILLING_ATTEMPTS):
            params = self.searcher.design_point(self.seed, next(self._filling_indices))
            if self.definition.noisy or all(params != trial.params for trial in self.trials):
                return params
        return None
