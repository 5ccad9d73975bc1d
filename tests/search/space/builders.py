"""Short ways to write parameters, spaces and histories."""

from dataclasses import replace
from itertools import islice

import numpy as np

from app.domain.definition import StudyDefinition
from app.search.data import Observations, Request
from app.search.space import space_of


def real(low=0, high=1, **more):
    return {"type": "float", "low": low, "high": high, **more}


def whole(low, high, **more):
    return {"type": "int", "low": low, "high": high, **more}


def choice(*choices, **more):
    return {"type": "categorical", "choices": list(choices), **more}


def ordinal(*values, **more):
    return {"type": "ordinal", "values": list(values), **more}


def alike(count, parameter):
    return {f"x{i}": parameter for i in range(count)}


def total(count, term="x{}"):
    return " + ".join(term.format(i) for i in range(count))


def define(parameters, *constraints, **more):
    goal = {} if "metrics" in more else {"direction": "minimize"}
    return StudyDefinition(parameters=parameters, constraints=list(constraints), **goal | more)


def space(parameters, *constraints):
    return space_of(define(parameters, *constraints))


def listed(space):
    return [space.decode(point) for chunk in space.enumerate() for point in chunk]


def history(points, outcomes, *, failed=None, steps=None, pending=None):
    """A trial with a step was stopped there."""
    points = np.array(points, dtype=float).reshape(len(points), -1)
    steps = np.full(len(points), np.nan) if steps is None else np.array(steps, dtype=float)
    return replace(
        Observations.of(points, np.array(outcomes, dtype=float).reshape(len(points), -1)),
        failed=np.zeros(len(points), dtype=bool) if failed is None else np.array(failed),
        stopped=~np.isnan(steps),
        steps=steps,
        pending=points[:0] if pending is None else np.array(pending, dtype=float),
    )


def suggested(searcher, past, count, seed=0, **request):
    """As rows."""
    found = searcher.suggest(searcher.fit(past, seed), past, Request(count=count, **request))
    return searcher.space.encode(list(islice(found, count)))


def run(study, objective, count):
    for _ in range(count):
        trial = study.ask()
        study.tell(trial, objective(trial.params))
    return study
