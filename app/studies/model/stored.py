"""A study's stored analysis and its encoded catalogue, each loaded once by a process."""

from collections.abc import Sequence
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

from app.domain.base import Params
from app.domain.errors import ModelNotReady
from app.search.analysis import Analysis
from app.search.arrays import Floats
from app.search.models import INTERVAL_LEVELS, Model
from app.storage import catalogues, stored_models
from app.studies.context import StudyContext
from app.studies.definitions import CompiledDefinition

_CATALOGUE_BYTES = 200 * 2**20


@cached(LRUCache(64), key=lambda study: (study.row.id, study.row.model.analyzed_at), lock=Lock())
def stored_analysis(study: StudyContext) -> Analysis | None:
    """Return the study's last analysis; None if it has none, or one that another release made."""
    if study.row.model.analyzed_at is None:
        return None
    text = stored_models.find_analysis(study.connection, study.key)
    return Analysis.from_json(text, study.definition, study.compiled.space) if text else None


def required_analysis(study: StudyContext) -> Analysis:
    """Return the study's last analysis, or raises `ModelNotReady` with the reason."""
    if analysis := stored_analysis(study):
        return analysis
    model, counters = study.row.model, study.row.counters
    if error := model.analysis_error or model.last_error:
        raise ModelNotReady(f"The model could not be fitted: {error}")
    if model.analysis_due_at or model.analysis_results:
        raise ModelNotReady(
            "No model is fitted yet. Is a worker running? See /readyz.", retry_after=1
        )
    held = f", of which {counters.unconfirmed} await confirmation" if counters.unconfirmed else ""
    raise ModelNotReady(
        f"A model needs a few more results; the study has {counters.completed}{held}."
    )


def predictions(
    model: Model,
    compiled: CompiledDefinition,
    points: Sequence[Params],
    levels: Sequence[float] = INTERVAL_LEVELS,
) -> list[dict[str, Any]]:
    """Return the model's prediction for each point, as the API shows it."""
    if not points:
        return []
    found = model.predict(compiled.space.encode(points), levels)
    quantiles = {name: each.tolist() for name, each in found.quantiles.items()}
    return [
        {
            "metrics": {name: {"quantiles": each[index]} for name, each in quantiles.items()},
            "p_improve": None if found.p_improve is None else float(found.p_improve[index]),
            "p_feasible": None if found.p_feasible is None else float(found.p_feasible[index]),
            "p_fail": float(found.p_fail[index]),
        }
        for index in range(len(points))
    ]


def encoded_catalogue(study: StudyContext) -> Floats | None:
    """Return the catalogue as an array, the same until the search changes; None without one."""
    return _encoded(study) if study.definition.catalogue else None


@cached(
    LRUCache(_CATALOGUE_BYTES, getsizeof=lambda points: 4_096 + points.nbytes),
    # An id can come back with a restored study, and a key with a restored database.
    key=lambda study: (study.key, study.row.id, study.row.model.search_version),
    lock=Lock(),
)
def _encoded(study: StudyContext) -> Floats:
    space, batches = study.compiled.space, catalogues.in_batches(study.connection, study.key)
    parts = [space.encode([each.params for each in batch]) for batch in batches]
    return np.vstack([space.encode([]), *parts])
