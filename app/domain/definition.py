"""What a user says about a study: its parameters, goals and plan."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from app.domain import limits
from app.domain.base import Count, Flag, Integer, Label, Number, Params, StrictModel, Text, at_most
from app.domain.errors import brief, nearest_hint
from app.domain.fidelity import check_fidelity
from app.domain.metrics import Metric as Metric
from app.domain.parameters import (
    CategoricalParameter,
    ListedParameter,
    Parameter,
    check_conditions,
    parents_first,
)
from app.domain.stopping import EarlyStopping
from app.domain.values import read_allowed

Direction = Literal["minimize", "maximize"]
LeaseSeconds = Annotated[Number, Field(gt=0, le=limits.MAX_LEASE_SECONDS)]

UUID_SHAPE = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
NAME_SHAPE = re.compile(r"[A-Za-z0-9._-]+")


def _check_name(name: str) -> str:
    if not NAME_SHAPE.fullmatch(name):
        raise ValueError("may hold only letters, digits, '.', '_' and '-'")
    if UUID_SHAPE.fullmatch(name):
        raise ValueError("must not be shaped like a UUID, which would read as an id")
    if name in (".", ".."):
        raise ValueError("must not be '.' or '..', which URLs drop")
    return name


StudyName = Annotated[
    str,
    Field(max_length=limits.MAX_NAME_LENGTH, json_schema_extra={"pattern": "^[A-Za-z0-9._-]+$"}),
    AfterValidator(_check_name),
]


def _check_source(text: str) -> str:
    if not NAME_SHAPE.fullmatch(text.removesuffix("*")) and text != "*":
        raise ValueError("must be a study's name or id, or the start of names and then a *")
    return text


SourceName = Annotated[
    str, Field(max_length=limits.MAX_NAME_LENGTH + 1), AfterValidator(_check_source)
]
Metrics = Annotated[dict[Label, Metric], at_most(limits.MAX_METRICS)]


class StrategySpec(StrictModel):
    """A strategy's name and its options, which `app.search.strategies` checks."""

    model_config = ConfigDict(extra="allow")

    name: str = "auto"


def _named(given: Any) -> Any:
    return {"name": given} if isinstance(given, str) else given


