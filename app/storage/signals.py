"""Wake-ups between processes, by PostgreSQL's LISTEN and NOTIFY. Saving a study's row sends them.

They only save time: whoever waits also polls, and polls fast where no signal can arrive.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum

from app.storage.database import Database


class Channel(StrEnum):
    """What a signal announces. Its payload is the study's key and its count of publications."""

    WORK = "quantiler_work"
    PUBLISHED = "quantiler_published"


class Listener:
    """Receives one channel's signals, for as long as the process lives."""

    def __init__(self, database: Database, channel: Channel, wake: Callable[[str], None]) -> None:
        """A thread calls `wake` with each payload, and with "" when signals may have been lost."""
        self.is_listening = False
        if not database.is_sqlite:
            arguments = database, channel, wake
            threading.Thread(target=self._listen, args=arguments, daemon=True).start()

    def poll_interval(self, quiet_seconds: float) -> float:
        """Return how long to sleep before polling. Without signals: little, more when quiet."""
        return 0.25 if self.is_listening else min(max(quiet_seconds / 25, 0.003), 0.2)

    def _listen(self, database: Database, channel: Channel, wake: Callable[[str], None]) -> None:
        import psycopg  # it would slow a start-up on SQLite

        from app.storage.postgres import is_behind_pooler

        _, options = database.engine.dialect.create_connect_args(database.url)
        while True:
            with suppress(psycopg.Error), psycopg.connect(**options, autocommit=True) as connection:
                if is_behind_pooler(connection):
                    return  # it passes signals on to the server, but none back
                connection.execute(f"LISTEN {channel}")
                self.is_listening = True
                wake("")
                for signal in connection.notifies():
                    wake(signal.payload)
            self.is_listening = False
            time.sleep(1)
