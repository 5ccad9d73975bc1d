"""A surrogate's predictions for a pool of candidates, as a batch is drawn from it."""

import numpy as np

from app.search.arrays import Floats
from app.search.models.gaussian_process import EXACT
from app.search.models.surrogate import Surrogate


class Posterior:
    """Pending points and picks are believed to turn out as predicted, which leaves the means alone
    and lowers the doubt around them. For a pick that is a rank-one update, linear in the pool."""

    def __init__(self, surrogate: Surrogate, busy: Floats, noisy: bool) -> None:
        self.surrogate, own = surrogate, surrogate.process
        self.hyperparameters = own.hyperparameters
        # Where nothing is tried twice, a pending point's surroundings are as good as known.
        self.noise = max(self.hyperparameters.noise, EXACT) if noisy else EXACT
        self.inputs = own.inputs[:0]
        self._process = own.assuming(surrogate.inputs(busy), self.noise) if len(busy) else own
        self.of_busy = self._process.targets[len(own.targets) :]
        self.mean, self.unexplained = np.empty((2, 0))
        self._parts: list[Floats] = []
        self._whitened, self._rows = np.empty((0, 0)), 0

    @property
    def deviation(self) -> Floats:
        return np.sqrt(np.maximum(self.unexplained, 1e-12) * self.hyperparameters.variance)

    def extend(self, points: Floats) -> Floats:
        """Returns their whitened covariances with the process's rows."""
        inputs = self.surrogate.inputs(points)
        self._parts.append(whitened := self._process.whiten(inputs))
        mean, unexplained = self._process.moments(inputs, whitened)
        self.inputs += inputs
        self.mean = np.append(self.mean, mean)
        self.unexplained = np.append(self.unexplained, unexplained)
        return whitened

    def assume(self, pick: int) -> None:
        if self._rows == len(self._whitened):
            known = self._whitened if self._rows else np.hstack(self._parts)
            self._rows, self._whitened = len(known), np.pad(known, ((0, 32), (0, 0)))
        known = self._whitened[: self._rows]
        update = self.hyperparameters.covariance(self.inputs[pick : pick + 1], self.inputs)[0]
        update -= known[:, pick] @ known
        update /= np.sqrt(max(self.unexplained[pick], 0) + self.noise)
        self._whitened[self._rows], self._rows = update, self._rows + 1
        self.unexplained -= update**2
