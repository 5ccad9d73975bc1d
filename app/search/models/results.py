"""The results that models learn from, and which of them a model of bounded size takes."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from hashlib import sha256

import numpy as np

from app.domain.definition import StudyDefinition
from app.domain.metrics import Metric
from app.search.arrays import LARGEST, Bools, Floats, Ints, generator
from app.search.history import Observations
from app.search.memo import milestone
from app.search.model_config import ModelConfig
from app.search.pareto import non_dominated
from app.search.space import Space

_ROW_FIELDS = ("points", "numbers", "keys", "values", "sems", "censoring", "blocks", "rungs")
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Results:
    """The trials that did not fail, a row each. `Observations` describes the arrays."""

    definition: StudyDefinition
    space: Space
    config: ModelConfig
    points: Floats
    numbers: Ints
    keys: Ints
    """Equal exactly for equal points."""
    values: Floats
    sems: Floats
    censoring: Ints
    blocks: Ints
    rungs: Ints
    """0 for a completed trial. Trials stopped within the same doubling of the step share one."""
    estimates: Floats | None = None
    """`values`, with the model's estimate in place of each that is noisy or censored. If they are
    set, `losses`, `feasible` and `ranking` go by them."""
    outliers: tuple[tuple[int, str], ...] = ()
    """The trial's number and the metric of each result that was set aside."""

    @classmethod
    def of(
        cls, definition: StudyDefinition, space: Space, config: ModelConfig, seen: Observations
    ) -> "Results":
        """Return them as they were reported. Models take them from `likelihoods.adjusted`."""
        rungs = np.zeros(len(seen.numbers), int)
        rungs[seen.stopped] = 1 + np.log2(np.fmax(seen.steps[seen.stopped], 0) + 1)
        measured = seen.outcomes, seen.sems, seen.censoring, seen.blocks, rungs
        found = cls(
            definition, space, config, seen.points, seen.numbers, point_keys(seen.points), *measured
        )
        return found[np.flatnonzero(~seen.failed)] if seen.failed.any() else found

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Bools | Ints | slice) -> "Results":
        names = _ROW_FIELDS if self.estimates is None else (*_ROW_FIELDS, "estimates")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def metric(self, name: str) -> Metric:
        """Return the metric's definition."""
        return self.definition.outcomes[name]

    def index(self, metric: str) -> int:
        """Return the metric's column."""
        return list(self.definition.outcomes).index(metric)

    def column(self, metric: str) -> Floats:
        """Return the metric's values."""
        return self.values[:, self.index(metric)]

    def having(self, metric: str) -> "Results":
        """Return the rows that have a value for the metric."""
        missing = np.isnan(self.column(metric))
        return self[~missing] if missing.any() else self

    def as_measured(self) -> "Results":
        """Return them without `estimates`."""
        return self if self.estimates is None else replace(self, estimates=None)

    def is_plain(self, metric: str) -> bool:
        """Return whether each of the metric's results is a number and no more."""
        column, is_binary = self.index(metric), self.metric(metric).is_binary
        is_qualified = self.censoring[:, column].any() or not np.isnan(self.sems[:, column]).all()
        return not (is_binary or is_qualified or self.has_blocks)

    def declares_noise(self, metric: str) -> bool:
        """Return whether `noisy`, a standard error, the metric's type or a block says so."""
        has_errors = (self.sems[:, self.index(metric)] > 0).any()
        is_binary = self.metric(metric).is_binary
        return bool(self.definition.noisy or has_errors or is_binary or self.blocks.any())

    def is_noisy(self, metric: str) -> bool:
        """Return whether noise is declared, or shown by results at one point that disagree."""
        return self.declares_noise(metric) or (self._has_repeats and self._repeats_disagree(metric))

    @cached_property
    def _has_repeats(self) -> bool:
        return not np.diff(np.sort(self.keys)).all()

    def _repeats_disagree(self, metric: str) -> bool:
        column = self.index(metric)
        rows = self.completed & (self.censoring[:, column] == 0) & ~np.isnan(self.column(metric))
        order = np.argsort(keys := self.keys[rows])
        halves, repeats = self.values[rows, column][order] / 2, np.diff(keys[order]) == 0
        return bool((np.abs(np.diff(halves)) > _ROUNDING * np.abs(halves[1:]))[repeats].any())

    @cached_property
    def has_blocks(self) -> bool:
        """Whether they come from more than one block."""
        return bool((self.blocks != self.blocks[:1]).any())

    @cached_property
    def completed(self) -> Bools:
        """Whether each ran to its end."""
        return np.asarray(self.rungs == 0)

    @cached_property
    def losses(self) -> Floats:
        """A column for each goal, or one of zeros; lower is better, and a missing one infinite."""
        values = self.values if self.estimates is None else self.estimates
        with np.errstate(over="ignore"):
            goals = [
                goal.loss(values[:, self.index(x)]) for x, goal in self.definition.goals.items()
            ]
        losses = np.column_stack(goals or [np.zeros(len(self))])
        return np.where(np.isnan(losses), np.inf, np.minimum(losses, LARGEST))

    @cached_property
    def feasible(self) -> Bools:
        """Whether each completed, and is not known to break an outcome constraint."""
        values = self.values if self.estimates is None else self.estimates
        broken = breaks_constraints(self.definition, values, self.censoring)
        return self.completed & ~broken.any(axis=1)

    @cached_property
    def allowed(self) -> Bools:
        """Whether each lies within the current search space."""
        return self.space.allows(self.points)

    @cached_property
    def eligible(self) -> Bools:
        """Whether each could be the best: feasible, allowed and at the target fidelity."""
        return self.feasible & self.allowed & self.space.is_target_fidelity(self.points)

    @cached_property
    def ranking(self) -> Ints:
        """The rows, best first, with the feasible and allowed ones before all others."""
        counts, rank = self.feasible & self.allowed, self.losses[:, 0]
        if len(self.definition.goals) != 1:
            rank = generator(len(self)).random(len(self))
        if len(self.definition.goals) > 1:
            rank[counts] -= non_dominated(self.losses[counts])
        order = np.lexsort((rank, ~counts))
        if contexts := [self.space.names.index(name) for name in self.definition.contexts]:
            # Each context's best comes before any second best.
            order = order[
                np.argsort(places(point_keys(self.points[order][:, contexts])), stable=True)
            ]
        return order

    def sample(self, most: int, rng: np.random.Generator) -> Ints:
        """Return every row, or of too many the best, the newest and a random share, best first."""
        if len(self) <= most:
            return self.ranking
        keys = rng.random(len(self))
        keys[self.ranking[: most // 10]] = keys[-most // 10 :] = -1
        return self.ranking[np.sort(np.argpartition(keys[self.ranking], most)[:most])]

    @cached_property
    def digest(self) -> bytes:
        """A hash of the rows."""
        return sha256(b"".join(getattr(self, name).tobytes() for name in _ROW_FIELDS[1:])).digest()

    @property
    def key(self) -> tuple[Space, ModelConfig, bytes]:
        """What a cached fit to these results depends on. A space belongs to one definition."""
        return self.space, self.config, self.digest


def at_milestone(results: Results, metric: str) -> Results:
    """Return the first results, up to the last milestone, for what is slow to fit and to change.

    A metric that does not steer the search has half as many milestones.
    """
    declared, config = results.metric(metric), results.config
    steers = declared.goal or declared.is_constrained or not results.definition.goals
    per_doubling = config.milestones_per_doubling
    count = (
        milestone(len(results), per_doubling, config.milestone_gap)
        if steers
        else milestone(len(results), per_doubling // 2)
    )
    if count == len(results) or not config.milestones:
        return results
    # A first block or a first sign of noise changes what there is to learn.
    early = results[:count]
    kinds = {(x.has_blocks, x.is_plain(metric), x.is_noisy(metric)) for x in (early, results)}
    return early if len(kinds) == 1 else results


def breaks_constraints(
    definition: StudyDefinition, values: Floats, censoring: Ints | int = 0
) -> Bools:
    """Return whether each value breaks its outcome constraint. A missing one does not, and a
    censored one does if any value on its side would."""
    metrics = definition.outcomes.values()
    lows = np.array([-np.inf if each.min is None else each.min for each in metrics])
    highs = np.array([np.inf if each.max is None else each.max for each in metrics])
    is_open = ((censoring < 0) & np.isfinite(lows)) | ((censoring > 0) & np.isfinite(highs))
    return np.asarray((values < lows) | (values > highs) | (is_open & ~np.isnan(values)))


def places(groups: Ints) -> Ints:
    """Return, for each row, how many earlier rows are in its group."""
    order, found = np.argsort(groups, kind="stable"), np.empty(len(groups), int)
    found[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return found


def point_keys(points: Floats) -> Ints:
    """Return a 64-bit hash of each point, which is far quicker to compare than `Space.keys`."""
    # A product's low bits depend only on its factors' low bits, which in round floats are all 0.
    bits = np.where(np.isnan(points), np.inf, points + 0.0).byteswap().view(np.int64)
    return (bits ^ (bits >> 29)) @ _multipliers(points.shape[1])


@cache
def _multipliers(count: int) -> Ints:
    return generator(count).integers(2**62, size=count) * 2 + 1
