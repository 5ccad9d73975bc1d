"""One job, in a fit process: read what has changed, fit once, and publish what that model gives.

Nothing is computed inside a transaction, so the process may be killed at any time.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from time import perf_counter, sleep

from app.domain.errors import StudyNotFound
from app.domain.fits import Cause, Failure
from app.domain.trials import point_key
from app.search.bandits.arms import arm_points
from app.search.models import Model
from app.search.requests import Request, Suggestion
from app.storage import jobs, statistics
from app.storage.candidates import Candidate
from app.storage.database import Database, DatabaseDown
from app.storage.rows import CandidateList
from app.studies.context import StudyContext, StudyRef
from app.studies.model import lists
from app.studies.model.batch import ListRequest
from app.studies.model.lists import NewCandidates, Refill
from app.studies.model.publishing import Analyzed, Fit, store_analysis, store_failure, store_fit
from app.studies.model.stored import predictions
from app.studies.transactions import reading, writing
from workers.cache import Cache, PausedList
from workers.claims import Claim, Outcome, Step
from workers.sources import Sources, store_summary

log = logging.getLogger("quantiler.worker")

SLICE_SECONDS = 0.5
"""How long a job makes points, unless its fit took longer. Whoever needs more asks again."""


def run_job(
    database: Database, claimed: Claim, cache: Cache, begin: Callable[[Step], object]
) -> Outcome:
    """Do the job and end its lease. It calls `begin` before each step."""
    job = _Job(database, claimed, cache, begin)
    try:
        if claimed.failure:
            log.error("fit failed", extra={"study": job.ref.text, "cause": claimed.failure.message})
        if failure := claimed.failure or job.attempt():
            job.publish(lambda study: store_failure(study, failure))
        return Outcome(job.fit_seconds, failure.cause if failure else None)
    except DatabaseDown as error:
        log.warning("a fit cannot use the database", extra={"cause": error.cause})
        cache.clear()
        begin(Step.STORE)
        sleep(SLICE_SECONDS)  # the worker itself may still get through, and claim again at once
    except StudyNotFound:
        begin(Step.STORE)
    with suppress(DatabaseDown), database.write(durable=False) as connection:
        jobs.release(connection, claimed.due.key, claimed.worker)  # the study stays due
    return Outcome()


class _Job:
    """The steps of a job."""

    def __init__(
        self, database: Database, claimed: Claim, cache: Cache, begin: Callable[[Step], object]
    ) -> None:
        self.ref = StudyRef(database, claimed.due.id)
        self.fit_seconds: float | None = None
        self._claimed, self._cache, self._begin = claimed, cache, begin
        self._step = Step.ANALYZE if claimed.due.is_analysis else Step.FIT

    def attempt(self) -> Failure | None:
        """Run the steps. Whatever is wrong with a study must not keep it first in the queue."""
        started = perf_counter()
        try:
            self._run()
        except (StudyNotFound, DatabaseDown, BrokenPipeError):
            raise  # the pipe breaks when the worker ends, which is no fault of the study
        except Exception as error:
            log.exception("fit failed", extra={"study": self.ref.text})
            cause = Cause.CRASH if isinstance(error, MemoryError) else Cause.ERROR
            message = f"{type(error).__name__}: {error}"[:1_000]
            return Failure(cause, message, self._step == Step.ANALYZE, perf_counter() - started)
        return None

    def publish(self, store: Callable[[StudyContext], None], is_last: bool = True) -> None:
        """Call `store` if the lease and the search still stand. The last call ends the lease."""
        self._begin(Step.STORE)
        with writing(self.ref, durable=False) as study:
            model, check = study.row.model, jobs.release if is_last else jobs.holds
            known = max(model.model_results, model.analysis_results)
            is_ours = check(study.connection, study.key, self._claimed.worker)
            if is_ours and model.search_version == self._claimed.due.search_version:
                store(study)
        seen = max(model.model_results, model.analysis_results)
        if seen.bit_length() > known.bit_length():
            with self.ref.database.read() as connection:
                statistics.follow_trials(connection, known, seen)

    def _run(self) -> None:
        self._begin(self._step)
        with reading(self.ref) as study:
            fits = self._step == Step.FIT
            analyzes = not fits or study.row.model.analysis_wanted or _may_analyze(study)
            sources = Sources(study, self._cache)
            fitter = _Fitter(study, self._cache, sources, makes_lists=fits)
        for summary in sources.summarize_stale(self.ref.database):
            self._begin(Step.STORE)
            store_summary(*summary)
            self._begin(self._step)
        # A model that lacks a source counts as stale: it is waited for, and still served.
        version = study.row.model.data_version - (not sources.are_complete)
        if fits:
            made, fit = fitter.make_lists(version)
            self.publish(lambda study: store_fit(study, version, made, fit), is_last=not analyzes)
            if fit:
                self.fit_seconds, count = fit.seconds, sum(len(x.candidates) for x in made)
                facts = {"results": fit.results, "seconds": fit.seconds, "candidates": count}
                log.debug("fitted", extra={"study": self.ref.text, **facts})
        if analyzes:
            self._step = Step.ANALYZE
            self._begin(self._step)
            analyzed = fitter.analyze()
            self.publish(lambda study: store_analysis(study, version, analyzed))


class _Fitter:
    """Fits a study, and makes candidates and an analysis. It reads all it needs on creation."""

    def __init__(
        self, study: StudyContext, cache: Cache, sources: Sources, *, makes_lists: bool
    ) -> None:
        self._row, self._compiled = study.row, study.compiled
        self._cache, self._sources = cache, sources
        self._refills = lists.refills(study, lists.in_demand(study)) if makes_lists else []
        self._paused = {x.listed.digest: self._take_paused(x) for x in self._refills}
        self._left = {
            each.listed.digest: [x.params for x in lists.left(study, each.listed)]
            for each in self._refills
            if each.extends and not self._paused[each.listed.digest]
        }
        self._study = cache.study(study)

    def make_lists(self, version: int) -> tuple[list[NewCandidates], Fit | None]:
        status = self._row.model
        if not self._refills and status.model_version >= status.data_version:
            return [], None
        model, started = self._fit(), perf_counter()
        deadline = started + max(SLICE_SECONDS, self._study.fit_seconds)
        made: list[NewCandidates] = []
        for refill in self._refills:
            # The default list is never left out, so other requests cannot starve it.
            if not made or refill.listed.is_default or perf_counter() < deadline:
                made.append(self._make(refill, model, version, deadline))
        weights = dict(zip(self._sources.summaries, map(float, model.source_weights), strict=True))
        seconds = self._study.fit_seconds + perf_counter() - started
        return made, Fit(seconds, len(self._study.optimizer.observations().points), weights)

    def analyze(self) -> Analyzed:
        started, compiled, seen = perf_counter(), self._compiled, self._row.counters.results
        self._fit()
        analysis = self._study.optimizer.analysis()
        if analysis is None:
            return Analyzed(seen, perf_counter() - started)
        arms = [*map(compiled.space.decode, arm_points(compiled.space))] if compiled.bandit else []
        text, predicted = analysis.to_json(), predictions(analysis.model, compiled, arms)
        suspects = [asdict(each) for each in analysis.suspects]
        return Analyzed(seen, perf_counter() - started, text, suspects, predicted)

    def _fit(self) -> Model:
        cached, started = self._study, perf_counter()
        cached.optimizer.sources = list(self._sources.summaries.values())
        if (model := cached.optimizer.model()) is not cached.model:
            cached.model, cached.fit_seconds = model, perf_counter() - started
        return model

    def _make(self, refill: Refill, model: Model, version: int, deadline: float) -> NewCandidates:
        listed = refill.listed
        if (asked := ListRequest(**listed.request)).is_design:
            runs = self._study.optimizer.design(asked.for_design(refill.size))
            return NewCandidates(refill, self._candidates(model, runs), is_complete=True)
        source = self._paused[listed.digest] or PausedList(model, self._suggestions(listed, asked))
        found: list[Suggestion] = []
        for suggestion in source.suggestions:
            found.append(suggestion)
            if len(found) == refill.size or perf_counter() > deadline:
                version = listed.model_version if refill.extends else version
                place = self._row.model.search_version, version, listed.end_rank + len(found)
                self._cache.paused[self._row.key, listed.digest] = place, source
                return NewCandidates(refill, self._candidates(source.model, found), False)
        return NewCandidates(refill, self._candidates(source.model, found), is_complete=True)

    def _candidates(self, model: Model, found: list[Suggestion]) -> list[Candidate]:
        points = [each.params for each in found]
        predicted = predictions(model, self._compiled, points) if model.is_fitted else None
        return [
            Candidate(params, point_key(params), rule, predicted[index] if predicted else None)
            for index, (params, rule) in enumerate(found)
        ]

    def _take_paused(self, refill: Refill) -> PausedList | None:
        """Return what continues the list exactly where it ends, if it is to be extended."""
        listed = refill.listed
        place, paused = self._cache.paused.pop((self._row.key, listed.digest), (None, None))
        end = self._row.model.search_version, listed.model_version, listed.end_rank
        return paused if refill.extends and place == end else None

    def _suggestions(self, listed: CandidateList, asked: ListRequest) -> Iterator[Suggestion]:
        """Start a list, or continue one that another process began, away from its points."""
        fixed, same, left = asked.fixed, asked.same, self._left.get(listed.digest, [])
        if left:
            fixed, same = fixed | {name: left[0][name] for name in same if name in left[0]}, ()
        request = Request(fixed, tuple(same), asked.count, asked.max_repeats)
        return self._study.optimizer.suggest(request, pending=left)


def _may_analyze(study: StudyContext) -> bool:
    """Whether the analysis is due, and no other study waits for a fit."""
    due_at = study.row.model.analysis_due_at
    if due_at is None or due_at > study.now:
        return False
    return all(x.is_analysis or x.due_at > x.now for x in jobs.next_up(study.connection))
