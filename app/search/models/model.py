"""All of a study's models. The same ones choose points, predict them and are analyzed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from app.domain.definition import StudyDefinition
from app.domain.metrics import Metric
from app.search.arrays import Floats
from app.search.config import AutoConfig
from app.search.formulas import Formulas
from app.search.history import MAX_COST, Observations
from app.search.memo import Memo
from app.search.model_config import ModelConfig
from app.search.models.calibration import SCORES, QuantileTable
from app.search.models.cost import CostModel, fit_cost, log_fidelity
from app.search.models.failure import FailureModel, fit_failures
from app.search.models.gp_surrogate import GPSurrogate
from app.search.models.likelihoods import adjusted
from app.search.models.predictive import Predictive, fit_predictive
from app.search.models.results import Results, breaks_constraints, point_keys
from app.search.models.sources import SourceFeasibility, SourceFunctions, SourcePrior, Transfer
from app.search.models.surrogate import Surrogate
from app.search.normal import log_between
from app.search.space import Space

SURROGATE: type[Surrogate] = GPSurrogate
"""The kind of model that each metric gets."""

_CHUNK_CELLS = 1_000_000

_formulas: Memo[Formulas] = Memo(64)


@dataclass(frozen=True)
class Prediction:
    """What is expected of a trial at each of some points."""

    quantiles: dict[str, Floats]
    """For each metric that has a model, in its units: one row a point, one column a level."""
    p_improve: Floats | None
    """The chance that a result is feasible and beats the best one. None for several goals."""
    p_feasible: Floats | None
    """The chance that it keeps every outcome constraint. None if there are none."""
    p_fail: Floats


@dataclass(frozen=True)
class Model:
    """A study's fitted models. It holds no trials, so it is small enough to store."""

    definition: StudyDefinition
    space: Space
    config: AutoConfig
    seed: int
    effort: float
    """Below 1, models are fitted on fewer rows."""
    surrogates: dict[str, Surrogate]
    """For each metric that has a result."""
    outcomes: dict[str, Predictive]
    """For each that has enough of them for a prediction interval."""
    noisy: tuple[str, ...]
    """The metrics whose noise is declared, or shown by replicates that disagree."""
    constraints: dict[str, tuple[float, float]]
    """The feasible range of each metric whose outcome constraint some result has broken."""
    failures: FailureModel | None
    cost: CostModel | None
    priors: dict[str, SourcePrior]
    """For each goal that a source speaks of."""
    source_feasibility: list[SourceFeasibility]
    source_cost: SourceFunctions | None
    source_weights: list[float]
    """For each source, the chance that it is related."""
    best_loss: float | None
    """The first goal's lowest loss among the results that could be the best."""
    ignores_low_fidelity: bool

    @property
    def is_fitted(self) -> bool:
        """Whether it can predict any metric."""
        return bool(self.outcomes)

    @property
    def is_noisy(self) -> bool:
        """Whether a goal or a constrained metric is noisy; any metric, in a study with no goal."""
        metrics, goals = self.definition.outcomes, self.definition.goals
        steer = (x in goals or metrics[x].is_constrained or not goals for x in self.noisy)
        return self.definition.noisy or any(steer)

    @cached_property
    def exact(self) -> dict[str, Callable[[Floats], Floats]]:
        """The metrics that follow from the parameters alone."""
        if not self.definition.formulas:
            return {}
        formulas = _formulas.get(self.space, lambda: Formulas(self.definition))
        found = {name: formulas.of_parameters(name) for name in self.definition.formulas}
        return {name: formula for name, formula in found.items() if formula}

    def predict(self, points: Floats, levels: Sequence[float] | Floats) -> Prediction:
        """Return the quantiles and chances of trials that run to their end."""
        tables = self._tables(points)
        has_goal = self.definition.single_goal in tables
        has_constraints = any(self.definition.outcomes[name].is_constrained for name in tables)
        return Prediction(
            {name: each.quantiles(np.asarray(levels, float)) for name, each in tables.items()},
            self._chance(tables, len(points), self.best_loss) if has_goal else None,
            self._chance(tables, len(points), None) if has_constraints else None,
            self.failures.chance(points) if self.failures else np.zeros(len(points)),
        )

    def log_feasibility(self, points: Floats) -> Floats:
        """Return ln P(no failure) + Σ ln P(low ≤ metric ≤ high) (Gardner et al. 2014)."""
        total, targets = np.zeros(len(points)), self.space.at_target_fidelity(points)
        if not len(points):
            return total
        if self.failures:
            total += self.failures.log_safety(points)
        for sources in self.source_feasibility:
            total += sources.log_chance(points)
        for name in self.constraints:
            if name not in self.exact:
                surrogate = self.surrogates[name]
                mean, spread = surrogate.posterior(targets)
                # Under noise, a constraint is on the true value or on the probability of a pass.
                if name not in self.noisy or _is_pass_or_fail(self.definition.outcomes[name]):
                    spread = np.sqrt(spread**2 + surrogate.noise * surrogate.scale(targets) ** 2)
                low, high = np.sort(surrogate.warp(np.array(self.constraints[name])))
                total += log_between((low - mean) / spread, (high - mean) / spread)
        return np.where(self.violation(points) > 0, -np.inf, total) if self.exact else total

    def violation(self, points: Floats) -> Floats:
        """Return how far each point breaks the outcome constraints on exact metrics; 0 if not."""
        total = np.zeros(len(points))
        for name, formula in self.exact.items():
            metric = self.definition.outcomes[name]
            values = formula(self.space.at_target_fidelity(points))
            for sign, end in ((-1, metric.min), (1, metric.max)):
                if end is not None:
                    with np.errstate(over="ignore"):
                        excess = np.nan_to_num(np.arcsinh(sign * (values - end)), nan=1, posinf=1e3)
                    total += np.where(excess > 0, 1 + excess, 0)
        return total

    def log_cost(self, points: Floats) -> Floats:
        """Return ln of the cost: by its formula, else its model, else the fidelity and sources."""
        if (formula := self.exact.get(self.definition.cost or "")) is not None:
            costs = np.nan_to_num(formula(points), nan=np.inf)
            return np.log(np.clip(costs, (self.cost.least if self.cost else 1e-9) / 2, MAX_COST))
        if self.cost:
            return np.minimum(self.cost.log_expected(points), np.log(MAX_COST))
        costs = log_fidelity(self.space, self.config, points)
        return costs + self.source_cost(points)[:, 0] if self.source_cost else costs

    def _tables(self, points: Floats) -> dict[str, QuantileTable]:
        found = {}
        for name, outcome in self.outcomes.items():
            width = max(len(outcome.surrogate.points), len(outcome.surrogate.encoder.groups))
            step = _CHUNK_CELLS // width + 1
            chunks = np.split(points, range(step, len(points), step))
            found[name] = np.vstack([outcome.quantiles(chunk) for chunk in chunks])
        for name, formula in self.exact.items():
            table = np.repeat(formula(points)[:, None], len(SCORES), axis=1)
            found[name] = np.where(np.isnan(table), found.get(name, 0.0), table)
        return {x: QuantileTable(found[x]) for x in self.definition.outcomes if x in found}

    def _chance(self, tables: dict[str, QuantileTable], count: int, best: float | None) -> Floats:
        """Return that of a feasible result with a loss under `best`, for independent metrics."""
        chance = np.ones(count)
        for name, table in tables.items():
            metric, below, above = self.definition.outcomes[name], np.ones(count), np.ones(count)
            if _is_pass_or_fail(metric):
                passes = table.quantiles(np.array([0.5]))[:, 0]
                chance *= passes if metric.min == 1 else 1 - passes
                continue
            if metric.max is not None:
                below -= table.chance_above(metric.max)
            if metric.min is not None:
                above -= table.chance_below(metric.min)
            if metric.goal and best is not None:
                # A result that only equals the best is no gain.
                tie = 1e-7 * abs(self.surrogates[name].warp.unit)
                centre, bar = metric.target or 0.0, best - tie
                if metric.goal != "maximize":
                    below = np.minimum(below, table.chance_below(centre + bar))
                if metric.goal != "minimize":
                    above = np.minimum(above, table.chance_above(centre - bar))
            chance *= np.clip(below + above - 1, 0, 1)
        return chance


