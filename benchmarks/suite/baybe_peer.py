"""BayBE with its default recommender. It takes the descriptors of choices."""

import warnings
from collections.abc import Mapping
from typing import Any

from benchmarks.suite.objective import Objective, options_of
from benchmarks.suite.optimizers import Suggestion


class Baybe:
    def __init__(self, objective: Objective, seed: int) -> None:
        from baybe import Campaign, active_settings
        from baybe.searchspace import SearchSpace
        from baybe.targets import NumericalTarget

        warnings.filterwarnings("ignore", module="baybe|botorch|gpytorch|linear_operator")
        active_settings.random_seed = seed
        self._objective = objective
        parameters = [_parameter(name, each) for name, each in objective.parameters.items()]
        target = NumericalTarget("value", minimize=objective.direction == "minimize")
        self._campaign = Campaign(SearchSpace.from_product(parameters), target.to_objective())

    def ask(self) -> Suggestion:
        row = self._campaign.recommend(1)
        params = self._objective.decoded(row.iloc[0])
        return Suggestion(params, lambda y: self._campaign.add_measurements(row.assign(value=y)))

    def close(self) -> None:
        pass


def _parameter(name: str, parameter: Mapping[str, Any]) -> Any:
    import pandas as pd
    from baybe import parameters

    positions = range(len(options_of(parameter)))
    labels = list(map(str, positions))
    if "descriptors" in parameter:
        # BayBE refuses gaps and constant columns, and drops correlated ones itself.
        columns = pd.DataFrame(parameter["descriptors"], index=labels).dropna(axis=1)
        return parameters.CustomDiscreteParameter(name, columns.loc[:, columns.nunique() > 1])
    if parameter["type"] == "categorical":
        return parameters.CategoricalParameter(name, labels)
    if parameter["type"] == "ordinal":
        return parameters.NumericalDiscreteParameter(name, positions)
    return parameters.NumericalContinuousParameter(name, (parameter["low"], parameter["high"]))
