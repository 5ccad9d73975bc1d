"""The part of a study's row that says how its model stands."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(kw_only=True)
class ListStatus:
    """A ranked list of candidates. The study's row has that for plain asking."""

    model_version: int = 0
    """The `data_version` that the candidates were made from."""
    list_start: int = 0
    """The candidates' ranks run from here to `list_end`; those before `list_next` are taken."""
    list_next: int = 0
    list_end: int = 0
    list_is_whole: bool = False
    """The strategy found no more points than these."""
    wanted: int = 0
    """Points that requests have waited for since the study's last publication."""
    demand: int = 0
    """Points handed out since the list last grew, to requests that are likely to come again."""
    previous_demand: int = 0

    @property
    def left(self) -> int:
        return self.list_end - self.list_next


@dataclass(kw_only=True)
class ModelStatus(ListStatus):
    last_asked_at: datetime | None = None
    overlap: float = 0.0
    """The recent share of trials during which another was handed out."""
    trial_seconds: float | None = None
    """The recent mean time from suggestion to result."""

    data_version: int = 0
    """Rises by one for each result, correction or change to the search."""
    search_version: int = 0
    """Rises when the search changes; work begun before that is thrown away."""
    publications: int = 0
    """Rises whenever a worker has news of the study, good or bad. Waiters watch it."""

    fit_due_at: datetime | None = None
    model_results: int = 0
    fitted_at: datetime | None = None
    fit_seconds: float = 0.0
    fit_failures: int = 0
    last_error: str | None = None
    effort: float = 1.0
    """Below 1, fits use that share of the rows, since one timed out or ended its process."""
    effort_changed_at: datetime | None = None
    source_weights: dict[str, float] | None = None
    """By id, the sources that the last fit could use; None before it."""

    list_is_outdated: bool = False
    """Trials are pending that the plain list does not keep away from."""
    request_lists: int = 0
    """How many other lists the study has."""

    # The analysis: the model as it is stored, with what is only shown.
    describe_due_at: datetime | None = None
    description_wanted: bool = False
    described_version: int = 0
    described_results: int = 0
    described_at: datetime | None = None
    describe_seconds: float = 0.0
    describe_failures: int = 0
    describe_error: str | None = None
    suspects: list[dict[str, Any]] | None = None
    """Results that their neighbours contradict."""
