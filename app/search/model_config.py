"""Every tunable number of the models. `AutoConfig` inherits them, and gives the conventions."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class TreeSize:
    """The settings of one LightGBM fit."""

    rounds: int
    leaves: int
    rate: float
    max_bin: int = 63


@dataclass(frozen=True)
class KernelPrior:
    """Log-normal priors, each as its median and the standard deviation of its logarithm.

    `python -m benchmarks.model --learn` prints the medians of the kinds that the tuning set has.
    """

    # Length scales, as shares of the unit cube's diagonal

    continuous: tuple[float, float] = (0.23, 0.85)
    ordinal: tuple[float, float] = (0.43, 0.85)
    switch: tuple[float, float] = (0.36, 0.85)
    """An ordered parameter with two values."""
    level: tuple[float, float] = (1.9, 0.85)
    """An ordinal's levels, as choices."""
    choice: tuple[float, float] = (0.57, 0.85)
    descriptor: tuple[float, float] = (1.2, 0.85)
    label: tuple[float, float] = (3.5, 1.2)
    """What tells choices apart beyond their descriptors."""
    fidelity: tuple[float, float] = (0.875, 1.0)

    # Variances of the trend's coefficients, as shares of the kernel's

    continuous_effect: tuple[float, float] = (0.024, 2.0)
    """Of a slope and a curvature for each parameter, in a lone goal."""
    smooth_effect: tuple[float, float] = (0.7, 2.0)
    """The same in any other metric, which no search has pushed to an extreme."""
    bowl: tuple[float, float] = (1.3, 1.5)
    ordinal_effect: tuple[float, float] = (0.16, 1.5)
    switch_effect: tuple[float, float] = (0.26, 1.5)
    level_effect: tuple[float, float] = (0.17, 1.5)
    choice_effect: tuple[float, float] = (1.3, 1.5)
    descriptor_effect: tuple[float, float] = (3.0, 1.5)
    label_effect: tuple[float, float] = (0.05, 2.0)
    fidelity_effect: tuple[float, float] = (0.7, 1.5)
    source_effect: tuple[float, float] = (0.4, 1.5)
    noise: tuple[float, float] = (0.004, 2.5)