def fit_model(
    definition: StudyDefinition,
    space: Space,
    config: AutoConfig,
    seen: Observations,
    *,
    seed: int,
    priors: Transfer,
    source_count: int,
    effort: float,
) -> tuple[Model, Results]:
    """Return the models, and the results that they were given."""
    results, is_misled = _usable_results(definition, space, config, seen)
    names = list(definition.outcomes)
    # Correcting trees are slow on many columns however few the rows, so less effort drops them.
    most = round(config.corrected_metrics * effort) * config.correction_trees
    with_trees = sorted(names, key=lambda name: name not in definition.goals)[:most]
    surrogates, outcomes, weighed = {}, {}, dict(priors.metrics)
    for name, misses in zip(names, seen.misses.T, strict=True):
        if len(own := results.having(name)):
            prior = priors.metrics.get(name)
            surrogates[name] = fitted = SURROGATE.fit(own, name, prior, effort)
            if outcome := fit_predictive(
                own, name, fitted, misses, prior, name in with_trees, effort
            ):
                outcomes[name] = outcome
            if fitted.sources:
                weighed[name] = fitted.sources
    goals = {name: prior for name, prior in weighed.items() if name in definition.goals}
    weights = np.zeros((2, source_count))
    for prior in (goals or weighed).values():
        weights[:, prior.places] += [prior.relatedness, np.ones(len(prior.places))]
    feasibility = _source_feasibility(priors, results, seen)
    noisy = tuple(name for name in surrogates if results.is_noisy(name))
    constraints = _broken_constraints(results, noisy)
    results = _with_estimates(results, surrogates, noisy)
    source_cost = priors.log_cost if definition.cost else None
    best = float(results.losses[results.eligible, 0].min(initial=np.inf))
    return Model(
        definition,
        space,
        config,
        seed,
        effort,
        surrogates,
        outcomes,
        noisy,
        constraints,
        fit_failures(space, config, seen.points, seen.failed),
        fit_cost(space, config, seen.points, seen.costs, source_cost) if definition.cost else None,
        goals,
        feasibility,
        source_cost,
        (weights[0] / np.maximum(weights[1], 1)).tolist(),
        best if np.isfinite(best) else None,
        is_misled,
    ), results


