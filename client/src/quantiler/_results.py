"""A trial's result, and reading one from what an objective returns."""

import math
import re
import reprlib
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from quantiler._definition import Fields, declared_metrics, reported_goals
from quantiler._errors import InvalidResult
from quantiler._values import NUMBER, is_blank, to_jsonable, to_number, unwrap, without_none

_MAX_REASON_LENGTH = 1_000
_MAX_TRACEBACK_LENGTH = 8_000
_OUTCOMES = {"pass": True, "true": True, "yes": True, "fail": False, "false": False, "no": False}
_WRITTEN = re.compile(
    rf"(?:(?P<sign>[<≤>≥])=?\s*)?(?P<value>{NUMBER})(?:\s*(?:±|\+/?-)\s*(?P<sem>{NUMBER}))?",
    re.IGNORECASE,
)


class Measurement(NamedTuple):
    """One metric's result: a number or a boolean, with its standard error and censoring."""

    value: float
    sem: Any = None
    censored: Any = None


@dataclass
class Result:
    """How a trial ended."""

    metrics: dict[str, Measurement] = field(default_factory=dict)
    failure: str | None = None
    """Why it failed, which may be empty. None if it did not fail."""
    metadata: dict[str, Any] = field(default_factory=dict)
    partial: bool = False
    stopped_at: int | None = None
    block: str | None = None
    params: Fields | None = None
    unusual_scale: str | None = None

    @classmethod
    def of_exception(cls, error: BaseException) -> "Result":
        """Return the failure of a trial that raised this error, with the traceback as metadata."""
        trace = "".join(traceback.format_exception(error))[-_MAX_TRACEBACK_LENGTH:]
        reason = f"{type(error).__name__}: {error}".removesuffix(": ")
        return cls(failure=reason, metadata={"traceback": trace})

    @property
    def failed(self) -> bool:
        """Whether the trial failed."""
        return self.failure is not None

    def body(self) -> dict[str, Any]:
        """Return the result as the HTTP API takes it."""
        body = _with_measurements({}, self.metrics) | without_none(
            metadata=self.metadata or None,
            block=self.block,
            params=self.params,
            unusual_scale=self.unusual_scale,
        )
        if self.failed:
            reason = to_jsonable(self.failure)[:_MAX_REASON_LENGTH]
            return body | without_none(failed=True, reason=reason or None)
        if self.stopped_at is not None:
            body |= {"stopped": True, "step": self.stopped_at}
        return {"metrics": {}} | body | without_none(partial=self.partial or None)


def parse_measurement(text: str) -> Measurement | None:
    """Parse `71`, `71 ± 1.5`, `<0.05`, `≥90`, `pass` or `fail`; return None for other text."""
    if (outcome := _OUTCOMES.get(text.strip().lower())) is not None:
        return Measurement(outcome)
    if not (found := _WRITTEN.fullmatch(text.strip())):
        return None
    side = found["sign"] and ("below" if found["sign"] in "<≤" else "above")
    return Measurement(float(found["value"]), found["sem"] and float(found["sem"]), side)


def read_result(
    returned: Any, definition: Fields, partial: bool = False, sem: Any = None, censored: Any = None
) -> Result:
    """Read a result in any form that `Trial.report` takes.

    NaN or infinity in a declared metric makes it a failure, and any other value there that cannot
    be read raises `InvalidResult`. Undeclared entries that are no finite number become metadata.
    In a partial result, None or NaN is a metric that has not been measured yet.
    """
    declared, given = declared_metrics(definition), by_metric(returned, reported_goals(definition))
    result, not_finite = Result(partial=partial), []
    for name, each in given.items():
        if name not in declared:
            if (value := to_number(each)) is not None and math.isfinite(value):
                result.metrics[name] = Measurement(value)
            else:
                result.metadata[name] = each
        elif not (partial and is_blank(each)):
            found = _read_metric(name, each, declared[name].get("type") == "binary")
            if math.isfinite(found.value):
                result.metrics[name] = found
            else:
                not_finite.append(f"{name} is {found.value}")
    errors = _by_name("sem", sem, given, declared)
    sides = _by_name("censored", censored, given, declared)
    for name, found in result.metrics.items():
        result.metrics[name] = _with_uncertainty(name, found, errors.get(name), sides.get(name))
    result.failure = "; ".join(not_finite) or None
    return result


def expand_shorthands(body: Any) -> Any:
    """Return a result of the HTTP API with its tuples and texts, such as `"<0.05"`, as fields.

    What cannot be read is left for the server to refuse.
    """
    if not isinstance(body, Mapping):
        return body
    if (value := _shorthand(body.get("value"))) is not None:
        return {**body, **without_none(**value._asdict())}
    metrics = body["metrics"].items() if isinstance(body.get("metrics"), Mapping) else ()
    written = {name: found for name, each in metrics if (found := _shorthand(each))}
    return _with_measurements(dict(body), written)


