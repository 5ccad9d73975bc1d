"""What a study's model says."""

from datetime import datetime
from typing import Literal

from app.api.schemas.base import Answer
from app.domain.base import Params
from app.search.analysis.analysis import Accuracy, Suspect
from app.search.analysis.recommend import Production


class ModelStatus(Answer):
    results_seen: int
    lag: int
    """Results and other changes that the model has not seen."""
    fitted_at: datetime | None
    last_error: str | None
    """Why the last fit failed; null once one succeeds."""
    effort: float
    """1, or the share of the usual rows that are fitted since a fit timed out or crashed."""
    suspects: list[Suspect]


class Quantiles(Answer):
    quantiles: list[float]
    """Of a result, in the metric's units; for a binary metric, of the probability of true."""


class Prediction(Answer):
    metrics: dict[str, Quantiles]
    p_improve: float | None
    """The chance of beating the best feasible result. Null with several goals."""
    p_feasible: float | None
    """The chance that a result keeps every outcome constraint. Null without any."""
    p_fail: float


class Predictions(Answer):
    predictions: list[Prediction]
    quantiles: list[float]
    """The levels, as asked."""
    model_lag: int


class Recommendation(Answer):
    params: Params
    prediction: Prediction | None
    """The 10%, 50% and 90% quantiles. Null for a bandit's arm until a model is stored."""
    production: Production | None
    """Null unless a parameter has a `tolerance`."""
    warnings: list[str]
    """That it probably breaks an outcome constraint, or fails."""


class Recommendations(Answer):
    recommendations: list[Recommendation]
    warnings: list[str]
    """That the model is stale, or that the results cannot be told from noise."""
    model_lag: int


class Outlook(Answer):
    trials: int
    p_improve: float
    """The chance that so many more trials improve on the best."""
    gain: list[float]
    """Its 10%, 50% and 90% quantiles, in the goal's units or as shares of the hypervolume."""
    summary: str
    """The chance and the likely gain, as sentences."""
    advice: Literal["continue", "stop"]
    """Whether `p_improve` is under a fixed bar. Stopping by it is no better than a shorter budget,
    so weigh the chance and the gain against what the trials cost."""
    min_gain: float
    """What counted as an improvement."""
    model_lag: int


class SourceStudy(Answer):
    name: str | None
    id: str
    trials: int
    """Its results."""
    parameters: list[str]
    """Those that the two studies share."""
    weight: float
    """How well it agrees with this study's results, from 0 to 1; 0 until a fit has used it."""


class Sources(Answer):
    sources: list[SourceStudy]


class Importance(Answer):
    importance: dict[str, float]
    """Each parameter's share, averaged over the goals. They add up to 1, or all are 0."""
    metrics: dict[str, dict[str, float]]
    """The shares for each metric."""
    caveats: dict[str, list[str]]
    """For each metric, why shares are 0 or not to be trusted."""
    within_noise: list[str]
    """The metrics in which no parameter's effect can be told from noise. Their shares are 0."""
    accuracy: dict[str, Accuracy]
    """For each metric, how well the model predicts."""
    model_lag: int


class Arm(Answer):
    params: Params
    pulls: int
    pending: int
    failures: int
    mean: float | None
    spread: float | None
    """The standard deviation."""
    best: float | None
    index: float | None
    """The upper bound that the policy ranks by, higher first. Null while it is infinite."""
    interval: tuple[float, float] | None
    """An 80% interval for the mean."""


class Arms(Answer):
    arms: list[Arm]
