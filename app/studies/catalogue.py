"""A study's catalogue: the only points that it may suggest.

A point may leave out a context, and then holds for any value of it. Each write is all or nothing,
and safe to send again.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

from app.domain import limits
from app.domain.base import Params
from app.domain.errors import Invalid, TooLarge
from app.domain.points import read_point, with_backfills
from app.domain.trials import point_key
from app.storage import catalogues, statistics, trials
from app.storage.catalogues import Listed
from app.studies.context import StudyContext, StudyRef
from app.studies.definition_history import listed_values
from app.studies.definitions import CompiledDefinition
from app.studies.model import hooks
from app.studies.queries.cursors import cursor_at, position_of
from app.studies.transactions import reading, writing_prepared
from app.studies.views import Document


def add(ref: StudyRef, given: Sequence[Params]) -> Document:
    """Check the points, and list those that are new."""

    def prepare(study: StudyContext) -> list[Params]:
        require(study.compiled)
        points = []
        for point in checked(study.compiled, given, "points.{}".format):
            if isinstance(point, Invalid):
                raise point
            points.append(point)
        return points

    with writing_prepared(ref, prepare) as (study, points):
        added, size = store(study, points), study.row.counters.catalogue_size
    return {"added": added, "unchanged": len(given) - added, "size": size}


def remove(ref: StudyRef, given: Sequence[Params] | None) -> Document:
    """Withdraw the points, or with None all. One that is listed need no longer be valid."""

    def prepare(study: StudyContext) -> list[str] | None:
        if given is None:
            return None
        definition, was_listed = study.definition, listed_values(study)
        keys = list(map(point_key, given))
        listed = catalogues.listed_keys(study.connection, study.key, keys)
        for i, point in enumerate(given):
            if keys[i] not in listed:
                where, optional = f"points.{i}", definition.open_contexts
                keys[i] = point_key(read_point(definition, point, where, optional, was_listed)[0])
        return keys

    with writing_prepared(ref, prepare) as (study, keys):
        if removed := _remove(study, keys):
            hooks.search_changed(study)
    size = study.row.counters.catalogue_size
    return {"removed": removed, "unchanged": len(given) - removed if given else 0, "size": size}


def page(ref: StudyRef, limit: int, cursor: str | None) -> Document:
    """Return some of the points, in the order that they were added."""
    after = position_of(cursor, "catalogue")[0] if cursor else -1
    with reading(ref, snapshot=True) as study:
        rows = catalogues.page(study.connection, study.key, after, limit + 1)
    return {
        "points": [row.params for row in rows[:limit]],
        "size": study.row.counters.catalogue_size,
        "next": cursor_at("catalogue", rows[limit - 1].position) if len(rows) > limit else None,
    }


def require(compiled: CompiledDefinition) -> None:
    """Raise `Invalid` unless the study keeps a catalogue."""
    if not compiled.definition.catalogue:
        raise Invalid("catalogue: this study keeps none. Set catalogue to true in it first.")


def checked(
    compiled: CompiledDefinition, given: Iterable[Params], where: Callable[[int], str]
) -> Iterator[Params | Invalid]:
    """Yield each point as it is stored, or why it cannot be. `where` names it by its index."""
    definition = compiled.definition

    def read(index: int, point: Params) -> Params | Invalid:
        try:
            params, warnings = read_point(definition, point, where(index), definition.open_contexts)
        except Invalid as error:
            return error
        return _refusal(warnings[0]) if warnings else params

    for batch in trials.batches(enumerate(given)):
        points = [read(*each) for each in batch]
        broken = iter(compiled.broken_constraints([x for x in points if isinstance(x, dict)]))
        for (index, _), point in zip(batch, points, strict=True):
            texts = isinstance(point, dict) and next(broken)
            yield _refusal(f"{where(index)}: {texts[0]}") if texts else point


def store(study: StudyContext, points: Iterable[Params]) -> int:
    """Add those of the checked points that are not listed yet, and return how many they were."""
    counters = study.row.counters
    start = counters.catalogue_end
    for batch in trials.batches(points):
        new = _unlisted(study, enumerate(batch))
        _insert(
            study, [x._replace(position=at) for at, x in enumerate(new, counters.catalogue_end)]
        )
        counters.catalogue_end += len(new)
        statistics.follow_catalogue(
            study.connection, counters.catalogue_end - len(new), counters.catalogue_end
        )
    if added := counters.catalogue_end - start:
        hooks.search_changed(study)
    return added


def fill_gaps(study: StudyContext, backfills: Params) -> None:
    """Give each point a value for every parameter that a new definition has made active."""
    definition, whose = study.definition, "the catalogue's points have"
    for batch in catalogues.in_batches(study.connection, study.key):
        filled = [
            with_backfills(definition, each.params, backfills, whose, definition.open_contexts)
            for each in batch
        ]
        changed = [(x, new) for x, new in zip(batch, filled, strict=True) if new is not x.params]
        if changed:
            _remove(study, [old.point_key for old, _ in changed])
            _insert(study, _unlisted(study, ((old.position, new) for old, new in changed)))


def _unlisted(study: StudyContext, points: Iterable[tuple[int, Params]]) -> list[Listed]:
    """Return the rows of those points that are not in the catalogue, each once."""
    rows: dict[str, Listed] = {}
    for position, params in points:
        rows.setdefault(key := point_key(params), Listed(position, key, params))
    known = catalogues.listed_keys(study.connection, study.key, rows)
    return [row for key, row in rows.items() if key not in known]


def _insert(study: StudyContext, rows: Sequence[Listed]) -> None:
    width = len(study.definition.parameters)
    most = min(limits.MAX_CATALOGUE, limits.MAX_CATALOGUE_VALUES // width)
    if study.row.counters.catalogue_size + len(rows) > most:
        raise TooLarge(f"points: this study's catalogue holds at most {most}; withdraw some first")
    catalogues.add(study.connection, study.key, rows)
    study.row.counters.catalogue_size += len(rows)


def _remove(study: StudyContext, keys: Sequence[str] | None) -> int:
    removed = catalogues.remove(study.connection, study.key, keys)
    study.row.counters.catalogue_size -= removed
    return removed


def _refusal(cause: str) -> Invalid:
    return Invalid(f"{cause}. Correct that point or leave it out, or change the study.")
