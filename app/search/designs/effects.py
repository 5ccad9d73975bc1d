"""The effects of a study's factors on one metric, by a least-squares fit of a polynomial."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.special import fdtrc

from app.domain.base import Params, ParamValue
from app.domain.designs import DesignModel
from app.domain.limits import MAX_EFFECT_TERMS
from app.search.arrays import LARGEST, Floats
from app.search.designs.least_squares import LeastSquares, Sample, group_means
from app.search.designs.terms import Factor, Polynomial, Term, names_of
from app.search.space import Space

_SIGNIFICANCE = 0.05
"""The false discovery rate among the terms, and the level of each other test."""
_NO_SIGN = 0.1
"""A term with a higher p-value shows no sign of an effect."""
_GOOD_FIT = 0.7
"""The R² below which too much is unexplained to call any factor negligible."""
_OFF_CORNERS = 0.2
"""Trials that lie further in from the corners, on average, are no two-level design."""

Interval = tuple[float, float] | None


@dataclass(frozen=True)
class Level:
    """One level of a factor, or a pair of levels."""

    values: list[ParamValue]
    effect: float
    """Its difference from the average over the levels."""
    interval: Interval


@dataclass(frozen=True)
class Estimate:
    """A number with its 95% interval, and the p-value against 0. Null if the noise is unknown."""

    effect: float
    interval: Interval
    p_value: float | None


@dataclass(frozen=True)
class Effect(Estimate):
    """A term's effect: twice its coefficient, with ranges coded −1 to 1.

    For three or more labels it is the highest level less the lowest, and for a mixture's
    ingredients it is Scheffé's coefficient.
    """

    term: list[str]
    """One factor, two that interact, or one twice for its square."""
    significant: bool
    """Whether it stands out from the noise, at a false discovery rate of 5%."""
    levels: list[Level] | None
    """Where a factor has three or more labels."""


@dataclass(frozen=True)
class LackOfFit:
    """The F test of the residuals against the differences between repeated points."""

    p_value: float
    pure_error_sd: float


class Effects:
    """A polynomial fitted to results. `sems` are NaN where unknown, and `blocks` None for none."""

    def __init__(
        self,
        space: Space,
        model: DesignModel,
        params: Sequence[Params],
        values: Floats,
        sems: Floats,
        blocks: Sequence[str | None],
    ) -> None:
        points = space.encode(params)
        self.polynomial = polynomial = Polynomial(
            space, model, points, max_columns=MAX_EFFECT_TERMS, analysed=params
        )
        self._points, self._matrix = points, polynomial.matrix(points)
        self.unvaried = [x for x in polynomial.factors if _is_unvaried(x, points) and not x.share]
        """The other effects hold at these factors' one value, and so are not aliased with them."""
        for term, columns in polynomial.terms.items():
            self._matrix[:, columns] *= set(term).isdisjoint(self.unvaried)
        self._unit = float(np.abs(values).max()) or 1.0
        self._sparse = np.ones(polynomial.width, dtype=bool)
        for term in [()] if not polynomial.mixture else [(each,) for each in polynomial.mixture]:
            self._sparse[polynomial.terms[term]] = False
        numbers = np.unique([each or "" for each in blocks], return_inverse=True)[1]
        sample = Sample(values / self._unit, np.ones(len(values)), numbers)
        self._sample = self._weighted(sample, sems / self._unit) if (sems > 0).any() else sample
        self.fit = LeastSquares(self._matrix, self._sample, self._sparse)
        self.aliases = polynomial.aliases(self.fit.null_space)
        """The terms that cannot be estimated, in groups. The intercept is the empty term."""

    @cached_property
    def terms(self) -> list[Effect]:
        """The effects that can be estimated, in the model's order."""
        significant = _discoveries(self._p_values)
        return [self._effect(term, term in significant) for term in self._p_values]

    @property
    def intercept(self) -> float | None:
        """The fitted value with every factor at the middle of its range."""
        has_one = not self.polynomial.mixture and self.fit.estimable[0]
        return self._unscaled(self.fit.coefficients[0]) if has_one else None

    @property
    def residual_sd(self) -> float | None:
        """The residuals' standard deviation, for a result of average weight."""
        return self._unscaled((self.fit.squares / self.fit.df) ** 0.5) if self.fit.df else None

    @cached_property
    def curvature(self) -> Estimate | None:
        """How far the centre points lie above the fit to the corners, if the trials have both."""
        if not (fit := self._curved_fit):
            return None
        last = np.eye(len(fit.coefficients))[-1]
        return Estimate(*self._contrast(fit, last), fit.p_value(last[None]))

    @property
    def is_curved(self) -> bool:
        """Whether the curvature is significant."""
        return self.curvature is not None and is_significant(self.curvature.p_value)

    @cached_property
    def lack_of_fit(self) -> LackOfFit | None:
        """The test, if some points were repeated and the residuals have room for more."""
        values, weights, blocks, _ = self._sample
        runs = np.column_stack([np.nan_to_num(self._points, nan=np.inf), blocks])
        groups = np.unique(runs, axis=0, return_inverse=True)[1].ravel()
        pure_df = len(groups) - int(groups.max()) - 1
        if not 0 < pure_df < self.fit.df:
            return None
        deviations = values - group_means(values[:, None], weights, groups)[groups, 0]
        pure, other_df = float(weights @ deviations**2), self.fit.df - pure_df
        ratio = max(self.fit.squares - pure, 0) / other_df / max(pure / pure_df, 1e-24)
        p_value = float(fdtrc(other_df, pure_df, ratio))
        return LackOfFit(p_value, self._unscaled((pure / pure_df) ** 0.5))

    @cached_property
    def confounded_with_blocks(self) -> list[Term]:
        """The terms that could be estimated if the trials were all in one block."""
        if not self.aliases or not self._sample.blocks.any():
            return []
        as_one = self._sample._replace(blocks=0 * self._sample.blocks)
        null_space = LeastSquares(self._matrix, as_one, self._sparse).null_space
        anyway = {term for group in self.polynomial.aliases(null_space) for term in group}
        return [term for group in self.aliases for term in group if term and term not in anyway]

    @cached_property
    def negligible(self) -> list[Factor]:
        """The factors that show no sign of an effect, where others show one and the fit is good."""
        fit, largest = self._tested_fit, [abs(x.effect) for x in self.terms if x.significant]
        if not largest or (fit.r2 or 0) < _GOOD_FIT:
            return []
        active = {each for group in self.aliases for term in group for each in term}
        for term, p_value in self._p_values.items():
            interval = self._effect(term, False, fit).interval
            if (p_value or 0) < _NO_SIGN or not interval or max(map(abs, interval)) > max(largest):
                active.update(term)
        return [x for x in self.polynomial.factors if x.is_free and x not in active]

    def _weighted(self, sample: Sample, sems: Floats) -> Sample:
        """Weigh results by 1/sem². An exact one counts as the most precise of the others, and one
        without an error has the noise of an unweighted fit."""
        sems = np.maximum(sems, max(sems[sems > 0].min(), 1e-6 * np.nanmax(sems)))
        if (unknown := np.isnan(sems)).any():
            plain = LeastSquares(self._matrix, sample, self._sparse)
            typical = (plain.squares / plain.df) ** 0.5 if plain.df else np.nanmean(sems)
            sems[unknown] = np.clip(typical, np.nanmin(sems), 1e6 * np.nanmin(sems))
        weights = (sems.min() / sems) ** 2
        known_sd = None if unknown.any() else float(sems.min() / weights.mean() ** 0.5)
        return sample._replace(weights=weights / weights.mean(), known_sd=known_sd)

    @cached_property
    def _curved_fit(self) -> LeastSquares | None:
        """The fit with one more term, which is 1 at the centre and 0 at the corners."""
        polynomial, points = self.polynomial, self._points
        is_centre = polynomial.is_at(points, polynomial.centre)
        if polynomial.mixture or not is_centre.any() or is_centre.all():
            return None
        curved = [each for each in polynomial.factors if each.can_curve]
        squares = np.hstack([each.coded(points[:, each.column]) for each in curved]) ** 2
        active = ~np.isnan(points[:, [each.column for each in curved]])
        inward = ((1 - squares) * active).sum(axis=1) / np.maximum(active.sum(axis=1), 1)
        if np.abs(inward[~is_centre]).mean() > _OFF_CORNERS:
            return None
        matrix, sparse = np.column_stack([self._matrix, inward]), np.append(self._sparse, False)
        fit = LeastSquares(matrix, self._sample, sparse)
        return fit if fit.estimable[-1] else None

    @property
    def _tested_fit(self) -> LeastSquares:
        """Curvature that the model lacks would count as noise, and so hide real effects."""
        return self._curved_fit if self._curved_fit and self.is_curved else self.fit

    @cached_property
    def _p_values(self) -> dict[Term, float | None]:
        """Whether each estimable term matters. Ingredients do if their coefficients differ."""
        fit, terms = self._tested_fit, self.polynomial.terms
        rows, aliased = np.eye(len(fit.coefficients)), {x for each in self.aliases for x in each}
        found = {x: fit.p_value(rows[own]) for x, own in terms.items() if x and x not in aliased}
        if ingredients := [(x,) for x in self.polynomial.mixture if (x,) in found]:
            differences = np.diff(rows[[terms[each].start for each in ingredients]], axis=0)
            found |= dict.fromkeys(ingredients, fit.p_value(differences) if len(differences) else 1)
        return found

    def _effect(self, term: Term, significant: bool, fit: LeastSquares | None = None) -> Effect:
        fit, columns = fit or self.fit, self.polynomial.terms[term]
        rows = np.eye(columns.stop - columns.start, len(fit.coefficients), columns.start)
        contrast, levels = rows[0] * (1 if all(each.share for each in term) else 2), None
        if len(rows) > 1:
            labelled = [each for each in term if not each.is_numeric]
            other = labelled[1].contrasts if labelled[1:] else np.eye(1)
            cells = np.kron(labelled[0].contrasts, other) @ rows
            labels = product(*(each.labels for each in labelled))
            pairs = zip(labels, cells, strict=True)
            levels = [Level(list(values), *self._contrast(fit, cell)) for values, cell in pairs]
            means = cells @ fit.coefficients
            contrast = cells[means.argmax()] - cells[means.argmin()]
        effect, interval = self._contrast(fit, contrast, len(rows))
        return Effect(effect, interval, fit.p_value(rows), names_of(term), significant, levels)

    def _contrast(self, fit: LeastSquares, row: Floats, among: int = 1) -> tuple[float, Interval]:
        ends = fit.interval(row, among)
        interval = ends and (self._unscaled(ends[0]), self._unscaled(ends[1]))
        return self._unscaled(row @ fit.coefficients), interval

    def _unscaled(self, number: float | Floats) -> float:
        return min(max(float(number) * self._unit, -LARGEST), LARGEST) + 0.0


def _is_unvaried(factor: Factor, points: Floats) -> bool:
    codes = points[:, factor.column]
    return len(np.unique(codes[~np.isnan(codes)])) < 2


def is_significant(p_value: float | None) -> bool:
    """Return whether one test, taken alone, rejects its null hypothesis."""
    return p_value is not None and p_value < _SIGNIFICANCE


def _discoveries(p_values: dict[Term, float | None]) -> set[Term]:
    """Return the terms that Benjamini and Hochberg's procedure (1995) finds."""
    ranked = sorted(((p, x) for x, p in p_values.items() if p is not None), key=lambda x: x[0])
    passed = [i for i, (p, _) in enumerate(ranked, 1) if p <= _SIGNIFICANCE * i / len(ranked)]
    return {term for _, term in ranked[: max(passed, default=0)]}
