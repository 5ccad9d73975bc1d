"""A model with what is shown of it, as it is stored."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.domain.base import Params
from app.domain.definition import StudyDefinition
from app.search.analysis.importance import importance
from app.search.analysis.leaders import Estimates, Leader, estimate
from app.search.analysis.track_record import TrackRecord, track_record
from app.search.arrays import Floats, Ints
from app.search.data import Observations
from app.search.models import codec
from app.search.models.bundle import Model, Prediction
from app.search.space import Space

FORMAT_VERSION = 2
"""A model is derived from the trials, so one of another format is fitted again and not read."""


@dataclass(frozen=True)
class HeldOut:
    """Predictions for past trials, each by fits that had not seen it. NaN where there is none."""

    numbers: Ints
    observed: dict[str, Floats]
    quantiles: dict[str, Floats]
    """For each metric: one row a trial, and columns for 10%, 50% and 90%."""


@dataclass(frozen=True)
class Suspect:
    """A result that its neighbours contradict."""

    number: int
    metric: str
    expected: float


@dataclass(frozen=True)
class Analysis:
    model: Model
    importance: dict[str, dict[str, float]]
    """For each metric that has a model, each parameter's share; all 0 where there is no answer."""
    caveats: dict[str, list[str]]
    suspects: list[Suspect]
    estimates: Estimates | None
    track: TrackRecord

    def predict(self, points: Floats, levels: Sequence[float] | Floats) -> Prediction:
        return self.model.predict(points, levels)

    def leaders(self, fixed: Params | None = None, within_plan: bool = False) -> list[Leader]:
        """Of a noisy study: its best point or its Pareto front, by estimate. Otherwise empty."""
        found = self.estimates
        return found.leaders(self.model, fixed or {}, within_plan) if found else []

    @property
    def held_out(self) -> HeldOut:
        parts = {name: outcome.calibration for name, outcome in self.model.outcomes.items()}
        numbers = np.unique(np.concatenate([part.numbers for part in parts.values()]))
        observed, quantiles = {}, {}
        for name, part in parts.items():
            table = np.full((len(numbers), 4), np.nan)
            table[numbers.searchsorted(part.numbers)] = np.c_[part.observed, part.quantiles]
            observed[name], quantiles[name] = table[:, 0], table[:, 1:]
        return HeldOut(numbers, observed, quantiles)

    def to_json(self) -> str:
        stored = {"format_version": FORMAT_VERSION, "analysis": codec.pack(self)}
        return json.dumps(stored, separators=(",", ":"))

    @staticmethod
    def from_json(text: str, definition: StudyDefinition, space: Space) -> "Analysis | None":
        """`definition` and `space` must be those that it was fitted under."""
        stored = json.loads(text)
        if stored.get("format_version") != FORMAT_VERSION:
            return None
        try:
            return codec.unpack(stored["analysis"], definition, space)
        except codec.OtherLayout:
            return None


def analyze(model: Model, observations: Observations) -> Analysis | None:
    """None until some metric has two completed trials."""
    if not model.is_fitted:
        return None
    results, names = model.results(observations), list(model.definition.outcomes)
    found = {name: importance(model, results, name) for name in model.outcomes}
    suspects = []
    for number, column in model.contradicted.tolist():
        point = observations.points[observations.numbers == number]
        expected = model.predict(point, [0.5]).quantiles[names[column]]
        suspects.append(Suspect(number, names[column], float(expected[0, 0])))
    return Analysis(
        model,
        {name: shares for name, (shares, _) in found.items()},
        {name: caveats for name, (_, caveats) in found.items()},
        suspects,
        estimate(model, results) if model.definition.noisy else None,
        track_record(model, observations),
    )
