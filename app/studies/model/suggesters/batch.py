"""The rules that hold within one answer, wherever its points come from."""

import math
from collections import Counter
from collections.abc import Sequence

from app.domain.base import Params
from app.domain.points import has_values
from app.studies.definitions import CompiledDefinition
from app.studies.model.requests import DEFAULT_REPEATS, PointRequest

_LARGE = 32


class Batch:
    def __init__(
        self,
        compiled: CompiledDefinition,
        fixed: Params,
        same: Sequence[str] = (),
        max_repeats: int | None = None,
    ) -> None:
        self._given, self._same = fixed, [name for name in same if name not in fixed]
        self._shared: Params = {}
        self._counts: Counter[str] = Counter()
        self._is_capped = compiled.noisy and not compiled.bandit
        self._max_repeats = max_repeats if self._is_capped else None
        self._most_new = (
            (max_repeats or DEFAULT_REPEATS)
            if self._is_capped
            else math.inf
            if compiled.noisy
            else 1
        )

    @property
    def fixed(self) -> Params:
        """The request's values, and those of `same` that a point has settled."""
        return self._given | self._shared

    @property
    def unsettled(self) -> tuple[str, ...]:
        return tuple(sorted({name for name in self._same if name not in self._shared}))

    def step(self, count: int) -> int:
        """How many of `count` points can be chosen at once: one, until `same` is settled."""
        return 1 if self.unsettled else count

    def full_keys(self) -> set[str]:
        """The points that may not come again."""
        return {key for key, count in self._counts.items() if count >= self._most_new}

    def request(self, count: int) -> PointRequest:
        """What a list must be made for, to give so many more points."""
        same = self.unsettled if count > 1 else ()
        repeats = self._max_repeats or DEFAULT_REPEATS
        return PointRequest(self.fixed, same, count if same else 1, repeats, count > _LARGE)

    def admit(self, params: Params, key: str) -> bool:
        """Add a new point, if it fits."""
        return self._admit(params, key, self._most_new)

    def admit_trial(self, params: Params, key: str) -> bool:
        """A queued or resumed trial. Replicates that a user queued yield only to a given limit."""
        return self._admit(params, key, self._max_repeats or math.inf)

    def _admit(self, params: Params, key: str, most: float) -> bool:
        # A parameter that is inactive at a point has no value there to share.
        shared = {name: value for name, value in self._shared.items() if name in params}
        if self._counts[key] >= most or not has_values(params, self._given | shared):
            return False
        self._counts[key] += 1
        self._shared |= {name: params[name] for name in self._same if name in params}
        return True
