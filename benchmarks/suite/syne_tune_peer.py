"""Syne Tune's CQR, and its way to learn from earlier studies."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from benchmarks.suite.objective import History, Objective, options_of
from benchmarks.suite.optimizers import Suggestion


def _space(objective: Objective) -> dict[str, Any]:
    from syne_tune import config_space

    space = {}
    for name, each in objective.parameters.items():
        size = len(options_of(each))
        if each["type"] == "categorical":
            # As text, or it would be modelled as a number.
            space[name] = config_space.choice([str(i) for i in range(size)])
        elif each["type"] == "ordinal":
            space[name] = config_space.randint(0, size - 1)
        else:
            space[name] = config_space.uniform(each["low"], each["high"])
    return space


class SyneTuneCqr:
    def __init__(self, objective: Objective, seed: int) -> None:
        from syne_tune.optimizer.baselines import CQR
        from syne_tune.optimizer.schedulers.ask_tell_scheduler import AskTellScheduler

        minimize = objective.direction == "minimize"
        self._objective = objective
        self._scheduler = AskTellScheduler(
            CQR(_space(objective), "value", minimize, random_seed=seed)
        )

    def ask(self) -> Suggestion:
        trial = self._scheduler.ask()
        params = self._objective.decoded(trial.config)
        return Suggestion(params, lambda value: self._scheduler.tell(trial, {"value": value}))

    def close(self) -> None:
        pass


class SyneTuneCopula:
    """Thompson sampling from a model of the sources' normal scores (Salinas et al. 2020).

    It takes no notice of its own results.
    """

    def __init__(self, objective: Objective, seed: int, sources: Sequence[History]) -> None:
        from syne_tune.optimizer.schedulers.transfer_learning.quantile_based import (
            quantile_based_searcher as module,
        )

        self._objective, space = objective, _space(objective)
        tasks = {str(i): self._evaluations(space, history) for i, history in enumerate(sources)}
        # It prints its timings, which would land among the tables.
        with redirect_stdout(sys.stderr):
            self._searcher = module.QuantileBasedSurrogateSearcher(space, tasks, random_seed=seed)

    def ask(self) -> Suggestion:
        return Suggestion(self._objective.decoded(self._searcher.suggest()), lambda value: None)

    def close(self) -> None:
        pass

    def _evaluations(self, space: dict[str, Any], history: History) -> Any:
        import pandas as pd
        from syne_tune.optimizer.schedulers.transfer_learning import (
            transfer_learning_task_evaluation as module,
        )

        objective = self._objective
        texts = {name: str for name, each in objective.parameters.items() if "choices" in each}
        points = pd.DataFrame([objective.coded(params) for params, _ in history]).astype(texts)
        # The searcher only minimizes.
        sign = 1 if objective.direction == "minimize" else -1
        losses = sign * np.array([value for _, value in history]).reshape(-1, 1, 1, 1)
        return module.TransferLearningTaskEvaluations(space, points, ["value"], losses)
