"""What a trial costs: a Gaussian process on the logarithm, around a plane."""

import math
from dataclasses import dataclass

import numpy as np

from app.search.arrays import Floats
from app.search.memo import Memo, milestone
from app.search.model_config import ModelConfig
from app.search.models.evidence import Hyperprior, maximize_evidence
from app.search.models.gaussian_process import (
    GaussianProcess,
    Hyperparameters,
    Inputs,
    Measurements,
)
from app.search.models.inputs import variance_priors
from app.search.models.results import point_keys
from app.search.models.sources import SourceFunctions
from app.search.space import Space
from app.search.space.axes import RETIRED, ListAxis
from app.search.space.encoders import Encoder

_MAX_VARIANCE = 4

_kernels: Memo[Hyperparameters] = Memo(128)


@dataclass(frozen=True)
class CostModel:
    """A log-normal model of the cost."""

    least: float
    """The lowest cost that it was fitted to."""
    _encoder: Encoder
    _config: ModelConfig
    _sources: SourceFunctions | None
    _process: GaussianProcess

    def log_expected(self, points: Floats) -> Floats:
        """Return ln E[cost], by which a point of uncertain cost counts as more expensive."""
        inputs = _inputs(self._encoder, self._config, self._sources, points)
        mean, deviation = self._process.predict(inputs)
        return mean + np.minimum(deviation**2 + self._process.noise, _MAX_VARIANCE) / 2


def log_fidelity(space: Space, config: ModelConfig, points: Floats) -> Floats:
    """Return ln of each fidelity's share of the target, which stands in for an unknown cost."""
    if not space.fidelity:
        return np.zeros(len(points))
    column, highest = space.fidelity
    axis, codes = space.axes[column], points[:, column]
    if isinstance(axis, ListAxis):
        listed = [axis.parameter.share_of_highest(each) for each in axis.parameter.options]
        # A removed number keeps its place between the others; a removed label has none.
        shares = np.interp(codes, np.arange(len(listed)), listed)
        shares[codes <= RETIRED] = np.mean(listed)
    else:
        shares = codes / highest
    return np.log(np.fmax(shares, config.least_fidelity_share))


def fit_cost(
    space: Space,
    config: ModelConfig,
    points: Floats,
    costs: Floats,
    sources: SourceFunctions | None = None,
) -> CostModel | None:
    """Return None until a trial has cost something. Failed and stopped trials count too."""
    points, costs = points[~np.isnan(costs)], costs[~np.isnan(costs)]
    if not (costs > 0).any():
        return None
    encoder, steps = Encoder.covering(space, points), config.cost_fitting_steps
    logs = np.log(np.maximum(costs, max(costs[costs > 0].min() / 2, 1e-300)))

    def first(count: int) -> tuple[Inputs, Measurements]:
        """Of too many, take more of the newest, which lie where the search is now."""
        places = np.linspace(0, 1, config.cost_rows) ** 0.5 * (count - 1)
        rows = np.unique(places.astype(int)) if count > config.cost_rows else np.arange(count)
        return _inputs(encoder, config, sources, points[rows]), Measurements.of(logs[rows])

    groups, (early, measured) = encoder.groups, first(milestone(len(logs), 4))
    priors = [(config.cost_lengthscale * math.sqrt(space.dimensions), 1.0)] * (groups.max() + 1)
    medians, deviations = np.array(
        [*priors, config.prior.smooth_effect, *variance_priors(config, measured)]
    ).T
    prior = Hyperprior(
        groups, np.zeros(early.basis.shape[1], dtype=int), medians, np.diag(deviations)
    )
    kernel = _kernels.get(
        (encoder, config, early.basis.tobytes(), measured.targets.tobytes()),
        lambda: maximize_evidence(early, measured, prior, steps).process.hyperparameters,
    )
    process = GaussianProcess(kernel, *first(len(logs)))
    return CostModel(
        float(np.exp(process.measured.targets.min())), encoder, config, sources, process
    )


def _inputs(
    encoder: Encoder, config: ModelConfig, sources: SourceFunctions | None, points: Floats
) -> Inputs:
    features, expected = encoder(points), log_fidelity(encoder.space, config, points)
    plane = 2 * (features - 0.5 * encoder.of_kind("ordered"))
    if sources:
        plane = np.hstack([plane, sources(points)])
        expected = expected + plane[:, -1]
    return Inputs(features, plane, expected, point_keys(points))
