"""What the stored description says: importance, and how well it predicts unseen trials."""

from collections.abc import Sequence

import numpy as np

from app.search.analysis import Analysis
from app.storage import descriptions, samples
from app.storage.columns import AnyRow
from app.studies.context import StudyRef
from app.studies.model.stored import stored_description
from app.studies.transactions import reading
from app.studies.views import Document

_LATEST_FORECASTS = 200


def findings(ref: StudyRef, metric: str) -> Document | None:
    """None until there is a model of that metric."""
    with reading(ref, snapshot=True) as study:
        description = stored_description(study)
        stored = descriptions.findings(study.connection, study.key)
        forecasts = samples.latest_forecasts(study.connection, study.key, _LATEST_FORECASTS)
    if description is None or stored is None or metric not in description.importance:
        return None
    shares = description.importance[metric]
    return {
        "results": study.row.described_results,
        "lag": study.row.data_version - study.row.described_version,
        "importance": [
            {"name": name, "share": shares[name]}
            for name in sorted(shares, key=lambda name: -shares[name])
        ],
        "held_out": {"numbers": stored["held_out_numbers"], **_held_out(description, metric)},
        "forecasts": _track_record(forecasts, metric),
    }


def _held_out(description: Analysis, metric: str) -> Document:
    observed = description.held_out.observed[metric]
    low, median, high = description.held_out.quantiles[metric].T
    return {
        "observed": observed.tolist(),
        "low": low.tolist(),
        "median": median.tolist(),
        "high": high.tolist(),
        "inside": int(np.sum((low <= observed) & (observed <= high))),
    }


def _track_record(trials: Sequence[AnyRow], metric: str) -> Document:
    """The sterner test: bands that were stated when the trial was suggested."""
    inside = 0
    for trial in trials:
        low, _, high = trial.prediction["metrics"][metric]["quantiles"]
        inside += low <= trial.metrics[metric] <= high
    return {"count": len(trials), "inside": inside}
