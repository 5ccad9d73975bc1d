"""Loading a JSON export. All of it is checked before any is stored."""

import pickle
import re
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from app.domain import limits
from app.domain.access import Grant
from app.domain.base import GivenParams, Params, is_number
from app.domain.definition import StudyDefinition
from app.domain.errors import (
    Forbidden,
    Invalid,
    QuantilerError,
    StudyConflict,
    StudyNotFound,
    TooLarge,
    brief,
)
from app.domain.parameters import RangeParameter
from app.domain.trials import TrialState, point_key
from app.domain.validation import explain
from app.exchange import backup
from app.exchange.backup import CheckedTrial, SavedDefinition, SavedHead, SavedImport, SavedSource
from app.storage import archive, studies, trials
from app.storage.database import Connection, Database
from app.storage.rows import StudyRow, TrialRow
from app.storage.studies import EncodedDefinition
from app.studies import catalogue, lifecycle
from app.studies.accounting import ledger
from app.studies.context import StudyContext, StudyRef
from app.studies.definitions import CompiledDefinition
from app.studies.model import hooks
from app.studies.transactions import writing
from app.studies.views import Document, view_for

T = TypeVar("T")

_MAX_PARSED_BYTES = 256 * 2**20
_BYTES_PER_CONTAINER = 24  # an export spends more on each object or array
_LISTS = ("earlier_definitions", "imports", "trials", "catalogue")
# A long list as it was written, with each item on a line of its own.
_LIST_OF_LINES = re.compile(rf',"({"|".join(_LISTS)})":\[\r?\n(?:\{{.*\}},?\r?\n)*+\]'.encode())
_ITEM = re.compile(rb"\{.*\}")
_POINT: TypeAdapter[Params] = TypeAdapter(GivenParams)


def restore(database: Database, data: bytes, grant: Grant, name: str | None) -> Document:
    """Load an export as a new study, under `name` if that is given, and return the study."""
    document, lists = _parsed(data.removeprefix(b"\xef\xbb\xbf"))
    with _within(""):
        head = SavedHead.model_validate(document)
    with _within("definition"):
        definition = _definition(head.definition, name)
    grant.check_study(definition.name)
    with _within("definition"):
        # Not the checks of a new study, which may have grown stricter since this one was created.
        compiled = CompiledDefinition(definition)
        compiled.strategy.check(definition, compiled.space)
    checked = _checked(lists, "trials", partial(_trial, definition))
    # Checked trials wait as pickles, which take a tenth of the memory.
    waiting = [pickle.dumps(batch) for batch in trials.batches(checked)]
    definitions = _definitions(head, lists["earlier_definitions"], compiled)
    imports = [*_checked(lists, "imports", lambda _, given: SavedImport.model_validate(given))]
    points = [*_checked(lists, "catalogue", partial(_point, definition))]
    with database.snapshot() as connection:
        found = [(each, _find_source(connection, each, grant)) for each in head.sources]
    missing = {each.id.lower(): each for each, row in found if row is None}
    fields = head.model_dump(include=set(backup.ROW_FIELDS))
    fields["sources"] = list(dict.fromkeys(row.key for _, row in found if row)) or None
    try:
        with lifecycle.creating(database, compiled, **fields) as study:
            connection, key = study.connection, study.key
            archive.drop_definitions(connection, key)
            for digest, (encoded, since) in definitions.items():
                studies.add_definition(connection, key, digest, encoded, since)
            study.row.counters.fractions = head.fractions
            study.row.counters.percentages = head.percentages
            catalogue.store(study, points)
            for batch in waiting:
                _add_trials(study, pickle.loads(batch))
            archive.add_imports(connection, key, study.now, [(x.file, x.rows) for x in imports])
            _store_head(study, head, missing)
    except StudyConflict as error:
        raise StudyConflict(f"{error.detail.rstrip('.')}, with `?name=`.") from None
    _link_dependents(database, key, [head.id, *head.earlier_ids], grant)
    warnings = [
        f"learn_from: the source {brief(each.name or text)} is not here, or you cannot read it. "
        "It is used again once its export is restored. To learn from another study of that name, "
        "set learn_from again."
        for text, each in missing.items()
        if not each.deleted
    ]
    with database.read() as connection:
        return view_for(replace(study, connection=connection), grant) | {"warnings": warnings}


