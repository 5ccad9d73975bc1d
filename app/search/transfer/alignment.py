"""Sources' summaries, restated over the space of the study that learns from them."""

from collections.abc import Sequence
from hashlib import sha256
from itertools import zip_longest

import numpy as np

from app.domain.definition import StudyDefinition
from app.domain.matching import matched_goals, shared_parameters
from app.search.arrays import Floats, generator
from app.search.memo import Memo
from app.search.models.inputs import InputMap
from app.search.models.marginal_likelihood import maximize_evidence
from app.search.models.prior import SharedBasis, SourcePrior, prior_chances
from app.search.space import Space
from app.search.space.axes import RETIRED, RangeAxis
from app.search.space.encoders import Encoder
from app.search.transfer.summary import Summary

_ANCHORS = 168
_UNIFORM_ANCHORS = 32
_OPTIMA = 48
_WORST = 24
_PROBES = 700
_RIDGE = 1e-3

_aligned: Memo[dict[str, SourcePrior]] = Memo(128)


def align(
    definition: StudyDefinition, space: Space, summaries: Sequence[Summary]
) -> dict[str, SourcePrior]:
    """For each goal that some source speaks of."""
    digest = sha256("".join(each.digest for each in summaries).encode()).hexdigest()

    def priors() -> dict[str, SourcePrior]:
        found = {}
        for goal in definition.goals:
            sources = {
                place: _Source(space, summary, names, own)
                for place, summary in enumerate(summaries)
                if (own := matched_goals(definition, summary.definition).get(goal)) in summary.goals
                and (names := shared_parameters(definition, summary.definition))
            }
            if sources:
                found[goal] = _prior(space, sources, digest)
        return found

    return _aligned.get((space, digest), priors) if summaries else {}


class _Source:
    def __init__(self, space: Space, summary: Summary, names: list[str], goal: str) -> None:
        self._space, self._own, self._names = space, summary.space, names
        self._model = summary.goals[goal]
        self._leaders = self._model.points

    def leaders(self, rng: np.random.Generator) -> Floats:
        """Its points, best first, as the nearest that the learning study allows."""
        blank = np.full((len(self._leaders), self._space.dimensions), np.nan)
        translated = _translate(self._leaders, self._own, self._space, self._names, blank)
        return self._space.project(translated, rng)

    def opinions(self, points: Floats) -> Floats:
        """A row for each of its models. What only the source has takes the values of its best."""
        best = np.tile(self._leaders[0], (len(points), 1))
        return self._model.opinions(_translate(points, self._space, self._own, self._names, best))


def _translate(points: Floats, old: Space, new: Space, names: list[str], into: Floats) -> Floats:
    for name in names:
        codes, before, after = points[:, old.index(name)], old.axis(name), new.axis(name)
        if not isinstance(before, RangeAxis) or not isinstance(after, RangeAxis):
            known = codes > (-np.inf if isinstance(before, RangeAxis) else RETIRED)
            distinct, places = np.unique(codes[known], return_inverse=True)
            codes = np.full(len(codes), np.nan)
            codes[known] = np.array([after.encode(before.decode(x)) for x in distinct])[places]
        into[:, new.index(name)] = codes
    return into


def _prior(space: Space, sources: dict[int, _Source], digest: str) -> SourcePrior:
    """Each source is probed, most densely where they are good, and fitted by ridge regression."""
    rng = generator(0)
    lists = [source.leaders(rng) for source in sources.values()]
    in_turn = [point for rank in zip_longest(*lists) for point in rank if point is not None]
    uniform = space.sample(_PROBES, rng)
    good = space.distinct(np.vstack([*in_turn, uniform[:1]]))[
        : _ANCHORS - _UNIFORM_ANCHORS - _WORST
    ]
    # Where a source turns out reversed, its worst points are the best.
    ends = [point for rank in zip_longest(*(each[::-1] for each in lists)) for point in rank]
    worst = np.vstack([*(point for point in ends if point is not None), uniform[0]])[:_WORST]
    parents = good[(len(good) * rng.random(_PROBES) ** 2).astype(int)]
    changed = rng.random(parents.shape) < min(0.5, 2 / space.dimensions)
    near = space.mutate(parents, np.full(_PROBES, 0.15), changed, rng)
    probes = np.vstack([uniform, good, worst, near])

    def standardised(rows: Floats) -> Floats:
        spread = np.maximum(rows[..., :_PROBES].std(axis=-1, keepdims=True), 0.05)
        return (rows - rows[..., :_PROBES].mean(axis=-1, keepdims=True)) / spread

    opinions = [standardised(source.opinions(probes)).mean(axis=0) for source in sources.values()]
    scores = np.clip(standardised(np.array(opinions)), -5, 5).T

    inputs = InputMap(Encoder.covering(space, probes[:0]))
    common = np.linalg.svd(scores, full_matrices=False)[0][:: len(probes) // 100, 0]
    common /= common.std() or 1.0
    kernel = maximize_evidence(
        inputs(probes[:: len(probes) // 100]), common, inputs.hyperprior(None), 10
    ).hyperparameters
    anchors = inputs.encoder(np.vstack([good, worst, uniform[:_UNIFORM_ANCHORS]]))
    basis = SharedBasis(inputs.encoder, anchors, kernel.inverse_lengthscales)
    # What a source measured counts for more than what it infers.
    weights = np.repeat([1.0, 10.0, 1.0], [len(uniform), len(good) + len(worst), len(near)])
    design = basis(probes)
    gram = (design.T * weights) @ design + _RIDGE * np.eye(design.shape[1])
    coefficients = np.linalg.solve(gram, (design.T * weights) @ scores)
    optima, places = np.vstack([good[:_OPTIMA], worst]), np.array(list(sources))
    correlations = scores[:_PROBES].T @ scores[:_PROBES] / _PROBES
    return SourcePrior(digest, basis, coefficients, places, optima, prior_chances(correlations))
