"""Rungs for rules that know neither the spacing of the steps nor the last one."""

import math
from collections.abc import Sequence


def origin(steps: Sequence[int]) -> int:
    """Where training began: at 0, unless the count goes on from a run before."""
    if len(steps) < 2:
        return 0
    gap = steps[1] - steps[0]
    return steps[0] - gap if steps[0] > 10 * gap else 0


def rung_reached(steps: Sequence[int], per_doubling: int) -> int | None:
    """The highest rung that the last step has reached, if the one before had not."""
    start = origin(steps)
    *before, rung = (
        math.floor(per_doubling * math.log2(step - start)) if step > start else -1
        for step in [start, *steps][-2:]
    )
    return rung if rung > before[0] else None
