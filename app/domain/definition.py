"""What a user says about a study: its definition, and the notes on it.

A field that is declared here is thereby accepted, stored, shown, documented in OpenAPI, compared on
joining, patched, exported and restored.
"""

import re
from collections.abc import Mapping
from enum import Enum, auto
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
from app.domain.base import (
    Count,
    Flag,
    GivenParams,
    Integer,
    Label,
    Number,
    Params,
    StrictModel,
    Text,
    at_most,
)
from app.domain.conditions import check_conditions, parents_first
from app.domain.designs import InitialDesign
from app.domain.errors import brief, nearest_hint
from app.domain.metrics import Metric, Side
from app.domain.parameters import CategoricalParameter, ListedParameter, Parameter
from app.domain.stopping import EarlyStopping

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


class OnChange(Enum):
    """Marks what a patch of a field does. A patch of an unmarked field resets the model."""

    REFUSE = auto()
    KEEP_MODEL = auto()


class StudyDefinition(StrictModel):
    """A search space, its goals and the settings of the search."""

    name: Annotated[StudyName | None, OnChange.REFUSE] = None
    """Unique among studies; usable in paths in place of the id."""
    parameters: Annotated[
        dict[Label, Parameter], Field(min_length=1), at_most(limits.MAX_PARAMETERS)
    ]
    """The search space, kept in the order given."""
    direction: Direction | None = None
    """Shorthand for one metric named `value`. Give this or `metrics`."""
    metrics: Metrics | None = None
    """Goals and outcome constraints. Several goals make a Pareto study."""
    constraints: list[str] = Field(default=[], max_length=limits.MAX_CONSTRAINTS, fail_fast=True)
    """Constraints on parameters, such as `a + b <= 1`. Parsed, never run as code."""
    strategy: Annotated[StrategySpec, BeforeValidator(_named)] = StrategySpec()
    """How points are chosen. A bare string is the name."""
    seed: Annotated[Integer | None, OnChange.REFUSE] = None
    """With it, one client that asks and reports in turn gets the same trials again."""
    max_trials: Annotated[Count | None, OnChange.KEEP_MODEL] = None
    """How many trials to hand out. Expired, cancelled and imported ones do not count."""
    lease_seconds: Annotated[LeaseSeconds | None, OnChange.KEEP_MODEL] = None
    """How long a trial may go without a heartbeat before it expires. By default, for ever."""
    noisy: Flag = False
    """Points may be repeated, and `best` goes by the model's estimate."""
    early_stopping: Annotated[
        EarlyStopping | None, BeforeValidator(_named), OnChange.KEEP_MODEL
    ] = None
    """Stop unpromising trials by their progress reports."""
    learn_from: Annotated[list[SourceName], OnChange.KEEP_MODEL] = Field(
        default=[], max_length=limits.MAX_SOURCES, fail_fast=True
    )
    """Earlier studies, by name or id; a trailing `*` matches names. Resolved when it is set."""
    catalogue: Flag = False
    """Only the points in the study's catalogue are suggested."""
    cost: Label | None = None
    """`duration`, or a declared metric. The search seeks the best result for the cost spent."""
    max_cost: Annotated[Annotated[Number, Field(ge=0)] | None, OnChange.KEEP_MODEL] = None
    """The budget. A trial is handed out only if it fits beside the ended and the running ones."""
    baseline: Annotated[GivenParams | None, OnChange.KEEP_MODEL] = None
    """The settings in use today. They are the first trial, and `best` shows the gain over them."""
    initial_design: InitialDesign | None = None
    """How the first trials are planned."""

    @classmethod
    def fields_marked(cls, mark: OnChange) -> list[str]:
        """Return the names of the fields that carry the mark."""
        return [name for name, field in cls.model_fields.items() if mark in field.metadata]

    @cached_property
    def outcomes(self) -> dict[str, Metric]:
        """The declared metrics, with the `direction` shorthand spelled out."""
        return self.metrics or {"value": Metric(goal=self.direction)}

    @cached_property
    def goals(self) -> dict[str, Metric]:
        """The declared metrics that have a goal."""
        return {name: metric for name, metric in self.outcomes.items() if metric.goal}

    @cached_property
    def single_goal(self) -> str | None:
        """The name of the only goal, or None if there are several."""
        return next(iter(self.goals)) if len(self.goals) == 1 else None

    @cached_property
    def value_metric(self) -> str | None:
        """The metric that a result's `value` stands for: the only goal, or the only metric."""
        return self.single_goal or (next(iter(self.outcomes)) if len(self.outcomes) == 1 else None)

    @cached_property
    def binary_metrics(self) -> frozenset[str]:
        """The names of the metrics whose results are true or false."""
        return frozenset(name for name, each in self.outcomes.items() if each.is_binary)

    @cached_property
    def evaluation_order(self) -> list[str]:
        """The parameters' names, each after those that its `when` mentions."""
        return parents_first(self.parameters)

    @cached_property
    def formulas(self) -> dict[str, Metric]:
        """The declared metrics that the server computes."""
        return {name: each for name, each in self.outcomes.items() if each.formula is not None}

    @cached_property
    def reported(self) -> list[str]:
        """The declared metrics that results bring."""
        return [name for name in self.outcomes if name not in self.formulas]

    @cached_property
    def guesses(self) -> Params:
        """The `guess` of each parameter that has one."""
        given = {name: each for name, each in self.parameters.items() if each.has_guess}
        return {name: each.read_allowed(each.guess) for name, each in given.items()}

    @cached_property
    def contexts(self) -> list[str]:
        """The parameters that each request gives, and the search does not choose."""
        return [name for name, each in self.parameters.items() if each.context]

    @cached_property
    def open_contexts(self) -> list[str]:
        """The contexts that a catalogue's point may leave out, as no `when` mentions them."""
        parents = {parent for each in self.parameters.values() for parent in each.when or ()}
        return [name for name in self.contexts if name not in parents]

    @cached_property
    def fidelity(self) -> str | None:
        """The name of the fidelity parameter, if there is one."""
        return next((name for name, each in self.parameters.items() if each.fidelity), None)

    @property
    def is_costed(self) -> bool:
        """Whether trials have a cost: the one that `cost` names, or else their fidelity."""
        return self.cost is not None or self.fidelity is not None

    @cached_property
    def descriptor_count(self) -> int:
        """The number of descriptor values, over all parameters."""
        described = (x for x in self.parameters.values() if isinstance(x, CategoricalParameter))
        return sum(len(each.choices) * len(each.descriptors or ()) for each in described)

    def is_feasible(
        self, metrics: Mapping[str, float], censored: Mapping[str, Side] | None = None
    ) -> bool:
        """Whether every declared metric is there, and meets its outcome constraint."""
        return all(
            name in metrics and metric.is_met(metrics[name], (censored or {}).get(name))
            for name, metric in self.outcomes.items()
        )

    @model_validator(mode="after")
    def _check_goals(self) -> Self:
        needs_goal = self.strategy.name != "explore"
        if needs_goal and self.direction is None and not self.metrics:
            raise ValueError("give direction ('minimize' or 'maximize') or metrics")
        if self.direction is not None and self.metrics is not None:
            raise ValueError("give direction or metrics, not both")
        if not needs_goal <= len(self.goals) <= limits.MAX_GOALS:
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
        if len(marked := [name for name, x in self.parameters.items() if x.fidelity]) > 1:
            raise ValueError(f"parameters: only one can be the fidelity, not {brief(marked)}")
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
        if self.cost in self.binary_metrics:
            raise ValueError(f"cost: {brief(self.cost)} is binary; name an amount that adds up")
        if self.max_cost is not None and not self.is_costed:
            raise ValueError("max_cost: needs cost, which is 'duration' or a metric's name")
        return self


