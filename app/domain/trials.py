"""Trial states, and what callers say about a trial."""

import json
import sys
from enum import StrEnum
from hashlib import blake2b
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BeforeValidator,
    Discriminator,
    Field,
    PlainSerializer,
    PlainValidator,
    Tag,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from app.domain import limits
from app.domain.base import (
    Count,
    Flag,
    GivenParams,
    Label,
    Number,
    Params,
    PositiveCount,
    StrictModel,
    at_most,
    is_number,
    whole,
)
from app.domain.definition import LeaseSeconds
from app.domain.errors import Invalid, TooLarge, brief
from app.domain.metrics import Side
from app.domain.validation import explain


class TrialState(StrEnum):
    """Where a trial stands."""

    QUEUED = "queued"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    STOPPED = "stopped"
    EXPIRED = "expired"
    CANCELLED = "cancelled"


class Source(StrEnum):
    """Where a trial's point came from."""

    INITIAL = "initial"
    MODEL = "model"
    FALLBACK = "fallback"
    USER = "user"
    CONFIRMATION = "confirmation"


PENDING = frozenset({TrialState.QUEUED, TrialState.RUNNING})
REPORTED = frozenset({TrialState.COMPLETED, TrialState.FAILED})
INFORMATIVE = REPORTED | {TrialState.STOPPED}
"""The states that a model learns from."""
HANDED_BACK = frozenset({TrialState.EXPIRED, TrialState.CANCELLED})


def point_key(params: Params) -> str:
    """Return a digest that is equal for equal points: `1` and `1.0` alike, `true` apart."""
    plain = {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in params.items()
    }
    return blake2b(json.dumps(plain, sort_keys=True).encode(), digest_size=16).hexdigest()


def _depth(value: Any) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0


def check_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    """Return the metadata, if it is JSON within the limits on size and depth."""
    try:
        text = json.dumps(metadata, allow_nan=False, ensure_ascii=False)
    except ValueError:
        raise ValueError("JSON has no NaN or infinity; send it as a string or null") from None
    if len(text.encode()) > limits.MAX_METADATA_BYTES:
        raise TooLarge(f"metadata: at most {limits.MAX_METADATA_BYTES} bytes a trial")
    if _depth(metadata) > limits.MAX_NESTING:
        raise TooLarge(f"metadata: nested more than {limits.MAX_NESTING} levels deep")
    return metadata


def _check_outcome(value: Any) -> float | bool:
    if isinstance(value, bool):
        return value
    if is_number(value) and abs(value) <= sys.float_info.max:
        return float(value)
    if is_number(value) or str(value).lower().lstrip("+-") in ("nan", "inf", "infinity"):
        raise ValueError(
            f"{str(value)[:20]} is not a result; report a failure instead: "
            '{"failed": true, "reason": "…"}'
        )
    raise ValueError(
        f"must be a number, or true or false for a binary metric, not {brief(value)}. An error "
        "bar goes in sem, and the side of a bound in censored"
    )


