"""The level and the spread of a metric in each context, which may differ a hundredfold."""

from dataclasses import dataclass

import numpy as np

from app.search.arrays import Floats, Ints, squared_distances
from app.search.model_config import ModelConfig
from app.search.space.encoders import Encoder


@dataclass(frozen=True)
class ContextScales:
    """Kernel averages over the contexts of the results. An unknown context has those of all."""

    encoder: Encoder
    columns: Ints
    """The contexts' features."""
    width: float
    known: Floats
    """For each result: those features, and the level and the log spread there."""
    levels: Floats
    log_spreads: Floats

    @classmethod
    def fit(
        cls, encoder: Encoder, config: ModelConfig, points: Floats, scores: Floats
    ) -> "ContextScales | None":
        """Return None if there are no contexts. `scores` must be standardised over all of them."""
        contexts = [i for i, each in enumerate(encoder.space.parameters.values()) if each.context]
        if not contexts or not config.context_scales:
            return None
        columns = np.flatnonzero(np.isin(encoder.parameters, contexts))
        known = encoder(points)[:, columns]
        weights = _nearness(known, known, config.context_width)
        counts = weights.sum(axis=1)
        levels, freedom = weights @ scores / counts, np.maximum(counts - 1, 1e-9)
        variances = weights @ (scores - levels) ** 2 / freedom
        telling = (variances > 1e-14) & (freedom > 0.5)
        if not telling.any():
            return None
        # Empirical Bayes: a log variance on k degrees of freedom has a variance of about 2/k + 2/k²
        # and a bias of −1/k. They are drawn together unless they differ by more than that.
        freedom, shares = freedom[telling], 1 / counts[telling]
        logs, errors = np.log(variances[telling]) + 1 / freedom, 2 / freedom + 2 / freedom**2
        usual = np.average(logs, weights=shares)
        between = max(np.average((logs - usual) ** 2 - errors, weights=shares), 0.01)
        shrunk = np.full(len(known), usual)
        shrunk[telling] += (logs - usual) * between / (between + errors)
        # Contexts share most on one scale, so each is moved and stretched no more than it must.
        ratio, offset = config.context_spread_ratio, config.context_offset
        log_spreads = np.minimum(shrunk / 2 + np.log(ratio), shrunk.max() / 2)
        levels -= np.clip(levels, *np.outer([-offset, offset], np.exp(log_spreads)))
        return cls(encoder, columns, config.context_width, known, levels, log_spreads)

    def __call__(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the level and the spread in each point's context."""
        weights = _nearness(self.encoder(points)[:, self.columns], self.known, self.width)
        weights /= weights.sum(axis=1, keepdims=True) + 1e-6
        return weights @ self.levels, np.exp(weights @ self.log_spreads)


def _nearness(these: Floats, those: Floats, width: float) -> Floats:
    return np.exp(np.maximum(squared_distances(these, those) / (-2 * width**2), -50))
