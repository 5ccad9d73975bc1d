"""Studies' trials as arrays, kept between fits so that each reads only what has changed."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
from cachetools import LRUCache

from app.domain.trials import INFORMATIVE, PENDING, TrialState
from app.search.arrays import Floats, Ints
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
        self._facts = np.empty((0, 3 + len(self._metrics)))
        """State, excluded, last step, then the declared metrics."""
        self._suggested: dict[int, Floats] = {}

    @property
    def size_in_bytes(self) -> int:
        return 4_096 + self._points.nbytes + self._facts.nbytes

    def refresh(self, study: StudyContext) -> None:
        """Trials written after the study's row was read come in too, and again next time."""
        for batch in trials.changed_since(study.connection, study.key, self._read_until):
            self._store(batch)
        self._read_until = study.row.updated_at

    def history(self) -> tuple[Observations, Ints]:
        """The history, and the trial number of each of its rows."""
        states, excluded = self._facts[:, 0], self._facts[:, 1] == 1

        def among(*wanted: TrialState) -> Any:
            return np.isin(states, [_STATES.index(state) for state in wanted])

        ended = among(*INFORMATIVE)
        numbers = np.flatnonzero(ended & ~excluded)
        failed = among(TrialState.FAILED)[numbers]
        not_run = [self._suggested[number] for number in sorted(self._suggested)]
        history = Observations(
            points=self._points[numbers],
            outcomes=np.where(failed[:, None], np.nan, self._facts[numbers, 3:]),
            failed=failed,
            stopped=among(TrialState.STOPPED)[numbers],
            steps=self._facts[numbers, 2],
            pending=self._points[among(*PENDING)],
            spent=np.vstack([self._points[ended & excluded], *not_run]),
        )
        return history, numbers

    def _store(self, batch: Sequence[Any]) -> None:
        numbers = [trial.number for trial in batch]
        if (missing := max(numbers) + 1 - len(self._points)) > 0:
            room = ((0, missing + len(self._points) // 4), (0, 0))
            self._points = np.pad(self._points, room, constant_values=np.nan)
            self._facts = np.pad(self._facts, room, constant_values=np.nan)
        self._points[numbers] = self._space.encode([trial.params for trial in batch])
        facts = [
            [_STATES.index(state), excluded, last_step, *map((metrics or {}).get, self._metrics)]
            for _, state, excluded, _, _, metrics, last_step in batch
        ]
        self._facts[numbers] = np.array(facts, dtype=float)  # None becomes NaN
        for trial in batch:
            if trial.suggested_params:
                self._suggested[trial.number] = self._space.encode([trial.suggested_params])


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

    def clear(self) -> None:
        """After an outage: the database may have been restored to an earlier time."""
        self._arrays.clear()
