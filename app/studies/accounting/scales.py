"""Keeping a metric's percentages and fractions apart, such as 35 beside 0.62 and 0.48.

A value that seems to be on the other scale is held out of `best` and the model until it is
confirmed. A diverged loss or a breakthrough can look just the same, and must count, so the rules
depend on how sure it is that the metric is a proportion; docs/reference/api.md lists them.
"""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import median_high
from typing import NamedTuple

from app.domain.errors import UnusualScale
from app.domain.trials import TrialState, UnusualScalePolicy
from app.storage import samples
from app.storage.rows import Change, TrialRow
from app.studies.context import StudyContext

_LARGEST_FRACTION = 1.5  # a yield may be measured at a little over 100%
_GAP = 10  # a value this many times beyond all others may be on the other scale
_OUTLIER_GAP = 50  # and one this far may be in another unit
_WIDEST_PROPORTIONS = 20  # proportions seldom differ by a larger factor
_FEW, _ENOUGH = 2, 4  # results
_PERCENT_IN_NAME = re.compile(r"%|percent|(?<![a-z])pct(?![a-z])", re.IGNORECASE)
_SAMPLED = 200
_RETESTED = 1_000
_SHOWN = 5


class Mismatch(NamedTuple):
    """A value that seems to be on the other scale."""

    position: int
    """Of its trial, among the changes."""
    metric: str
    value: float
    suggested: float
    """The value on the scale of the other results."""
    message: str


class _Range(NamedTuple):
    """The absolute values of a metric's results, without zeros."""

    least: float = 0.0
    """0 once a result was negative, which no proportion is."""
    most: float = 0.0
    results: int = 0
    """Counted only up to `_ENOUGH`."""

    def including(self, value: float) -> "_Range":
        size = abs(value)
        least, most = (self.least, self.most) if self.results else (size, size)
        # An outlier widens the range only a little, or one typo would disable every test.
        if self.is_outlier(size) and not 0.01 <= size <= 100:
            size = most * 1.5 if size > most else least / 1.5
        least = 0.0 if value < 0 else min(least, size)
        return _Range(least, max(most, size), min(self.results + 1, _ENOUGH))

    def is_outlier(self, size: float) -> bool:
        is_within = self.least / _OUTLIER_GAP <= size <= self.most * _OUTLIER_GAP
        return self.results >= _ENOUGH and not is_within

    def fits_as_percentage(self, value: float) -> bool:
        """Whether the results look like percentages close together, and 100 × value is one."""
        are_close = self.least > 1 and self.most <= min(3 * self.least, 100)
        return are_close and self.least / 2 <= 100 * value <= min(2 * self.most, 100)

    def is_other_scale(self, value: float) -> bool:
        """Whether the sizes alone suggest a percentage among fractions, or the reverse."""
        if self.most <= _LARGEST_FRACTION:
            return self.least > 0 and max(self.most * _GAP, _LARGEST_FRACTION) < value <= 100
        return 0.01 <= value < min(1, self.least / _GAP) and self.most <= 100


class _KnownScale(NamedTuple):
    """What is known of a metric's scale, beside the sizes of its results."""

    is_fraction: bool
    """An import read its 62% as 0.62."""
    is_percentage: bool
    """An import read its 62% as 62."""
    is_comparable: bool
    """All of its results are expected to be of one size."""
    is_likely_proportion: bool

    def flags(self, trial: TrialRow, value: float, seen: _Range, *, can_ask: bool) -> bool:
        """Whether the value seems to be on the other scale. `can_ask` a person lowers the bar."""
        size = abs(value)
        is_automated = _is_automated(trial)
        if not seen.results:
            return False
        if self.is_fraction and seen.most <= _GAP:
            if size > _LARGEST_FRACTION:
                is_apart = seen.most <= _LARGEST_FRACTION or size >= seen.most * _GAP
                return is_apart and size <= 200 * max(seen.most, 1)
            return size >= seen.most * 2 * _GAP and not is_automated
        if self.is_fraction or self.is_percentage:
            is_like_the_rest = size * 3 <= seen.least and size * 100 <= seen.most * 1.5
            is_fraction = size <= 1 < seen.least and (is_like_the_rest or size * _GAP <= seen.least)
            return (is_fraction and size >= 0.01) or seen.is_other_scale(value)
        if not self.is_comparable or not seen.is_other_scale(value):
            return False
        if can_ask and seen.results >= _ENOUGH:
            return True
        are_proportions = seen.results >= _FEW and seen.most <= seen.least * _WIDEST_PROPORTIONS
        return self.is_likely_proportion and are_proportions and not is_automated


