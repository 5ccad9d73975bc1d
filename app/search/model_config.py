"""Every tunable number of the models. `AutoConfig` inherits them, and gives the conventions."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Interval(NamedTuple):
    low: float
    high: float


class LogNormal(NamedTuple):
    """A prior on a positive number."""

    median: float
    log_deviation: float


@dataclass(frozen=True)
class TreeSize:
    """The settings of one LightGBM fit."""

    rounds: int
    leaves: int
    rate: float
    max_bin: int = 63


@dataclass(frozen=True)
class KernelPrior:
    """The priors of a Gaussian process's hyperparameters.

    `python -m benchmarks.model --learn` prints the medians of the kinds that the tuning set has.
    """

    # Length scales, as shares of the unit cube's diagonal

    continuous: LogNormal = LogNormal(0.23, 0.85)
    ordinal: LogNormal = LogNormal(0.43, 0.85)
    switch: LogNormal = LogNormal(0.36, 0.85)
    """An ordered parameter with two values."""
    level: LogNormal = LogNormal(1.9, 0.85)
    """An ordinal's levels, as choices."""
    choice: LogNormal = LogNormal(0.57, 0.85)
    descriptor: LogNormal = LogNormal(1.2, 0.85)
    label: LogNormal = LogNormal(3.5, 1.2)
    """What tells choices apart beyond their descriptors."""
    fidelity: LogNormal = LogNormal(0.875, 1.0)

    # Variances of the trend's coefficients, as shares of the kernel's

    continuous_effect: LogNormal = LogNormal(0.024, 2.0)
    """Of a slope and a curvature for each parameter, in a single goal."""
    smooth_effect: LogNormal = LogNormal(0.7, 2.0)
    """The same in any other metric, which no search has pushed to an extreme."""
    bowl: LogNormal = LogNormal(1.3, 1.5)
    ordinal_effect: LogNormal = LogNormal(0.16, 1.5)
    switch_effect: LogNormal = LogNormal(0.26, 1.5)
    level_effect: LogNormal = LogNormal(0.17, 1.5)
    choice_effect: LogNormal = LogNormal(1.3, 1.5)
    descriptor_effect: LogNormal = LogNormal(3.0, 1.5)
    label_effect: LogNormal = LogNormal(0.05, 2.0)
    fidelity_effect: LogNormal = LogNormal(0.7, 1.5)
    source_effect: LogNormal = LogNormal(0.4, 1.5)
    noise: LogNormal = LogNormal(0.004, 2.5)


