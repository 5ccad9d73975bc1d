"""What a Gaussian process sees of a point, and what is assumed of its kernel before any result."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.search.arrays import Floats, Ints
from app.search.models.gaussian_process import Inputs
from app.search.models.marginal_likelihood import Hyperprior
from app.search.models.prior import SourcePrior
from app.search.space.encoders import Encoder

_LENGTHSCALE = 0.35  # as a share of the unit cube's diagonal
_CATEGORICAL_LENGTH = 1.8
_SOURCE_SHARE = 0.5
"""Sources rank a study's good points only loosely; the trend learns how much more they tell."""


@dataclass(frozen=True)
class InputMap:
    encoder: Encoder
    fidelity: int | None = None
    """Its column among the features."""
    sources: SourcePrior | None = None

    def __call__(self, points: Floats) -> Inputs:
        features, prior_mean = self.encoder(points), np.zeros(len(points))
        ordered, linear = self._kinds
        scale = 1 / math.sqrt(points.shape[1])
        # A bowl or dome around the middle of the ranges, and an effect for each choice.
        bowl = ((features[:, ordered] - 0.5) ** 2 - 1 / 12).sum(axis=1)
        columns = [4 * scale * bowl, math.sqrt(2) * scale * features[:, linear]]
        if self.fidelity is not None:
            gap = 1 - features[:, self.fidelity]
            columns += [gap, gap**2]
        if self.sources:
            scores = self.sources.scores(points)
            columns.append(scores / math.sqrt(scores.shape[1]))
            prior_mean = _SOURCE_SHARE * self.sources.mean(scores)
        return Inputs(features, np.column_stack(columns), prior_mean)

    def hyperprior(self, mean: float | None) -> Hyperprior:
        encoder, dimensions = self.encoder, self.encoder.space.dimensions
        lengths = np.full(encoder.groups.max() + 1, _LENGTHSCALE * math.sqrt(dimensions))
        lengths[encoder.groups[encoder.of_kind("choice")]] *= _CATEGORICAL_LENGTH
        described = encoder.groups[encoder.of_kind("descriptor")]
        lengths[described] *= _CATEGORICAL_LENGTH
        # Less is left for a described choice's label to explain, and previews resemble the real.
        lengths[described - 1] *= 2
        if self.fidelity is not None:
            lengths[encoder.groups[self.fidelity]] *= 2.5
        widths = [1 + len(self._kinds[1]), 2 * (self.fidelity is not None)]
        widths.append(len(self.sources.weights) if self.sources else 0)
        basis_groups = np.unique(np.repeat(range(3), widths), return_inverse=True)[1]
        return Hyperprior(encoder.groups, lengths, basis_groups, mean)

    @cached_property
    def _kinds(self) -> tuple[Ints, Ints]:
        ordered = self.encoder.of_kind("ordered")
        linear = np.flatnonzero(~ordered)
        if self.fidelity is not None:
            ordered[self.fidelity] = False
        return np.flatnonzero(ordered), linear
