"""Points as rows of floats: one column a parameter, NaN where it is inactive."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np

from app.domain.base import Params, ParamValue
from app.domain.conditions import inactive_under, parents_first
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, brief
from app.domain.parameters import Parameter, tolerance_of
from app.search.arrays import Bools, Floats, generator
from app.search.space.axes import RETIRED, Axis, axis_of
from app.search.space.conditions import Condition, activating, with_ancestors
from app.search.space.constraints import Constraint, ConstraintSet
from app.search.space.enumeration import OverBudget, valid_points
from app.search.space.expressions import Recorded, Sum
from app.search.space.parser import parse_constraints
from app.search.space.sampling import ConstrainedSampler

LOW_FIDELITY = 0.04
"""The share of the way up from the lowest fidelity at which cheap trials are run."""


class Space:
    """The points that may be suggested.

    Raises `Invalid` for a constraint that cannot be parsed. Threads may share one.
    """

    def __init__(
        self,
        parameters: Mapping[str, Parameter],
        constraints: Sequence[str] = (),
        fixed: Params | None = None,
        required: Collection[str] = (),
        *,
        has_catalogue: bool = False,
    ) -> None:
        """`fixed` values hold wherever their parameters are active, which `required` ones are."""
        self._has_catalogue = has_catalogue
        self.parameters, self.constraints, self.fixed = parameters, constraints, fixed or {}
        self.names, self.dimensions = list(parameters), len(parameters)
        self.axes = [axis_of(parameter) for parameter in parameters.values()]
        for name, value in self.fixed.items():
            axis = self.axes[column := self.names.index(name)]
            self.axes[column] = axis.pinned(axis.encode(value))
        self._required = [self.names.index(name) for name in required]
        self.categorical: Bools = np.array([axis.categorical for axis in self.axes])
        self._conditions = conditions = {
            self.names.index(name): Condition(name, parameters)
            for name in parents_first(parameters)
            if parameters[name].when
        }
        self._contexts = np.array([each.context for each in parameters.values()])
        texts = [*constraints, *activating(required, parameters)]
        # Contexts and a catalogue's points are measured, so they need not be exact.
        measured = set(np.flatnonzero(self._contexts | has_catalogue).tolist())
        parsed = [
            Constraint(text, each, conditions, is_measured=each.columns <= measured)
            for text, each in zip(texts, parse_constraints(texts, parameters), strict=True)
        ]
        self._system = ConstraintSet(dict(enumerate(self.axes)), conditions, parsed)
        self.scale = self._system.scale
        """The valid codes of all the columns."""

    @cached_property
    def _samplers(self) -> list[ConstrainedSampler]:
        return [ConstrainedSampler(part) for part in self._system.independent_parts()]

    def fixing(self, fixed: Params, required: Collection[str]) -> "Space":
        """Return the part of the space with these values, or raise `Invalid` if it is empty."""
        required = {*required, *(self.names[column] for column in self._required)}
        space = Space(
            self.parameters,
            self.constraints,
            self.fixed | fixed,
            sorted(required),
            has_catalogue=self._has_catalogue,
        )
        space.check()
        return space

    def lineage(self, column: int) -> set[int]:
        """Return the column, and those that decide whether it is active."""
        return with_ancestors([column], self._conditions)

    @cached_property
    def equalities(self) -> list[Sum]:
        """The sums that the constraints require to be 0."""
        return [x.gap for x in self._system.clauses(required_only=True) if x.relation == "=="]

    @cached_property
    def mixtures(self) -> list[dict[int, float]]:
        """For each sum that must equal a total: by column, the share that one unit makes of it."""
        return [x for each in self._system.clauses(required_only=True) if (x := each.shares())]

    def ancestry(self, name: str, params: Params) -> Params:
        """Return those of the values that decide whether that parameter is active."""
        above = sorted(self.lineage(self.index(name)))
        return {self.names[i]: params[self.names[i]] for i in above if self.names[i] in params}

    def deactivate(self, drafts: Floats) -> Floats:
        """Return the points with NaN for each parameter whose `when` does not hold."""
        return self._system.deactivate(drafts)

    def with_contexts(self, points: Floats) -> Floats:
        """Return the points with the fixed value for each active context that they leave out."""
        missing = self._missing(points) & self._contexts & np.isin(self.names, list(self.fixed))
        return np.where(missing, self.scale.low, points) if missing.any() else points

    def check(self) -> None:
        """Raise `Invalid` unless a valid point is found. After that, sampling cannot fail."""
        for sampler in self._samplers:
            sampler.check()
        if self.fidelity and self.constraints and not self.fixed:
            name = self.names[self.fidelity[0]]
            try:
                self.fixing({name: (highest := self.parameters[name].highest)}, ())
            except Invalid:
                raise Invalid(
                    f"constraints: no valid point has the highest value of {brief(name)}, "
                    f"{brief(highest)}, so no trial could be the result; lower it, or loosen them"
                ) from None

    def index(self, name: str) -> int:
        """Return the parameter's column."""
        return self.names.index(name)

    def axis(self, name: str) -> Axis:
        """Return the parameter's axis."""
        return self.axes[self.index(name)]

    def encode(
        self, many: Sequence[Mapping[str, ParamValue]], columns: Iterable[int] | None = None
    ) -> Floats:
        """Return a row for each point, valid or not. Outside any given `columns` it has NaN."""
        points = np.full((len(many), self.dimensions), np.nan)
        for column in range(self.dimensions) if columns is None else columns:
            name, axis = self.names[column], self.axes[column]
            points[:, column] = [axis.encode(p[name]) if name in p else np.nan for p in many]
        return points + 0.0

    def decode(self, point: Floats) -> Params:
        """Return the active parameters' values in one row."""
        columns = zip(self.names, self.axes, point.tolist(), strict=True)
        return {name: axis.decode(code) for name, axis, code in columns if not math.isnan(code)}

    def keys(self, points: Floats) -> list[bytes]:
        """Return a key for each point, equal exactly for equal points."""
        rows = np.ascontiguousarray(np.where(np.isnan(points), np.inf, points + 0.0))
        return rows.view(f"V{8 * self.dimensions}").ravel().tolist()

    def distinct(self, points: Floats, *without: set[bytes]) -> Floats:
        """Return each point's first row, in order, but for those with the keys `without`."""
        keys = self.keys(points)
        # Filled backwards, the dictionary keeps each key's first row.
        first = dict(zip(reversed(keys), range(len(keys) - 1, -1, -1), strict=True))
        for known in without:
            for key in known.intersection(first):
                del first[key]
        return points[sorted(first.values())]

    @cached_property
    def fidelity(self) -> tuple[int, float] | None:
        """The fidelity's column and the code of its target, if there is one."""
        for column, parameter in enumerate(self.parameters.values()):
            if parameter.fidelity:
                return column, self.axes[column].encode(parameter.highest)
        return None

    def at_target_fidelity(self, points: Floats) -> Floats:
        """Return the points at the highest fidelity, valid there or not."""
        return self._at_fidelity(points, self.fidelity[1]) if self.fidelity else points

    def at_low_fidelity(self, points: Floats) -> Floats:
        """Return the points at `LOW_FIDELITY`, valid there or not."""
        if not self.fidelity:
            return points
        axis = self.axes[self.fidelity[0]]
        level = LOW_FIDELITY if self.fidelity[1] >= axis.high else 1 - LOW_FIDELITY
        return self._at_fidelity(points, float(axis.from_unit(np.array(level))))

    def _at_fidelity(self, points: Floats, code: float) -> Floats:
        assert self.fidelity
        points = points.copy()
        points[:, self.fidelity[0]] = code
        return self._system.deactivate(points) if self.depends_on_fidelity else points

    @cached_property
    def depends_on_fidelity(self) -> bool:
        """Whether some parameter's `when` names the fidelity."""
        parents = {parent for each in self._conditions.values() for parent in each.parents}
        return bool(self.fidelity and self.fidelity[0] in parents)

    def is_target_fidelity(self, points: Floats) -> Bools:
        """Return whether each point has the highest fidelity, as all do in a space with none."""
        if not self.fidelity:
            return np.ones(len(points), dtype=bool)
        return points[:, self.fidelity[0]] == self.fidelity[1]

    @cached_property
    def tolerances(self) -> dict[int, float]:
        """The tolerance of each column that has one."""
        return {i: x for i, x in enumerate(map(tolerance_of, self.parameters.values())) if x}

    def perturbed(self, points: Floats, count: int = 16) -> Floats:
        """Return `count` copies of the points as production would run them, along a new first axis.

        Each parameter's errors are evenly spread within its tolerance, and the same for all points.
        `count` is even, as errors come in opposite pairs. With no tolerance there is one copy.
        """
        copies = np.tile(points, (count if self.tolerances else 1, 1, 1))
        errors = _even_errors(count, len(self.tolerances))
        for (i, tolerance), shares in zip(self.tolerances.items(), errors, strict=True):
            copies[:, :, i] = self.axes[i].offset(points[:, i], tolerance * shares[:, None])
        return copies

    def to_unit(self, points: Floats) -> Floats:
        """Return each column scaled so that its range is 0 to 1; inactive ones stay NaN."""
        return self.scale.to_unit(points)

    def allows(self, points: Floats) -> Bools:
        """Return whether each recorded point is within the ranges, lists and constraints, and has
        the fixed values. It may be off a step, or miss a constraint by a weighing error."""
        is_inactive = np.isnan(points)
        inside = np.asarray((self.scale.contains(points) | is_inactive).all(axis=1))
        inside &= ~is_inactive[:, self._required].any(axis=1)
        if self._system.constraints:
            inside[inside] = ~self.breaks_constraints(points[inside])
        return inside

    def can_suggest(self, points: Floats) -> Bools:
        """Return whether each listed point is allowed, is on the steps, and has no inactive
        parameter. A context may be off its steps, or left out."""
        present = ~np.isnan(points)
        off_step = present & ~np.isclose(self.scale.snap(points), points, rtol=1e-15, atol=0)
        inactive = present & np.isnan(self._system.deactivate(points))
        wrong = inactive | ((off_step | self._missing(points)) & ~self._contexts)
        return np.asarray(~wrong.any(axis=1) & self.allows(points))

    def keeps_constraints(self, points: Floats) -> Bools:
        """Return whether each point keeps the constraints exactly, as a new suggestion must."""
        return self._system.allows(points)

    def broken_constraints(self, many: Sequence[Params]) -> list[list[str]]:
        """Return the texts of the constraints that each recorded point breaks.

        Values that are no longer listed are judged as they were run.
        """
        points = self.encode(many, self.constrained)
        broken = self._broken(points, lambda row, column: many[row][self.names[column]])
        found: list[list[str]] = [[] for _ in many]
        for row, index in np.argwhere(broken).tolist():
            found[row].append(self._system.constraints[index].text)
        return found

    def breaks_constraints(self, points: Floats) -> Bools:
        """Return whether each encoded, recorded point breaks a constraint."""
        broken = self._broken(points, lambda row, i: self.axes[i].decode(points[row, i]))
        return np.asarray(broken.any(axis=1))

    def _broken(self, points: Floats, value_at: Callable[[int, int], ParamValue]) -> Bools:
        """A constraint that names a missing value, such as an open context, holds for now."""
        broken = self._system.broken(points, Recorded(self._system.columns(points), value_at))
        return broken & ~self._system.naming(self._missing(points))

    def _missing(self, points: Floats) -> Bools:
        """Return where a parameter is active and has no value."""
        missing, columns = np.isnan(points), self._system.columns(points)
        for column, condition in self._conditions.items():
            missing[:, column] &= condition.holds(columns)
        return missing

    @cached_property
    def constrained(self) -> set[int]:
        """The columns on which some constraint depends."""
        named = (column for each in self._system.constraints for column in each.columns)
        return with_ancestors(named, self._conditions)

    def project(self, points: Floats, rng: np.random.Generator) -> Floats:
        """Return the valid points at or near these. Rows with none near are dropped."""
        return self.mutate(points, np.zeros(len(points)), np.zeros(points.shape, dtype=bool), rng)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Return `count` valid points, close to uniform; they may repeat."""
        return self.spread(rng.random((count, self.dimensions)), rng)

    def spread(self, unit: Floats, rng: np.random.Generator) -> Floats:
        """Return a valid point for each row of a uniform design, keeping its spread."""
        drafts = self.scale.from_unit(np.asfortranarray(unit))
        for sampler in self._samplers if len(unit) else ():
            drafts[:, sampler.columns] = sampler.draw(unit[:, sampler.columns], rng)
        return self._system.deactivate(drafts)

    def mutate(
        self, points: Floats, scales: Floats, changed: Bools, rng: np.random.Generator
    ) -> Floats:
        """Return valid neighbours, at most one a row, that differ where `changed` is set.

        Ordered columns take a normal step of that row's scale, as a share of the valid range, and
        at least one place on a grid. Categoricals are drawn afresh, as are values that become
        active or are unlisted. Other columns move only as far as the constraints require.
        """
        extents = np.ones(self.dimensions)
        for sampler in self._samplers:
            extents[sampler.columns] = sampler.extents
        # In column order, NumPy loops over the many points and not over the few parameters.
        points, changed = np.asfortranarray(points), np.asfortranarray(changed)
        drafts, is_moved = self.scale.snap(points), changed & ~self.categorical
        is_drawn = np.isnan(points) | (self.scale.listed & (points <= RETIRED))
        if is_moved.any():
            steps = rng.standard_normal(points.T.shape).T * scales[:, None] * extents
            drafts = np.where(is_moved, self.scale.shift(drafts, steps), drafts)
        if (is_drawn := is_drawn | (changed & self.categorical)).any():
            drafts = np.where(is_drawn, self.scale.from_unit(rng.random(points.T.shape).T), drafts)
        repaired, valid = self.repair(drafts, rng)
        return repaired[valid]

    def repair(self, drafts: Floats, rng: np.random.Generator) -> tuple[Floats, Bools]:
        """Return a point near each draft, and whether it is valid.

        A draft has a value in range for every parameter, active or not. It is overwritten.
        """
        valid = np.ones(len(drafts), dtype=bool)
        for sampler in self._samplers:
            part = np.ix_(valid, np.array(sampler.columns, dtype=int))
            drafts[part], valid[valid] = sampler.repair(drafts[part], rng)
        return self._system.deactivate(drafts), valid

    @cached_property
    def grid_size(self) -> int | None:
        """An upper bound on the number of valid points; None if there are infinitely many."""
        inactive = inactive_under(self.parameters, self.fixed)
        sizes = [
            axis.size
            for name, axis in zip(self.names, self.axes, strict=True)
            if name not in inactive
        ]
        return None if None in sizes else math.prod(size or 1 for size in sizes)

    def enumerate(self) -> Iterator[Floats]:
        """Yield every valid point of a finite space once, in chunks, in a fixed order.

        Raises `Invalid` rather than search on and on where constraints hide the next point.
        """
        assert self.grid_size is not None
        budget = 1e9 if self._system.constraints else math.inf
        try:
            yield from valid_points(self._system, budget=budget, per_chunk=True)
        except OverBudget:
            raise Invalid(
                "constraints: the valid points are too rare in this grid to be listed; "
                "narrow the ranges or loosen a constraint"
            ) from None


def space_of(definition: StudyDefinition) -> Space:
    """Return a study's search space."""
    return Space(definition.parameters, definition.constraints, has_catalogue=definition.catalogue)


@lru_cache(64)
def _even_errors(count: int, rows: int) -> Floats:
    """Return a symmetric Latin hypercube on −1 to 1, whose rows are nearly uncorrelated."""
    rng, half = generator(count), np.tile(np.arange(1, count, 2) / count, (256, 1))
    chosen = np.empty((0, count // 2))
    for _ in range(rows):
        options = rng.permuted(half, axis=1) * rng.choice([-1, 1], half.shape)
        chosen = np.vstack([chosen, options[((options @ chosen.T) ** 2).sum(axis=1).argmin()]])
    return np.hstack([chosen, -chosen])
