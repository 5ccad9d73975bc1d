"""Polynomial models of a space: its factors in coded units, their terms, and the model matrix."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np

from app.domain.base import Params, ParamValue
from app.domain.designs import DesignModel
from app.domain.errors import Invalid
from app.search.arrays import Bools, Floats, generator
from app.search.designs.space_filling import latin_hypercube
from app.search.requests import allowed_space
from app.search.space import Space
from app.search.space.axes import RETIRED, Axis
from app.search.space.constraints import merged

_SAMPLE_SIZE = 4_096
_RANK_TOLERANCE = 1e-9
_NEAR = 0.02


@dataclass(frozen=True, eq=False)
class Factor:
    """A parameter as columns of a model matrix, which are 0 where it is inactive."""

    name: str
    column: int
    axis: Axis
    levels: Floats
    """The codes of its lowest and highest number, or of each of its labels."""
    labels: list[ParamValue]
    """The values that those stand for."""
    is_numeric: bool
    share: float = 0.0
    """For an ingredient of the mixture: the share of the whole that one unit of it makes."""

    @property
    def is_free(self) -> bool:
        """Whether the search chooses it. One that was fixed has other values in earlier trials."""
        return self.axis.size != 1

    @property
    def can_curve(self) -> bool:
        """Whether it can take a value between its ends."""
        return self.is_numeric and (self.axis.size or math.inf) > 2

    @property
    def contrasts(self) -> Floats:
        """A row for each level. They sum to zero, and with two levels the first is −1."""
        return np.vstack([-np.ones(len(self.levels) - 1), np.eye(len(self.levels) - 1)])

    def coded(self, codes: Floats) -> Floats:
        """Return a row for each code: a share, a number on the scale −1 to 1, or contrasts."""
        if not self.is_numeric:
            return np.asarray((codes[:, None] == self.levels) @ self.contrasts)
        if self.share:
            return np.nan_to_num(self.axis.numbers(codes) * self.share)[:, None]
        low, high = self._scaled(self.levels) / 2
        coded = (self._scaled(codes) / 2 - low) / (high - low) * 2 - 1
        return np.nan_to_num(np.clip(coded, -1e6, 1e6))[:, None]

    def middle(self) -> float:
        """Return the code that is nearest to the middle of a numeric factor's range."""
        if self.axis.listed:
            numbers = self.axis.numbers(np.arange(self.axis.size or 0, dtype=float))
            return float(np.abs(numbers - numbers.min() / 2 - numbers.max() / 2).argmin())
        low, high = self.axis.low, self.axis.high
        middle = math.sqrt(low) * math.sqrt(high) if self.axis.log else low / 2 + high / 2
        # A person sets it, so it gets no more digits than tell it from its neighbours.
        digits = 3 - math.floor(math.log10(middle - low)) if middle > low else 0
        return float(self.axis.snap(np.array(round(middle, digits))))

    def _scaled(self, codes: Floats) -> Floats:
        return self.axis.scaled(self.axis.numbers(codes))


Term = tuple[Factor, ...]
"""The factors that it multiplies: none for the intercept, and one twice for a square."""


