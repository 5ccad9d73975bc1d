"""What a turn brings, step by step. Each is published as it comes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from app.domain.fit_statistics import Cause
from app.storage.candidates import Candidate
from app.storage.summaries import Extent


class Seen(NamedTuple):
    """The study as the turn found it."""

    data_version: int
    results: int


class NewPoints(NamedTuple):
    digest: str
    candidates: list[Candidate]
    extends: bool
    """They follow what is left of the list. Otherwise they take its place."""
    is_whole: bool
    next_rank: int
    """The list's `list_next` when the turn began."""


@dataclass(frozen=True)
class Summarized:
    """One of the study's sources."""

    source_id: str
    extent: Extent
    summary: str | None
    is_last = False


@dataclass(frozen=True)
class Fitted:
    seen: Seen
    lists: list[NewPoints]
    is_last: bool
    seconds: float | None = None
    """None if the turn needed no new model. The fields below then mean nothing."""
    results: int = 0
    source_weights: dict[str, float] | None = None


@dataclass(frozen=True)
class Analyzed:
    seen: Seen
    seconds: float
    analysis: str | None = None
    """None with too few results."""
    suspects: list[dict[str, Any]] = field(default_factory=list)
    arm_predictions: list[dict[str, Any]] = field(default_factory=list)
    is_last = True


@dataclass(frozen=True)
class Failed:
    cause: Cause
    message: str
    in_analysis: bool = False
    seconds: float = 0.0
    is_last = True


@dataclass(frozen=True)
class PutOff:
    """Through no fault of the study's. It stays due."""

    seconds: float = 0.0
    """Its turn takes at least so long."""
    is_last = True


Outcome = Summarized | Fitted | Analyzed | Failed | PutOff
