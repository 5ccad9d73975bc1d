"""The surrogate: a Gaussian process on a warped scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.search.arrays import Floats, Ints, squared_distances
from app.search.models.fitting import Fit, fit_metric
from app.search.models.gaussian_process import EXACT
from app.search.models.marginal import Marginal
from app.search.models.results import Results
from app.search.models.sources import SourcePrior
from app.search.models.surrogate import over_tolerances
from app.search.models.warp import Warp
from app.search.space.encoders import Encoder


@dataclass(frozen=True)
class GPSurrogate:
    """A `Surrogate`, which documents its methods."""

    target: float | None
    _fit: Fit

    @classmethod
    def fit(
        cls, results: Results, metric: str, sources: SourcePrior | None = None, effort: float = 1.0
    ) -> "GPSurrogate":
        fit, target = fit_metric(results, metric, sources, effort), results.metric(metric).target
        return cls(None if target is None else float(fit.scaling.warp(target)), fit)

    @property
    def warp(self) -> Warp:
        return self._fit.scaling.warp

    @property
    def points(self) -> Floats:
        return self._fit.points

    @property
    def noise(self) -> float:
        return self._fit.process.noise

    @property
    def encoder(self) -> Encoder:
        return self._fit.inputs.encoder

    @property
    def sources(self) -> SourcePrior | None:
        return self._fit.inputs.sources

    @property
    def signal_probability(self) -> float:
        return self._marginal.signal_probability

    def scale(self, points: Floats) -> Floats:
        return self._fit.scaling.at(points)[1]

    def loss(self, scores: Floats) -> Floats:
        return scores if self.target is None else np.abs(scores - self.target)

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        return self._scaled(points, *self._fit.process.predict(self._fit.inputs(points)))

    def posterior(self, points: Floats) -> tuple[Floats, Floats]:
        return over_tolerances(self, self.predict, points)

    def marginal(self, points: Floats) -> tuple[Floats, Floats]:
        def at(points: Floats) -> tuple[Floats, Floats]:
            return self._scaled(points, *self._marginal(self._fit.inputs(points)))

        return over_tolerances(self, at, points)

    def condition(self, pending: Floats, noisy: bool) -> "_JointPosterior":
        return _JointPosterior(self, self._fit, pending, noisy)

    def information(self, points: Floats, targets: Floats, pending: Floats) -> Floats:
        return self.condition(pending, noisy=True).information(points, targets)

    def leave_one_out(self) -> tuple[Ints, Floats, Floats]:
        mean, deviation = self._scaled(self.points, *self._fit.process.leave_one_out())
        return self._fit.rows, mean - self._fit.scaling.shift, deviation

    def squared_distances(self, points: Floats) -> Floats:
        process = self._fit.process
        weights = process.hyperparameters.inverse_lengthscales
        weights, features = weights / weights.max(), self._fit.inputs(points).features
        return squared_distances(features * weights, process.inputs.features * weights)

    def _scaled(self, points: Floats, mean: Floats, deviation: Floats) -> tuple[Floats, Floats]:
        level, spread = self._fit.scaling.at(points)
        return level + spread * mean, spread * deviation

    @cached_property
    def _marginal(self) -> Marginal:
        fit, config = self._fit, self._fit.inputs.config
        prior = fit.inputs.hyperprior(fit.process.measured, fit.is_noisy)
        untuned = prior.at(np.zeros(prior.loadings.shape[1]))
        return Marginal.of(fit.process, untuned, config.no_signal_prior, config.weakest_signal)


class _JointPosterior:
    """A `JointPosterior` in which a pick is a rank-one update, linear in the candidates.

    With tolerances, its mean is that over them. Its deviation stays that at the point itself,
    which is what a trial there removes.
    """

    def __init__(self, surrogate: GPSurrogate, fit: Fit, pending: Floats, noisy: bool) -> None:
        self._surrogate, self._fit, process = surrogate, fit, fit.process
        self._kernel, self._inputs = process.hyperparameters, process.inputs[:0]
        # Where nothing is tried twice, a pending point's surroundings are as good as known.
        self._noise = max(noisy * process.noise / self._kernel.variance, EXACT)
        if len(pending):
            process = process.assuming(fit.inputs(pending), self._noise * self._kernel.variance)
        self._process, self.pending_mean = process, self._averaged(pending)
        self.mean, self._unexplained, self._spreads = np.empty((3, 0))
        self._parts: list[Floats] = []
        self._whitened, self._rows = np.empty((0, 0)), 0

    @property
    def deviation(self) -> Floats:
        inputs, variances = self._fit.inputs, np.maximum(self._unexplained, 1e-12)
        is_widened = inputs.is_single_goal and not self._fit.is_noisy
        factor = inputs.config.deviation_factor if is_widened else 1
        return factor * self._spreads * np.sqrt(variances * self._kernel.variance)

    @property
    def signal_to_noise(self) -> Floats:
        return np.maximum(self._unexplained, 1e-12) / self._noise

    def extend(self, points: Floats) -> None:
        inputs, (level, spread) = self._fit.inputs(points), self._fit.scaling.at(points)
        self._parts.append(whitened := self._process.whiten(inputs))
        mean, unexplained = self._process.moments(inputs, whitened)
        is_averaged = self._surrogate.encoder.space.tolerances
        self._inputs += inputs
        self.mean = np.append(
            self.mean, self._averaged(points) if is_averaged else level + spread * mean
        )
        self._unexplained = np.append(self._unexplained, unexplained)
        self._spreads = np.append(self._spreads, spread)

    @property
    def noise(self) -> float:
        return self._noise * self._kernel.variance

    def covariance(self, rows: Ints) -> Floats:
        shares = self._shares(rows) * np.outer(self._spreads[rows], self._spreads)
        return shares * self._kernel.variance

    def assume(self, row: int) -> None:
        update = self._shares(np.array([row]))[0]
        update /= np.sqrt(max(self._unexplained[row], 0) + self._noise)
        self._whitened[self._rows], self._rows = update, self._rows + 1
        self._unexplained -= update**2

    def information(self, points: Floats, targets: Floats) -> Floats:
        kernel, process, here = self._kernel, self._process, self._fit.inputs(points)
        copies = list(map(self._fit.inputs, self._surrogate.encoder.space.perturbed(targets)))
        left, right = process.whiten(here), np.mean(list(map(process.whiten, copies)), axis=0)
        shared = np.mean([kernel.paired_covariance(here, x) for x in copies], axis=0)
        other = np.mean([kernel.paired_covariance(x, y) for x in copies for y in copies], axis=0)
        shared, other = shared - (left * right).sum(0), np.maximum(other - (right**2).sum(0), 1e-12)
        own = process.moments(here, left)[1]
        return shared**2 / (own + self._noise) / other * ((other + self._noise) / other)

    def _shares(self, rows: Ints) -> Floats:
        """Return `covariance` as shares of the kernel's variance, and make room for a pick."""
        if self._parts or self._rows == len(self._whitened):
            earlier = [self._whitened[: self._rows]] if self._rows else []
            known, self._parts = np.hstack([*earlier, *self._parts]), []
            self._rows, self._whitened = len(known), np.pad(known, ((0, 32), (0, 0)))
        known = self._whitened[: self._rows]
        return self._kernel.covariance(self._inputs[rows], self._inputs) - known[:, rows].T @ known

    def _averaged(self, points: Floats) -> Floats:
        def mean(points: Floats) -> tuple[Floats, Floats]:
            return self._fit.mean(points), np.zeros(len(points))

        return over_tolerances(self._surrogate, mean, points)[0] if len(points) else np.empty(0)
