"""The rules `auto`, `median` and `asha`.

A rule looks at a trial only at *rungs*, steps that lie ever further apart, and leaves a short
record there. Later trials are compared with a bounded number of those records, so a report costs
the same in a study of any size.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from app.domain.base import Params
from app.domain.stopping import MAX_COMPARED, EarlyStopping
from app.search.arrays import Floats
from app.search.pareto import dominates
from app.search.stopping.config import AutoStoppingConfig
from app.search.stopping.forecast import Trend, lower_bound
from app.search.stopping.length import expected_length

_DEFAULTS = AutoStoppingConfig()
_LAST_STEP_SHARE = 0.2
"""A step may be a run's last if this share of the completed trials that reached it ended there."""
_LENGTH_MARGIN = 0.05
"""Where a run's length follows from its parameters, it may end this much sooner."""
_MAX_LOSS = 1e100
"""Losses are cut off here, so that their squares are finite."""
_MEDIAN_RUNGS_PER_DOUBLING = 8
"""Every step up to 13, and from there steps about 9% apart."""
_MEDIAN_MIN_OTHERS = 3
"""The median of fewer could be one trial's luck."""
_ASHA_MAX_OTHERS = 1_000
_ASHA_MARGIN = 0.1
"""A trial gets this share of the rung's spread as a head start. As the search converges, the others
are all good, and a strict cut would stop the best of them for the noise in its first steps."""

Record = list[float]


class Curve(NamedTuple):
    """A trial's reports."""

    steps: Floats
    losses: Floats
    """One row a step, one column a goal; lower is better."""


class CompletedTrial(NamedTuple):
    """A trial that reported progress and completed."""

    record: Record | None
    """What it left at the rung, if it was there."""
    last_step: int
    losses: list[float]
    may_be_best: bool
    params: Params


class RunningTrial(Protocol):
    """A trial that has just reported, and the rung statistics of the trials that are like it:
    those in the same context and block, and at the same fidelity."""

    @property
    def params(self) -> Params: ...

    @property
    def steps(self) -> Sequence[int]:
        """Its steps up to this report: at least the first two and the last three."""

    @property
    def is_noisy(self) -> bool: ...

    def curve(self) -> Curve:
        """Return its reports up to this one."""

    def put(self, rung: int, record: Record) -> None:
        """Store its record at the rung."""

    def others(self, rung: int, count: int) -> list[Record]:
        """Return the latest other trials' records at the rung."""

    def completed(self, rung: int, count: int) -> list[CompletedTrial]:
        """Return the latest `count` completed trials, and the best `count`."""


def should_stop(
    options: EarlyStopping, trial: RunningTrial, config: AutoStoppingConfig = _DEFAULTS
) -> bool:
    """Record the trial's latest report, and return whether to stop it there."""
    step = trial.steps[-1]
    if not options.min_step <= step < (options.max_step or math.inf):
        return False
    if options.name == "auto":
        is_behind = _auto(options, trial, config)
    else:
        is_behind = {"median": _median, "asha": _asha}[options.name](options, trial)
    return is_behind and not _may_be_last_step(options, trial)


def _may_be_last_step(options: EarlyStopping, trial: RunningTrial) -> bool:
    """Return whether the run may have finished, going by the lengths of completed trials."""
    step, completed = trial.steps[-1], trial.completed(0, MAX_COMPARED)
    lengths = [each.last_step for each in completed]
    if len(set(lengths)) > 1 and (own := _length(trial, completed)):
        return step >= (1 - _LENGTH_MARGIN) * own - 1
    if options.max_step and 2 * step < options.max_step:
        return False  # runs may go on for long after their last report
    reached = [length for length in lengths if length >= step]
    if not reached:
        return bool(lengths) and options.max_step is None
    return reached.count(step) >= _LAST_STEP_SHARE * len(reached)


def _length(trial: RunningTrial, completed: list[CompletedTrial]) -> float | None:
    return expected_length(trial.params, [(each.params, each.last_step) for each in completed])


def _auto(options: EarlyStopping, trial: RunningTrial, config: AutoStoppingConfig) -> bool:
    """Stop a trial once it is unlikely to end better than the best so far."""
    rung = _geometric_rung(trial.steps, config.rungs_per_doubling)
    if rung is None or len((curve := trial.curve()).steps) < 2:
        return False
    start = _origin(trial.steps)
    own = Trend.of(curve.steps - start, np.clip(curve.losses, -_MAX_LOSS, _MAX_LOSS), config)
    trial.put(rung, record := np.ravel(own).tolist())

    def horizon(last_step: float) -> float:
        """Return how many times as long as this run so far a whole one is."""
        return (last_step - start) / (trial.steps[-1] - start)

    if not (completed := trial.completed(rung, MAX_COMPARED)):
        ahead = horizon(options.max_step) if options.max_step else 1 / config.earliest
        others = _matrix(trial.others(rung, MAX_COMPARED), len(record))[:, : len(own.level)]
        has_enough = len(others) >= max(options.min_trials, config.min_others)
        # Stop only a curve that, on a straight line, would end behind where most others stand now.
        bound = own.best - own.gain(max(ahead, 1), 1) - config.noise_margin * own.noise
        return has_enough and len(curve.steps) > 2 and _dominating(others, bound) > len(others) / 2

    # A shorter run says little of a longer one, whose schedule may be stretched.
    length = _length(trial, completed)
    shortest = max(trial.steps[-1], (length or 0) / config.longer_run)
    peers = [x for x in completed if len(x.record or ()) == len(record) and x.last_step > shortest]
    horizons = [horizon(each.last_step) for each in peers]
    is_longest = all(each.last_step <= shortest for each in completed)
    if len(completed if is_longest and length else peers) < options.min_trials:
        return False
    ahead = max(horizon(length), 1) if length else float(np.mean(horizons))
    if not (config.earliest if peers else config.earliest_alone) <= 1 / ahead <= config.latest:
        return False
    # The lowest loss that it may end with: on a straight line, or by the peers' forecast.
    bound = own.level - own.gain(ahead if length else max(horizons), 1)
    if peers:
        # A smooth curve that has not begun to level off gives no hint of where it will.
        is_smooth = own.slope > config.straight_signal * own.noise
        is_straight = is_smooth & (own.exponent > config.straight_exponent)
        forecasts = _optimistic_losses(own, peers, np.array([*horizons, ahead]), config)
        bound = np.minimum(forecasts, np.where(is_straight, bound, np.inf))
    else:
        bound -= config.noise_margin * own.noise
    results = _matrix([each.losses for each in completed if each.may_be_best], len(own.level))
    needed = max(math.ceil(len(results) * config.noisy_share), 1) if trial.is_noisy else 1
    return _dominating(results, bound) >= needed


