"""How much the database works for a call, which unlike time is the same on any machine."""

from contextlib import contextmanager

from sqlalchemy import event


class Meter:
    """Counts statements, and the database's work: rows read in Postgres, steps in SQLite."""

    _ROWS_READ = """
        SELECT coalesce(sum(pg_stat_get_xact_tuples_returned(oid)), 0) FROM pg_class
        WHERE relname ~ '^quantiler_(trials|catalogue)'
    """

    def __init__(self, database):
        self.database, self.statements, self.work = database, [], 0

    @contextmanager
    def running(self):
        hooks = {"before_cursor_execute": self._note, "begin": self._begin, "commit": self._end}
        for name, hook in hooks.items():
            event.listen(self.database.engine, name, hook)
        yield self
        for name, hook in hooks.items():
            event.remove(self.database.engine, name, hook)

    def _note(self, _connection, _cursor, statement, *_):
        self.statements.append(statement.partition(" SET ")[0])

    def _begin(self, connection):
        raw = connection.connection.driver_connection
        if self.database.is_sqlite:
            raw.set_progress_handler(self._step, 10)
        else:
            raw.execute("SELECT 1")  # the counters may be flushed after this, and not again at once
            self.work -= raw.execute(self._ROWS_READ).fetchone()[0]

    def _end(self, connection):
        raw = connection.connection.driver_connection
        if self.database.is_sqlite:
            raw.set_progress_handler(None, 0)
        else:
            self.work += raw.execute(self._ROWS_READ).fetchone()[0]

    def _step(self):
        self.work += 1
