"""Points that need no worker: the space-filling start, a grid, and the fallback.

They come from the space-filling sequence or a shuffled grid, then from what is left of a finite
space. A study with a catalogue draws from that instead.
"""

from collections.abc import Iterable, Iterator
from itertools import compress, islice

from app.domain.base import Params
from app.domain.conditions import inactive_under
from app.domain.errors import Invalid
from app.domain.trials import point_key
from app.search.arrays import generator
from app.search.designs.grid import GRID_RULE, shuffled_grid
from app.search.designs.space_filling import DESIGN_RULE, design_point, grid_points
from app.search.requests import Suggestion, allowed_space
from app.storage import catalogues, trials
from app.storage.candidates import Candidate
from app.studies.context import StudyContext
from app.studies.model.batch import Batch

# After so many refused points in a row, the space is so full that enumerating it is quicker.
_MISSES = 64


def grid_points_left(study: StudyContext, batch: Batch, count: int) -> list[Candidate]:
    """Return the next `count` points of the grid that no trial has, or as many as there are."""
    found: list[Candidate] = []
    while len(found) < count and (more := _gridded(study, batch, batch.step(count - len(found)))):
        found += more
    return [each._replace(rule=GRID_RULE) for each in found]


def _gridded(study: StudyContext, batch: Batch, count: int) -> list[Candidate]:
    """Go once around the grid at most, and so find the points that were handed back too."""
    row, space, is_plain = study.row, study.compiled.space, not batch.fixed
    if study.definition.catalogue:
        return untried_points(study, batch, count)
    if not (grid := shuffled_grid(allowed_space(space, batch.fixed), row.seed)):
        return untried_points(study, batch, count)
    # Only the whole grid has a cursor. A part of it is entered at random.
    start = int(generator(row.seed, row.counters.next_number).integers(grid.positions))
    found: list[Candidate] = []
    for positions, points in grid.chunks(row.model.design_index if is_plain else start):
        every = list(map(space.decode, points))
        new = _admit(study, batch, (Suggestion(x, GRID_RULE) for x in every), count - len(found))
        if new and is_plain:
            last = next(i for i, params in enumerate(every) if params is new[-1].params)
            row.model.design_index = int(positions[last]) + 1
        found += new
        if len(found) == count or batch.is_closed:
            break
    return found


def untried_points(study: StudyContext, batch: Batch, count: int) -> list[Candidate]:
    """Return up to `count` valid points, which have joined the batch."""
    if not count:
        return []
    start, rest = (_guessed, _drawn) if study.definition.catalogue else (_designed, _enumerated)
    found = start(study, batch, count)
    # Each round gives a point at most once, and a noisy study may have it again.
    while len(found) < count and (more := rest(study, batch, count - len(found))):
        found += more
    return found


def _designed(study: StudyContext, batch: Batch, count: int) -> list[Candidate]:
    model, space, seed = study.row.model, study.compiled.space, study.row.seed
    found: list[Candidate] = []
    misses = 0
    while len(found) < count and misses < _MISSES and not batch.is_closed:
        size, fixed = batch.step(count - len(found)), batch.fixed
        indices = range(model.design_index, model.design_index + size)
        model.design_index = indices.stop
        points = (design_point(study.definition, space, seed, i, fixed) for i in indices)
        admitted = _admit(study, batch, points, size)
        misses = 0 if admitted else misses + size
        found += admitted
    return found


def _enumerated(study: StudyContext, batch: Batch, count: int) -> list[Candidate]:
    chunks = trials.batches(grid_points(study.compiled.space, batch.fixed))
    return _first(study, batch, chunks, count)


def _guessed(study: StudyContext, batch: Batch, _: int) -> list[Candidate]:
    """Return the point with the guesses as the first trial, if the catalogue lists it."""
    definition, model = study.definition, study.row.model
    if model.design_index or not definition.guesses:
        return []
    model.design_index = 1
    inactive = inactive_under(definition.parameters, definition.guesses | batch.fixed)
    guesses = {name: x for name, x in definition.guesses.items() if name not in inactive}
    try:
        return _first(study, batch, _shuffled(study, guesses | batch.fixed), 1, "guess")
    except Invalid:  # the request's values and the guesses exclude each other
        return []


def _drawn(study: StudyContext, batch: Batch, count: int) -> list[Candidate]:
    return _first(study, batch, _shuffled(study, batch.fixed), batch.step(count))


def _shuffled(study: StudyContext, fixed: Params) -> Iterator[list[Params]]:
    """Yield chunks of the listed points that have those values and are valid today."""
    definition, space = study.definition, allowed_space(study.compiled.space, fixed)
    # A listed point may leave these out.
    optional = {x for x in definition.contexts if definition.parameters[x].when}
    optional.update(definition.open_contexts)
    having = {name: value for name, value in fixed.items() if name not in optional}
    start = point_key({"seed": study.row.seed, "trial": study.row.counters.next_number})
    for chunk in catalogues.shuffled(study.connection, study.key, start, having):
        rows = space.with_contexts(space.encode([each.params for each in chunk]))
        valid = compress(zip(chunk, rows, strict=True), space.can_suggest(rows))
        yield [{x: (fixed | each.params)[x] for x in space.decode(row)} for each, row in valid]


def _first(
    study: StudyContext,
    batch: Batch,
    chunks: Iterable[list[Params]],
    count: int,
    rule: str = DESIGN_RULE,
) -> list[Candidate]:
    """Return the first `count` points that the batch admits, reading no more than it must."""
    found: list[Candidate] = []
    for chunk in chunks:
        found += _admit(study, batch, (Suggestion(x, rule) for x in chunk), count - len(found))
        if len(found) == count or batch.is_closed:
            break
    return found


def _admit(
    study: StudyContext, batch: Batch, points: Iterable[Suggestion], most: int
) -> list[Candidate]:
    offered = [Candidate(params, point_key(params), rule) for params, rule in points]
    keys = {each.point_key for each in offered}
    claimed = set() if batch.may_repeat else trials.claimed(study.connection, study.key, keys)
    free = (each for each in offered if each.point_key not in claimed)
    return list(islice((x for x in free if batch.admit(x.params, x.point_key)), most))
