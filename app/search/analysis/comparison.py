"""The verdict on a candidate against a baseline, from paired runs in random order.

No model is involved. Where nothing differs, the random order makes the pairs' differences
symmetric however skewed the results are, and Student's t holds its level on symmetric data.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from app.domain.metrics import Metric, Side
from app.search.arrays import LARGEST, Bools, Floats

Verdict = Literal["better", "worse", "unclear"]

_ERROR_RATE = 0.05
_POWER = 0.8
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Run:
    """One run that has ended. A failed one has no metrics."""

    metrics: Mapping[str, float] | None
    sem: Mapping[str, float] = field(default_factory=dict)
    censored: Mapping[str, Side] = field(default_factory=dict)


class Estimate(NamedTuple):
    """A mean with its confidence interval, from so many pairs."""

    mean: float
    low: float
    high: float
    pairs: int

    def minus(self, value: float) -> "Estimate":
        """Return the estimate of its distance above the value."""
        return Estimate(self.mean - value, self.low - value, self.high - value, self.pairs)

    def times(self, factor: float) -> "Estimate":
        """Return it in another unit, or with the other sign. What was finite stays so."""
        mean, *ends = (
            min(max(x * factor, -LARGEST), LARGEST) if math.isfinite(x) else x * factor
            for x in self[:3]
        )
        return Estimate(mean, min(ends), max(ends), self.pairs)


@dataclass(frozen=True)
class MetricComparison:
    """One metric, over the pairs in which neither run failed."""

    baseline: float | None = None
    candidate: Estimate | None = None
    difference: Estimate | None = None
    """Candidate minus baseline."""
    relative: Estimate | None = None
    """The same as a share of the baseline, if all results are positive."""
    gain: Estimate | None = None
    """How much lower the candidate's loss is, for a goal."""
    feasible: bool | None = None
    """Whether the candidate keeps the outcome constraint; None without one, or if not shown."""
    verdict: Verdict = "unclear"


@dataclass(frozen=True)
class Comparison:
    """All metrics, and the verdict over them."""

    metrics: dict[str, MetricComparison]
    verdict: Verdict
    more_pairs: int | None
    """About how many would settle an `unclear`, if the differences so far are real."""


def confidence_level(round_number: int) -> float:
    """Return 95%, and half the error rate for each time that a confirmation was extended.

    The chances of a false `better` in all rounds then add up to under 5% (alpha spending).
    """
    return 1 - _ERROR_RATE / 2.0 ** min(round_number - 1, 30)


def compare(
    metrics: Mapping[str, Metric],
    candidate: Sequence[Run],
    baseline: Sequence[Run] | None,
    round_number: int = 1,
) -> Comparison:
    """Compare runs that are paired by position. Without a baseline, only describe the candidate.

    `better` needs every goal to be better, and every outcome constraint shown to be kept.
    """
    level = confidence_level(round_number)
    found, must_be_positive = {}, list[Estimate]()
    for name, metric in metrics.items():
        own = _Sample.of(candidate, name)
        feasible, margins = _feasibility(metric, own, level)
        if baseline is None:
            each = MetricComparison(candidate=own.mean(metric, level))
        else:
            each, tests = _compare_metric(metric, own, _Sample.of(baseline, name), level)
            must_be_positive += margins + tests
        found[name] = replace(each, feasible=feasible)

    limits = {each.feasible for name, each in found.items() if metrics[name].is_constrained}
    for name, each in found.items():
        if each.feasible is False and baseline is not None:
            found[name] = replace(each, verdict="worse")
        elif each.verdict == "better" and not all(limits):
            found[name] = replace(each, verdict="unclear")
    verdicts = {each.verdict for name, each in found.items() if metrics[name].goal}
    if False in limits and baseline is not None:
        return Comparison(found, "worse", None)
    if len(verdicts) == 1 and (verdict := verdicts.pop()) != "unclear":
        return Comparison(found, verdict, None)
    needed = [_more_pairs(x, round_number) for x in must_be_positive if x.low <= 0 <= x.high]
    most = max(needed, default=math.inf)
    return Comparison(found, "unclear", math.ceil(most) if math.isfinite(most) else None)


