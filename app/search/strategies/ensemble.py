"""Optimism from the disagreement of quantile regressors."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from app.domain.base import Integer, Number
from app.search.acquisition.learned import Rule
from app.search.arrays import Floats
from app.search.models.learned.ensemble import Committee, RandomFunction
from app.search.models.warp import normal_scores
from app.search.strategies.learned import LearnedStrategy, Sample, Share

_FADES_FROM = 16


class Ensemble(LearnedStrategy):
    """Goes where a quantile is good, or where models with different priors disagree on it."""

    name: Literal["ensemble"]
    members: Annotated[Integer, Field(ge=2, le=32)] = 4
    """How many regressors to fit, each with a random prior function of its own."""
    level: Share = 0.8
    """How optimistic each member is, in either direction; 0.5 is the median."""
    prior_scale: Annotated[Number, Field(ge=0, le=100)] | None = None
    """The priors' size, in standard deviations of results. By default min(2, 6/parameters^1.5),
    which fades from 16 results on; now and then the least explored point is tried instead."""
    kappa: Annotated[Number, Field(ge=0, le=100)] = 2.0
    """How many standard deviations of the members are added to their mean."""

    def learn(self, sample: Sample) -> Rule:
        width, length = sample.features.shape[1], 0.25 * math.sqrt(sample.dimensions)
        scale = self.prior_scale
        if scale is None:
            # Trees cancel a prior near the data only in few dimensions. In many, what is left of
            # a large one drowns the signal, and the search is no better than random.
            scale = min(2.0, 6 / sample.dimensions**1.5)
            # Nor do they ever cancel it all, so it fades, or the search would never close in.
            count = len(sample.gains)
            scale *= min(1.0, _FADES_FROM / count) ** 5
            # Odd counts, or batches of 8 would meet one of these turns every time.
            if (count + 1) % (2 if count < 1.5 * _FADES_FROM else 16) == 0:
                # The way out of a decoy: among equal scores, the least explored point comes first.
                return lambda features: np.zeros(len(features))
        priors = [
            RandomFunction.draw(width, length, scale, sample.rng) for _ in range(self.members)
        ]
        scores = normal_scores(sample.gains, sample.rng)
        committee = Committee.fit(sample.features, scores, self.level, priors)

        def optimism(features: Floats) -> Floats:
            opinions = committee.predict(features)
            return opinions.mean(axis=0) + self.kappa * opinions.std(axis=0, ddof=1)

        return optimism
