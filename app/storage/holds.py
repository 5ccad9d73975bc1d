"""A long write on SQLite, which has one write lock for all studies.

The write commits in slices, so that other studies can write in between. Its own study is held
meanwhile: nobody else opens it, and an undo log can take back what was committed.
"""

import secrets
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any, TypeVar

from sqlalchemy import Connection, select, update

from app.domain.errors import Unavailable
from app.storage import undo
from app.storage.database import Database, DatabaseDown, clock
from app.storage.tables.studies import studies

Item = TypeVar("Item")

LEASE = timedelta(seconds=8)
_RENEW_SECONDS = 1.0
SLICE_SECONDS = 0.025


class Hold:
    """Costs nothing until the write first lets go of the lock."""

    def __init__(self, database: Database, connection: Connection, study: int) -> None:
        self._database, self._connection, self._study = database, connection, study
        self._token = secrets.token_hex(8)
        self._is_ours = (studies.c.key == study) & (studies.c.held_by == self._token)
        self._unsaved: list[undo.Entry] = []
        self._locked_at = time.monotonic()
        self._ended = threading.Event()
        self._is_taken = False

    def remember(self, entry: undo.Entry) -> None:
        self._unsaved.append(entry)

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        if not self._is_taken:
            self._take()
        undo.add(self._connection, self._study, self._unsaved)
        self._unsaved.clear()
        with self._database.unlocked(self._connection):
            yield
        if self._connection.scalar(select(studies.c.key).where(self._is_ours)) is None:
            raise Unavailable("The write stalled, and was undone. Send it again.", retry_after=1)
        self._locked_at = time.monotonic()

    def in_turns(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            if self._is_turn_over:
                with self.unlocked():
                    pass
            yield item

    def run(self, steps: Iterable[None]) -> None:
        """Takes the study from a writer that is given up for dead, and goes through the steps."""
        self._take()
        for _ in self.in_turns(steps):
            pass

    def release(self) -> None:
        """Ends the write. Its last slice, and so all of it, is committed from here on."""
        if self._is_taken:
            self._ended.set()
            undo.end(self._connection, self._study)
            self._set(self._connection, held_by=None, held_until=None)
            while undo.drop_oldest_ended(self._connection, self._study):
                if self._is_turn_over:
                    with self._database.unlocked(self._connection):
                        pass
                    self._locked_at = time.monotonic()

    def abandon(self) -> None:
        """After a write that failed. The next to open the study undoes it."""
        self._ended.set()
        if self._is_taken:
            with suppress(DatabaseDown), self._database.write() as connection:
                self._set(connection, self._is_ours, held_until=clock(connection))

    @property
    def _is_turn_over(self) -> bool:
        return time.monotonic() - self._locked_at > SLICE_SECONDS

    def _take(self) -> None:
        self._set(self._connection, held_by=self._token, held_until=_renewed(self._connection))
        threading.Thread(target=self._keep, name="hold", daemon=True).start()
        self._is_taken = True

    def _keep(self) -> None:
        """From a thread, since the writer may compute for longer than a lease."""
        while not self._ended.wait(_RENEW_SECONDS):
            with suppress(DatabaseDown), self._database.write(durable=False) as connection:
                if not self._ended.is_set():
                    self._set(connection, self._is_ours, held_until=_renewed(connection))

    def _set(self, connection: Connection, *only_if: Any, **values: Any) -> None:
        which = update(studies).where(studies.c.key == self._study, *only_if)
        connection.execute(which.values(values))


class Holder:
    """Gives a transaction its one hold. Postgres locks rows, and needs none."""

    def __init__(self, database: Database, connection: Connection) -> None:
        self._database, self._connection = database, connection
        self.hold: Hold | None = None

    def hold_on(self, study: int) -> Hold | None:
        if self._database.is_sqlite and self.hold is None:
            self.hold = Hold(self._database, self._connection, study)
        return self.hold


@contextmanager
def long_transaction(
    database: Database, *, durable: bool = True
) -> Iterator[tuple[Connection, Holder]]:
    """A write that may hold one study until it ends."""
    holder = None
    try:
        with database.write(durable=durable) as connection:
            holder = Holder(database, connection)
            yield connection, holder
            if holder.hold:
                holder.hold.release()
    except BaseException:
        if holder and holder.hold:
            holder.hold.abandon()
        raise


def _renewed(connection: Connection) -> datetime:
    return clock(connection) + LEASE
