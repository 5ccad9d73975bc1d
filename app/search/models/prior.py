"""What earlier studies say of one goal, and how far this study's own results bear each out."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from app.search.arrays import Floats, Ints
from app.search.models.gaussian_process import correlation
from app.search.models.warp import normal_scores
from app.search.space.encoders import Encoder

_JUDGED_ROWS = 128
_LEVELS = np.linspace(0, 1, 9)[1:-1]
_SLOPES = np.array([-1.2, -0.5, 0.0, 0.35, 0.7, 1.4])
"""Hypotheses: how a study's results rise with a source's score, over their scatter around that."""
_SHARES = np.array([0.07, 0.07, 0.0, 0.22, 0.32, 0.32])
_CREDENCE = (0.4, 0.75, 0.88)
"""That a source tells anything: if it is unlike all the others, is alone, or is much like one."""
_INDEPENDENT_ROWS = 24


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
    chances: Floats
    """A row a source, and a column for each of `_SLOPES`."""

    @property
    def weights(self) -> Floats:
        """The chance that each is related."""
        return self.chances @ (_SLOPES > 0)

    @cached_property
    def leanings(self) -> Floats:
        """Each one's expected slope, up to 1. Negative if it has good and bad the other way."""
        return self.chances @ np.clip(_SLOPES / 0.7, -1, 1)

    def scores(self, points: Floats) -> Floats:
        """A column a source, standardised over the space. Lower is better."""
        if not len(points):
            return np.empty((0, len(self.places)))
        return self.basis(points) @ self.coefficients

    def mean(self, scores: Floats) -> Floats:
        return scores @ self.leanings / max(np.abs(self.leanings).sum(), 1)

    def weighed(self, points: Floats, losses: Floats) -> "SourcePrior":
        """By Bayes' rule, from how each source's scores go with the results' normal scores.

        Points that a source cannot tell apart, as those near its optimum, say nothing against it.
        """
        rows = np.unique(np.linspace(0, len(points) - 1, _JUDGED_ROWS).astype(int))
        results = normal_scores(losses[rows])
        if not np.ptp(results):
            return self
        scores, results = self.scores(points[rows]), results - results.mean()
        evidence = _log_likelihoods(scores - scores.mean(axis=0), results / np.linalg.norm(results))
        # Trials cluster, so many tell less than as many independent ones would.
        evidence /= 1 + len(rows) / _INDEPENDENT_ROWS
        return replace(self, chances=softmax(np.log(self.chances) + evidence, axis=1))


def prior_chances(correlations: Floats) -> Floats:
    """Sources that resemble each other, either way round, are likelier to resemble this study."""
    others = np.abs(correlations - np.diag(correlations.diagonal())).max(axis=1)
    low, alone, high = _CREDENCE
    credence = np.interp(others, [0.2, 0.6], [low, high]) if len(others) > 1 else np.array([alone])
    return np.outer(credence, _SHARES) + np.outer(1 - credence, _SLOPES == 0)


def _log_likelihoods(scores: Floats, direction: Floats) -> Floats:
    """Of results = slope·scores + standard noise, up to an unknown unit: a projected normal, by
    Laplace's method. Both are centred, and the results are given as a unit vector."""
    freedom, along = len(direction) - 1, np.outer(direction @ scores, _SLOPES)
    length = (along + np.sqrt(along**2 + 4 * freedom)) / 2
    squares = np.outer((scores**2).sum(axis=0), _SLOPES**2)
    return freedom * np.log(length) + length * along / 2 - squares / 2
