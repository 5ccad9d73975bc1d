"""The JSON export, version 1. Every later release must read it: add fields, and change none."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, Field

from app.domain import limits
from app.domain.base import Count, Flag, Integer, Label, Number, StrictModel
from app.domain.definition import UUID_SHAPE, LeaseSeconds, StudyName, StudyNotes
from app.domain.trials import GivenParams, Metadata, Source, TrialState
from app.storage.rows import TrialRow

FORMAT = "quantiler-study"
FORMAT_VERSION = 1

_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)


def _check_time(time: datetime) -> datetime:
    if not _EARLIEST <= time <= _LATEST:
        raise ValueError("must lie between the years 1970 and 9000")
    return time


Time = Annotated[AwareDatetime, AfterValidator(_check_time)]
StudyId = Annotated[str, Field(pattern=f"^{UUID_SHAPE.pattern}$")]
_MOST_METRICS = limits.MAX_REPORTED + limits.MAX_METRICS
Metrics = Annotated[dict[Label, Number], Field(max_length=_MOST_METRICS, fail_fast=True)]
Reason = Annotated[str, Field(max_length=limits.MAX_REASON_LENGTH)]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{16,32}$")]


class SavedQuantiles(StrictModel):
    quantiles: Annotated[list[Number], Field(min_length=3, max_length=3, fail_fast=True)]


class SavedPrediction(StrictModel):
    metrics: dict[Label, SavedQuantiles] = Field(fail_fast=True)
    p_improve: Number | None
    p_fail: Number


class SavedCorrection(StrictModel):
    state: TrialState
    value: Number | None
    metrics: Metrics
    reason: Reason | None
    params: GivenParams
    replaced_at: Time


class SavedReport(StrictModel):
    step: Count
    metrics: Metrics
    reported_at: Time


class SavedRung(StrictModel):
    rung: Count
    losses: list[Number] = Field(fail_fast=True)
    """What the stopping rule keeps of each goal, with lower better."""


class SavedTrial(StrictModel):
    """The fields mean what a trial's do. One that is absent is null, false or empty."""

    number: Count
    state: TrialState
    source: Source
    params: GivenParams
    metrics: Metrics | None = None
    suggested_params: GivenParams | None = None
    reason: Reason | None = None
    metadata: Metadata | None = None
    excluded: Flag = False
    corrections: list[SavedCorrection] | None = Field(default=None, fail_fast=True)
    model_lag: Integer | None = None
    prediction: SavedPrediction | None = None
    client_id: Label | None = None
    lease_seconds: LeaseSeconds | None = None
    lease_expires_at: Time | None = None
    last_step: Count | None = None
    created_at: Time
    started_at: Time | None = None
    finished_at: Time | None = None
    updated_at: Time
    progress: list[SavedReport] | None = Field(default=None, fail_fast=True)
    rungs: list[SavedRung] | None = Field(default=None, fail_fast=True)


TRIAL_FIELDS = [name for name in SavedTrial.model_fields if name in TrialRow._fields]


class SavedDefinition(StrictModel):
    definition: dict[str, Any]
    since: Time


class SavedImport(StrictModel):
    """What keeps a file's rows from being added twice."""

    file: Digest
    rows: list[Digest] = Field(fail_fast=True)


class SavedSource(StrictModel):
    id: StudyId
    name: StudyName | None


class SavedHead(StudyNotes):
    format: Literal["quantiler-study"]
    format_version: Annotated[int, Field(strict=True, ge=1)]
    id: StudyId
    state: Literal["active", "paused", "finished"]
    created_at: Time
    seed: Integer
    """The definition's, or the one that was drawn for it."""
    filling_index: Annotated[Count, Field(le=2**40)]
    """The next place in the space-filling sequence."""
    definition: dict[str, Any]
    defined_at: Time
    earlier_definitions: list[SavedDefinition] = Field(max_length=10_000, fail_fast=True)
    imports: list[SavedImport] = Field(fail_fast=True)
    sources: list[SavedSource] = Field(default=[], max_length=limits.MAX_SOURCES, fail_fast=True)
    """What `learn_from` was resolved to."""
    fractions: list[Label] | None = Field(default=None, max_length=10_000, fail_fast=True)
    """The metrics that an import read from percentages, 62% as 0.62."""
    earlier_ids: dict[StudyId, Count] = Field(default={}, max_length=10_000, fail_fast=True)
    """The studies that it was restored from, and how many trials each passed on."""


class SavedStudy(SavedHead):
    """A whole study, as `format=json` exports it."""

    trials: list[SavedTrial]
    catalogue: list[GivenParams] = Field(default=[])
