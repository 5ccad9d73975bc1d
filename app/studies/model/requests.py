"""What a request asks of its points. Requests that ask the same share one ranked list."""

from typing import Any, NamedTuple

from app.domain.base import Params
from app.studies.definitions import digest_of

DEFAULT_REPEATS = 2


class PointRequest(NamedTuple):
    fixed: Params
    same: tuple[str, ...] = ()
    count: int = 1
    """The size of the batch that shares `same`."""
    max_repeats: int = DEFAULT_REPEATS
    is_large: bool = False
    """A large batch has a list to itself, which other requests neither use up nor wait for."""

    @property
    def digest(self) -> str:
        return "" if self == PLAIN else digest_of([sorted(self.fixed.items()), *self[1:]])

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "PointRequest":
        return cls(**stored | {"same": tuple(stored["same"])})


PLAIN = PointRequest({})
