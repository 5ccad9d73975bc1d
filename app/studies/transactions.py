"""The two ways into a study. Every write locks the study's row first: one order, no deadlock."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from app.domain.definition import UUID_SHAPE
from app.domain.errors import StudyNotFound, brief
from app.storage import studies
from app.storage.database import Connection
from app.storage.signals import Channel
from app.studies.context import StudyContext, StudyRef
from app.studies.trials.lease import expire_overdue, has_overdue

_TICK = timedelta(microseconds=1)


@contextmanager
def writing(
    ref: StudyRef, *, even_deleted: bool = False, durable: bool = True
) -> Iterator[StudyContext]:
    if ref.within:
        ref.grant.check_study(ref.within.row.name)
        ref.within.now += _TICK
        yield ref.within
        return
    with ref.database.write(durable=durable) as connection:
        study = _open(connection, ref, lock=True, even_deleted=even_deleted)
        study.now = max(study.now, study.row.updated_at + _TICK)
        before = vars(study.row).copy()
        if has_overdue(study):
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
def reading(ref: StudyRef, *, snapshot: bool = False) -> Iterator[StudyContext]:
    """Leases that have run out are expired first, so that reads are true without a worker."""
    begin = ref.database.snapshot if snapshot else ref.database.read
    with begin() as connection:
        study = _open(connection, ref, lock=False)
        if not has_overdue(study):
            yield study
            return
    with writing(ref):
        pass
    with begin() as connection:
        yield _open(connection, ref, lock=False)


def _open(
    connection: Connection, ref: StudyRef, *, lock: bool, even_deleted: bool = False
) -> StudyContext:
    if not UUID_SHAPE.fullmatch(ref.text):
        ref.grant.check_study(ref.text)  # before the look-up, which would reveal what exists
    found = studies.find(connection, ref.text, lock=lock)
    if found is None:
        raise StudyNotFound(f"No study has the id or name {brief(ref.text)}. See GET /studies.")
    row, now = found
    ref.grant.check_study(row.name)
    if row.deleted_at and not even_deleted:
        raise StudyNotFound(f"The study was deleted. POST /studies/{row.id}/undelete restores it.")
    return StudyContext(connection, row, now)
