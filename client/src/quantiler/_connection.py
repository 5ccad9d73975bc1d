"""The transport: HTTP to one server, with retries. Only idempotent requests are retried.

httpx is imported at the first request, so that a private server can start while it loads.
"""

from __future__ import annotations

import json
import math
import os
import random
import time
import webbrowser
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO
from urllib.parse import quote

from quantiler import _local
from quantiler._errors import Invalid, QuantilerError, Unavailable, error_class
from quantiler._text import log, log_warnings
from quantiler._values import to_jsonable, to_number

if TYPE_CHECKING:
    import httpx

File = str | os.PathLike[str] | BinaryIO

DEFAULT_URL = "http://127.0.0.1:8000"
# The server may by default wait half of this for a model or a design.
_TIMEOUT = 120.0
# For imports, exports and other requests that carry many trials.
BULK_TIMEOUT = 900.0
# Past this a socket's timeout may overflow; the server refuses such a wait anyway.
_MAX_WAIT = 86_400
# Options for a request that must not hold the program up, such as a heartbeat.
BEST_EFFORT: dict[str, Any] = {"timeout": 5.0, "retry_seconds": 0.05}
# A server that has answered before is probably restarting; one that never has is probably a typo.
_RETRY_SECONDS = 600.0
_FIRST_CONTACT_RETRY_SECONDS = 3.0
_MAX_BACKOFF = 5.0
_PAGE_SIZE = 1_000
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_NO_SERVER = (
    " Start one with `quantiler-server serve`, or name another in QUANTILER_URL. To work without "
    "a server, give the URL sqlite:///studies.db, as url=, --url or QUANTILER_URL."
)
# Users seed and rely on the global generator; an outage must not move it.
_jitter = random.SystemRandom()


def study_path(study: str) -> str:
    """Return the route of the study with this name or id."""
    if study in ("", ".", "..") or "/" in study:
        raise Invalid(f"{study!r} is not the name or id of a study")
    return f"/studies/{quote(study, safe='', errors='replace')}"


