"""The state of one list of suggestions: its request, and the candidates that it is picked from."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from app.search.arrays import Bools, Floats, Ints, generator, nearest
from app.search.candidates import CandidateSource, Catalogue
from app.search.history import Observations
from app.search.models import Model
from app.search.models.results import Results
from app.search.models.surrogate import JointPosterior
from app.search.pareto import OpenRegion, non_dominated, thinned
from app.search.space import Space
from app.search.space.encoders import Encoder

_SAME = 1e-6
_LOWEST_LOSS = -1e3


class Pick(NamedTuple):
    """A row of a pool, and the rule that picked it."""

    row: int
    rule: str


class Incumbents(NamedTuple):
    """The best trials that a request allows."""

    losses: Floats
    """The warped losses to improve on: the lowest for one goal, a Pareto front for several."""
    points: Floats
    """Good points to search around, best first."""
    best_result: Floats
    """The point with the best result as it was measured, as a row."""


class Problem:
    """The models, the trials and the domain that one request allows."""

    def __init__(
        self,
        model: Model,
        results: Results,
        observations: Observations,
        space: Space,
        catalogue: Floats | None,
    ) -> None:
        """`space` is the model's, or that with some values fixed."""
        self.model, self.results, self.observations = model, results, observations
        self.definition, self.config, self.space = model.definition, model.config, space
        self.goals = [name for name in self.definition.goals if name in model.surrogates]
        """Those that have a result."""
        self.measured = [name for name in model.surrogates if name not in model.exact]
        """The metrics that have a result, and do not follow from the parameters."""
        self.encoder = Encoder.covering(model.space, observations.points[:0])
        """Gives distances as shares of the current ranges."""
        sizes = map(len, (observations.points, observations.pending, observations.replaced))
        self.rng = rng = generator(model.seed, *sizes)
        taken = set() if self.definition.noisy else set(space.keys(observations.taken))
        self.source = (
            CandidateSource(space, taken, rng)
            if catalogue is None
            else Catalogue(space, taken, rng, catalogue)
        )
        self.spacing = self.config.min_spacing * self.config.batch_spacing
        """The distance between pending points. It shrinks when they fill the space."""
        self.shared: list[int] = []
        """The columns whose values the next pick sets for its whole batch."""

    def scaled(self, candidates: int) -> int:
        """Return a number of candidates, reduced for a study with many trials."""
        share = self.config.full_pool_trials / max(len(self.observations.points), 1)
        return round(candidates * min(max(share, 0.5), 1))

    @cached_property
    def incumbents(self) -> Incumbents:
        """By the posterior means, so that a lucky result does not hide its neighbourhood.

        Trials that this request does not allow stand in as their nearest allowed points. They are
        the ones to beat only if no trial is allowed, as in a new context or a changed space.
        """
        results, config = self.results, self.config
        count = config.front_incumbents if len(self.goals) > 1 else config.incumbents
        allowed = (
            results.allowed if self.space is results.space else self.space.allows(results.points)
        )
        usable = next(
            rows for rows in (results.feasible, results.completed, allowed | True) if rows.any()
        )
        counts = allowed & results.space.is_target_fidelity(results.points)
        points = own = results.points[results.ranking[(usable & counts)[results.ranking]][:count]]
        if len(others := np.flatnonzero(usable & ~counts)):
            others = others[np.argsort(results.losses[others, 0], kind="stable")[:count]]
            targets = results.space.at_target_fidelity(results.points[others])
            points = np.vstack([own, self.space.project(targets, self.rng)])
        if not len(points):
            points = self.space.sample(count, self.rng)
        surrogates = [self.model.surrogates[name] for name in self.goals]
        losses = np.column_stack([each.loss(each.posterior(points)[0]) for each in surrogates])
        bar = losses[: len(own) or None]
        if len(self.goals) == 1:
            order = np.argsort(losses[:, 0], kind="stable")
        else:
            front = np.flatnonzero(non_dominated(losses))
            order = self.rng.permutation(front[thinned(losses[front], config.incumbents)])
        return Incumbents(bar[non_dominated(bar)], points[order], points[:1])


Score = Callable[["Pool"], Floats]
"""From a pool to a log value for each candidate; higher is better."""


