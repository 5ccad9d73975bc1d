"""What earlier studies say of one goal, and how far this study's own results bear each out."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from app.search.arrays import Floats, Ints
from app.search.models.gaussian_process import correlation
from app.search.space.encoders import Encoder
from app.search.x import X

_JUDGED_ROWS = 128
_LEVELS = np.linspace(0, 1, 9)[1:-1]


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
    weights: Floats

    def scores(self, points: Floats) -> Floats:
        """A column a source, standardised over the space. Lower is better."""
        if not len(points):
            return np.empty((0, len(self.weights)))
        return self.basis(points) @ self.coefficients

    def mean(self, scores: Floats) -> Floats:
        return X.get("pm", 1.0) * scores @ self.weights / max(self.weights.sum(), 1)

    def weighed(self, points: Floats, losses: Floats) -> "SourcePrior":
        if len(points) < 2:
            return self
        rows = np.unique(np.linspace(0, len(points) - 1, _JUDGED_ROWS).astype(int))
        scores, losses = self.scores(points[rows]).T, losses[rows]
        order = (losses[:, None] > losses) * 1.0 - (losses[:, None] < losses)
        agreement = np.tanh((scores[:, :, None] - scores[:, None]) / X.get("soft", 0.01)) * order
        n = len(rows)
        tau = agreement.sum(axis=(1, 2)) / (n * (n - 1))
        error = np.sqrt(2 * (2 * n + 5) / (9 * n * (n - 1)))
        if X.get("w") == "boot":
            return replace(self, weights=np.minimum(2 * ndtr(tau / error), 1))

        def likelihood(mean, spread):
            variance = spread**2 + error**2
            return np.exp(-((tau - mean) ** 2) / variance / 2) / np.sqrt(variance)

        related = X.get("p0", 0.7) * likelihood(0.4, 0.18)
        others = (1 - X.get("p0", 0.7)) * (0.7 * likelihood(0, 0.12) + 0.3 * likelihood(-0.4, 0.2))
        return replace(self, weights=related / (related + others))
