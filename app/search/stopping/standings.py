"""What a rule sees of a study.

A rule looks at a trial only at *rungs*, steps that lie ever further apart, and leaves a short
record there. Later trials are compared with a bounded number of those records, so a report costs
the same in a study of any size.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from app.search.arrays import Floats

Record = list[float]


class Curve(NamedTuple):
    steps: Floats
    losses: Floats
    """One row a step, one column a goal; lower is better."""


class Finisher(NamedTuple):
    """A trial that reported progress and completed."""

    record: Record | None
    """What it left at the rung, if it was there."""
    last_step: int
    losses: list[float]
    may_be_best: bool


class Standings(Protocol):
    """A running trial, which has just reported, among the others of its study."""

    @property
    def steps(self) -> Sequence[int]:
        """Its steps up to this report: at least the first two and the last three."""

    @property
    def is_noisy(self) -> bool: ...

    def curve(self) -> Curve:
        """Its reports up to this one."""

    def put(self, rung: int, record: Record) -> None: ...

    def rivals(self, rung: int, count: int) -> list[Record]:
        """What the latest other trials left at the rung."""

    def finishers(self, rung: int, count: int) -> list[Finisher]:
        """The latest, and the best."""


def matrix(records: Sequence[Record], width: int) -> Floats:
    """The records as rows. One of another width, from an edited backup, is passed over."""
    return np.array([each for each in records if len(each) == width]).reshape(-1, width)
