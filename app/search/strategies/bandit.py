"""Bandits, for a few options that are each tried many times. They answer without a worker.

One policy serves all (Kikkawa and Ohno, arXiv 2411.00339): an *oracle quantity* defines the best
arm, and the arm with the highest upper confidence bound on it is pulled. Only counts and moments
are read, so a pull costs the same however many came before.
"""

import math
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, model_validator
from scipy.special import log_ndtr

from app.domain.base import Number
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, brief
from app.search.arrays import Floats, Ints
from app.search.bandits.arms import Arms, arm_points
from app.search.bandits.bounds import ArmStatistics
from app.search.normal import log_h
from app.search.space import Space
from app.search.strategies.base import ONLY_AUTO, Strategy, refuse, refuse_several_goals

Bound = Literal["gaussian", "subgaussian"]


class BanditStrategy(Strategy):
    """The policy. A subclass gives its oracle quantity by `estimate` and the two bounds.

    Those return logarithms, which do not underflow, unless it overrides `discounted` and `shown`.
    """

    bound: Bound = "gaussian"
    """What the confidence bounds assume of rewards: a normal law, or only tails as light."""

    def estimate(self, arms: ArmStatistics) -> Floats:
        """Return the point estimate of the quantity."""
        raise NotImplementedError

    def gaussian(self, arms: ArmStatistics) -> Floats:
        """Return its upper bound for Gaussian rewards, for arms that were tried twice."""
        raise NotImplementedError

    def subgaussian(self, arms: ArmStatistics) -> Floats:
        """Return its upper bound for sub-Gaussian rewards; +∞ for an arm tried too little."""
        raise NotImplementedError

    def discounted(self, value: Floats, success_rate: Floats, arms: ArmStatistics) -> Floats:
        """Return the quantity for an arm that gives a reward only that often."""
        return value + np.log(success_rate)

    def shown(self, value: Floats, arms: ArmStatistics) -> Floats:
        """Return the quantity in its own units."""
        return np.exp(value)

    def ranking(self, arms: ArmStatistics) -> Floats:
        """Return each arm's upper bound, on the scale on which they are compared."""
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            if self.bound == "gaussian":
                value = np.where(arms.tries < 2, np.inf, self.gaussian(arms))
            else:
                value = self.subgaussian(arms)
            value = self.discounted(value, arms.upper_success_rate(), arms)
        # An arm that has only failed has no estimate. It is tried about ln t times, in case it
        # was unlucky, and comes last otherwise.
        only_failed = (arms.pulls == 0) & (arms.failures > 0)
        due = arms.tries < np.maximum(np.floor(arms.log_round), 2)
        return np.where(only_failed, np.where(due, np.inf, -np.inf), value)

    def indices(self, arms: Arms) -> Floats:
        """Return each arm's upper bound, in the quantity's units."""
        statistics = ArmStatistics.of(arms)
        return self.shown(self.ranking(statistics), statistics)

    def choose(self, arms: Arms, count: int, rng: np.random.Generator) -> list[int]:
        """Return `count` arms. Each counts as pending for the next, which spreads a batch."""
        statistics, chosen = ArmStatistics.of(arms), list[int]()
        ranking = self.ranking(statistics)
        for _ in range(count):
            if chosen:
                statistics.tries[chosen[-1]] += 1
                ranking[chosen[-1]] = self.ranking(statistics.of_arm(chosen[-1]))[0]
            chosen.append(int(highest(ranking, statistics.tries, rng)))
        return chosen

    def best_arms(self, arms: Arms) -> list[int]:
        """Return the arms that have a reward, best first by their point estimates.

        One reward says too little, so arms with two or more come before all others.
        """
        # The spread lent to an arm whose rewards were all equal only serves to get it pulled.
        statistics = replace(ArmStatistics.of(arms), deviation=np.maximum(arms.deviation, 1e-300))
        pulls = statistics.pulls
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            rate = pulls / (pulls + statistics.failures)
            value = self.discounted(self.estimate(statistics), rate, statistics)
        return [arm for arm in np.lexsort((-pulls, -value, pulls < 2)).tolist() if pulls[arm]]

    def check(self, definition: StudyDefinition, space: Space) -> None:
        refuse_several_goals(self.name, definition)
        refuse(self.name, definition, *ONLY_AUTO, "context", "catalogue", "target", "tolerance")
        for name, metric in definition.outcomes.items():
            if metric.is_constrained:
                raise Invalid(
                    f"strategy: '{self.name}' tracks one reward and cannot keep the limit on "
                    f"{brief(name)}. Report a result outside it as a failure, or use 'auto'"
                )
        if definition.early_stopping:
            raise Invalid(
                f"strategy: '{self.name}' needs the final reward of every pull, so it cannot stop "
                "trials early. Drop early_stopping, or use 'auto'"
            )
        if definition.initial_design:
            raise Invalid(
                f"strategy: '{self.name}' starts by pulling every arm, so it takes no "
                "initial_design. Drop that, or use 'auto'"
            )
        if not len(arm_points(space)):
            raise Invalid("constraints: no point keeps them all, so the bandit has no arm")


