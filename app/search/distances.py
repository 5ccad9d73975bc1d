"""Distances between rows of features."""

import numpy as np

from app.search.arrays import Floats


def squared_distances(these: Floats, those: Floats) -> Floats:
    squares = these @ (-2 * those.T)
    squares += np.einsum("ij,ij->i", those, those)
    squares += np.einsum("ij,ij->i", these, these)[:, None]
    return np.maximum(squares, 0, out=squares)


def nearest(these: Floats, those: Floats) -> Floats:
    """The distance from each of `these` to the nearest of `those`; infinite if there are none."""
    squares = those @ (-2 * these.T)
    squares += np.einsum("ij,ij->i", those, those)[:, None]
    least = squares.min(axis=0, initial=np.inf) + np.einsum("ij,ij->i", these, these)
    return np.sqrt(np.maximum(least, 0))
