"""The earlier studies that one learns from. A caller hears only of those that it may read."""

from collections.abc import Iterator
from itertools import islice

from app.domain.access import FULL_ACCESS, Grant
from app.domain.definition import UUID_SHAPE, StudyDefinition
from app.domain.errors import Invalid, brief
from app.domain.limits import MAX_SOURCES
from app.domain.matching import matched_goals, shared_parameters
from app.storage import studies
from app.storage.database import Connection
from app.storage.rows import StudyRow
from app.studies.definitions import stored_definition

_MATCHES_LOOKED_AT = 1_000


def resolve(
    connection: Connection,
    definition: StudyDefinition,
    grant: Grant,
    own_key: int | None = None,
    passed_over: list[str] | None = None,
) -> list[int] | None:
    """The keys of the named studies, and then of the newest that match a pattern.

    A name that cannot be used raises `Invalid`, unless `passed_over` is there to take the cause.
    """
    keys: dict[int, None] = {}
    for index, text in enumerate(definition.learn_from):
        if text.endswith("*"):
            continue
        source = _readable(connection, text, grant)
        if source is None:
            cause = "is no study that you can read; check the name, or end it with * for a pattern"
        elif source.key == own_key:
            cause = "is this study itself"
        elif not (cause := _misfit(connection, definition, source)):
            keys[source.key] = None
            continue
        if passed_over is None:
            raise Invalid(f"learn_from.{index}: {brief(text)} {cause}")
        passed_over.append(f"learn_from.{index}: {brief(text)} {cause}")
    others = (x for x in _matching(connection, definition, grant, own_key) if x not in keys)
    return [*keys, *islice(others, MAX_SOURCES - len(keys))] or None


def live(connection: Connection, study: StudyRow, grant: Grant = FULL_ACCESS) -> list[StudyRow]:
    """In a fixed order, without those that are deleted or purged."""
    found = studies.by_key(connection, study.sources) if study.sources else []
    return [each for each in found if not each.deleted_at and grant.may_read(each.name)]


def visible(connection: Connection, texts: list[str], grant: Grant) -> list[str]:
    """Of a `learn_from`, what tells this caller of no study beyond its reach."""

    def is_visible(text: str) -> bool:
        if UUID_SHAPE.fullmatch(text):
            return _readable(connection, text, grant) is not None
        covers_own = text.endswith("*") and grant.prefix.startswith(text[:-1])
        return covers_own or grant.may_read(text)

    return list(filter(is_visible, texts)) if grant.prefix else texts


def _readable(connection: Connection, text: str, grant: Grant) -> StudyRow | None:
    found = studies.find(connection, text, lock=False)
    return found[0] if found and not found[0].deleted_at and grant.may_read(found[0].name) else None


def _matching(
    connection: Connection, definition: StudyDefinition, grant: Grant, own_key: int | None
) -> Iterator[int]:
    if starts := [text[:-1] for text in definition.learn_from if text.endswith("*")]:
        for source in studies.named_like(connection, starts, grant.prefix, _MATCHES_LOOKED_AT):
            if source.key != own_key and not _misfit(connection, definition, source):
                yield source.key


def _misfit(connection: Connection, definition: StudyDefinition, source: StudyRow) -> str:
    """Why nothing can be learned from it; empty if something can."""
    theirs = stored_definition(connection, source).definition
    if not shared_parameters(definition, theirs):
        return f"shares no parameter with this study; it has {brief(list(theirs.parameters), 200)}"
    if not matched_goals(definition, theirs):
        return f"shares no goal with this study; it has {brief(list(theirs.goals), 200)}"
    return ""
