"""What the search is told: a study's trials as arrays, and what a caller asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from app.domain.base import Params
from app.search.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Observations:
    points: Floats
    """One row for each completed, failed or stopped trial that is not excluded, in order."""
    outcomes: Floats
    """Those trials' declared metrics, as reported, in the definition's order. NaN if missing."""
    failed: Bools
    stopped: Bools
    steps: Floats
    """The last step that each of them reported; NaN for none."""
    pending: Floats
    """The points of queued and running trials."""
    spent: Floats
    """Points that teach nothing and are not suggested again: something else was run for them."""
    numbers: Ints
    costs: Floats
    """NaN where unknown."""
    misses: Floats
    """Like `outcomes`: 1 outside the 80% band that came with the suggestion, 0 inside, or NaN."""

    @classmethod
    def of(cls, points: Floats, outcomes: Floats) -> "Observations":
        """Results and nothing else. A trial with no metric at all has failed."""
        count, outcomes = len(points), outcomes if outcomes.ndim > 1 else outcomes[:, None]
        unknown, none = np.full(count, np.nan), points[:0]
        failed, stopped = np.asarray(np.isnan(outcomes).all(axis=1)), np.zeros(count, dtype=bool)
        numbers, misses = np.arange(count), np.full(outcomes.shape, np.nan)
        return cls(points, outcomes, failed, stopped, unknown, none, none, numbers, unknown, misses)


@dataclass(frozen=True)
class Request:
    fixed: Params = field(default_factory=dict)
    same: Sequence[str] = ()
    """Parameters that take one value in the first `count` points."""
    count: int = 1
    max_repeats: int = 2
    """How often a noisy study's point may come, until every point has."""
    catalogue: Floats | None = None
    """The only points that may be suggested. NaN for a context or a fidelity stands for any."""
