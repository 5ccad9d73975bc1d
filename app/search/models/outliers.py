"""A result far from all others is a typing error or a narrow optimum; its neighbours tell which.

This is in the spirit of Ament et al. 2024.
"""

from dataclasses import replace

import numpy as np

from app.search.arrays import Floats, Ints, squared_distances
from app.search.models.results import Results
from app.search.models.warp import standardised
from app.search.space.encoders import Encoder

_NEIGHBOURS = 2_000


def without_outliers(results: Results) -> Results:
    """Return the results with NaN for each outlier, and with `outliers` set."""
    config, metrics = results.config, results.definition.outcomes
    computed = [bool(metric.formula) for metric in metrics.values()]
    values, outliers = results.values.copy(), []
    for column, (name, metric) in enumerate(metrics.items()):
        is_exact = results.completed & (results.censoring[:, column] == 0)
        rows = np.flatnonzero(~np.isnan(results.values[:, column]) & is_exact)
        count = min(len(rows) // config.results_per_outlier, config.max_outliers)
        if not count or metric.formula or metric.is_binary:
            continue
        scaled = standardised(results.values[rows, column])
        least_gap = config.noisy_outlier_gap if results.declares_noise(name) else config.outlier_gap
        for sign in (1, -1):
            apart, gap = _lowest_apart(sign * scaled, count)
            for place in apart.tolist() if gap >= least_gap else ():
                row, evidence = rows[place], _contradiction(results[rows], place, apart, gap)
                if evidence >= 1:
                    # What was computed from a wrong value is as wrong.
                    values[row, column] = values[row, computed] = np.nan
                    outliers.append((int(results.numbers[row]), name))
    return replace(results, values=values, outliers=tuple(sorted(outliers)))


def _lowest_apart(values: Floats, most: int) -> tuple[Ints, float]:
    """Return the lowest few that a gap parts from the others, and that gap over their range."""
    lowest = np.argpartition(values, most)[: most + 1]
    lowest = lowest[np.argsort(values[lowest])]
    top = np.partition(values, -most - 1)[-most - 1]
    if top <= values[lowest[-1]]:
        return lowest[:0], 0.0  # a rare success among equal results
    with np.errstate(over="ignore"):
        ratios = np.diff(values[lowest]) / (top - values[lowest[1:]])
    last = max(np.flatnonzero(ratios >= 1), default=0)
    return lowest[: last + 1], float(ratios[: last + 1].max())


def _contradiction(results: Results, row: int, apart: Ints, gap: float) -> float:
    """Return 0 if the nearest result stands out too, and at least 1 if no peak has room there."""
    space, points, near = results.space, results.points, np.arange(len(results))
    if len(points) > _NEIGHBOURS:
        rough = np.nansum(np.abs(space.to_unit(points) - space.to_unit(points[[row]])), axis=1)
        near = np.argpartition(rough, _NEIGHBOURS)[:_NEIGHBOURS]
    near, encoder = near[near != row], Encoder.covering(space, points[:0])
    squares = squared_distances(encoder(points[near]), encoder(points[[row]]))[:, 0]
    if (apart == near[squares.argmin()]).any():
        return 0.0
    # The further out a result lies, the less likely is a peak that steep.
    reach = results.config.outlier_radius * np.clip(np.sqrt(gap / 4), 1, 5)
    evidence = float(np.minimum(reach**2 / (np.sort(squares)[:8] + 1e-12), 1).sum())
    if space.grid_size is not None and gap > 10:
        # On a grid nothing comes close, so count the results that differ in one parameter.
        differs = np.nan_to_num(points[near]) != np.nan_to_num(points[row])
        evidence += (differs.sum(axis=1) == 1).sum() / 3
    return evidence
