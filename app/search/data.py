"""A study's trials as arrays, in the order of their numbers."""

from dataclasses import dataclass

from app.search.arrays import Bools, Floats


@dataclass(frozen=True)
class Observations:
    points: Floats
    """One row for each completed, failed or stopped trial that is not excluded."""
    outcomes: Floats
    """Those trials' declared metrics, as reported, in the definition's order. NaN if missing."""
    failed: Bools
    stopped: Bools
    steps: Floats
    """The last step that each of them reported; NaN for none."""
    pending: Floats
    """The points of queued and running trials."""
    spent: Floats
    """The points of excluded trials: they teach nothing, and are not suggested again."""
