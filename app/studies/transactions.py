"""The two ways into a study. Every write locks the study's row first: one order, no deadlock."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from app.domain.definition import UUID_SHAPE
from app.domain.errors import StudyBusy, StudyNotFound, brief
from app.storage import studies, undo
from app.storage.database import Connection
from app.storage.holds import long_transaction
from app.storage.signals import Channel
from app.studies.context import StudyContext, StudyRef
from app.studies.definitions import is_loaded, stored_definition
from app.studies.trials.lease import expire_overdue, has_overdue

_TICK = timedelta(microseconds=1)


@contextmanager
def writing(
    ref: StudyRef, *, even_deleted: bool = False, durable: bool = True, long: bool = False
) -> Iterator[StudyContext]:
    """All or nothing. A `long` write may use the study's `in_turns` and `unlocked`."""
    if ref.within:
        ref.grant.check_study(ref.within.row.name)
        ref.within.now += _TICK
        yield ref.within
        return
    with long_transaction(ref.database, durable=durable) as (connection, holder):
        study = _open(connection, ref, lock=True, even_deleted=even_deleted)
        if ref.database.is_sqlite and not is_loaded(study.row):
            with ref.database.unlocked(connection):  # a large definition takes seconds to load
                stored_definition(connection, study.row)
            study = _open(connection, ref, lock=True, even_deleted=even_deleted)
        if study.row.held_by and (hold := holder.hold_on(study.key)):
            # A long write failed, or its process died.
            hold.run(undo.steps(connection, study.row))
            study.row.held_by = study.row.held_until = None
        study.now = max(study.now, study.row.updated_at + _TICK)
        before = vars(study.row).copy()
        if long:
            study.hold = holder.hold_on(study.key)  # expiry waits, as it could not be undone
        elif has_overdue(study):
            expire_overdue(study)
        yield study
        changes = {name: new for name, new in vars(study.row).items() if new != before[name]}
        if changes:
            studies.save(connection, study.key, changes | {"updated_at": study.now})
    if changes.get("fit_due_at") or changes.get("describe_due_at"):
        ref.database.signals.send(Channel.WORK)
    if "publications" in changes:
        ref.database.signals.send(Channel.PUBLISHED, f"{study.key} {study.row.publications}")


@contextmanager
def reading(
    ref: StudyRef, *, snapshot: bool = False, even_held: bool = False
) -> Iterator[StudyContext]:
    """Leases that have run out are expired first, so that reads are true without a worker.

    Of a study that a long write holds, only the row and the definition are true.
    """
    # On SQLite a long write may begin at any moment, and its slices must stay unseen.
    begin = ref.database.snapshot if snapshot or ref.database.is_sqlite else ref.database.read
    with begin() as connection:
        study = _open(connection, ref, lock=False, even_held=even_held)
        if (even_held and study.row.held_by) or not (study.row.held_by or has_overdue(study)):
            yield study
            return
    with writing(ref):
        pass
    with begin() as connection:
        study = _open(connection, ref, lock=False, even_held=even_held)
        if study.row.held_by and not even_held:
            raise _busy()
        yield study


def _open(
    connection: Connection,
    ref: StudyRef,
    *,
    lock: bool,
    even_deleted: bool = False,
    even_held: bool = False,
) -> StudyContext:
    if not UUID_SHAPE.fullmatch(ref.text):
        ref.grant.check_study(ref.text)  # before the look-up, which would reveal what exists
    found = studies.find(connection, ref.text, lock=lock)
    if found is None:
        raise StudyNotFound(f"No study has the id or name {brief(ref.text)}.")
    row, now = found
    ref.grant.check_study(row.name)
    if row.deleted_at and not even_deleted:
        raise StudyNotFound(f"The study was deleted. To restore it, undelete its id, {row.id}.")
    if row.held_until and row.held_until > now and not even_held:
        raise _busy()
    return StudyContext(connection, row, now)


def _busy() -> StudyBusy:
    return StudyBusy("A large write to this study is under way. Try again.", retry_after=1)
