"""Request bodies that only the API knows."""

from typing import Annotated

from pydantic import Field, field_validator

from app.domain import limits
from app.domain.base import Count, GivenParams, Number, PositiveCount, StrictModel
from app.domain.errors import TooLarge
from app.domain.trials import NewTrial, WaitSeconds


class RecommendRequest(StrictModel):
    """What the recommended settings must suit."""

    fixed: GivenParams | None = None
    """Values that the settings must have. Every context needs one."""
    count: Annotated[PositiveCount, Field(le=limits.MAX_RECOMMENDATIONS)] = 1
    """How many settings, the best first."""
    wait: WaitSeconds | None = None
    """Seconds to wait for a model that has seen the results reported so far."""


class NewTrials(StrictModel):
    """Trials to add, all or none."""

    trials: list[NewTrial] = Field(
        min_length=1, max_length=limits.MAX_TRIALS_PER_REQUEST, fail_fast=True
    )

    @field_validator("trials", mode="before")
    @classmethod
    def _count_before_checking_each(cls, given: object) -> object:
        most = limits.MAX_TRIALS_PER_REQUEST
        if isinstance(given, list) and len(given) > most:
            raise TooLarge(f"trials: at most {most} in one request; send them in parts")
        return given


class CancelRequest(StrictModel):
    """Trials to hand back, all or none."""

    numbers: list[Count] = Field(
        min_length=1, max_length=limits.MAX_RESULTS_PER_REQUEST, fail_fast=True
    )


class PredictRequest(StrictModel):
    """Points to predict the outcome at. They need not have been tried."""

    points: list[GivenParams] = Field(max_length=limits.MAX_PREDICT_POINTS, fail_fast=True)
    quantiles: list[Annotated[Number, Field(gt=0, lt=1)]] = Field(
        default=[0.1, 0.5, 0.9], min_length=1, max_length=99
    )
    """The levels, each between 0 and 1."""