def _parsed(data: bytes) -> tuple[Document, dict[str, Iterable[Any]]]:
    """Return the export's head and its long lists, whose items are parsed as they are read."""
    lists: dict[str, Iterable[Any]] = {
        found[1].decode(): (_json(item[0]) for item in _ITEM.finditer(data, *found.span()))
        for found in _LIST_OF_LINES.finditer(data)
    }
    document = _json(_LIST_OF_LINES.sub(b"", data))
    version = document.get("format_version") if isinstance(document, dict) else None
    if isinstance(version, int | float) and version > backup.FORMAT_VERSION:
        raise Invalid(
            f"format_version: {brief(version)} comes from a newer release; this one reads up to "
            f"{backup.FORMAT_VERSION}. Upgrade the server."
        )
    if version is None or document.get("format") != backup.FORMAT:
        raise Invalid("The file is not an export. Export the whole study as JSON to make one.")
    document.setdefault("catalogue", [])
    for field in _LISTS:
        items = document.pop(field, None)  # another program may have laid the file out afresh
        if lists.setdefault(field, items) is items and not isinstance(items, list):
            raise Invalid(f"{field}: must be a list")
    return document, lists


def _json(text: bytes) -> Any:
    containers = max(limits.MAX_CONTAINERS, len(text) // _BYTES_PER_CONTAINER)
    if len(text) > _MAX_PARSED_BYTES or text.count(b"[") + text.count(b"{") > containers:
        raise TooLarge("The file is too large to parse at once. Send it as it was exported.")
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise Invalid(f"The file is not a whole JSON export: {error}.") from None


@contextmanager
def _within(position: str) -> Iterator[None]:
    """Start the message of an error with its position in the export."""
    try:
        yield
    except ValidationError as error:
        raise explain(error.errors(), position) from None
    except QuantilerError as error:
        raise type(error)(f"{position}.{error.detail}") from None


def _checked(
    lists: dict[str, Iterable[Any]], field: str, check: Callable[[int, Any], T]
) -> Iterator[T]:
    """Yield what `check` makes of each item of that list, given its index."""
    for index, given in enumerate(lists[field]):
        with _within(f"{field}.{index}"):
            item = check(index, given)
        yield item


def _definition(document: dict[str, Any], name: str | None) -> StudyDefinition:
    return StudyDefinition.model_validate(document | ({"name": name} if name else {}))


def _definitions(
    head: SavedHead, earlier: Iterable[Any], current: CompiledDefinition
) -> dict[str, tuple[EncodedDefinition, datetime]]:
    """Return every definition by its digest. Each large field is held once."""
    found = {current.digest: (current.encoded, head.defined_at)}
    documents, texts = {-1: head.definition}, dict[str, str]()
    for index, given in enumerate(earlier):
        with _within(f"earlier_definitions.{index}"):
            saved = SavedDefinition.model_validate(given)
            documents[index] = document = saved.definition
            try:
                for name, field, holder in saved.unchanged:
                    value = documents[holder]["parameters"][name][field]
                    document["parameters"][name][field] = value
            except (LookupError, TypeError):
                raise Invalid("unchanged: names a field that no definition before it has") from None
        with _within(f"earlier_definitions.{index}.definition"):
            compiled = CompiledDefinition(_definition(document, current.definition.name))
        values = {key: texts.setdefault(key, text) for key, text in compiled.encoded.values.items()}
        if compiled.digest not in found or saved.since < found[compiled.digest][1]:
            found[compiled.digest] = compiled.encoded._replace(values=values), saved.since
    return found


def _point(definition: StudyDefinition, index: int, given: Any) -> Params:
    if index == limits.MAX_CATALOGUE:
        raise TooLarge(f"params: a catalogue has at most {limits.MAX_CATALOGUE:,} points")
    point = _POINT.validate_python(given)
    _check_point(definition, point, definition.open_contexts)
    return point


def _trial(definition: StudyDefinition, number: int, given: Any) -> tuple[TrialRow, archive.Curve]:
    saved = backup.SavedTrial.model_validate(given)
    if saved.number != number:
        raise Invalid(f"number: is {saved.number}; trials are numbered from 0, without gaps")
    _check_point(definition, saved.params)
    _check_result(definition, saved)
    fields = {name: getattr(saved, name) for name in backup.TRIAL_FIELDS}
    if nested := {name for name in ("prediction", "corrections", "confirmation") if fields[name]}:
        fields |= saved.model_dump(mode="json", include=nested, exclude_unset=True)
    fields["suggested_key"] = point_key(saved.suggested_params) if saved.suggested_params else None
    curve = {name: [*map(dict, getattr(saved, name) or ())] for name in ("progress", "rungs")}
    return TrialRow(study_key=0, point_key=point_key(saved.params), **fields), curve


def _check_point(
    definition: StudyDefinition, params: Params, optional: Container[str] = ()
) -> None:
    """Check only what every definition that the study may have had would require."""
    for name, value in params.items():
        parameter = definition.parameters.get(name)
        if parameter is None:
            raise Invalid(f"params: unknown parameter {brief(name)}")
        if isinstance(parameter, RangeParameter) and not is_number(value):
            raise Invalid(f"params.{name}: {brief(value)} is not a number")
    if len(params) < len(definition.parameters):
        for name, parameter in definition.parameters.items():
            if name not in params and name not in optional and parameter.is_active(params):
                raise Invalid(f"params.{name}: is missing")


def _check_result(definition: StudyDefinition, saved: CheckedTrial) -> None:
    has_result = not (saved.metrics or {}).keys().isdisjoint(definition.outcomes)
    if saved.state in (TrialState.COMPLETED, TrialState.STOPPED) and not has_result:
        wanted = brief(list(definition.outcomes), 200)
        raise Invalid(f"metrics: a {saved.state} trial needs at least one of {wanted}")
    metrics = saved.metrics or {}
    for field, names in (("sem", saved.sem), ("censored", saved.censored)):
        if stray := (names or {}).keys() - metrics.keys():
            raise Invalid(f"{field}: the trial has no value for {brief(min(stray))}")
    for name in definition.binary_metrics:
        if metrics.get(name, 0) not in (0, 1):
            raise Invalid(f"metrics.{name}: is binary, so it must be 0 or 1")
    progress, rungs = saved.progress or [], saved.rungs or []
    if len({each.step for each in progress}) < len(progress):
        raise Invalid("progress: a step is listed twice")
    if len({each.rung for each in rungs}) < len(rungs):
        raise Invalid("rungs: a rung is listed twice")


def _store_head(study: StudyContext, head: SavedHead, missing: dict[str, SavedSource]) -> None:
    """Store what the head holds beside the study's own fields, once its trials are stored."""
    connection, row, count = study.connection, study.row, study.row.counters.next_number
    row.model.design_index = head.filling_index
    # The stored predictions reveal a source that is missing, as they do one that has gone.
    unseen = {each.name or "": count for each in missing.values()}
    row.model.former_sources = head.former_sources | unseen or None
    archive.add_records(connection, row.key, archive.ORIGIN, head.earlier_ids | {head.id: count})
    awaited = {key: [x.name, x.deleted, study.definition.learn_from] for key, x in missing.items()}
    archive.add_records(connection, row.key, archive.AWAITED, awaited)


def _add_trials(study: StudyContext, batch: Collection[tuple[TrialRow, archive.Curve]]) -> None:
    connection, key = study.connection, study.key
    # Curves first, as the cost of a stopped trial may be taken from its reports.
    archive.add_curves(connection, key, {trial.number: curve for trial, curve in batch})
    rows = [trial._replace(study_key=key) for trial, _ in batch]
    study.row.counters.next_number += len(rows)
    ledger.record(study, [(None, trial) for trial in rows])
    archive.backdate(connection, key, {x.number: min(x.updated_at, study.now) for x in rows})


def _find_source(connection: Connection, saved: SavedSource, grant: Grant) -> StudyRow | None:
    """Find the study itself, or one that was restored from it. A namesake is another study."""
    own = studies.find(connection, text := saved.id.lower(), lock=False)
    copies = [] if saved.deleted else archive.studies_with(connection, archive.ORIGIN, [text])
    rows = [*(own[:1] if own else ()), *studies.by_key(connection, copies)]
    readable = (row for row in rows if grant.may_read(row.name))
    return min(readable, key=lambda row: row.deleted_at is not None, default=None)


def _link_dependents(database: Database, key: int, ids: Collection[str], grant: Grant) -> None:
    """Make a restored study a source of those that were restored before it and wait for it."""
    with database.read() as connection:
        waiting = archive.studies_with(connection, archive.AWAITED, ids)
        dependents = [row.id for row in studies.by_key(connection, waiting) if row.key != key]
    for text in dependents:
        with suppress(Forbidden, StudyNotFound), writing(StudyRef(database, text, grant)) as study:
            if arrived := {x.id: x.name for x in backup.awaited_sources(study) if x.id in ids}:
                study.row.sources = [*(study.row.sources or ()), key][: limits.MAX_SOURCES]
                former = (study.row.model.former_sources or {}).items()
                still = {name: count for name, count in former if name not in arrived.values()}
                study.row.model.former_sources = still or None
                hooks.search_changed(study)
                archive.drop_records(study.connection, study.key, archive.AWAITED, arrived)
