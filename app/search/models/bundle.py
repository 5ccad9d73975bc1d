"""All of a study's models. The same bundle chooses points, predicts them and is explained."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from app.domain.definition import StudyDefinition
from app.search.arrays import Floats, Ints
from app.search.data import Observations
from app.search.formulas import Formulas
from app.search.memo import Memo
from app.search.models.cost import CostModel, fit_cost
from app.search.models.failure import FailureModel, fit_failures
from app.search.models.forecast import SCORES, Forecast
from app.search.models.outcome import Outcome, fit_outcome
from app.search.models.outliers import find_outliers
from app.search.models.previews import previews_mislead
from app.search.models.prior import SourcePrior
from app.search.models.results import Results, breaks_limits
from app.search.models.surrogate import Surrogate, fit_surrogate
from app.search.space import Space

_METRICS_WITH_TREES = 6
_CHUNK_CELLS = 1_000_000

_formulas: Memo[Formulas] = Memo(64)


@dataclass(frozen=True)
class Prediction:
    quantiles: dict[str, Floats]
    """For each metric that has a model, in its units: one row a point, one column a level."""
    p_improve: Floats | None
    """The chance that a result keeps the limits and beats the best one. None for several goals."""
    p_fail: Floats


@dataclass(frozen=True)
class Model:
    definition: StudyDefinition
    space: Space
    seed: int
    surrogates: dict[str, Surrogate]
    """For each metric that has a result."""
    outcomes: dict[str, Outcome]
    """For each that has enough of them for a band."""
    limits: dict[str, tuple[float, float]]
    """For each metric whose limits some result has broken: where kept ones end."""
    failures: FailureModel | None
    cost: CostModel | None
    priors: dict[str, SourcePrior]
    source_weights: list[float]
    record: float | None
    """The lowest loss of a single goal among the feasible results within the plan."""
    contradicted: Ints
    """A row for each result that was set aside: the trial's number, and the metric's column."""
    unconfirmed: Floats
    ignores_previews: bool

    @property
    def is_fitted(self) -> bool:
        return bool(self.outcomes)

    @cached_property
    def exact(self) -> dict[str, Callable[[Floats], Floats]]:
        """The metrics that follow from the parameters alone."""
        if not self.definition.formulas:
            return {}
        formulas = _formulas.get(self.space, lambda: Formulas(self.definition))
        found = {name: formulas.of_parameters(name) for name in self.definition.formulas}
        return {name: formula for name, formula in found.items() if formula}

    def results(self, observations: Observations) -> Results:
        """Those that the models were given."""
        results = _results(self.definition, self.space, observations, self.contradicted)
        return results[self.space.is_real(results.points)] if self.ignores_previews else results

    def predict(self, points: Floats, levels: Sequence[float] | Floats) -> Prediction:
        """Quantiles are those of a trial that runs to its end."""
        forecasts = self.forecasts(points)
        return Prediction(
            {name: each.quantiles(np.asarray(levels, float)) for name, each in forecasts.items()},
            self._chance_to_improve(forecasts, len(points)),
            self.failures.chance(points) if self.failures else np.zeros(len(points)),
        )

    def forecasts(self, points: Floats) -> dict[str, Forecast]:
        found = {}
        for name, outcome in self.outcomes.items():
            step = _CHUNK_CELLS // max(outcome.surrogate.process.inputs.features.shape) + 1
            chunks = np.split(points, range(step, len(points), step))
            found[name] = np.vstack([outcome.forecast(chunk).table for chunk in chunks])
        for name, formula in self.exact.items():
            table = np.repeat(formula(points)[:, None], len(SCORES), axis=1)
            found[name] = np.where(np.isnan(table), found.get(name, 0.0), table)
        return {name: Forecast(found[name]) for name in self.definition.outcomes if name in found}

    def _chance_to_improve(self, forecasts: dict[str, Forecast], count: int) -> Floats | None:
        """The metrics' errors are taken to be independent."""
        if self.definition.single_goal not in forecasts:
            return None
        chance = np.ones(count)
        for name, forecast in forecasts.items():
            metric, below, above = self.definition.outcomes[name], np.ones(count), np.ones(count)
            if metric.max is not None:
                below -= forecast.chance_above(metric.max)
            if metric.min is not None:
                above -= forecast.chance_below(metric.min)
            if metric.goal and self.record is not None:
                # A result that only equals the record is no gain.
                tie = 1e-7 * abs(self.surrogates[name].warp.unit)
                centre, record = metric.target or 0.0, self.record - tie
                if metric.goal != "maximize":
                    below = np.minimum(below, forecast.chance_below(centre + record))
                if metric.goal != "minimize":
                    above = np.minimum(above, forecast.chance_above(centre - record))
            chance *= np.clip(below + above - 1, 0, 1)
        return chance


