"""Removing hidden studies for good, without keeping others from writing."""

import time

from app.storage import hidden, holds, studies
from app.storage.database import Database


def remove(database: Database, key: int) -> None:
    """It is hidden already, so this need not be all or nothing."""
    with database.write() as connection:
        if not database.is_sqlite:
            studies.purge(connection, key)
            return
        locked_at = time.monotonic()
        for _ in hidden.removal_steps(connection, key):
            if time.monotonic() - locked_at > holds.SLICE_SECONDS:
                with database.unlocked(connection):
                    pass
                locked_at = time.monotonic()


def sweep(database: Database) -> None:
    """Finish what a purge or a restore left behind when its process died."""
    with database.read() as connection:
        keys = hidden.left_behind(connection)
    for key in keys:
        remove(database, key)