def highest(ranking: Floats, tries: Floats, rng: np.random.Generator) -> Ints:
    """Return the top arm along the last axis. Ties go to the least tried, and then to chance."""
    tied = ranking == ranking.max(axis=-1, keepdims=True)
    return np.where(tied, tries + rng.random(ranking.shape), np.inf).argmin(axis=-1)


class Ucb(BanditStrategy):
    """Seeks the arm with the best mean, for the best total."""

    name: Literal["ucb"]
    scale: Annotated[Number, Field(gt=0, le=1e150)] | None = None
    """The rewards' spread, for the sub-Gaussian bound, which it implies. By default estimated."""

    @model_validator(mode="before")
    @classmethod
    def _scale_implies_bound(cls, data: Any) -> Any:
        if not isinstance(data, dict) or data.get("scale") is None:
            return data
        if data.get("bound") == "gaussian":
            raise ValueError("scale belongs to the bound 'subgaussian'; choose that or drop scale")
        return {"bound": "subgaussian"} | data

    def estimate(self, arms: ArmStatistics) -> Floats:
        return arms.mean

    def gaussian(self, arms: ArmStatistics) -> Floats:
        return arms.upper_mean()

    def subgaussian(self, arms: ArmStatistics) -> Floats:
        """Return m + scale·√(2 ln t / n), which is UCB1 (Auer et al. 2002)."""
        scale = self.scale or arms.pooled_deviation
        return arms.mean + scale * np.sqrt(2 * arms.log_round / arms.tries)

    def discounted(self, value: Floats, success_rate: Floats, arms: ArmStatistics) -> Floats:
        mixed = arms.failure_reward + success_rate * (value - arms.failure_reward)
        return np.where(success_rate < 1, mixed, value)

    def shown(self, value: Floats, arms: ArmStatistics) -> Floats:
        return np.maximum(value, arms.failure_reward)


class MaxSearch(BanditStrategy):
    """Seeks the arm expected to improve most on the record (Kikkawa and Ohno, JMLR 2024)."""

    name: Literal["maxsearch"]

    def estimate(self, arms: ArmStatistics) -> Floats:
        return np.log(arms.deviation) + log_h((arms.record - arms.mean) / arms.deviation)

    def gaussian(self, arms: ArmStatistics) -> Floats:
        """Return ln of σ_U·h((r* − μ_U)/σ_U)."""
        return self.estimate(
            replace(arms, mean=arms.upper_mean(), deviation=arms.upper_deviation())
        )

    def subgaussian(self, arms: ArmStatistics) -> Floats:
        """Return ln of √(2πv)·erfc((r* − m)/√(2v)), where erfc(z/√2) = 2Φ(−z)."""
        deviation = arms.subgaussian_deviation()
        z = (arms.record - arms.mean) / deviation
        return np.log(2 * math.sqrt(2 * math.pi) * deviation) + log_ndtr(-z)


class PiUcb(BanditStrategy):
    """Seeks the arm likeliest to set a new record."""

    name: Literal["piucb"]

    def estimate(self, arms: ArmStatistics) -> Floats:
        return log_ndtr((arms.mean - arms.record) / arms.deviation)

    def gaussian(self, arms: ArmStatistics) -> Floats:
        """Return ln Φ((μ_U − r*)/σ), with whichever bound on σ makes it larger."""
        lead = arms.upper_mean() - arms.record
        return log_ndtr(lead / np.where(lead > 0, arms.lower_deviation(), arms.upper_deviation()))

    def subgaussian(self, arms: ArmStatistics) -> Floats:
        """Return ln Φ((m − r*)/√v). Only its order matters; Φ puts it on the scale of a chance."""
        deviation = arms.subgaussian_deviation()
        chance = log_ndtr((arms.mean - arms.record) / deviation)
        return np.where(np.isinf(deviation), np.inf, chance)
