"""From a history to its description, at a cost that is bounded whatever the study's size."""

from dataclasses import replace

import numpy as np

from app.domain.definition import StudyDefinition
from app.search.analysis.description import Analysis, HeldOut
from app.search.analysis.failure import Failure, fit_failure
from app.search.analysis.importance import importance, probe_features
from app.search.analysis.leaders import find_leaders, keeps_limits
from app.search.analysis.outcome import fit_outcome
from app.search.analysis.training import Training, choose_anchors
from app.search.arrays import Floats, generator
from app.search.data import Observations
from app.search.space import Space

LEAST_RESULTS = 2
_MOST_ROWS = 20_000
_MOST_CELLS = 1_000_000
_ANCHORS = 256
_METRICS_WITH_TREES = 6
_HELD_OUT_ROWS = 500
_HELD_OUT_LEVELS = np.array([0.1, 0.5, 0.9])


def describe(
    definition: StudyDefinition, space: Space, history: Observations, seed: int
) -> Analysis | None:
    """None with fewer than two completed trials. A stopped one shows only that it did not fail."""
    completed = ~history.failed & ~history.stopped & np.isfinite(history.outcomes).all(axis=1)
    if completed.sum() < LEAST_RESULTS:
        return None
    rng = generator(seed, len(history.points))
    names = list(definition.outcomes)
    most = max(min(_MOST_ROWS, _MOST_CELLS // len(space.feature_owners)) // len(names), 200)
    rows = rng.permutation(np.flatnonzero(completed))[:most]
    points, outcomes = history.points[rows], history.outcomes[rows]
    features = space.features(points)
    anchors = choose_anchors(features, min(_ANCHORS, 50_000 // space.dimensions))
    training = Training(features, space.feature_owners, anchors)

    with_trees = sorted(names, key=lambda name: name not in definition.goals)[:_METRICS_WITH_TREES]
    shown = np.argsort(rows[: min(_HELD_OUT_ROWS, 10_000 // len(names))])
    models, observed, held_out = {}, {}, {}
    for name, values in zip(names, outcomes.T, strict=True):
        models[name], unseen = fit_outcome(training, values, name in with_trees, rng)
        observed[name] = values[shown]
        held_out[name] = replace(unseen, table=unseen.table[shown]).quantiles(_HELD_OUT_LEVELS)

    probes = probe_features(space, points, rng)
    leaders = []
    if definition.noisy:
        leaders = find_leaders(definition, space, history, np.flatnonzero(completed), models)
    failure = Failure(0.0)
    if history.failed.any():
        tried = rng.permutation(len(history.points))[:most]
        failure = fit_failure(space.features(history.points[tried]), history.failed[tried])
    return Analysis(
        {name: importance(model.location, space, probes) for name, model in models.items()},
        leaders,
        HeldOut(rows[shown], observed, held_out),
        definition,
        space,
        points[anchors],
        models,
        failure,
        _record(definition, history.outcomes[completed]),
    )


def _record(definition: StudyDefinition, outcomes: Floats) -> float | None:
    """The best value of a single goal among the results that kept the limits."""
    goal, feasible = definition.single_goal, outcomes[keeps_limits(definition, outcomes)]
    if goal is None or not len(feasible):
        return None
    values = feasible[:, list(definition.outcomes).index(goal)]
    return float(values[np.argmin(values * definition.outcomes[goal].sign)])
