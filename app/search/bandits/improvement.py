"""The oracle quantity of MaxSearch: the expected improvement on the record."""

import math

import numpy as np
from scipy.special import log_ndtr

from app.search.arrays import Floats
from app.search.bandits.bounds import subgaussian_deviation, upper_deviation, upper_mean
from app.search.bandits.evidence import Evidence
from app.search.bandits.oracle import Oracle
from app.search.normal import log_h

_ROOT_TWO_PI = math.sqrt(2 * math.pi)


class ExpectedImprovement(Oracle):
    """Kikkawa and Ohno, JMLR 2024."""

    def estimate(self, arms: Evidence) -> Floats:
        return np.log(arms.deviation) + log_h((arms.record - arms.mean) / arms.deviation)

    def gaussian(self, arms: Evidence) -> Floats:
        """σ_U·h((r* − μ_U)/σ_U)."""
        deviation = upper_deviation(arms)
        return np.log(deviation) + log_h((arms.record - upper_mean(arms)) / deviation)

    def subgaussian(self, arms: Evidence) -> Floats:
        """√(2πv)·erfc((r* − m)/√(2v)), where erfc(z/√2) = 2Φ(−z)."""
        deviation = subgaussian_deviation(arms)
        z = (arms.record - arms.mean) / deviation
        return np.log(2 * _ROOT_TWO_PI * deviation) + log_ndtr(-z)
