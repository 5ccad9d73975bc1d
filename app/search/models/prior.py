"""What earlier studies say of one goal, and how far this study's own results bear each out."""

from dataclasses import dataclass, replace

import numpy as np

from app.search.arrays import Floats, Ints
from app.search.models.gaussian_process import correlation
from app.search.space.encoders import Encoder

_JUDGED_ROWS = 128
_LEVELS = np.linspace(0, 1, 9)[1:-1]
_NEAR_ENOUGH = 0.2
RELATED = 0.7
_KINDS = np.array([[RELATED, 0.4, 0.18], [0.21, 0.0, 0.12], [0.09, -0.4, 0.2]])
"""Related, unrelated and reversed sources: how common each is, and its τ's mean and spread."""


@dataclass(frozen=True)
class SharedBasis:
    """Functions that every source is a sum of, so that 32 cost as little to evaluate as one."""

    encoder: Encoder
    anchors: Floats
    inverse_lengthscales: Floats

    def __call__(self, points: Floats) -> Floats:
        features = self.encoder(points)
        bumps = correlation(features, self.anchors, self.inverse_lengthscales)
        ordered = features[:, self.encoder.of_kind("ordered")][:, :32]
        hinges = np.maximum(ordered[:, :, None] - _LEVELS, 0).reshape(len(points), -1)
        return np.column_stack([bumps, hinges, features, np.ones(len(points))])


@dataclass(frozen=True)
class SourcePrior:
    digest: str
    basis: SharedBasis
    coefficients: Floats
    """A column a source."""
    places: Ints
    """Each one's place among the study's sources."""
    optima: Floats
    """Valid points that the sources found good, the best of each first."""
    agree: bool
    """Whether the sources are so much of one mind that their average means something."""
    weights: Floats
    """The chance that each is related."""
    reversals: Floats
    """The chance that it is related, but has better and worse the other way round."""

    def scores(self, points: Floats) -> Floats:
        """A column a source, standardised over the space. Lower is better."""
        if not len(points):
            return np.empty((0, len(self.weights)))
        return self.basis(points) @ self.coefficients

    def mean(self, scores: Floats) -> Floats:
        leanings = self.weights - self.reversals
        return scores @ leanings / max(np.abs(leanings).sum(), 1)

    def weighed(self, points: Floats, losses: Floats) -> "SourcePrior":
        """A weight is the chance that the source is related, given Kendall's τ with the results."""
        if len(points) < 2:
            return self
        rows = np.unique(np.linspace(0, len(points) - 1, _JUDGED_ROWS).astype(int))
        scores, losses, n = self.scores(points[rows]).T, losses[rows], len(rows)
        order = (losses[:, None] > losses) * 1.0 - (losses[:, None] < losses)
        tau = (np.sign(scores[:, :, None] - scores[:, None]) * order).sum(axis=(1, 2)) / (n * n - n)
        shares, means, spreads = _KINDS.T[:, :, None]
        chance = 2 * (2 * n + 5) / (9 * n * (n - 1))  # τ's variance among unrelated rankings
        variances = spreads**2 + chance
        chances = shares * np.exp(-((tau - means) ** 2) / variances / 2) / np.sqrt(variances)
        # A source that is clearly behind the best would only blur it.
        behind = np.maximum(tau.max() - tau - _NEAR_ENOUGH, 0)
        kept = np.exp(-(behind**2) / (4 * chance + 0.04))
        related, _, reversed_ = chances / chances.sum(axis=0)
        return replace(self, weights=kept * related, reversals=reversed_**2)
