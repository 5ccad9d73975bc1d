"""The exceptions, divided by what a caller would do about each."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class QuantilerError(Exception):
    """The base of every error. Its text is the server's own, where the server answered."""

    code: str | None = None
    """The server's stable name for the error, such as `budget_exhausted`."""
    status: int | None = None
    """The HTTP status, or None where no answer came."""
    retry_after: float | None = None
    """Seconds after which asking again may succeed."""
    problem: dict[str, Any]
    """The server's whole problem document; empty where there was none."""

    def __init__(self, detail: str) -> None:
        super().__init__(detail)
        self.problem = {}


class AccessDenied(QuantilerError):
    """The token is missing, revoked, or not allowed to do this."""


class NotFound(QuantilerError):
    """There is no such study or trial."""


class Conflict(QuantilerError):
    """Something else is already there: another definition, result or file."""


class Exhausted(QuantilerError):
    """The study's budget is spent, or every point of its space has been handed out."""


class Paused(QuantilerError):
    """The study hands out no trials until it is active again."""


class Invalid(QuantilerError):
    """The request cannot be honoured as written."""


class InvalidParameter(Invalid, ValueError):
    """A parameter is written wrongly, such as with `low` above `high`."""


class InvalidResult(Invalid, TypeError):
    """A result could not be read as the study's metrics, so nothing was recorded."""


class NoBestTrial(QuantilerError, ValueError):
    """No single trial is the best: there is no result yet, or the study has several goals."""


class Unavailable(QuantilerError):
    """The server could not be reached, or could not answer, despite retries."""


class TooManyFailures(QuantilerError):
    """So many trials failed in a row that the objective itself is probably broken."""


class TrialStopped(Exception):
    """The server wants no more work on this trial. It is no error, and `optimize` catches it."""


_BY_CODE: dict[str | None, type[QuantilerError]] = {
    "budget_exhausted": Exhausted,
    "space_exhausted": Exhausted,
    "study_paused": Paused,
}
_BY_STATUS: dict[int, type[QuantilerError]] = {
    **dict.fromkeys((401, 403), AccessDenied),
    404: NotFound,
    409: Conflict,
    **dict.fromkeys((413, 422), Invalid),
    **dict.fromkeys((408, 429, 502, 503, 504), Unavailable),
}


def error_class(status: int, code: str | None) -> type[QuantilerError]:
    """Return the exception for an HTTP status and the server's error code."""
    return _BY_CODE.get(code) or _BY_STATUS.get(status, QuantilerError)


@contextmanager
def requires_extra(extra: str) -> Iterator[None]:
    """Wrap imports, so that a missing library's error names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'{error}. It comes with an extra: pip install "quantiler[{extra}]"', name=error.name
        ) from error
