"""Thompson sampling among conformalised quantiles."""

from typing import Annotated, Literal

from pydantic import Field

from app.domain.base import Flag, Integer
from app.search.acquisition.learned import Rule
from app.search.models.learned.conformal import QuantileSet, thompson_draws
from app.search.models.warp import normal_scores
from app.search.strategies.learned import LearnedStrategy, Sample


class Cqr(LearnedStrategy):
    """Each candidate draws one of its quantiles, and the best draw wins (Salinas et al. 2023)."""

    name: Literal["cqr"]
    quantiles: Annotated[Integer, Field(ge=1, le=32)] = 4
    """How many quantiles to fit, m, at the levels j/(m + 1)."""
    conformal: Flag = True
    """From 32 results on, hold out a fifth of them to correct the quantiles' coverage."""

    def learn(self, sample: Sample) -> Rule:
        rng = sample.rng
        scores = normal_scores(sample.gains, rng)
        model = QuantileSet.fit(sample.features, scores, self.quantiles, self.conformal, rng)
        return lambda features: thompson_draws(model.predict(features), rng)[0]
