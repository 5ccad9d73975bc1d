"""Final losses for trials that were stopped early.

A loss at step 1 is not comparable with one at step 81: taken as it is, it would make a cliff of
every stopped trial, or a champion if the metric only worsens with time. What is known is how the
trial compares with others stopped about as early, and that it was behind those that went on.
"""

import numpy as np

from app.search.arrays import Bools, Floats

_SHARE = 0.1


def finished_losses(losses: Floats, stopped: Bools, steps: Floats, *, hopeless: bool) -> Floats:
    """`losses`, with each stopped trial's replaced by a guess at its final one.

    From the latest stage back, each is moved so that its best trails the best of those ahead.
    Trials that a forecast found `hopeless` are only moved down: their last value is about right.
    """
    stages = np.floor(np.log2(np.fmax(steps, 0) + 1))
    known = ~np.isnan(losses)
    guesses, further = losses / 4, known & ~stopped  # quartered, so that no difference overflows
    for stage in np.unique(stages[stopped & known])[::-1]:
        rows = stopped & known & (stages == stage)
        if further.any():
            ahead = guesses[further]
            behind = np.quantile(ahead, _SHARE, method="higher")
            shift = behind - guesses[rows].min()
            guesses[rows] = np.minimum(
                guesses[rows] + (max(shift, 0) if hopeless else shift), 4e307
            )
        further |= rows
    return np.where(stopped, guesses * 4, losses)
