"""Studies' trials as arrays, kept between fits so that each reads only what has changed."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
from cachetools import LRUCache

from app.domain.trials import INFORMATIVE, PENDING, TrialState
from app.search.arrays import Floats
from app.search.data import Observations
from app.storage import trials
from app.studies.context import StudyContext

_CACHE_BYTES = 200 * 2**20
_STATES = list(TrialState)


class TrialArrays:
    """One row a trial, by number."""

    def __init__(self, study: StudyContext) -> None:
        self._space = study.compiled.searcher.space
        self._metrics = list(study.definition.outcomes)
        self._read_until: datetime | None = None
        self._points = np.empty((0, self._space.dimensions))
        self._facts = np.empty((0, 3 + 2 * len(self._metrics)))
        """The state (NaN if excluded), the last step, the cost, the metrics, and their misses."""
        self._suggested: dict[int, Floats] = {}

    @property
    def size_in_bytes(self) -> int:
        return 4_096 + self._points.nbytes + self._facts.nbytes

    def refresh(self, study: StudyContext) -> None:
        """Trials written after the study's row was read come in too, and again next time."""
        for batch in trials.lessons_since(study.connection, study.key, self._read_until):
            self._store(batch)
        self._read_until = study.row.updated_at

    def observations(self) -> Observations:
        def among(*wanted: TrialState) -> Any:
            return np.isin(self._facts[:, 0], [_STATES.index(state) for state in wanted])

        numbers = np.flatnonzero(among(*INFORMATIVE))
        facts = self._facts[numbers]
        failed = facts[:, 0] == _STATES.index(TrialState.FAILED)
        outcomes, misses = np.hsplit(np.where(failed[:, None], np.nan, facts[:, 3:]), 2)
        not_run = [self._suggested[number] for number in sorted(self._suggested)]
        return Observations(
            points=self._points[numbers],
            outcomes=outcomes,
            failed=failed,
            stopped=facts[:, 0] == _STATES.index(TrialState.STOPPED),
            steps=facts[:, 1],
            pending=self._points[among(*PENDING)],
            spent=np.vstack([self._points[:0], *not_run]),
            numbers=numbers,
            costs=facts[:, 2],
            misses=misses,
        )

    def _store(self, batch: Sequence[Any]) -> None:
        numbers = [trial.number for trial in batch]
        if (missing := max(numbers) + 1 - len(self._points)) > 0:
            room = ((0, missing + len(self._points) // 4), (0, 0))
            self._points = np.pad(self._points, room, constant_values=np.nan)
            self._facts = np.pad(self._facts, room, constant_values=np.nan)
        self._points[numbers] = self._space.encode([trial.params for trial in batch])
        # None becomes NaN.
        self._facts[numbers] = np.array([self._facts_of(trial) for trial in batch], dtype=float)
        for trial in batch:
            self._suggested.pop(trial.number, None)
            if trial.suggested_params and not trial.excluded:
                self._suggested[trial.number] = self._space.encode([trial.suggested_params])

    def _facts_of(self, trial: Any) -> list[float | None]:
        values = [*map((trial.metrics or {}).get, self._metrics)]
        # A band speaks of the point as it was suggested, and run to its end.
        is_test = trial.state == TrialState.COMPLETED and not trial.suggested_params
        bands = trial.prediction["metrics"] if is_test and trial.prediction else {}
        misses = [
            _misses(bands.get(name), x) for name, x in zip(self._metrics, values, strict=True)
        ]
        state = None if trial.excluded else _STATES.index(trial.state)
        return [state, trial.last_step, trial.cost, *values, *misses]


def _misses(band: dict[str, list[float]] | None, value: float | None) -> bool | None:
    if band is None or value is None:
        return None
    low, _, high = band["quantiles"]
    return not low <= value <= high


class Histories:
    def __init__(self) -> None:
        self._arrays: LRUCache[tuple[int, str, int], TrialArrays] = LRUCache(
            _CACHE_BYTES, getsizeof=lambda arrays: min(arrays.size_in_bytes, _CACHE_BYTES)
        )

    def current(self, study: StudyContext) -> TrialArrays:
        # An id can come back with a restored study, and a key with a restored database.
        which = study.key, study.row.id, study.row.search_version
        arrays = self._arrays.pop(which, None) or TrialArrays(study)
        arrays.refresh(study)
        self._arrays[which] = arrays
        return arrays
