"""The summaries of the studies that one learns from: read, or made where they are out of date."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress

from app.domain.errors import StudyBusy, StudyNotFound
from app.search.models.codec import OtherLayout
from app.search.transfer import Summary, summarize
from app.storage import summaries
from app.storage.database import Database
from app.storage.rows import StudyRow
from app.storage.summaries import Extent
from app.studies import sources
from app.studies.context import StudyContext, StudyRef
from app.studies.model.outcomes import Summarized
from app.studies.transactions import reading
from workers.histories import TrialArrays
from workers.memory import Memory

log = logging.getLogger("quantiler.worker")

_GROWTH = 1.2
_SLICE_SECONDS = 2.0


class Sources:
    def __init__(self, study: StudyContext, memory: Memory) -> None:
        self._memory = memory
        self._rows = sources.live(study.connection, study.row)
        keys = [row.key for row in self._rows]
        extents = summaries.extents(study.connection, keys) if keys else {}
        self._extents: dict[int, Extent] = {}
        self._found: dict[int, Summary | None] = {}
        for key, extent in extents.items():
            with suppress(OtherLayout):  # another release stored it, and it is made again
                if (key, extent) not in memory.summaries:
                    text = summaries.find(study.connection, key)
                    memory.summaries[key, extent] = Summary.from_json(text) if text else None
                self._extents[key], self._found[key] = extent, memory.summaries[key, extent]

    @property
    def summaries(self) -> dict[str, Summary]:
        """By id, of those that have something to teach."""
        return {row.id: summary for row in self._rows if (summary := self._found.get(row.key))}

    @property
    def are_complete(self) -> bool:
        return len(self._found) == len(self._rows)

    def summarize_stale(self, database: Database) -> Iterator[Summarized]:
        """As many as a slice of time allows, first those that have no summary at all."""
        deadline = time.perf_counter() + _SLICE_SECONDS
        stale = [row for row in self._rows if _is_stale(row, self._extents.get(row.key))]
        for row in sorted(stale, key=lambda row: row.key in self._found):
            self._found.setdefault(row.key, None)
            with suppress(StudyNotFound, StudyBusy):
                yield self._summarize(StudyRef(database, row.id))
            if time.perf_counter() > deadline:
                return

    def _summarize(self, ref: StudyRef) -> Summarized:
        with reading(ref) as source:
            compiled, arrays = source.compiled, TrialArrays(source)
            arrays.refresh(source)
        try:
            summary = summarize(compiled.definition, compiled.searcher.space, arrays.observations())
        except Exception:
            log.exception("a source could not be summarised", extra={"study": ref.text})
            summary = None  # it must not spoil those that learn from it
        extent = Extent(source.row.data_version, source.row.results)
        self._found[source.key] = self._memory.summaries[source.key, extent] = summary
        return Summarized(ref.text, extent, summary.to_json() if summary else None)


def _is_stale(source: StudyRow, summarized: Extent | None) -> bool:
    if summarized is None:
        return True
    # The version rises by one with each new result, so any more than that was a correction.
    new_results = source.results - summarized.results
    is_corrected = source.data_version - summarized.data_version != new_results
    return is_corrected or source.results > _GROWTH * summarized.results