def by_metric(result: Any, goals: Sequence[str]) -> dict[str, Any]:
    """Return a result by metric name. Values without names belong to `goals`, in order."""
    if isinstance(result, Mapping):
        return {str(name): value for name, value in result.items()}
    unwrapped = unwrap(result)
    is_several = isinstance(unwrapped, list | tuple) and not isinstance(result, Measurement)
    values = unwrapped if is_several else [unwrapped]
    # A named tuple or a pandas Series may have the goals in another order.
    labels = list(result.keys() if hasattr(result, "keys") else getattr(result, "_fields", ()))
    if len(labels) == len(values) and not set(labels).isdisjoint(goals):
        return dict(zip(map(str, labels), values, strict=True))
    if len(values) != len(goals) or any(_measurement(each) is None for each in values):
        wanted = "a number" if len(goals) == 1 else f"a number for each of {', '.join(goals)}"
        is_pair = (len(values), len(goals)) == (2, 1)
        hint = f". For a mean and its standard error, give {{{goals[0]!r}: (mean, sem)}}" * is_pair
        raise InvalidResult(
            f"a result is {wanted}, or a dict of metrics, not {_describe(result)}{hint}"
        )
    return dict(zip(goals, values, strict=True))


def _with_measurements(body: dict[str, Any], measured: Mapping[str, Measurement]) -> dict[str, Any]:
    """Return a body of the HTTP API with these added to its `metrics`, `sem` and `censored`."""
    for index, key in enumerate(("metrics", "sem", "censored")):
        if stated := {name: x[index] for name, x in measured.items() if x[index] is not None}:
            if not isinstance(earlier := body.get(key) or {}, Mapping):
                raise InvalidResult(f"{min(stated)} has its own {key}, so {key} must give names")
            body = body | {key: {**earlier, **stated}}
    return body


def _shorthand(given: Any) -> Measurement | None:
    return _measurement(given) if isinstance(given, str | tuple) else None


def _measurement(given: Any) -> Measurement | None:
    if isinstance(given, Measurement):
        return given
    if isinstance(given, str):
        # A bare number in quotes has not been parsed, so it may not be the number that is meant.
        return None if re.fullmatch(NUMBER, given.strip(), re.I) else parse_measurement(given)
    # Only a tuple, since a list or an array of two could hold the scores of two folds.
    mean, sem = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
    return None if (value := to_number(mean)) is None else Measurement(value, sem)


def _read_metric(name: str, given: Any, is_binary: bool) -> Measurement:
    found = _measurement(given)
    if is_binary:
        if found is None or not (found.value in (0, 1) or math.isnan(found.value)):
            raise InvalidResult(
                f"{name} must be pass or fail (True or False), not {_describe(given)}"
            )
        return found if math.isnan(found.value) else found._replace(value=bool(found.value))
    if found is None:
        raise InvalidResult(
            f"{name} must be a number, not {_describe(given)}. An error bar or a bound is "
            "written as '71 ± 1.5' or '<0.05'"
        )
    if isinstance(found.value, bool):
        raise InvalidResult(f"{name} must be a number: pass and fail need a metric of type binary")
    return found


def _by_name(keyword: str, stated: Any, given: Fields, declared: Fields) -> Fields:
    """Return the `sem` or `censored` of a report by metric. A single value is the only metric's."""
    if isinstance(stated, Mapping):
        if unknown := stated.keys() - given.keys():
            raise InvalidResult(f"{keyword} names {min(unknown)!r}, which the result does not have")
        return stated
    names = [name for name in given if name in declared]
    if stated is not None and len(names) != 1:
        raise InvalidResult(f"with several metrics, {keyword} needs the name of each it is for")
    return {} if stated is None else {names[0]: stated}


def _with_uncertainty(name: str, found: Measurement, sem: Any, side: Any) -> Measurement:
    """Return the measurement with the `sem` and the side that were given apart, and check both."""
    for keyword, own, stated in (("sem", found.sem, sem), ("censored", found.censored, side)):
        if stated is not None and own not in (None, stated):
            raise InvalidResult(f"{name} is given with two different values of {keyword}")
    sem, side = found.sem if sem is None else sem, found.censored if side is None else side
    error = to_number(sem)
    if sem is not None and (error is None or not 0 <= error < math.inf):
        raise InvalidResult(f"the sem of {name} must be finite and at least 0, not {sem!r}")
    if side is not None and not (isinstance(side, str) and side in ("below", "above")):
        raise InvalidResult(f"{name} is censored 'below' or 'above', not {side!r}")
    return Measurement(found.value, error, side)


def _describe(value: Any) -> str:
    if value is None:
        return "None (a failure is reported as NaN)"
    if isinstance(value, Measurement):
        return repr(value.value)
    return f"the text {reprlib.repr(value)}" if isinstance(value, str) else reprlib.repr(value)
