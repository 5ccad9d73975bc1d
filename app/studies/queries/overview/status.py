"""Where studies stand: progress, the best so far, and how the model is doing."""

from app.domain.access import Grant
from app.domain.trials import Source
from app.storage import samples, studies, trials, work
from app.storage.database import Database
from app.studies.context import StudyContext, StudyRef
from app.studies.queries.best import best_now
from app.studies.queries.listing import list_studies
from app.studies.queries.overview.sample import evenly
from app.studies.transactions import reading
from app.studies.views import Document, study_view, trial_view

_STUDIES_PER_PAGE = 25
_RECENT_TRIALS = 50
_FRONT_SHOWN = 50
_LISTED = ("id", "name", "state", "counts", "max_trials", "updated_at", "deleted_at")


def pulse(ref: StudyRef) -> Document:
    """Cheap enough to poll. While it stays the same, so does everything else about the study."""
    with reading(ref) as study:
        return _pulse(study)


def status(ref: StudyRef) -> Document:
    with reading(ref, snapshot=True) as study:
        row, connection = study.row, study.connection
        sources = samples.latest_sources(connection, study.key, _RECENT_TRIALS)
        suggested = [source for source in sources if source != Source.USER]
        with_curve = samples.latest_with_progress(connection, study.key, row.next_number)
        return {
            **study_view(row, study.compiled),
            **_standing(study),
            "pulse": _pulse(study),
            "is_bandit": study.compiled.bandit is not None,
            "has_curves": with_curve is not None,
            "recent": {"suggested": len(suggested), "fallbacks": suggested.count(Source.FALLBACK)},
        }


def summaries(
    database: Database, grant: Grant, search: str, deleted: bool, cursor: str | None
) -> Document:
    """A page of studies, each with its best result."""
    page = list_studies(
        database, grant, search=search, deleted=deleted, limit=_STUDIES_PER_PAGE, cursor=cursor
    )
    found = []
    with database.snapshot() as connection:
        for view in page["studies"]:
            if stored := studies.find(connection, view["id"], lock=False):
                standing = _standing(StudyContext(connection, *stored), front_shown=1)
                found.append({name: view[name] for name in _LISTED} | standing)
    return page | {"studies": found}


def leading_trials(study: StudyContext, limit: int) -> tuple[list[Document], int]:
    """The best trial, or up to `limit` of the Pareto front, and how many there are in all."""
    if study.definition.single_goal or study.compiled.noisy:
        best = best_now(study)
        return best[:limit], len(best)
    front = samples.front_numbers(study.connection, study.key)
    shown = trials.get_many(study.connection, study.key, evenly(front, limit))
    return [trial_view(trial) for trial in shown], len(front)


def _pulse(study: StudyContext) -> Document:
    alive = work.any_worker_alive(study.connection)
    return {"updated_at": study.row.updated_at, "worker_alive": alive}


def _standing(study: StudyContext, front_shown: int = _FRONT_SHOWN) -> Document:
    best, best_count = leading_trials(study, front_shown)
    outcomes = study.definition.outcomes.items()
    return {
        "outcomes": [{"name": name, **metric.model_dump()} for name, metric in outcomes],
        "total": study.row.next_number,
        "budget_used": study.row.budget_used,
        "best": best,
        "best_count": best_count,
    }
