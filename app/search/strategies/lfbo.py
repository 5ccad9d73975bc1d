"""Any expected utility, learned by a weighted classifier."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from app.domain.base import Number
from app.search.acquisition.learned import Rule
from app.search.arrays import Floats
from app.search.models.learned.classifier import ExpectedUtility
from app.search.models.warp import standardised, threshold
from app.search.strategies.learned import LearnedStrategy, Sample, Share


class Lfbo(LearnedStrategy):
    """Goes where the expected utility of a result is highest (Song et al. 2022)."""

    name: Literal["lfbo"]
    utility: Literal["ei", "pi", "exponential"] = "ei"
    """The amount of improvement, the fact of it, or exp(k·y)."""
    gamma: Share = 0.33
    """For `ei` and `pi`: the share of results that count as improvements."""
    k: Annotated[Number, Field(gt=0, le=100)] | None = None
    """For `exponential`: the appetite for risk, per standard deviation of results. By default 1."""

    @model_validator(mode="after")
    def _check_k(self) -> Self:
        if self.k is not None and self.utility != "exponential":
            raise ValueError("k belongs to the utility 'exponential'; choose that or drop k")
        return self

    def learn(self, sample: Sample) -> Rule:
        utilities = self._utilities(standardised(sample.gains))
        return ExpectedUtility.fit(sample.features, utilities).log_expectation

    def _utilities(self, gains: Floats) -> Floats:
        if self.utility == "exponential":
            # A common factor changes no ranking, and this one rules out overflow.
            return np.exp((self.k or 1.0) * (gains - gains.max()))
        improvement = np.maximum(gains - threshold(gains, self.gamma), 0)
        return improvement if self.utility == "ei" else np.sign(improvement)
