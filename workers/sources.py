"""The summaries of the studies that one learns from: read, or made where they are out of date."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress

from app.domain.errors import StudyNotFound
from app.search.models import OtherLayout
from app.search.transfer import Summary
from app.storage import stored_models
from app.storage.database import Database
from app.storage.rows import StudyRow
from app.storage.stored_models import SummaryVersion
from app.studies import sources
from app.studies.context import StudyContext, StudyRef
from app.studies.transactions import reading, writing
from workers.cache import Cache, CachedStudy

log = logging.getLogger("quantiler.worker")

_GROWTH = 1.2
_SLICE_SECONDS = 2.0


Summarized = tuple[StudyRef, SummaryVersion, str | None]
"""A source, how far it had come, and its new summary as JSON."""


def store_summary(source: StudyRef, version: SummaryVersion, summary: str | None) -> None:
    """Store a source's summary, for all studies that learn from it."""
    with suppress(StudyNotFound), writing(source, durable=False) as study:
        stored_models.save_summary(study.connection, study.key, version, summary)


class Sources:
    """One study's sources, for the length of a fit job."""

    def __init__(self, study: StudyContext, cache: Cache) -> None:
        self._cache = cache
        self._rows = sources.live(study.connection, study.row)
        self._versions: dict[int, SummaryVersion] = {}
        self._found: dict[int, Summary | None] = {}
        stored = stored_models.summary_versions(study.connection, [row.key for row in self._rows])
        for key, version in stored.items():
            with suppress(OtherLayout):  # another release stored it, and it is made again
                if (key, version) not in cache.summaries:
                    text = stored_models.find_summary(study.connection, key)
                    cache.summaries[key, version] = Summary.from_json(text) if text else None
                self._versions[key], self._found[key] = version, cache.summaries[key, version]

    @property
    def summaries(self) -> dict[str, Summary]:
        """By id, the summaries of the sources that have enough results."""
        return {row.id: summary for row in self._rows if (summary := self._found.get(row.key))}

    @property
    def are_complete(self) -> bool:
        """Whether every source has been summarised at least once."""
        return len(self._found) == len(self._rows)

    def summarize_stale(self, database: Database) -> Iterator[Summarized]:
        """Summarise as many as a slice of time allows, first those with no summary at all."""
        deadline = time.perf_counter() + _SLICE_SECONDS
        stale = [row for row in self._rows if _is_stale(row, self._versions.get(row.key))]
        for row in sorted(stale, key=lambda row: row.key in self._found):
            self._found.setdefault(row.key, None)
            with suppress(StudyNotFound):
                yield self._summarize(StudyRef(database, row.id))
            if time.perf_counter() > deadline:
                return

    def _summarize(self, ref: StudyRef) -> Summarized:
        with reading(ref) as source:
            loaded = CachedStudy.of(source)
            loaded.refresh(source)
        try:
            summary = loaded.optimizer.summary()
        except Exception:
            log.exception("a source could not be summarised", extra={"study": ref.text})
            summary = None  # it must not spoil those that learn from it
        version = SummaryVersion(source.row.model.history_version, source.row.counters.results)
        self._found[source.key] = self._cache.summaries[source.key, version] = summary
        return ref, version, summary.to_json() if summary else None


def _is_stale(source: StudyRow, summarized: SummaryVersion | None) -> bool:
    return (
        summarized is None
        or source.model.history_version != summarized.history_version
        or source.counters.results > _GROWTH * summarized.results
    )
