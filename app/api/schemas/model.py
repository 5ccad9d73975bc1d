"""What a study's model says."""

from datetime import datetime

from app.api.schemas.base import Answer
from app.domain.base import Params


class ModelStatus(Answer):
    results_seen: int
    lag: int
    """Results and other changes that the model has not seen."""
    fitted_at: datetime | None
    last_error: str | None
    """Why the last fit failed; null once one succeeds."""


class Quantiles(Answer):
    quantiles: list[float]
    """Of the outcome, in the metric's units, whatever the direction."""


class Prediction(Answer):
    metrics: dict[str, Quantiles]
    p_improve: float | None
    """The chance of beating the best feasible result. Null with several goals."""
    p_fail: float


class Predictions(Answer):
    predictions: list[Prediction]
    quantiles: list[float]
    """The levels, as asked."""
    model_lag: int


class Importance(Answer):
    importance: dict[str, float]
    """Each parameter's share, averaged over the goals. The shares add up to 1."""
    metrics: dict[str, dict[str, float]]
    """The shares for each metric."""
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
