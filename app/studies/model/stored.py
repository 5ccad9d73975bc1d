"""A study's stored model: loading it, and putting its predictions into words of the API."""

import json
import threading
from collections.abc import Sequence
from datetime import datetime

from cachetools import LRUCache

from app.domain.base import Params
from app.domain.errors import ModelNotReady
from app.search.analysis import Analysis, Leader
from app.search.models.bundle import Model
from app.storage import analyses
from app.studies.context import StudyContext
from app.studies.definitions import CompiledDefinition
from app.studies.views import Document

BAND = (0.1, 0.5, 0.9)

_loaded: LRUCache[tuple[str, datetime], Analysis] = LRUCache(maxsize=64)
_loaded_lock = threading.Lock()


def stored_analysis(study: StudyContext) -> Analysis | None:
    if study.row.described_at is None:
        return None
    which = study.row.id, study.row.described_at
    with _loaded_lock:
        if analysis := _loaded.get(which):
            return analysis
    text, space = analyses.find(study.connection, study.key), study.compiled.searcher.space
    analysis = Analysis.from_json(text, study.definition, space) if text else None
    if analysis is None:
        return None
    with _loaded_lock:
        return _loaded.setdefault(which, analysis)


def stored_leaders(study: StudyContext, fixed: Params, within_plan: bool) -> list[Leader]:
    if analysis := stored_analysis(study):
        return analysis.leaders(fixed, within_plan)
    # An upgrade from schema 0001 leaves only these, until the next fit.
    text = None if fixed or within_plan else analyses.find(study.connection, study.key)
    return [Leader(**each) for each in json.loads(text or "{}").get("leaders", [])]


def required_analysis(study: StudyContext) -> Analysis:
    if analysis := stored_analysis(study):
        return analysis
    row = study.row
    if error := row.describe_error or row.last_error:
        raise ModelNotReady(f"The model could not be fitted: {error}")
    if row.describe_due_at:
        raise ModelNotReady(
            "No model is fitted yet. Is a worker running? See /readyz.", retry_after=1
        )
    raise ModelNotReady(f"A model needs a few more results; the study has {row.completed}.")


def predictions(
    model: Model,
    compiled: CompiledDefinition,
    points: Sequence[Params],
    levels: Sequence[float] = BAND,
) -> list[Document]:
    if not points:
        return []
    found = model.predict(compiled.searcher.space.encode(points), levels)
    quantiles = {name: each.tolist() for name, each in found.quantiles.items()}
    return [
        {
            "metrics": {name: {"quantiles": each[index]} for name, each in quantiles.items()},
            "p_improve": None if found.p_improve is None else float(found.p_improve[index]),
            "p_fail": float(found.p_fail[index]),
        }
        for index in range(len(points))
    ]
