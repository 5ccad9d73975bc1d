"""Probability of improvement, learned by a classifier."""

from functools import partial
from typing import Literal

from app.search.acquisition.learned import Rule
from app.search.models.learned.classifier import fit_classifier
from app.search.models.warp import threshold
from app.search.strategies.learned import LearnedStrategy, Sample, Share


class Bore(LearnedStrategy):
    """Goes where a result is likeliest to be among the best so far (Tiao et al. 2021)."""

    name: Literal["bore"]
    gamma: Share = 0.25
    """The share of results that count as good."""

    def learn(self, sample: Sample) -> Rule:
        good = sample.gains > threshold(sample.gains, self.gamma)
        return partial(fit_classifier(sample.features, good).predict, raw=True)
