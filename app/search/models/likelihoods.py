"""How a reported result relates to the true value at its point.

A likelihood works in one of two steps: it mends the results that every model learns from, or it
tells the Gaussian process how they were measured. To add one, subclass `Likelihood` and list it in
`LIKELIHOODS`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, log_ndtr

from app.search.arrays import Floats, Ints
from app.search.models.gaussian_process import EXACT, Measurements
from app.search.models.outliers import without_outliers
from app.search.models.results import Results

_QUARTER_OF_LARGEST = 4e307

Scores = Callable[[Floats], Floats]
"""Maps a value for each result to the scale of the Gaussian process."""


class Likelihood:
    """One way in which results differ from the truth. It leaves other results alone."""

    def adjust(self, results: Results) -> Results:
        """Return the results that every model and strategy learns from. NaN sets a value aside."""
        return results

    def measure(
        self, measured: Measurements, results: Results, metric: str, scores: Scores
    ) -> Measurements:
        """Return one metric's measurements, whose rows are `results`."""
        return measured


class KnownVariance(Likelihood):
    """A result with a standard error has that noise, in place of the one that is learned.

    It keeps both where replicates disagree by far more than their standard errors allow.
    """

    def measure(
        self, measured: Measurements, results: Results, metric: str, scores: Scores
    ) -> Measurements:
        values, sems = results.column(metric), results.sems[:, results.index(metric)]
        if not (given := ~np.isnan(sems)).any():
            return measured
        with np.errstate(over="ignore"):
            widths = scores(values + np.nan_to_num(sems)) - scores(values - np.nan_to_num(sems))
        variances = np.where(given, np.maximum(widths**2 / 4, EXACT), 0)
        rows = given & (results.censoring[:, results.index(metric)] == 0)
        # Replicates in other blocks differ by their offsets as well.
        groups = np.unique(results.keys[rows] ^ results.blocks[rows], return_inverse=True)[1]
        targets, weights = measured.targets[rows], 1 / variances[rows]
        means = np.bincount(groups, weights * targets) / np.bincount(groups, weights)
        chance = chdtrc(max(len(groups) - len(means), 1), weights @ (targets - means[groups]) ** 2)
        is_overdispersed = chance < results.config.sem_significance
        return replace(measured, variances=variances, inferred=~given | is_overdispersed)


@dataclass(frozen=True)
class Truncation:
    """A `Factor` for results that lie above (side 1) or below (side −1) their limits."""

    rows: Ints
    limits: Floats
    sides: Floats

    def tilted(self, mean: Floats, variance: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the moments of a truncated normal distribution, and ln of its mass."""
        deviation = np.sqrt(variance)
        z = np.maximum(self.sides * (mean - self.limits) / deviation, -1e3)
        log_chance = log_ndtr(z)
        ratio = np.exp(-(z**2) / 2 - log_chance) / np.sqrt(2 * np.pi)
        left = np.clip(1 - ratio * (ratio + z), 1e-6, 1)
        return self.limits + self.sides * deviation * (z + ratio), variance * left, log_chance

    def applied(self, measured: Measurements) -> Measurements:
        """Return the measurements with this in place of those rows' values."""
        targets, sites = measured.targets.copy(), measured.sites.copy()
        targets[self.rows], sites[self.rows] = self.limits + self.sides, 1.0
        return replace(measured, targets=targets, sites=sites, factors=(*measured.factors, self))


class Censored(Likelihood):
    """A censored result is only known to lie on one side of its number (Tobin 1958)."""

    def measure(
        self, measured: Measurements, results: Results, metric: str, scores: Scores
    ) -> Measurements:
        sides = results.censoring[:, results.index(metric)] * results.metric(metric).sign
        if not len(rows := np.flatnonzero(sides)):
            return measured
        return Truncation(rows, measured.targets[rows], sides[rows].astype(float)).applied(measured)


class Bernoulli(Likelihood):
    """A binary result is the sign of the true value plus noise of a fixed size: a probit model."""

    def measure(
        self, measured: Measurements, results: Results, metric: str, scores: Scores
    ) -> Measurements:
        if not results.metric(metric).is_binary:
            return measured
        count, noise = len(results), results.config.binary_noise**2
        measured = replace(
            measured, variances=np.full(count, noise), inferred=np.zeros(count, bool)
        )
        sides = np.sign(measured.targets)
        return Truncation(np.arange(count), np.zeros(count), sides).applied(measured)


class BlockOffsets(Likelihood):
    """Each block adds a random effect. The results that name none form a block too."""

    def measure(
        self, measured: Measurements, results: Results, metric: str, scores: Scores
    ) -> Measurements:
        return replace(measured, blocks=results.blocks) if results.has_blocks else measured


class Outliers(Likelihood):
    """A result far from all others is set aside if its close neighbours are all ordinary."""

    def adjust(self, results: Results) -> Results:
        return without_outliers(results) if results.config.outlier_rejection else results


class StoppedTrials(Likelihood):
    """A stopped trial's goals are imputed, and its other metrics are set aside.

    A loss at step 1 is not comparable with one at step 81. So each rung of trials that were
    stopped about as early is shifted until its best trails the best of those that went further.
    """

    def adjust(self, results: Results) -> Results:
        stopped, config = ~results.completed, results.config
        if not stopped.any():
            return results
        values = results.values.copy()
        # A trial that a forecast stopped has about reached its end, so it is never moved up.
        is_final = getattr(results.definition.early_stopping, "name", None) == "auto"
        for column, metric in enumerate(results.definition.outcomes.values()):
            if not metric.goal or metric.is_binary:
                values[stopped, column] = np.nan
            elif config.stopped_imputation:
                # Quarters keep every difference finite.
                origin = (metric.target or 0) / 4
                losses = values[:, column] / 4 - origin
                sides = np.where(losses < 0, -1, 1) if metric.goal == "target" else metric.sign
                losses, known = losses * sides, ~np.isnan(losses)
                further = results.completed & known
                for rung in np.unique(results.rungs[stopped & known])[::-1]:
                    rows = known & (results.rungs == rung)
                    if further.any():
                        bar = np.quantile(losses[further], config.stopped_quantile, method="higher")
                        shift = max(bar - losses[rows].min(), 0 if is_final else -np.inf)
                        losses[rows] = np.minimum(losses[rows] + shift, _QUARTER_OF_LARGEST)
                        imputed = (origin + sides * losses)[rows]
                        values[rows, column] = 4 * np.clip(
                            imputed, -_QUARTER_OF_LARGEST, _QUARTER_OF_LARGEST
                        )
                    further |= rows
        return replace(results, values=values)


LIKELIHOODS: list[Likelihood] = [
    Outliers(),
    StoppedTrials(),
    KnownVariance(),
    Censored(),
    Bernoulli(),
    BlockOffsets(),
]
"""They are applied in this order."""


def adjusted(results: Results) -> Results:
    """Return the results after every likelihood's `adjust`, less the rows that have no value."""
    for likelihood in LIKELIHOODS:
        results = likelihood.adjust(results)
    empty = np.isnan(results.values).all(axis=1)
    return results[np.flatnonzero(~empty)] if empty.any() else results


def measurements(results: Results, metric: str, scores: Scores) -> Measurements:
    """Return a metric's results after every likelihood's `measure`."""
    measured = Measurements.of(scores(results.column(metric)))
    for likelihood in LIKELIHOODS:
        measured = likelihood.measure(measured, results, metric, scores)
    return measured
