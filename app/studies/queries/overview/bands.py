"""The model's quantiles along one parameter, with the others held at the best trial's values."""

from collections.abc import Sequence

import numpy as np

from app.domain.base import JsonScalar, Params
from app.domain.parameters import ListedParameter
from app.search.analysis import Analysis
from app.storage import samples
from app.studies.context import StudyContext, StudyRef
from app.studies.definitions import CompiledDefinition
from app.studies.model.stored import stored_analysis
from app.studies.queries.best import best_now
from app.studies.queries.overview.sample import evenly
from app.studies.transactions import reading
from app.studies.views import Document

LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)
_GRID_POINTS = 41
_MOST_OPTIONS = 100
_ANCHORS = 100

Anchor = tuple[int, Params]
"""A trial's number and its point."""


def bands(ref: StudyRef, metric: str, names: Sequence[str]) -> Document:
    """One for each of the named parameters that the model can speak of."""
    with reading(ref, snapshot=True) as study:
        analysis, compiled = stored_analysis(study), study.compiled
        if analysis is None or metric not in analysis.held_out.quantiles:
            return {"bands": []}
        anchors = _anchors(study, metric)
    # A parameter that a change switches on takes its value from the best trial that had it.
    middles = {name: _middle(_grid(compiled, name)) for name in _conditional(compiled)}
    usual = middles | {name: x for _, point in reversed(anchors) for name, x in point.items()}
    found = []
    for name in filter(compiled.definition.parameters.__contains__, names):
        if anchor := next((each for each in anchors if name in each[1]), None):
            band = _band(analysis, compiled, metric, name, usual | anchor[1])
            found.append({"name": name, "trial": anchor[0], "at": anchor[1], **band})
    return {"bands": found}


def _anchors(study: StudyContext, metric: str) -> list[Anchor]:
    """Best first. The latest trials follow, for a study in which none keeps the limits."""
    loss, total = study.definition.outcomes[metric].loss, study.row.next_number
    leaders = sorted(best_now(study, _ANCHORS), key=lambda trial: loss(trial["metrics"][metric]))
    numbers = [
        *(trial["number"] for trial in leaders),
        *(row.number for row in samples.lowest_losses(study.connection, study.key, _ANCHORS)),
        *reversed(range(total)[-_ANCHORS:]),
    ]
    points = {
        row.number: row.params for row in samples.points(study.connection, study.key, numbers)
    }
    return [(number, points[number]) for number in dict.fromkeys(numbers)]


def _band(
    analysis: Analysis, compiled: CompiledDefinition, metric: str, name: str, base: Params
) -> Document:
    values, space = _grid(compiled, name, base[name]), compiled.searcher.space
    points = space.encode([_active(compiled, base | {name: value}) for value in values])
    return {
        "values": values,
        "quantiles": analysis.predict(points, LEVELS).quantiles[metric].T.tolist(),
        "allowed": [not broken for broken in space.broken_constraints(points)],
    }


def _grid(compiled: CompiledDefinition, name: str, *also: JsonScalar) -> list[JsonScalar]:
    """Values from all over the parameter's range, in order."""
    parameter, space = compiled.definition.parameters[name], compiled.searcher.space
    if isinstance(parameter, ListedParameter):
        kept = {parameter.position(value) for value in also}
        positions = {*evenly(range(len(parameter.options)), _MOST_OPTIONS), *kept}
        return [option for i, option in enumerate(parameter.options) if i in positions]
    axis = space.axis(name)
    codes = [*axis.from_unit(np.linspace(0, 1, _GRID_POINTS)), *map(axis.encode, also)]
    return [axis.decode(code) for code in np.unique(codes).tolist()]


def _middle(values: list[JsonScalar]) -> JsonScalar:
    return values[len(values) // 2]


def _conditional(compiled: CompiledDefinition) -> list[str]:
    return [name for name, parameter in compiled.definition.parameters.items() if parameter.when]


def _active(compiled: CompiledDefinition, values: Params) -> Params:
    point: Params = {}
    for name in compiled.definition.evaluation_order:
        if name in values and compiled.definition.parameters[name].is_active(point):
            point[name] = values[name]
    return point
