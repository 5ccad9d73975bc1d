"""One study's turn, in a fit process: read what has changed, fit once, and use that model."""

import logging
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import cached_property
from time import perf_counter, sleep

import numpy as np

from app.domain.errors import StudyBusy, StudyNotFound
from app.domain.fit_statistics import Cause
from app.domain.trials import point_key
from app.search.analysis import analyze
from app.search.bandits.arms import arm_points
from app.search.data import Request
from app.storage.candidates import Candidate
from app.storage.database import DatabaseDown
from app.studies.context import StudyContext, StudyRef
from app.studies.model import claims, lists
from app.studies.model.encoded_catalogue import encoded_catalogue
from app.studies.model.lists import Order
from app.studies.model.outcomes import Analyzed, Failed, Fitted, NewPoints, Outcome, PutOff, Seen
from app.studies.model.stored import predictions
from app.studies.model.suggesters import suggester_of
from app.studies.transactions import reading
from workers.memory import Fit, Memory, Stream
from workers.sources import Sources

log = logging.getLogger("quantiler.worker")

SLICE_SECONDS = 0.5
"""How long a turn makes points, unless its fit took longer. Whoever needs more asks again."""


def take_turn(ref: StudyRef, memory: Memory, *, only_analysis: bool) -> Iterator[Outcome]:
    """Computes with no transaction open, and leaves it to the caller to publish."""
    in_analysis = only_analysis
    try:
        with reading(ref) as study:
            turn = _Turn(study, memory, only_analysis)
        yield from turn.sources.summarize_stale(ref.database)
        if not only_analysis:
            yield turn.make_lists()
        if in_analysis := turn.analyzes:
            yield turn.analyze()
    except (StudyNotFound, StudyBusy):
        yield PutOff()
    except DatabaseDown as error:
        log.warning("a fit cannot read the database", extra={"cause": error.cause})
        memory.clear()
        sleep(SLICE_SECONDS)  # the worker itself may still get through, and claim again at once
        yield PutOff()
    except Exception as error:
        # Whatever is wrong with this study must not keep it at the head of the queue.
        log.error("fit failed", exc_info=error, extra={"study": ref.text})
        cause = Cause.CRASH if isinstance(error, MemoryError) else Cause.ERROR
        yield Failed(cause, f"{type(error).__name__}: {error}"[:1_000], in_analysis)


class _Turn:
    def __init__(self, study: StudyContext, memory: Memory, only_analysis: bool) -> None:
        row = self._row = study.row
        self._compiled, self._memory = study.compiled, memory
        is_due = row.describe_due_at is not None and row.describe_due_at <= study.now
        self.analyzes = (
            only_analysis
            or row.description_wanted
            or (is_due and not claims.others_are_waiting(study))
        )
        makes_lists = not only_analysis and suggester_of(study).needs_worker
        self._orders = lists.due(study) if makes_lists else []
        self._catalogue = encoded_catalogue(study) if self._orders else None
        self._streams = {x.request.digest: memory.take_stream(row, x) for x in self._orders}
        self._left = {
            order.request.digest: lists.points_left(study, order)
            for order in self._orders
            if order.extends and not self._streams[order.request.digest]
        }
        self._observations = memory.histories.current(study).observations()
        self.sources = Sources(study, memory)

    @property
    def _seen(self) -> Seen:
        """A model that lacks a source counts as stale: it is waited for, and still served."""
        row = self._row
        return Seen(row.data_version - (not self.sources.are_complete), row.results)

    @cached_property
    def _fit(self) -> Fit:
        row, summaries = self._row, self.sources.summaries
        inputs = row.data_version, row.effort, [each.digest for each in summaries.values()]
        if (fit := self._memory.fits.get(row.key)) and fit.inputs == inputs:
            return fit
        started = perf_counter()
        model = self._compiled.searcher.fit(
            self._observations, row.seed, sources=list(summaries.values()), effort=row.effort
        )
        fit = self._memory.fits[row.key] = Fit(inputs, model, perf_counter() - started)
        return fit

    def make_lists(self) -> Fitted:
        is_last = not self.analyzes
        if not self._orders:
            return Fitted(self._seen, [], is_last)
        fit, started = self._fit, perf_counter()
        deadline = started + max(SLICE_SECONDS, fit.seconds)
        made: list[NewPoints] = []
        for order in self._orders:
            # The plain list is never left out, since it tells how far the model has come.
            if not made or not order.request.digest or perf_counter() < deadline:
                made.append(self._make(order, deadline))
        weights = dict(
            zip(self.sources.summaries, map(float, fit.model.source_weights), strict=True)
        )
        seconds = fit.seconds + perf_counter() - started
        return Fitted(self._seen, made, is_last, seconds, len(self._observations.points), weights)

    def _make(self, order: Order, deadline: float) -> NewPoints:
        digest, status = order.request.digest, order.status
        if not order.count:
            return NewPoints(digest, [], order.extends, True, status.list_next)
        stream = self._streams.pop(digest) or self._open(order)
        points, is_whole = [], True
        for point in stream.points:
            points.append(point)
            if len(points) == order.count or perf_counter() > deadline:
                is_whole = False
                version = status.model_version if order.extends else self._seen.data_version
                end = status.list_end + len(points)
                self._memory.keep_stream(self._row, digest, version, end, stream)
                break
        is_fitted = stream.model.is_fitted
        bands = predictions(stream.model, self._compiled, points) if is_fitted else None
        candidates = [
            Candidate(point, point_key(point), bands[index] if bands else None)
            for index, point in enumerate(points)
        ]
        return NewPoints(digest, candidates, order.extends, is_whole, status.list_next)

    def _open(self, order: Order) -> Stream:
        """Where another process made a list's first part, the rest keeps away from that."""
        asked, searcher, observations = order.request, self._compiled.searcher, self._observations
        fixed, same = asked.fixed, asked.same
        if left := self._left.get(asked.digest):
            pending = np.vstack([observations.pending, searcher.space.encode(left)])
            observations = replace(observations, pending=pending)
            fixed, same = fixed | {name: left[0][name] for name in same if name in left[0]}, ()
        request = Request(fixed, same, asked.count, asked.max_repeats, self._catalogue)
        return Stream(self._fit.model, searcher.suggest(self._fit.model, observations, request))

    def analyze(self) -> Analyzed:
        started, compiled = perf_counter(), self._compiled
        analysis = analyze(self._fit.model, self._observations)
        if analysis is None:
            return Analyzed(self._seen, perf_counter() - started)
        space = compiled.searcher.space
        arms = [space.decode(point) for point in arm_points(space)] if compiled.bandit else []
        text, bands = analysis.to_json(), predictions(analysis.model, compiled, arms)
        suspects = [asdict(each) for each in analysis.suspects]
        return Analyzed(self._seen, perf_counter() - started, text, suspects, bands)
