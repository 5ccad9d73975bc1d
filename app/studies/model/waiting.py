"""Waiting for a worker, without holding a connection or a thread.

An operation that wants a fresher model returns `Wait`. Its caller sleeps until the study's count
of publications has risen, then runs it again with the same `WaitBudget`.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from app.storage import jobs
from app.studies.context import StudyContext

DEFAULT_WAIT_SECONDS = 5.0
_DESIGN_WAIT_SECONDS = 30.0
JUST_FITTED_SECONDS = 0.25


class Wait(NamedTuple):
    """Asks the caller to try again once the study has had more publications than these."""

    study_key: int
    publications: int
    at_most: float = math.inf
    """The seconds after which to try again in any case."""


@dataclass
class WaitBudget:
    """How long one request may wait, and for what. It lasts through the request's attempts."""

    asked: float | None = None
    """The seconds that the caller named; None leaves it to the server."""
    has_concurrent_writes: bool = False
    """Whether other requests were writing to the study when this one arrived."""
    expects_worker: bool = False
    """Whether this server's own worker is still starting, and so has no heartbeat yet."""
    is_spent: bool = False
    default_seconds: float = DEFAULT_WAIT_SECONDS
    data_version: int | None = None
    """The data that the request found on arrival, which is all that it waits for."""

    @property
    def seconds(self) -> float:
        """The longest that the request waits in all."""
        return self.default_seconds if self.asked is None else self.asked

    def is_ahead_of(self, study: StudyContext, model_version: int) -> bool:
        """Whether the request found data that a model of this version has not seen."""
        if self.data_version is None:
            self.data_version = study.row.model.data_version
        return self.data_version > model_version

    def wait(self, study: StudyContext) -> Wait | None:
        """Return a `Wait`, or None if the time is up or no worker is there to wait for."""
        if self.is_spent or not self.seconds or not self._has_worker(study):
            return None
        return Wait(study.key, study.row.model.publications)

    def wait_for_design(self, study: StudyContext) -> Wait | None:
        """Return a `Wait` until the time is up, as no other points can stand in for a design.

        It does so at least once, so that the request reaches the worker.
        """
        is_short = self.asked is None and self.default_seconds < _DESIGN_WAIT_SECONDS
        if is_short and self._has_worker(study):
            self.default_seconds, self.is_spent = _DESIGN_WAIT_SECONDS, False
        return None if self.is_spent else Wait(study.key, study.row.model.publications)

    def _has_worker(self, study: StudyContext) -> bool:
        is_sure = self.expects_worker or has_just_fitted(study)
        return is_sure or jobs.any_worker_alive(study.connection)


def has_just_fitted(study: StudyContext) -> bool:
    """Whether a fit ended a moment ago, which shows that a worker is alive and keeps up."""
    fitted_at = study.row.model.fitted_at
    return fitted_at is not None and fitted_at > study.after(-JUST_FITTED_SECONDS)
