"""How Tune's trials ended, which Tune does not tell a searcher."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from ray.tune import Callback

from quantiler import Trial

Report = dict[str, Any]

RUNNING = WeakValueDictionary[str, Trial]()
"""The trials of every searcher in this process, by Tune's ids."""


class CancelUnfinished(Callback):
    """Cancels the trials that an experiment leaves behind, whatever ends it."""

    def on_experiment_end(self, trials: list[Any], **info: Any) -> None:
        for each in trials:
            if trial := RUNNING.pop(each.trial_id, None):
                trial.close()


# A searcher cannot hand Tune a callback, but Tune adds those that this variable lists.
_LISTED, _OURS = os.environ.get("RAY_TUNE_CALLBACKS", ""), f"{__name__}.CancelUnfinished"
if _OURS not in _LISTED:
    os.environ["RAY_TUNE_CALLBACKS"] = f"{_LISTED},{_OURS}".lstrip(",")


@dataclass
class _Run:
    last_step: float = 0
    """The step that it has reached, or is working on."""
    best: dict[str, float] = field(default_factory=dict)
    """The lowest loss of each goal."""
    last_report: Report | None = None


class Endings:
    """Tells a trial that a scheduler stopped from one that ran its course.

    A searcher hears of every report but the one at which Tune ends a trial. Tune does that at the
    run's `stop` criteria and at a scheduler's last step too. A scheduler has cut the trial short
    only if it let a better one go further.
    """

    def __init__(self, stop: object) -> None:
        self._criteria = dict(stop) if isinstance(stop, Mapping) else {}
        self._runs: dict[str, _Run] = {}

    def continued(self, trial_id: str, report: Report, losses: Mapping[str, float]) -> None:
        """Record a report after which Tune let the trial go on."""
        run = self._runs.setdefault(trial_id, _Run())
        run.last_step, run.last_report = report.get("training_iteration", 0) + 1, report
        run.best |= {name: min(loss, run.best.get(name, loss)) for name, loss in losses.items()}

    def last_report(self, trial_id: str) -> Report | None:
        """Return what a trial that has not ended reported last."""
        return self._runs.get(trial_id, _Run()).last_report

    def was_cut_short(self, trial_id: str, report: Report, losses: Mapping[str, float]) -> bool:
        """Record the trial's end, and return whether a scheduler stopped it early."""
        step, run = report.get("training_iteration", 0), self._runs.setdefault(trial_id, _Run())
        has_returned = run.last_step > step
        self.continued(trial_id, report, losses)
        run.last_step, run.last_report = step, None
        reached = (key in report and report[key] >= end for key, end in self._criteria.items())
        if has_returned or any(reached):
            return False
        longer = (other.best for other in self._runs.values() if other.last_step > step)
        return any(best[name] <= losses[name] for best in longer for name in best.keys() & losses)
