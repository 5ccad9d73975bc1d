"""An exact Gaussian process: the source of uncertainty about regions that no trial has visited.

A Matérn 5/2 kernel plus a linear trend (Rasmussen and Williams 2006, chapters 2 and 4). Its cost is
cubic in the rows, so callers give it a few hundred at most, with standardised targets.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from app.search.arrays import Floats, Ints
from app.search.distances import squared_distances

# Temporary arrays of this size stay in the cache and off fresh pages: twice as fast as whole ones.
_CHUNK_CELLS = 14_000

EXACT = 1e-6
"""The noise of a result that is taken at its word."""


@dataclass(frozen=True)
class Inputs:
    """What a process knows of some points, a row each."""

    features: Floats
    basis: Floats
    """The columns of the linear trend."""
    prior_mean: Floats

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: Ints | slice) -> "Inputs":
        return Inputs(self.features[rows], self.basis[rows], self.prior_mean[rows])

    def __add__(self, other: "Inputs") -> "Inputs":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Inputs(*map(np.concatenate, pairs))


@dataclass(frozen=True)
class Hyperparameters:
    """Variances are given as shares of `variance`."""

    inverse_lengthscales: Floats
    """For each feature, √5 over its length scale."""
    basis_variances: Floats
    """For each column of the trend, that of its coefficient."""
    noise: float
    variance: float = 1.0
    mean: float = 0.0

    def covariance(self, left: Inputs, right: Inputs) -> Floats:
        found = (left.basis * self.basis_variances) @ right.basis.T
        found += correlation(left.features, right.features, self.inverse_lengthscales)
        return found

    def paired_covariance(self, left: Inputs, right: Inputs) -> Floats:
        """The diagonal of `covariance`."""
        gaps = left.features - right.features
        near = correlation(gaps, np.zeros((1, gaps.shape[1])), self.inverse_lengthscales)[:, 0]
        return near + (left.basis * right.basis) @ self.basis_variances


@dataclass(frozen=True)
class GaussianProcess:
    hyperparameters: Hyperparameters
    inputs: Inputs
    targets: Floats
    noises: Floats

    @property
    def noise(self) -> float:
        """The variance of a result around the function."""
        return self.hyperparameters.noise * self.hyperparameters.variance

    def predict(self, inputs: Inputs) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the noise-free function at each row."""
        mean, unexplained = self.moments(inputs, self.whiten(inputs))
        return mean, np.sqrt(self.hyperparameters.variance * unexplained)

    def whiten(self, inputs: Inputs) -> Floats:
        """L⁻¹k for each row, as a column: products of columns are the covariance explained."""
        cross = self.hyperparameters.covariance(inputs, self.inputs).T
        if not cross.size:
            return cross
        return blas.dtrmm(1.0, self.whitener, cross, lower=True, overwrite_b=True)

    def moments(self, inputs: Inputs, whitened: Floats) -> tuple[Floats, Floats]:
        """The mean, and the variance as a share, at rows that `whiten` has been applied to."""
        before = 1 + inputs.basis**2 @ self.hyperparameters.basis_variances
        unexplained = np.maximum(before - np.einsum("ij,ij->j", whitened, whitened), 1e-12)
        mean = self.hyperparameters.mean + inputs.prior_mean + self._residuals @ whitened
        return mean, unexplained

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """Each target's mean and deviation given the others: y − [K⁻¹y]/[K⁻¹]ᵢᵢ, 1/√[K⁻¹]ᵢᵢ."""
        precision = (self.whitener**2).sum(axis=0)
        errors = self._residuals @ self.whitener / precision
        return self.targets - errors, np.sqrt(self.hyperparameters.variance / precision)

    def assuming(self, inputs: Inputs, noise: float) -> "GaussianProcess":
        """The process if these rows turn out as predicted (Ginsbourger et al. 2010)."""
        if not len(inputs):
            return self
        return GaussianProcess(
            self.hyperparameters,
            self.inputs + inputs,
            np.append(self.targets, self.predict(inputs)[0]),
            np.append(self.noises, np.full(len(inputs), noise)),
        )

    @cached_property
    def whitener(self) -> Floats:
        return whitener_of(self.hyperparameters.covariance(self.inputs, self.inputs), self.noises)

    @cached_property
    def _residuals(self) -> Floats:
        return self.whitener @ (self.targets - self.inputs.prior_mean - self.hyperparameters.mean)


def correlation(left: Floats, right: Floats, inverse_lengthscales: Floats) -> Floats:
    left, right = left * inverse_lengthscales, right * inverse_lengthscales
    found, step = np.empty((len(left), len(right))), _CHUNK_CELLS // max(len(right), 1) + 1
    for start in range(0, len(left), step):
        found[start : start + step] = matern(left[start : start + step], right)[0]
    return found


def matern(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """k(r) = (1 + r + r²/3)·exp(−r) between scaled rows, and −3·k'(r)/r = (1 + r)·exp(−r)."""
    squares = squared_distances(left, right)
    steepness = np.sqrt(squares)
    decay = np.exp(-steepness)
    steepness += 1
    steepness *= decay
    squares *= decay
    squares *= 1 / 3
    squares += steepness
    return squares, steepness


def whitener_of(covariance: Floats, noise: Floats | float) -> Floats:
    """L⁻¹, for L·Lᵀ the covariance plus noise; with more noise if rounding leaves it singular."""
    diagonal = covariance.diagonal() + noise
    for jitter in (0, 1e-6, 1e-3):
        np.fill_diagonal(covariance, diagonal * (1 + jitter))
        factor, failed = lapack.dpotrf(covariance.T, lower=True)
        if not failed:
            return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    raise np.linalg.LinAlgError("the kernel matrix is not positive definite")
