"""The options of early stopping."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from app.domain.base import Number, PositiveCount, StrictModel

MAX_COMPARED = 50
"""How many of the latest trials `auto` and `median` compare a curve with."""
_REDUCTION_FACTOR = 4.0


class EarlyStopping(StrictModel):
    """A rule that stops unpromising trials, and its options."""

    name: Literal["auto", "median", "asha"]
    """`auto` forecasts where a curve will end, and needs no options. `median` stops the worse
    half at each step. `asha` is asynchronous successive halving."""
    min_step: PositiveCount = 1
    """No trial is stopped before this step. For `asha`, the first rung."""
    reduction_factor: Annotated[Number, Field(ge=1.5, le=100)] = _REDUCTION_FACTOR
    """For `asha`: each rung is this many times the last, and about one trial in this many passes
    it."""
    max_step: PositiveCount | None = None
    """The step at which a trial is done. From here on none is stopped, so that it can be `best`."""
    min_trials: PositiveCount = 1
    """How many other trials must have reached a step before one is stopped there."""

    @model_validator(mode="after")
    def _check_steps(self) -> Self:
        if self.max_step is not None and self.max_step <= self.min_step:
            raise ValueError(f"max_step ({self.max_step}) must be above min_step ({self.min_step})")
        return self

    @model_validator(mode="after")
    def _check_rule(self) -> Self:
        if self.name == "asha":
            return self
        if self.reduction_factor != _REDUCTION_FACTOR:
            raise ValueError(
                f"reduction_factor is an option of 'asha'; remove it for '{self.name}'"
            )
        if self.min_trials > MAX_COMPARED:
            raise ValueError(f"min_trials must be at most {MAX_COMPARED} for '{self.name}'")
        return self
