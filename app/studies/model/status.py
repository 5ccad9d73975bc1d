"""How a study's model stands, as callers see it."""

from typing import Any

from app.storage.rows import StudyRow


def model_view(row: StudyRow) -> dict[str, Any]:
    return {
        "results_seen": row.model_results,
        "lag": row.data_version - row.model_version if row.results else 0,
        "fitted_at": row.fitted_at,
        "last_error": row.last_error or row.describe_error,
        "effort": row.effort,
        "suspects": row.suspects or [],
    }
