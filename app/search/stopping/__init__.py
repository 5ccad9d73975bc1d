"""Early stopping. A rule is one function, which is asked after each report of progress."""

from collections.abc import Callable

from app.domain.stopping import EarlyStopping
from app.search.stopping import asha, auto, median
from app.search.stopping.standings import Standings

_RULES: dict[str, Callable[[EarlyStopping, Standings], bool]] = {
    "auto": auto.should_stop,
    "median": median.should_stop,
    "asha": asha.should_stop,
}


def should_stop(options: EarlyStopping, trial: Standings) -> bool:
    """Take note of the trial's latest report, and say whether to stop it there."""
    step = trial.steps[-1]
    is_done = options.max_step is not None and step >= options.max_step
    return step >= options.min_step and not is_done and _RULES[options.name](options, trial)
