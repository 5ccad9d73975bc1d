"""Points that need no model: the space-filling sequence, then what is left of a finite space.

A study with a catalogue draws from that instead.
"""

from collections.abc import Iterable
from itertools import islice

from app.domain.base import Params
from app.domain.trials import point_key
from app.storage import trials
from app.storage.candidates import Candidate
from app.studies.context import StudyContext
from app.studies.model.suggesters.batch import Batch
from app.studies.model.suggesters.drawing import draw

# This many held points in a row suggest a space so full that walking it is the better way.
_MISSES = 64


def untried_points(study: StudyContext, batch: Batch, count: int) -> list[Candidate]:
    """Up to `count` points that join the batch."""
    if not count:
        return []
    start, rest = (_guessed, _drawn) if study.definition.catalogue else (_designed, _walked)
    with study.unlocked():
        found = start(study, batch, count)
        # Each round gives a point at most once, and a noisy study may have it again.
        while len(found) < count and (more := rest(study, batch, count - len(found))):
            found += more
    return found


def _designed(study: StudyContext, batch: Batch, count: int) -> list[Candidate]:
    row, searcher = study.row, study.compiled.searcher
    found: list[Candidate] = []
    misses = 0
    while len(found) < count and misses < _MISSES:
        size, fixed = batch.step(count - len(found)), batch.fixed
        indices = range(row.filling_index, row.filling_index + size)
        row.filling_index = indices.stop
        free = _free(
            study, batch, (searcher.design_point(row.seed, i, fixed) for i in indices), size
        )
        misses = 0 if free else misses + size
        found += free
    return found


def _walked(study: StudyContext, batch: Batch, count: int) -> list[Candidate]:
    remaining = study.compiled.searcher.remaining_points(batch.fixed) or iter(())
    found: list[Candidate] = []
    while len(found) < count and (points := list(islice(remaining, trials.BATCH))):
        found += _free(study, batch, points, count - len(found))
    return found


def _guessed(study: StudyContext, batch: Batch, _: int) -> list[Candidate]:
    """The first trial has the guesses, if the catalogue lists such a point."""
    if study.row.filling_index or not study.definition.guesses:
        return []
    study.row.filling_index = 1
    return _drawn(study, batch, 1, study.definition.guesses | batch.fixed)


def _drawn(
    study: StudyContext, batch: Batch, count: int, fixed: Params | None = None
) -> list[Candidate]:
    size, repeats = batch.step(count), study.compiled.noisy
    points = draw(study, size, fixed or batch.fixed, batch.full_keys(), repeats=repeats)
    return _free(study, batch, points, size)


def _free(
    study: StudyContext, batch: Batch, points: Iterable[Params], most: int
) -> list[Candidate]:
    candidates = [Candidate(point, point_key(point)) for point in points]
    keys = {each.point_key for each in candidates}
    claimed = set() if study.compiled.noisy else trials.claimed(study.connection, study.key, keys)
    free = (
        x for x in candidates if x.point_key not in claimed and batch.admit(x.params, x.point_key)
    )
    return list(islice(free, most))
