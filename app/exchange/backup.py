"""The JSON export, version 1. Every later release must read it: add fields, and change none."""

import io
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, Field, create_model
from pydantic_core import to_json

from app.domain import limits
from app.domain.access import Grant
from app.domain.base import (
    Count,
    Flag,
    GivenParams,
    Integer,
    Label,
    Number,
    PositiveCount,
    StrictModel,
)
from app.domain.definition import UUID_SHAPE, LeaseSeconds, StudyName, StudyNotes
from app.domain.trials import Block, Metadata, SemByMetric, SideByMetric, Source, TrialState
from app.storage import archive, catalogues, studies, trials
from app.storage.rows import TrialRow
from app.studies import sources
from app.studies.context import StudyContext
from app.studies.views import Document, notes_of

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
    """A metric's 10%, 50% and 90% quantiles."""

    quantiles: Annotated[list[Number], Field(min_length=3, max_length=3, fail_fast=True)]


class SavedPrediction(StrictModel):
    """What the model expected of a trial when it suggested it."""

    metrics: dict[Label, SavedQuantiles] = Field(fail_fast=True)
    p_improve: Number | None
    p_feasible: Number | None = None
    p_fail: Number


class SavedCorrection(StrictModel):
    """A result that a correction replaced."""

    state: TrialState
    value: Number | None
    metrics: Metrics
    reason: Reason | None
    params: GivenParams
    replaced_at: Time
    sem: SemByMetric = Field(default={})
    censored: SideByMetric = Field(default={})
    block: Block | None = None


class SavedConfirmation(StrictModel):
    """A trial's place in a confirmation."""

    id: Count
    round: Annotated[PositiveCount, Field(le=10**6)]
    pair: Count
    role: Literal["baseline", "candidate"]


class SavedReport(StrictModel):
    """A progress report."""

    step: Count
    metrics: Metrics
    reported_at: Time


class SavedRung(StrictModel):
    """A rung of early stopping that a trial reached."""

    rung: Count
    losses: list[Number] = Field(fail_fast=True)
    """What the stopping rule keeps of each goal, with lower better."""


class CheckedTrial(StrictModel):
    """The fields of a trial that need stricter checks than their types in `TrialRow` give."""

    number: Count
    state: TrialState
    source: Source
    params: GivenParams
    metrics: Metrics | None = None
    sem: SemByMetric | None = None
    censored: SideByMetric | None = None
    block: Block | None = None
    confirmation: SavedConfirmation | None = None
    suggested_params: GivenParams | None = None
    reason: Reason | None = None
    metadata: Metadata | None = None
    excluded: Flag = False
    cost: Annotated[Number, Field(ge=0, le=1e290)] | None = None
    unconfirmed: Annotated[list[Label], Field(min_length=1, fail_fast=True)] | None = None
    rule: Label | None = None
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
    changed_at: Time | None = None
    progress: list[SavedReport] | None = Field(default=None, fail_fast=True)
    rungs: list[SavedRung] | None = Field(default=None, fail_fast=True)


_DERIVED = {"study_key", "point_key", "suggested_key", "value", "loss"}
_DERIVED |= {"lacks_metrics", "reserved_cost"}
TRIAL_FIELDS = [name for name in TrialRow._fields if name not in _DERIVED]
"""All that a trial stores and a restore cannot compute again, so a new field is exported too."""
_OTHER_FIELDS: dict[str, Any] = {
    name: (TrialRow.__annotations__[name], TrialRow._field_defaults[name])
    for name in TRIAL_FIELDS
    if name not in CheckedTrial.model_fields
}
SavedTrial = create_model(
    "SavedTrial",
    __base__=CheckedTrial,
    __doc__="The fields mean what a trial's do. One that is absent is null, false or empty.",
    **_OTHER_FIELDS,
)


class SavedDefinition(StrictModel):
    """An earlier definition, and when it was first used."""

    definition: dict[str, Any]
    since: Time
    unchanged: list[tuple[str, str, int]] = Field(default=[], fail_fast=True)
    """Large fields, such as descriptors, that are null here as another definition holds them: the
    parameter, the field, and that definition's index in this list, or -1 for the current one."""


class SavedImport(StrictModel):
    """What keeps a file's rows from being added twice."""

    file: Digest
    rows: list[Digest] = Field(fail_fast=True)


class SavedSource(StrictModel):
    """A study that this one learns from."""

    id: StudyId
    name: StudyName | None
    deleted: Flag = False


class _SavedRow(StudyNotes):
    """The fields that are stored in the study's row under these names."""

    id: StudyId
    state: Literal["active", "paused", "finished"]
    created_at: Time
    seed: Integer
    """The definition's, or the one that was drawn for it."""
    revision: Annotated[Count, Field(le=2**40)] = 0


ROW_FIELDS = list(_SavedRow.model_fields)