class _Sample(NamedTuple):
    """One metric in one side's runs."""

    values: Floats
    """NaN for a failed run."""
    errors: Floats
    above: Bools
    below: Bools

    @classmethod
    def of(cls, runs: Sequence[Run], name: str) -> "_Sample":
        return cls(
            np.array([(run.metrics or {}).get(name, np.nan) for run in runs], dtype=float),
            np.array([run.sem.get(name, 0.0) for run in runs], dtype=float),
            np.array([run.censored.get(name) == "above" for run in runs], dtype=bool),
            np.array([run.censored.get(name) == "below" for run in runs], dtype=bool),
        )

    @property
    def failed(self) -> Bools:
        return np.isnan(self.values)

    def mean(self, metric: Metric, level: float) -> Estimate | None:
        values, errors = self.values[~self.failed], self.errors[~self.failed]
        if not len(values):
            return None
        return _proportion(values == 1, level) if metric.is_binary else _mean(values, errors, level)


def _compare_metric(
    metric: Metric, own: _Sample, other: _Sample, level: float
) -> tuple[MetricComparison, list[Estimate]]:
    """Return the comparison, and the estimates that must lie above 0 for the goal to be better."""
    # Beyond a censored result nothing can be compared, so both runs of its pair are cut off there.
    # What is compared is thus the restricted mean of survival analysis (Irwin 1949).
    both = np.array([own.values, other.values])
    top = np.where([own.above, other.above], both, np.inf).min(axis=0)
    both = np.clip(both, np.where([own.below, other.below], both, -np.inf).max(axis=0), top)
    whole = ~own.failed & ~other.failed
    errors = np.array([own.errors, other.errors])[:, whole]
    found = _differences(metric, both[:, whole], errors, level)
    if not metric.goal or not len(whole):
        return found, []

    tests = [found.gain] if found.gain else []
    failures = _paired_proportions(other.failed, own.failed, level)
    is_worse = any(each.high < 0 for each in [*tests, failures])
    is_better = any(each.low > 0 for each in [*tests, failures])
    # A failed run, or one that is only known to be at least so bad, may outweigh any mean gain.
    # Then the candidate must also win clearly more pairs than it loses (the sign test).
    unbounded = [
        x.failed | (x.above & (metric.goal != "maximize")) | (x.below & (metric.goal != "minimize"))
        for x in (own, other)
    ]
    if (unbounded[0] & ~unbounded[1]).any():
        with np.errstate(over="ignore"):
            losses = np.where(np.isnan(both), np.inf, metric.loss(both))
        decided = losses[0] != losses[1]
        wins = _proportion((losses[0] < losses[1])[decided], level).minus(0.5)
        tests.append(wins._replace(pairs=len(whole)))
        is_better &= wins.low > 0
    verdict: Verdict = "worse" if is_worse else "better" if is_better else "unclear"
    return replace(found, verdict=verdict), tests or [failures]


def _differences(metric: Metric, both: Floats, errors: Floats, level: float) -> MetricComparison:
    """Compare two rows of values, the candidate's first."""
    if not both.size:
        return MetricComparison()
    unit = float(max(np.abs(both).max(), errors.max(), abs(metric.target or 0))) or 1.0
    (own, other), noise = both / unit, np.hypot(*errors / unit)
    if metric.is_binary or np.isin(both, (0, 1)).all():
        candidate = _proportion(both[0] == 1, level)
        difference, relative = _paired_proportions(both[0] == 1, both[1] == 1, level), None
    else:
        candidate = _mean(both[0], errors[0], level)
        gaps = np.where(np.abs(own - other) > _ROUNDING, own - other, 0)
        difference = _mean(gaps, noise, level).times(unit)
        has_ratio = (both > 0).all() and math.isfinite(difference.high)
        relative = _relative(own, other, noise, level) if has_ratio else None
    if metric.target is None:
        gain = difference.times(-metric.sign) if metric.goal else None
    elif metric.is_binary:
        # A share's distance from the target, where no single result has one.
        shift = abs(other.mean() - metric.target) - abs(own.mean() - metric.target)
        margin = max(difference.high - difference.mean, difference.mean - difference.low)
        gain = Estimate(shift, shift - margin, shift + margin, len(own))
    else:
        distances = np.abs(both / unit - metric.target / unit)
        gain = _mean(distances[1] - distances[0], noise, level).times(unit)
    return MetricComparison(float(other.mean()) * unit, candidate, difference, relative, gain)


