"""Asynchronous successive halving, in the form that stops trials and never pauses one.

Li et al. 2020, "A System for Massively Parallel Hyperparameter Tuning". Rung k lies at step
min_step · reduction_factor^k. A trial goes on if it is among the best 1/reduction_factor of those
that have reached the same rung.

A trial is judged by its best loss so far, which forgives one bad step. The bar that it sets for
others is the best loss that it has *held* for two reports, which discounts one lucky step.
"""

import math
from collections.abc import Sequence

import numpy as np

from app.domain.stopping import EarlyStopping
from app.search.arrays import Floats
from app.search.pareto import dominates
from app.search.stopping.standings import Standings, matrix

_RIVALS = 1_000
_GRACE = 0.1
"""A trial gets this share of the rung's spread as a head start. As the model closes in, the rivals
are all good, and a strict cut would stop the best of them for the noise in its first steps."""


def should_stop(options: EarlyStopping, trial: Standings) -> bool:
    left, rung = rung_reached(options, trial.steps[:-1]), rung_reached(options, trial.steps)
    if left is None and rung is None:
        return False
    losses = trial.curve().losses
    if left is not None and len(losses) > 1:
        # Only now does it show whether the report at that rung was luck.
        trial.put(left, _held(losses).tolist())
    if rung is None:
        return False
    trial.put(rung, _held(np.vstack([losses, losses[-1]])).tolist())
    others = matrix(trial.rivals(rung, _RIVALS), losses.shape[1])
    return len(others) >= options.min_trials and _misses_cut(options, losses.min(axis=0), others)


def rung_reached(options: EarlyStopping, steps: Sequence[int]) -> int | None:
    """The highest rung (0, 1, ...) that the last step has reached, if the one before had not."""
    previous, step = [0, 0, *steps][-2:]
    reached = _rungs_up_to(options, step)
    return reached - 1 if reached > _rungs_up_to(options, previous) else None


def _rungs_up_to(options: EarlyStopping, step: int) -> int:
    count = 0
    while round(options.min_step * options.reduction_factor**count) <= step:
        count += 1
    return count


def _held(losses: Floats) -> Floats:
    """The best loss that the next report equalled or beat."""
    held: Floats = np.maximum(losses[:-1], losses[1:]).min(axis=0)
    return held


def _misses_cut(options: EarlyStopping, own: Floats, others: Floats) -> bool:
    """With several goals, a trial's standing is the number of trials that dominate it, so the
    rung's Pareto front always goes on."""
    losses = np.vstack([own, others]) / 4  # so that no difference overflows
    spread = np.quantile(losses, 0.9, axis=0, method="lower") - losses.min(axis=0)
    losses[0] -= _GRACE * spread
    standing = losses[:, 0] if len(own) == 1 else dominates(losses, losses).sum(axis=0)
    places = math.ceil(len(losses) / options.reduction_factor)
    return bool((standing < standing[0]).sum() >= places)
