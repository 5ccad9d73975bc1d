"""Every tunable number of the default strategy, and a switch for each heuristic.

Those of its models are inherited from `ModelConfig`.
A `bool` field is a switch, which `python -m benchmarks.ablation` turns off to measure it; the
numbers that follow it are its own. Distances and steps are shares of the parameters' ranges. Only
guards against rounding and overflow, and the sizes of buffers, stand elsewhere.
"""

from dataclasses import dataclass
from typing import Literal

from app.search.model_config import Interval, ModelConfig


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
    guess_neighbours: int = 2
    """How many of the design's points lie near the guess."""
    guess_step: float = 0.12
    guess_choice_change: float = 0.3
    """The chance that such a point has another choice than the guess."""

    # Candidates

    uniform_candidates: int = 200
    """Uniform candidates for each goal, and those near each goal's source optima."""
    local_candidates: int = 400
    """Mutations of the best trials."""
    local_parents: int = 5
    """How many of the best trials or candidates are mutated."""
    local_steps: Interval = Interval(0.01, 0.4)
    incumbents: int = 32
    """How many good trials are compared by their posterior means."""
    front_incumbents: int = 200
    """The same for several goals."""
    replicate_candidates: int = 20
    """How many of the best trials are candidates themselves, for a noisy study to repeat."""
    full_pool_trials: int = 50
    """Beyond this many trials, where a candidate costs more to score, pools shrink to half."""
    refinement: bool = True
    """Add rounds of mutations of the best candidates."""
    refinement_steps: tuple[float, ...] = (0.2, 0.05)
    """The largest step of each round."""
    refinement_step_ratio: float = 15
    """A round's largest step over its smallest."""
    refinement_candidates: int = 150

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
    new_values_per_parameter: int = 2
    """That goes on for so many batches for each shared parameter, and so many more."""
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
    lazy_candidates: int = 192
    """How many candidates at a time get a new hypervolume improvement after a pick."""

    # The tree shortlist

    tree_shortlist: bool = True
    """In a space with discrete parameters, take every other point from the candidates that the
    quantile trees rank first."""
    shortlist_size: int = 20
    cheap_shortlist: bool = True
    """With a `cost`, do so in any space but only beside pending points, and prefer cheap ones.
    Once those have taken the cheap gains, improvement per cost would pay any price for more."""
    shortlist_cost_weight: float = 0.3
    """What a trial that is e times cheaper is worth to the trees, in normal scores."""

    # A search that has stalled

    gain_unit_results: int = 8
    """Gains are measured in the gap from the best result to a quantile of so many first ones."""
    gain_unit_quantile: float = 0.3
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
    exploration_distance_weight: float = 4
    """In an exploratory point's score, the weight of its log distance from the trials."""
    exploration_feasibility_weight: float = 2
    """That of its log feasibility. A failing region is always the least explored."""
    exploration_loss_weight: float = 3.0
    duplicate_radius: float = 0.01
    """Within this distance of a trial, only a point next to the best is then tried, and only if it
    is predicted to beat it or is worth `duplicate_gain` negligible gains."""
    duplicate_gain: float = 20
    untried_pairs: bool = True
    """When `pairs_patience` results have gained less than `pairs_gain`, give one pick in
    `pairs_period` to a choice beside values of other parameters that it has not met."""
    pairs_patience: int = 3
    pairs_gain: float = 0.05
    pairs_period: int = 3
    pairs_share: float = 0.8
    """A candidate must cover this share of the most new pairs that any covers."""
    pairs_bins: int = 8
    """The bins of a range that has more than `pairs_max_levels` values."""
    pairs_max_levels: int = 16
    pairs_max_total_levels: int = 400
    """With more levels in all, no study could try a useful share of the pairs."""
    pairs_steps: Interval = Interval(0.2, 1)
    """The steps of the further mutations from which those candidates come."""

    # A search with no model

    space_filling_candidates: int = 64
    """They are few, since the farthest of many is a corner."""
    space_filling_distance_weight: float = 8

    # Cost and fidelity

    overrun_steepness: float = 4.0
    """How steeply a trial is avoided whose cost may exceed the budget left."""
    fidelity_quota: bool = True
    """Spend at least a share of the cost at the target fidelity."""
    early_target_share: float = 0.55
    """The share until there are `fidelity_results` there, and `target_share` after that."""
    target_share: float = 0.25
    low_fidelity_until: float = 0.7
    """From this share of the budget on, all trials are at the target fidelity."""
    fidelity_discount: bool = True
    """Discount by this log weight a fidelity that is under the usual low one, as the model
    overrates it, or that saves less than this factor, as its result cannot be best."""
    fidelity_discount_weight: float = 10.0
    least_fidelity_saving: float = 2.5

    # Sources

    source_opening: bool = True
    """Follow the sources' optima until there are so many results."""
    source_opening_results: int = 3
    source_opening_weight: float = 3.0
    """The weight of their predicted loss against the log distance from the trials."""
    source_coverage_decay: float = 2.0
    """A trial covers a source's optimum by exp(−this × how much worse the source finds it)."""
    source_least_feasibility: float = 0.85
    """A first trial is avoided where the sources give it a lower chance, this steeply."""
    source_feasibility_steepness: float = 20
    source_parents: int = 20
    """How many of the sources' optima are mutated for more candidates."""
    source_steps: Interval = Interval(0.02, 0.4)
    source_measured_points: bool = True
    """In a finite space, add this to their loss at any but the best points that they ran."""
    source_unmeasured_loss: float = 0.5
    source_priority: bool = True
    """While a source has this weight, follow the sources' optima for so many results instead, and
    make no tree shortlist, since the trees know nothing of sources."""
    trusted_source_weight: float = 0.5
    trusted_opening_results: int = 5

    # The strategy `explore`

    explore_candidates: int = 500
    explore_references: int = 250
    """How many of those uniform points stand for the space, in the mean of the variance."""
    local_errors: bool = True
    """Weigh the variance at a point by the leave-one-out errors of the trials near it."""
    local_error_power: float = 2
    """A trial counts by the inverse of its squared distance to this power."""
    local_error_floor: float = 0.1
    """The weight that the model's own variance keeps."""

    # Recommendations

    recommendation_feasibility: float = 0.8
    """The chance of keeping the outcome constraints that a recommended point should have."""


DEFAULT_CONFIG = AutoConfig()
