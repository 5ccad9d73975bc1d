"""The initial design: points that start a study, and that stand in when no model is ready."""

from functools import lru_cache

import numpy as np

from app.domain.base import Params
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid
from app.search.arrays import Floats, generator
from app.search.space import Space
from app.search.space.space import PREVIEW

DESIGN_SIZE = 8
_BLOCK = 64
_NEAR_GUESS = 2


def design_size(definition: StudyDefinition) -> int:
    # Until its first results, a study cannot tell dear points from cheap ones.
    return DESIGN_SIZE // 2 if definition.cost and not definition.fidelity else DESIGN_SIZE


@lru_cache(maxsize=256)
def design_block(space: Space, seed: int, block: int, size: int) -> Floats:
    """A Latin hypercube. The first opens with the guess and two neighbours, and is of previews."""
    rng = generator(seed, block)
    # SciPy has this too, but importing it would add a second to the API's start.
    strata = rng.permuted(np.tile(np.arange(size), (space.dimensions, 1)), axis=1).T
    unit = (strata + rng.random(strata.shape)) / size
    if space.fidelity:
        column, highest = space.fidelity
        level = 1.0 if block else PREVIEW
        unit[:, column] = level if highest >= space.axes[column].high else 1 - level
    points = space.spread(unit, rng)
    guesses = {name: each.guess for name, each in space.parameters.items() if each.has_guess}
    if guesses and not block:
        points[0] = _guessed(space, guesses, unit[:1], rng)
        changed = np.tile([name in guesses for name in space.names], (_NEAR_GUESS, 1))
        parents = np.where(changed, points[0], points[1 : 1 + _NEAR_GUESS])
        changed &= ~space.categorical | (rng.random(changed.shape) < 0.3)
        near = space.mutate(parents, np.full(_NEAR_GUESS, 0.12), changed, rng)
        points[1 : 1 + len(near)] = near
    return points


def design_point(definition: StudyDefinition, space: Space, seed: int, index: int) -> Floats:
    """A valid point, at the same small cost for any index. A finite space repeats them."""
    if index < (size := design_size(definition)):
        return design_block(space, seed, 0, size)[index]
    block, position = divmod(index - size, _BLOCK)
    return design_block(space, seed, block + 1, _BLOCK)[position]


def _guessed(space: Space, guesses: Params, unit: Floats, rng: np.random.Generator) -> Floats:
    """With every guessed parameter active if that can be; as it comes, if a request forbids it."""
    for required in (guesses, ()):
        try:
            return space.fixing(guesses | space.fixed, required).spread(unit, rng)[0]
        except Invalid:
            pass
    return space.spread(unit, rng)[0]
