"""What a trial costs: a Gaussian process on the logarithm, around a plane."""

import math
from dataclasses import dataclass

import numpy as np

from app.search.arrays import Floats
from app.search.models.gaussian_process import GaussianProcess, Inputs
from app.search.models.marginal_likelihood import Hyperprior, maximize_evidence
from app.search.space import Space
from app.search.space.encoders import Encoder

_MOST_ROWS = 96


@dataclass(frozen=True)
class CostModel:
    encoder: Encoder
    process: GaussianProcess

    def log_expected(self, points: Floats) -> Floats:
        """Of a log-normal cost, so that a point whose cost is in doubt counts as dearer."""
        mean, deviation = self.process.predict(_inputs(self.encoder, points))
        return mean + np.minimum(deviation**2 + self.process.noise, 4) / 2


def fit_cost(space: Space, points: Floats, costs: Floats) -> CostModel | None:
    """Failed and stopped trials count: what they cost is what such a point takes of the budget."""
    known = np.flatnonzero(~np.isnan(costs))
    if not (costs[known] > 0).any():
        return None
    if len(costs) > _MOST_ROWS:
        # Denser towards the newest, which lie where the search is now.
        places = np.linspace(0, 1, _MOST_ROWS) ** 0.5 * (len(known) - 1)
        known = known[np.unique(places.astype(int))]
    floor = np.nanmin(costs[costs > 0]) / 2
    encoder, targets = Encoder.covering(space, points), np.log(np.maximum(costs[known], floor))
    inputs, groups = _inputs(encoder, points[known]), encoder.groups
    lengths = np.full(groups.max() + 1, 0.7 * math.sqrt(space.dimensions))
    prior = Hyperprior(groups, lengths, np.zeros(len(groups), dtype=int))
    found = maximize_evidence(inputs, targets, prior, 4).hyperparameters
    return CostModel(
        encoder, GaussianProcess(found, inputs, targets, np.full(len(known), found.noise))
    )


def _inputs(encoder: Encoder, points: Floats) -> Inputs:
    features = encoder(points)
    return Inputs(
        features, 2 * (features - 0.5 * encoder.of_kind("ordered")), np.zeros(len(points))
    )
