"""Rows of the main tables. `schema` makes a column of each field; a new one needs a migration."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, NamedTuple

from app.domain.base import Params
from app.domain.metrics import Side
from app.domain.trials import INFORMATIVE

RawText = Annotated[str, "stored as JSON, since PostgreSQL's text cannot hold NUL"]


@dataclass
class Counters:
    """Totals over a study's trials and its catalogue, kept so that no request has to count.

    Only the ledger writes those of the trials, and only the catalogue's rules its own two.
    """

    next_number: int = 0
    queued: int = 0
    running: int = 0
    completed: int = 0
    failed: int = 0
    stopped: int = 0
    expired: int = 0
    cancelled: int = 0
    budget_used: int = 0
    """How many trials count against `max_trials`."""
    cost_spent: float = 0.0
    costed: int = 0
    """How many trials `cost_spent` is the sum of."""
    cost_reserved: float = 0.0
    """The sum of the running trials' `reserved_cost`."""
    needs_recount: bool = False
    """Set by a migration after which costs count differently, as they cannot be derived in SQL."""
    unconfirmed: int = 0
    """How many trials have `unconfirmed` metrics."""
    declared_noisy: int = 0
    """How many results have a block, or a standard error above 0."""
    queued_confirmations: int = 0
    magnitudes: dict[str, list[float]] | None = None
    """For each metric: the usual results' least and greatest size, and how many that rests on."""
    fractions: list[str] | None = None
    """The metrics that an import read from percentages, 62% as 0.62."""
    percentages: list[str] | None = None
    """The metrics that an import read as they were written, 62% as 62."""
    next_expiry_at: datetime | None = None
    """No lease ends before this."""

    catalogue_size: int = 0
    catalogue_end: int = 0
    """Every listed point's position is below this."""

    @property
    def results(self) -> int:
        """How many trials have ended with something that a model learns from."""
        return self.completed + self.failed + self.stopped

    @property
    def runs(self) -> int:
        """How many trials have such a result, or are on the way to one."""
        return self.results + self.running + self.queued


@dataclass
class CandidateList:
    """The ranked candidates for one kind of request to a study, such as for some fixed values."""

    digest: str = ""
    """Of `request`. Both are empty for the default list, which serves requests with no options."""
    request: dict[str, Any] = field(default_factory=dict)
    asked_at: float = 0.0
    """When it was made or last taken from, as a Unix time."""
    model_version: int = 0
    """The `data_version` that the candidates were made from."""
    start_rank: int = 0
    """Ranks run from here to `end_rank`; those before `next_rank` are taken."""
    next_rank: int = 0
    end_rank: int = 0
    is_complete: bool = False
    """The strategy found no more points than these."""
    is_outdated: bool = False
    """Trials are pending that the candidates do not keep away from."""
    wanted: int = 0
    """Points that requests have waited for since the study's last publication."""
    wanted_version: int = 0
    """The oldest `model_version` that would satisfy all of those requests."""
    demand: int = 0
    """Points handed out since the list last grew, to requests that are likely to come again."""
    previous_demand: int = 0

    @property
    def is_default(self) -> bool:
        """Whether it is the list for requests with no options."""
        return not self.digest

    @property
    def left(self) -> int:
        """How many candidates are not yet taken."""
        return self.end_rank - self.next_rank


@dataclass
class ModelStatus:
    """Versions, schedule and outcome of a study's fits, and of its analyses.

    Only `app.studies.model` writes it.
    """

    data_version: int = 0
    """Rises by one for each result, correction or change to the search."""
    history_version: int = 0
    """Rises when an earlier result or the search changes, but not for a new result."""
    search_version: int = 0
    """Rises when the search changes; work begun before that is thrown away."""
    live_sources: list[int] | None = None
    """The keys of the sources that were not deleted or purged when the search last changed."""
    former_sources: dict[str, int] | None = None
    """By name, the unshared sources that no longer steer, with the study's trial count at the end.

    The name of a purged source is empty.
    """
    publications: int = 0
    """Rises whenever a worker has news of the study, good or bad. Waiting requests watch it."""
    is_awaited: bool = False
    """Whether a request has waited for a list since the last publication."""
    has_lists_in_demand: bool = False
    """Whether any list but the default one is waited for or taken from."""

    design_index: int = 0
    """The next place in the space-filling sequence."""
    last_asked_at: datetime | None = None
    overlap: float = 0.0
    """The recent share of trials during which another was handed out."""
    trial_seconds: float | None = None
    """The recent mean time from suggestion to result."""

    fit_due_at: datetime | None = None
    model_version: int = 0
    """The `data_version` that the last fit saw."""
    model_results: int = 0
    fitted_at: datetime | None = None
    fit_seconds: float = 0.0
    fit_failures: int = 0
    last_error: RawText | None = None
    effort: float = 1.0
    """Below 1, fits use that share of the rows, since one timed out or ended its process."""
    effort_changed_at: datetime | None = None
    source_weights: dict[str, float] | None = None
    """By id, the sources that the last fit could use; None before it."""

    # The analysis is the model as it is stored, with what is only shown.
    analysis_due_at: datetime | None = None
    analysis_wanted: bool = False
    analysis_version: int = 0
    """The `data_version` that the stored analysis saw."""
    analysis_results: int = 0
    analyzed_at: datetime | None = None
    analysis_seconds: float = 0.0
    analysis_failures: int = 0
    analysis_error: RawText | None = None
    suspects: list[dict[str, Any]] | None = None
    """Suspected outliers: results that their neighbours contradict."""