class Pool:
    """Candidates, and what the models believe of them given the pending points and the picks.

    A pool first grows and is then picked from. It holds all the state of that, and computes each
    quantity when it is first read, so acquisition functions are plain functions of a pool.
    """

    def __init__(self, problem: Problem, pending: Floats) -> None:
        self.problem, self.config, self.pending = problem, problem.config, pending
        self.points = pending[:0]
        self.left = np.zeros(0, dtype=bool)
        """Which candidates may still be picked."""
        self.picks: list[int] = []
        self._keys: set[bytes] = set()
        self._cache: dict[object, Floats] = {}
        self._pick_distances: Floats | float = np.inf
        self._posteriors: dict[str, tuple[JointPosterior, int]] = {}
        self._region_size = 0
        self._lazy_values = np.empty(0)

    def add(self, *parts: Floats) -> None:
        """Add those of the points that are new and may be suggested."""
        space, taken = self.problem.space, self.problem.source.taken
        points = space.distinct(np.vstack(parts), taken, self._keys)
        self._keys.update(space.keys(points))
        self.points = np.vstack([self.points, points])
        self.left = np.ones(len(self.points), dtype=bool)

    def refine(self, score: Score, steps: tuple[float, ...] | None = None) -> None:
        """Add ever closer neighbours of the best candidates."""
        config, ratio = self.config, self.config.refinement_step_ratio
        for step in (steps or config.refinement_steps) if config.refinement else ():
            if len(self.points):
                best = np.lexsort((-score(self), self.violations))[: config.local_parents]
                size = self.problem.scaled(config.refinement_candidates)
                self.add(self.problem.source.near(self.points[best], size, step / ratio, step))

    def eligible(self, *, keep_formulas: bool = True) -> Bools:
        """Return the candidates that are left, less any that a formula shows to be infeasible and
        any too close to a pending point, as far as that leaves one."""
        among, distances = self.left, self.pending_distances
        if keep_formulas:
            among = among & (self.violations == self.violations[among].min())
        # A replicate is meant to be the same experiment, so it need not keep its distance.
        while not (
            apart := among & ((distances >= self.problem.spacing) | (distances < _SAME))
        ).any():
            self.problem.spacing /= 2
        return apart

    def greedy(self, score: Score, rule: str) -> Iterator[Pick]:
        """Yield the eligible candidate with the highest score, for as long as any is left."""
        while self.left.any():
            yield Pick(argmax(score(self), self.eligible()), rule)

    def assume(self, row: int) -> None:
        """Count a picked candidate as pending from now on."""
        self.picks.append(row)
        features = self.cached(_features)
        steps = features - features[row]
        lengths = np.sqrt(np.einsum("ij,ij->i", steps, steps))
        self._pick_distances = np.minimum(self._pick_distances, lengths)

    def cached(self, function: Callable[["Pool", Floats], Floats]) -> Floats:
        """Return what no pick changes: `function` at the candidates, evaluated once for each."""
        known = self._cache.get(function)
        if known is None or len(known) < len(self.points):
            new = function(self, self.points[0 if known is None else len(known) :])
            known = self._cache[function] = new if known is None else np.concatenate([known, new])
        return known

    def lazy(self, log_values: Callable[["Pool", Ints], Floats], log_weights: Floats) -> Floats:
        """Return the values of a costly function of rows that no pick raises (Minoux 1978).

        Old values are then upper bounds, so after a pick only the highest are computed again,
        until the best eligible candidate is among those.
        """
        if len(new := np.arange(len(self._lazy_values), len(self.points))):
            self._lazy_values = np.append(self._lazy_values, log_values(self, new))
        values, stale = self._lazy_values, np.ones(len(self.points), dtype=bool)
        while self.picks and stale[argmax(values + log_weights, among := self.eligible())]:
            rows = np.flatnonzero(stale & among)
            rows = rows[np.argsort(-(values + log_weights)[rows])[: self.config.lazy_candidates]]
            values[rows], stale[rows] = log_values(self, rows), False
        return values

    @cached_property
    def tried(self) -> Floats:
        """The points of the ended and the pending trials, without the picks."""
        return np.vstack([self.problem.observations.points, self.pending])

    @property
    def position(self) -> int:
        """How many points come before the next pick."""
        return len(self.problem.observations.points) + len(self.pending) + len(self.picks)

    @property
    def log_feasibility(self) -> Floats:
        """For each candidate, ln of its chance to succeed and to keep the outcome constraints."""
        return self.cached(_log_feasibility)

    @property
    def is_likely(self) -> Bools:
        """Whether each is probably feasible."""
        return self.log_feasibility > math.log(self.config.likely)

    @property
    def violations(self) -> Floats:
        """How far each breaks the outcome constraints that formulas decide."""
        return self.cached(_violations)

    @property
    def pending_distances(self) -> Floats:
        """From each to the nearest pending point or pick."""
        return np.minimum(self.cached(_to_pending), self._pick_distances)

    @property
    def trial_distances(self) -> Floats:
        """From each to the nearest recent trial or pick."""
        return np.minimum(self.cached(_to_trials), self._pick_distances)

    def posterior(self, metric: str) -> JointPosterior:
        """Return a metric's, at the candidates raised to the target fidelity."""
        model = self.problem.model
        if metric not in self._posteriors:
            posterior = model.surrogates[metric].condition(self.pending, metric in model.noisy)
            self._posteriors[metric] = posterior, 0
        posterior, assumed = self._posteriors[metric]
        if len(new := self.points[len(posterior.mean) :]):
            posterior.extend(model.space.at_target_fidelity(new))
        for row in self.picks[assumed:]:
            posterior.assume(row)
        self._posteriors[metric] = posterior, len(self.picks)
        return posterior

    @property
    def posteriors(self) -> list[JointPosterior]:
        """That of each goal."""
        return list(map(self.posterior, self.problem.goals))

    @property
    def losses(self) -> Floats:
        """The candidates' predicted losses on the warped scales, a column for each goal."""
        return self._losses([each.mean for each in self.posteriors])

    @property
    def incumbents(self) -> Floats:
        """The losses to improve on: the best results', then those predicted for whatever is
        pending or picked and probably feasible."""
        picked = np.array(self.picks, dtype=int)[self.is_likely[self.picks]]
        return np.vstack([self._first_incumbents, self.losses[picked]])

    @property
    def open_region(self) -> OpenRegion:
        """The losses below the reference point that no incumbent dominates."""
        added = self.incumbents[len(self._first_incumbents) + self._region_size :]
        for losses in added:
            self._region = self._region.without(losses)
        self._region_size += len(added)
        return self._region

    @cached_property
    def reference_point(self) -> Floats:
        """It lies beyond the worst result in each goal. Were it set by the front alone, a front
        that has found only one end would value nothing far from that end."""
        results, surrogates = self.problem.results, self.problem.model.surrogates
        scores = [surrogates[name].warp(results.column(name)) for name in self.problem.goals]
        worst = np.nanmax(np.vstack([self._losses(scores), self._front]), axis=0)
        return worst + self.config.reference_margin

    @cached_property
    def _region(self) -> OpenRegion:
        lowest = np.full(len(self.problem.goals), _LOWEST_LOSS)
        return OpenRegion.left_by(self._front, lowest, self.reference_point)

    @cached_property
    def _front(self) -> Floats:
        front = self._first_incumbents[non_dominated(self._first_incumbents)]
        return front[thinned(front, self.config.front_sizes[front.shape[1] - 2])]

    @cached_property
    def _first_incumbents(self) -> Floats:
        problem, pending = self.problem, self.pending
        if not len(pending):
            return problem.incumbents.losses
        counted = problem.space.allows(pending) & problem.model.space.is_target_fidelity(pending)
        losses = self._losses([each.pending_mean for each in self.posteriors])[counted]
        is_likely = problem.model.log_feasibility(pending[counted]) > math.log(self.config.likely)
        return np.vstack([problem.incumbents.losses, losses[is_likely]])

    def _losses(self, means: list[Floats]) -> Floats:
        pairs = zip(self.problem.goals, means, strict=True)
        return np.column_stack([self.problem.model.surrogates[x].loss(mean) for x, mean in pairs])


def argmax(scores: Floats, among: Bools) -> int:
    """Return the row of the highest score among some."""
    rows = np.flatnonzero(among)
    return int(rows[scores[rows].argmax()])


def distances_to(pool: Pool, points: Floats, known: Floats) -> Floats:
    """Return the distance from each of the newest candidates to the nearest recent known point."""
    if not len(known):
        return np.full(len(points), np.inf)
    features = pool.cached(_features)[len(pool.points) - len(points) :]
    return nearest(features, pool.problem.encoder(known[-pool.config.neighbours :]))


def _features(pool: Pool, points: Floats) -> Floats:
    return pool.problem.encoder(points)


def _log_feasibility(pool: Pool, points: Floats) -> Floats:
    return pool.problem.model.log_feasibility(points)


def _violations(pool: Pool, points: Floats) -> Floats:
    return pool.problem.model.violation(points)


def _to_pending(pool: Pool, points: Floats) -> Floats:
    return distances_to(pool, points, pool.pending)


def _to_trials(pool: Pool, points: Floats) -> Floats:
    return distances_to(pool, points, pool.tried)
