"""The earlier studies that one learns from, and which tokens may see or use them."""

import math
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from app.domain.access import FULL_ACCESS, Grant
from app.domain.definition import UUID_SHAPE, StudyDefinition
from app.domain.errors import Forbidden, Invalid, brief
from app.domain.limits import MAX_SOURCES
from app.domain.matching import matched_metrics, shared_parameters
from app.storage import studies
from app.storage.database import Connection
from app.storage.rows import StudyRow
from app.studies.context import StudyContext
from app.studies.definitions import stored_definition

_MATCHES_LOOKED_AT = 1_000


class Revised(NamedTuple):
    """A study's sources after a patch of its `learn_from`."""

    learn_from: list[str]
    keys: list[int] | None
    warnings: list[str]


def resolve(
    connection: Connection,
    definition: StudyDefinition,
    grant: Grant,
    own_key: int | None = None,
    optional: Collection[str] = (),
) -> list[int] | None:
    """Return the keys of the named studies, and then of the newest that match a pattern.

    Raises `Invalid` for a name that cannot be used, unless it is among the `optional`.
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
        if text not in optional:
            raise Invalid(f"learn_from.{index}: {brief(text)} {cause}")
    others = (x for x in _matching(connection, definition, grant, own_key) if x not in keys)
    return [*keys, *islice(others, MAX_SOURCES - len(keys))] or None


def revise(study: StudyContext, new: StudyDefinition, grant: Grant) -> Revised:
    """Resolve a new `learn_from`, keeping the sources that the caller could not have named.

    Those are the ones hidden from its token, and deleted ones, which may yet be brought back.
    """
    connection, old, given = study.connection, study.definition.learn_from, new.learn_from
    shown, current = visible(connection, old, grant), _stored(study)
    hidden = [each for each in current if not grant.may_read(each.name)]
    if not given:
        dropped = ["learn_from: the sources that your token may not read were removed too"]
        return Revised([], None, dropped if hidden else [])
    texts = old if given == shown else [*given, *(text for text in old if text not in shown)]
    gone = [x for x in given if x in shown and x[-1] != "*" and not _readable(connection, x, grant)]
    deleted = [x for x in current if x.deleted_at and any(_names(text, x) for text in texts)]
    found = resolve(connection, new, grant, study.key, optional=gone) or []
    keys = list(dict.fromkeys([*found, *(each.key for each in hidden + deleted)]))[:MAX_SOURCES]
    is_unchanged = set(keys) == {each.key for each in current}
    warnings = [f"learn_from: {brief(text)} was deleted, and is passed over" for text in gone]
    return Revised(texts, study.row.sources if is_unchanged else keys or None, warnings)


def live(connection: Connection, study: StudyRow, grant: Grant = FULL_ACCESS) -> list[StudyRow]:
    """Return the sources that the caller may read, in a fixed order, without deleted ones."""
    found = studies.by_key(connection, study.sources) if study.sources else []
    return [each for each in found if not each.deleted_at and grant.may_read(each.name)]


def visible(connection: Connection, texts: list[str], grant: Grant) -> list[str]:
    """Return the entries of a `learn_from` that reveal no study which the caller may not read."""

    def is_visible(text: str) -> bool:
        if UUID_SHAPE.fullmatch(text):
            return _readable(connection, text, grant) is not None
        covers_own = text.endswith("*") and grant.prefix.startswith(text[:-1])
        return covers_own or grant.may_read(text)

    return list(filter(is_visible, texts)) if grant.prefix else texts


def may_use_model(study: StudyContext, grant: Grant) -> bool:
    """Whether each source that steers the model is shared, or readable by the caller.

    A source passes on its own results and nothing of its sources, so only direct ones count. One
    that was deleted or purged since the study was opened still steers the model that was read.
    """
    if not grant.prefix or not (keys := study.row.model.live_sources):
        return True
    found = studies.by_key(study.connection, keys)
    return len(found) == len(keys) and all(x.shared or grant.may_read(x.name) for x in found)


def first_visible_prediction(study: StudyContext, grant: Grant) -> float:
    """Return the first trial number whose stored prediction the caller may see, or infinity.

    A prediction reveals the sources of the model that made it, also once they are gone.
    """
    if not may_use_model(study, grant):
        return math.inf
    former = study.row.model.former_sources or {}
    return max((end for name, end in former.items() if not grant.may_read(name)), default=0)


def note_departures(study: StudyContext) -> None:
    """Remember the unshared sources that steered the model until now, and no longer do."""
    model, staying = study.row.model, {each.key for each in live(study.connection, study.row)}
    for key in set(model.live_sources or ()) - staying:
        found = studies.by_key(study.connection, [key])
        if not (found and found[0].shared):
            name = found[0].name if found else None
            end = {name or "": study.row.counters.next_number}
            model.former_sources = (model.former_sources or {}) | end


def check_model_access(study: StudyContext, grant: Grant) -> None:
    """Raise `Forbidden` unless the caller may use the study's model."""
    if not may_use_model(study, grant):
        raise Forbidden(
            "This study learns from a study that your token may not read, and its model would "
            "reveal that one. Ask someone whose token can write to that source to set its "
            "`shared` to true, or to take it out of this study's learn_from."
        )


def _stored(study: StudyContext) -> list[StudyRow]:
    return studies.by_key(study.connection, study.row.sources) if study.row.sources else []


def _names(text: str, source: StudyRow) -> bool:
    if text.endswith("*"):
        return (source.name or "").startswith(text[:-1])
    return text == source.name or text.lower() == source.id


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
    """Return why nothing can be learned from the source, or "" if something can."""
    theirs = stored_definition(connection, source).definition
    if not shared_parameters(definition, theirs):
        return f"shares no parameter with this study; it has {brief(list(theirs.parameters), 200)}"
    if not matched_metrics(definition, theirs):
        return (
            f"shares no goal or metric with this study; it has {brief(list(theirs.outcomes), 200)}"
        )
    return ""