def _check_block(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text.strip()


def _check_batch_size(count: int) -> int:
    if count > limits.MAX_BATCH:
        raise TooLarge(f"count: at most {limits.MAX_BATCH} trials in one batch; ask again for more")
    return count


def _shape(given: object) -> str:
    return "<by metric>" if isinstance(given, dict) else "<single>"


Metadata = Annotated[dict[str, Any], AfterValidator(check_metadata)]
Outcome = Annotated[
    float | bool,
    PlainValidator(_check_outcome),
    PlainSerializer(lambda value: value, return_type=Any),
    WithJsonSchema({"type": ["number", "boolean"]}),
]
Block = Annotated[Label, AfterValidator(_check_block)]
StandardError = Annotated[Number, Field(ge=0)]
Metrics = Annotated[dict[Label, Number], at_most(limits.MAX_REPORTED)]
SemByMetric = Annotated[dict[Label, StandardError], at_most(limits.MAX_REPORTED)]
SideByMetric = Annotated[dict[Label, Side], at_most(limits.MAX_REPORTED)]
StandardErrors = Annotated[
    Annotated[StandardError, Tag("<single>")] | Annotated[SemByMetric, Tag("<by metric>")],
    Discriminator(_shape),
]
Sides = Annotated[
    Annotated[Side, Tag("<single>")] | Annotated[SideByMetric, Tag("<by metric>")],
    Discriminator(_shape),
]
BatchSize = Annotated[
    int, Field(strict=True, ge=1), BeforeValidator(whole), AfterValidator(_check_batch_size)
]
WaitSeconds = Annotated[Number, Field(ge=0, le=limits.MAX_WAIT_SECONDS)]
UnusualScalePolicy = Literal["hold", "refuse", "accept"]
_FIXED: TypeAdapter[Params] = TypeAdapter(GivenParams)


def parse_fixed(text: str | None) -> Params:
    """Parse the values that a query gives as JSON text."""
    try:
        return _FIXED.validate_json(text) if text else {}
    except ValidationError as error:
        if error.errors()[0]["loc"]:
            raise explain(error.errors(), within="fixed") from None
        raise Invalid('fixed: must be a JSON object, such as {"solvent": "THF"}') from None


class Ask(StrictModel):
    """A request for trials. Its options may stand in the query instead."""

    count: BatchSize = 1
    """How many trials. Fewer come back where the budget or the space ends."""
    wait: WaitSeconds | None = None
    """Seconds to wait for a model that has seen the results reported so far. By default the
    server chooses, at most 5."""
    client_id: Label | None = None
    """This client gets its running or expired trials back before any new one."""
    lease_seconds: LeaseSeconds | None = None
    """The trials' lease, in place of the study's."""
    fixed: GivenParams = Field(default={})
    """These values hold for this request alone, and the model chooses the rest for them."""
    same: list[Label] = Field(default=[], max_length=limits.MAX_PARAMETERS)
    """Parameters of which the model chooses one value for the whole batch."""
    max_repeats: PositiveCount | None = None
    """In a noisy study that is no bandit, how often one point may stand in it; 2 by default."""
    block: Block | None = None
    """The day, plate, lot or machine that the trials will be run in."""
    confirmation: Flag = False
    """Hand out only the queued runs of a confirmation."""

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {k: x for k, x in data.items() if x is not None or k not in cls.model_fields}


class Measurement(StrictModel):
    """What a result and a progress report share."""

    value: Outcome | None = None
    """The value of the study's single goal."""
    metrics: Annotated[dict[Label, Outcome], at_most(limits.MAX_REPORTED)] | None = None
    """Values by metric name. Undeclared ones are stored too."""


class Progress(Measurement):
    """An intermediate value of a running trial."""

    step: Count
    """An epoch, an iteration or any other growing count. A repeated step replaces the earlier."""


class Result(Measurement):
    """How a trial ended."""

    sem: StandardErrors | None = None
    """The standard error: a number beside `value`, an object beside `metrics`. 0 means exact.
    Where it is absent, the noise is inferred."""
    censored: Sides | None = None
    """The true value lies on this side of the number, as with a detection limit.
    Shaped like `sem`."""
    block: Block | None = None
    """The day, plate, lot or machine. The model removes each block's offset."""
    failed: Flag = False
    """The point is bad, and the model is to avoid it. For other faults, cancel the trial."""
    reason: Annotated[str, Field(max_length=limits.MAX_REASON_LENGTH)] | None = None
    """Why it failed."""
    stopped: Flag = False
    """The caller cut the trial short: its value informs the model, and is never `best`."""
    partial: Flag = False
    """Some metrics are still to come. A later partial result adds them."""
    step: Count | None = None
    """The step that the trial had reached."""
    metadata: Metadata | None = None
    """Any JSON object; its keys are added to the trial's."""
    params: GivenParams | None = None
    """What was really run, where it differs from the suggestion."""
    unusual_scale: UnusualScalePolicy = "hold"
    """What to do with a percentage among fractions, or the reverse: store it as `unconfirmed`,
    refuse it so that a person can be asked, or take it as it is."""

    @property
    def is_given(self) -> bool:
        """Whether it holds a result, and not only a point or metadata."""
        return self.failed or self.value is not None or self.metrics is not None

    @model_validator(mode="after")
    def _check_failure(self) -> Self:
        if self.failed and self.value is not None:
            raise ValueError("give value or failed, not both")
        if self.stopped and (self.failed or not self.is_given):
            raise ValueError("stopped goes with the last value or metrics, and not with failed")
        if self.partial and (self.failed or self.stopped or not self.is_given):
            raise ValueError("partial goes with some metrics, and not with failed or stopped")
        if self.reason is not None and not self.failed:
            raise ValueError("reason goes with failed: true; other notes go in metadata")
        if not self.is_given and (self.sem not in (None, {}) or self.censored):
            raise ValueError("sem and censored go with value or metrics")
        return self


class NewTrial(Result):
    """With a result it is history; without one it is queued, and suggested first."""

    params: GivenParams
    """The point."""


class NumberedResult(Result):
    """A result for that trial. With only `metadata`, `params` or `block`, it keeps its state."""

    number: Count
    """The trial's."""
    overwrite: Flag = False
    """Correct an earlier result."""
    if_unchanged_since: AwareDatetime | None = None
    """The trial's `updated_at`, as it was read. If it has been changed since, nothing is saved."""


class Results(StrictModel):
    """Results to report, all or none."""

    results: list[NumberedResult] = Field(
        min_length=1, max_length=limits.MAX_RESULTS_PER_REQUEST, fail_fast=True
    )


class TrialPatch(StrictModel):
    """A JSON merge patch of a trial."""

    metadata: Metadata | None = None
    """Merged into the trial's metadata; null removes a key."""
    block: Block | None = None
    """The day, plate, lot or machine; null removes it."""
    excluded: Flag | None = None
    """Hide the result from the model and from `best`, and free its point and its budget."""
    confirmed: Literal[True] | None = None
    """The `unconfirmed` values are right as they stand, and count from now on."""
    if_unchanged_since: AwareDatetime | None = None
    """The trial's `updated_at`, as it was read. If it has been changed since, nothing is saved."""
