"""One metric's model: a Gaussian process on a warped scale, and quantile trees for a lone goal."""

from dataclasses import dataclass, replace

import numpy as np

from app.search.arrays import Floats, Ints, generator
from app.search.distances import nearest
from app.search.memo import Memo, milestone
from app.search.models.gaussian_process import GaussianProcess, Hyperparameters, Inputs
from app.search.models.inputs import InputMap
from app.search.models.marginal_likelihood import evidence, maximize_evidence
from app.search.models.prior import SourcePrior
from app.search.models.results import Results
from app.search.models.trees import Trees, fit_quantile
from app.search.models.warp import Warp, normal_scores, typical_gap
from app.search.space.encoders import Encoder

_TREE_CELLS = 30_000
_TREE_ROWS = (2_000, 10_000)
_PROCESS_ROWS_PER_PARAMETER = 16
_PROCESS_ROWS = (160, 320)
_FITTED_SHARE = 0.6
_FITTING_STEPS = 8
_MOSTLY_NOISE = 0.3
_PESSIMISM = 0.8
_SETTLED_FROM = 48
_SOURCE_WORTH = 10
"""The number of results at which the sources count as much as the trees do."""
_WARP_MARGIN = 0.15
"""By how much a result's log likelihood must rise, on average, to leave the first warp."""


@dataclass(frozen=True)
class Surrogate:
    inputs: InputMap
    warp_kind: int
    warp: Warp
    process: GaussianProcess
    """For a goal that is minimised or maximised, lower is better."""
    rows: Ints
    """Which of the results the process has, best first."""
    points: Floats
    trees: Trees | None
    target: float | None
    """The score of the value to come close to."""

    def loss(self, scores: Floats) -> Floats:
        return scores if self.target is None else np.abs(scores - self.target)

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        return self.process.predict(self.inputs(points))

    def promise(self, points: Floats) -> Floats:
        """An optimistic quantile of the normal score; higher is better."""
        assert self.trees
        features = _tree_features(self.inputs, points)
        promise = self.trees.predict(features)
        if self.inputs.sources:
            # Trees cannot go beyond the results that they saw, and at first those are few.
            promise -= _SOURCE_WORTH / len(self.points) * features[:, -1]
        return promise


_learned: Memo[Surrogate] = Memo(128)


def settled(results: Results, metric: str) -> Results:
    """Hyperparameters and trees are half of the work and change slowly, so with many results they
    come from the last milestone. A metric that steers nothing has fewer of those."""
    declared, count = results.definition.outcomes[metric], len(results)
    if not declared.goal and not declared.is_limited:
        count = milestone(count, 4)
    elif count >= _SETTLED_FROM:
        count = milestone(count, 16 if count < 2 * _SETTLED_FROM else 8, 64)
    return results if count == len(results) else results[:count]


def fit_surrogate(
    results: Results, metric: str, sources: SourcePrior | None = None, effort: float = 1.0
) -> Surrogate:
    """The process always has the newest results; the rest is learned from the `settled` ones."""
    early = settled(results, metric)
    key = results.space, early.digest, metric, sources and sources.digest, effort
    learned = _learned.get(key, lambda: _Fit(early, metric, effort).learn(sources))
    return learned if early is results else _Fit(results, metric, effort).update(learned)