def _optimistic_losses(
    own: Trend, peers: list[CompletedTrial], horizons: Floats, config: AutoStoppingConfig
) -> Floats:
    """Return a lower confidence bound on each goal's final loss. The last horizon is its own."""
    records = np.array([*(each.record for each in peers), np.ravel(own)])
    curves = records.reshape(len(records), len(own), -1).T
    results = np.clip([each.losses for each in peers], -_MAX_LOSS, _MAX_LOSS).T
    pairs = zip(curves, results, strict=True)
    return np.array([lower_bound(Trend(*fields), horizons, ends, config) for fields, ends in pairs])


def _median(options: EarlyStopping, trial: RunningTrial) -> bool:
    """Stop a trial whose best loss so far is worse than most others' losses at that step.

    After Golovin et al. 2017, "Google Vizier", which compares with running averages instead.
    """
    rung = _geometric_rung(trial.steps, _MEDIAN_RUNGS_PER_DOUBLING)
    if rung is None:
        return False
    losses = trial.curve().losses
    trial.put(rung, losses[-1].tolist())
    others = _matrix(trial.others(rung, MAX_COMPARED), losses.shape[1])
    has_enough = len(others) >= max(options.min_trials, _MEDIAN_MIN_OTHERS)
    return has_enough and _dominating(others, losses.min(axis=0)) > len(others) / 2


def _asha(options: EarlyStopping, trial: RunningTrial) -> bool:
    """Stop a trial that is not among the best 1/reduction_factor at a rung.

    Li et al. 2020, "A System for Massively Parallel Hyperparameter Tuning", in the form that never
    pauses a trial. A trial is judged by its best loss so far, which forgives one bad step. Its
    record is the best loss that it has held for two reports, which discounts one lucky step.
    """
    left, rung = asha_rung(options, trial.steps[:-1]), asha_rung(options, trial.steps)
    if left is None and rung is None:
        return False
    losses = trial.curve().losses
    if left is not None and len(losses) > 1:
        # Only now does it show whether the report at that rung was luck.
        trial.put(left, _held(losses).tolist())
    if rung is None:
        return False
    trial.put(rung, _held(np.vstack([losses, losses[-1]])).tolist())
    others = _matrix(trial.others(rung, _ASHA_MAX_OTHERS), losses.shape[1])
    return len(others) >= options.min_trials and _misses_cut(options, losses.min(axis=0), others)


def asha_rung(options: EarlyStopping, steps: Sequence[int]) -> int | None:
    """Return the highest k for which the last step is the first to reach min_step · factor^k."""
    previous, step = [0, 0, *steps][-2:]
    reached = _rungs_up_to(options, step)
    return reached - 1 if reached > _rungs_up_to(options, previous) else None


def _rungs_up_to(options: EarlyStopping, step: int) -> int:
    count = 0
    while round(options.min_step * options.reduction_factor**count) <= step:
        count += 1
    return count


def _held(losses: Floats) -> Floats:
    """Return the best loss that the next report equalled or beat."""
    held: Floats = np.maximum(losses[:-1], losses[1:]).min(axis=0)
    return held


def _misses_cut(options: EarlyStopping, own: Floats, others: Floats) -> bool:
    """With several goals, rank by the number of dominating trials, so the front always goes on."""
    losses = np.vstack([own, others]) / 4  # so that no difference overflows
    spread = np.quantile(losses, 0.9, axis=0, method="lower") - losses.min(axis=0)
    losses[0] -= _ASHA_MARGIN * spread
    ranks = losses[:, 0] if len(own) == 1 else dominates(losses, losses).sum(axis=0)
    places = math.ceil(len(losses) / options.reduction_factor)
    return bool((ranks < ranks[0]).sum() >= places)


def _origin(steps: Sequence[int]) -> int:
    """Return where training began: at 0, unless the count goes on from a run before."""
    if len(steps) < 2:
        return 0
    gap = steps[1] - steps[0]
    return steps[0] - gap if steps[0] > 10 * gap else 0


def _geometric_rung(steps: Sequence[int], per_doubling: int) -> int | None:
    """Return the highest rung that the last step has reached, if the one before had not."""
    start = _origin(steps)
    *before, rung = (
        math.floor(per_doubling * math.log2(step - start)) if step > start else -1
        for step in [start, *steps][-2:]
    )
    return rung if rung > before[0] else None


def _dominating(others: Floats, losses: Floats) -> int:
    return int(dominates(others, losses[None]).sum())


def _matrix(records: Sequence[Record], width: int) -> Floats:
    """Return the records as rows. One of another width, from an edited backup, is left out."""
    return np.array([each for each in records if len(each) == width]).reshape(-1, width)
