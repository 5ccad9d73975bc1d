"""Removing hidden studies for good, without keeping others from writing."""

from app.storage import hidden, studies
from app.storage.database import Database
from app.storage.holds import long_transaction


def remove(database: Database, key: int) -> None:
    """It is hidden already, so this need not be all or nothing."""
    with long_transaction(database) as (connection, holder):
        if hidden.is_hidden(connection, key):
            if hold := holder.hold_on(key):
                hold.run(hidden.removal_steps(connection, key))
            studies.purge(connection, key)


def sweep(database: Database) -> None:
    """Finish what a purge or a restore left behind when its process died."""
    with database.read() as connection:
        keys = hidden.left_behind(connection)
    for key in keys:
        remove(database, key)