@dataclass(frozen=True)
class ModelConfig:
    """The settings of the models, which all strategies share."""

    # Failures and outcome constraints

    failure_distance: bool = True
    """Avoid points that are nearer to one of the latest failures than to any success."""
    failure_neighbours: int = 200
    failure_trees: TreeSize = TreeSize(rounds=20, leaves=8, rate=0.5, max_bin=255)
    failure_l2_penalty: float = 0.3
    failure_split_gain: float = 2.0
    """The gain that a split of those trees needs, so that random failures make none."""
    failure_cells: int = 100_000
    """The most rows times features that they take of failures, and of successes."""
    safe_odds: float = 4.5
    """The odds of success below which a point is avoided, by `failure_steepness`."""
    failure_steepness: float = 4.0
    failure_plane: bool = True
    """Use a logistic regression too, whose slopes have a normal prior of this deviation."""
    failure_slope_prior: float = 6.0
    failure_override: bool = True
    """Disregard the classifiers near a success to which they give a log penalty above this."""
    override_penalty: float = 4.0
    override_reach: float = 2 / 3
    """They count in full from this ratio of the distances to that success and to a failure."""
    constraint_margin: bool = True
    """Where feasible results lie on a bound, as with a flag, move it half-way to the infeasible."""

    # Cost and fidelity

    cost_rows: int = 96
    cost_lengthscale: float = 0.7
    """The median of the cost model's prior, as a share of the diagonal."""
    cost_fitting_steps: int = 4
    least_fidelity_share: float = 0.01
    """The least that a fidelity is assumed to cost, as a share of the target fidelity's cost."""
    fidelity_results: int = 3
    """The results at the target fidelity that it takes to judge a low one."""
    fidelity_check: bool = True
    """Ignore low fidelity if results at the target fidelity disagree with it."""
    fidelity_scatter: float = 0.55
    """They may scatter around its predictions by this share of the spread of its first results."""
    fidelity_spread_results: int = 12
    fidelity_correlation: float = 0.6
    """Or more, if at least `fidelity_correlation_results` have this rank correlation with them."""
    fidelity_correlation_results: int = 6

    # Sources

    source_mean: bool = True
    """Take this share of the sources' average as the prior mean; the trend learns the rest."""
    source_mean_share: float = 0.4
    source_slopes: tuple[float, ...] = (-1.2, -0.5, 0.0, 0.35, 0.7, 1.4)
    """Hypotheses for how results rise with a source's score, over their scatter around that."""
    source_slope_chances: tuple[float, ...] = (0.07, 0.07, 0.0, 0.22, 0.32, 0.32)
    """The prior of those slopes for a source that tells anything."""
    source_full_slope: float = 0.7
    """The slope at which a source has its full weight."""
    only_source_related: float = 0.85
    """The prior chance that a study's only source tells anything."""
    source_related: Interval = Interval(0.15, 0.88)
    """That for one of several, as its correlation with another rises over `source_correlations`."""
    source_correlations: Interval = Interval(0.3, 0.6)
    source_evidence_rows: int = 128
    """The most results that weigh a source. They are worth `source_independent_rows` at most."""
    source_independent_rows: int = 24
    source_trust: float = 0.95
    """The prior chance that a source's failures and constraints hold here."""
    max_source_trust: float = 0.99
    source_error: float = 0.15
    """How far such a boundary may have moved, in standard deviations of the metric."""
    source_best_centres: int = 112
    """The centres of the sources' shared basis are their best points, their worst, and uniform."""
    source_worst_centres: int = 24
    source_uniform_centres: int = 32
    source_optima: int = 48
    source_probes: int = 700
    """That basis is fitted at so many uniform points, and as many mutations of the best."""
    source_probe_step: float = 0.15
    source_measured_weight: float = 10.0
    """The weight, in that fit, of a point that a source measured."""
    source_ridge: float = 1e-3

    # Likelihoods

    sem_significance: float = 1e-3
    """Add learned noise to standard errors if replicates' disagreement has this p-value."""
    binary_noise: float = 0.6
    """The standard deviation of the probit model's noise, where the signal's is usually 1."""
    propagation_sweeps: int = 6
    """The steps of expectation propagation, for censored and binary results."""
    block_rows: int = 4
    """Of too many results, the process takes those of one block so many at a time."""
    ranked_rows: int = 400
    """Of too many noisy results, the random ones that each refit ranks for the process."""
    estimated_rows: int = 500
    """The newest results that get an estimate under noise, beside those that the process has."""
    no_signal_prior: float = 0.3
    """The prior chance that a noisy metric depends on no parameter."""
    weakest_signal: float = 0.02
    """The least variance of one that does, as a share of the noise's."""
    context_scales: bool = True
    """Standardise the results of each context, or of numeric ones within `context_width`."""
    context_width: float = 0.12
    context_spread_ratio: float = 2
    """A context's spread may stay so many times narrower than the widest."""
    context_offset: float = 1.5
    """Its level may stay so many spreads from that of all results."""
    outlier_rejection: bool = True
    """Set aside a result far from all others if an ordinary one lies within `outlier_radius`."""
    outlier_radius: float = 0.01
    outlier_gap: float = 1.0
    """How far out it must lie, over the range of the others."""
    noisy_outlier_gap: float = 8.0
    results_per_outlier: int = 8
    max_outliers: int = 3
    """The most on each side."""
    stopped_imputation: bool = True
    """Rank stopped trials behind this quantile of those that went further."""
    stopped_quantile: float = 0.1

    # The warp

    warp: Literal["likeliest", "rank"] = "likeliest"
    """A source's summary takes ranks, which treat a metric's two ends alike."""
    sharp_warp: float = 0.3
    mild_warp: float = 0.75
    """The shares of the results within one unit of the origin, for a sharp and a mild warp."""
    warp_max_gap: float = 1.5
    """The widest gap between two results, so that a penalty such as 1e9 flattens nothing."""
    warp_selection: bool = True
    """Take another warp if it raises a result's log likelihood by `warp_margin` on average."""
    warp_margin: float = 0.05
    finest_warp: float = 1e-2
    """The least unit of a logarithm, as a share of the mild warp's."""
    linear_warp_below: float = 1e3
    """Up to this ratio of the range to the mild unit, try a unit of `linear_warp_unit` ranges."""
    linear_warp_unit: float = 20
    two_sided_warp_from: float = 30
    """From this ratio of the range to the median gap, try a unit of `two_sided_warp_unit` gaps."""
    two_sided_warp_unit: float = 3

    # The Gaussian process and the quantile trees

    prior: KernelPrior = KernelPrior()
    shared_deviation: float = 0.4
    """That of the logarithm of a factor which all length scales share."""
    levels_as_choices: bool = True
    """Give each level of an ordinal, or of a range with few steps, an effect of its own."""
    max_levels: int = 32
    max_total_levels: int = 256
    """The most levels of such a parameter, and of all of them."""
    noisy_noise_prior: LogNormal = LogNormal(0.3, 2.5)
    """In place of `prior.noise`, for a noisy metric."""
    nugget_prior: LogNormal = LogNormal(1e-2, 2.0)
    block_prior: LogNormal = LogNormal(0.7, 2.0)
    variance_prior: LogNormal = LogNormal(0.7, 1.5)
    """That of the kernel's own variance, where standard errors or censoring fix the scale."""
    quadratic_trend: bool = True
    """Give the trend a bowl around the middle of the ranges."""
    deviation_factor: float = 1.2
    """A fitted kernel is too sure of itself, so the search for one goal widens it this much."""
    fitting_steps: int = 5
    fitting_share: float = 0.6
    """The share of the process's capacity that its hyperparameters are fitted to."""
    process_rows_per_parameter: int = 16
    """The results that the process takes, within `process_rows`."""
    process_rows: Interval = Interval(160, 320)
    context_dimensions: int = 20
    """How many further parameters a context counts as in that."""
    sample_cells: int = 30_000
    """Of many results, the rows times features that a fit looks at, within `sample_rows`."""
    sample_rows: Interval = Interval(2_000, 10_000)
    tree_quantile: float = 0.8
    """Under noise they fit the median, as an upper quantile would seek the widest spread."""
    trees: tuple[TreeSize, TreeSize] = (TreeSize(25, 8, 0.3, 31), TreeSize(25, 16, 0.3))
    """Their size up to `large_trees_from` rows, and beyond."""
    large_trees_from: int = 500
    milestones: bool = True
    """Fit hyperparameters and trees only so many times while the results double in number."""
    milestones_per_doubling: int = 8
    milestone_gap: int = 64
    """The most results between two milestones."""

    # Predictions

    correction_trees: bool = True
    """Correct the centre and the spread of predictions by trees."""
    centre_trees_from: int = 32
    """The results that they need."""
    spread_trees_from: int = 64
    corrected_metrics: int = 6
    """The most metrics that get them."""
    correction_rows: int = 8_000
    correction_cells: int = 400_000
    """The most rows times parameters that they take."""
    centre_trees: tuple[TreeSize, TreeSize] = (TreeSize(20, 8, 0.25), TreeSize(60, 16, 0.12))
    spread_trees: tuple[TreeSize, TreeSize] = (TreeSize(12, 3, 0.15, 31), TreeSize(45, 6, 0.15, 31))
    large_corrections_from: int = 700
    """From this many rows on, the second size of each applies."""
    calibration_rows: int = 1_000
    """The most held-out errors."""
    calibration_prior_rows: int = 25
    """The number at which they count as much as Student's t."""
    adaptive_intervals: bool = True
    """Widen the intervals after each miss and narrow them after each hit."""
    adaptation_rate: float = 0.3
    log_widths: Interval = Interval(-0.7, 2.5)
    distance_widening: bool = True
    """Beyond the reach of the trials, widen them over this distance to the spread of results."""
    widening_distance: float = 0.3
    extrapolation_limit: bool = True
    """A trend may level off, so keep a median within this share of the range of the results."""
    max_overshoot: float = 0.06

    def sample_size(self, features: int, effort: float) -> int:
        """Return how many results a fit looks at, at most."""
        least, most = self.sample_rows
        return max(int(min(max(self.sample_cells // features, least), most) * effort), 16)
