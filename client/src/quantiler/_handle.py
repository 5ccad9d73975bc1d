"""What all parts of a `Study` share: its server, its fields, and its results that wait on disk."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from quantiler import _spool
from quantiler._connection import Connection, study_path
from quantiler._heartbeat import Heartbeats
from quantiler._text import log


class Handle:
    def __init__(self, connection: Connection, fields: dict[str, Any]) -> None:
        self._connection = connection
        self._fields = fields
        self._heartbeats = Heartbeats()
        # Counters, not a flag, so that no thread asks for a trial ahead of a waiting result.
        self._spooled, self._flushed = 1, 0

    def _call(self, method: str, route: str, body: Any = None, **options: Any) -> Any:
        return self._connection.call(method, self._path(route), body, **options)

    def _pages(self, route: str, field: str, **query: Any) -> Iterator[dict[str, Any]]:
        return self._connection.pages(self._path(route), field, **query)

    def _path(self, route: str) -> str:
        return study_path(self._fields["id"]) + route

    def _refresh(self, **options: Any) -> dict[str, Any]:
        self._fields = self._call("GET", "", **options)
        return self._fields

    def _deliver(
        self, number: int, params: dict[str, Any], result: dict[str, Any]
    ) -> dict[str, Any] | None:
        fields = None
        try:
            fields = _spool.deliver(self._connection, self._fields["id"], number, params, result)
        finally:
            if fields is None:
                self._spooled += 1
        return fields

    def _send_backlog(self) -> None:
        if (spooled := self._spooled) != self._flushed:
            if delivered := _spool.flush(self._connection, self._fields["id"]):
                log.info("Delivered %d result(s) that had waited on disk.", delivered)
            self._flushed = spooled
