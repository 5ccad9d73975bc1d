"""Creating, reading, deleting and undeleting studies."""

import json
import secrets
import uuid
from typing import Any

from app.domain.access import Grant
from app.domain.definition import StudyDefinition
from app.domain.errors import StudyConflict, brief
from app.storage import studies
from app.storage.database import Connection, Database, clock
from app.storage.rows import StudyRow
from app.studies.context import StudyContext, StudyRef
from app.studies.definitions import CompiledDefinition, compile_definition, stored_definition
from app.studies.model import bandit, schedule
from app.studies.transactions import reading, writing
from app.studies.views import Document, study_view


def create(database: Database, definition: StudyDefinition, grant: Grant) -> tuple[Document, bool]:
    """The study, and whether it is new."""
    grant.check_study(definition.name)
    compiled = compile_definition(definition)
    with database.write() as connection:
        while True:
            if study := insert(connection, compiled):
                return study_view(study.row, compiled), True
            # The holder of the name may be deleted between these two statements.
            if found := studies.find(connection, definition.name or "", lock=False):
                return _join(StudyContext(connection, *found), compiled), False


def insert(
    connection: Connection, compiled: CompiledDefinition, **fields: Any
) -> StudyContext | None:
    """A new study with those fields of its row set; None if its name or id is taken."""
    now, seed = clock(connection), compiled.definition.seed
    defaults: dict[str, Any] = {
        "key": 0,
        "id": str(uuid.uuid4()),
        "name": compiled.definition.name,
        "seed": secrets.randbits(53) if seed is None else seed,
        "definition_digest": compiled.digest,
        "created_at": now,
        "updated_at": now,
    }
    study = StudyContext(connection, StudyRow(**defaults | fields), now)
    if not studies.insert(connection, study.row):
        return None
    studies.add_definition(connection, study.key, compiled.digest, compiled.document, now)
    if compiled.bandit:
        bandit.rebuild(study)
    return study


def read(ref: StudyRef) -> Document:
    with reading(ref) as study:
        return study_view(study.row, study.compiled)


def delete(ref: StudyRef, *, purge: bool) -> None:
    with writing(ref, even_deleted=True) as study:
        row = study.row
        if purge:
            studies.purge(study.connection, study.key)
        row.deleted_at = row.deleted_at or study.now
        row.fit_due_at = row.describe_due_at = None
        row.publications += 1  # releases those who wait


def undelete(ref: StudyRef) -> Document:
    with writing(ref, even_deleted=True) as study:
        row = study.row
        if row.deleted_at:
            if not studies.undelete(study.connection, study.key):
                raise StudyConflict(
                    f"Another study now has the name {brief(row.name)}. Delete that one first."
                )
            row.deleted_at, row.fit_failures = None, 0
            if not study.compiled.bandit:
                schedule.call_for_fit(study)
            schedule.call_for_description(study)
        return study_view(row, study.compiled)


def _join(study: StudyContext, asked: CompiledDefinition) -> Document:
    differing = differences(study.compiled, asked)
    if differing:
        digest = studies.original_digest(study.connection, study.key)
        if differences(stored_definition(study.connection, study.row, digest), asked):
            raise StudyConflict(
                f"A study named {brief(study.row.name)} exists, and differs in "
                f"{', '.join(differing[:20])}. Choose another name, or PATCH that study.",
                fields=differing,
            )
    return study_view(study.row, study.compiled)


def differences(one: CompiledDefinition, other: CompiledDefinition) -> list[str]:
    """The fields that differ in meaning: spelled-out defaults and the order of keys do not."""
    first, second = _meaning(one), _meaning(other)
    return [field for field in first | second if first.get(field) != second.get(field)]


def _meaning(compiled: CompiledDefinition) -> dict[str, str]:
    definition = compiled.definition
    fields = definition.model_dump(exclude={"parameters", "direction", "metrics"})
    fields["strategy"] = compiled.searcher.strategy.model_dump()
    fields["noisy"] = compiled.noisy
    outcomes = {name: metric.model_dump() for name, metric in definition.outcomes.items()}
    if list(outcomes) == ["value"] and not definition.outcomes["value"].is_limited:
        fields["direction"] = outcomes["value"]["goal"]
    else:
        fields["metrics"] = outcomes
    fields |= {f"parameters.{name}": p.model_dump() for name, p in definition.parameters.items()}
    # As JSON, in which `true` is not `1`; read back, so that `1.0` is.
    return {
        name: json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)
        for name, value in fields.items()
    }