class SavedHead(_SavedRow):
    """All of an export but its long lists."""

    fractions: list[Label] | None = Field(default=None, max_length=10_000, fail_fast=True)
    """The metrics that an import read from percentages, 62% as 0.62."""
    percentages: list[Label] | None = Field(default=None, max_length=10_000, fail_fast=True)
    """The metrics that an import read from percentages, 62% as 62."""
    format: Literal["quantiler-study"]
    format_version: Annotated[int, Field(strict=True, ge=1)]
    filling_index: Annotated[Count, Field(le=2**40)]
    """The index of the next point of the space-filling design."""
    definition: dict[str, Any]
    defined_at: Time
    sources: list[SavedSource] = Field(default=[], max_length=limits.MAX_SOURCES, fail_fast=True)
    """What `learn_from` was resolved to."""
    earlier_ids: dict[StudyId, Count] = Field(default={}, max_length=10_000, fail_fast=True)
    """The studies that it was restored from, and how many trials each passed on."""
    former_sources: dict[StudyName | Literal[""], Count] = Field(
        default={}, max_length=10_000, fail_fast=True
    )
    """By name, the unshared sources that it no longer learns from, and its trials until then."""


class SavedStudy(SavedHead):
    """A whole study, as `format=json` exports it."""

    earlier_definitions: list[SavedDefinition]
    imports: list[SavedImport]
    trials: list[SavedTrial]
    catalogue: list[GivenParams] = Field(default=[])


def write_backup(study: StudyContext, grant: Grant) -> bytes:
    """Write the export, with each item of its long lists on a line of its own."""
    row, connection = study.row, study.connection
    definitions = {}
    for digest, document, since in studies.definition_history(connection, study.key):
        if "learn_from" in document:
            document["learn_from"] = sources.visible(connection, document["learn_from"], grant)
        definitions[digest] = document, since
    current, defined_at = definitions.pop(row.definition_digest)
    linked = [
        SavedSource(id=each.id, name=each.name, deleted=each.deleted_at is not None)
        for each in studies.by_key(connection, row.sources or [])
    ]
    readable = [each for each in linked + awaited_sources(study) if grant.may_read(each.name)]
    origins = archive.records(connection, study.key, archive.ORIGIN)
    head = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        **{name: getattr(row, name) for name in ROW_FIELDS} | notes_of(row),
        "fractions": row.counters.fractions,
        "percentages": row.counters.percentages,
        "filling_index": row.model.design_index,
        "definition": current,
        "defined_at": defined_at,
        "sources": readable[: limits.MAX_SOURCES],
        "earlier_ids": {text: count for text, count in origins if text != row.id},
    }
    former = (row.model.former_sources or {}).items()
    if shown := {name: count for name, count in former if grant.may_read(name)}:
        head["former_sources"] = shown
    imports = archive.records(connection, study.key, archive.IMPORT)
    lists: dict[str, Iterable[object]] = {
        "earlier_definitions": _without_repeats(current, definitions.values()),
        "imports": ({"file": file, "rows": rows} for file, rows in imports),
        "trials": _trials(study, sources.first_visible_prediction(study, grant)),
        "catalogue": (
            x.params for some in catalogues.in_batches(connection, study.key) for x in some
        ),
    }
    output = io.BytesIO()
    output.write(to_json(head).removesuffix(b"}"))
    for name, items in lists.items():
        output.write(f',"{name}":['.encode())
        for index, item in enumerate(items):
            output.write((b",\n" if index else b"\n") + to_json(item))
        output.write(b"\n]")
    output.write(b"}\n")
    return output.getvalue()


def _without_repeats(
    current: Document, earlier: Iterable[tuple[Document, datetime]]
) -> Iterator[Document]:
    """Yield the earlier definitions. Storage gives a large field that recurs as one object."""
    holders: dict[tuple[str, str, int], int] = {}
    for index, (document, since) in enumerate([(current, None), *earlier], -1):
        parameters = {name: dict(each) for name, each in document["parameters"].items()}
        unchanged = []
        for name, parameter in parameters.items():
            for field, value in parameter.items():
                holder = holders.setdefault((name, field, id(value)), index)
                if holder != index and isinstance(value, list | dict):
                    parameter[field] = None
                    unchanged.append((name, field, holder))
        if since:
            definition = document | {"parameters": parameters}
            yield {"definition": definition, "since": since, "unchanged": unchanged}


def _trials(study: StudyContext, first_prediction: float) -> Iterator[Document]:
    """Yield every trial with its learning curve, and from that number on with its prediction."""
    for batch in trials.in_batches(study.connection, study.key):
        curves = archive.curves(study.connection, study.key, batch[0].number, batch[-1].number)
        for trial in batch:
            fields = {name: getattr(trial, name) for name in TRIAL_FIELDS}
            if trial.number < first_prediction:
                del fields["prediction"]
            fields |= curves.get(trial.number, {})
            yield {name: x for name, x in fields.items() if x is not None and x is not False}


def awaited_sources(study: StudyContext) -> list[SavedSource]:
    """Return the sources that its restore did not find, unless `learn_from` has changed since."""
    records = archive.records(study.connection, study.key, archive.AWAITED)
    return [
        SavedSource(id=text, name=name, deleted=deleted)
        for text, (name, deleted, learn_from) in records
        if learn_from == study.definition.learn_from
    ]
