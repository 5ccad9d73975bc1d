"""Creating, reading, deleting and undeleting studies."""

import secrets
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any

from app.domain.access import Grant
from app.domain.definition import NewStudy, StudyDefinition
from app.domain.errors import StudyConflict, brief
from app.storage import hidden, studies
from app.storage.database import Connection, Database, clock
from app.storage.holds import long_transaction
from app.storage.rows import StudyRow
from app.storage.signals import Channel
from app.studies import purging, sources
from app.studies.context import StudyContext, StudyRef
from app.studies.definitions import CompiledDefinition, compile_definition, stored_definition
from app.studies.differences import differences
from app.studies.model import hooks
from app.studies.transactions import reading, writing
from app.studies.views import Document, view_for


def create(database: Database, given: StudyDefinition, grant: Grant) -> tuple[Document, bool]:
    """The study, and whether it is new. The notes of a `NewStudy` go only to a new one."""
    grant.check_study(given.name)
    is_noted = isinstance(given, NewStudy)
    notes = given.model_dump(include={"description", "tags"}) if is_noted else {}
    compiled = compile_definition(given.definition if isinstance(given, NewStudy) else given)
    while True:
        with database.snapshot() as connection:
            # First, so that a script still joins its study when a source is gone.
            if found := studies.find(connection, given.name or "", lock=False):
                study = StudyContext(connection, *found)
                _check_joins(study, compiled, grant)
                return view_for(study, grant) | compiled.remarks, False
            keys = sources.resolve(connection, compiled.definition, grant)
        with database.write() as connection:
            if new := _insert(connection, compiled, sources=keys, **notes):
                view = view_for(new, grant) | compiled.remarks
                break
    database.signals.send(Channel.WORK)
    return view, True


def _insert(
    connection: Connection, compiled: CompiledDefinition, **fields: Any
) -> StudyContext | None:
    """A new study with those fields of its row set; None if its name or id is taken."""
    now = clock(connection)
    study = StudyContext(connection, _new_row(compiled, now, fields), now)
    if not studies.insert(connection, study.row):
        return None
    inserted = vars(study.row).copy()
    _begin(study, compiled)
    if changes := {name: new for name, new in vars(study.row).items() if new != inserted[name]}:
        studies.save(connection, study.key, changes)
    return study


@contextmanager
def creating(
    database: Database, compiled: CompiledDefinition, **fields: Any
) -> Iterator[StudyContext]:
    """A new study, to be filled in a long write. It appears whole on leaving, or not at all.

    It gets a fresh id if the one in `fields` is taken.
    """
    taken = StudyConflict(
        f"A study named {brief(compiled.definition.name)} exists. Delete it, or give this one "
        "another name."
    )
    try:
        with long_transaction(database) as (connection, holder):
            now = clock(connection)
            row = _new_row(compiled, now, fields)
            if studies.find(connection, row.name or "", lock=False):
                raise taken
            stand_in = replace(row, **hidden.fields(now))
            studies.insert(connection, stand_in)
            row.key = stand_in.key
            study = StudyContext(connection, row, now, holder.hold_on(row.key))
            _begin(study, compiled)
            yield study
            if studies.find(connection, row.id, lock=False):
                row.id = str(uuid.uuid4())
            whole = {name: value for name, value in vars(row).items() if name != "key"}
            if not studies.save_if_unique(connection, row.key, whole):
                raise taken
    except Exception:
        purging.sweep(database)
        raise
    database.signals.send(Channel.WORK)


def read(ref: StudyRef, *, descriptors: bool = True) -> Document:
    with reading(ref, even_held=True) as study:
        return view_for(study, ref.grant, descriptors=descriptors)


def delete(ref: StudyRef, *, purge: bool) -> None:
    with writing(ref, even_deleted=True) as study:
        study.row.deleted_at = study.row.deleted_at or study.now
        hooks.study_deleted(study)
        if purge:
            vars(study.row).update(hidden.fields(study.now))
    if purge:
        purging.remove(ref.database, study.key)
        purging.sweep(ref.database)


def undelete(ref: StudyRef) -> Document:
    with writing(ref, even_deleted=True) as study:
        row = study.row
        if row.deleted_at:
            if not studies.save_if_unique(study.connection, study.key, {"deleted_at": None}):
                raise StudyConflict(
                    f"Another study now has the name {brief(row.name)}. Delete that one first."
                )
            row.deleted_at = None
            hooks.study_undeleted(study)
        return view_for(study, ref.grant)


def _new_row(compiled: CompiledDefinition, now: datetime, fields: dict[str, Any]) -> StudyRow:
    seed = compiled.definition.seed
    defaults: dict[str, Any] = {
        "key": 0,
        "id": str(uuid.uuid4()),
        "name": compiled.definition.name,
        "seed": secrets.randbits(53) if seed is None else seed,
        "definition_digest": compiled.digest,
        "created_at": now,
        "updated_at": now,
    }
    return StudyRow(**defaults | fields)


def _begin(study: StudyContext, compiled: CompiledDefinition) -> None:
    study.compiled = compiled
    studies.add_definition(study.connection, study.key, compiled.digest, compiled.text, study.now)
    hooks.study_created(study)


def _check_joins(study: StudyContext, asked: CompiledDefinition, grant: Grant) -> None:
    def differing_from(stored: CompiledDefinition) -> list[str]:
        fields = differences(stored, asked)
        if "learn_from" in fields:  # a caller must not be able to test guesses at hidden names
            own, other = (
                sources.visible(study.connection, each.definition.learn_from, grant)
                for each in (stored, asked)
            )
            return [field for field in fields if field != "learn_from" or own != other]
        return fields

    if differing := differing_from(study.compiled):
        original = studies.digests(study.connection, study.key)[0]
        if differing_from(stored_definition(study.connection, study.row, original)):
            raise StudyConflict(
                f"A study named {brief(study.row.name)} exists, and differs in "
                f"{', '.join(differing[:20])}. Choose another name, or update that study.",
                fields=differing,
            )