def _usable_results(
    definition: StudyDefinition, space: Space, config: ModelConfig, seen: Observations
) -> tuple[Results, bool]:
    """Return the results to learn from, and whether those at low fidelity were left out."""
    results = adjusted(Results.of(definition, space, config, seen))
    is_checked = bool(space.fidelity) and config.fidelity_check
    if is_checked and any(_fidelity_misleads(results, goal) for goal in definition.goals):
        return results[space.is_target_fidelity(results.points)], True
    return results, False


def _source_feasibility(
    transfer: Transfer, results: Results, seen: Observations
) -> list[SourceFeasibility]:
    found = [transfer.failures.weighed(seen.points, ~seen.failed)] if transfer.failures else []
    for name, sources in transfer.constraints.items():
        own = results.having(name)
        broken = breaks_constraints(own.definition, own.values, own.censoring)
        found.append(sources.weighed(own.points, ~broken[:, own.index(name)]))
    return found


def _is_pass_or_fail(metric: Metric) -> bool:
    """Return whether it must always pass, or never. No probability is known to be exactly that."""
    return metric.is_binary and (metric.min == 1 or metric.max == 0)


def _with_estimates(
    results: Results, surrogates: dict[str, Surrogate], noisy: tuple[str, ...]
) -> Results:
    """Return the results with `estimates`, if any metric is noisy or censored.

    Of too many, only some are estimated. A goal of the others then counts as unknown.
    """
    if not noisy and not results.censoring.any():
        return results
    estimates, most = results.values.copy(), results.config.estimated_rows
    is_chosen = np.arange(len(results)) >= len(results) - most
    for name, surrogate in surrogates.items():
        column, metric = results.index(name), results.metric(name)
        is_vague = (name in noisy) | (results.censoring[:, column] != 0) & bool(metric.goal)
        is_vague &= ~np.isnan(results.column(name)) & results.completed
        rows = is_vague & (is_chosen | np.isin(results.keys, point_keys(surrogate.points)))
        found = surrogate.warp.invert(surrogate.predict(results.points[rows])[0])
        if name not in noisy:
            sides, limits = results.censoring[rows, column], results.values[rows, column]
            found = np.where(np.sign(found / 2 - limits / 2) == sides, found, limits)
        elif metric.goal:
            estimates[is_vague, column] = np.nan
        if _is_pass_or_fail(metric) and not metric.goal:
            found = np.round(found)
        estimates[rows, column] = found
    return replace(results, estimates=estimates)


