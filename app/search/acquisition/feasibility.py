"""The chance that a point neither fails nor breaks a limit on outcomes (Gardner et al. 2014)."""

import numpy as np

from app.search.arrays import Floats
from app.search.models.bundle import Model
from app.search.normal import log_between

_RULED_OUT = -1e4


def log_feasibility(model: Model, points: Floats, *, bold: bool = False) -> Floats:
    total, real = np.zeros(len(points)), model.space.real(points)
    if not len(points):
        return total
    if model.failures:
        total += model.failures.log_safety(points, bold=bold)
    for name, ends in model.limits.items():
        if name not in model.exact:
            surrogate = model.surrogates[name]
            mean, deviation = surrogate.predict(real)
            spread = np.sqrt(deviation**2 + surrogate.process.noise)
            low, high = np.sort(surrogate.warp(np.array(ends)))
            total += log_between((low - mean) / spread, (high - mean) / spread)
    for name, formula in model.exact.items():
        metric, values = model.definition.outcomes[name], formula(real)
        for sign, end in ((-1, metric.min), (1, metric.max)):
            if end is not None:
                # Sloped, so that candidates are drawn towards a small region that keeps it.
                excess = np.nan_to_num(np.arcsinh(sign * (values - end)), nan=1.0)
                total += np.where(excess > 0, _RULED_OUT * (1 + excess), 0)
    return total
