"""The state that a study shares with its trials: connection, definition, heartbeats and spool."""

import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from quantiler._connection import BEST_EFFORT, Connection, study_path
from quantiler._errors import Conflict, QuantilerError
from quantiler._heartbeat import Heartbeats
from quantiler._spool import deliver, flush
from quantiler._text import log

Fields = dict[str, Any]

# One or two are usual among many parallel clients. A long run is reminded, but not flooded.
FALLBACK_WARNING_COUNTS = (3, 30, 300, 3_000)
# A large design takes the worker a while, and no trial can be handed out before it is done.
_DESIGN_SECONDS = 600.0


class StudySession:
    """Sends one study's requests, each after the results that wait in the spool."""

    def __init__(self, connection: Connection, fields: Fields) -> None:
        self.connection = connection
        self.fields = fields
        """The study as last seen."""
        self.heartbeats = Heartbeats()
        self._path = study_path(fields["id"])
        # Counters, not a flag, so that no thread asks for a trial ahead of a waiting result.
        self._spooled, self._flushed = 1, 0
        self._fallbacks_in_a_row = 0

    def path(self, route: str) -> str:
        """Flush the spool, and return the full path of a route under the study."""
        self.flush_spool()
        return self._path + route

    def request(self, method: str, route: str, body: Any = None, **options: Any) -> Any:
        """Send a request to a route under the study, and return its JSON."""
        return self.connection.request(method, self.path(route), body, **options)

    def request_best_effort(self, method: str, route: str, body: Any = None, **query: Any) -> Any:
        """Send a request with a short timeout, and without waiting for the spool or a restart."""
        return self.connection.request(method, self._path + route, body, query=query, **BEST_EFFORT)

    def get(self, route: str, /, **query: Any) -> Any:
        """Fetch the JSON of a route under the study, with these query parameters."""
        return self.request("GET", route, query=query)

    def get_all(self, route: str, field: str, **query: Any) -> Iterator[Fields]:
        """Yield the entries of a paginated route under the study."""
        for page in self.connection.pages(self.path(route), field, **query):
            yield from page[field]

    def refresh(self) -> Fields:
        """Fetch the study's fields again, and return them."""
        self.fields = self.get("")
        return self.fields

    def ask(self, body: Fields) -> list[Fields]:
        """Ask for trials. Without a `wait`, go on asking while the initial design is planned."""
        key = str(uuid.uuid4())
        deadline = time.monotonic() + (0 if "wait" in body else _DESIGN_SECONDS)
        while True:
            try:
                trials = self.request("POST", "/suggestions", body, idempotency_key=key)["trials"]
            except Conflict as error:
                if error.code != "model_not_ready" or time.monotonic() >= deadline:
                    raise
                log.warning("%s", error)
                time.sleep(error.retry_after or 1)
            else:
                self._count_fallbacks(trials)
                return trials

    def deliver(self, number: int, params: Fields, result: Fields) -> Fields | None:
        """Send a result through the spool. Return the trial, or None if the result waits there."""
        trial = None
        try:
            trial = deliver(self.connection, self.fields["id"], number, params, result)
        finally:
            if trial is None:
                self._spooled += 1
        return trial

    def flush_spool(self) -> None:
        """Send this study's waiting results, if any may have been added since the last flush."""
        if (spooled := self._spooled) != self._flushed:
            if delivered := flush(self.connection, self.fields["id"]):
                log.info("Delivered %d result(s) that had waited on disk.", delivered)
            self._flushed = spooled

    def _count_fallbacks(self, trials: list[Fields]) -> None:
        should_warn = False
        for trial in trials:
            if trial["source"] == "fallback":
                self._fallbacks_in_a_row += 1
                should_warn |= self._fallbacks_in_a_row in FALLBACK_WARNING_COUNTS
            elif trial["source"] == "model":
                self._fallbacks_in_a_row = 0
        if should_warn:
            warn_of_fallbacks(self.connection, self.fields["id"], self._fallbacks_in_a_row)


def warn_of_fallbacks(connection: Connection, study: str, count: int) -> None:
    """Log that no model chose a study's last `count` trials, and why."""
    cause = "None was ready in time; a longer wait gives it more."
    with suppress(QuantilerError):
        model = connection.request("GET", study_path(study), **BEST_EFFORT)["model"]
        if model["last_error"]:
            cause = f"Its fit fails: {model['last_error']}"
        elif not connection.request("GET", "/readyz", **BEST_EFFORT)["worker_alive"]:
            cause = "The server has no worker: start `quantiler-server worker`."
    which = f"The last {count} trials are" if count > 1 else "This trial is"
    log.warning("%s `fallback`, chosen without a model. %s", which, cause)
