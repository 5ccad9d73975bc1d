"""`cv_results_`, with the candidates put back that scikit-learn refused to record."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata


def insert_failures(
    results: dict[str, Any],
    candidates: Sequence[dict[str, Any]],
    has_failed: Sequence[bool],
    error_score: float,
) -> None:
    """Add rows for the failed candidates to `results`, the dict that becomes `cv_results_`.

    scikit-learn drops a batch in which every fit fails, and a batch here is often one candidate.
    """
    recorded = ~np.array(has_failed)
    for key in [key for key in results if key.startswith(("split", "mean_", "std_"))]:
        is_score = not key.endswith(("_fit_time", "_score_time"))
        # The spread of equal scores is 0, or NaN if they are.
        filler = error_score * (not key.startswith("std_")) if is_score else np.nan
        column = np.full(len(candidates), filler, dtype=float)
        column[recorded] = results[key]
        results[key] = column
    for key in [key for key in results if key.startswith("rank_")]:
        means = np.nan_to_num(results[key.replace("rank_", "mean_", 1)], nan=-np.inf)
        results[key] = rankdata(-means, method="min").astype(np.int32)
    for name in dict.fromkeys(name for candidate in candidates for name in candidate):
        results[f"param_{name}"] = _column(name, candidates)
    results["params"] = list(candidates)


def _column(name: str, candidates: Sequence[dict[str, Any]]) -> Any:
    given = {row: each[name] for row, each in enumerate(candidates) if name in each}
    are_numbers = all(isinstance(each, int | float) for each in given.values())
    dtype = np.array(list(given.values())).dtype if are_numbers else object
    column = np.ma.MaskedArray(np.zeros(len(candidates), dtype), mask=True)
    for row, value in given.items():
        column[row] = value
    return column
