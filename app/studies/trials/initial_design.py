"""Points that need no model: the space-filling sequence, then what is left of a finite space."""

from collections.abc import Iterable
from itertools import islice

from app.domain.base import Params
from app.domain.trials import point_key
from app.storage import trials
from app.storage.candidates import Candidate
from app.studies.context import StudyContext

# This many held points in a row suggest a space so full that walking it is the better way.
_MISSES = 64


def untried_points(study: StudyContext, count: int, chosen: set[str]) -> list[Candidate]:
    """Up to `count` points, apart from those in `chosen`, to which their keys are added."""
    row, searcher = study.row, study.compiled.searcher
    found: list[Candidate] = []
    misses = 0
    while len(found) < count and misses < _MISSES:
        indices = range(row.filling_index, row.filling_index + count - len(found))
        row.filling_index = indices.stop
        points = [searcher.design_point(row.seed, index) for index in indices]
        free = _free(study, points, chosen, len(indices))
        misses = 0 if free else misses + len(indices)
        found += free
    if len(found) < count and (remaining := searcher.remaining_points()) is not None:
        while len(found) < count and (points := list(islice(remaining, trials.BATCH))):
            found += _free(study, points, chosen, count - len(found))
    return found


def _free(
    study: StudyContext, points: Iterable[Params], chosen: set[str], most: int
) -> list[Candidate]:
    candidates = [Candidate(point, point_key(point)) for point in points]
    if study.compiled.noisy:
        return candidates[:most]
    distinct = {each.point_key: each for each in candidates if each.point_key not in chosen}
    claimed = trials.claimed(study.connection, study.key, distinct)
    free = [each for key, each in distinct.items() if key not in claimed][:most]
    chosen.update(each.point_key for each in free)
    return free
