"""Noticing a result that is on another scale than the rest, such as 35 among 0.12 to 0.78."""

from collections.abc import Iterator, Mapping, Sequence

from app.domain.trials import TrialState
from app.studies.context import StudyContext
from app.studies.trials.changes import Change

_ENOUGH = 4
_TIMES_AS_LARGE = 50
_TIMES_AS_PERCENTAGE = 10
_CLEARLY_NO_FRACTION = 1.5
# An odd result widens the usual range only this much, so the next like it is noticed too,
# while a scale that has really changed is soon taken for usual.
_STRETCH = 1.5


def follow(study: StudyContext, changes: Sequence[Change]) -> None:
    """Keeps the usual sizes on the study's row, so that a report needs no query for them."""
    completed = [
        (before.metrics if before and before.state == after.state else None, after.metrics)
        for before, after in changes
        if after.state == TrialState.COMPLETED and not after.excluded
    ]
    if not completed:
        return
    usual = dict(study.row.magnitudes or {})
    for earlier, metrics in completed:
        for name in study.definition.reported:
            value = (metrics or {}).get(name)
            if value and value != (earlier or {}).get(name):
                usual[name] = _widened(usual.get(name), abs(value))
    study.row.magnitudes = usual or None


def warnings(study: StudyContext, metrics: Mapping[str, float], where: str) -> Iterator[str]:
    for name in study.definition.reported:
        value = metrics.get(name, 0.0)
        usual = (study.row.magnitudes or {}).get(name)
        # Ever smaller values are what minimising is for.
        may_shrink = study.definition.outcomes[name].goal == "minimize"
        if value > _CLEARLY_NO_FRACTION and name in (study.row.fractions or ()):
            yield (
                f"{where}{name} is {value:g}, but this study holds it as a fraction: an import "
                f"read 62% as 0.62. If you meant {value:g}%, correct it to {value / 100:g}"
            )
        elif usual and _is_odd(usual, abs(value)) and (abs(value) > usual[1] or not may_shrink):
            yield (
                f"{where}{name} is {value:g}, on another scale than the other results, whose "
                f"sizes run from about {usual[0]:.3g} to {usual[1]:.3g}. Check its unit, and "
                "whether it is a percentage or a fraction"
            )


def _is_odd(usual: Sequence[float], size: float) -> bool:
    least, most, count = usual
    if count < _ENOUGH or not size:
        return False
    is_percentage = most <= _CLEARLY_NO_FRACTION < size <= 100
    is_fraction = size <= 1 < least and most <= 100
    times = _TIMES_AS_PERCENTAGE if is_percentage or is_fraction else _TIMES_AS_LARGE
    return size > most * times or size < least / times


def _widened(usual: Sequence[float] | None, size: float) -> list[float]:
    least, most, count = usual or (size, size, 0)
    if _is_odd((least, most, count), size):
        size = most * _STRETCH if size > most else least / _STRETCH
    return [min(least, size), max(most, size), min(count + 1, _ENOUGH)]