class Polynomial:
    """The terms of a linear, interactions or quadratic model.

    A mixture takes Scheffé's form (1958), with no intercept and no squares of its ingredients.
    Beyond a linear model they interact with the other factors too (Kowalski, Cornell and Vining
    2000). There, shares are centred and the last is left out, so that each other factor keeps a
    main effect, which is that in the average blend.
    """

    def __init__(
        self,
        space: Space,
        model: DesignModel,
        tried: Floats,
        *,
        max_columns: int,
        analysed: Sequence[Params] = (),
    ) -> None:
        """Raises `Invalid` if the model is too large.

        `tried` may hold values that the space no longer has. To analyse them, give them as
        `analysed` too: labels that were never tried are then left out.
        """
        self.space = target_space(space)
        self.factors = _factors(space, tried, analysed)
        self.mixture = [each for each in self.factors if each.share]
        self.terms: dict[Term, slice] = {}
        """Each term's columns in the model matrix."""
        self.width = 0
        for term in self._terms(model):
            start = self.width
            self.width += math.prod(len(each.levels) - 1 for each in term)
            self.terms[term] = slice(start, self.width)
            if self.width > max_columns:
                raise Invalid(
                    f"the {model} model of these {len(self.factors)} factors has more than "
                    f"{max_columns} terms, which is the limit. A factor of n labels counts n − 1 "
                    "times. Screen with a linear model first, or fix some factors"
                )

    def matrix(self, points: Floats) -> Floats:
        """Return the model matrix, with a row for each point."""
        coded = {each: each.coded(points[:, each.column]).T for each in self.factors}
        centred = coded | {each: coded[each] - mean for each, mean in self._average_blend.items()}
        columns = np.ones((self.width, len(points)))
        for term, own in self.terms.items():
            parts = [(centred if _is_crossed(term) else coded)[each] for each in term]
            if len(parts) == 2:
                columns[own] = np.concatenate(parts[0][:, None] * parts[1])
            elif parts:
                columns[own] = parts[0]
        return columns.T

    @cached_property
    def _average_blend(self) -> dict[Factor, float]:
        """Each ingredient's mean share in the valid points."""
        return {x: x.coded(valid_sample(self.space)[:, x.column]).mean() for x in self.mixture}

    def levels(self, *, with_middles: bool = False) -> dict[int, Floats]:
        """Return, by column, the codes that a design gives each free factor."""
        levels = {}
        for each in (x for x in self.factors if x.is_free):
            has_middle = each.can_curve and (with_middles or (each, each) in self.terms)
            codes = np.insert(each.levels, 1, each.middle()) if has_middle else each.levels
            levels[each.column] = codes[each.axis.contains(codes)]
        return levels

    @cached_property
    def centre(self) -> Floats:
        """The middle of each factor that has one, and NaN for the other parameters."""
        middles = {each.column: each.middle() for each in self.factors if each.can_curve}
        return np.array([middles.get(i, np.nan) for i in range(self.space.dimensions)])

    def is_at(self, points: Floats, centre: Floats) -> Bools:
        """Return which points are near a centre point, in the factors that have a middle."""
        curved = ~np.isnan(self.centre)
        gaps = (self.space.to_unit(points) - self.space.to_unit(centre[None]))[:, curved]
        return np.asarray(curved.any() & ~(np.abs(gaps) > _NEAR).any(axis=1))

    def aliases(self, null_space: Floats) -> list[list[Term]]:
        """Return the terms that cannot be estimated, in groups that cannot be told apart."""
        starts = [columns.start for columns in self.terms.values()]
        linked = np.abs(null_space.T @ null_space) > 1e-7
        linked = np.logical_or.reduceat(np.logical_or.reduceat(linked, starts), starts, axis=1)
        groups = merged(set(np.flatnonzero(row).tolist()) for row in linked if row.any())
        terms = list(self.terms)
        return [[terms[i] for i in group] for group in sorted(map(sorted, groups))]

    def _terms(self, model: DesignModel) -> Iterator[Term]:
        free = [each for each in self.factors if each.is_free]
        always = [x for x in self.mixture if x.is_free and not self.space.parameters[x.name].when]
        if not self.mixture:
            yield ()
        yield from ((each,) for each in self.factors)
        if model != "linear":
            for pair in combinations(free, 2):
                is_left_out = _is_crossed(pair) and any(each in pair for each in always[-1:])
                if not is_left_out and self._can_interact(*pair):
                    yield pair
        if model == "quadratic":
            yield from ((each, each) for each in free if each.can_curve and not each.share)

    def _can_interact(self, one: Factor, other: Factor) -> bool:
        """A conditional factor's main effect is already its interaction with its parents."""
        space = self.space
        if not (space.parameters[one.name].when or space.parameters[other.name].when):
            return True
        if one.column in space.lineage(other.column) or other.column in space.lineage(one.column):
            return False
        return not np.isnan(valid_sample(space)[:, [one.column, other.column]]).any(axis=1).all()


def _is_crossed(term: Term) -> bool:
    """Whether it multiplies an ingredient by another kind of factor."""
    return len({bool(each.share) for each in term}) > 1


def names_of(term: Term) -> list[str]:
    """Return the names of a term's factors."""
    return [each.name for each in term]


