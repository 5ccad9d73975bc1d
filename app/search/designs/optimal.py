"""The runs that a D-optimal design still lacks, given the trials so far and a request."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain, count, islice

import numpy as np

from app.domain.base import Params
from app.domain.definition import StudyDefinition
from app.domain.limits import MAX_BATCH, MAX_EFFECT_TERMS, MAX_EFFECT_TRIALS
from app.search.arrays import Floats, generator, squared_distances
from app.search.designs.exchange import Design, Exchange
from app.search.designs.orthogonal import balanced_columns
from app.search.designs.regions import CatalogueRegion, Region, SpaceRegion
from app.search.designs.terms import Polynomial, decompose, valid_sample
from app.search.history import Observations
from app.search.requests import Request, Suggestion, allowed_space
from app.search.space import Space

OPTIMAL_RULE = "optimal_design"

_MAX_STARTS = 60
_RESTART_WORK = 4e9
"""No further start is begun after this much `Exchange.work`."""
_RESTARTED_SHARE = 0.3
_SHARED_VALUES_TRIED = 5

_Regions = list[tuple[Region, range]]


def optimal_design(
    definition: StudyDefinition,
    space: Space,
    seed: int,
    seen: Observations,
    request: Request,
    catalogue: Floats | None = None,
) -> list[Suggestion]:
    """Return `request.count` of the `request.design_runs` runs that are left, in random order.

    They have the request's values, and the others are planned beside them as if free of those.
    The list is empty if a catalogue has no valid point for them.
    """
    planner, options = _Planner(definition, space, seed, seen, request, catalogue), [request.fixed]
    if set(request.same) - set(request.fixed):
        options = planner.shared_values(planner.plan(request.fixed, effort=0.25).points) or options
    designs = [planner.plan(fixed, effort=1 / len(options)) for fixed in options]
    best = max(range(len(options)), key=lambda index: designs[index].score)
    points = designs[best].points[: request.count]
    if space.constraints and catalogue is None:
        points = np.array([_rounded(allowed_space(space, options[best]), x) for x in points])
    return [Suggestion(space.decode(x), OPTIMAL_RULE) for x in planner.rng.permutation(points)]


def _rounded(space: Space, point: Floats) -> Floats:
    """Return the run with few digits, as someone must weigh it out, if it can be valid so."""
    scale = space.scale
    columns = np.flatnonzero(~scale.is_finite & (scale.low < point) & (point < scale.high))
    sizes = np.where(scale.log, point, scale.high - scale.low)[columns]
    if not len(sizes) or abs(digits := 3 - math.floor(math.log10(sizes.min()))) > 12:
        return point
    # The rounding errors of a sum are made up for in the last digit of one of its parts.
    steps = np.vstack([each * np.eye(len(columns)) for each in (0, 1, -1, 2, -2)]) * 10.0**-digits
    options = np.tile(point, (len(steps), 1))
    with np.errstate(all="ignore"):
        options[:, columns] = np.round(point[columns] + steps, digits) + 0.0
    valid = space.can_suggest(options) & space.keeps_constraints(options)
    return np.asarray(options[valid.argmax()]) if valid.any() else point


class _Planner:
    """Plans the runs that are left, for one request."""

    def __init__(
        self,
        definition: StudyDefinition,
        space: Space,
        seed: int,
        seen: Observations,
        request: Request,
        catalogue: Floats | None,
    ) -> None:
        design = definition.initial_design
        assert design and design.model
        tried = np.vstack([seen.points[~seen.failed & ~seen.stopped], seen.pending])
        self._tried = tried[space.is_target_fidelity(tried)][-MAX_EFFECT_TRIALS:]
        self._model = Polynomial(space, design.model, self._tried, max_columns=MAX_EFFECT_TERMS)
        self._space, self._seed, self._request = self._model.space, seed, request
        self._catalogue, self._centres = catalogue, design.centres
        self.rng = generator(seed, len(seen.taken))
        # Settings can be run again, but a catalogue's points are used up.
        self._is_once = catalogue is not None and not definition.noisy
        self._avoided = set(space.keys(seen.taken if self._is_once else seen.points[seen.failed]))
        spare = len(self._tried) + request.design_runs - self._model.width
        self._is_blocked = request.is_block and spare > 1

    def shared_values(self, points: Floats) -> list[Params]:
        """Return the values of `same` that these runs have most often, with the fixed ones."""
        space, request, found = self._space, self._request, dict[str, Params]()
        counts: Counter[str] = Counter()
        for params in map(space.decode, points[: request.count if request.fixed else None]):
            shared = {name: params[name] for name in request.same if name in params}
            for name in set(request.same) - set(shared):  # the others must lack it too
                shared |= space.ancestry(name, params)
            found[key := repr(sorted(shared.items()))] = shared | request.fixed
            counts[key] += 1
        return [found[key] for key, _ in counts.most_common(_SHARED_VALUES_TRIED)]

    def plan(self, fixed: Params, effort: float) -> Design:
        """Return the best of several starts: the requested runs, the others, and centre points."""
        asked, total, free = self._request.count, self._request.design_runs, self._region({})
        own = self._region(fixed) if fixed else free
        if not own.size:
            return Design(self._tried[:0], (-np.inf, 0))
        centres = self._centre_points(free if total > asked else own)[: total - asked or asked]
        end = total - len(centres)
        regions = [(own, range(min(asked, end))), (free, range(asked, end))]
        if not (regions := [each for each in regions if each[1]]):
            return Design(centres, (0.0, 0))
        exchange = self._exchange(regions, centres, free)
        best = None
        for attempt, start in enumerate(islice(self._starts(regions, fixed), _MAX_STARTS)):
            if best and attempt > 2 and attempt % 2:  # iterated local search: perturb the best
                is_new = self.rng.random((len(start), 1)) < _RESTARTED_SHARE
                start = np.where(is_new, start, best.points)
            design = exchange.improved(start)
            best = design if best is None or design.score > best.score else best
            if exchange.is_orthogonal or exchange.work > effort * _RESTART_WORK:
                break
        assert best
        return best._replace(points=np.vstack([best.points, centres]))

    def _region(self, fixed: Params) -> Region:
        space = allowed_space(self._space, fixed)
        if self._catalogue is None:
            return SpaceRegion(space, self._model)
        return CatalogueRegion(space, self._model, self._catalogue)

    def _centre_points(self, region: Region) -> Floats:
        """Return the centre points that the design still lacks. Their labels are random."""
        middle, rng = self._model.centre, generator(self._seed)
        if not self._centres or np.isnan(middle).all():
            return self._tried[:0]
        drafts = region.random(1 if self._is_once else self._centres, rng)
        centres = region.nearest(np.where(np.isnan(middle), drafts, middle), rng)
        return centres[int(self._model.is_at(self._tried, centres[0]).sum()) :]

    def _exchange(self, regions: _Regions, centres: Floats, free: Region) -> Exchange:
        """Return the search for the runs, beside the earlier trials and the centre points."""
        model, request, tried = self._model, self._request, self._tried
        # A basis that is orthonormal on the region keeps XᵀX well conditioned in a narrow one.
        size = 8 * model.width + 256
        sample = [tried, free.random(size, generator(0))]
        sample += [valid_sample(self._space)[:size]] if self._catalogue is None else []
        basis = decompose(whole := model.matrix(np.vstack(sample)))[0] * np.sqrt(len(whole))
        # The earlier trials, the requested runs and the later ones each get a block's offset.
        sizes = len(tried), request.count, request.design_runs - request.count
        blocks = np.repeat([0, 1, 2], sizes) * self._is_blocked
        offsets = 1.0 * (blocks[:, None] == np.unique(blocks)[1:])
        is_new = np.zeros(len(blocks), dtype=bool)
        is_new[len(tried) : len(blocks) - len(centres)] = True
        given = np.hstack([model.matrix(np.vstack([tried, centres])) @ basis, offsets[~is_new]])
        return Exchange(
            matrix=lambda points: model.matrix(points) @ basis,
            offsets=offsets[is_new],
            given=given,
            regions=regions,
            keys=self._space.keys,
            avoided=self._avoided | set(self._space.keys(centres) if self._is_once else ()),
            is_distinct=self._is_once,
            rng=self.rng,
        )

    def _starts(self, regions: _Regions, fixed: Params) -> Iterator[Floats]:
        """Yield an orthogonal array that continues the trials, one that does not, then any runs."""
        earlier = self._tried[~self._model.is_at(self._tried, self._model.centre)]
        pasts = [earlier] * (0 < len(earlier) <= MAX_BATCH) + [earlier[:0]]
        arrays = (self._array(regions, fixed, past) for past in pasts)
        drawn = ([x.random(len(runs), self.rng) for x, runs in regions] for _ in count())
        return chain(arrays, map(np.vstack, drawn))

    def _array(self, regions: _Regions, fixed: Params, earlier: Floats) -> Floats:
        """Return the rows of a balanced array that the earlier trials do not stand for."""
        space, levels = self._space, self._model.levels()
        size = len(earlier) + sum(len(runs) for _, runs in regions)
        counts = [*map(len, levels.values()), *[2] * self._is_blocked]
        array = balanced_columns(counts, size, generator(self._seed))
        array = array[np.argsort(array[:, -1], kind="stable")]  # a block takes one level of it
        rows = np.tile(space.scale.low, (size, 1))
        for (column, codes), chosen in zip(levels.items(), array.T, strict=False):
            rows[:, column] = codes[chosen]
        units, is_left = space.to_unit(rows), np.ones(size, dtype=bool)
        distances = squared_distances(np.nan_to_num(space.to_unit(earlier)), units)
        for row in distances[np.argsort(distances.min(axis=1), kind="stable")]:
            is_left[np.where(is_left, row, np.inf).argmin()] = False
        gaps = np.nansum(np.abs(units - space.to_unit(space.encode([fixed]))), axis=1)
        rows = rows[is_left][np.argsort(gaps[is_left], kind="stable")]
        return np.vstack([region.nearest(rows[runs], self.rng) for region, runs in regions])