@dataclass(frozen=True)
class ModelConfig:
    """The settings of the models, which all strategies share."""

    # Failures and outcome constraints

    failure_distance: bool = True
    """Avoid points that are nearer to one of the latest failures than to any success."""
    failure_neighbours: int = 200
    failure_trees: TreeSize = TreeSize(rounds=20, leaves=8, rate=0.5, max_bin=255)
    failure_regularization: tuple[float, float] = (0.3, 2.0)
    """Their L2 penalty, and the gain that a split needs, so that random failures make none."""
    failure_cells: int = 100_000
    """The most rows times features that they take of failures, and of successes."""
    failure_caution: tuple[float, float] = (4.5, 4.0)
    """The odds of success below which a point is avoided, and how steeply."""
    failure_plane: bool = True
    """Use a logistic regression too, whose slopes have a normal prior of this deviation."""
    failure_slope_prior: float = 6.0
    constraint_margin: bool = True
    """Where feasible results lie on a bound, as with a flag, move it half-way to the infeasible."""

    # Cost and fidelity

    cost_rows: int = 96
    cost_fit: tuple[float, int] = (0.7, 4)
    """The cost model's prior length scale, as a share of the diagonal, and its fitting steps."""
    least_fidelity_share: float = 0.01
    """The least that a fidelity is assumed to cost, as a share of the target fidelity's cost."""
    fidelity_results: int = 3
    """The results at the target fidelity that it takes to judge a low one."""
    fidelity_check: bool = True
    """Ignore low fidelity if target results scatter around its predictions by this share of the
    spread of its first results, unless enough of them have that rank correlation with it."""
    fidelity_scatter: tuple[float, int] = (0.55, 12)
    fidelity_correlation: tuple[int, float] = (6, 0.6)

    # Sources

    source_mean: bool = True
    """Take this share of the sources' average as the prior mean; the trend learns the rest."""
    source_mean_share: float = 0.4
    source_lengthscales: bool = True
    """Centre the prior of the length scales on those that the related sources found."""
    source_slopes: tuple[float, ...] = (-1.2, -0.5, 0.0, 0.35, 0.7, 1.4)
    """Hypotheses for how results rise with a source's score, over their scatter around that."""
    source_slope_chances: tuple[float, ...] = (0.07, 0.07, 0.0, 0.22, 0.32, 0.32)
    """The prior of those slopes for a source that tells anything."""
    source_full_slope: float = 0.7
    """The slope at which a source has its full weight."""
    source_credence: tuple[float, float, float] = (0.15, 0.85, 0.88)
    """The prior chance of that for a source unlike the others, a lone one, and one like another."""
    source_likeness: tuple[float, float] = (0.3, 0.6)
    """The correlations between two sources that count as unlike and as alike."""
    source_evidence_rows: tuple[int, int] = (128, 24)
    """The most results that weigh a source, and how many independent ones they are worth."""
    source_trust: tuple[float, float] = (0.95, 0.99)
    """The prior chance that a source's failures and constraints hold here, and the highest."""
    source_error: float = 0.15
    """How far such a boundary may have moved, in standard deviations of the metric."""
    source_anchors: tuple[int, int, int] = (112, 24, 32)
    """The centres of the sources' shared basis: their best points, their worst, and uniform."""
    source_optima: int = 48
    source_probes: tuple[int, float, float] = (700, 0.15, 10.0)
    """The uniform and the local points at which that basis is fitted, the step of the local ones,
    and the weight of a point that a source measured."""
    source_ridge: float = 1e-3

    # Likelihoods

    sem_doubt: float = 1e-3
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
    signal_prior: tuple[float, float] = (0.3, 0.02)
    """The prior chance of no signal, and the weakest signal's share of the noise variance."""
    context_scales: bool = True
    """Standardise the results of each context, or of numeric ones within `context_width`."""
    context_width: float = 0.12
    context_slack: tuple[float, float] = (2, 1.5)
    """A context's spread may stay so many times narrower than the widest, and its level so many
    spreads from that of all results."""
    outlier_rejection: bool = True
    """Set aside a result far from all others if an ordinary one lies within `outlier_radius`."""
    outlier_radius: float = 0.01
    outlier_gaps: tuple[float, float] = (1.0, 8.0)
    """How far out it must lie, over the range of the others, without and with declared noise."""
    outlier_counts: tuple[int, int] = (8, 3)
    """One result in so many may be an outlier, up to that many on each side."""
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
    linear_warp: tuple[float, float] = (1e3, 20)
    """Up to this ratio of the range to the mild unit, try a unit of that many ranges."""
    two_sided_warp: tuple[float, float] = (30, 3)
    """From this ratio of the range to the median gap, try that many gaps around the median."""

    # The Gaussian process and the quantile trees

    prior: KernelPrior = KernelPrior()
    shared_deviation: float = 0.4
    """That of the logarithm of a factor which all length scales share."""
    levels_as_choices: bool = True
    """Give each level of an ordinal, or of a range with few steps, an effect of its own."""
    max_levels: int = 32
    max_total_levels: int = 256
    """The most levels of such a parameter, and of all of them."""
    noisy_noise_prior: tuple[float, float] = (0.3, 2.5)
    """In place of `prior.noise`, for a noisy metric."""
    nugget_prior: tuple[float, float] = (1e-2, 2.0)
    block_prior: tuple[float, float] = (0.7, 2.0)
    variance_prior: tuple[float, float] = (0.7, 1.5)
    """That of the kernel's own variance, where standard errors or censoring fix the scale."""
    quadratic_trend: bool = True
    """Give the trend a bowl around the middle of the ranges."""
    deviation_factor: float = 1.2
    """A fitted kernel is too sure of itself, so the search for a lone goal widens it this much."""
    fitting_steps: int = 5
    fitting_share: float = 0.6
    """The share of the process's capacity that its hyperparameters are fitted to."""
    process_rows: tuple[int, int, int] = (16, 160, 320)
    """The results that the process takes for each parameter, and at least and at most."""
    context_dimensions: int = 20
    """How many further parameters a context counts as in that."""
    sample_cells: int = 30_000
    sample_rows: tuple[int, int] = (2_000, 10_000)
    """Of many results, the rows times features that a fit looks at, and the least and most rows."""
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
    """Correct the centre and the spread by trees, from these numbers of results on."""
    correction_results: tuple[int, int] = (32, 64)
    correction_limits: tuple[int, int, int] = (6, 8_000, 400_000)
    """The most metrics that get them, and the most rows, and rows times parameters."""
    centre_trees: tuple[TreeSize, TreeSize] = (TreeSize(20, 8, 0.25), TreeSize(60, 16, 0.12))
    spread_trees: tuple[TreeSize, TreeSize] = (TreeSize(12, 3, 0.15, 31), TreeSize(45, 6, 0.15, 31))
    large_corrections_from: int = 700
    calibration_rows: tuple[int, int] = (1_000, 25)
    """The most held-out errors, and the number at which they count as much as Student's t."""
    adaptive_intervals: bool = True
    """Widen the intervals after each miss and narrow them after each hit, at this rate, within
    these logarithms of their width."""
    adaptation: tuple[float, float, float] = (0.3, -0.7, 2.5)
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