class _Fit:
    def __init__(self, results: Results, metric: str, effort: float) -> None:
        self._results, self._name, self._effort = results, metric, effort
        self._metric, self._values = results.definition.outcomes[metric], results.column(metric)
        self._rng = generator(len(results))
        groups = results.space.dimensions + 20 * len(results.definition.contexts)
        most = np.clip(_PROCESS_ROWS_PER_PARAMETER * groups, *_PROCESS_ROWS)
        self._capacity = max(int(most * effort), 16)

    def learn(self, sources: SourcePrior | None) -> Surrogate:
        results, definition = self._results, self._results.definition
        encoder, fidelity = Encoder.covering(results.space, results.points), None
        if definition.fidelity:
            fidelity = int(
                np.argmax(encoder.parameters == results.space.index(definition.fidelity))
            )
        if sources:
            sources = sources.weighed(results.points, self._metric.loss(self._values))
        # A target's sources speak of the distance to it, which the process does not model.
        inputs = InputMap(encoder, fidelity, None if self._metric.goal == "target" else sources)
        sample = self._tree_rows(encoder)
        trees = self._fit_trees(inputs, sample) if definition.single_goal == self._name else None
        rows = self._process_rows(inputs, sample, trees)
        known, warps = inputs(results.points[rows]), self._warps(rows)
        kind, hyperparameters = self._choose(inputs, known, self._values[rows], warps)
        return self._surrogate(inputs, kind, warps[kind], hyperparameters, rows, known, trees)

    def update(self, learned: Surrogate) -> Surrogate:
        inputs, trees, kind = learned.inputs, learned.trees, learned.warp_kind
        rows = self._process_rows(inputs, self._tree_rows(inputs.encoder), trees)
        warps, known = self._warps(rows), inputs(self._results.points[rows])
        kind = kind if kind < len(warps) else 0
        hyperparameters = learned.process.hyperparameters
        return self._surrogate(inputs, kind, warps[kind], hyperparameters, rows, known, trees)

    def _surrogate(
        self,
        inputs: InputMap,
        kind: int,
        warp: Warp,
        hyperparameters: Hyperparameters,
        rows: Ints,
        known: Inputs,
        trees: Trees | None,
    ) -> Surrogate:
        targets = warp(self._values[rows])
        if (mean := self._far_mean(targets - known.prior_mean)) is not None:
            hyperparameters = replace(hyperparameters, mean=mean)
        noises = np.full(len(rows), hyperparameters.noise)
        process = GaussianProcess(hyperparameters, known, targets, noises)
        target = None if self._metric.target is None else float(warp(self._metric.target))
        return Surrogate(
            inputs, kind, warp, process, rows, self._results.points[rows], trees, target
        )

    def _far_mean(self, targets: Floats) -> float | None:
        """Trials gather where results are good, so their mean flatters the rest of the space."""
        if self._metric.goal == "target" or self._results.definition.single_goal != self._name:
            return None
        return float(targets.mean() + _PESSIMISM * (targets.max() - targets.mean()))

    def _warps(self, rows: Ints) -> list[Warp]:
        """First one that makes good results, or those near a limit, differ most; then others."""
        metric, values = self._metric, self._values[rows]
        allowed = values[self._results.allowed[rows]]
        allowed = allowed if len(allowed) > 2 else values
        if metric.goal in ("minimize", "maximize"):
            origins = [allowed[np.argmin(metric.loss(allowed))]]
        else:
            marks = [mark for mark in (metric.target, metric.max, metric.min) if mark is not None]
            origins = marks[:1] if metric.goal else [*marks[:1], values.min(), values.max()]
        # Under noise, the differences among the best are mostly luck.
        shares = (0.25, 0.75)[self._results.definition.noisy or metric.goal == "target" :]
        scales = [(at, typical_gap(allowed, at, share)) for at in origins for share in shares]
        origin, widest = origins[0], typical_gap(values, origins[0], 1.0)
        if widest < 1e3 * typical_gap(values, origin, 0.75):
            scales.append((origin, min(20 * widest, 1e308)))
        centre = np.quantile(values, 0.5, method="lower")
        if metric.goal != "target" and widest > 30 * typical_gap(values, centre, 0.5):
            # Some results lie so far off that only a logarithm on both sides keeps the rest apart.
            scales.append((centre, min(3 * typical_gap(values, centre, 0.5), 1e308)))
        even = metric.goal == "target"
        return [Warp.fit(values, float(at), metric.sign * unit, even=even) for at, unit in scales]

    def _choose(
        self, inputs: InputMap, known: Inputs, values: Floats, warps: list[Warp]
    ) -> tuple[int, Hyperparameters]:
        """The warp under which the results are likeliest (Box and Cox 1964), and the kernel."""
        some = self._rng.permutation(len(values))[: round(self._capacity * _FITTED_SHARE)]
        means = [self._far_mean(warp(values) - known.prior_mean) for warp in warps]
        known, values, definition = known[some], values[some], self._results.definition

        def fitted(kind: int) -> Hyperparameters:
            prior, targets = inputs.hyperprior(means[kind]), warps[kind](values)
            found = maximize_evidence(known, targets, prior, _FITTING_STEPS)
            if found.hyperparameters.noise > _MOSTLY_NOISE and not definition.noisy:
                # A narrow peak passes for noise, unless the fit starts from short length scales.
                narrow = maximize_evidence(known, targets, prior, _FITTING_STEPS, start=-2)
                found = min(found, narrow, key=lambda each: each.value)
            return found.hyperparameters

        first = fitted(0)
        misfits = [
            evidence(first, known, warp(values), None).value - warp.log_jacobian(values)
            for warp in warps
        ]
        if self._metric.goal and not definition.noisy and not definition.fidelity:
            misfits[0] -= _WARP_MARGIN * len(values)
        kind = int(np.argmin(misfits))
        return kind, fitted(kind) if kind else first

    def _tree_rows(self, encoder: Encoder) -> Ints:
        most = np.clip(_TREE_CELLS // len(encoder.groups), *_TREE_ROWS) * self._effort
        return self._results.sample(max(int(most), self._capacity), self._rng)

    def _fit_trees(self, inputs: InputMap, rows: Ints) -> Trees:
        many = len(rows) > 500
        return fit_quantile(
            _tree_features(inputs, self._results.points[rows]),
            normal_scores(-self._results.losses[rows, 0], self._rng),
            # Under noise, an upper quantile would seek the widest spread.
            0.5 if self._results.definition.noisy else 0.8,
            rounds=25,
            rate=0.3,
            leaves=16 if many else 8,
            leaf_rows=max(2, len(rows) // 500),
            max_bin=63 if many else 31,
        )

    def _process_rows(self, inputs: InputMap, rows: Ints, trees: Trees | None) -> Ints:
        """Of too many, a quarter each: the best; the newest, or the same empty corner would be
        explored again and again; the nearest to the best; and any."""
        results, most = self._results, self._capacity
        if len(rows) <= most:
            return rows
        if results.definition.noisy and trees:
            # The best results are the luckiest, and the process would take them for typical.
            promise = trees.predict(_tree_features(inputs, results.points[rows]))
            rows = rows[np.lexsort((-promise, ~(results.feasible & results.allowed)[rows]))]
        features = inputs.encoder(results.points[rows])
        near = np.argsort(nearest(features, features[:1]), kind="stable")
        in_order = np.arange(len(rows))
        orders = [in_order, np.argsort(-rows), near if trees else in_order]
        orders.append(self._rng.permutation(len(rows)))
        in_turn = np.column_stack([order[:most] for order in orders]).ravel()
        return rows[np.sort(in_turn[np.sort(np.unique(in_turn, return_index=True)[1])[:most]])]


def _tree_features(inputs: InputMap, points: Floats) -> Floats:
    features = inputs.encoder(points)
    if inputs.sources is None:
        return features
    return np.column_stack([features, inputs.sources.mean(inputs.sources.scores(points))])
