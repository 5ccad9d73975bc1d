"""A fitted description: what it predicts, and how it is stored."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from app.domain.definition import StudyDefinition
from app.search.analysis import codec
from app.search.analysis.failure import Failure
from app.search.analysis.forecast import Forecast
from app.search.analysis.leaders import Leader
from app.search.analysis.outcome import Outcome
from app.search.arrays import Floats, Ints
from app.search.space import Space

FORMAT_VERSION = 1
_CHUNK_CELLS = 2_000_000


@dataclass(frozen=True)
class Prediction:
    quantiles: dict[str, Floats]
    """For each metric, in its units: one row a point, one column a level."""
    p_improve: Floats | None
    """The chance that a result keeps the limits and beats the best one. None for several goals."""
    p_fail: Floats


@dataclass(frozen=True)
class HeldOut:
    """Predictions for past trials, each by fits that had not seen it."""

    rows: Ints
    """Indices into the history, rising."""
    observed: dict[str, Floats]
    quantiles: dict[str, Floats]
    """For each metric: one row a trial, and columns for 10%, 50% and 90%."""


@dataclass(frozen=True)
class Analysis:
    importance: dict[str, dict[str, float]]
    """For each metric, each parameter's share; they add up to 1."""
    leaders: list[Leader]
    """Of a noisy study: its best point or its Pareto front, by estimate. Otherwise empty."""
    held_out: HeldOut
    _definition: StudyDefinition
    _space: Space
    _anchors: Floats
    _outcomes: dict[str, Outcome]
    _failure: Failure
    _record: float | None

    def predict(self, points: Floats, levels: Sequence[float] | Floats) -> Prediction:
        """Quantiles are those of a trial that runs to its end."""
        step = max(_CHUNK_CELLS // len(self._space.feature_owners), 1)
        chunks = np.split(points, range(step, len(points), step))
        parts = [self._predict(chunk, np.asarray(levels, dtype=float)) for chunk in chunks]
        chances = [part.p_improve for part in parts if part.p_improve is not None]
        return Prediction(
            {name: np.vstack([part.quantiles[name] for part in parts]) for name in self._outcomes},
            np.concatenate(chances) if chances else None,
            np.concatenate([part.p_fail for part in parts]),
        )

    def _predict(self, points: Floats, levels: Floats) -> Prediction:
        features = self._space.features(points)
        forecasts = {name: model.forecast(features) for name, model in self._outcomes.items()}
        return Prediction(
            {name: forecast.quantiles(levels) for name, forecast in forecasts.items()},
            self._chance_to_improve(forecasts, len(points)),
            self._failure.chance(features),
        )

    def _chance_to_improve(self, forecasts: dict[str, Forecast], count: int) -> Floats | None:
        """The metrics' errors are taken to be independent."""
        if self._definition.single_goal is None:
            return None
        chance = np.ones(count)
        for name, metric in self._definition.outcomes.items():
            forecast = forecasts[name]
            too_low = np.zeros(count) if metric.min is None else forecast.chance_below(metric.min)
            too_high = np.zeros(count) if metric.max is None else forecast.chance_above(metric.max)
            if metric.goal is None or self._record is None:
                chance *= 1 - too_low - too_high
            elif metric.goal == "minimize":
                chance *= forecast.chance_below(self._record) - too_low
            else:
                chance *= forecast.chance_above(self._record) - too_high
        return np.clip(chance, 0, 1)

    def to_json(self) -> str:
        held = self.held_out
        stored = {
            "format_version": FORMAT_VERSION,
            "importance": self.importance,
            "leaders": [asdict(leader) for leader in self.leaders],
            "held_out": {
                "rows": held.rows.tolist(),
                "observed": {k: codec.pack_array(each) for k, each in held.observed.items()},
                "quantiles": {k: codec.pack_array(each) for k, each in held.quantiles.items()},
            },
            "anchors": codec.pack_array(self._anchors),
            "outcomes": {name: codec.pack_outcome(each) for name, each in self._outcomes.items()},
            "failure": codec.pack_failure(self._failure),
            "record": self._record,
        }
        return json.dumps(stored, allow_nan=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str, definition: StudyDefinition, space: Space) -> "Analysis":
        """`definition` and `space` must be those that it was fitted under."""
        stored = json.loads(text)
        if (version := stored.get("format_version")) != FORMAT_VERSION:
            raise ValueError(f"this release cannot read a description of format {version}")
        anchors, held = codec.unpack_array(stored["anchors"]), stored["held_out"]
        features = space.features(anchors)
        return cls(
            stored["importance"],
            [
                Leader(
                    each["row"],
                    each["estimates"],
                    {name: (low, high) for name, (low, high) in each["intervals"].items()},
                )
                for each in stored["leaders"]
            ],
            HeldOut(
                np.array(held["rows"], dtype=np.intp),
                {name: codec.unpack_array(each) for name, each in held["observed"].items()},
                {name: codec.unpack_array(each) for name, each in held["quantiles"].items()},
            ),
            definition,
            space,
            anchors,
            {k: codec.unpack_outcome(each, features) for k, each in stored["outcomes"].items()},
            codec.unpack_failure(stored["failure"]),
            stored["record"],
        )
