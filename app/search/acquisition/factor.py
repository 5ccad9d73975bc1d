"""A factor of the acquisition function, over a pool that first grows and is then picked from."""

import math
from collections.abc import Callable

import numpy as np

from app.search.arrays import Floats

LIKELY = math.log(0.5)


class Factor:
    def extend(self, points: Floats) -> None:
        """Take further candidates."""
        raise NotImplementedError

    def log_values(self) -> Floats:
        """One for each candidate so far."""
        raise NotImplementedError

    def assume(self, pick: int) -> None:
        """That candidate is now being tried."""


class Static(Factor):
    """One that no pick changes."""

    def __init__(self, log_value: Callable[[Floats], Floats]) -> None:
        self.of, self._values = log_value, np.empty(0)

    def extend(self, points: Floats) -> None:
        self._values = np.append(self._values, self.of(points))

    def log_values(self) -> Floats:
        return self._values
