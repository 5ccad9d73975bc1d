"""Where trials fail: trees for any shape, and a plane for the usual one, "too much of both"."""

from dataclasses import asdict, dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import expit

from app.search.arrays import Bools, Floats, generator, nearest
from app.search.memo import Memo, milestone
from app.search.model_config import ModelConfig
from app.search.models.trees import Trees, blend_weight, fit_trees, out_of_fold
from app.search.space import Space
from app.search.space.encoders import Encoder

_trusts: Memo[float] = Memo(256)


@dataclass(frozen=True)
class FailureModel:
    """Classifiers of where trials fail."""

    encoder: Encoder
    config: ModelConfig
    rate: float
    failures: Floats
    """The features of the latest failures, and of the latest successes."""
    successes: Floats
    trees: Trees | None = None
    """Like `slopes`, they give the log odds of success."""
    slopes: Floats | None = None
    trust: float = 0.0
    """How far the trees beat the overall rate on held-out rows."""

    def chance(self, points: Floats) -> Floats:
        """Return the probability of failure."""
        if self.trees is None:
            return np.full(len(points), self.rate)
        return self.rate + self.trust * (1 - self.trees.predict(self.encoder(points)) - self.rate)

    def log_safety(self, points: Floats) -> Floats:
        """Return ln of a deliberately low chance of success. The goal's model gets no result from a
        failing region, so it stays uncertain there, which would outbid a true chance of a few %.

        It is low closer to a failure than to any success, and where the classifiers say so.
        """
        features, config = self.encoder(points), self.config
        penalty, to_failure = self._penalty(features), nearest(features, self.failures) + 1e-6
        if config.failure_override:
            # One success cannot pay for a split, so the trees condemn all behind a failing band.
            ratio = nearest(features, self._misclassified) / to_failure
            penalty *= np.minimum(ratio / config.override_reach, 1) ** config.failure_steepness
        if config.failure_distance:
            to_success = nearest(features, self.successes) if len(self.successes) else 1.0
            penalty += np.log1p(((to_success + 1e-6) / to_failure) ** 2)
        return -penalty

    @cached_property
    def _misclassified(self) -> Floats:
        """The features of the latest successes that the classifiers take for sure failures."""
        return self.successes[self._penalty(self.successes) > self.config.override_penalty]

    def _penalty(self, features: Floats) -> Floats:
        """Return the classifiers' log penalty, for odds of success that are unusually poor."""
        if self.trees is None:
            return np.zeros(len(features))
        log_odds = [self.trees.predict(features, raw=True)]
        if self.slopes is not None:
            log_odds.append(_plane(self.encoder, features) @ self.slopes)
        bar = np.log(min(1 / self.rate - 1, self.config.safe_odds))
        steepness = self.config.failure_steepness
        return np.asarray(np.logaddexp(0, steepness * (bar - np.array(log_odds))).sum(axis=0))


def fit_failures(
    space: Space, config: ModelConfig, points: Floats, failed: Bools
) -> FailureModel | None:
    """Return None until a trial has failed."""
    if not failed.any():
        return None
    encoder, rate, rng = Encoder.covering(space, points), float(failed.mean()), generator(0)
    latest = [encoder(points[rows][-config.failure_neighbours :]) for rows in (failed, ~failed)]
    if failed.all():
        return FailureModel(encoder, config, rate, latest[0], latest[1])
    most = max(config.failure_cells // len(encoder.groups), 200)
    # Each class is thinned on its own, so that rare failures are all kept.
    classes = [np.flatnonzero(failed), np.flatnonzero(~failed)]
    kept = [rows if len(rows) <= most else rng.choice(rows, most, False) for rows in classes]
    weights = np.repeat(
        [len(c) / len(k) for k, c in zip(kept, classes, strict=True)], list(map(len, kept))
    )
    rows = np.concatenate(kept)
    features, worked = encoder(points[rows]), (~failed[rows]).astype(float)
    trees, plane = _fit_trees(config, features, worked, weights), _plane(encoder, features)
    slopes = _logistic_fit(plane, worked, weights, config.failure_slope_prior)

    def misfit(log_odds: Floats) -> float:
        return float(weights @ np.logaddexp(0, log_odds * (1 - 2 * worked)))

    # Through an island of failures, a plane would condemn all that lies behind it.
    constant = misfit(np.full(len(rows), np.log(1 / rate - 1)))
    by_trees = constant - misfit(trees.predict(features, raw=True))
    plane_fits = config.failure_plane and constant - misfit(plane @ slopes) > by_trees / 2
    early = slice(max(len(points) - most, 0) // 256 * 256, milestone(len(points), 8, 256))
    trust = _trust(config, encoder(points[early]), (~failed[early]).astype(float))
    used = slopes if plane_fits else None
    return FailureModel(encoder, config, rate, latest[0], latest[1], trees, used, trust)


def _trust(config: ModelConfig, features: Floats, worked: Floats) -> float:
    def measured() -> float:
        held_out = out_of_fold(partial(_fit_trees, config), features, worked)
        return blend_weight(np.full(len(worked), worked.mean()), held_out, worked)

    if min(worked.sum(), (1 - worked).sum()) < 2:
        return 0.0
    return _trusts.get((config, hash(features.tobytes()), worked.tobytes()), measured)


def _fit_trees(
    config: ModelConfig, features: Floats, worked: Floats, weights: Floats | None = None
) -> Trees:
    settings = asdict(config.failure_trees)
    settings.update(
        lambda_l2=config.failure_l2_penalty, min_gain_to_split=config.failure_split_gain
    )
    return fit_trees(features, worked, objective="binary", weights=weights, **settings)


def _plane(encoder: Encoder, features: Floats) -> Floats:
    return np.column_stack([features[:, encoder.of_kind("ordered")] - 0.5, np.ones(len(features))])


def _logistic_fit(inputs: Floats, labels: Floats, weights: Floats, prior: float) -> Floats:
    """Return the posterior's mode under a normal prior, by Newton's method."""
    slopes, precision = np.zeros(inputs.shape[1]), prior**-2
    for _ in range(8):
        chances = expit(inputs @ slopes)
        curvature = (inputs.T * (weights * chances * (1 - chances))) @ inputs
        gradient = inputs.T @ (weights * (labels - chances)) - precision * slopes
        slopes += np.linalg.solve(curvature + precision * np.eye(len(slopes)), gradient)
    return slopes
