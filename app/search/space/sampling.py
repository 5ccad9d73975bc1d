"""Drawing points that keep one group of constraints, close to uniformly."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import compress

import numpy as np

from app.domain.errors import Invalid, brief
from app.search.arrays import Bools, Floats, generator
from app.search.space.constraints import ConstraintSet
from app.search.space.enumeration import OverBudget, valid_points
from app.search.space.expressions import TOLERANCE, Column, Comparison, Lookup
from app.search.space.repair import Repair

_LOOSE = 0.05
"""The least share of valid points at which rejection is the cheaper way."""
_MAX_SPARE_CELLS = 4_000_000
_MAX_LISTED = 20_000
_MAX_PROPOSALS = 16
_AT_BOUND = 1e-5
"""A value this close to a bound, as a share of its valid range, is put on it."""
_NEAR_END = np.geomspace(1e-9, 1 / 64, 32, endpoint=False)
# Fine bins near the ends, where tight sums push the mass, and one bin for each end itself.
_EDGES = np.unique(
    np.concatenate([np.linspace(0, 1, 65), _NEAR_END, 1 - _NEAR_END, [-1e-9, 1 + 1e-9]])
)
_LOG_WIDTHS = np.log(np.diff(_EDGES))
_MAX_TABLE = 1_000_000


class ConstrainedSampler:
    """Samples a loose region by rejection, a small one from its list, and the rest by repair.

    Which kind the region is, and its fallback points, follow from fixed seeds, so every process
    agrees on them.
    """

    def __init__(self, system: ConstraintSet) -> None:
        self.system = system
        self.columns = list(system.axes)
        self._repair = Repair(system)
        self._size = sum(each.predicate.size for each in system.constraints)
        self._required = system.clauses(required_only=True)
        self._proposal = lru_cache(_MAX_PROPOSALS)(self._fit_proposal)

    def check(self) -> None:
        """Raise `Invalid` unless a valid point is found."""
        if len(self._known):
            return
        texts = [brief(each.text) for each in self.system.constraints]
        named = " and ".join(texts[:5]) + (f" and {len(texts) - 5} more" if texts[5:] else "")
        verdict = "no point satisfies" if self._listed[1] else "no point was found that satisfies"
        raise Invalid(
            f"constraints: {verdict} {named} within the parameters' ranges and steps; "
            "loosen a constraint or widen a range"
        )

    def draw(self, unit: Floats, rng: np.random.Generator) -> Floats:
        """Return a valid draft for each row of uniform `unit`, made from it where possible."""
        drafts, valid = self._attempt(unit, rng)
        missing = np.flatnonzero(~valid)
        attempts, least_rate = (1, 0.25) if self._is_tight else (4, _LOOSE)
        for _ in range(attempts):
            if len(missing):
                wanted = 16 + 1.2 * len(missing) / max(valid.mean(), least_rate)
                count = int(min(wanted, _MAX_SPARE_CELLS / len(self.columns)))
                spare, valid = self._attempt(rng.random((count, len(self.columns))), rng)
                spare = spare[valid][: len(missing)]
                drafts[missing[: len(spare)]], missing = spare, missing[len(spare) :]
        if len(missing):
            self.check()
            drafts[missing] = self._known[rng.integers(len(self._known), size=len(missing))]
        return self._snapped(drafts, rng) if self._is_tight else drafts

    def repair(self, drafts: Floats, rng: np.random.Generator) -> tuple[Floats, Bools]:
        """Return the drafts, moved a little where that helps, and which of them are valid."""
        if self._is_tight or self._repair.continuous.any():
            rounds = 1 if self._repair.continuous.all() else 4
            drafts, valid = self._repair(drafts, rng, rounds=rounds, scatter=False)
            drafts[valid] = self._snapped(drafts[valid], rng)
            return drafts, valid
        return drafts, self.system.allows(drafts)

    @cached_property
    def extents(self) -> Floats:
        """For each column, about the share of its range that valid points take up."""
        if not self._is_tight or len(self._known) < 32:
            return np.ones(len(self.columns))
        units = self.system.scale.to_unit(self._known)
        spans = np.fmax.reduce(units) - np.fmin.reduce(units)
        return np.where(spans > 0, np.minimum(2 * spans, 1), 1.0)

    def _snapped(self, drafts: Floats, rng: np.random.Generator) -> Floats:
        if not self._repair.continuous.any():
            return drafts
        near = np.maximum(_AT_BOUND * self.extents, 5 * TOLERANCE)
        return self._repair.snap_to_bounds(drafts, near, rng)

    def _attempt(self, unit: Floats, rng: np.random.Generator) -> tuple[Floats, Bools]:
        """Return a draft for each row, and which of them are valid."""
        if not self._is_tight:
            drafts = self.system.scale.from_unit(unit)
            return drafts, self.system.allows(drafts)
        points, complete = self._listed
        # Drawing from the list would seldom give a branch of a condition that has few points.
        if complete and len(points) and not self.system.conditions:
            return points[(unit[:, 0] * len(points)).astype(int)], np.ones(len(unit), dtype=bool)
        return self._repaired(unit, rng)

    def _repaired(
        self, unit: Floats, rng: np.random.Generator, rounds: int = 0
    ) -> tuple[Floats, Bools]:
        """Draw from the proposal for the clauses that apply to each row, and repair the drafts."""
        drawn = unit.copy()
        if self.system.conditions and self._required:
            points = self.system.deactivate(self.system.scale.from_unit(unit))
            columns = self.system.columns(points)
            applying = [np.broadcast_to(x.applies(columns), len(unit)) for x in self._required]
            patterns, kinds, counts = np.unique(
                np.transpose(applying), axis=0, return_inverse=True, return_counts=True
            )
            for kind in np.argsort(-counts, kind="stable")[:_MAX_PROPOSALS]:
                rows = kinds.ravel() == kind
                drawn[rows] = self._proposal(tuple(patterns[kind]))(unit[rows])
        else:
            drawn = self._proposal((True,) * len(self._required))(unit)
        rounds = rounds or (2 if self._repair.continuous.all() else 8)
        return self._repair(self.system.scale.from_unit(drawn), rng, rounds=rounds, scatter=True)

    def _fit_proposal(self, applying: tuple[bool, ...]) -> "_Proposal":
        return _Proposal(self.system, list(compress(self._required, applying)))

    @cached_property
    def _pilot(self) -> tuple[Floats, bool]:
        """The valid ones among some uniform drafts, and whether they are enough for rejection."""
        drafts = self.system.scale.from_unit(generator(0).random((1024, len(self.columns))))
        points = self.system.deactivate(drafts)
        broken, partial = self.system.broken(points), self.system.naming(np.isnan(points))
        valid = ~broken.any(axis=1)
        # Rejection would hide a branch whose own constraints are tight.
        is_tight_in_a_branch = partial.any(axis=0) & np.logical_or(
            *(
                (broken & rows).sum(axis=0) >= 0.75 * rows.sum(axis=0)
                for rows in (partial, ~partial)
            )
        )
        return drafts[valid], bool(valid.mean() >= _LOOSE) and not is_tight_in_a_branch.any()

    @cached_property
    def _is_tight(self) -> bool:
        """Whether valid points are too rare for rejection, as on an equality among floats."""
        continuous = set(compress(self.columns, self._repair.continuous))
        has_equality = any(
            each.relation == "==" and each.columns & continuous for each in self.system.clauses()
        )
        return has_equality or not self._pilot[1]

    @cached_property
    def _listed(self) -> tuple[Floats, bool]:
        """The first valid points of a finite region, and whether they are all."""
        chunks, complete = [np.empty((0, len(self.columns)))], False
        if not self._repair.continuous.any():
            with suppress(OverBudget):
                for chunk in valid_points(self.system, budget=4e7, per_chunk=False):
                    chunks.append(chunk)
                    if sum(map(len, chunks)) > _MAX_LISTED:
                        break
                else:
                    complete = True
        return np.vstack(chunks), complete

    @cached_property
    def _known(self) -> Floats:
        """Valid drafts to fall back on; none if a bounded search finds none."""
        if not self._is_tight:
            return self._pilot[0]
        points, complete = self._listed
        if complete:
            return points
        rng = generator(1)
        count = int(np.clip(200_000 // (self._repair.jacobian_size + self._size), 8, 512))
        for rounds in (0, int(np.clip(600 // self._size, 1, 30))):
            drafts, valid = self._repaired(rng.random((count, len(self.columns))), rng, rounds)
            if valid.sum() >= count / 8:
                break
        return drafts[valid] if valid.any() else np.vstack([self._pilot[0], points])


class _Proposal:
    """The maximum-entropy distribution that meets separable constraints on average.

    Among all distributions whose means keep constraints Σ f_j(x_j) ≤ 0 (or = 0), the one nearest
    to uniform has independent columns with densities ∝ exp(−Σ_k λ_k f_kj(x_j)) (Jaynes 1957).
    λ minimises the convex dual Σ_j ln Z_j(λ). For a mixture these are exponential draws, which
    rescaling makes uniform on the simplex, whichever of its parts are active.
    """

    def __init__(self, system: ConstraintSet, required: Sequence[Comparison]) -> None:
        centres = (_EDGES[1:] + _EDGES[:-1]) / 2
        codes = system.scale.from_unit(np.tile(centres[:, None], len(system.axes)))
        separable = [
            each
            for each in required
            if each.relation != "!=" and all(len(term.columns) <= 1 for term in each.gap.args)
        ][: _MAX_TABLE // codes.size]
        with np.errstate(all="ignore"):
            tables = np.array([_table(system, each, codes) for each in separable])
            tables = tables.reshape(len(separable), *codes.T.shape)
            # The rest are undefined somewhere, or so far from their bound that nothing helps.
            usable = (np.abs(tables) < 1e12).all(axis=(1, 2))
            equal = np.array([each.relation == "==" for each in separable], dtype=bool)
            shares = _fit(tables[usable], equal[usable])
        self._orders = [pair for each in required if (pair := _ordered_pair(system, each))]
        self._cumulative = np.hstack([np.zeros((len(shares), 1)), np.cumsum(shares, axis=1)])

    def __call__(self, unit: Floats) -> Floats:
        """Map each column by an increasing function, which keeps a design's strata."""
        pairs = zip(unit.T, self._cumulative, strict=True)
        drawn = [np.interp(column, shares, _EDGES) for column, shares in pairs]
        # No independent draws keep a chain a < b < c < ..., but sorting them does.
        for _ in range(min(len(self._orders), len(drawn))):
            for low, high in self._orders:
                pair = drawn[low], drawn[high]
                drawn[low], drawn[high] = np.minimum(*pair), np.maximum(*pair)
        return np.column_stack(drawn)


