"""UCB, learned as a quantile."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator
from scipy.special import ndtr

from app.domain.base import Number
from app.search.acquisition.learned import Rule
from app.search.models.trees import fit_quantile
from app.search.models.warp import normal_scores
from app.search.strategies.learned import LearnedStrategy, Sample, Share


class Quantile(LearnedStrategy):
    """Goes where an optimistic quantile of the outcome is best."""

    name: Literal["quantile"]
    level: Share | None = None
    """How optimistic to be, in either direction; 0.5 is the median. By default 0.8."""
    beta: Annotated[Number, Field(ge=0, le=36)] | None = None
    """The level given as UCB's β, for μ + √β·σ: it stands for the level Φ(√β)."""

    @model_validator(mode="after")
    def _check_one_way(self) -> Self:
        if self.level is not None and self.beta is not None:
            raise ValueError("give level or beta, not both")
        return self

    @property
    def fitted_level(self) -> float:
        return self.level or (0.8 if self.beta is None else float(ndtr(math.sqrt(self.beta))))

    def learn(self, sample: Sample) -> Rule:
        # A quantile of the ranks is the rank of the quantile, so nothing is lost by ranking.
        scores = normal_scores(sample.gains, sample.rng)
        return fit_quantile(sample.features, scores, self.fitted_level).predict
