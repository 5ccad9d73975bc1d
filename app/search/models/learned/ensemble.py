"""Quantile regressors that disagree away from the data: randomised priors (Osband et al. 2018)."""

import math
from dataclasses import dataclass

import numpy as np

from app.search.arrays import Floats
from app.search.models.trees import Trees, fit_quantile

_WAVES = 32


@dataclass(frozen=True)
class RandomFunction:
    """Close to a draw from a Gaussian process, by Fourier features (Rahimi and Recht 2007)."""

    frequencies: Floats
    phases: Floats
    scale: float

    @classmethod
    def draw(
        cls, width: int, length: float, scale: float, rng: np.random.Generator
    ) -> "RandomFunction":
        phases = rng.uniform(0, 2 * math.pi, _WAVES)
        return cls(rng.standard_normal((width, _WAVES)) / length, phases, scale)

    def __call__(self, features: Floats) -> Floats:
        waves = np.cos(features @ self.frequencies + self.phases)
        return self.scale * math.sqrt(2 / _WAVES) * waves.sum(axis=1)


@dataclass(frozen=True)
class Committee:
    """Member k is fitted to y − p_k(x) and predicts its fit + p_k(x)."""

    priors: list[RandomFunction]
    fits: list[Trees]

    @classmethod
    def fit(
        cls, features: Floats, values: Floats, level: float, priors: list[RandomFunction]
    ) -> "Committee":
        return cls(priors, [fit_quantile(features, values - p(features), level) for p in priors])

    def predict(self, features: Floats) -> Floats:
        """One row a member, one column a point."""
        members = zip(self.priors, self.fits, strict=True)
        return np.array([fit.predict(features) + prior(features) for prior, fit in members])