class Connection:
    """A connection pool for one server. Threads and forked processes may share it."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self._pools: dict[int, httpx.Client] = {}
        url = (url or os.environ.get("QUANTILER_URL") or DEFAULT_URL).strip()
        self.file = _local.database_file(url)
        """The file of a `sqlite:///` URL, whose private server starts at the first request."""
        if self.file:
            self.url, self._is_loopback = f"sqlite:///{self.file}", True
        else:
            parsed = _parse_url(url)
            self._url_with_password = str(parsed).rstrip("/")
            self.url = str(parsed.copy_with(userinfo=b"")).rstrip("/")
            self._is_loopback = parsed.scheme == "http" and parsed.host in _LOOPBACK
        self._token = (token or os.environ.get("QUANTILER_TOKEN", "")).strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise Invalid("the token holds characters that no token has; copy it again")
        self._retry_seconds = _retry_setting()
        self._has_answered = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles end up in checkpoints, so the token stays out: a copy reads the environment."""
        return Connection, (self.url,)

    def __deepcopy__(self, memo: object) -> Connection:
        return self

    def __del__(self) -> None:
        if pool := self._pools.get(os.getpid()):
            pool.close()

    def request(self, method: str, path: str, body: Any = None, **options: Any) -> Any:
        """Send a request as `send` does, and return the answer's JSON."""
        return self.parse(self.send(method, path, body, **options))

    def parse(self, response: httpx.Response) -> Any:
        """Return an answer's JSON."""
        try:
            return None if response.status_code == 204 else response.json()
        except ValueError:
            raise QuantilerError(f"{self.url} does not answer like a Quantiler server") from None

    def pages(
        self, path: str, field: str, limit: int | None = None, **query: Any
    ) -> Iterator[dict[str, Any]]:
        """Yield the pages of a paginated answer, up to `limit` entries of `field` in all."""
        left = math.inf if limit is None else limit
        while True:
            query["limit"] = min(left, _PAGE_SIZE)
            page = self.request("GET", path, query=query)
            yield page
            left -= len(page[field])
            if left <= 0 or not page.get("next"):
                return
            query["cursor"] = page["next"]

    def upload(self, path: str, file: File, query: Mapping[str, Any], **options: Any) -> Any:
        """Post a file with these reading options, log the answer's warnings, and return it."""
        try:
            if isinstance(file, str | os.PathLike):
                content = Path(file).expanduser().read_bytes()
            else:
                content = file.read()
        except OSError as error:
            raise Invalid(f"cannot read {file}: {error.strerror}") from None
        # These routes take a list as JSON text, and not as a repeated parameter.
        query = {
            name: json.dumps(value) if isinstance(value, list) else value
            for name, value in to_jsonable(query).items()
            if value is not False
        }
        answer = self.request("POST", path, content, query=query, timeout=BULK_TIMEOUT, **options)
        log_warnings(answer)
        return answer

    def send(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: Mapping[str, Any] | None = None,
        idempotency_key: str | None = None,
        timeout: float = _TIMEOUT,
        retry_seconds: float | None = None,
    ) -> httpx.Response:
        """Send bytes or JSON, and retry with exponential backoff while the server is away."""
        # The server may be asked, in the query or in the body, to `wait` for a model.
        wait = (query or {}).get("wait") or (body.get("wait") if isinstance(body, dict) else None)
        timeout += seconds if 0 < (seconds := to_number(wait) or 0) < _MAX_WAIT else 0
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        if isinstance(body, bytes):
            headers["Content-Type"] = "application/octet-stream"
        elif body is not None:
            body, headers["Content-Type"] = json.dumps(to_jsonable(body)), "application/json"
        params = {
            name: json.dumps(each) if isinstance(each, dict) else each
            for name, each in to_jsonable(query or {}).items()
            if each is not None
        }
        usual = _RETRY_SECONDS if self._has_answered else _FIRST_CONTACT_RETRY_SECONDS
        limit = next(x for x in (retry_seconds, self._retry_seconds, usual) if x is not None)
        deadline, attempts = time.monotonic() + limit, 0
        while True:
            try:
                return self._attempt(method, path, params, headers, body, timeout)
            except Unavailable as error:
                attempts, left = attempts + 1, deadline - time.monotonic()
                if left <= 0:
                    raise
                if attempts == 3 and left > _MAX_BACKOFF:
                    log.warning("%s Trying again for up to %.0f s.", error, left)
                backoff = min(0.05 * 2 ** min(attempts, 10), _MAX_BACKOFF) * _jitter.uniform(0.5, 1)
                time.sleep(min(max(backoff, error.retry_after or 0), left))

    def open_dashboard(self, page: str, browser: bool) -> str:
        """Return the link to a page of the dashboard, and open it in a browser if asked to."""
        link, to_open = (
            _local.dashboard_links(self.file, page) if self.file else [self.url + page] * 2
        )
        if browser:
            webbrowser.open(to_open)
        return link

    def _attempt(
        self, method: str, path: str, params: Any, headers: Any, body: Any, timeout: float
    ) -> httpx.Response:
        # A private server that has ended is started again, under another address and secret.
        url, token = _local.join(self.file) if self.file else (self._url_with_password, self._token)
        import httpx

        try:
            response = self._pool().request(
                method,
                url + path,
                params=params or None,
                headers=headers | ({"Authorization": f"Bearer {token}"} if token else {}),
                content=body,
                timeout=httpx.Timeout(timeout, connect=min(timeout, 10.0)),
            )
        except httpx.RequestError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            hint = "" if self._has_answered or self.file else _NO_SERVER
            raise Unavailable(f"No answer from the server at {self.url}: {cause}.{hint}") from None
        self._has_answered = True
        if not response.is_success:
            raise _error_from(response)
        return response

    def _pool(self) -> httpx.Client:
        import httpx

        # One for each process: a forked child must not talk over its parent's sockets.
        if (pid := os.getpid()) not in self._pools:
            self._pools[pid] = httpx.Client(
                # Idle connections are dropped before the server drops them, at 5 s.
                limits=httpx.Limits(max_connections=None, keepalive_expiry=4),
                # Plain HTTP to this machine needs neither a site's proxy nor its certificates.
                trust_env=not self._is_loopback,
                verify=not self._is_loopback,
            )
        return self._pools[pid]


def _parse_url(url: str) -> httpx.URL:
    import httpx

    with suppress(httpx.InvalidURL):
        parsed = httpx.URL(url if "://" in url else f"http://{url}")
        if parsed.scheme in ("http", "https") and parsed.host:
            return parsed
    raise Invalid(f"the server's URL should look like {DEFAULT_URL} or sqlite:///studies.db")


def _retry_setting() -> float | None:
    if not (text := os.environ.get("QUANTILER_RETRY_SECONDS")):
        return None
    with suppress(ValueError):
        if (seconds := float(text)) >= 0:
            return seconds
    raise Invalid(f"QUANTILER_RETRY_SECONDS must be a number of seconds, not {text!r}")


def _error_from(response: httpx.Response) -> QuantilerError:
    status, problem = response.status_code, None
    with suppress(ValueError):
        problem = response.json()
    if isinstance(problem, dict) and isinstance(problem.get("code"), str) and "detail" in problem:
        code, detail = problem["code"], str(problem["detail"])
    else:  # A proxy or another program has answered.
        url = response.url.copy_with(userinfo=b"", query=None)
        moved = response.headers.get("Location")
        hint = f"It points to {moved}." if moved else "Is that a Quantiler server?"
        code, problem = None, {}
        detail = f"{url} answered {status} {response.reason_phrase}. {hint}"
    error = error_class(status, code)(detail)
    error.code, error.status, error.problem = code, status, problem
    retry_after = response.headers.get("Retry-After", "")
    error.retry_after = float(retry_after) if retry_after.isdecimal() else None
    return error
