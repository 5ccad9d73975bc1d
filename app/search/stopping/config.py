"""Every number that tunes the stopping rule `auto`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AutoStoppingConfig:
    """The defaults were chosen by replaying searches on recorded curves, and are not sharp."""

    # When to judge.
    rungs_per_doubling: int = 3
    """How often a trial is judged while its step count doubles. Stored records depend on it."""
    earliest: float = 0.04
    """The share of a full run before which curves say too little."""
    latest: float = 0.83
    """The share of a full run after which too little would be saved."""
    longer_run: float = 1.3
    """A run's curve is forecast from completed runs that were at least its length over this."""
    earliest_alone: float = 0.3
    """Without any, it is extended as a line, from this share of the run on."""
    min_others: int = 3
    """Before any trial has completed, how many must have reached a rung for one to stop there."""

    # The decision.
    deviations: tuple[float, float] = (0.9, 2.6)
    """A trial goes on while the best result lies within this many of its forecast: where that can
    be trusted, and where it cannot. The next three say how the one gives way to the other."""
    trusted_from: tuple[float, float] = (0.08, 0.35)
    """Trust grows between these shares of a run. A trial that is stopped early may be a slow
    starter, and its last report tells the search little."""
    trusted_with: tuple[int, int] = (3, 6)
    """It grows between these numbers of completed curves."""
    surprising_share: float = 0.3
    """It is gone if this share of their remaining fall came on top of their trends, as after a
    plateau or a cut in the learning rate."""
    noisy_share: float = 0.25
    """In a noisy study, the share of results that must beat the forecast."""
    straight_exponent: float = 0.7
    """A curve whose slope grows faster than step to this power has not begun to level off."""
    straight_signal: float = 6.0
    """Such a curve is extended as a line if its slope is this many times its noise."""
    noise_margin: float = 3.0
    """A change within this many times a curve's noise may be chance."""

    # A curve's trend.
    window: float = 0.6
    """A line is fitted to the reports from this share of the step on, and to three at least."""
    min_exponent: float = -1.5
    """The fastest levelling off that a trend may show."""
    exponent_shrinkage: float = 0.5
    """Curves level off, so the expected gain uses this share of today's exponent, ..."""
    exponent_shift: float = -0.2
    """... plus this."""

    # The forecast's prior. G is the mean distance that earlier curves still moved from the rung.
    expected_gain_weight: float = 0.5
    """The prior mean of the remaining fall, as a share of the expected gain."""
    prior_curves: int = 3
    """How many curves the prior counts as, when the size of the errors is learned."""
    max_move: float = 10.0
    """A curve adds at most this many times the median move to G, as it may have diverged."""
    shared_offset: float = 0.25
    """The deviation of an offset that all curves share, as a share of G."""
    shared_gain_error: float = 0.3
    """The deviation of a relative error in the expected gain that all curves share."""
    local_offset: float = 0.2
    """As `shared_offset`, among similar curves."""
    local_gain_error: float = 0.35
    """Among similar curves, as a share of the gain if they levelled off no further."""
    own_offset: float = 0.1
    """As `shared_offset`, for each curve alone."""
    own_gain_error: float = 0.15
    """As `shared_gain_error`, for each curve alone."""
    own_noise: float = 0.6
    """A curve's own error, as a share of its noise."""
    own_regret: float = 0.2
    """A curve's own error, as a share of the distance from its result to the best."""
    level_lengthscale: float = 0.5
    """Curves are similar within this share of G plus the expected gain, ..."""
    exponent_precision: float = 1.5
    """... and within 1 over this in their exponents."""
