"""The space-filling sequence, which starts a study and stands in when no model is ready."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from app.domain.base import Params
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid
from app.search.arrays import Floats, generator
from app.search.config import DEFAULT_CONFIG, AutoConfig
from app.search.designs.orthogonal import balanced_columns
from app.search.requests import Suggestion, allowed_space
from app.search.space import LOW_FIDELITY, Space

DESIGN_RULE = "initial_design"
_BLOCK = 64


def design_count(
    definition: StudyDefinition,
    count: int,
    *,
    trials: int,
    has_results: bool,
    has_sources: bool,
    shares_values: bool = False,
    config: AutoConfig = DEFAULT_CONFIG,
) -> int:
    """Return how many of `count` new trials come from the design; a model chooses the rest.

    `trials` counts those that are pending or have a result. `shares_values` says that the batch
    has a `same` parameter whose value is still to be chosen.
    """
    if not has_results and not has_sources:
        return count
    size = space_filling_size(definition, config)
    if has_sources and not definition.initial_design:
        size = int(bool(definition.guesses))
    left = min(max(size - trials, 0), count)
    if shares_values:
        return count if 2 * left > count else 0  # only one of the two can choose the shared value
    return left


def design_point(
    definition: StudyDefinition,
    space: Space,
    seed: int,
    index: int,
    fixed: Params | None = None,
    config: AutoConfig = DEFAULT_CONFIG,
) -> Suggestion:
    """Return a valid point, at the same small cost for any index. A finite space repeats them."""
    allowed = allowed_space(space, fixed)
    if index < (size := space_filling_size(definition, config)):
        rule = "guess" if definition.guesses and index <= config.guess_neighbours else DESIGN_RULE
        return Suggestion(space.decode(_design_block(allowed, config, seed, 0, size)[index]), rule)
    block, position = divmod(index - size, _BLOCK)
    point = _design_block(allowed, config, seed, block + 1, _BLOCK)[position]
    return Suggestion(space.decode(point), DESIGN_RULE)


def grid_points(space: Space, fixed: Params | None = None) -> Iterator[Params]:
    """Yield every valid point of a finite space once, and none of an infinite one."""
    if (allowed := allowed_space(space, fixed)).grid_size is not None:
        yield from (space.decode(point) for chunk in allowed.enumerate() for point in chunk)


def space_filling_size(definition: StudyDefinition, config: AutoConfig = DEFAULT_CONFIG) -> int:
    """Return how many trials fill the space at the start: none where a design has a model."""
    if (design := definition.initial_design) and (design.model or design.size):
        return 0 if design.model else design.size or 0
    is_short = config.short_cost_design and definition.cost and not definition.fidelity
    return config.design_size // 2 if is_short else config.design_size


def latin_hypercube(size: int, dimensions: int, rng: np.random.Generator) -> Floats:
    """Return one in the unit cube. Importing SciPy's would add a second to the API's start."""
    strata = rng.permuted(np.tile(np.arange(size), (dimensions, 1)), axis=1).T
    return np.asarray((strata + rng.random(strata.shape)) / size)


@lru_cache(maxsize=256)
def _design_block(space: Space, config: AutoConfig, seed: int, block: int, size: int) -> Floats:
    """Return a Latin hypercube. The first is balanced, at low fidelity, and has the guess."""
    rng = generator(seed, block)
    unit = latin_hypercube(size, space.dimensions, rng)
    # Random strata would often confound the effects of parameters that have few values.
    few = {i: x.size for i, x in enumerate(space.axes) if x.size and 1 < x.size <= size}
    if few and not block and config.balanced_design:
        levels = balanced_columns(counts := list(few.values()), size, rng)
        unit[:, list(few)] = (levels + rng.random(levels.shape)) / counts
    if space.fidelity:
        column, highest = space.fidelity
        level = 1.0 if block else LOW_FIDELITY
        unit[:, column] = level if highest >= space.axes[column].high else 1 - level
    points = space.spread(unit, rng)
    guesses = {name: each.guess for name, each in space.parameters.items() if each.has_guess}
    if guesses and not block:
        points[0] = _guessed(space, guesses, unit[:1], rng)
        count = config.guess_neighbours
        changed = np.tile([name in guesses for name in space.names], (count, 1))
        parents = np.where(changed, points[0], points[1 : 1 + count])
        changed &= ~space.categorical | (rng.random(changed.shape) < config.guess_choice_change)
        near = space.mutate(parents, np.full(count, config.guess_step), changed, rng)
        points[1 : 1 + len(near)] = near
    return points


def _guessed(space: Space, guesses: Params, unit: Floats, rng: np.random.Generator) -> Floats:
    """Return a point with the guesses, all active if that can be; any if a request forbids it."""
    for required in (guesses, ()):
        try:
            return space.fixing(guesses | space.fixed, required).spread(unit, rng)[0]
        except Invalid:
            pass
    return space.spread(unit, rng)[0]