def _ordered_pair(system: ConstraintSet, comparison: Comparison) -> tuple[int, int] | None:
    """Return the places of `a` and `b`, if the comparison says a ≤ b of two like parameters."""
    terms = sorted((each for each in comparison.gap.terms if each[1].columns), key=lambda t: -t[0])
    if comparison.relation not in ("<", "<=") or [weight for weight, _ in terms] != [1, -1]:
        return None
    (_, low), (_, high) = terms
    if not isinstance(low, Column | Lookup) or not isinstance(high, Column | Lookup):
        return None
    ends = {i: system.axes[i].from_unit(np.array([0.0, 1.0])) for i in comparison.columns}
    first, second = low.value(ends), high.value(ends)
    if first[0] < first[1] and (first == second).all():
        return list(system.axes).index(low.column), list(system.axes).index(high.column)
    return None


def _table(system: ConstraintSet, comparison: Comparison, codes: Floats) -> Floats:
    """Return f_j at each bin, one row a column, scaled to a range of one."""
    table = np.zeros_like(codes)
    parts, columns = system.columns(table), system.columns(codes)
    for weight, term in comparison.gap.terms:
        parts[min(term.columns or system.axes)] += weight * term.value(columns)
    return table.T / np.ptp(table, axis=0).max()


def _fit(tables: Floats, equal: Bools) -> Floats:
    """Return each column's share in each bin, by Newton's method on the dual."""

    def dual(multipliers: Floats) -> tuple[float, Floats]:
        logs = _LOG_WIDTHS - np.tensordot(multipliers, tables, 1)
        peaks = logs.max(axis=1, keepdims=True)
        weights = np.exp(logs - peaks)
        totals = weights.sum(axis=1, keepdims=True)
        return float((peaks + np.log(totals)).sum()), weights / totals

    multipliers = np.zeros(len(tables))
    level, shares = dual(multipliers)
    for _ in range(40):
        means = (tables * shares).sum(axis=2)
        gaps = means.sum(axis=1)
        free = equal | (multipliers > 0) | (gaps > 0)
        if not free.any():
            break
        centred = ((tables - means[:, :, None]) * np.sqrt(shares))[free].reshape(free.sum(), -1)
        covariance = centred @ centred.T
        if (gaps[free] ** 2 <= 1e-4 * np.diag(covariance)).all():
            break
        step = np.zeros(len(tables))
        step[free] = np.linalg.lstsq(covariance, gaps[free])[0]
        step /= max(1.0, np.abs(step).max() / (10 + 2 * np.abs(multipliers).max()))
        for _ in range(12):
            trial = np.where(equal, multipliers + step, np.maximum(multipliers + step, 0))
            if (found := dual(trial))[0] < level:
                multipliers, (level, shares) = trial, found
                break
            step /= 2
        else:
            break
    return shares