def _is_automated(trial: TrialRow) -> bool:
    """Whether a lease or a learning curve shows a program, which does not switch scales."""
    return trial.lease_seconds is not None or trial.last_step is not None


def check(
    study: StudyContext, changes: Sequence[Change], policies: Sequence[UnusualScalePolicy]
) -> tuple[list[Change], list[list[str]]]:
    """Set `unconfirmed` on trials that have just got results, each by its policy.

    Returns the changes and the warnings about each. Raises `UnusualScale` for "refuse".
    """
    ranges = _ranges_before(study, changes)
    found = [
        each
        for name in study.definition.reported
        for each in _mismatches(study, changes, policies, name, ranges, _known_scale(study, name))
    ]
    if refused := sorted(each for each in found if policies[each.position] == "refuse"):
        raise _refusal(changes, refused)
    flagged: dict[int, dict[str, str]] = {}
    for each in found:
        flagged.setdefault(each.position, {})[each.metric] = each.message
    result, warnings = list[Change](), []
    for position, (before, after) in enumerate(changes):
        held, is_accepted = flagged.get(position, {}), policies[position] == "accept"
        kept = [] if is_accepted else _still_held(before, after)
        if (names := list(dict.fromkeys([*kept, *held])) or None) != after.unconfirmed:
            after = after._replace(unconfirmed=names)
        result.append((before, after))
        about = [f"{text} It counts once it is confirmed or corrected" for text in held.values()]
        warnings.append([] if is_accepted else about + _outliers(study, before, after, ranges))
    return result, warnings


def check_one(
    study: StudyContext, before: TrialRow, after: TrialRow, policy: UnusualScalePolicy = "hold"
) -> TrialRow:
    """Return one changed trial with its `unconfirmed` set, as `check` does."""
    return check(study, [(before, after)], [policy])[0][0][1]


def mismatches(
    study: StudyContext,
    changes: Sequence[Change],
    fractions: Collection[str] = (),
    percentages: Collection[str] = (),
) -> list[Mismatch]:
    """List the values of an import that its author must be asked about.

    `fractions` and `percentages` name the metrics that the file gives with percent signs, and
    that were read so.
    """
    ranges, found = _ranges_before(study, changes), []
    policies: list[UnusualScalePolicy] = ["refuse"] * len(changes)
    for name in study.definition.reported:
        known = _known_scale(study, name)
        if name in fractions or name in percentages:
            is_as_before = known.is_fraction if name in fractions else known.is_percentage
            is_as_before &= name in percentages or ranges[name].most <= _GAP
            if is_as_before or not ranges[name].results:
                continue  # values with percent signs are on one scale by definition
            known = known._replace(is_fraction=name in fractions, is_percentage=name in percentages)
        found += _mismatches(study, changes, policies, name, ranges, known)
    return sorted(found)


def follow(study: StudyContext, changes: Sequence[Change]) -> list[Change]:
    """Update the stored ranges after these changes were written, and return the holds that end.

    The ranges are kept on the study's row, so that a report needs no query for them.
    """
    counters, stored = study.row.counters, _stored_ranges(study)
    if _withdraws_values(study, changes):
        ranges = _sampled_ranges(study)
    else:
        new = [_counted(after) for before, after in changes if _counted(after) != _counted(before)]
        ranges = {name: _widened(stored[name], new, name) for name in stored}
    if ranges == stored:
        return []
    _store(study, ranges)
    if not counters.unconfirmed:
        return []
    recent = {after.number for _, after in changes}
    held = samples.unconfirmed(study.connection, study.key, _RETESTED)
    retested = ((trial, _retested(study, trial, ranges)) for trial in held)
    return [(old, new) for old, new in retested if new is not old and old.number not in recent]


