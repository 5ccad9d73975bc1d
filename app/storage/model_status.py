"""The part of a study's row that says how its model stands."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(kw_only=True)
class ModelStatus:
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
    """Rises whenever a worker finishes with the study, well or badly. Waiters watch it."""

    fit_due_at: datetime | None = None
    model_version: int = 0
    """The `data_version` that the candidates were made from."""
    model_results: int = 0
    fitted_at: datetime | None = None
    fit_seconds: float = 0.0
    fit_failures: int = 0
    last_error: str | None = None

    list_start: int = 0
    """The candidates' ranks run from here to `list_end`; those before `list_next` are taken."""
    list_next: int = 0
    list_end: int = 0
    list_is_whole: bool = False
    """The strategy found no more points than these."""
    wanted: int = 0
    """Points that requests have waited for since the last list."""
    demand: int = 0
    """Points handed out since the last list."""
    previous_demand: int = 0

    describe_due_at: datetime | None = None
    description_wanted: bool = False
    described_version: int = 0
    described_results: int = 0
    described_at: datetime | None = None
    describe_seconds: float = 0.0
    describe_error: str | None = None
