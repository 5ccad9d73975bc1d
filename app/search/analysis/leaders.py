"""The best points of a noisy study, by their estimated true means and not by their luck."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from app.domain.definition import StudyDefinition
from app.search.analysis.outcome import Outcome
from app.search.arrays import Bools, Floats, Ints
from app.search.data import Observations
from app.search.pareto import non_dominated
from app.search.space import Space

_INTERVAL = float(ndtri(0.9))
_NOISE_SCORES = ndtri((np.arange(16) + 0.5) / 16)
_PRIOR_REPLICATES = 4
_MOST_LEADERS = 1_000
_CHUNK_CELLS = 2_000_000


@dataclass(frozen=True)
class Leader:
    row: int
    """A completed trial at the point, as an index into the history."""
    estimates: dict[str, float]
    """Each metric's estimated true mean there."""
    intervals: dict[str, tuple[float, float]]
    """An 80% interval for each of those means."""


def keeps_limits(definition: StudyDefinition, outcomes: Floats) -> Bools:
    metrics = definition.outcomes.values()
    lows = [-np.inf if each.min is None else each.min for each in metrics]
    highs = [np.inf if each.max is None else each.max for each in metrics]
    return np.asarray(((outcomes >= lows) & (outcomes <= highs)).all(axis=1))


def find_leaders(
    definition: StudyDefinition,
    space: Space,
    history: Observations,
    rows: Ints,
    models: dict[str, Outcome],
) -> list[Leader]:
    """Among `rows`, the best point estimated to keep the limits, or the front of such points."""
    places: dict[bytes, int] = {}
    keys = space.keys(history.points[rows])
    groups = np.array([places.setdefault(key, len(places)) for key in keys])
    points = history.points[rows[np.unique(groups, return_index=True)[1]]]
    outcomes = history.outcomes[rows]
    means, lows, highs = np.stack(
        [
            _true_means(model, _predict(model, space, points), groups, outcomes[:, column])
            for column, model in enumerate(models.values())
        ],
        axis=-1,
    )
    # The trial that stands for a point must itself have kept the limits.
    shown = keeps_limits(definition, outcomes)
    eligible = np.flatnonzero(keeps_limits(definition, means) & (np.bincount(groups, shown) > 0))
    metrics = list(definition.outcomes.values())
    goals = [column for column, metric in enumerate(metrics) if metric.goal]
    losses = means[eligible][:, goals] * [metrics[column].sign for column in goals]
    front = np.flatnonzero(non_dominated(losses))
    front = front[np.argsort(losses[front, 0], kind="stable")]
    most = 1 if len(goals) == 1 else _MOST_LEADERS
    leaders = []
    for group in eligible[front[:: max(1, -(-len(front) // most))]]:
        own = np.flatnonzero((groups == group) & shown)
        typical = own[np.abs(outcomes[own, goals[0]] / 2 - means[group, goals[0]] / 2).argmin()]
        intervals = zip(lows[group].tolist(), highs[group].tolist(), strict=True)
        leaders.append(
            Leader(
                int(rows[typical]),
                dict(zip(models, means[group].tolist(), strict=True)),
                dict(zip(models, intervals, strict=True)),
            )
        )
    return leaders


def _predict(model: Outcome, space: Space, points: Floats) -> Floats:
    step = max(_CHUNK_CELLS // len(space.feature_owners), 1)
    chunks = np.split(points, range(step, len(points), step))
    return np.hstack([model.location.predict(space.features(chunk)) for chunk in chunks])


def _true_means(model: Outcome, predicted: Floats, groups: Ints, values: Floats) -> Floats:
    """Rows of estimates, lower ends and upper ends, with a column for each distinct point.

    Empirical Bayes: the model pools a point's neighbours, and the mean of its own n results moves
    the estimate away from that by the share nτ²/(nτ² + σ²). σ² is the noise, taken from replicates
    where there are any, and τ² is what the model misses of the points' true means.
    """
    centre, doubt = predicted
    warped = model.warp(values)
    counts = np.bincount(groups)
    own = np.bincount(groups, warped) / counts
    squares = np.bincount(groups, (warped - own[groups]) ** 2)
    pooled = _shrunk(squares.sum(), len(values) - len(counts), model.location.noise)
    noise = _shrunk(squares, counts - 1, pooled)
    missed = max(np.average((own - centre) ** 2 - noise / counts, weights=counts), pooled / 20)
    trust = counts * missed / (counts * missed + noise)
    estimate = centre + trust * (own - centre)
    variance = (1 - trust) ** 2 * (doubt**2 + missed) + trust**2 * noise / counts
    margin = _INTERVAL * np.sqrt(np.minimum(variance, noise / counts))

    # A mean does not survive a bent warp. The gap is the modelled one, until replicates show it.
    invert = model.warp.invert
    middle = invert(estimate)
    draws = invert(estimate[:, None] + np.sqrt(noise)[:, None] * _NOISE_SCORES)
    with np.errstate(over="ignore", invalid="ignore"):
        modelled = ((draws - middle[:, None]) / len(_NOISE_SCORES)).sum(axis=1)
        observed = np.bincount(groups, (values - invert(own)[groups]) / counts[groups])
        gap = np.nan_to_num(_shrunk(observed * (counts - 1), counts - 1, modelled))
        found = np.array([middle, invert(estimate - margin), invert(estimate + margin)]) + gap
    return np.clip(found, model.floor, model.ceiling)


def _shrunk(total: ArrayLike, count: Ints | int, prior: Floats | float) -> Floats:
    """total/count, as if there had been a few more observations, each equal to `prior`."""
    return np.add(total, _PRIOR_REPLICATES * prior) / (count + _PRIOR_REPLICATES)