def _broken_constraints(results: Results, noisy: tuple[str, ...]) -> dict[str, tuple[float, float]]:
    found = {}
    broken = breaks_constraints(results.definition, results.values, results.censoring)
    for column, (name, metric) in enumerate(results.definition.outcomes.items()):
        if len(bad := results.values[broken[:, column], column]):
            ends, is_exact = [], name not in noisy or _is_pass_or_fail(metric)
            for sign, end in ((-1, metric.min), (1, metric.max)):
                end = sign * np.inf if end is None else end
                beyond = sign * bad[sign * bad > sign * end]
                # A flag is a bound that results lie on, and that none lies inside.
                is_flag = len(beyond) and sign * end == np.nanmin(sign * results.column(name))
                is_flag = is_flag or (len(beyond) and metric.is_binary)
                is_moved = is_flag and is_exact and results.config.constraint_margin
                ends.append(float(end / 2 + sign * beyond.min() / 2) if is_moved else end)
            found[name] = ends[0], ends[1]
    return found


def _fidelity_misleads(results: Results, goal: str) -> bool:
    """Return whether target-fidelity results scatter widely around what low fidelity predicts.

    A correlation alone would not do: they are run where low fidelity looks best, and there even a
    good one cannot tell them apart.
    """
    results, config = results.having(goal), results.config
    is_target = results.space.is_target_fidelity(results.points)
    high, low = results[is_target][-200:], results[~is_target]
    if min(len(high), len(low)) < config.fidelity_results or not results.space.fidelity:
        return False
    surrogate, column = SURROGATE.fit(low, goal), results.space.fidelity[0]
    points, values = high.points.copy(), high.column(goal)
    points[:, column] = np.median(low.points[:, column])
    expected = surrogate.warp.invert(surrogate.predict(points)[0])
    first = low.column(goal)[: config.fidelity_spread_results]  # these are spread over the space
    # One unit for all keeps the squares finite.
    unit = max(np.abs(values).max(), np.abs(expected).max(), np.abs(first).max()) or 1.0
    scatter = (values / unit - expected / unit).std(ddof=1)
    if scatter <= config.fidelity_scatter * (first / unit).std(ddof=1):
        return False
    # A low fidelity on another scale scatters too, but explains much of the order.
    ranks = [each.argsort().argsort() for each in (values, expected)]
    enough, correlation = config.fidelity_correlation_results, config.fidelity_correlation
    return bool(len(values) < enough or np.asarray(np.corrcoef(ranks))[0, 1] < correlation)
