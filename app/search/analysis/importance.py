"""How much of a metric's variation each parameter accounts for."""

import numpy as np

from app.search.analysis.location import Location
from app.search.arrays import Floats
from app.search.space import Space


def probe_features(space: Space, tried: Floats, rng: np.random.Generator) -> Floats:
    """Points over the whole space: a search gathers its trials where the parameters that matter
    most vary least, so the trials themselves would understate those."""
    cells = space.dimensions * len(space.feature_owners)
    count = max(min(2_048 // space.dimensions, 256, 20_000_000 // cells), 8)
    points = space.sample(count, rng)
    return space.features(points if len(points) > 1 else tried[:count])


def importance(location: Location, space: Space, probes: Floats) -> dict[str, float]:
    """Total effects, E[(f(x) − f(x with that parameter redrawn))²]/2 (Jansen 1999), as shares."""
    before = location.predict(probes)[0]
    donors = np.roll(probes, 1, axis=0)
    effects = np.zeros(space.dimensions)
    for parameter in range(space.dimensions):
        after = location.predict(np.where(space.feature_owners == parameter, donors, probes))[0]
        effects[parameter] = np.mean((after - before) ** 2)
    if effects.sum() < 1e-20:
        effects[:] = 1
    return dict(zip(space.names, (effects / effects.sum()).tolist(), strict=True))
