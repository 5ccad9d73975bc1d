"""Where studies stand: progress, the best so far, and how the model is doing."""

from collections.abc import Mapping, Sequence

from app.domain.access import Grant
from app.domain.parameters import CategoricalParameter
from app.domain.trials import Source
from app.storage import samples, studies, work
from app.storage.database import Database
from app.studies.context import StudyContext, StudyRef
from app.studies.queries.best import best_now, best_numbers
from app.studies.queries.listing import list_studies
from app.studies.transactions import reading
from app.studies.views import Document, view_for

_STUDIES_PER_PAGE = 25
_RECENT_TRIALS = 50
_FRONT_SHOWN = 50
_RESULTS_SAMPLED = 20
_NOT_LISTED = ("parameters", "metrics", "constraints", "learn_from", "model")


def pulse(ref: StudyRef) -> Document:
    """Cheap enough to poll. While it stays the same, so does everything else about the study."""
    with reading(ref, even_held=True) as study:
        return _pulse(study)


def status(ref: StudyRef) -> Document:
    """Descriptors can run to megabytes, so only their names are given."""
    with reading(ref, snapshot=True) as study:
        row, connection = study.row, study.connection
        sources = samples.latest_sources(connection, study.key, _RECENT_TRIALS)
        suggested = [source for source in sources if source != Source.USER]
        with_curve = samples.latest_with_progress(connection, study.key, row.next_number)
        return {
            **view_for(study, ref.grant, descriptors=False),
            **_standing(study, _FRONT_SHOWN),
            "descriptors": {
                name: list(each.descriptors)
                for name, each in study.definition.parameters.items()
                if isinstance(each, CategoricalParameter) and each.descriptors
            },
            "pulse": _pulse(study),
            "has_curves": with_curve is not None,
            "recent": {"suggested": len(suggested), "fallbacks": suggested.count(Source.FALLBACK)},
        }


def summaries(
    database: Database,
    grant: Grant,
    search: str,
    tags: Sequence[str],
    deleted: bool,
    cursor: str | None,
) -> Document:
    """A page of studies, each with its best result."""
    limit = _STUDIES_PER_PAGE
    page = list_studies(
        database, grant, search=search, tags=tags, deleted=deleted, limit=limit, cursor=cursor
    )
    found = []
    with database.snapshot() as connection:
        for view in page["studies"]:
            if stored := studies.find(connection, view["id"], lock=False):
                listed = {name: x for name, x in view.items() if name not in _NOT_LISTED}
                found.append(listed | _standing(StudyContext(connection, *stored), 1))
    return page | {"studies": found}


def _pulse(study: StudyContext) -> Document:
    alive = work.any_worker_alive(study.connection)
    return {"updated_at": study.row.updated_at, "worker_alive": alive}


def _standing(study: StudyContext, front_shown: int) -> Document:
    best = best_now(study, front_shown)
    numbers = {*range(study.row.next_number)[-_RESULTS_SAMPLED:], *(x["number"] for x in best[:1])}
    results = [row.metrics or {} for row in samples.points(study.connection, study.key, numbers)]
    return {
        "outcomes": [
            {"name": name, "is_computed": _is_computed(name, results), **metric.model_dump()}
            for name, metric in study.definition.outcomes.items()
        ],
        "total": study.row.next_number,
        "budget_used": study.row.budget_used,
        "is_bandit": study.compiled.bandit is not None,
        "is_costed": study.definition.is_costed,
        "best": best,
        "best_count": len(best) if study.definition.single_goal else len(best_numbers(study)),
    }


def _is_computed(name: str, results: Sequence[Mapping[str, float]]) -> bool:
    """Whether most values have more digits than can be typed. One in ten has 15 all the same."""
    values = [each[name] for each in results if name in each]
    return 2 * sum(float(f"{x:.15g}") != x for x in values) > len(values)
