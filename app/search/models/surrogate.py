"""What the rest of the search may ask of one metric's model, whatever is inside it."""

from collections.abc import Callable
from typing import Protocol, Self

import numpy as np

from app.search.arrays import Floats, Ints
from app.search.models.results import Results
from app.search.models.sources import SourcePrior
from app.search.models.warp import Warp
from app.search.space.encoders import Encoder


class JointPosterior(Protocol):
    """The posterior at a set of candidates that first grows, and is then picked from."""

    mean: Floats
    pending_mean: Floats
    """The mean at the pending points that it was conditioned on."""

    @property
    def deviation(self) -> Floats:
        """The standard deviation of the true value at each candidate."""

    @property
    def signal_to_noise(self) -> Floats:
        """That variance over the noise variance of a new result."""

    @property
    def noise(self) -> float:
        """The noise variance of a new result."""

    def covariance(self, rows: Ints) -> Floats:
        """Return the covariance of those candidates' true values with every candidate's."""

    def extend(self, points: Floats) -> None:
        """Add candidates."""

    def assume(self, row: int) -> None:
        """Condition on that candidate too, as on a pending point."""


class Surrogate(Protocol):
    """A probabilistic model of one metric, on a warped scale. It must be a dataclass, to be stored.

    For a goal that is minimized or maximized, lower is better on that scale.
    """

    @classmethod
    def fit(
        cls, results: Results, metric: str, sources: SourcePrior | None = None, effort: float = 1.0
    ) -> Self:
        """Fit results that all have the metric; with an `effort` below 1, on fewer rows."""

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation of the true value, in an average block."""

    def posterior(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the same of what the study seeks: its mean over the parameters' tolerances."""

    def marginal(self, points: Floats) -> tuple[Floats, Floats]:
        """Return `posterior`, allowing for what is unknown about the signal and the noise."""

    def scale(self, points: Floats) -> Floats:
        """Return how widely results spread in each point's context; 1 without contexts."""

    def condition(self, pending: Floats, noisy: bool) -> JointPosterior:
        """Return the posterior if pending points turn out as predicted (Ginsbourger et al. 2010).

        That leaves the means alone, and lowers the variance around those points.
        """

    def information(self, points: Floats, targets: Floats, pending: Floats) -> Floats:
        """Return what a result at each point tells of its target, as a share of what one there
        would tell. Both are reductions of the variance of the target's mean over the tolerances."""

    def leave_one_out(self) -> tuple[Ints, Floats, Floats]:
        """Return the rows of the results that `points` are, and the mean and the standard deviation
        of each result given the others."""

    def squared_distances(self, points: Floats) -> Floats:
        """Return those to each of `points`. A step along what matters little is a short one."""

    def loss(self, scores: Floats) -> Floats:
        """Return values on the warped scale as losses: their distance from a target, if any."""

    @property
    def warp(self) -> Warp:
        """The map from the metric's units to the warped scale."""

    @property
    def target(self) -> float | None:
        """The warped value that a `target` goal is to come close to."""

    @property
    def noise(self) -> float:
        """The variance of a typical result around the true value, at a `scale` of 1."""

    @property
    def signal_probability(self) -> float:
        """The chance that the true value depends on the parameters at all."""

    @property
    def points(self) -> Floats:
        """The points that it was fitted to, best first."""

    @property
    def encoder(self) -> Encoder:
        """The map from points to features, which covers the history."""

    @property
    def sources(self) -> SourcePrior | None:
        """The sources that it uses, weighed by the results."""


def over_tolerances(
    surrogate: Surrogate, at: Callable[[Floats], tuple[Floats, Floats]], points: Floats
) -> tuple[Floats, Floats]:
    """Return a mean and a standard deviation, averaged over the parameters' tolerances.

    The mean is taken in the metric's units. The deviation is an upper bound: it is that of errors
    which all go the same way.
    """
    space, warp = surrogate.encoder.space, surrogate.warp
    if not space.tolerances:
        return at(points)
    copies = space.perturbed(points)
    means, deviations = np.reshape(at(np.vstack(list(copies))), (2, len(copies), -1))
    return warp((warp.invert(means) / len(copies)).sum(axis=0)), deviations.mean(axis=0)
