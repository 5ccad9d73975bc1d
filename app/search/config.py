"""Every tunable number of the default strategy, and a switch for each heuristic.

Those of its models are inherited from `ModelConfig`.
A `bool` field is a switch, which `python -m benchmarks.ablation` turns off to measure it; the
numbers that follow it are its own. Distances and steps are shares of the parameters' ranges. Only
guards against rounding and overflow, and the sizes of buffers, stand elsewhere.
"""

from dataclasses import dataclass
from typing import Literal

from app.search.model_config import KernelPrior, ModelConfig


@dataclass(frozen=True)
class AutoConfig(ModelConfig):
    """The settings of `auto`. The other strategies share its design, models and batch rules."""

    # The initial design

    design_size: int = 8
    """The trials in the Latin hypercube that opens a study."""
    balanced_design: bool = True
    """Make its columns for parameters with few values balanced, and orthogonal if they can be."""
    short_cost_design: bool = True
    """Halve the design of a study with a cost, as it cannot yet tell which points are expensive."""
    guess_neighbours: tuple[int, float, float] = (2, 0.12, 0.3)
    """The design's points near the guess: their number, step, and chance to change a choice."""

    # Candidates

    uniform_candidates: int = 200
    """Uniform candidates for each goal, and those near each goal's source optima."""
    local_candidates: int = 400
    """Mutations of the best trials."""
    local_parents: int = 5
    """How many of the best trials or candidates are mutated."""
    local_steps: tuple[float, float] = (0.01, 0.4)
    """The smallest and largest step of a mutation."""
    incumbents: tuple[int, int] = (32, 200)
    """How many good trials are compared by their posterior means, for one goal and for several."""
    replicate_candidates: int = 20
    """How many of the best trials are candidates themselves, for a noisy study to repeat."""
    full_pool_trials: int = 50
    """Beyond this many trials, where a candidate costs more to score, pools shrink to half."""
    refinement: bool = True
    """Add rounds of mutations of the best candidates."""
    refinement_steps: tuple[float, ...] = (0.2, 0.05)
    """The largest step of each round."""
    refinement_candidates: tuple[int, float] = (150, 15)
    """The mutations of a round, and the ratio of its largest step to its smallest."""

    # Batches

    picks_per_pool: tuple[int, ...] = (8, 32, 128)
    """How many points come from the first, the second and each later pool of candidates."""
    max_pending: int = 192
    """How many of the newest pending points the models are conditioned on."""
    neighbours: int = 1_000
    """How many of the newest trials count for distances and for the pairs of values tried."""
    batch_spacing: bool = True
    """Keep pending points apart while there is room, since close ones are one experiment."""
    min_spacing: float = 0.03
    new_shared_values: bool = True
    """Give the first batches with `same` new shared values. A batch is one observation of them, as
    a whole plot is in a split-plot design."""
    new_settings: tuple[int, int] = (2, 2)
    """How many settings that goes on for: so many for each shared parameter, plus so many."""
    shared_values_tried: int = 24
    """How many of the best points may offer their values for a request's `same`."""

    # Acquisition functions

    likely: float = 0.5
    """The probability of feasibility from which a point is taken to be feasible."""
    noise_discount: bool = True
    """Under noise, discount a point at which one more result would tell little."""
    reference_margin: float = 0.2
    """How far the reference point lies beyond the worst results, in standard deviations."""
    front_sizes: tuple[int, ...] = (64, 32, 16)
    """The most points of the front that the hypervolume uses, with two, three and four goals."""
    unwarped_hypervolume: bool = True
    """Measure this share of a volume in the metrics' own units, and the rest on warped scales."""
    unwarped_share: float = 0.8
    lazy_candidates: int = 192
    """How many candidates at a time get a new hypervolume improvement after a pick."""

    # The tree shortlist

    tree_shortlist: bool = True
    """Take every other point from the candidates that the quantile trees rank first."""
    shortlist_size: int = 20
    tree_dimensions: int = 12
    """With fewer parameters, all continuous and free of noise and cost, the trees take no turns."""

    # The additive model

    additive_turns: bool = True
    """Up to `additive_results` results, let a mostly additive model of a lone goal pick half of the
    points. It has these in place of `sharp_warp` and `prior`."""
    additive_results: int = 100
    additive_warp: float = 0.5
    additive_prior: KernelPrior = KernelPrior(  # noqa: RUF009
        continuous=(0.4, 0.85),
        continuous_effect=(3.0, 1.5),
        bowl=(2.0, 1.5),
        ordinal_effect=(3.0, 1.5),
        switch_effect=(3.0, 1.5),
        level_effect=(2.0, 1.5),
        choice_effect=(10.0, 1.5),
    )

    # A search that has stalled

    baseline: tuple[int, float] = (8, 0.3)
    """The unit of gain is the gap from the best to this quantile of so many first results."""
    stall_exploration: bool = True
    """Explore when `stall_patience` results have gained less than `stall_gain`."""
    stall_patience: int = 2
    stall_gain: float = 5e-3
    negligible_gain: float = 5e-4
    """The expected improvement that the best exploratory point is then held to be worth."""
    stall_cycle: tuple[Literal["exploit", "promising", "farthest"], ...] = (
        "exploit",
        "promising",
        "farthest",
        "promising",
    )
    """What successive picks then seek: improvement, a far point predicted to be good, or any."""
    exploration_powers: tuple[float, float, float] = (4, 2, 3.0)
    """The weights of log distance, log feasibility and predicted loss in an exploratory point."""
    near_duplicate: tuple[float, float] = (0.01, 20)
    """Within this distance of a trial, only a point next to the best is then tried, and only if it
    is predicted to beat it or is worth that many negligible gains."""
    untried_pairs: bool = True
    """When `pairs_patience` results have gained less than `pairs_gain`, give one pick in
    `pairs_period` to a choice beside values of other parameters that it has not met."""
    pairs_patience: int = 3
    pairs_gain: float = 0.05
    pairs_period: int = 3
    pairs_share: float = 0.8
    """A candidate must cover this share of the most new pairs that any covers."""
    pairs_levels: tuple[int, int, int] = (8, 16, 400)
    """The bins of a range, the most levels that need none, and the most levels in all."""
    pairs_steps: tuple[float, float] = (0.2, 1)
    """The steps of the further mutations from which those candidates come."""
    space_filling: tuple[int, float] = (64, 8)
    """With no model: the candidates, few as the farthest of many is a corner, and the weight of
    their log distance from the trials."""

    # Cost and fidelity

    overrun_steepness: float = 4.0
    """How steeply a trial is avoided whose cost may exceed the budget left."""
    cheap_shortlist: bool = True
    """Let the trees favour cheap points: a factor e is worth this much in normal scores."""
    shortlist_cost_weight: float = 0.3
    fidelity_quota: bool = True
    """Spend these shares of the cost at the target fidelity, before and after there are
    `fidelity_results` there, and all of it from the share `low_fidelity_until` of the budget on."""
    fidelity_shares: tuple[float, float] = (0.55, 0.25)
    low_fidelity_until: float = 0.7
    fidelity_discount: bool = True
    """Discount by this log weight a fidelity that is under the usual low one, as the model
    overrates it, or that saves less than this factor, as its result cannot be best."""
    fidelity_discount_weight: float = 10.0
    least_fidelity_saving: float = 2.5

    # Sources

    source_opening: bool = True
    """Follow the sources' optima until there are so many results."""
    source_opening_results: int = 3
    source_opening_weights: tuple[float, float] = (3.0, 2.0)
    """The weight of their scores against log distance, and how near a trial covers an optimum."""
    source_opening_caution: tuple[float, float] = (0.85, 20)
    """The chance of feasibility below which such a point is avoided, and how steeply."""
    source_candidates: bool = True
    """Add the sources' optima to the candidates, and mutations of so many, with these steps."""
    source_parents: tuple[int, float, float] = (20, 0.02, 0.4)

    # The strategy `explore`

    explore_candidates: int = 500
    explore_references: int = 250
    """How many of those uniform points stand for the space, in the mean of the variance."""
    local_errors: bool = True
    """Weigh the variance at a point by the leave-one-out errors of the trials near it."""
    local_error_weights: tuple[float, float] = (2, 0.1)
    """The power of nearness by which a trial counts, and the weight of the model's own variance."""

    # Recommendations

    recommendation_feasibility: float = 0.8
    """The chance of keeping the outcome constraints that a recommended point should have."""


DEFAULT_CONFIG = AutoConfig()
