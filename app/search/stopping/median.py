"""The median rule: stop a trial whose best loss so far is worse than most others' at that step.

After Golovin et al. 2017, "Google Vizier", but against the others' losses at the step, not their
running averages. With several goals, most others must dominate it.
"""

from app.domain.stopping import MAX_COMPARED, EarlyStopping
from app.search.pareto import dominates
from app.search.stopping.rungs import rung_reached
from app.search.stopping.standings import Standings, matrix

_RUNGS_PER_DOUBLING = 8
"""Every step up to 13, and from there steps about 9% apart."""
_FEWEST_RIVALS = 3
"""The median of fewer could be one trial's luck."""


def should_stop(options: EarlyStopping, trial: Standings) -> bool:
    rung = rung_reached(trial.steps, _RUNGS_PER_DOUBLING)
    if rung is None:
        return False
    losses = trial.curve().losses
    trial.put(rung, losses[-1].tolist())
    others = matrix(trial.rivals(rung, MAX_COMPARED), losses.shape[1])
    ahead = int(dominates(others, losses.min(axis=0, keepdims=True)).sum())
    return len(others) >= max(options.min_trials, _FEWEST_RIVALS) and ahead > len(others) / 2
