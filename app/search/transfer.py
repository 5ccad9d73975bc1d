"""Transfer learning: an earlier study is summarised once, and aligned with each that uses it."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from app.domain.definition import StudyDefinition
from app.domain.matching import is_same_metric, matched_metrics, shared_parameters
from app.search.arrays import Floats, Ints, generator
from app.search.config import AutoConfig
from app.search.history import Observations
from app.search.memo import Memo
from app.search.model_config import ModelConfig
from app.search.models import codec
from app.search.models.evidence import maximize_evidence
from app.search.models.gaussian_process import Measurements
from app.search.models.inputs import InputMap
from app.search.models.model import Model, fit_model
from app.search.models.predictive import Predictive
from app.search.models.sources import (
    SharedBasis,
    SourceFeasibility,
    SourceFunctions,
    SourcePrior,
    Transfer,
    prior_chances,
)
from app.search.space import Space, space_of
from app.search.space.axes import RETIRED, RangeAxis
from app.search.space.encoders import Encoder

_aligned: Memo[Transfer] = Memo(128)


@dataclass(frozen=True)
class Summary:
    """An earlier study as functions: each of its metrics, its failures and its cost."""

    digest: str
    model: Model
    """Fitted to its own results alone, on scales of ranks."""

    def to_json(self) -> str:
        """Return it as it is stored, with its definition."""
        definition = self.model.definition.model_dump(mode="json", exclude_unset=True)
        return json.dumps({"definition": definition, "summary": codec.pack(self)})

    @classmethod
    def from_json(cls, text: str) -> "Summary":
        """Read a stored one, or raise `OtherLayout` if it must be made again."""
        stored = json.loads(text)
        definition = StudyDefinition.model_validate(stored["definition"])
        return codec.unpack(stored["summary"], definition, space_of(definition))


def summarize(
    definition: StudyDefinition, space: Space, config: AutoConfig, seen: Observations
) -> Summary | None:
    """Return None with too few results."""
    # Trees would learn the low fidelity that most trials have.
    has_trees = config.correction_trees and not space.fidelity
    config = replace(
        config,
        warp="rank",
        milestones=False,
        correction_trees=has_trees,
    )
    model, results = fit_model(
        definition, space, config, seen, seed=0, priors=Transfer(), source_count=0, effort=1
    )
    rest = seen.points[seen.failed].tobytes() + seen.costs.tobytes()
    digest = sha256(definition.model_dump_json().encode() + results.digest + rest).hexdigest()
    return Summary(digest, model) if model.is_fitted else None


def align(
    definition: StudyDefinition, space: Space, config: ModelConfig, summaries: Sequence[Summary]
) -> Transfer:
    """Return what the sources say over this study's space, under its goals and constraints."""
    digest = sha256("".join(each.digest for each in summaries).encode()).hexdigest()

    def transfer() -> Transfer:
        sources = [
            _Source(definition, space, each.model, place) for place, each in enumerate(summaries)
        ]
        sources = [source for source in sources if source.metrics and source.names]
        if not sources:
            return Transfer()
        return _Probes(space, config, sources, digest).transfer(definition)

    return _aligned.get((space, config, digest), transfer) if summaries else Transfer()


