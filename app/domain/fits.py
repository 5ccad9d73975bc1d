"""How fits fail, and the statistics that a worker passes through the database to the metrics."""

from bisect import bisect_left
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

BUCKET_BOUNDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, float("inf"))


class Cause(StrEnum):
    """Why a fit failed."""

    ERROR = "error"
    TIMEOUT = "timeout"
    CRASH = "crash"
    """Its process ended, or ran out of memory."""


class Failure(NamedTuple):
    """A fit or an analysis that raised, ran out of time or ended its process."""

    cause: Cause
    message: str
    in_analysis: bool = False
    seconds: float = 0.0


@dataclass
class FitStatistics:
    """A histogram of one worker's fit times, and its failures by cause."""

    bucket_counts: list[int] = field(default_factory=lambda: [0] * len(BUCKET_BOUNDS))
    seconds: float = 0.0
    failures: dict[Cause, int] = field(default_factory=lambda: dict.fromkeys(Cause, 0))

    def count(self, seconds: float | None, failure: Cause | None) -> None:
        """Count a job's fit, if it made one, and its failure, if it had one."""
        if seconds is not None:
            self.bucket_counts[bisect_left(BUCKET_BOUNDS, seconds)] += 1
            self.seconds += seconds
        if failure:
            self.failures[failure] += 1
