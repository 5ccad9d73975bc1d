"""The two ways into a study: `reading` and `writing`.

Every write locks the study's row first, so there is one lock order and no deadlock.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TypeVar

from app.domain.definition import UUID_SHAPE
from app.domain.errors import StudyNotFound, brief
from app.domain.trials import TrialState
from app.storage import studies, trials
from app.storage.database import Connection, DatabaseDown
from app.studies.accounting import ledger
from app.studies.accounting.lease import expire_overdue, has_overdue
from app.studies.context import StudyContext, StudyRef
from app.studies.model import hooks

T = TypeVar("T")

_TICK = timedelta(microseconds=1)


@contextmanager
def writing(
    ref: StudyRef, *, even_deleted: bool = False, durable: bool = True, wait: bool = True
) -> Iterator[StudyContext]:
    """Open the study in one transaction, and save the changes to its row on leaving.

    On SQLite all other writers wait meanwhile, so parse and check beforehand. `durable` and
    `wait` are those of `Database.write`.
    """
    if ref.within:
        ref.grant.check_study(ref.within.row.name)
        ref.within.now += _TICK
        yield ref.within
        return
    with ref.database.write(durable=durable, wait=wait) as connection:
        study = open_study(connection, ref, lock=True, even_deleted=even_deleted)
        study.now = max(study.now, study.row.updated_at + _TICK)
        before = studies.columns(study.row)
        if hooks.sources_changed(study):
            hooks.search_changed(study)
        if study.row.counters.needs_recount:
            _recount_costs(study)
        if has_overdue(study):
            expire_overdue(study)
        yield study
        studies.save(connection, study.row, before, study.now)


@contextmanager
def reading(ref: StudyRef, *, snapshot: bool = False) -> Iterator[StudyContext]:
    """Open the study for reading; with `snapshot`, all statements see the same moment.

    Leases that have run out are expired first, and a model whose sources have changed is reset, so
    that reads are true without a worker. Behind a long write or on a full disk that is left for
    later, and the last commit is read as it is.
    """
    begin = ref.database.snapshot if snapshot else ref.database.read
    with begin() as connection:
        study = open_study(connection, ref, lock=False)
        if not has_overdue(study) and not hooks.sources_changed(study):
            yield study
            return
    with suppress(DatabaseDown), writing(ref, wait=False):
        pass
    with begin() as connection:
        study = open_study(connection, ref, lock=False)
        hooks.hide_stale_model(study)
        yield study


@contextmanager
def writing_prepared(
    ref: StudyRef, prepare: Callable[[StudyContext], T]
) -> Iterator[tuple[StudyContext, T]]:
    """Open the study as `writing` does, with what `prepare` made of it beforehand.

    Slow checks thus hold no lock. They run again if the definition or the sources change meanwhile.
    """

    def basis(study: StudyContext) -> object:
        return study.key, study.row.definition_digest, study.row.sources

    while True:
        with reading(ref, snapshot=True) as seen:
            prepared = prepare(seen)
        with writing(ref) as study:
            if basis(study) == basis(seen):
                yield study, prepared
                return


def _recount_costs(study: StudyContext) -> None:
    """Reserve what the running trials will cost, and fill in the costs that ended ones lack."""
    study.row.counters.needs_recount = False
    if study.definition.is_costed:
        running = trials.in_batches(study.connection, study.key, TrialState.RUNNING)
        ledger.rewrite(study, ((trial, trial) for batch in running for trial in batch))


def open_study(
    connection: Connection, ref: StudyRef, *, lock: bool, even_deleted: bool = False
) -> StudyContext:
    """Return the study within a transaction that is open already."""
    if not UUID_SHAPE.fullmatch(ref.text):
        ref.grant.check_study(ref.text)  # before the look-up, which would reveal what exists
    found = studies.find(connection, ref.text, lock=lock)
    if found is None:
        raise StudyNotFound(f"No study has the id or name {brief(ref.text)}.")
    row, now = found
    ref.grant.check_study(row.name)
    if row.deleted_at and not even_deleted:
        raise StudyNotFound(f"The study was deleted. To restore it, undelete its id, {row.id}.")
    return StudyContext(connection, row, now)
