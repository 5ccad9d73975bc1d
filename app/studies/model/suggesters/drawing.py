"""Points from a catalogue that need no model."""

from collections.abc import Iterator
from itertools import islice

from app.domain.base import Params
from app.domain.points import has_values
from app.domain.trials import point_key
from app.storage import catalogues, trials
from app.studies.context import StudyContext


def draw(
    study: StudyContext, count: int, fixed: Params, chosen: set[str], *, repeats: bool = False
) -> list[Params]:
    """Up to `count` points, at random, that have the fixed values and that today's plan allows.

    None is held by a trial, unless `repeats`, or is in `chosen`, to which their keys are added.
    """
    start = point_key({"seed": study.row.seed, "trial": study.row.next_number})
    return list(islice(_available(study, fixed, chosen, start, repeats), count))


def _available(
    study: StudyContext, fixed: Params, chosen: set[str], start: str, repeats: bool
) -> Iterator[Params]:
    definition = study.definition
    contexts = {name: fixed[name] for name in definition.open_contexts if name in fixed}
    having = {name: value for name, value in fixed.items() if name not in contexts}
    for batch in catalogues.shuffled(study.connection, study.key, start, having):
        points = [_with_contexts(study, each.params, contexts) for each in batch]
        points = [point for point in points if has_values(point, fixed)]
        violations = study.compiled.violations(points)
        valid = {point_key(x): x for x, found in zip(points, violations, strict=True) if not found}
        claimed = set() if repeats else trials.claimed(study.connection, study.key, valid)
        for key, point in valid.items():
            if key not in claimed and key not in chosen:
                chosen.add(key)
                yield point


def _with_contexts(study: StudyContext, point: Params, contexts: Params) -> Params:
    if not contexts:
        return point
    whole, parameters = contexts | point, study.definition.parameters
    return {x: whole[x] for x in parameters if x in whole and parameters[x].is_active(whole)}
