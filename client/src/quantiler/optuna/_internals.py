"""What Optuna offers a sampler no public way to do. The extra's upper bound is for these."""

import inspect
from typing import Any

import optuna
from optuna.trial import FrozenTrial


def whole(study: optuna.Study) -> optuna.Study:
    """Under `HyperbandPruner`, a sampler is handed a view that hides the other brackets."""
    return getattr(study, "_study", study)


def remember(study: optuna.Study, trial: FrozenTrial, key: str, value: Any) -> None:
    """Set a system attribute, for other processes to see, as Optuna's own samplers do."""
    study._storage.set_trial_system_attr(trial._trial_id, key, value)


def objective_error() -> BaseException | None:
    """What the objective raised, if `Study.optimize` is on the stack.

    Optuna tells a sampler only FAIL, also for Ctrl-C, which must not count against the point.
    """
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code.co_name == "_run_trial":
            error = frame.f_locals.get("func_err")
            return error if isinstance(error, BaseException) else None
        frame = frame.f_back
    return None