def _check_roles(name: str, parameter: Parameter) -> None:
    role = "guess"
    try:
        if parameter.has_guess:
            if parameter.context:
                raise ValueError("a context is given, not chosen, so it takes none")
            parameter.read_allowed(parameter.guess)
        role = "fidelity"
        if parameter.fidelity:
            parameter.check_fidelity()
    except ValueError as error:
        raise ValueError(f"parameters.{name}.{role}: {error}") from None


class StudyNotes(StrictModel):
    """Settings outside the definition. Each is the column of that name in the study's row."""

    description: Text | None = None
    """Free text."""
    tags: list[Label] = Field(default=[], max_length=limits.MAX_TAGS, fail_fast=True)
    """Texts to find it by."""
    shared: Flag = False
    """Studies that learn from this one may serve tokens that cannot read it."""

    @field_validator("tags")
    @classmethod
    def _each_once(cls, tags: list[str]) -> list[str]:
        return list(dict.fromkeys(tags))


class NewStudy(StudyNotes, StudyDefinition):
    """A search space, its goals, the settings of the search, and notes on it."""

    @property
    def definition(self) -> StudyDefinition:
        """The same study without its notes."""
        given = self.model_fields_set - StudyNotes.model_fields.keys()
        return StudyDefinition.model_construct(**{name: getattr(self, name) for name in given})
