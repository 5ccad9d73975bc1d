"""A study's catalogue as the search takes it. A process reads each version once."""

import threading

import numpy as np
from cachetools import LRUCache

from app.search.arrays import Floats
from app.storage import catalogues
from app.studies.context import StudyContext

_CACHE_BYTES = 200 * 2**20

_loaded: LRUCache[tuple[int, str], tuple[int, Floats]] = LRUCache(
    _CACHE_BYTES, getsizeof=lambda entry: 4_096 + entry[1].nbytes
)
_loaded_lock = threading.Lock()


def encoded_catalogue(study: StudyContext) -> Floats | None:
    """The same array as long as the plan and the catalogue stand; None if the study keeps none."""
    if not study.definition.catalogue:
        return None
    row, space = study.row, study.compiled.searcher.space
    with _loaded_lock:
        if (entry := _loaded.get((row.key, row.id))) and entry[0] == row.search_version:
            return entry[1]
    batches = catalogues.in_batches(study.connection, study.key)
    parts = [space.encode([each.params for each in batch]) for batch in batches]
    points = np.vstack([space.encode([]), *parts])
    with _loaded_lock:
        _loaded[row.key, row.id] = row.search_version, points
    return points