def fit_model(
    definition: StudyDefinition,
    space: Space,
    observations: Observations,
    seed: int,
    priors: Mapping[str, SourcePrior],
    source_count: int,
    effort: float,
) -> Model:
    outliers = find_outliers(definition, space, observations)
    contradicted = np.argwhere(outliers.contradicted)
    contradicted[:, 0] = observations.numbers[contradicted[:, 0]]
    results = _results(definition, space, observations, contradicted)
    misled = bool(space.fidelity) and any(previews_mislead(results, x) for x in definition.goals)
    if misled:
        results = results[space.is_real(results.points)]
    names = list(definition.outcomes)
    # Correcting trees are slow on many columns however few the rows, so less effort drops them.
    most = round(_METRICS_WITH_TREES * effort)
    with_trees = sorted(names, key=lambda name: name not in definition.goals)[:most]
    surrogates, weighed = {}, dict(priors)
    outcomes: dict[str, Outcome] = {}
    for name, misses in zip(names, observations.misses.T, strict=True):
        if len(own := results.having(name)):
            prior = priors.get(name)
            surrogates[name] = surrogate = fit_surrogate(own, name, prior, effort)
            outcome = fit_outcome(own, name, surrogate, misses, prior, name in with_trees, effort)
            outcomes |= {name: outcome} if outcome else {}
            if prior:
                losses = definition.goals[name].loss(own.column(name))
                weighed[name] = surrogate.inputs.sources or prior.weighed(own.points, losses)
    weights = np.zeros((2, source_count))
    for prior in weighed.values():
        weights[:, prior.places] += [prior.weights, np.ones(len(prior.places))]
    counted = results.feasible & results.allowed & space.is_real(results.points)
    record = float(results.losses[counted, 0].min(initial=np.inf))
    return Model(
        definition,
        space,
        seed,
        surrogates,
        outcomes,
        _broken_limits(results),
        fit_failures(space, observations.points, observations.failed),
        fit_cost(space, observations.points, observations.costs) if definition.cost else None,
        weighed,
        (weights[0] / np.maximum(weights[1], 1)).tolist(),
        record if np.isfinite(record) else None,
        contradicted,
        outliers.unconfirmed,
        misled,
    )


def _results(
    definition: StudyDefinition, space: Space, observations: Observations, contradicted: Ints
) -> Results:
    computed = np.array([bool(metric.formula) for metric in definition.outcomes.values()])
    for number, column in contradicted.tolist():
        # What was computed from a slip is as wrong.
        wrong = np.outer(
            observations.numbers == number, computed | (np.arange(len(computed)) == column)
        )
        outcomes = np.where(wrong, np.nan, observations.outcomes)
        observations = replace(observations, outcomes=outcomes)
    informative = ~observations.failed & ~np.isnan(observations.outcomes).all(axis=1)
    return Results.of(definition, space, observations, informative)


def _broken_limits(results: Results) -> dict[str, tuple[float, float]]:
    """Where kept results lie on a limit, as with a flag, it moves half-way to the broken ones."""
    found = {}
    broken = breaks_limits(results.definition, results.values)
    for column, (name, metric) in enumerate(results.definition.outcomes.items()):
        if len(bad := results.values[broken[:, column], column]):
            ends = []
            for sign, end in ((-1, metric.min), (1, metric.max)):
                end = sign * np.inf if end is None else end
                beyond = sign * bad[sign * bad > sign * end]
                is_flag = len(beyond) and (results.values[:, column] == end).any()
                ends.append(float(end / 2 + sign * beyond.min() / 2) if is_flag else end)
            found[name] = ends[0], ends[1]
    return found