class _Source:
    """One summary in the terms of the study that learns from it."""

    def __init__(self, definition: StudyDefinition, space: Space, model: Model, place: int) -> None:
        self.model, self.place, self._definition, self._space = model, place, definition, space
        theirs = model.definition
        matched = matched_metrics(definition, theirs)
        self.metrics = {name: own for name, own in matched.items() if own in model.outcomes}
        # Only its target fidelity counts, unless that is an ordinary parameter of this study.
        ignored = theirs.fidelity if theirs.fidelity == definition.fidelity else None
        self.names = [name for name in shared_parameters(definition, theirs) if name != ignored]
        self._ranked = self._ranked_points() if self.metrics else np.empty(0)

    def best_points(self, rng: np.random.Generator) -> Floats:
        """Return its points, best first, as the nearest that the learning study allows."""
        blank = np.full((len(self._ranked), self._space.dimensions), np.nan)
        points = _translate(self._ranked, self.model.space, self._space, self.names, blank)
        return self._space.project(self._space.at_target_fidelity(points), rng)

    def own(self, points: Floats) -> Floats:
        """Return points in the source's space, whose other parameters take its best values."""
        best = np.tile(self._ranked[0], (len(points), 1))
        return _translate(points, self._space, self.model.space, self.names, best)

    def scores(self, name: str, own_points: Floats) -> Floats:
        """Return the metric's warped values, running the same way as in the learning study."""
        outcome, sign = self.outcome(name), self._sign(name)
        scores = outcome.true_value(own_points)[0]
        return sign * scores if sign else outcome.surrogate.loss(scores)

    def outcome(self, name: str) -> Predictive:
        """Return its model of the learning study's metric."""
        return self.model.outcomes[self.metrics[name]]

    def marks(self, name: str) -> Floats:
        """Return as such scores the lowest and highest feasible value, and the target or NaN."""
        metric, sign = self._definition.outcomes[name], self._sign(name)
        warp = self.outcome(name).surrogate.warp
        if not sign:
            return np.array([-np.inf, np.inf, np.nan])
        low = -np.inf if metric.min is None else metric.min
        high = np.inf if metric.max is None else metric.max
        if metric.is_binary:
            low, high = 0.5 if low == 1 else low, 0.5 if high == 0 else high
        bounds = np.sort(sign * warp(np.array([low, high])))
        return np.append(bounds, np.nan if metric.target is None else sign * warp(metric.target))

    def _sign(self, name: str) -> float:
        """Return how the two warped scales run, or 0 if only the goals' losses compare."""
        theirs, own = self.model.definition, self.metrics[name]
        if not is_same_metric(self._definition, theirs, name):
            return 0.0
        return self._definition.outcomes[name].sign * theirs.outcomes[own].sign

    def _ranked_points(self) -> Floats:
        """Return those that it measured: first the feasible ones, by the best rank in any goal."""
        goals = [name for name in self.metrics if name in self._definition.goals]
        measured = self.outcome((goals or list(self.metrics))[0]).surrogate.points
        points = self.model.space.at_target_fidelity(measured)
        ranks, breaches = np.full(len(points), len(points)), np.zeros(len(points))
        for name in self.metrics:
            scores, (low, high, target) = self.scores(name, points), self.marks(name)
            breaches += np.maximum(np.maximum(low - scores, scores - high), 0)
            if name in goals:
                losses = scores if np.isnan(target) else np.abs(scores - target)
                ranks = np.minimum(ranks, losses.argsort().argsort())
        return points[np.lexsort((ranks, breaches))]


def _translate(points: Floats, old: Space, new: Space, names: list[str], into: Floats) -> Floats:
    for name in names:
        codes, before, after = points[:, old.index(name)], old.axis(name), new.axis(name)
        if not isinstance(before, RangeAxis) or not isinstance(after, RangeAxis):
            known = codes > (-np.inf if isinstance(before, RangeAxis) else RETIRED)
            distinct, places = np.unique(codes[known], return_inverse=True)
            codes = np.full(len(codes), np.nan)
            codes[known] = np.array([after.encode(before.decode(x)) for x in distinct])[places]
        into[:, new.index(name)] = codes
    return into


def _in_turn(lists: Iterable[Floats], last: Floats) -> Floats:
    """Return each list's first point, then each one's second, and so on."""
    return np.vstack([*(x for rank in zip_longest(*lists) for x in rank if x is not None), last])


class _Reading(NamedTuple):
    """One metric as some sources have it: a column for each, standardised over the space."""

    places: Ints
    scores: Floats
    marks: Floats
    noises: Floats


