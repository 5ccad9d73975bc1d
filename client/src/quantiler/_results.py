"""An objective's outcome, put as the body that the server takes."""

import math
from collections.abc import Mapping
from typing import Any

from quantiler import _definition
from quantiler._values import is_blank, named, number, plain

_REASON_LENGTH = 1_000


def failure(reason: str | None) -> dict[str, Any]:
    return {"failed": True, "reason": reason[:_REASON_LENGTH]} if reason else {"failed": True}


def result(outcome: Any, definition: Mapping[str, Any], partial: bool = False) -> dict[str, Any]:
    """NaN or infinity in a declared metric makes a failure. Other non-numbers become metadata.

    In a partial result, None or NaN is a metric that is not at hand yet.
    """
    declared = _definition.metrics(definition)
    metrics, metadata, faults = {}, {}, []
    for name, given in named(outcome, _definition.reported_goals(definition)).items():
        value = number(given)
        if value is not None and math.isfinite(value):
            metrics[name] = value
        elif name not in declared:
            metadata[name] = plain(given)
        elif not (partial and is_blank(given)):
            faults.append(f"{name} is {plain(given) if value is None else value!r}")
    body: dict[str, Any] = {"partial": True} if partial else {}
    if faults:
        body = failure("; ".join(faults))
    if metrics or not faults:
        body["metrics"] = metrics
    return with_metadata(body, metadata)


def unchecked_result(outcome: float | dict[str, Any], partial: bool) -> dict[str, Any]:
    """As `result`, for when the study's definition is out of reach."""
    if isinstance(outcome, dict):
        return result(outcome, {"metrics": {name: {} for name in outcome}}, partial)
    if not math.isfinite(outcome):
        return failure(f"the result is {outcome}")
    return {"value": outcome, "partial": True} if partial else {"value": outcome}


def stopped_at(body: dict[str, Any], step: int | None) -> dict[str, Any]:
    return body if step is None or "failed" in body else body | {"stopped": True, "step": step}


def with_metadata(body: dict[str, Any], metadata: Mapping[str, Any] | None) -> dict[str, Any]:
    return {**body, "metadata": {**body.get("metadata", {}), **metadata}} if metadata else body
