"""The recommended rule: stop a trial once it is unlikely to end up better than the best so far."""

import math

import numpy as np

from app.domain.stopping import MAX_COMPARED, EarlyStopping
from app.search.arrays import Floats
from app.search.pareto import dominates
from app.search.stopping.forecast import forecast
from app.search.stopping.heading import Heading
from app.search.stopping.rungs import origin, rung_reached
from app.search.stopping.standings import Finisher, Standings, matrix

_RUNGS_PER_DOUBLING = 3
_DEVIATIONS = 2.2
"""A trial goes on while a record lies within this many of its forecast. Fewer would save steps on a
fixed list of trials, but a search that learns from them stalls."""
_EARLIEST, _LATEST = 0.04, 0.83
"""Shares of a full run. Before the first, curves say little; after the last, little is saved."""
_STRAIGHT = 0.7
"""Of a `bend`, which is 1 on a straight line."""
_HUGE = 1e100
"""Losses are cut off here, so that their squares are finite."""


def should_stop(options: EarlyStopping, trial: Standings) -> bool:
    rung = rung_reached(trial.steps, _RUNGS_PER_DOUBLING)
    if rung is None or len((curve := trial.curve()).steps) < 2:
        return False
    start = origin(trial.steps)
    own = Heading.of(curve.steps - start, np.clip(curve.losses, -_HUGE, _HUGE))
    trial.put(rung, record := np.ravel(own).tolist())

    def stretch(last_step: int) -> float:
        return (last_step - start) / (trial.steps[-1] - start)

    finishers = trial.finishers(rung, MAX_COMPARED)
    if not finishers:
        rivals = matrix(trial.rivals(rung, MAX_COMPARED), len(record))
        ahead = stretch(options.max_step) if options.max_step else 1 / _EARLIEST
        is_known = len(curve.steps) > 2 and len(rivals) >= max(options.min_trials, 3)
        return is_known and _is_left_behind(own, max(ahead, 1), rivals)

    guides = [
        (each, stretch(each.last_step))
        for each in finishers
        if len(each.record or ()) == len(record) and stretch(each.last_step) > 1
    ]
    if len(guides) < options.min_trials:
        return False
    hope = _hope(own, [each for each, _ in guides], np.array([times for _, times in guides]))
    results = matrix([each.losses for each in finishers if each.may_be_best], len(own.level))
    # Under noise the best result was also the luckiest, and is too high a bar.
    needed = max(math.ceil(len(results) / 4), 1) if trial.is_noisy else 1
    return hope is not None and int(dominates(results, hope[None]).sum()) >= needed


def _hope(own: Heading, guides: list[Finisher], stretches: Floats) -> Floats | None:
    """The best losses that the trial can fairly hope for; None if it is no time to judge."""
    stretch = float(stretches.mean())
    if not _EARLIEST <= 1 / stretch <= _LATEST:
        return None
    records = np.array([*(each.record for each in guides), np.ravel(own)])
    curves = records.reshape(len(records), len(own), -1).T
    results = np.array([each.losses for each in guides]).T
    means, deviations = np.transpose(
        [
            forecast(Heading(*fields), np.append(stretches, stretch), np.clip(ends, -_HUGE, _HUGE))
            for fields, ends in zip(curves, results, strict=True)
        ]
    )
    # A smooth curve that has not begun to level off gives no hint of where it will.
    is_straight = (own.bend > _STRAIGHT) & (own.slope > 6 * own.noise)
    line = np.where(is_straight, own.level - own.gain(stretches.max(), 1), np.inf)
    hope: Floats = np.minimum(means - _DEVIATIONS * deviations, line)
    return hope


def _is_left_behind(own: Heading, stretch: float, rivals: Floats) -> bool:
    """Before any trial has completed: whether even a straight line would end behind the point
    where most others stand already."""
    hope = own.best - own.gain(stretch, 1) - 3 * own.noise
    levels = rivals[:, : len(hope)]
    return int(dominates(levels, hope[None]).sum()) > len(rivals) / 2
