"""HTTP to one server, with retries. Every request that is sent twice is safe to send twice."""

import json
import math
import os
import random
import time
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any
from urllib.parse import quote

import httpx

from quantiler._errors import Invalid, QuantilerError, Unavailable, error_from
from quantiler._text import log
from quantiler._values import plain

DEFAULT_URL = "http://127.0.0.1:8000"
_ANSWER_SECONDS = 60.0
# Past this a socket's timeout may overflow; the server refuses such a wait anyway.
_ABSURD_WAIT = 86_400
# For what is not worth holding a program up for, such as a heartbeat.
BRIEFLY: dict[str, Any] = {"timeout": 5.0, "retry_seconds": 0.05}
# A server that has answered before is probably restarting; one that never has is probably a typo.
_RETRY_SECONDS = 600.0
_FIRST_CONTACT_RETRY_SECONDS = 3.0
_LONGEST_PAUSE = 5.0
_PAGE = 1_000
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
# Users seed and rely on the global generator; an outage must not move it.
_jitter = random.SystemRandom()


def study_path(study: str) -> str:
    if study in ("", ".", "..") or "/" in study:
        raise Invalid(f"{study!r} is not the name or id of a study")
    return f"/studies/{quote(study, safe='', errors='replace')}"


def timeout_for(wait: float | None) -> float:
    """How long the answer may take when the server is allowed to wait for a model."""
    return _ANSWER_SECONDS + (wait if wait and 0 < wait < _ABSURD_WAIT else 0)


class Connection:
    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self._base = _parsed(url or os.environ.get("QUANTILER_URL") or DEFAULT_URL)
        self.url = str(self._base.copy_with(userinfo=b"")).rstrip("/")
        self._token = (token or os.environ.get("QUANTILER_TOKEN", "")).strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise Invalid("the token holds characters that no token has; copy it again")
        self._retry_seconds = _retry_setting()
        self._has_answered = False
        self._clients: dict[int, httpx.Client] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles end up in checkpoints, so the token stays out: a copy reads the environment."""
        return Connection, (self.url,)

    def __deepcopy__(self, memo: object) -> "Connection":
        return self

    def __del__(self) -> None:
        if client := getattr(self, "_clients", {}).get(os.getpid()):
            client.close()

    def call(self, method: str, path: str, body: Any = None, **options: Any) -> Any:
        """Send JSON, or nothing, and return the JSON that comes back."""
        if body is not None:
            options.update(content=json.dumps(plain(body)).encode(), media_type="application/json")
        response = self.send(method, path, **options)
        try:
            return None if response.status_code == 204 else response.json()
        except ValueError:
            raise QuantilerError(f"{self.url} does not answer like a Quantiler server") from None

    def pages(
        self, path: str, field: str, limit: int | None = None, **query: Any
    ) -> Iterator[dict[str, Any]]:
        """Every entry of a paged answer, or the first `limit`."""
        left = math.inf if limit is None else limit
        while True:
            query["limit"] = min(left, _PAGE)
            page = self.call("GET", path, query=query, timeout=timeout_for(query.get("wait")))
            yield from page[field]
            left -= len(page[field])
            if left <= 0 or not page.get("next"):
                return
            query["cursor"] = page["next"]

    def send(
        self,
        method: str,
        path: str,
        *,
        content: bytes | None = None,
        media_type: str | None = None,
        query: Mapping[str, Any] | None = None,
        key: str | None = None,
        timeout: float = _ANSWER_SECONDS,
        retry_seconds: float | None = None,
    ) -> httpx.Response:
        headers = {"Content-Type": media_type, "Idempotency-Key": key}
        request = self._client().build_request(
            method,
            path,
            content=content,
            params={
                name: json.dumps(each) if isinstance(each, dict) else each
                for name, each in plain(query or {}).items()
                if each is not None
            },
            headers={name: value for name, value in headers.items() if value},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10.0)),
        )
        patience = self._patience() if retry_seconds is None else retry_seconds
        deadline = time.monotonic() + patience
        attempts = count()
        while True:
            try:
                return self._attempt(request)
            except Unavailable as error:
                attempt, left = next(attempts), deadline - time.monotonic()
                if left <= 0:
                    raise
                if attempt == 2 and left > _LONGEST_PAUSE:
                    log.warning("%s Trying again for up to %.0f s.", error, left)
                backoff = min(0.1 * 2 ** min(attempt, 10), _LONGEST_PAUSE)
                time.sleep(
                    min(max(backoff * _jitter.uniform(0.5, 1), error.retry_after or 0), left)
                )

    def _attempt(self, request: httpx.Request) -> httpx.Response:
        try:
            response = self._client().send(request)
        except httpx.RequestError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            hint = "" if self._has_answered else " Is it running, and is QUANTILER_URL right?"
            raise Unavailable(f"No answer from the server at {self.url}: {cause}.{hint}") from None
        self._has_answered = True
        if not response.is_success:
            raise error_from(response)
        return response

    def _patience(self) -> float:
        if self._retry_seconds is not None:
            return self._retry_seconds
        return _RETRY_SECONDS if self._has_answered else _FIRST_CONTACT_RETRY_SECONDS

    def _client(self) -> httpx.Client:
        # One pool a process: a forked child must not talk over its parent's sockets.
        pid = os.getpid()
        if pid not in self._clients:
            is_local = self._base.scheme == "http" and self._base.host in _LOOPBACK
            self._clients[pid] = httpx.Client(
                base_url=self._base,
                headers={"Authorization": f"Bearer {self._token}"} if self._token else {},
                # Idle connections are dropped before the server drops them, at 5 s.
                limits=httpx.Limits(max_connections=None, keepalive_expiry=4),
                # Plain HTTP to this machine needs neither a site's proxy nor its certificates.
                trust_env=not is_local,
                verify=not is_local,
            )
        return self._clients[pid]


def _parsed(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url.strip() if "://" in url else f"http://{url.strip()}")
    except httpx.InvalidURL as error:
        raise Invalid(f"the server's URL should look like {DEFAULT_URL}: {error}") from None
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise Invalid(f"the server's URL should look like {DEFAULT_URL}")
    return parsed


def _retry_setting() -> float | None:
    text = os.environ.get("QUANTILER_RETRY_SECONDS")
    if not text:
        return None
    try:
        if (seconds := float(text)) >= 0:
            return seconds
    except ValueError:
        pass
    raise Invalid(f"QUANTILER_RETRY_SECONDS must be a number of seconds, not {text!r}")
