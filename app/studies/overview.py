"""Where studies stand, for the dashboard's lists and tables. Nothing here calls for a fit."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from app.domain.access import Grant
from app.domain.errors import Forbidden
from app.domain.limits import MAX_BATCH
from app.domain.parameters import CategoricalParameter
from app.domain.trials import Source, TrialState
from app.storage import figures, jobs, samples, studies, trial_pages
from app.storage.database import Database
from app.storage.trial_pages import Selection
from app.studies import sources
from app.studies.confirmation import comparison_of
from app.studies.context import StudyContext, StudyRef
from app.studies.model.stored import stored_analysis
from app.studies.queries.best import find_best
from app.studies.queries.listing import list_studies
from app.studies.queries.predictions import reading_model
from app.studies.transactions import reading
from app.studies.views import Document, TrialViewer, view_for

_STUDIES_PER_PAGE = 25
_RECENT_TRIALS = 50
_FRONT_SHOWN = 50
_RESULTS_SAMPLED = 20
_NOT_LISTED = ("parameters", "metrics", "constraints", "learn_from", "model")
_INCOMPLETE_SHOWN = 384
_LATEST_PREDICTIONS = 200

_FAILURES_GROUPED = 500
_NUMBERS_SHOWN = 12
_HEADLINE_LENGTH = 200
_SEARCHED = 1_000
# What differs from trial to trial: paths, addresses, and numbers other than exit codes.
_VARIABLE_PARTS = re.compile(
    r"(?:(?<![\w/])/|\b[a-z]:\\)[\w./\\-]+"
    r"|\b0x[0-9a-f]+|\b(?=[a-f-]*\d)[0-9a-f-]{8,}\b"
    r"|(?P<code>\b(?:code|status|signal|errno) -?\d+)"
    r"|\d+(?:[.,:]\d+)*(?:e[-+]?\d+)?(?: ?(?:[kmgt]i?b|bytes)\b)?",
    re.IGNORECASE,
)
# Every library words this one in its own way, and often far down a long message.
_OUT_OF_MEMORY = re.compile(
    r"\bout[ _-]?of[ _-]?memory|OutOfMemory|MemoryError|bad_alloc"
    r"|\boom(?:[ _-]?kill\w*)?\b(?![\w./-]*\.\w)"
    r"|(?:unable to|cannot|can't|failed to) allocate (?:memory|[\d.]+ ?(?:[kmgt]i?b|bytes))",
    re.IGNORECASE,
)


def pulse(ref: StudyRef) -> Document:
    """Return a value that is cheap to poll, and changes whenever the study does."""
    with reading(ref) as study:
        return _pulse(study, ref.grant)


def status(ref: StudyRef) -> Document:
    """Return the study with its best trials. Of descriptors, which are large, only the names."""
    with reading(ref, snapshot=True) as study:
        row, connection = study.row, study.connection
        latest = samples.latest_sources(connection, study.key, _RECENT_TRIALS)
        suggested = [source for source in latest if source != Source.USER]
        since = row.counters.next_number - MAX_BATCH
        return {
            **view_for(study, ref.grant, descriptors=False),
            **_progress(study, ref.grant, _FRONT_SHOWN),
            "descriptors": {
                name: list(each.descriptors)
                for name, each in study.definition.parameters.items()
                if isinstance(each, CategoricalParameter) and each.descriptors
            },
            "pulse": _pulse(study, ref.grant),
            "latest_block": samples.latest_block(connection, study.key, since),
            "comparison": comparison_of(study),
            "has_curves": bool(figures.latest_with_progress(connection, study.key, 1)),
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
    """Return a page of studies, each with its best result."""
    limit = _STUDIES_PER_PAGE
    page = list_studies(
        database, grant, search=search, tags=tags, deleted=deleted, limit=limit, cursor=cursor
    )
    found = []
    with database.snapshot() as connection:
        for view in page["studies"]:
            if stored := studies.find(connection, view["id"], lock=False):
                listed = {name: x for name, x in view.items() if name not in _NOT_LISTED}
                found.append(listed | _progress(StudyContext(connection, *stored), grant, 1))
    return page | {"studies": found}


def _pulse(study: StudyContext, grant: Grant) -> Document:
    return {
        "updated_at": study.row.updated_at,
        "worker_alive": jobs.any_worker_alive(study.connection),
        # Sharing a source changes this, but not the study.
        "model_forbidden": _model_refusal(study, grant),
    }


def _model_refusal(study: StudyContext, grant: Grant) -> str | None:
    try:
        sources.check_model_access(study, grant)
    except Forbidden as refusal:
        return refusal.detail
    return None


def _progress(study: StudyContext, grant: Grant, front_shown: int) -> Document:
    best = find_best(study, grant)
    shown = list(best.trials)[:front_shown]
    numbers = {*range(study.row.counters.next_number)[-_RESULTS_SAMPLED:], *shown[:1]}
    results = [row.metrics or {} for row in figures.points(study.connection, study.key, numbers)]
    return {
        "outcomes": [
            {"name": name, "is_computed": _is_computed(name, results), **metric.model_dump()}
            for name, metric in study.definition.outcomes.items()
        ],
        "total": study.row.counters.next_number,
        "budget_used": study.row.counters.budget_used,
        "is_bandit": study.compiled.bandit is not None,
        "is_costed": study.definition.is_costed,
        "best": best.views(study, grant, shown),
        "best_count": len(best.trials),
        "best_summary": best.summary,
        "within_noise": best.within_noise,
        "best_warnings": best.warnings,
        "best_fidelity": best.fidelity,
    }


def _is_computed(name: str, results: Sequence[Mapping[str, float]]) -> bool:
    """Whether most values have more digits than can be typed. One in ten has 15 all the same."""
    values = [each[name] for each in results if name in each]
    return 2 * sum(float(f"{x:.15g}") != x for x in values) > len(values)


def numbered(ref: StudyRef, numbers: Sequence[int]) -> Document:
    """Return these trials in that order, each saying whether it is among the best."""
    with reading(ref, snapshot=True) as study:
        best = find_best(study, ref.grant).trials
        views = TrialViewer(study, ref.grant).many(study.trials(numbers))
    return {"trials": [view | {"best": view["number"] in best} for view in views]}


def waiting(ref: StudyRef) -> Document:
    """Return the earliest of the running trials, and of those that still lack a metric."""
    with reading(ref, snapshot=True) as study:
        connection, running = study.connection, Selection((TrialState.RUNNING,))
        rows = trial_pages.page(connection, study.key, running, None, MAX_BATCH)
        incomplete = samples.incomplete_numbers(connection, study.key)
        rows += study.trials(incomplete[:_INCOMPLETE_SHOWN])
        left_out = study.row.counters.running + len(incomplete) - len(rows)
        return {"trials": TrialViewer(study, ref.grant).many(rows), "left_out": left_out}


def findings(ref: StudyRef, metric: str) -> Document | None:
    """Return how well the model predicts the metric, and its parameters by importance."""
    with reading_model(ref) as study:
        analysis = stored_analysis(study)
        predicted = samples.latest_predictions(study.connection, study.key, _LATEST_PREDICTIONS)
        first_visible = sources.first_visible_prediction(study, ref.grant)
    if analysis is None or metric not in analysis.model.outcomes:
        return None
    judged = [
        (trial.prediction["metrics"][metric]["quantiles"], trial.metrics[metric])
        for trial in predicted
        if trial.number >= first_visible
        if metric in trial.metrics and metric in trial.prediction["metrics"]
    ]
    inside = sum(low <= value <= high for (low, _, high), value in judged)
    shares, accuracy = analysis.importance[metric], analysis.accuracy.get(metric)
    return {
        "ranked": sorted(shares, key=lambda name: -shares[name]),
        "accuracy": accuracy and asdict(accuracy),
        "forecasts": {"count": len(judged), "inside": inside},
    }


def failures(ref: StudyRef) -> Document:
    """Return the latest failed trials, grouped by their causes."""
    with reading(ref, snapshot=True) as study:
        rows = samples.latest_failures(study.connection, study.key, _FAILURES_GROUPED)
    alike = defaultdict(list)
    for number, reason in rows:
        alike[_cause(reason or "")].append((number, _headline(reason or "")))
    groups = [
        {
            "reason": pattern if len({text for _, text in members}) > 1 else members[0][1],
            "count": len(members),
            "numbers": [number for number, _ in members[:_NUMBERS_SHOWN]],
        }
        for pattern, members in sorted(alike.items(), key=lambda group: -len(group[1]))
    ]
    return {"total": study.row.counters.failed, "grouped": len(rows), "groups": groups}


def _cause(reason: str) -> str:
    if _OUT_OF_MEMORY.search(reason[:_SEARCHED] + " " + reason[-_SEARCHED:]):
        return "Out of memory"
    return _VARIABLE_PARTS.sub(lambda found: found["code"] or "…", _headline(reason))


def _headline(reason: str) -> str:
    """Return the first line, or the last of a Python traceback."""
    lines = reason.strip().splitlines() or [""]
    return lines[-1 if lines[0].startswith("Traceback") else 0].strip()[:_HEADLINE_LENGTH]
