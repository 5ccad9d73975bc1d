"""The rows that a description is fitted to, and predictions for rows that a fit has not seen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.search.arrays import Floats, Ints
from app.search.surrogates.boosting import Trees
from app.search.surrogates.distances import squared_distances


@dataclass(frozen=True)
class Training:
    features: Floats
    """In a random order, so that any slice is a fair sample."""
    owners: Ints
    anchors: Ints
    """The rows that the Gaussian process is given, and that distance from the data is taken to."""


def choose_anchors(features: Floats, count: int) -> Ints:
    """Two thirds follow the trials' density; each of the rest is the row farthest from all before,
    so that a thinly visited region does not pass for an unvisited one."""
    if len(features) <= count:
        return np.arange(len(features))
    chosen = list(range(count * 2 // 3))
    candidates = features[:4_000]
    gaps = squared_distances(candidates, features[chosen]).min(axis=1)
    gaps[chosen] = -1
    while len(chosen) < count:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, squared_distances(candidates, features[chosen[-1:]])[:, 0])
        gaps[chosen[-1]] = -1
    return np.array(chosen)


def out_of_fold(fit: Callable[[Floats, Floats], Trees], features: Floats, labels: Floats) -> Floats:
    """Each row's prediction by trees that were fitted without it."""
    predictions = np.empty(len(labels))
    folds = np.arange(len(labels)) % 4
    for fold in np.unique(folds):
        held = folds == fold
        predictions[held] = fit(features[~held], labels[~held]).predict(features[held])
    return predictions


def blend_weight(base: Floats, other: Floats, labels: Floats) -> float:
    """The w in 0..1 for which base + w·(other − base) has the least squared error; 0 if slight."""
    step = other - base
    weight = float(step @ (labels - base)) / max(float(step @ step), 1e-300)
    return min(weight, 1.0) if weight > 0.1 else 0.0
