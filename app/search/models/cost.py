"""What a trial costs: a Gaussian process on the logarithm, around a plane."""

import math
from dataclasses import dataclass

import numpy as np

from app.domain.fidelity import share_of_highest
from app.search.arrays import Floats
from app.search.memo import Memo, milestone
from app.search.models.gaussian_process import GaussianProcess, Hyperparameters, Inputs
from app.search.models.marginal_likelihood import Hyperprior, maximize_evidence
from app.search.space import Space
from app.search.space.encoders import Encoder

_MOST_ROWS = 96
_LEAST_SHARE = 0.01

_kernels: Memo[Hyperparameters] = Memo(128)


@dataclass(frozen=True)
class CostModel:
    encoder: Encoder
    process: GaussianProcess

    def log_expected(self, points: Floats) -> Floats:
        """Of a log-normal cost, so that a point whose cost is in doubt counts as dearer."""
        mean, deviation = self.process.predict(_inputs(self.encoder, points))
        return mean + np.minimum(deviation**2 + self.process.noise, 4) / 2


def log_fidelity(space: Space, points: Floats) -> Floats:
    """What cost is taken to be until it is known: in proportion to any fidelity."""
    if not space.fidelity:
        return np.zeros(len(points))
    column = space.fidelity[0]
    parameter, axis = space.parameters[space.names[column]], space.axes[column]
    codes, places = np.unique(points[:, column], return_inverse=True)
    shares = [share_of_highest(parameter, axis.decode(code)) for code in codes.tolist()]
    return np.log(np.maximum(shares, _LEAST_SHARE))[places]


def fit_cost(space: Space, points: Floats, costs: Floats) -> CostModel | None:
    """Failed and stopped trials count: what they cost is what such a point takes of the budget."""
    points, costs = points[~np.isnan(costs)], costs[~np.isnan(costs)]
    if not (costs > 0).any():
        return None
    encoder = Encoder.covering(space, points)
    logs = np.log(np.maximum(costs, costs[costs > 0].min() / 2))

    def first(count: int) -> tuple[Inputs, Floats]:
        """Of too many, more of the newest, which lie where the search is now."""
        places = np.linspace(0, 1, _MOST_ROWS) ** 0.5 * (count - 1)
        rows = np.unique(places.astype(int)) if count > _MOST_ROWS else np.arange(count)
        return _inputs(encoder, points[rows]), logs[rows]

    groups, (early, targets) = encoder.groups, first(milestone(len(logs), 4))
    lengths = np.full(groups.max() + 1, 0.7 * math.sqrt(space.dimensions))
    prior = Hyperprior(groups, lengths, np.zeros(len(groups), dtype=int))
    kernel = _kernels.get(
        (encoder, early.features.tobytes(), targets.tobytes()),
        lambda: maximize_evidence(early, targets, prior, 6).hyperparameters,
    )
    inputs, targets = first(len(logs))
    noises = np.full(len(targets), kernel.noise)
    return CostModel(encoder, GaussianProcess(kernel, inputs, targets, noises))


def _inputs(encoder: Encoder, points: Floats) -> Inputs:
    features = encoder(points)
    plane = 2 * (features - 0.5 * encoder.of_kind("ordered"))
    return Inputs(features, plane, log_fidelity(encoder.space, points))
