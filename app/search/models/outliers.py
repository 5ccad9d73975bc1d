"""Results that stand far apart from all others: a slip of the keyboard, or a narrow optimum.

Only the neighbours can tell which. Where they are close and all ordinary, the result is set aside,
in the spirit of Ament et al. 2024; a real optimum has neighbours that stand out with it.
"""

from typing import NamedTuple

import numpy as np

from app.domain.definition import StudyDefinition
from app.search.arrays import Bools, Floats, Ints
from app.search.data import Observations
from app.search.distances import squared_distances
from app.search.models.warp import standardised
from app.search.space import Space
from app.search.space.encoders import Encoder

_LEAST_RESULTS = 8
_MOST_APART = 3
_NEIGHBOURS = 2_000
CLOSE = 0.01
"""One ordinary result within this share of the ranges contradicts an outlier."""


class Outliers(NamedTuple):
    contradicted: Bools
    """For each trial and metric."""
    unconfirmed: Floats
    """The points of far better results that have no close neighbour yet."""


def find_outliers(definition: StudyDefinition, space: Space, trials: Observations) -> Outliers:
    contradicted, unconfirmed = np.zeros(trials.outcomes.shape, dtype=bool), []
    # Noise may have long tails, which are the study's to learn.
    least_gap = 8.0 if definition.noisy else 1.0
    for column, metric in enumerate(definition.outcomes.values()):
        rows = np.flatnonzero(~np.isnan(trials.outcomes[:, column]) & ~trials.stopped)
        if len(rows) < _LEAST_RESULTS or metric.formula:
            continue
        scaled = standardised(trials.outcomes[rows, column])
        for sign in (1, -1):
            apart, gap = _apart(sign * scaled)
            if gap < least_gap:
                continue
            for row in apart:
                verdict = _contradiction(space, trials.points[rows], row, apart, gap)
                contradicted[rows[row], column] = verdict >= 1
                is_good = metric.goal in ("minimize", "maximize") and sign == metric.sign
                if is_good and gap > 2 * least_gap and 0 < verdict < 1:
                    unconfirmed.append(rows[row])
    return Outliers(contradicted, trials.points[np.array(unconfirmed, dtype=int)])


def _apart(values: Floats) -> tuple[Ints, float]:
    """The lowest few that a gap parts from the others, and that gap over the others' range."""
    count = min(_MOST_APART, len(values) // _LEAST_RESULTS)
    lowest = np.argpartition(values, count)[: count + 1]
    lowest = lowest[np.argsort(values[lowest])]
    top = np.partition(values, -count - 1)[-count - 1]
    if top <= values[lowest[-1]]:
        return lowest[:0], 0.0  # a rare success among equal results
    ratios = np.diff(values[lowest]) / (top - values[lowest[1:]])
    last = max(np.flatnonzero(ratios >= 1), default=0)
    return lowest[: last + 1], float(ratios[: last + 1].max())


def _contradiction(space: Space, points: Floats, row: int, apart: Ints, gap: float) -> float:
    """0 if the nearest result stands out too; at least 1 where the neighbours leave no room."""
    near = np.arange(len(points))
    if len(points) > _NEIGHBOURS:
        rough = np.nansum(np.abs(space.to_unit(points) - space.to_unit(points[[row]])), axis=1)
        near = np.argpartition(rough, _NEIGHBOURS)[:_NEIGHBOURS]
    near, encoder = near[near != row], Encoder.covering(space, points[:0])
    squares = squared_distances(encoder(points[near]), encoder(points[[row]]))[:, 0]
    if near[squares.argmin()] in apart:
        return 0.0
    squares = np.sort(squares)[:8]
    # The further out a result lies, the less likely is a peak that steep.
    reach = CLOSE * np.clip(np.sqrt(gap / 4), 1, 5)
    verdict = float(np.minimum(reach**2 / (squares + 1e-12), 1).sum())
    if space.grid_size is not None and gap > 10:
        # On a grid nothing comes close, so count the results that differ in one parameter.
        differs = np.nan_to_num(points[near]) != np.nan_to_num(points[row])
        verdict += (differs.sum(axis=1) == 1).sum() / 3
    return verdict
