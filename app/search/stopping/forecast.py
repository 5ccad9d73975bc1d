"""A curve's final loss: its own heading, corrected by how earlier curves left theirs.

What a curve still falls is a Gaussian process over curves. Its prior mean is half the curve's
`likely_gain` g. With G the distance that earlier curves still moved from this rung:

- All curves share an offset of about G/4, an error of about 30% in g, and how far a lead at this
  rung lasts, fades or is reversed.
- Curves of like level and bend share a further error, which grows with the gain that they would
  make if they bent no further. So a slow starter unlike all before it keeps a wide forecast.
- Each has an error of its own. It grows with the distance from the best result, so that a run
  that diverged or overfitted says little about a contender.

The size of all that is learned too (a Student-t process), with the prior counting as three curves.
The constants were chosen by replaying searches on recorded curves, and the choice is not sharp.
"""

from typing import NamedTuple

import numpy as np

from app.search.arrays import Floats
from app.search.stopping.heading import Heading

_TRUST = 0.5
_PRIOR_CURVES = 3


class Forecast(NamedTuple):
    mean: float
    deviation: float


def forecast(curves: Heading, stretches: Floats, results: Floats) -> Forecast:
    """For the last of `curves`; the others went on `stretches` times as long, to `results`."""
    levels = curves.level
    gains = np.array([curves.likely_gain(stretches), curves.gain(stretches, curves.bend)])
    # Where no result is worse than its curve's best, as with checkpoints, what was reached stays.
    if (results <= curves.best[:-1]).all():
        if curves.best[-1] < results.min():
            return Forecast(curves.best[-1], 0.0)
        levels, gains = curves.best, np.maximum(gains - np.maximum(levels - curves.best, 0), 0)
    likely, utmost = gains

    falls = levels[:-1] - results
    # A run that diverged must not set the scale.
    moved = np.minimum(np.abs(falls), 10 * np.quantile(np.abs(falls), 0.5, method="lower")).mean()
    behind = np.append(results - results.min(), 0)
    # A column for each source of error, a row for each curve.
    alike = np.full_like(levels, moved)
    shared = np.column_stack([0.25 * alike, 0.3 * likely, levels - levels[-1]])
    local = np.column_stack([0.2 * alike, 0.35 * utmost])
    own = np.column_stack([0.1 * alike, 0.15 * likely, 0.6 * curves.noise, 0.2 * behind])
    # Each curve is measured in its own deviation, as they may differ by many orders of magnitude.
    units = np.linalg.norm(np.hstack([shared, local, own]), axis=1, keepdims=True) + 1e-150
    shared, local, own = shared / units, local / units, own / units
    likeness = _likeness(levels, 0.5 * (moved + likely[-1]), curves.bend)
    kernel = shared @ shared.T + local @ local.T * likeness + np.diag((own**2).sum(axis=1) + 1e-9)

    factor = np.linalg.cholesky(kernel)
    surprises = np.linalg.solve(factor[:-1, :-1], (falls - _TRUST * likely[:-1]) / units[:-1, 0])
    size = np.sqrt((_PRIOR_CURVES + surprises @ surprises) / (_PRIOR_CURVES + len(results)))
    fall = _TRUST * likely[-1] + units[-1, 0] * factor[-1, :-1] @ surprises
    return Forecast(levels[-1] - fall, units[-1, 0] * factor[-1, -1] * size)


def _likeness(levels: Floats, reach: float, bends: Floats) -> Floats:
    """A rational quadratic kernel."""
    gaps = (levels[:, None] - levels) / (reach + 1e-50 * np.ptp(levels) + 1e-150)
    likeness: Floats = 1 / (1 + gaps**2 + (1.5 * (bends[:, None] - bends)) ** 2)
    return likeness
