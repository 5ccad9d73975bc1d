"""PI, EI or UCB, read from one classifier of the outcome's distribution."""

from functools import partial
from typing import Literal

from app.search.acquisition.learned import Rule
from app.search.models.learned.cdf import Exceedance
from app.search.models.warp import standardised, threshold
from app.search.strategies.learned import LearnedStrategy, Sample, Share


class Cdf(LearnedStrategy):
    """Learns the chance of beating any threshold, and reads an acquisition function from it."""

    name: Literal["cdf"]
    readout: Literal["pi", "ei", "ucb"] = "ei"
    """The probability of improvement, the expected improvement, or a quantile."""
    level: Share = 0.8
    """For `ucb`, the quantile's optimism. Else, an improvement beats this share of results."""

    def learn(self, sample: Sample) -> Rule:
        gains = standardised(sample.gains)
        model = Exceedance.fit(sample.features, gains, sample.rng)
        if self.readout == "ucb":
            return partial(model.quantile, level=self.level)
        readout = model.probability if self.readout == "pi" else model.improvement
        return partial(readout, threshold=threshold(gains, 1 - self.level))
