"""The conditions on the trials of one answer, wherever their points come from."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from app.domain.base import Params
from app.domain.points import has_fixed
from app.domain.trials import Source
from app.search.requests import Request
from app.search.strategies.grid import Grid
from app.storage.candidates import Candidate
from app.studies.definitions import CompiledDefinition, digest_of

_DEFAULT_REPEATS = 2
_LARGE = 32
# Looking for a point that the budget still covers ends after so many that it does not.
_MOST_OVER_BUDGET = 1_000


class Pick(NamedTuple):
    """A candidate that is about to become a trial."""

    candidate: Candidate
    source: Source
    lag: int | None = None
    """The results that its model had not seen."""


@dataclass(frozen=True)
class ListRequest:
    """What a request asks of its points. Requests that ask the same share a candidate list."""

    fixed: Params = field(default_factory=dict)
    same: Sequence[str] = ()
    count: int = 1
    """The size of the batch that shares `same`."""
    max_repeats: int = _DEFAULT_REPEATS
    is_large: bool = False
    """A large batch has a list to itself, which other requests neither use up nor wait for."""
    is_design: bool = False
    """The points are `count` runs of the optimal design; with a count of 0, all that are left."""
    is_block: bool = False

    @property
    def digest(self) -> str:
        """The key of its list."""
        return digest_of([*(vars(self) | {"fixed": sorted(self.fixed.items())}).values()])

    def for_design(self, runs_left: int) -> Request:
        """Return what to ask of the search, for a design that lacks so many runs."""
        count = min(self.count or runs_left, runs_left)
        return Request(self.fixed, self.same, count, design_runs=runs_left, is_block=self.is_block)


class Batch:
    """Admits points one by one, if they suit the request, the points before them and the budget."""

    def __init__(
        self,
        compiled: CompiledDefinition,
        fixed: Params,
        same: Sequence[str],
        max_repeats: int | None,
        block: str | None = None,
    ) -> None:
        self.reserve_cost: Callable[[Params], bool] = lambda _: True
        """Set a point's cost aside, and return False if the budget does not cover it."""
        self.over_budget = 0
        """How many points were refused only because `reserve_cost` returned False."""
        self._parameters = compiled.definition.parameters
        self._given, self._same = fixed, [name for name in same if name not in fixed]
        self.may_repeat = compiled.noisy and not isinstance(compiled.strategy, Grid)
        """Whether a point may be one that a trial has."""
        self._block = block
        self._shared: Params = {}
        self._counts: Counter[str] = Counter()
        self._max_repeats: int | None = None
        self._most_new: float = 1
        if compiled.bandit:
            self._most_new = math.inf
        elif self.may_repeat:
            self._max_repeats, self._most_new = max_repeats, max_repeats or _DEFAULT_REPEATS

    @property
    def fixed(self) -> Params:
        """The request's values, and those of `same` that a point has settled."""
        return self._given | self._shared

    @property
    def unsettled(self) -> tuple[str, ...]:
        """The parameters of `same` that have no value yet."""
        return tuple(sorted({name for name in self._same if name not in self._shared}))

    @property
    def is_closed(self) -> bool:
        """Whether the search for affordable points should end."""
        return self.over_budget >= _MOST_OVER_BUDGET

    def step(self, count: int) -> int:
        """Return how many of `count` points can be chosen at once: one, until `same` settles."""
        return 1 if self.unsettled else count

    def request(self, count: int) -> ListRequest:
        """Return what a list must be made for, to give so many more points."""
        same = self.unsettled if count > 1 else ()
        repeats = self._max_repeats or _DEFAULT_REPEATS
        return ListRequest(self.fixed, same, count if same else 1, repeats, count > _LARGE)

    def design_request(self, count: int) -> ListRequest:
        """Return what the optimal design must plan. Requests with no options share one plan."""
        same, is_block = (self.unsettled, bool(self._block)) if count > 1 else ((), False)
        own_count = count if self.fixed or same or is_block else 0
        return ListRequest(self.fixed, same, own_count, is_design=True, is_block=is_block)

    def matches(self, params: Params) -> bool:
        """Return whether the point has the fixed values."""
        # A parameter that is inactive at a point has no value there to share.
        shared = {name: x for name, x in self._shared.items() if name in params}
        return has_fixed(self._parameters, params, self._given | shared)

    def admit(self, params: Params, key: str) -> bool:
        """Add a new point if it fits, and return whether it did."""
        return self._admit(params, key, self._most_new)

    def admit_trial(self, params: Params, key: str) -> bool:
        """As `admit`, for an existing trial. Only a given `max_repeats` bounds replicates."""
        return self._admit(params, key, self._max_repeats or math.inf)

    def admit_repeat(self, params: Params, key: str) -> bool:
        """As `admit`, however often the batch has the point already."""
        return self._admit(params, key, math.inf)

    def _admit(self, params: Params, key: str, most: float) -> bool:
        if self._counts[key] >= most or not self.matches(params):
            return False
        if not self.reserve_cost(params):
            self.over_budget += 1
            return False
        self._counts[key] += 1
        self._shared |= {name: params[name] for name in self._same if name in params}
        return True
