"""One study's turn: read what has changed, fit with no transaction open, publish."""

import logging
import time
from dataclasses import replace
from itertools import islice

from app.domain.errors import StudyNotFound
from app.domain.trials import point_key
from app.search.analysis import Analysis, describe
from app.search.bandits.arms import arm_points
from app.storage.candidates import Candidate
from app.storage.database import DatabaseDown
from app.studies.context import StudyContext
from app.studies.model import refits, schedule
from app.studies.model.refits import Claim, Described, Fitted
from app.studies.model.stored import predictions, stored_analysis
from app.studies.transactions import reading
from workers.histories import Histories
from workers.time_cap import time_cap

log = logging.getLogger("quantiler.worker")

# Up to here a description is quick enough to come before a list, which then has its predictions.
_DESCRIBE_FIRST_UP_TO = 2_000


def refit(claim: Claim, worker: str, histories: Histories, cap_seconds: float) -> Fitted | None:
    seen = None
    try:
        with reading(claim.ref) as study:
            seen = study.row
            turn = _Turn(study, histories, cap_seconds)
        described = turn.describe() if turn.describes else None
        fitted = turn.fit() if turn.fits else None
        refits.publish(claim, worker, seen, fitted, described)
        refits.keep_queries_quick(claim, seen)
    except StudyNotFound:
        refits.release(claim, worker)
        return None
    except Exception as error:
        if seen is None or isinstance(error, DatabaseDown):
            raise
        # Whatever is wrong with this study must not keep it at the head of the queue.
        message = _logged(error, seen.id)
        fitted = Fitted(error=message)
        refits.publish(claim, worker, seen, fitted, Described(error=message))
    return fitted


class _Turn:
    def __init__(self, study: StudyContext, histories: Histories, cap_seconds: float) -> None:
        row = self._row = study.row
        self._compiled, self._cap_seconds = study.compiled, cap_seconds
        self.fits = (
            not study.compiled.bandit and row.fit_due_at is not None and row.fit_due_at <= study.now
        )
        is_due = row.describe_due_at is not None and row.describe_due_at <= study.now
        self.describes = row.description_wanted or (is_due and self._has_time_to_describe(study))
        self._description = None if self.describes else stored_analysis(study)
        self._history, self._numbers = histories.current(study).history()

    def _has_time_to_describe(self, study: StudyContext) -> bool:
        if not self.fits:
            return True
        return study.row.results <= _DESCRIBE_FIRST_UP_TO and not refits.others_are_waiting(study)

    def fit(self) -> Fitted:
        started, length = time.perf_counter(), schedule.list_length(self._row)
        try:
            with time_cap(self._cap_seconds):
                proposals = self._compiled.searcher.propose(self._history, self._row.seed)
                points = list(islice(proposals, length))
                candidates = [Candidate(point, point_key(point)) for point in points]
                if self._description:
                    bands = predictions(self._description, self._compiled, points)
                    candidates = [
                        each._replace(prediction=band)
                        for each, band in zip(candidates, bands, strict=True)
                    ]
            fitted = Fitted(candidates, len(points) < length, len(self._numbers))
        except Exception as error:
            fitted = Fitted(error=_logged(error, self._row.id))
        return replace(fitted, seconds=time.perf_counter() - started)

    def describe(self) -> Described:
        started, compiled = time.perf_counter(), self._compiled
        try:
            with time_cap(self._cap_seconds):
                found = describe(
                    compiled.definition, compiled.searcher.space, self._history, self._row.seed
                )
                described = self._for_storage(found) if found else Described()
                self._description = found
        except Exception as error:
            described = Described(error=_logged(error, self._row.id))
        return replace(described, seconds=time.perf_counter() - started)

    def _for_storage(self, description: Analysis) -> Described:
        """The model knows trials by their rows in the history; readers need their numbers."""
        held, space = description.held_out, self._compiled.searcher.space
        findings = {
            "leaders": [
                {
                    "number": int(self._numbers[leader.row]),
                    "estimates": leader.estimates,
                    "intervals": leader.intervals,
                }
                for leader in description.leaders
            ],
            "held_out_numbers": self._numbers[held.rows].tolist(),
        }
        arms = [space.decode(point) for point in arm_points(space)] if self._compiled.bandit else []
        return Described(
            description.to_json(), findings, predictions(description, self._compiled, arms)
        )


def _logged(error: Exception, study_id: str) -> str:
    log.error("fit failed", exc_info=error, extra={"study": study_id})
    return f"{type(error).__name__}: {error}"[:1_000]
