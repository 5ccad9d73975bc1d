"""One result from the repeated runs of a trial."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace

from quantiler._definition import Fields, declared_metrics
from quantiler._results import Measurement, Result


def combined(results: Sequence[Result], definition: Fields) -> Result:
    """Return a result with each metric's median and its standard error. It keeps the runs too."""
    if len(results) == 1:
        return results[0]
    # A run that was ended at the time limit may lack what the others have.
    result = max(reversed(results), key=lambda each: len(each.metrics))
    metrics, values = {}, {}
    for name in dict.fromkeys(name for each in results for name in each.metrics):
        runs = [each.metrics[name] for each in results if name in each.metrics]
        is_binary = isinstance(runs[0].value, bool)
        metrics[name] = (
            _worst(runs, declared_metrics(definition)[name]) if is_binary else _median(runs)
        )
        values[name] = [each.value for each in runs]
    return replace(result, metrics=metrics, metadata=result.metadata | {"repeats": values})


def _worst(runs: Sequence[Measurement], metric: Fields) -> Measurement:
    """Return the worse outcome of a binary metric: a median would hide the failures."""
    is_true_worse = metric.get("goal") == "minimize" or metric.get("max") is not None
    return Measurement((any if is_true_worse else all)(each.value for each in runs))


def _median(runs: Sequence[Measurement]) -> Measurement:
    """Return the median. It is censored where the censored runs' true values could move it."""
    values = [each.value for each in runs]
    median = statistics.median(values)
    sides = [
        side
        for side, limit in (("below", -math.inf), ("above", math.inf))
        if statistics.median(limit if x.censored == side else x.value for x in runs) != median
    ]
    if len(sides) == 1:
        return Measurement(median, censored=sides[0])
    if len(runs) == 1:
        return runs[0]
    stated = statistics.fmean((each.sem or 0) ** 2 for each in runs) ** 0.5
    return Measurement(
        median, median_standard_error(max(statistics.stdev(values), stated), len(runs))
    )


def median_standard_error(sd: float, count: int) -> float:
    """Return the standard error of the median of `count` normal values.

    It is sd·√(π / 2(n + a)). For large n that is the usual sd·√(π / 2n); a is π/2 − 1 for odd n
    and π − 2 for even n, which makes it exact for one and two values, and within 2% for others.
    """
    offset = math.pi / 2 - 1 if count % 2 else math.pi - 2
    return sd * math.sqrt(math.pi / (2 * (count + offset)))
