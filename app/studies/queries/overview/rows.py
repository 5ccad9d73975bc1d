"""Whole trials, for the pages' tables."""

from collections.abc import Sequence

from app.domain.limits import MAX_BATCH
from app.domain.trials import TrialState
from app.storage import samples, trial_pages, trials
from app.storage.trial_pages import Selection
from app.studies.context import StudyRef
from app.studies.queries.best import best_numbers
from app.studies.transactions import reading
from app.studies.views import Document, trial_views

_INCOMPLETE_SHOWN = 384


def numbered(ref: StudyRef, numbers: Sequence[int]) -> Document:
    """In the order asked for, each saying whether it is among the best."""
    with reading(ref, snapshot=True) as study:
        best = set(best_numbers(study))
        views = trial_views(trials.get_many(study.connection, study.key, numbers), study.compiled)
    return {"trials": [view | {"best": view["number"] in best} for view in views]}


def waiting(ref: StudyRef) -> Document:
    """The earliest of the trials that are running, and of those that still lack a metric."""
    with reading(ref, snapshot=True) as study:
        connection, running = study.connection, Selection((TrialState.RUNNING,))
        rows = trial_pages.page(connection, study.key, running, None, MAX_BATCH)
        incomplete = samples.incomplete_numbers(connection, study.key)
        rows += trials.get_many(connection, study.key, incomplete[:_INCOMPLETE_SHOWN])
        left_out = study.row.running + len(incomplete) - len(rows)
        return {"trials": trial_views(rows, study.compiled), "left_out": left_out}
