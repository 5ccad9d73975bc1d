"""What a request asks of its points. Requests that ask the same share one ranked list."""

from dataclasses import dataclass
from typing import Any

from app.domain.base import Params
from app.studies.definitions import digest_of

DEFAULT_REPEATS = 2


@dataclass(frozen=True)
class PointRequest:
    fixed: Params
    same: tuple[str, ...] = ()
    count: int = 1
    """The size of the batch that shares `same`."""
    max_repeats: int = DEFAULT_REPEATS
    is_large: bool = False
    """A large batch has a list to itself, which other requests neither use up nor wait for."""

    @property
    def digest(self) -> str:
        if self == PLAIN:
            return ""
        fixed = sorted(self.fixed.items())
        return digest_of([fixed, self.same, self.count, self.max_repeats, self.is_large])

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "PointRequest":
        fields: dict[str, Any] = stored | {"same": tuple(stored["same"])}
        return cls(**fields)


PLAIN = PointRequest({})