def _feasibility(metric: Metric, own: _Sample, level: float) -> tuple[bool | None, list[Estimate]]:
    """Return whether the mean keeps the outcome constraint, and its margins to the bounds.

    A binary metric goes by the share that was seen, as no number of runs proves a `min` of 1.
    """
    if not metric.is_constrained or not (mean := own.mean(metric, level)):
        return None, []
    sides = (metric.min, own.below, 1), (metric.max, own.above, -1)
    bounds = [(bound, beyond, sign) for bound, beyond, sign in sides if bound is not None]
    margins = [mean.minus(bound).times(sign) for bound, _, sign in bounds]
    if any(beyond.any() for _, beyond, _ in bounds) or any(each.high < 0 for each in margins):
        return False, []
    is_shown = all((each.mean if metric.is_binary else each.low) >= 0 for each in margins)
    return (True, []) if is_shown else (None, margins)


def _mean(values: Floats, errors: Floats, level: float) -> Estimate:
    """Return Student's t interval. The variance is at least what the standard errors give."""
    count, unit = len(values), float(max(np.abs(values).max(), errors.max())) or 1.0
    values, errors = values / unit, errors / unit
    mean = float(values[0] + (values - values[0]).mean())  # exact for equal values
    variance = max(values.var(ddof=1), (errors**2).mean()) if count > 1 else 0
    if count < 3 and not variance:  # two readings of a coarse timer may well be equal
        return Estimate(mean * unit, -math.inf, math.inf, count)
    margin = float(stdtrit(count - 1, (1 + level) / 2) * np.sqrt(variance / count))
    return Estimate(mean, mean - margin, mean + margin, count).times(unit)


def _relative(own: Floats, other: Floats, noise: Floats, level: float) -> Estimate | None:
    """Return own/other − 1 for the means, by Fieller's theorem; None if it has no bounds.

    The interval holds each r for which the mean of own − other − r·other may be 0, so it leaves
    out 0 exactly when that of the difference does.
    """
    count, gap, base = len(own), float((own - other).mean()), float(other.mean())
    covariance = np.cov(own - other, other)
    covariance[0, 0] = max(covariance[0, 0], (noise**2).mean())
    (gaps, shared), (_, bases) = covariance * stdtrit(count - 1, (1 + level) / 2) ** 2 / count
    a, b, c = base**2 - bases, gap * base - shared, gap**2 - gaps
    if a <= _ROUNDING:
        return None
    root = math.sqrt(max(b * b - a * c, 0))
    return Estimate(gap / base, float(b - root) / float(a), float(b + root) / float(a), count)


def _proportion(hits: Bools, level: float) -> Estimate:
    """Return the share of hits with Wilson's score interval."""
    if not (count := len(hits)):
        return Estimate(0.5, 0, 1, 0)
    share = float(hits.mean())
    low, high = wilson_interval(share, count, level)
    return Estimate(share, float(low), float(high), count)


def wilson_interval(share: ArrayLike, count: ArrayLike, level: float) -> tuple[Floats, Floats]:
    """Return the ends of the score interval for proportions (Wilson 1927)."""
    share, extra = np.clip(share, 0.0, 1.0), ndtri((1 + level) / 2) ** 2 / np.asarray(count)
    centre = (share + extra / 2) / (1 + extra)
    margin = np.sqrt(extra * (share * (1 - share) + extra / 4)) / (1 + extra)
    return np.where(share > 0, centre - margin, 0.0), np.where(share < 1, centre + margin, 1.0)


def _paired_proportions(first: Bools, second: Bools, level: float) -> Estimate:
    """Return the first share minus the second, with the interval of Bonett and Price (2012)."""
    count = len(first)
    ups, downs = (int(x.sum()) for x in (first & ~second, second & ~first))
    up, down = (ups + 1) / (count + 2), (downs + 1) / (count + 2)
    margin = float(ndtri((1 + level) / 2)) * math.sqrt((up + down - (up - down) ** 2) / (count + 2))
    ends = max(up - down - margin, -1.0), min(up - down + margin, 1.0)
    return Estimate((ups - downs) / count, *ends, count)


def _more_pairs(estimate: Estimate, round_number: int) -> float:
    """Return how many more give an 80% chance that the next round's interval leaves out 0."""
    mean, low, high, count = estimate
    if not math.isfinite(high - low):
        return 2.0  # enough to show a spread
    if not mean:
        return math.inf
    error = (high - low) / 2 / stdtrit(max(count - 1, 1), (1 + confidence_level(round_number)) / 2)
    needed = ndtri((1 + confidence_level(round_number + 1)) / 2) + ndtri(_POWER)
    # The last term allows for the spread being estimated (Guenther 1981).
    return max(count * min(float(needed * error / abs(mean)), 1e6) ** 2 + 2.5 - count, 1.0)
