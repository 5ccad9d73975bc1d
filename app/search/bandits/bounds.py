"""Each arm's statistics, and bounds on its mean and spread at a confidence of 1 − O(1/t)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from app.search.arrays import Floats
from app.search.bandits.arms import Arms

_SUBGAUSSIAN_C = 1 / math.sqrt(13.613)
_WIDEST = math.sqrt(2) - math.sqrt(2 - math.log(2))


@dataclass(frozen=True)
class ArmStatistics:
    """Moments with no gaps and no spread of zero. The first five are by arm; the rest broadcast."""

    tries: Floats
    """n. Pending and failed pulls count too: they narrow a bound and leave its centre alone."""
    mean: Floats
    deviation: Floats
    """s, the root of the unbiased variance. Always above 0."""
    pulls: Floats
    failures: Floats
    log_round: Floats
    """ln t."""
    record: Floats
    """r*, the best reward of any arm."""
    pooled_deviation: Floats
    """The standard deviation within arms, taken over all of them."""
    failure_reward: Floats
    """What a failure is worth where rewards are added up: less than any arm's mean."""

    @classmethod
    def of(cls, arms: Arms) -> Self:
        """Return the arms' statistics. An arm with too few rewards borrows from the others."""
        pulls, failures = np.asarray(arms.pulls, float), np.asarray(arms.failures, float)
        seen = pulls > 0
        tries = pulls + failures + arms.pending
        weights = pulls / np.maximum(_total(pulls), 1)
        overall = _total(weights * np.where(seen, arms.mean, 0))
        mean = np.where(seen, arms.mean, overall)
        squares = np.where(seen, np.maximum(arms.squares, 0), 0)
        record = np.maximum(np.where(seen, arms.best, overall).max(axis=-1, keepdims=True), overall)
        lowest = mean.min(axis=-1, keepdims=True)

        within = np.sqrt(_total(squares / np.maximum(_total(pulls - seen), 1)))
        span = np.where(record > lowest, record - lowest, 1.0)
        # Rounding can leave a few ulps of spread among equal rewards.
        rounding = 1e-15 * np.abs(mean)
        pooled = np.where(within > rounding.max(axis=-1, keepdims=True), within, span / 2)
        # An arm whose rewards were all equal gets the spread it would have, had one differed by the
        # span of rewards. With none, its bound would never rise and it would never be pulled.
        unvaried = np.maximum(span, pooled) / np.sqrt(np.maximum(pulls, 1))
        own = np.where(arms.deviation > rounding, arms.deviation, unvaried)
        return cls(
            tries=tries,
            mean=mean,
            deviation=np.where(pulls < 2, pooled, own),
            pulls=pulls,
            failures=failures,
            log_round=np.log(np.maximum(_total(tries) + 1, 2)),
            record=record,
            pooled_deviation=pooled,
            failure_reward=lowest - pooled,
        )

    def of_arm(self, arm: int) -> Self:
        """Return those of one arm."""
        return replace(self, **{name: x[[arm]] for name, x in vars(self).items() if len(x) > 1})

    def upper_mean(self) -> Floats:
        """Return μ_U = m + T⁻¹(1 − α/2; n − 1)·s/√n, with α = 1/t."""
        factor = self._by_count(lambda freedom, tail: -special.stdtrit(freedom, tail))
        return self.mean + factor * self.deviation / np.sqrt(np.maximum(self.tries, 1))

    def upper_deviation(self) -> Floats:
        """Return σ_U, where σ_U² = (n − 1)s² / χ²⁻¹(α/2; n − 1)."""
        ratio = self._by_count(
            lambda freedom, tail: special.gammaincinv(freedom / 2, tail) / freedom
        )
        return self.deviation / np.sqrt(2 * ratio)

    def lower_deviation(self) -> Floats:
        """Return σ_L, where σ_L² = (n − 1)s² / χ²⁻¹(1 − α/2; n − 1)."""
        ratio = self._by_count(lambda freedom, tail: special.chdtri(freedom, tail) / freedom)
        return self.deviation / np.sqrt(ratio)

    def subgaussian_deviation(self) -> Floats:
        """Return √v, where v = (biased variance) / (2(ln 2 − g)) and g = 2√2·b − b².

        Here b = c·√(ln t / n). It is infinite while g ≥ ln 2, which is while n is below about ln t.
        """
        tries = np.maximum(self.tries, 2)
        b = _SUBGAUSSIAN_C * np.sqrt(self.log_round / tries)
        room = np.maximum(math.log(2) - (2 * math.sqrt(2) * b - b**2), 1e-300)
        pulls = np.maximum(self.pulls, 2)
        bounded = self.deviation * np.sqrt((pulls - 1) / pulls / (2 * room))
        return np.where((b < _WIDEST) & (self.tries >= 2), bounded, np.inf)

    def upper_success_rate(self) -> Floats:
        """Return Clopper and Pearson's bound on the chance of a reward, at α = 1/t."""
        rate = np.ones(self.mean.shape)
        if (flaky := self.failures > 0).any():
            tail = np.broadcast_to(np.exp(-self.log_round), rate.shape)[flaky]
            rate[flaky] = special.betainccinv(self.pulls[flaky] + 1, self.failures[flaky], tail)
        return rate

    def _by_count(self, function: Callable[[Floats, Floats], Floats]) -> Floats:
        """Return `function(n − 1, α/2)`. These are slow, so each n is computed once."""
        freedom, tail = np.maximum(self.tries - 1, 1), np.exp(-self.log_round) / 2
        if freedom.size < 32 or np.ptp(tail) > 0:
            return function(freedom, tail)
        distinct, places = np.unique(freedom, return_inverse=True)
        return function(distinct, tail.flat[:1])[places]


def _total(values: Floats) -> Floats:
    return values.sum(axis=-1, keepdims=True)
