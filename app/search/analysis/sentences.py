"""Findings in plain sentences. The client, the dashboard and the report all show these."""

import math
import re
from collections.abc import Mapping, Sequence

from app.domain.limits import MAX_CONFIRMATION_PAIRS
from app.domain.metrics import Metric
from app.search.analysis.comparison import Comparison, Estimate, MetricComparison
from app.search.analysis.outlook import Outlook

_TIME = re.compile(
    r"(?<![a-z])((run|wall)?time|duration|latency|elapsed|seconds?|secs?|ms)(?![a-z])",
    re.IGNORECASE,
)


def counted(count: int, noun: str) -> str:
    """Return "1 pair" or "1,200 pairs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def rounded(*values: float) -> list[str]:
    """Return a value and the ends of its interval, if any, with the digits that its width calls
    for."""
    size, width = max(map(abs, values)), max(values) / 2 - min(values) / 2
    if not 1e-4 <= size < 1e9 or width < 1e-9 * size:
        return [f"{each + 0.0:.{6 if 1e4 <= size < 1e6 else 4}g}" for each in values]
    decimals = max(1 - math.floor(math.log10(2 * width)), 2 - math.floor(math.log10(size)), 0)
    return [f"{round(each, decimals) + 0.0:.{decimals}f}" for each in values]


def noise_warning(metric: str, is_only_goal: bool) -> str:
    """Return what `best` and `recommend` say of a goal whose results may be pure noise."""
    said = f"The differences in {metric} between the trials cannot be told from noise"
    return f"{said}, so these settings may be no better than any others" if is_only_goal else said


def estimate_text(value: float, interval: Sequence[float] | None) -> str:
    """Return a number, and its 80% interval if it has one."""
    value_text, *ends = rounded(value, *(interval if interval and len(set(interval)) > 1 else ()))
    return f"{value_text} (80% interval {' to '.join(ends)})" if ends else value_text


def outlook_summary(found: Outlook, trials: int, goal: str | None) -> str:
    """Return the chance of a gain, and its likely size."""
    chance = f"{found.p_improve:.0%}" if found.p_improve >= 0.01 else "under 1%"
    sizes = found.min_gain, *found.gain[1:]
    least, median, most = (f"{x:.3g}" if goal else f"{100 * x:.2g}%" for x in sizes)
    subject = goal or "the front's hypervolume"
    by = f" by more than {least}" if found.min_gain else ""
    text = (
        f"With {counted(trials, 'more trial')}, the chance of improving {subject}{by} is {chance}."
    )
    if found.gain[1]:
        return f"{text} The likely gain is {median}, and one time in ten it is over {most}."
    return f"{text} One time in ten the gain is over {most}." if found.gain[2] else text


def comparison_summary(
    metrics: Mapping[str, Metric],
    found: Comparison,
    level: float,
    failures: Mapping[str, tuple[int, int]],
    is_timed: bool,
) -> str:
    """Return the verdict as a line for a pull request.

    `failures` has the failed runs and all runs of each side. `is_timed` says that the goal is a
    time, whatever its name.
    """
    has_baseline, parts = "baseline" in failures, []
    shown = [name for name, each in metrics.items() if each.goal] or list(metrics)
    for name in shown:
        each, subject = found.metrics[name], "" if name == "value" else f"{name} "
        is_time = metrics[name].goal == "minimize" and (is_timed or bool(_TIME.search(name)))
        if each.candidate is None:
            parts.append(f"no {'pair' if has_baseline else 'run'} has a result for {name}")
        elif has_baseline:
            parts.append(
                _difference(subject, metrics[name], each, level, is_time and len(shown) == 1)
            )
        else:
            mean, interval = _with_interval(each.candidate, level, "", "run")
            parts.append(f"the mean {name} is {mean} ({interval})")
    text, reservations = "; ".join(parts), _reservations(metrics, found, failures)
    if not has_baseline:
        text = f"With no baseline to compare with, {text}"
    elif reservations or not re.match(r"\S+ (faster|slower)", text):
        text = f"{found.verdict.capitalize()}: {text}"
    return ". ".join([text, *reservations]) + "." if reservations else text


def _difference(
    subject: str, metric: Metric, found: MetricComparison, level: float, is_time: bool
) -> str:
    assert found.difference
    estimate, unit = found.difference, ""
    words = ("faster than", "slower than") if is_time else ("lower than", "higher than")
    if found.gain and metric.target is not None:
        estimate = found.gain.times(-1)
        words = "closer to the target than", "further from the target than"
    elif found.relative:
        estimate, unit = found.relative.times(100), "%"
    elif metric.is_binary:
        estimate, unit = estimate.times(100), " percentage points"
    if estimate.low <= 0 <= estimate.high:
        size, interval = _with_interval(estimate, level, unit, "pair")
        of = f"in {subject}" if subject else ""
        return f"no difference {of}from the baseline is shown ({size}; {interval})"
    size, interval = _with_interval(
        estimate.times(math.copysign(1, estimate.mean)), level, unit, "pair"
    )
    verb = f"{subject}is " if subject and not is_time else ""
    return f"{verb}{size} {words[estimate.mean > 0]} the baseline ({interval})"


def _with_interval(estimate: Estimate, level: float, unit: str, noun: str) -> tuple[str, str]:
    runs = counted(estimate.pairs, noun)
    if math.isinf(estimate.high):
        return rounded(estimate.mean)[0] + unit, runs
    mean, low, high = rounded(*estimate[:3])
    if unit and estimate.high - estimate.low >= 0.5:
        mean, low, high = (f"{round(each, 1) + 0.0:.1f}" for each in estimate[:3])
    return mean + unit, f"{100 * level:.4g}% interval {low} to {high}{unit}; {runs}"


def _reservations(
    metrics: Mapping[str, Metric], found: Comparison, failures: Mapping[str, tuple[int, int]]
) -> list[str]:
    said = [
        f"{failed} of the {side}'s {counted(runs, 'run')} failed"
        for side, (failed, runs) in failures.items()
        if failed
    ]
    for name, metric in metrics.items():
        each = found.metrics[name]
        if metric.is_constrained and not each.feasible:
            fault = "may break" if each.feasible is None else "breaks"
            said.append(f"The candidate {fault} the limit on {name}")
        elif metric.is_binary and metric.is_constrained and (rate := each.candidate):
            is_absolute = metric.min == 1 or metric.max == 0
            if not (is_absolute or (metric.contains(rate.low) and metric.contains(rate.high))):
                said.append(
                    f"The runs keep the limit on {name}, but its true rate may be anywhere from "
                    f"{rate.low:.0%} to {rate.high:.0%}"
                )
    if found.more_pairs and found.more_pairs <= MAX_CONFIRMATION_PAIRS:
        said.append(f"About {counted(found.more_pairs, 'more pair')} would settle it")
    elif found.more_pairs:
        said.append(f"It would take over {MAX_CONFIRMATION_PAIRS:,} more pairs to settle it")
    return said