def label_of(names: Sequence[str]) -> str:
    """Return a term as it is written in a sentence."""
    return f"{names[0]}²" if len(set(names)) < len(names) else " × ".join(names)


def target_space(space: Space) -> Space:
    """Return the part of the space at the target fidelity, which is what designs are about."""
    fidelity = {name: each.highest for name, each in space.parameters.items() if each.fidelity}
    return allowed_space(space, fidelity)


@lru_cache(maxsize=8)
def valid_sample(space: Space) -> Floats:
    """Return a sample of the space that is large enough to show which terms can be estimated."""
    rng = generator(0)
    inside = space.spread(latin_hypercube(_SAMPLE_SIZE, space.dimensions, rng), rng)
    # A level may be valid only while other parameters are at a bound.
    ends = rng.choice([0, 0.5, 1], (_SAMPLE_SIZE // 16, space.dimensions))
    edges, valid = space.repair(space.scale.from_unit(ends), rng)
    return np.vstack([inside, edges[valid]])


def decompose(matrix: Floats) -> tuple[Floats, Floats]:
    """Return W, which makes `matrix @ W` orthonormal, and the rows that span the null space.

    The rank is W's width. The null space is that of the columns scaled to one length, so that a
    column can be estimated exactly where it is zero.
    """
    lengths = np.linalg.norm(matrix, axis=0)
    lengths[lengths <= _RANK_TOLERANCE * lengths.max(initial=0)] = np.inf
    padded = np.vstack([matrix / lengths, np.zeros(matrix.shape[1])])
    _, values, directions = np.linalg.svd(np.linalg.qr(padded, mode="r"))
    rank = int((values > _RANK_TOLERANCE).sum())
    return (directions[:rank] / lengths).T / values[:rank], directions[rank:]


def _factors(space: Space, tried: Floats, analysed: Sequence[Params]) -> list[Factor]:
    """Return the parameters that vary, in the space or among the tried points."""
    found: dict[int, Factor] = {}
    for column, (name, parameter) in enumerate(space.parameters.items()):
        axis, codes = space.axes[column], tried[:, column]
        if parameter.fidelity:
            continue
        if parameter.when and np.isnan(valid_sample(target_space(space))[:, column]).all():
            continue
        own = np.arange(axis.size or 0) if axis.listed else [axis.low, axis.high]
        seen = np.unique(codes[~np.isnan(codes)])
        if is_numeric := parameter.is_numeric and not axis.categorical:
            levels = np.union1d(own, seen if axis.size == 1 else [])
            levels = np.delete(levels[np.argsort(axis.numbers(levels))], slice(1, -1))
        else:
            levels = seen if analysed and len(seen) > 1 else np.union1d(seen, own)
        # The axis cannot name a label that is no longer listed.
        run = {code: x[name] for code, x in zip(codes, analysed, strict=False) if name in x}
        labels = {code: run.get(code, axis.decode(code)) for code in levels.tolist()}
        if len(order := _in_order(labels)) > 1:
            values = [labels[code] for code in order]
            found[column] = Factor(name, column, axis, np.array(order), values, is_numeric)
    return _with_mixtures(space, found)


def _in_order(labels: dict[float, ParamValue]) -> list[float]:
    """Order numbers and booleans from low to high, and other labels as they are listed."""
    numbers = {code: x for code, x in labels.items() if isinstance(x, int | float)}
    if len(numbers) == len(labels):
        return sorted(numbers, key=numbers.__getitem__)
    return sorted(labels, key=lambda code: code <= RETIRED)


def _with_mixtures(space: Space, factors: dict[int, Factor]) -> list[Factor]:
    """Mark the ingredients of one mixture. Of any other, drop the last as a slack variable."""
    has_mixture = False
    for shares in space.mixtures:
        members = [factors[i] for i in shares if i in factors]
        if not members or not all(each.is_numeric for each in members):
            continue
        is_conditional = all(space.parameters[each.name].when for each in members)
        if has_mixture or is_conditional or len(members) == 1:
            del factors[members[-1].column]
            continue
        has_mixture = True
        factors |= {each.column: replace(each, share=shares[each.column]) for each in members}
    return list(factors.values())
