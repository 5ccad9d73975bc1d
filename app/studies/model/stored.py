"""A study's descriptive model: loading it, and waiting for a fresh one."""

import threading
from collections.abc import Sequence
from datetime import datetime

from cachetools import LRUCache

from app.domain.base import Params
from app.domain.errors import ModelNotReady
from app.search.analysis import Analysis
from app.storage import descriptions
from app.studies.context import StudyContext, StudyRef
from app.studies.definitions import CompiledDefinition
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.transactions import reading, writing
from app.studies.views import Document

BAND = (0.1, 0.5, 0.9)

_loaded: LRUCache[tuple[str, datetime], Analysis] = LRUCache(maxsize=64)
_loaded_lock = threading.Lock()


def stored_analysis(study: StudyContext) -> Analysis | None:
    if study.row.described_at is None:
        return None
    which = study.row.id, study.row.described_at
    with _loaded_lock:
        if description := _loaded.get(which):
            return description
    text = descriptions.model(study.connection, study.key)
    if text is None:
        return None
    description = Analysis.from_json(text, study.definition, study.compiled.searcher.space)
    with _loaded_lock:
        return _loaded.setdefault(which, description)


def required_description(study: StudyContext) -> Analysis:
    if description := stored_analysis(study):
        return description
    row = study.row
    if row.describe_error:
        raise ModelNotReady(f"The model could not be fitted: {row.describe_error}")
    if row.results and row.describe_due_at:
        raise ModelNotReady(
            "No model is fitted yet. Is a worker running? See /readyz.", retry_after=1
        )
    raise ModelNotReady(f"A model needs a few more results; the study has {row.completed}.")


def wait_for_fresh(ref: StudyRef, wait_budget: WaitBudget) -> Wait | None:
    """Move the study up the worker's queue, if its description is stale and the caller can wait."""
    with reading(ref) as study:
        if not _is_behind(study, wait_budget) or not wait_budget.wait(study):
            return None
    with writing(ref) as study:
        if not _is_behind(study, wait_budget):
            return None
        study.row.description_wanted = True
        study.row.fit_due_at = study.row.fit_due_at or study.now
        return Wait(study.key, study.row.publications)


def _is_behind(study: StudyContext, wait_budget: WaitBudget) -> bool:
    row = study.row
    is_stale = wait_budget.is_ahead_of(study, row.described_version)
    return is_stale and row.results > 0 and not row.fit_failures


def predictions(
    description: Analysis,
    compiled: CompiledDefinition,
    points: Sequence[Params],
    levels: Sequence[float] = BAND,
) -> list[Document]:
    if not points:
        return []
    found = description.predict(compiled.searcher.space.encode(points), levels)
    quantiles = {name: each.tolist() for name, each in found.quantiles.items()}
    return [
        {
            "metrics": {name: {"quantiles": each[index]} for name, each in quantiles.items()},
            "p_improve": None if found.p_improve is None else float(found.p_improve[index]),
            "p_fail": float(found.p_fail[index]),
        }
        for index in range(len(points))
    ]


stored_description = stored_analysis