def recount(study: StudyContext) -> None:
    """Find the ranges afresh from the trials, as the set of reported metrics may have changed."""
    _store(study, _sampled_ranges(study))


def _store(study: StudyContext, ranges: Mapping[str, _Range]) -> None:
    known = {name: list(seen) for name, seen in ranges.items() if seen.results}
    study.row.counters.magnitudes = known or None


def _known_scale(study: StudyContext, name: str) -> _KnownScale:
    counters, definition = study.row.counters, study.definition
    metric = definition.outcomes[name]
    aims_high = metric.goal == "maximize" or 0 < (metric.min or metric.target or 0) <= 1
    return _KnownScale(
        is_fraction=name in (counters.fractions or ()),
        is_percentage=name in (counters.percentages or ()),
        is_comparable=not (definition.contexts or definition.fidelity or study.compiled.bandit),
        # Losses diverge and shrink by large factors all the time. Yields and accuracies do not.
        is_likely_proportion=aims_high or bool(_PERCENT_IN_NAME.search(name)),
    )


def _mismatches(
    study: StudyContext,
    changes: Sequence[Change],
    policies: Sequence[UnusualScalePolicy],
    name: str,
    ranges: Mapping[str, _Range],
    known: _KnownScale,
) -> list[Mismatch]:
    """Test each new value against the stored results, and the new ones that lie nearer to them."""
    new = [
        (position, value)
        for position, (before, after) in enumerate(changes)
        if (value := _result(after).get(name)) and value != _accepted(before).get(name)
    ]
    stored = seen = ranges[name]
    found = []
    for position, value in _nearest_first(new, stored):
        trial, policy = changes[position][1], policies[position]
        if _is_detection_limit(trial, name, value, seen):
            continue
        is_flagged = policy != "accept" and (
            known.flags(trial, value, seen, can_ask=False)
            or (policy == "refuse" and known.flags(trial, value, stored, can_ask=True))
        )
        if is_flagged:
            found.append(_mismatch(position, name, value, stored if stored.results else seen))
        elif trial.state == TrialState.COMPLETED:
            seen = seen.including(value)
    return found


def _is_detection_limit(trial: TrialRow, name: str, value: float, seen: _Range) -> bool:
    """Whether it is a bound such as <0.05, which is expected to lie far below the results."""
    return (trial.censored or {}).get(name) == "below" and abs(value) < seen.least


def _mismatch(position: int, name: str, value: float, seen: _Range) -> Mismatch:
    is_large = abs(value) > seen.most
    suggested = float(f"{value / 100 if is_large else value * 100:.15g}")
    kind, meant = ("fractions", value) if is_large else ("percentages", suggested)
    message = (
        f"{name} is {value:g}, on another scale than the other results, which seem to be {kind} "
        f"(the largest is {seen.most:.3g}). If you meant {meant:g}%, give {suggested:g}."
    )
    return Mismatch(position, name, value, suggested, message)


def _refusal(changes: Sequence[Change], refused: Sequence[Mismatch]) -> UnusualScale:
    def entry(each: Mismatch) -> dict[str, object]:
        before = changes[each.position][0]
        facts = each._asdict()
        return {"index": facts.pop("position"), "trial": before and before.number, **facts}

    rest = f" The same goes for {len(refused) - _SHOWN} more." if len(refused) > _SHOWN else ""
    return UnusualScale(
        f"Nothing was saved. {' '.join(each.message for each in refused[:_SHOWN])}{rest} "
        "If it is right as it stands, set unusual_scale to accept.",
        unusual_scale=[entry(each) for each in refused],
    )


