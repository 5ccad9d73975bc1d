"""What a fit process keeps from turn to turn. All of it can be made again."""

from collections.abc import Iterator
from typing import NamedTuple

from cachetools import LRUCache

from app.domain.base import Params
from app.search.models.bundle import Model
from app.search.transfer import Summary
from app.storage.rows import StudyRow
from app.storage.summaries import Extent
from app.studies.model.lists import Order
from workers.histories import Histories


class Fit(NamedTuple):
    inputs: object
    model: Model
    seconds: float


class Stream(NamedTuple):
    """A list in the making, paused between two points."""

    model: Model
    points: Iterator[Params]


class Memory:
    def __init__(self) -> None:
        self.histories = Histories()
        self.fits: LRUCache[int, Fit] = LRUCache(8)
        self.summaries: LRUCache[tuple[int, Extent], Summary | None] = LRUCache(256)
        self._streams: LRUCache[tuple[int, str], tuple[object, Stream]] = LRUCache(4)

    def keep_stream(
        self, study: StudyRow, digest: str, model_version: int, list_end: int, stream: Stream
    ) -> None:
        self._streams[study.key, digest] = (study.search_version, model_version, list_end), stream

    def take_stream(self, study: StudyRow, order: Order) -> Stream | None:
        """That which goes on where the list ends, if the order is to extend it."""
        place, stream = self._streams.pop((study.key, order.request.digest), (None, None))
        fits = place == (study.search_version, order.status.model_version, order.status.list_end)
        return stream if fits and order.extends else None

    def clear(self) -> None:
        """After an outage: the database may have been restored to an earlier time."""
        self.histories = Histories()
        for cache in (self.fits, self.summaries, self._streams):
            cache.clear()
