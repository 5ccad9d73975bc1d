"""A study without a server: the service's order of steps, over the code that its worker runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from typing import Any, Literal

import numpy as np

from app.domain.base import Params
from app.domain.definition import StudyDefinition
from app.domain.fidelity import share_of_highest
from app.search.analysis import Analysis, analyze
from app.search.arrays import Floats, generator
from app.search.data import Observations, Request
from app.search.formulas import Formulas
from app.search.models.bundle import Model
from app.search.models.calibration import BAND
from app.search.searcher import Searcher
from app.search.transfer import Summary, summarize

# A space-filling sequence that repeats itself for this long has covered a small space.
_DESIGN_ATTEMPTS = 1_000


@dataclass
class LocalTrial:
    number: int
    params: Params
    point: Floats
    state: Literal["running", "completed", "failed", "stopped"] = "running"
    metrics: dict[str, float] = field(default_factory=dict)
    step: float = np.nan
    cost: float = np.nan
    band: dict[str, list[float]] = field(default_factory=dict)
    """Each metric's 10%, 50% and 90% quantiles when a model suggested it."""

    def missed(self, metric: str) -> float:
        if self.state != "completed" or metric not in self.band or metric not in self.metrics:
            return np.nan
        return float(not self.band[metric][0] <= self.metrics[metric] <= self.band[metric][2])


class LocalStudy:
    def __init__(
        self,
        definition: StudyDefinition | Mapping[str, Any],
        sources: Sequence["LocalStudy | Summary"] = (),
        catalogue: Sequence[Params] | None = None,
        *,
        bands: bool = True,
    ) -> None:
        found = [each.summary() if isinstance(each, LocalStudy) else each for each in sources]
        self.sources = [each for each in found if each]
        self.trials: list[LocalTrial] = []
        self._listed, self._bands, self._design_indices = catalogue, bands, count()
        self._model: Model | None = None
        self._list: Iterator[Params] | None = None
        self.update(definition)

    def update(self, definition: StudyDefinition | Mapping[str, Any]) -> None:
        """Change the plan, and keep the trials."""
        self.definition = StudyDefinition.model_validate(definition)
        self.searcher, self._formulas = Searcher(self.definition), Formulas(self.definition)
        self.seed, space = self.definition.seed or 0, self.searcher.space
        self.catalogue = None if self._listed is None else space.encode(self._listed)
        for trial in self.trials:
            trial.point = space.encode([trial.params])[0]
        self._forget()

    def ask(self, fixed: Params | None = None) -> LocalTrial:
        """A new running trial. Asks with no result between them share one fit, as a batch does."""
        if not (found := self.ask_batch(1, fixed)):
            raise LookupError("every point of the space has been tried")
        return found[0]

    def ask_batch(
        self, count: int, fixed: Params | None = None, same: Sequence[str] = ()
    ) -> list[LocalTrial]:
        fixed = dict(fixed or {})
        found: list[LocalTrial] = []
        while len(found) < count and self._is_starting() and (params := self._design(fixed)):
            found.append(self.add(params))
            fixed |= {name: params[name] for name in same if name in params}
        if len(found) < count:
            if fixed or same or self._list is None:
                request = Request(fixed, same, count - len(found), catalogue=self.catalogue)
                points = self.searcher.suggest(self.model(), self.history(), request)
                self._list = None if fixed or same else points
            found += self._predicted(list(islice(self._list or points, count - len(found))))
        return found

    def add(self, params: Params) -> LocalTrial:
        """A running trial at a point of the caller's choice."""
        trial = LocalTrial(len(self.trials), params, self.searcher.space.encode([params])[0])
        self.trials.append(trial)
        return trial

    def tell(
        self,
        trial: LocalTrial,
        result: float | Mapping[str, float] | None,
        cost: float | None = None,
    ) -> None:
        """Record a value, several metrics, or None for a failure."""
        definition = self.definition
        trial.state = "failed" if result is None else "completed"
        if result is not None:
            given = (
                result if isinstance(result, Mapping) else {definition.single_goal or "": result}
            )
            trial.metrics = self._formulas.complete(trial.params, given)
        if cost is None and definition.fidelity and not definition.cost:
            name = definition.fidelity
            cost = share_of_highest(definition.parameters[name], trial.params[name])
        trial.cost = trial.metrics.get(definition.cost or "", np.nan) if cost is None else cost
        self._forget()

    def stop(self, trial: LocalTrial, step: float, last: float | Mapping[str, float]) -> None:
        """Record that a trial was stopped early, with its last report."""
        self.tell(trial, last)
        trial.state, trial.step = "stopped", step

    def model(self) -> Model:
        self._model = self._model or self.searcher.fit(self.history(), self.seed, self.sources)
        return self._model

    def analysis(self) -> Analysis | None:
        return analyze(self.model(), self.history())

    def summary(self) -> Summary | None:
        return summarize(self.definition, self.searcher.space, self.history())

    def history(self) -> Observations:
        ended = [trial for trial in self.trials if trial.state != "running"]
        names = list(self.definition.outcomes)
        shape = len(ended), len(names)
        return Observations(
            points=self._points(ended),
            outcomes=np.reshape([t.metrics.get(n, np.nan) for t in ended for n in names], shape)
            + 0.0,
            failed=np.array([trial.state == "failed" for trial in ended], dtype=bool),
            stopped=np.array([trial.state == "stopped" for trial in ended], dtype=bool),
            steps=np.array([trial.step for trial in ended], dtype=float),
            pending=self._points([trial for trial in self.trials if trial.state == "running"]),
            spent=self._points([]),
            numbers=np.array([trial.number for trial in ended], dtype=int),
            costs=np.array([trial.cost for trial in ended], dtype=float),
            misses=np.reshape([trial.missed(name) for trial in ended for name in names], shape),
        )

    def _forget(self) -> None:
        self._model = self._list = None

    def _is_starting(self) -> bool:
        if len(self.trials) < self.searcher.start_trials(bool(self.sources)):
            return True
        return not self.sources and all(trial.state == "running" for trial in self.trials)

    def _predicted(self, many: list[Params]) -> list[LocalTrial]:
        trials = list(map(self.add, many))
        if trials and self._bands:
            for name, table in self.model().predict(self._points(trials), BAND).quantiles.items():
                for trial, band in zip(trials, table.tolist(), strict=True):
                    trial.band[name] = band
        return trials

    def _points(self, trials: list[LocalTrial]) -> Floats:
        return np.array([t.point for t in trials]).reshape(-1, self.searcher.space.dimensions)

    def _design(self, fixed: Params) -> Params | None:
        for index in islice(self._design_indices, _DESIGN_ATTEMPTS):
            if self._listed is None:
                params = self.searcher.design_point(self.seed, index, fixed)
            else:
                params = (
                    fixed
                    | self._listed[int(generator(self.seed, index).integers(len(self._listed)))]
                )
            is_new = self.definition.noisy or all(params != trial.params for trial in self.trials)
            if is_new and params == params | fixed:
                return params
        return None
