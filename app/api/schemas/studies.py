"""Studies."""

from datetime import datetime
from typing import Any, Literal

from app.api.schemas.base import Answer
from app.api.schemas.model import ModelStatus
from app.domain.definition import Direction, Metric
from app.domain.parameters import Parameter
from app.domain.stopping import EarlyStopping
from app.domain.trials import TrialState


class Study(Answer):
    """The definition as it was given, and the study's state."""

    id: str
    name: str | None
    parameters: dict[str, Parameter]
    direction: Direction | None
    metrics: dict[str, Metric] | None
    constraints: list[str]
    strategy: dict[str, Any]
    seed: int | None
    max_trials: int | None
    lease_seconds: float | None
    noisy: bool
    early_stopping: EarlyStopping | None
    learn_from: list[str]
    """As it was given, less what names studies that the caller may not read."""
    catalogue: bool
    cost: str | None
    max_cost: float | None
    description: str | None
    tags: list[str]
    state: Literal["active", "paused", "finished"]
    counts: dict[TrialState, int]
    cost_spent: float | None
    """By trials that have ended and are not excluded. Null without a cost or a fidelity."""
    catalogue_size: int
    model: ModelStatus
    created_at: datetime
    updated_at: datetime
    deleted_at: datetime | None
    warnings: list[str] = []
    """On creating or changing it: what in the definition is allowed, but seldom meant."""


class StudyPage(Answer):
    studies: list[Study]
    next: str | None
    """The cursor of the next page."""
