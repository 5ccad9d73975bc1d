"""How much of a metric's variation each parameter accounts for, and when that cannot be said."""

from collections.abc import Callable
from textwrap import shorten

import numpy as np

from app.search.arrays import Bools, Floats, generator
from app.search.models.bundle import Model
from app.search.models.results import Results

_LEAST_RESULTS = 5
_RESULTS_PER_PARAMETER = 3


def importance(model: Model, results: Results, metric: str) -> tuple[dict[str, float], list[str]]:
    """Shares that add up to 1, or are all 0 where there is no answer; and caveats."""
    space, results = model.space, results.having(metric)
    results = results[results.completed]
    values, codes = results.column(metric), np.nan_to_num(results.points, nan=np.inf)
    shares, count = np.zeros(space.dimensions), len(results)
    varied = (codes != codes[:1]).any(axis=0)
    if count < _LEAST_RESULTS:
        caveats = [f"It takes {_LEAST_RESULTS} results to tell what matters; there are {count}."]
    elif values.min() == values.max():
        caveats = [f"Every result is {values[0]:g}, so no parameter has had an effect."]
    else:
        caveats = []
        if idle := [name for name, did in zip(space.names, varied, strict=True) if not did]:
            names = shorten(", ".join(idle), 300, placeholder=" and others")
            caveats.append(f"The trials never varied {names}, so no effect can show there.")
        if count < _RESULTS_PER_PARAMETER * varied.sum():
            caveats.append(f"{count} results are few for {varied.sum()} parameters: a rough guide.")
        outcome = model.outcomes[metric]
        width = len(outcome.surrogate.inputs.encoder.groups)
        size = max(min(2_048 // space.dimensions, 256, 20_000_000 // width // space.dimensions), 8)
        # A search gathers its trials where the parameters that matter most vary least, so the
        # trials themselves would understate those.
        probes = space.sample(size, generator(model.seed))
        probes[:, ~varied] = results.points[0, ~varied]
        shares = _total_effects(lambda points: outcome.centre(points)[0], probes, varied)
        if not shares.any():
            caveats.append("The model finds no effect of any parameter within today's plan.")
    return dict(zip(space.names, shares.tolist(), strict=True)), caveats


def _total_effects(predict: Callable[[Floats], Floats], probes: Floats, varied: Bools) -> Floats:
    """E[(f(x) − f(x with that parameter redrawn))²]/2 (Jansen 1999), as shares."""
    before, effects = predict(probes), np.zeros(len(varied))
    for column in np.flatnonzero(varied):
        redrawn = probes.copy()
        redrawn[:, column] = np.roll(probes[:, column], 1)
        effects[column] = np.mean((predict(redrawn) - before) ** 2)
    return effects / effects.sum() if effects.sum() > 1e-20 else effects * 0
