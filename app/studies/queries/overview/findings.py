"""What the stored analysis says: importance, and how well it predicts unseen trials."""

from collections.abc import Sequence

import numpy as np

from app.search.analysis import Analysis
from app.storage import samples
from app.storage.columns import AnyRow
from app.studies.context import StudyRef
from app.studies.model.stored import stored_analysis
from app.studies.transactions import reading
from app.studies.views import Document

_LATEST_FORECASTS = 200


def findings(ref: StudyRef, metric: str) -> Document | None:
    """None until there is a model of that metric."""
    with reading(ref, snapshot=True) as study:
        analysis = stored_analysis(study)
        forecasts = samples.latest_forecasts(study.connection, study.key, _LATEST_FORECASTS)
    if analysis is None or metric not in analysis.held_out.quantiles:
        return None
    shares = analysis.importance[metric]
    return {
        "results": study.row.described_results,
        "lag": study.row.data_version - study.row.described_version,
        "importance": [
            {"name": name, "share": shares[name]}
            for name in sorted(shares, key=lambda name: -shares[name])
        ],
        "caveats": analysis.caveats.get(metric, []),
        "held_out": _held_out(analysis, metric),
        "forecasts": _track_record(forecasts, metric),
    }


def _held_out(analysis: Analysis, metric: str) -> Document:
    held = analysis.held_out
    table = np.column_stack([held.observed[metric], held.quantiles[metric]])
    known = np.isfinite(table).all(axis=1)
    observed, low, median, high = table[known].T
    return {
        "numbers": held.numbers[known].tolist(),
        "observed": observed.tolist(),
        "low": low.tolist(),
        "median": median.tolist(),
        "high": high.tolist(),
        "inside": int(np.sum((low <= observed) & (observed <= high))),
    }


def _track_record(trials: Sequence[AnyRow], metric: str) -> Document:
    """The sterner test: bands that were stated when the trial was suggested."""
    judged = [
        (trial.prediction["metrics"][metric]["quantiles"], trial.metrics[metric])
        for trial in trials
        if metric in trial.metrics and metric in trial.prediction["metrics"]
    ]
    inside = sum(low <= value <= high for (low, _, high), value in judged)
    return {"count": len(judged), "inside": inside}
