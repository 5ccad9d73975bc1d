"""What callers do with a catalogue. Each write is all or nothing, and safe to send again."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from app.domain.base import Params
from app.domain.errors import Invalid
from app.domain.points import read_point
from app.storage import catalogues
from app.studies import earlier_plans
from app.studies.catalogue import contents
from app.studies.context import StudyContext, StudyRef
from app.studies.queries.cursors import cursor_at, position_of
from app.studies.transactions import reading, writing
from app.studies.views import Document

Prepared = TypeVar("Prepared")


def add(ref: StudyRef, given: Sequence[Params]) -> Document:
    def prepare(study: StudyContext) -> list[Params]:
        contents.require(study.compiled)
        points = []
        for point in contents.checked(study.compiled, given, "points.{}".format):
            if isinstance(point, Invalid):
                raise point
            points.append(point)
        return points

    added, size = _change(ref, prepare, contents.store)
    return {"added": added, "unchanged": len(given) - added, "size": size}


def remove(ref: StudyRef, given: Sequence[Params] | None) -> Document:
    """With None, all. A point may lie outside today's plan."""

    def prepare(study: StudyContext) -> list[Params] | None:
        if given is None:
            return None
        definition, was_listed = study.definition, earlier_plans.listed_values(study)
        return [
            read_point(definition, point, f"points.{i}", definition.open_contexts, was_listed)[0]
            for i, point in enumerate(given)
        ]

    removed, size = _change(ref, prepare, contents.withdraw)
    return {"removed": removed, "unchanged": len(given) - removed if given else 0, "size": size}


def page(ref: StudyRef, limit: int, cursor: str | None) -> Document:
    after = position_of(cursor, "catalogue")[0] if cursor else -1
    with reading(ref, snapshot=True) as study:
        rows = catalogues.page(study.connection, study.key, after, limit + 1)
    return {
        "points": [row.params for row in rows[:limit]],
        "size": study.row.catalogue_size,
        "next": cursor_at("catalogue", rows[limit - 1].position) if len(rows) > limit else None,
    }


def _change(
    ref: StudyRef,
    prepare: Callable[[StudyContext], Prepared],
    apply: Callable[[StudyContext, Prepared], int],
) -> tuple[int, int]:
    """Points are checked with no lock held, and again if the plan changed meanwhile."""
    while True:
        with reading(ref) as seen:
            prepared = prepare(seen)
        with writing(ref, long=True) as study:
            if (study.key, study.row.definition_digest) == (seen.key, seen.row.definition_digest):
                return apply(study, prepared), study.row.catalogue_size
