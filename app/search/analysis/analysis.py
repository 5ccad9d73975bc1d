"""A model with what is shown of it, as it is stored."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.domain.definition import StudyDefinition
from app.search.analysis.estimates import Estimates, Leader, estimate
from app.search.analysis.gains import TrackRecord, track_record
from app.search.analysis.importance import confounded, importance
from app.search.arrays import LARGEST, Floats
from app.search.history import Observations
from app.search.models import Model, Prediction, codec
from app.search.models.results import Results
from app.search.space import Space

FORMAT_VERSION = 4
"""A model is derived from the trials, so one of another format is fitted again and not read."""


@dataclass(frozen=True)
class Accuracy:
    """How well the model predicts trials that it has not seen."""

    trials: int
    """How many were held out."""
    r2: float | None
    """The share of their variance that is predicted. Null if they are all equal."""
    rmse: float
    """The root mean square error, in the metric's units."""
    coverage: float | None
    """The share that lay in their 80% prediction intervals. Null for a binary metric."""


@dataclass(frozen=True)
class Suspect:
    """A result that its neighbours contradict. It does not steer the search; please check it."""

    number: int
    metric: str
    expected: float


@dataclass(frozen=True)
class Analysis:
    """A model, and what was worked out from it while the trials were at hand."""

    model: Model
    importance: dict[str, dict[str, float]]
    """For each metric that has a model, each parameter's share; all 0 where there is no answer."""
    caveats: dict[str, list[str]]
    within_noise: list[str]
    """The metrics in which no parameter's effect can be told from noise."""
    confounded: dict[str, list[int]]
    """For each parameter that is confounded with blocks, a trial of each of the first few."""
    suspects: list[Suspect]
    estimates: Estimates | None
    """Only under noise or a tolerance, or with outliers."""
    track: TrackRecord | None
    """Only with a goal."""

    def predict(self, points: Floats, levels: Sequence[float] | Floats) -> Prediction:
        """Return the model's prediction."""
        return self.model.predict(points, levels)

    def leaders(self) -> list[Leader]:
        """Return a noisy study's best point or Pareto front, by estimate; for others, none."""
        return (self.estimates and self.estimates.leaders(self.model, {}, False)) or []

    @property
    def accuracy(self) -> dict[str, Accuracy]:
        """How well each metric's held-out results were predicted."""
        found = {}
        for name, outcome in self.model.outcomes.items():
            observed, quantiles = outcome.calibration.observed, outcome.calibration.quantiles
            unit = max(np.abs(observed).max(), np.abs(quantiles[:, 1]).max()) or 1.0
            error = float(np.mean((observed / unit - quantiles[:, 1] / unit) ** 2))
            variance = float(np.var(observed / unit))
            is_inside = (quantiles[:, 0] <= observed) & (observed <= quantiles[:, 2])
            found[name] = Accuracy(
                len(observed),
                1 - error / variance if variance > 1e-24 else None,
                min(float(unit) * error**0.5, LARGEST),
                None if self.model.definition.outcomes[name].is_binary else float(is_inside.mean()),
            )
        return found

    def to_json(self) -> str:
        """Return it as it is stored, without its definition."""
        stored = {"format_version": FORMAT_VERSION, "analysis": codec.pack(self)}
        return json.dumps(stored, separators=(",", ":"))

    @staticmethod
    def from_json(text: str, definition: StudyDefinition, space: Space) -> "Analysis | None":
        """Read one that was fitted under this definition; None if it must be fitted again."""
        stored = json.loads(text)
        if stored.get("format_version") != FORMAT_VERSION:
            return None
        try:
            return codec.unpack(stored["analysis"], definition, space)
        except codec.OtherLayout:
            return None


def analyze(model: Model, results: Results, observations: Observations) -> Analysis | None:
    """Return None until some metric has two completed trials."""
    if not model.is_fitted:
        return None
    found = {name: importance(model, results, name) for name in model.outcomes}
    suspects = []
    for number, metric in results.outliers:
        point = observations.points[observations.numbers == number]
        if metric in model.outcomes:
            expected = model.predict(point, [0.5]).quantiles[metric]
            suspects.append(Suspect(number, metric, float(expected[0, 0])))
    # A repeat that was set aside as an outlier still shows that results can be lucky.
    is_estimated = model.noisy or model.space.tolerances or results.outliers
    return Analysis(
        model,
        importance={name: each.shares for name, each in found.items()},
        caveats={name: each.caveats for name, each in found.items()},
        within_noise=[name for name, each in found.items() if each.is_within_noise],
        confounded=confounded(results),
        suspects=suspects,
        estimates=estimate(model, results) if is_estimated else None,
        track=track_record(model, results, observations) if model.definition.goals else None,
    )
