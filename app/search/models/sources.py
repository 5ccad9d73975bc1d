"""What earlier studies say of a metric, and how far each agrees with this study's results."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import betaln, expit, logit, ndtr, softmax

from app.search.arrays import Bools, Floats, Ints
from app.search.model_config import ModelConfig
from app.search.models.gaussian_process import correlation
from app.search.models.results import Results
from app.search.models.warp import normal_scores
from app.search.space.encoders import Encoder

_LEVELS = np.linspace(0, 1, 9)[1:-1]


@dataclass(frozen=True)
class SharedBasis:
    """Functions that every source is a sum of, so that 32 cost as little to evaluate as one."""

    encoder: Encoder
    anchors: Floats
    inverse_lengthscales: Floats

    def __call__(self, points: Floats) -> Floats:
        features = self.encoder(self.encoder.space.at_target_fidelity(points))
        bumps = correlation(features, self.anchors, self.inverse_lengthscales)
        ordered = features[:, self.encoder.of_kind("ordered")][:, :32]
        hinges = np.maximum(ordered[:, :, None] - _LEVELS, 0)
        hinges = hinges.reshape(len(points), ordered.shape[1] * len(_LEVELS))
        return np.column_stack([bumps, hinges, features, np.ones(len(points))])


@dataclass(frozen=True)
class SourceFunctions:
    """One quantity over the study's space, as each of some sources predicts it."""

    basis: SharedBasis
    coefficients: Floats
    """A column a source."""

    def __call__(self, points: Floats) -> Floats:
        return self.basis(points) @ self.coefficients


@dataclass(frozen=True)
class SourcePrior:
    """The sources of one metric, each with a weight."""

    digest: str
    config: ModelConfig
    scores: SourceFunctions
    """Standardised over the space, and running the same way as the metric's warped scale."""
    places: Ints
    """Each one's place among the study's sources."""
    targets: Floats | None
    """Each one's score at the study's target, if the goal has one."""
    optima: Floats
    """Valid points that are good for this study by what the sources measured, the best first."""
    prior: Floats
    """A row a source, and a column for each of `source_slopes`."""
    chances: Floats
    """The same, given the results."""

    @property
    def relatedness(self) -> Floats:
        """The chance that each is related."""
        return self.chances @ (np.array(self.config.source_slopes) > 0)

    @cached_property
    def weights(self) -> Floats:
        """Each one's expected slope, up to 1. Negative if it has high and low the other way."""
        slopes = np.divide(self.config.source_slopes, self.config.source_full_slope)
        return self.chances @ np.clip(slopes, -1, 1)

    def mean(self, scores: Floats) -> Floats:
        """Return the weighted average of the columns of `scores`."""
        return scores @ self.weights / max(np.abs(self.weights).sum(), 1)

    def losses(self, points: Floats) -> Floats:
        """Return each source's idea of the goal's loss, on about the scale of its scores."""
        if self.targets is None:
            return self.scores(points) * np.sign(self.weights)
        return 2 * (np.abs(self.scores(points) - self.targets) - 1)

    def weighed(self, results: Results, metric: str) -> "SourcePrior":
        """Return the posterior, from how each source's scores go with the results' normal scores.

        Points that a source cannot tell apart, as those near its optimum, say nothing against it.
        """
        most = self.config.source_evidence_rows
        rows = np.unique(np.linspace(0, len(results) - 1, most).astype(int))
        ranks = normal_scores(results.metric(metric).sign * results.column(metric)[rows])
        if not np.ptp(ranks):
            return self
        scores, ranks = self.scores(results.points[rows]), ranks - ranks.mean()
        slopes, direction = np.array(self.config.source_slopes), ranks / np.linalg.norm(ranks)
        evidence = _log_likelihoods(scores - scores.mean(axis=0), direction, slopes)
        # Trials cluster, so many tell less than as many independent ones would.
        evidence /= 1 + len(rows) / self.config.source_independent_rows
        return replace(self, chances=softmax(np.log(self.prior) + evidence, axis=1))


@dataclass(frozen=True)
class SourceFeasibility:
    """Where the sources expect a trial to keep one outcome constraint, or not to fail."""

    config: ModelConfig
    scores: SourceFunctions
    bounds: Floats
    """A row of each source's lowest feasible score, and one of its highest."""
    errors: Floats
    """The standard deviation of a result around each one's score."""
    trust: Floats
    """The chance that each holds for this study."""

    def log_chance(self, points: Floats) -> Floats:
        """Return ln P(feasible), which is 0 as far as no source holds."""
        by_sources = self._chances(points) @ self.trust / self.trust.sum()
        return np.log1p(self.trust.max() * (by_sources - 1))

    def weighed(self, points: Floats, feasible: Bools) -> "SourceFeasibility":
        """Return the posterior: each source competes with a constant rate that is unknown."""
        most, prior = self.config.source_evidence_rows, self.config.source_trust
        points, feasible = points[-most:], feasible[-most:]
        chances = np.clip(self._chances(points), 1 - prior, prior)
        evidence = np.log(np.where(feasible[:, None], chances, 1 - chances)).sum(axis=0)
        evidence -= betaln(1 + feasible.sum(), 1 + (~feasible).sum())
        trust = np.clip(expit(logit(prior) + evidence), 1e-9, self.config.max_source_trust)
        return replace(self, trust=trust)

    def _chances(self, points: Floats) -> Floats:
        low, high = ndtr((self.bounds[:, None] - self.scores(points)) / self.errors)
        return np.asarray(high - low)


@dataclass(frozen=True)
class Transfer:
    """All that a study's sources say, in that study's terms."""

    metrics: dict[str, SourcePrior] = field(default_factory=dict)
    constraints: dict[str, SourceFeasibility] = field(default_factory=dict)
    failures: SourceFeasibility | None = None
    log_cost: SourceFunctions | None = None
    """Its one column is their average, less its mean over the space."""


def prior_chances(correlations: Floats, config: ModelConfig) -> Floats:
    """Return the slopes' prior. Sources that resemble each other are likelier to be related."""
    others = np.abs(correlations - np.diag(correlations.diagonal())).max(axis=1)
    related = np.interp(others, config.source_correlations, config.source_related)
    related = related if len(others) > 1 else np.array([config.only_source_related])
    unrelated = np.outer(1 - related, np.equal(config.source_slopes, 0))
    return np.outer(related, config.source_slope_chances) + unrelated


def _log_likelihoods(scores: Floats, direction: Floats, slopes: Floats) -> Floats:
    """Return those of results = slope·scores + standard noise, in an unknown unit: a projected
    normal, by Laplace's method. Both are centred, and the results are given as a unit vector."""
    freedom, along = len(direction) - 1, np.outer(direction @ scores, slopes)
    length = (along + np.sqrt(along**2 + 4 * freedom)) / 2
    squares = np.outer((scores**2).sum(axis=0), slopes**2)
    return freedom * np.log(length) + length * along / 2 - squares / 2
