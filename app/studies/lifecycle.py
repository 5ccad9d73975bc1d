"""Creating, joining, reading, deleting and undeleting studies, and sweeping what has expired."""

import secrets
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

from app.domain.access import Grant
from app.domain.definition import NewStudy, StudyDefinition, StudyNotes
from app.domain.errors import StudyConflict, StudyNotFound, brief
from app.storage import idempotency, jobs, studies
from app.storage.database import Database, DatabaseDown, clock
from app.storage.rows import StudyRow
from app.studies import baseline, designs, sources
from app.studies.context import StudyContext, StudyRef
from app.studies.definitions import CompiledDefinition, compile_definition, stored_definition
from app.studies.model import hooks
from app.studies.transactions import reading, writing
from app.studies.views import Document, view_for


def create(database: Database, given: StudyDefinition, grant: Grant) -> tuple[Document, bool]:
    """Create or join a study, and return it and whether it is new. Joining ignores the notes."""
    grant.check_study(given.name)
    notes = given.model_dump(include=set(StudyNotes.model_fields))
    compiled = compile_definition(given.definition if isinstance(given, NewStudy) else given)
    warnings = {"warnings": compiled.warnings}
    while True:
        with database.snapshot() as connection:
            # First, so that a script still joins its study when a source is gone.
            if found := studies.find(connection, given.name or "", lock=False):
                study = StudyContext(connection, *found)
                _check_joins(study, compiled, grant)
                return view_for(study, grant) | warnings, False
            baseline.check(compiled)
            designs.check(compiled)
            keys = sources.resolve(connection, compiled.definition, grant)
        # On a conflict, another client has just created it, and the next round joins it.
        with suppress(StudyConflict), creating(database, compiled, sources=keys, **notes) as study:
            if compiled.baseline:
                baseline.queue(study)
            return view_for(study, grant) | warnings, True


@contextmanager
def creating(
    database: Database, compiled: CompiledDefinition, **fields: Any
) -> Iterator[StudyContext]:
    """Open a new study with those fields of its row. It appears whole on leaving, or not at all.

    It gets a fresh id if the one in `fields` is taken. Raises `StudyConflict` if its name is.
    """
    with database.write() as connection:
        now = clock(connection)
        row = _new_row(compiled, now, fields)
        if not studies.insert(connection, row):
            row.id = str(uuid.uuid4())
            if not studies.insert(connection, row):
                raise StudyConflict(
                    f"A study named {brief(row.name)} exists. Delete it, or give this one another "
                    "name."
                )
        inserted, study = studies.columns(row), StudyContext(connection, row, now)
        study.compiled = compiled
        studies.add_definition(connection, study.key, compiled.digest, compiled.encoded, now)
        hooks.study_created(study)
        yield study
        studies.save(connection, row, inserted, row.updated_at)


def read(ref: StudyRef, *, descriptors: bool = True) -> Document:
    """Return the study as the caller may see it."""
    with reading(ref) as study:
        return view_for(study, ref.grant, descriptors=descriptors)


def delete(ref: StudyRef, *, purge: bool) -> None:
    """Hide the study and free its name, or with `purge` remove it for good."""
    with writing(ref, even_deleted=True) as study:
        study.row.deleted_at = study.row.deleted_at or study.now
        hooks.study_deleted(study)
        if purge:
            studies.purge(study.connection, study.key)
    _update_dependents(ref.database, study.key)


def undelete(ref: StudyRef) -> Document:
    """Bring a deleted study back, and return it."""
    with writing(ref, even_deleted=True) as study:
        row = study.row
        if row.deleted_at:
            if not studies.undelete(study.connection, study.key):
                raise StudyConflict(
                    f"Another study now has the name {brief(row.name)}. Delete that one first."
                )
            row.deleted_at = None
            hooks.study_undeleted(study)
        view = view_for(study, ref.grant)
    _update_dependents(ref.database, study.key)
    return view


def sweep(database: Database) -> None:
    """Expire overdue trials, and delete old idempotency records and heartbeats.

    It waits for no lock: what is left is done next time.
    """
    with database.read() as connection:
        overdue = studies.with_overdue_leases(connection)
    for each in overdue:
        with suppress(StudyNotFound, DatabaseDown), writing(StudyRef(database, each), wait=False):
            pass  # opening a study expires its overdue trials
    with database.write(durable=False, wait=False) as connection:
        idempotency.drop_expired(connection)
        jobs.drop_dead_workers(connection, clock(connection))


def _update_dependents(database: Database, key: int) -> None:
    """Open each study that learns from this one, which resets a model whose sources have changed.

    Each has its own transaction, as two studies may learn from each other and would deadlock.
    """
    with database.read() as connection:
        ids = studies.dependent_ids(connection, key)
    for each in ids:
        with suppress(StudyNotFound), writing(StudyRef(database, each), even_deleted=True):
            pass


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


def _check_joins(study: StudyContext, asked: CompiledDefinition, grant: Grant) -> None:
    """Raise `StudyConflict` unless it is the study's current or its original definition."""

    def differing_from(stored: CompiledDefinition) -> list[str]:
        fields = stored.differences(asked)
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