class StudyDefinition(StrictModel):
    """A search space, its goals and the plan for searching it."""

    name: StudyName | None = None
    """Unique among studies; usable in paths in place of the id."""
    parameters: Annotated[
        dict[Label, Parameter], Field(min_length=1), at_most(limits.MAX_PARAMETERS)
    ]
    """The search space, kept in the order given."""
    direction: Direction | None = None
    """Shorthand for one metric named `value`. Give this or `metrics`."""
    metrics: Metrics | None = None
    """Goals and limits on outcomes. Several goals make a Pareto study."""
    constraints: list[str] = Field(default=[], max_length=limits.MAX_CONSTRAINTS, fail_fast=True)
    """Limits on inputs, such as `a + b <= 1`. Parsed, never run as code."""
    strategy: Annotated[StrategySpec, BeforeValidator(_named)] = StrategySpec()
    """How points are chosen. A bare string is the name."""
    seed: Integer | None = None
    """With it, one client that asks and reports in turn gets the same trials again."""
    max_trials: Count | None = None
    """How many trials to hand out. Expired, cancelled and imported ones do not count."""
    lease_seconds: LeaseSeconds | None = None
    """How long a trial may go without a heartbeat before it expires. By default, for ever."""
    noisy: Flag = False
    """Points may be repeated, and `best` goes by the model's estimate."""
    early_stopping: Annotated[EarlyStopping, BeforeValidator(_named)] | None = None
    """Stop unpromising trials by their progress reports."""
    learn_from: list[SourceName] = Field(default=[], max_length=limits.MAX_SOURCES, fail_fast=True)
    """Earlier studies, by name or id; a trailing `*` matches names. Resolved when it is set."""
    catalogue: Flag = False
    """Only the points in the study's catalogue are suggested."""
    cost: Label | None = None
    """`duration`, or a declared metric. The search seeks the best result for the cost spent."""
    max_cost: Annotated[Number, Field(ge=0)] | None = None
    """Once trials have cost this much, no more are handed out."""

    @cached_property
    def outcomes(self) -> dict[str, Metric]:
        """The declared metrics, with the `direction` shorthand spelled out."""
        return self.metrics or {"value": Metric(goal=self.direction)}

    @cached_property
    def goals(self) -> dict[str, Metric]:
        return {name: metric for name, metric in self.outcomes.items() if metric.goal}

    @cached_property
    def single_goal(self) -> str | None:
        return next(iter(self.goals)) if len(self.goals) == 1 else None

    @cached_property
    def evaluation_order(self) -> list[str]:
        return parents_first(self.parameters)

    @cached_property
    def formulas(self) -> dict[str, Metric]:
        return {name: each for name, each in self.outcomes.items() if each.formula is not None}

    @cached_property
    def reported(self) -> list[str]:
        """The declared metrics that results bring."""
        return [name for name in self.outcomes if name not in self.formulas]

    @cached_property
    def guesses(self) -> Params:
        given = {name: each for name, each in self.parameters.items() if each.has_guess}
        return {name: read_allowed(each, each.guess) for name, each in given.items()}

    @cached_property
    def contexts(self) -> list[str]:
        return [name for name, each in self.parameters.items() if each.context]

    @cached_property
    def open_contexts(self) -> list[str]:
        """Those that a catalogue's point may leave out, as no other parameter hangs on them."""
        parents = {parent for each in self.parameters.values() for parent in each.when or ()}
        return [name for name in self.contexts if name not in parents]

    @cached_property
    def fidelity(self) -> str | None:
        return next((name for name, each in self.parameters.items() if each.fidelity), None)

    @property
    def is_costed(self) -> bool:
        return self.cost is not None or self.fidelity is not None

    @cached_property
    def descriptor_count(self) -> int:
        described = (x for x in self.parameters.values() if isinstance(x, CategoricalParameter))
        return sum(len(each.choices) * len(each.descriptors or ()) for each in described)

    def is_feasible(self, metrics: Mapping[str, float]) -> bool:
        """Whether every declared metric is there, and within its limits."""
        return all(
            name in metrics and metric.contains(metrics[name])
            for name, metric in self.outcomes.items()
        )

    @model_validator(mode="after")
    def _check_goals(self) -> Self:
        if self.direction is None and not self.metrics:
            raise ValueError("give direction ('minimize' or 'maximize') or metrics")
        if self.direction is not None and self.metrics is not None:
            raise ValueError("give direction or metrics, not both")
        if not 1 <= len(self.goals) <= limits.MAX_GOALS:
            raise ValueError(f"metrics: give a goal to between 1 and {limits.MAX_GOALS} of them")
        if not self.reported:
            raise ValueError("metrics: all are formulas; declare one that trials report")
        return self

    @model_validator(mode="after")
    def _check_parameters(self) -> Self:
        listed = (each for each in self.parameters.values() if isinstance(each, ListedParameter))
        if sum(len(each.options) for each in listed) > limits.MAX_CHOICES_IN_STUDY:
            raise ValueError(f"parameters: at most {limits.MAX_CHOICES_IN_STUDY} choices in all")
        if self.descriptor_count > limits.MAX_DESCRIPTOR_VALUES:
            most = limits.MAX_DESCRIPTOR_VALUES
            raise ValueError(f"parameters: at most {most} values of descriptors in all")
        check_conditions(self.parameters)
        for name, parameter in self.parameters.items():
            _check_roles(name, parameter)
        if len(previews := [name for name, x in self.parameters.items() if x.fidelity]) > 1:
            raise ValueError(f"parameters: only one can be the fidelity, not {brief(previews)}")
        if len(self.contexts) == len(self.parameters):
            raise ValueError("parameters: all are contexts, which leaves nothing to choose")
        return self

    @model_validator(mode="after")
    def _check_cost(self) -> Self:
        if self.cost not in (None, "duration", *self.outcomes):
            hint = nearest_hint(self.cost or "", ["duration", *self.outcomes])
            raise ValueError(
                f"cost: {brief(self.cost)} is neither 'duration' nor declared in metrics. {hint}"
            )
        if self.max_cost is not None and not self.is_costed:
            raise ValueError("max_cost: needs cost, which is 'duration' or a metric's name")
        return self


def _check_roles(name: str, parameter: Parameter) -> None:
    role = "guess"
    try:
        if parameter.has_guess:
            if parameter.context:
                raise ValueError("a context is given, not chosen, so it takes none")
            read_allowed(parameter, parameter.guess)
        role = "fidelity"
        if parameter.fidelity:
            check_fidelity(parameter)
    except ValueError as error:
        raise ValueError(f"parameters.{name}.{role}: {error}") from None


class StudyNotes(StrictModel):
    """What people say about a study. No part of its definition."""

    description: Text | None = None
    """Free text."""
    tags: list[Label] = Field(default=[], max_length=limits.MAX_TAGS, fail_fast=True)
    """Texts to find it by."""

    @field_validator("tags")
    @classmethod
    def _each_once(cls, tags: list[str]) -> list[str]:
        return list(dict.fromkeys(tags))


class NewStudy(StudyNotes, StudyDefinition):
    """A search space, its goals, the plan for searching it, and notes on it."""

    @property
    def definition(self) -> StudyDefinition:
        given = self.model_fields_set - StudyNotes.model_fields.keys()
        return StudyDefinition.model_construct(**{name: getattr(self, name) for name in given})
