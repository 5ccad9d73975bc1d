"""The answers about designs and effects."""

from typing import Literal

from app.api.schemas.base import Answer
from app.domain.base import Params, ParamValue
from app.domain.designs import DesignModel
from app.search.designs.effects import Effect, Estimate, LackOfFit


class DesignOption(Answer):
    """The runs that one kind of design needs."""

    purpose: Literal["screen", "interactions", "map", "optimize"]
    model: DesignModel | None
    """What to give as `initial_design.model`."""
    description: str
    terms: int | None
    """The model's coefficients."""
    min_size: int | None
    """The least `initial_design.size`. Like `size`, it counts the trials so far."""
    size: int | None
    """The default, with spare runs and a centre point."""
    new_runs: int | None
    """`size` less the trials so far."""
    error: str | None
    """Why this design is not possible, and the mend."""


class CurrentDesign(Answer):
    """The design that the definition asks for."""

    model: DesignModel | None
    size: int
    remaining: int
    """Ask for this many trials to get the rest of it."""


class Designs(Answer):
    """The designs to choose from."""

    designs: list[DesignOption]
    grid_size: int | None
    """The strategy `grid` takes at most this many trials. Null if they are beyond counting."""
    current: CurrentDesign


class Samples(Answer):
    """Valid points, which may repeat."""

    points: list[Params]


class Effects(Answer):
    """A least-squares fit of a polynomial."""

    metric: str
    model: DesignModel
    trials: int
    summary: str
    """What the table says, in plain sentences."""
    notes: list[str]
    terms: list[Effect]
    aliased: list[list[str]]
    """The terms that the trials cannot estimate."""
    aliases: list[list[list[str]]]
    """Groups of those that cannot be told apart."""
    negligible: Params
    """Factors that show no effect, each with a value to fix it at."""
    factors: dict[str, list[ParamValue]]
    """The values that are coded −1 and 1, or all the labels."""
    mixture: list[str]
    """The ingredients, if the model has Scheffé's form."""
    intercept: float | None
    residual_sd: float | None
    residual_df: int
    r2: float | None
    method: Literal["t", "sem", "lenth"] | None
    """Whether the noise comes from the residuals, the reported errors or Lenth's method."""
    curvature: Estimate | None
    """How far a two-level design's centre points lie above the fit to its corners."""
    lack_of_fit: LackOfFit | None