@dataclass
class StudyRow:
    """What a study's owner decides, with the study's counters, model status and default list.

    All are stored in one row, so that a request needs one locked read and one update.
    """

    key: int
    id: str
    name: str | None
    seed: int
    """The user's seed, or one drawn at creation."""
    definition_digest: str
    """Names the current row of `definitions`."""
    created_at: datetime
    updated_at: datetime
    """Rises with every write, so it orders the changes to the study's trials."""
    state: str = "active"
    """`active`, `paused` or `finished`."""
    deleted_at: datetime | None = None
    description: str | None = None
    tags: list[str] | None = None
    sources: list[int] | None = None
    """The keys of the studies that `learn_from` was resolved to; some may be gone since."""
    shared: bool = False
    """Whether a study that learns from this one may be used by those who cannot read this one."""
    revision: int = 0
    """Rises when the definition, the notes, the state or `shared` change."""
    counters: Counters = field(default_factory=Counters)
    model: ModelStatus = field(default_factory=ModelStatus)
    default_list: CandidateList = field(default_factory=CandidateList)


class TrialRow(NamedTuple):
    """A trial as it is stored."""

    study_key: int
    number: int
    state: str
    source: str
    params: Params
    point_key: str
    created_at: datetime
    updated_at: datetime
    suggested_params: Params | None = None
    """What was asked, where something else was run."""
    suggested_key: str | None = None
    metrics: dict[str, float] | None = None
    value: float | None = None
    loss: float | None = None
    """The first goal, with lower better; set only where the trial may be `best`."""
    reason: RawText | None = None
    metadata: dict[str, Any] | None = None
    corrections: list[dict[str, Any]] | None = None
    excluded: bool = False
    model_lag: int | None = None
    prediction: dict[str, Any] | None = None
    client_id: str | None = None
    lease_seconds: float | None = None
    lease_expires_at: datetime | None = None
    """Set only while the trial runs."""
    last_step: int | None = None
    started_at: datetime | None = None
    """Set once the trial is handed out; only such trials count against the budget."""
    finished_at: datetime | None = None
    cost: float | None = None
    """Its duration, its cost metric, or its fidelity's share of the highest; once it has ended."""
    lacks_metrics: bool = False
    """Completed, without some declared metric."""
    changed_at: datetime | None = None
    """The last change that a person editing it must know of; a renewed lease is none."""
    unconfirmed: list[str] | None = None
    """Metrics on an unusual scale. Until they are confirmed, the result counts as excluded."""
    cost_estimated: bool = False
    reserved_cost: float | None = None
    """What it is known to cost; set only while it runs."""
    rule: str | None = None
    """The rule of the search that picked it."""
    sem: dict[str, float] | None = None
    """Standard errors by metric; those of formulas are derived."""
    censored: dict[str, Side] | None = None
    """By metric, as `sem`."""
    block: str | None = None
    confirmation: dict[str, Any] | None = None
    """For a run of a confirmation: its `id`, `round`, `pair` and `role`."""


Change = tuple[TrialRow | None, TrialRow]
"""A trial before and after a write; None before a new one."""


def observation(trial: TrialRow | None) -> tuple[object, ...] | None:
    """Return all that a model learns from the trial, or None if that is nothing."""
    if trial is None or trial.excluded or trial.unconfirmed or trial.state not in INFORMATIVE:
        return None
    return trial.state, trial.point_key, trial.metrics, trial.sem, trial.censored, trial.block