def _outliers(
    study: StudyContext, before: TrialRow | None, after: TrialRow, ranges: Mapping[str, _Range]
) -> list[str]:
    """Name the new values that count, but lie so far from the rest that the unit may be wrong."""
    warnings = []
    for name, seen in ranges.items():
        value = _accepted(after).get(name)
        if not value or value == _accepted(before).get(name) or seen.results < _ENOUGH:
            continue
        is_progress = abs(value) < seen.least and study.definition.outcomes[name].goal == "minimize"
        is_progress &= _is_automated(after) or not seen.fits_as_percentage(value)
        is_expected = is_progress or _is_detection_limit(after, name, value, seen)
        if (seen.is_outlier(abs(value)) or seen.is_other_scale(value)) and not is_expected:
            warnings.append(
                f"{name} is {value:g}, on another scale than the other results, whose sizes run "
                f"from about {seen.least:.3g} to {seen.most:.3g}. It counts; check its unit"
            )
    return warnings


def _still_held(before: TrialRow | None, after: TrialRow) -> list[str]:
    """Name the held values that the change leaves as they were."""
    if before is None or not before.unconfirmed or after.state == TrialState.FAILED:
        return []
    old, new = before.metrics or {}, after.metrics or {}
    return [name for name in before.unconfirmed if new.get(name) == old.get(name)]


def _retested(study: StudyContext, trial: TrialRow, ranges: Mapping[str, _Range]) -> TrialRow:
    """End the hold on values that no longer stand apart, as later results have closed the gap."""

    def stands_apart(name: str) -> bool:
        value, seen = _result(trial).get(name, 0), ranges.get(name, _Range())
        is_flagged = _known_scale(study, name).flags(trial, value, seen, can_ask=False)
        return is_flagged or seen.is_other_scale(value)

    names = list(filter(stands_apart, trial.unconfirmed or ())) or None
    return trial if names == trial.unconfirmed else trial._replace(unconfirmed=names)


def _result(trial: TrialRow | None) -> Mapping[str, float]:
    has_values = trial and trial.state in (TrialState.COMPLETED, TrialState.STOPPED)
    return trial.metrics or {} if trial and has_values and not trial.excluded else {}


def _accepted(trial: TrialRow | None) -> Mapping[str, float]:
    if trial is None or not trial.unconfirmed:
        return _result(trial)
    return {name: x for name, x in _result(trial).items() if name not in trial.unconfirmed}


def _counted(trial: TrialRow | None) -> Mapping[str, float]:
    """Return the values that the ranges cover: no bounds, and none from early in a curve."""
    if trial is None or trial.state != TrialState.COMPLETED:
        return {}
    return {name: x for name, x in _accepted(trial).items() if name not in (trial.censored or ())}


def _withdraws_values(study: StudyContext, changes: Sequence[Change]) -> bool:
    return any(
        earlier[name] != _counted(after).get(name)
        for before, after in changes
        if (earlier := _counted(before))
        for name in earlier.keys() & study.definition.reported
    )


def _ranges_before(study: StudyContext, changes: Sequence[Change]) -> dict[str, _Range]:
    """Return the ranges without the results that these changes replace."""
    if not _withdraws_values(study, changes):
        return _stored_ranges(study)
    return _sampled_ranges(study, without={after.number for _, after in changes})


def _stored_ranges(study: StudyContext) -> dict[str, _Range]:
    stored = study.row.counters.magnitudes or {}
    found = {name: stored.get(name, (0.0, 0.0, 0)) for name in study.definition.reported}
    return {name: _Range(least, most, int(count)) for name, (least, most, count) in found.items()}


def _sampled_ranges(study: StudyContext, without: Collection[int] = ()) -> dict[str, _Range]:
    trials = samples.first_and_latest_completed(study.connection, study.key, _SAMPLED)
    results = [_counted(trial) for trial in trials if trial.number not in without]
    return {name: _widened(_Range(), results, name) for name in study.definition.reported}


def _widened(seen: _Range, results: Iterable[Mapping[str, float]], name: str) -> _Range:
    values = [(0, value) for metrics in results if (value := metrics.get(name))]
    for _, value in _nearest_first(values, seen):
        seen = seen.including(value)
    return seen


def _nearest_first(values: list[tuple[int, float]], seen: _Range) -> list[tuple[int, float]]:
    """Sort numbered values by their ratio to the range, or to their median if it is empty."""
    if len(values) < 2:
        return values
    middle = math.log(seen.most or median_high(abs(value) for _, value in values))
    return sorted(values, key=lambda each: abs(math.log(abs(each[1])) - middle))