class _Probes:
    """Points at which the sources are read, most densely where they are good, and then fitted by
    ridge regression on one basis."""

    def __init__(
        self, space: Space, config: ModelConfig, sources: list[_Source], digest: str
    ) -> None:
        self._space, self._config, self._sources, self._digest = space, config, sources, digest
        rng, count = generator(0), config.source_probes
        lists, uniform = [source.best_points(rng) for source in sources], space.sample(count, rng)
        good = space.distinct(_in_turn(lists, uniform[0]))[: config.source_best_centres]
        # Where a source turns out reversed, its worst points are the best.
        worst = _in_turn((each[::-1] for each in lists), uniform[0])[: config.source_worst_centres]
        parents = good[(len(good) * rng.random(count) ** 2).astype(int)]
        changed = rng.random(parents.shape) < min(0.5, 2 / space.dimensions)
        near = space.mutate(parents, np.full(count, config.source_probe_step), changed, rng)
        self._points = space.at_target_fidelity(np.vstack([uniform, good, worst, near]))
        self._uniform = slice(count)
        sizes = [count, len(good) + len(worst), len(near)]
        self._weights = np.repeat([1, config.source_measured_weight, 1], sizes)
        self._anchors = np.vstack([good, worst, uniform[: config.source_uniform_centres]])
        self._optima = np.vstack([good[: config.source_optima], worst])
        self._own = {source.place: source.own(self._points) for source in sources}

    def transfer(self, definition: StudyDefinition) -> Transfer:
        """Return all that the sources say."""
        names = [x for x in definition.outcomes if any(x in each.metrics for each in self._sources)]
        readings = {name: self._read(name) for name in names}
        basis = self._basis(np.hstack([each.scores for each in readings.values()]))
        design, ridge = basis(self._points), self._config.source_ridge
        weighted = design.T * self._weights
        solver = np.linalg.solve(weighted @ design + ridge * np.eye(len(weighted)), weighted)

        def fitted(columns: Floats) -> SourceFunctions:
            return SourceFunctions(basis, solver @ columns)

        metrics, constraints = {}, {}
        for name, each in readings.items():
            scores = fitted(each.scores)
            metrics[name] = self._prior(scores, each)
            if definition.outcomes[name].is_constrained:
                constraints[name] = self._feasibility(scores, each.marks[:2], each.noises)
        return Transfer(metrics, constraints, self._failures(fitted), self._log_cost(fitted))

    def _read(self, name: str) -> _Reading:
        sources = [each for each in self._sources if name in each.metrics]
        scores = np.column_stack([each.scores(name, self._own[each.place]) for each in sources])
        marks = np.column_stack([each.marks(name) for each in sources])
        uniform = scores[self._uniform]
        centre, spread = uniform.mean(axis=0), np.maximum(uniform.std(axis=0), 0.05)
        return _Reading(
            np.array([each.place for each in sources]),
            np.clip((scores - centre) / spread, -5, 5),
            (marks - centre) / spread,
            np.sqrt([each.outcome(name).surrogate.noise for each in sources]) / spread,
        )

    def _basis(self, scores: Floats) -> SharedBasis:
        """Return bumps with the length scales of what the sources have in common."""
        config = replace(self._config, levels_as_choices=False)
        encoder = Encoder.covering(self._space, self._points[:0])
        inputs, rows = InputMap(encoder, config), slice(None, None, len(self._points) // 100)
        common = np.linalg.svd(scores[rows], full_matrices=False)[0][:, 0]
        known, measured = inputs(self._points[rows]), Measurements.of(common / (common.std() or 1))
        fit = maximize_evidence(known, measured, inputs.hyperprior(measured), config.fitting_steps)
        scales = fit.process.hyperparameters.inverse_lengthscales
        return SharedBasis(encoder, encoder(self._anchors), scales)

    def _prior(self, scores: SourceFunctions, read: _Reading) -> SourcePrior:
        config, uniform = self._config, read.scores[self._uniform]
        chances = prior_chances(uniform.T @ uniform / len(uniform), config)
        targets = None if np.isnan(read.marks[2]).any() else read.marks[2]
        return SourcePrior(
            self._digest, config, scores, read.places, targets, self._optima, chances, chances
        )

    def _feasibility(
        self, scores: SourceFunctions, bounds: Floats, noises: Floats
    ) -> SourceFeasibility:
        config = self._config
        trust = np.full(len(noises), config.source_trust)
        return SourceFeasibility(
            config, scores, bounds, np.hypot(noises, config.source_error), trust
        )

    def _failures(self, fitted: Callable[[Floats], SourceFunctions]) -> SourceFeasibility | None:
        models = {each.place: each.model.failures for each in self._sources}
        risks = [model.chance(self._own[place]) for place, model in models.items() if model]
        if not risks:
            return None
        bounds = np.repeat([[-np.inf], [0.5]], len(risks), axis=1)
        return self._feasibility(fitted(np.column_stack(risks)), bounds, np.zeros(len(risks)))

    def _log_cost(self, fitted: Callable[[Floats], SourceFunctions]) -> SourceFunctions | None:
        models = {each.place: each.model.cost for each in self._sources}
        costs = [model.log_expected(self._own[place]) for place, model in models.items() if model]
        if not costs:
            return None
        average = np.mean(costs, axis=0)
        return fitted(average[:, None] - average[self._uniform].mean())
