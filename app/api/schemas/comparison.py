"""A confirmation's runs, and the verdict on them."""

from typing import Literal

from app.api.schemas.base import Answer
from app.api.schemas.trials import Trial
from app.domain.base import Params

ComparisonVerdict = Literal["better", "worse", "unclear", "pending"]


class Confirmation(Answer):
    trials: list[Trial]
    """The queued runs, in the order in which they are handed out."""
    cancelled: list[int]
    """The runs of an earlier confirmation that were still queued."""


class ComparedSide(Answer):
    params: Params
    runs: int
    """How many have been reported."""
    failed: int
    """How many of those failed or were cut short."""
    trials: list[int]
    """The numbers of all its runs."""


class ComparedMetric(Answer):
    """Over the pairs in which neither run failed. What they cannot give is null."""

    baseline: float | None
    """Its mean, or the share of true for a binary metric."""
    candidate: float | None
    difference: float | None
    """Candidate minus baseline."""
    interval: tuple[float, float] | None
    """For the difference or, without a baseline, for the candidate's mean."""
    relative: float | None
    """The difference as a share of the baseline, if all results are positive."""
    relative_interval: tuple[float, float] | None
    feasible: bool | None
    """Whether the candidate keeps the metric's limits. Null without any, or if that is unclear."""
    verdict: ComparisonVerdict


class Comparison(Answer):
    verdict: ComparisonVerdict
    """`better` if every goal is, and the candidate keeps every limit."""
    summary: str
    """The verdict as a sentence."""
    pairs: int
    """How many the verdict rests on."""
    pending: int
    """How many runs have no whole result yet."""
    more_pairs: int | None
    """About how many more would settle an `unclear`. Add them with `extend`."""
    level: float
    """Of the intervals: 0.95, and higher after each `extend`."""
    warnings: list[str]
    baseline: ComparedSide | None
    candidate: ComparedSide
    metrics: dict[str, ComparedMetric]
