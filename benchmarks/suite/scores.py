"""The score: regret as a share of random search's, in the geometric mean. Lower is better."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from app.search.arrays import Floats

Regrets = Mapping[str, Floats]
"""For each task, the regret of every trial's point: one row a seed, one column a trial."""

# Regret below this share of random search's final regret counts as solved.
_SOLVED = 0.05


class Estimate(NamedTuple):
    value: float
    error: float
    """The standard error over seeds, the tasks being fixed. NaN with one seed."""

    def __str__(self) -> str:
        return f"{self.value:.3f}" + ("" if math.isnan(self.error) else f" ± {self.error:.3f}")


def geometric_mean(logs: Sequence[Floats]) -> Estimate:
    """From logarithms by task and seed."""
    table = np.array(logs)
    value = math.exp(table.mean())
    variance = table.var(axis=1, ddof=1).mean() / table.size if table.shape[1] > 1 else math.nan
    return Estimate(value, value * math.sqrt(variance))


def ratio_of(logs: Sequence[Floats], others: Sequence[Floats]) -> Estimate:
    """Of two geometric means. With the same seeds, the runs are compared in pairs."""
    if np.shape(logs) == np.shape(others):
        return geometric_mean([ours - theirs for ours, theirs in zip(logs, others, strict=True)])
    above, below = geometric_mean(logs), geometric_mean(others)
    value = above.value / below.value
    return Estimate(value, value * math.hypot(above.error / above.value, below.error / below.value))


class Yardstick:
    """Measures methods against many runs of random search, whose own error is left out."""

    def __init__(self, baseline: Regrets, checkpoints: Sequence[int] = ()) -> None:
        """`checkpoints` are the numbers of trials that count; by default, each quarter's end."""
        self.tasks = list(baseline)
        self._baseline = baseline
        self._offsets = {
            # A small table can be solved by random search itself.
            task: _SOLVED * float(runs.min(axis=1).mean()) or 1e-12
            for task, runs in baseline.items()
        }
        trials = baseline[self.tasks[0]].shape[1]
        quarters = [math.ceil(trials * quarter / 4) for quarter in (1, 2, 3, 4)]
        self._checkpoints = np.array(checkpoints or quarters) - 1

    def log_curves(self, regrets: Regrets, task: str) -> Floats:
        """ln(best regret so far + ε), by seed and trial."""
        return np.log(np.minimum.accumulate(regrets[task], axis=1) + self._offsets[task])

    def log_shares(self, regrets: Regrets, task: str) -> Floats:
        """The same, less random search's mean over the checkpoints."""
        baseline = self.log_curves(self._baseline, task)[:, self._checkpoints].mean()
        return self.log_curves(regrets, task) - baseline

    def curve(self, regrets: Regrets, tasks: Sequence[str]) -> Floats:
        """The geometric mean of regret + ε at each trial; 1 is where random search ends."""
        logs = [
            self.log_curves(regrets, task).mean(axis=0)
            - self.log_curves(self._baseline, task)[:, -1].mean()
            for task in tasks
        ]
        return np.exp(np.mean(logs, axis=0))

    def score(self, regrets: Regrets, tasks: Sequence[str]) -> Estimate:
        return geometric_mean(self._log_scores(regrets, tasks))

    def ratio(self, regrets: Regrets, peer: Regrets) -> Estimate:
        return ratio_of(self._log_scores(regrets, self.tasks), self._log_scores(peer, self.tasks))

    def trials_to_match(self, regrets: Regrets, peer: Regrets) -> int | None:
        """After how many trials a method has reached what `peer` reaches with all of them."""
        reached = self.curve(regrets, self.tasks) <= self.curve(peer, self.tasks)[-1]
        return int(reached.argmax()) + 1 if reached.any() else None

    def _log_scores(self, regrets: Regrets, tasks: Sequence[str]) -> list[Floats]:
        return [self.log_shares(regrets, task)[:, self._checkpoints].mean(axis=1) for task in tasks]
