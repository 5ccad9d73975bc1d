"""Guards against web pages that make a browser call this server, and scripts gone wrong."""

import ipaddress
import re
import time
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from urllib.parse import urlsplit

from cachetools import LRUCache

from app.domain.errors import Forbidden, QuantilerError, brief

Headers = Mapping[str, str]

_BURST_SECONDS = 30
_PURPOSES = ("sec-purpose", "purpose", "x-purpose", "x-moz")
# By name, since a lab's own program may well call itself a bot.
_LINK_PREVIEWERS = re.compile(
    "slackbot|slack-imgproxy|discordbot|telegrambot|whatsapp|facebookexternalhit|twitterbot|"
    "linkedinbot|skypeuripreview|microsoftpreview|bingpreview|bingbot|googlebot|applebot|iframely|"
    r"google-pagerenderer|mattermost-bot|zulipurlpreview|rocket\.chat|synapse \(bot|embedly",
    re.IGNORECASE,
)


def is_loopback(host: str) -> bool:
    """Whether a host name or address means this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def _host_name(authority: str) -> str:
    """Return the host in lower case, without the port."""
    try:
        return (urlsplit("//" + authority).hostname or "").rstrip(".")
    except ValueError:
        return authority


@lru_cache(maxsize=64)
def check_host(authority: str, allowed: str) -> None:
    """Refuse a host name that is not allowed, as a page can point its own here (DNS rebinding)."""
    names = [each.strip() for each in allowed.split(",") if each.strip()]
    host = _host_name(authority)
    if is_loopback(host) or _is_address(host) or "*" in names or host in map(_host_name, names):
        return
    raise Forbidden(
        f"Host: a server without tokens does not answer to {brief(host)}. "
        "Add the name to QUANTILER_ALLOWED_HOSTS, or create a token."
    )


def check_same_site(headers: Headers) -> None:
    """Refuse a request from another site's page. Programs send none of these headers."""
    if site := headers.get("sec-fetch-site"):
        is_ours = site in ("same-origin", "none")
    elif source := headers.get("origin") or headers.get("referer"):
        is_ours = _authority(source) == headers.get("host", "").lower()
    else:
        # Over plain HTTP beyond loopback, a page can have an image's request sent without any.
        is_ours = "authorization" in headers or not _is_browser(headers)
    if not is_ours:
        raise Forbidden("A page from another site may not change a study.")


def check_not_a_preview(headers: Headers) -> None:
    """Refuse a prefetch or a link preview, which fetches a link that nobody opened."""
    purposes = (headers.get(name, "").lower() for name in _PURPOSES)
    if any("prefetch" in each or "preview" in each for each in purposes) or (
        "authorization" not in headers and _LINK_PREVIEWERS.search(headers.get("user-agent", ""))
    ):
        raise Forbidden("A prefetch or a link's preview may not change a study.")


def _is_browser(headers: Headers) -> bool:
    """Whether a browser sent it. PowerShell calls itself Mozilla too, but names no language."""
    return headers.get("user-agent", "").startswith("Mozilla/") and "accept-language" in headers


def _authority(url: str) -> str | None:
    try:
        return urlsplit(url).netloc.lower() or None
    except ValueError:
        return None


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


class TooManyRequests(QuantilerError):
    """One caller is past its share of an API process."""

    status, code = 429, "too_many_requests"


class Callers:
    """Each caller's open requests, and its rate as a token bucket.

    A bucket is kept as the time at which it will be full again.
    """

    def __init__(self, most_open: int, most_per_second: float) -> None:
        self._most_open, self._most_per_second = most_open, most_per_second
        self._open: Counter[Hashable] = Counter()
        self._full_at: LRUCache[Hashable, float] = LRUCache(maxsize=10_000)

    @contextmanager
    def admitted(self, caller: Hashable) -> Iterator[None]:
        """Count a request as open, or raise `TooManyRequests`."""
        if self._open[caller] >= self._most_open:
            raise TooManyRequests(
                f"You have {self._most_open} requests open (QUANTILER_CALLER_MAX_OPEN). "
                "Send this one again, or ask for trials in batches.",
                retry_after=1,
            )
        self._spend(caller)
        self._open[caller] += 1
        try:
            yield
        finally:
            self._open[caller] -= 1
            if not self._open[caller]:
                del self._open[caller]

    def _spend(self, caller: Hashable) -> None:
        now = time.monotonic()
        full_at = max(now, self._full_at.get(caller, now)) + 1 / self._most_per_second
        if full_at - now > _BURST_SECONDS:
            raise TooManyRequests(
                f"You send over {self._most_per_second:g} requests a second "
                "(QUANTILER_CALLER_MAX_RATE). Send this one again, or ask for trials in batches.",
                retry_after=1,
            )
        self._full_at[caller] = full_at
