"""Whether cheap previews say anything of the real thing."""

import numpy as np

from app.search.models.results import Results
from app.search.models.surrogate import fit_surrogate

LEAST_RESULTS = 3
_FIRST_PREVIEWS = 12
_TOLERANCE = 0.55


def previews_mislead(results: Results, goal: str) -> bool:
    """True if real results scatter around their previews about as much as previews differ at all.

    A correlation would not do: real trials are run where previews look best, and there even good
    previews cannot tell them apart.
    """
    results = results.having(goal)
    is_real = results.space.is_real(results.points)
    reals, previews = results[is_real], results[~is_real]
    if min(len(reals), len(previews)) < LEAST_RESULTS:
        return False
    surrogate = fit_surrogate(previews, goal)
    points, values = reals.points[-200:].copy(), reals.column(goal)[-200:]
    assert results.space.fidelity
    column = results.space.fidelity[0]
    points[:, column] = np.median(previews.points[:, column])
    expected = surrogate.warp.invert(surrogate.predict(points)[0])
    # The first previews are spread over the space. One unit for all keeps the squares finite.
    first = previews.column(goal)[:_FIRST_PREVIEWS]
    unit = max(np.abs(values).max(), np.abs(expected).max(), np.abs(first).max()) or 1.0
    scatter = (values / unit - expected / unit).std(ddof=1)
    is_poor = scatter > _TOLERANCE * (first / unit).std(ddof=1)
    # Previews on another scale scatter too, but explain much of the real results' order.
    ranks = [each.argsort().argsort() for each in (values, expected)]
    return bool(is_poor and (len(values) < 6 or np.asarray(np.corrcoef(ranks))[0, 1] < 0.6))
