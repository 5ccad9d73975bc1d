"""Checking, adding, withdrawing and rewriting a catalogue's points."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile

from app.domain import limits
from app.domain.base import Params
from app.domain.errors import Invalid, TooLarge
from app.domain.points import read_point, with_backfills
from app.domain.trials import point_key
from app.storage import catalogues, statistics, trials
from app.storage.catalogues import Listed
from app.storage.undo import Entry
from app.studies.context import StudyContext
from app.studies.definitions import CompiledDefinition
from app.studies.model import hooks


def checked(
    compiled: CompiledDefinition, given: Iterable[Params], where: Callable[[int], str]
) -> Iterator[Params | Invalid]:
    """Each point as it is stored, or why it cannot be listed. `where` names it by its index."""
    definition = compiled.definition

    def read(index: int, point: Params) -> Params | Invalid:
        try:
            params, warnings = read_point(definition, point, where(index), definition.open_contexts)
        except Invalid as error:
            return error
        return _strays(warnings[0]) if warnings else params

    for batch in trials.batches(enumerate(given)):
        points = [read(*each) for each in batch]
        broken = compiled.broken_constraints([{} if isinstance(x, Invalid) else x for x in points])
        for (index, _), point, texts in zip(batch, points, broken, strict=True):
            yield _strays(f"{where(index)}: {texts[0]}") if texts else point


def require(compiled: CompiledDefinition) -> None:
    if not compiled.definition.catalogue:
        raise Invalid("catalogue: this study keeps none. Set catalogue to true in it first.")


def store(study: StudyContext, points: Iterable[Params]) -> int:
    """Adds those of the checked points that are not listed yet, and says how many they were."""
    if added := sum(_add(study, batch) for batch in study.in_slices(points)):
        _note_change(study)
    return added


def withdraw(study: StudyContext, points: Iterable[Params] | None) -> int:
    """Removes those that are listed, or with None all, and says how many they were."""
    if points is None:
        points = (each.params for batch in _listed(study) for each in batch)
    if removed := sum(_remove(study, list(map(point_key, x))) for x in study.in_slices(points)):
        _note_change(study)
    return removed


def fill_gaps(study: StudyContext, backfills: Params) -> None:
    """After a change of plan, give each point a value for every parameter that it now needs."""
    definition, whose = study.definition, "the catalogue's points have"
    for batch in study.in_turns(_listed(study)):
        filled = [
            with_backfills(definition, each.params, backfills, whose, definition.open_contexts)
            for each in batch
        ]
        if any(new is not old.params for old, new in zip(batch, filled, strict=True)):
            _remove(study, [each.point_key for each in batch])
            _add(study, filled)
            study.row.catalogue_version += 1


def _listed(study: StudyContext) -> Iterator[list[Listed]]:
    """Without those that are added meanwhile."""
    end = study.row.catalogue_end
    for batch in catalogues.in_batches(study.connection, study.key, study.slice):
        if not (old := list(takewhile(lambda each: each.position < end, batch))):
            return
        yield old


def _add(study: StudyContext, points: Sequence[Params]) -> int:
    row, by_key = study.row, {point_key(point): point for point in points}
    known = catalogues.listed_keys(study.connection, study.key, by_key)
    keys = [key for key in by_key if key not in known]
    width = len(study.definition.parameters)
    most = min(limits.MAX_CATALOGUE, limits.MAX_CATALOGUE_VALUES // width)
    if row.catalogue_size + len(keys) > most:
        raise TooLarge(f"points: this study's catalogue holds at most {most}; withdraw some first")
    new = [Listed(at, key, by_key[key]) for at, key in enumerate(keys, row.catalogue_end)]
    catalogues.add(study.connection, study.key, new)
    statistics.follow_catalogue(study.connection, row.catalogue_end, row.catalogue_end + len(new))
    row.catalogue_size += len(new)
    row.catalogue_end += len(new)
    return len(new)


def _remove(study: StudyContext, keys: Sequence[str]) -> int:
    if gone := catalogues.remove(study.connection, study.key, keys):
        study.remember(Entry("catalogue", gone))
    study.row.catalogue_size -= len(gone)
    return len(gone)


def _note_change(study: StudyContext) -> None:
    study.row.catalogue_version += 1
    hooks.search_changed(study)


def _strays(cause: str) -> Invalid:
    return Invalid(f"{cause}. Mend that point or leave it out, or widen the study's plan.")
