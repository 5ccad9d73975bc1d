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
    state: Literal["active", "paused"]
    counts: dict[TrialState, int]
    model: ModelStatus
    created_at: datetime
    updated_at: datetime
    deleted_at: datetime | None


class StudyPage(Answer):
    studies: list[Study]
    next: str | None
    """The cursor of the next page."""
