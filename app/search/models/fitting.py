"""How one metric's surrogate is fitted: its rows, its warp and its kernel."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from app.search.arrays import Floats, Ints, generator, nearest
from app.search.memo import Memo
from app.search.models.contexts import ContextScales
from app.search.models.evidence import evidence, maximize_evidence
from app.search.models.gaussian_process import GaussianProcess, Measurements
from app.search.models.inputs import InputMap
from app.search.models.likelihoods import measurements
from app.search.models.results import Results, at_milestone, places
from app.search.models.sources import SourcePrior
from app.search.models.warp import Warp
from app.search.models.warp_choice import candidate_warps
from app.search.space.encoders import Encoder


@dataclass(frozen=True)
class Scaling:
    """From a metric's units to the process's targets: a warp, and then each context's scale."""

    warp: Warp
    contexts: ContextScales | None
    shift: float = 0.0
    """From the average of the blocks that the process has to that of all blocks."""

    def at(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the level and the spread, on the warped scale, that targets are relative to."""
        if not self.contexts:
            return np.full(len(points), self.shift), np.ones(len(points))
        level, spread = self.contexts(points)
        return level + self.shift, spread


@dataclass(frozen=True)
class Fit:
    """One metric's Gaussian process, with what it takes to read it."""

    inputs: InputMap
    scaling: Scaling
    warp_kind: str
    process: GaussianProcess
    rows: Ints
    """The results that the process has, best first, and their points."""
    points: Floats
    is_noisy: bool

    def mean(self, points: Floats) -> Floats:
        """Return the posterior mean on the warped scale."""
        level, spread = self.scaling.at(points)
        return level + spread * self.process.mean(self.inputs(points))

    def held_out(self, results: Results, rows: Ints) -> Floats:
        """Return, in the metric's units, the mean at those results without their own values."""
        means = self.mean(results.points[rows])
        _, seen, own = np.intersect1d(rows, self.rows, return_indices=True)
        if not results.has_blocks:
            level, spread = self.scaling.at(self.points[own])
            means[seen] = level + spread * self.process.leave_one_out()[0][own]
        # Replicates must tie, or the unluckiest of them would come first.
        groups = np.unique(results.keys[rows], return_inverse=True)[1]
        return self.scaling.warp.invert(np.bincount(groups, means) / np.bincount(groups))[groups]


_GOLDEN_RATIO = (1 + 5**0.5) / 2

_fits: Memo[Fit] = Memo(128)


def fit_metric(results: Results, metric: str, sources: SourcePrior | None, effort: float) -> Fit:
    """Return a fit whose process has the newest results; the rest is learned at a milestone."""
    early = at_milestone(results, metric)
    key = early.key, metric, sources and sources.digest, effort
    learned = _fits.get(key, lambda: _Fitter(early, metric, effort).learn(sources))
    return learned if early is results else _Fitter(results, metric, effort).update(learned)


def _replicates(results: Results, rows: Ints) -> tuple[Ints, Ints]:
    """Return the other results with the point and block of one of `rows`, and for each the place of
    such a row. Several such rows take turns."""
    keys = results.keys ^ results.blocks
    order = np.argsort(keys[rows], kind="stable")
    known = keys[rows][order]
    first, last = known.searchsorted(keys), known.searchsorted(keys, "right")
    others = np.setdiff1d(np.flatnonzero(last > first), rows)
    return others, order[first[others] + places(keys[others]) % (last - first)[others]]


class _Fitter:
    def __init__(self, results: Results, metric: str, effort: float) -> None:
        self._results, self._name, self._effort = results, metric, effort
        self._definition, self._config = definition, config = results.definition, results.config
        self._metric, self._values = results.metric(metric), results.column(metric)
        self._rng, self._is_noisy = generator(len(results)), results.is_noisy(metric)
        self._is_single_goal = definition.single_goal == metric
        dimensions = results.space.dimensions + config.context_dimensions * len(definition.contexts)
        each, (least, most) = config.process_rows_per_parameter, config.process_rows
        self._capacity = max(int(min(max(each * dimensions, least), most) * effort), 16)

    def learn(self, sources: SourcePrior | None) -> Fit:
        results, config = self._results, self._config
        weighed = sources and sources.weighed(results, self._name)
        inputs = InputMap(
            Encoder.covering(results.space, results.points), config, weighed, self._is_single_goal
        )
        rows = self._process_rows(inputs, None)
        kept = np.sort(self._in_blocks(self._rng.permutation(rows), config.fitting_share))
        fit = self._choose(inputs, rows, kept if len(kept) < len(rows) else rows)
        if len(kept) < len(rows):
            fit = self.update(fit) if self._is_noisy else self._conditioned(fit, rows)
        return fit

    def update(self, learned: Fit) -> Fit:
        return self._conditioned(learned, self._process_rows(learned.inputs, learned))

    def _conditioned(self, learned: Fit, rows: Ints) -> Fit:
        """Return the fit on other rows, with the same kernel."""
        points, warp = self._results.points[rows], self._warp_for(learned, rows)
        scaling, known = self._scaling(learned.inputs, rows, warp), learned.inputs(points)
        measured, kernel = self._measure(scaling, rows), learned.process.hyperparameters
        process = GaussianProcess(kernel, known, measured)
        if measured.factors:
            process = evidence(process, self._config.propagation_sweeps).process
        if self._is_noisy and len(rows) < len(self._results):
            others, hosts = _replicates(self._results, rows)
            if len(others):
                process = process.pooling(self._measure(scaling, others), hosts)
        fit = replace(learned, scaling=scaling, process=process, rows=rows, points=points)
        if self._results.has_blocks and not measured.factors and len(rows) < len(self._results):
            fit = replace(fit, scaling=replace(scaling, shift=self._shift(fit)))
        return fit

    def _warp_for(self, learned: Fit, rows: Ints) -> Warp:
        """Return the warp that the kernel and the calibration were fitted under or, after a new
        best or a result far beyond the others, a new one of its kind."""
        warp, reach = learned.scaling.warp, self._config.warp_max_gap
        scores, (low, high) = warp(self._values[rows]), warp.scores[[1, -2]]
        low -= 0 if learned.warp_kind == "sharp" else reach
        if low <= scores.min() and scores.max() <= high + reach:
            return warp
        warps = self._warps(rows)
        return warps.get(learned.warp_kind, next(iter(warps.values())))()

    def _shift(self, fit: Fit) -> float:
        """Return how far all results lie above the fit, if it lacks some of their blocks."""
        results = self._results
        if np.isin(results.blocks, results.blocks[fit.rows]).all():
            return 0.0
        some = self._rng.choice(len(results), self._config.ranked_rows)
        return float(fit.scaling.warp(self._values).mean() - fit.mean(results.points[some]).mean())

    def _choose(self, inputs: InputMap, rows: Ints, kept: Ints) -> Fit:
        """Return a fit to the `kept` rows, under the warp that makes them likeliest (Box and Cox
        1964). The warps are those of all `rows`."""
        config, points = self._config, self._results.points[kept]
        scalings = {x: self._scaling(inputs, rows, warp()) for x, warp in self._warps(rows).items()}
        measured = {kind: self._measure(scaling, kept) for kind, scaling in scalings.items()}
        known, first = inputs(points), next(iter(scalings))
        prior = inputs.hyperprior(measured[first], self._is_noisy)

        def fitted(kind: str) -> GaussianProcess:
            return maximize_evidence(known, measured[kind], prior, config.fitting_steps).process

        def misfit(kind: str) -> float:
            value = evidence(replace(process, measured=measured[kind])).value
            exact, scaling = measured[kind].sites == 0, scalings[kind]
            value -= scaling.warp.log_jacobian(self._values[kept[exact]])
            value += np.log(scaling.at(points[exact])[1]).sum()
            is_favoured = kind == "sharp" and self._is_single_goal and not self._definition.fidelity
            return float(value - config.warp_margin * len(kept) * is_favoured)

        process = fitted(first)
        kind = min(scalings, key=misfit) if len(scalings) > 1 else first
        process = process if kind == first else fitted(kind)
        return Fit(inputs, scalings[kind], kind, process, kept, points, self._is_noisy)

    def _measure(self, scaling: Scaling, rows: Ints) -> Measurements:
        results = self._results[rows]
        level, spread = scaling.at(results.points)
        return measurements(results, self._name, lambda x: (scaling.warp(x) - level) / spread)

    def _scaling(self, inputs: InputMap, rows: Ints, warp: Warp) -> Scaling:
        if self._metric.is_binary:
            return Scaling(warp, None)
        points, scores = self._results.points[rows], warp(self._values[rows])
        return Scaling(warp, ContextScales.fit(inputs.encoder, self._config, points, scores))

    def _warps(self, rows: Ints) -> dict[str, Callable[[], Warp]]:
        return candidate_warps(self._results[rows], self._name, self._is_noisy)

    def _process_rows(self, inputs: InputMap, earlier: Fit | None) -> Ints:
        """Return all rows or, of too many, a quarter each: the best; the newest, or the same empty
        corner would be explored again and again; the nearest to the best; and random ones.

        Under noise the best results are the luckiest, and taking them would bias the process. So
        an `earlier` fit, which itself began with random rows, ranks each without its own result.
        """
        results, most = self._results, self._capacity
        if len(results) <= most:
            return results.ranking
        sample_size = max(self._config.sample_size(len(inputs.encoder.groups), self._effort), most)
        if not self._is_noisy:
            rows = results.sample(sample_size, self._rng)
        elif not earlier:
            return self._in_blocks(self._rng.permutation(len(results)))
        else:
            is_first = len(earlier.rows) < most  # later ones build on the rows that it finds
            count = sample_size if is_first else self._config.ranked_rows
            drawn = self._rng.permutation(len(results))[:count]
            newest = np.arange(len(results) - most, len(results))
            rows = self._rng.permutation(np.unique(np.concatenate([earlier.rows, drawn, newest])))
            if self._metric.goal:
                losses = self._metric.loss(earlier.held_out(results, rows))
                rows = rows[np.lexsort((losses, ~(results.feasible & results.allowed)[rows]))]
        features = inputs.encoder(results.points[rows])
        near = np.argsort(nearest(features, features[:1]), kind="stable")
        in_order = np.arange(len(rows))
        orders = [in_order, np.argsort(-rows), near if self._is_single_goal else in_order]
        # The same random rows at each refit keep the process close to the one that was calibrated.
        orders.append(np.argsort(results.numbers[rows] * _GOLDEN_RATIO % 1))
        in_turn = np.column_stack([order[:most] for order in orders]).ravel()
        firsts = in_turn[np.sort(np.unique(in_turn, return_index=True)[1])]
        return self._in_blocks(rows[firsts]) if results.has_blocks else rows[np.sort(firsts[:most])]

    def _in_blocks(self, rows: Ints, share: float = 1.0) -> Ints:
        """Return the first rows, up to that share of the capacity, each with a few of its block.

        Without those, its offset could not be told from its true value.
        """
        most, blocks = round(share * self._capacity), self._results.blocks
        if len(rows) <= most or not self._results.has_blocks:
            return rows[:most]
        cells = blocks * len(blocks) + places(blocks) // self._config.block_rows
        cells, turns = np.unique(cells, return_inverse=True)[1], np.full(len(blocks), len(rows))
        np.minimum.at(turns, cells[rows], np.arange(len(rows)))
        return np.argsort(turns[cells], kind="stable")[:most]
