"""How two definitions differ in meaning: spelled-out defaults and the order of keys do not."""

import json

from app.studies.definitions import CompiledDefinition


def differences(one: CompiledDefinition, other: CompiledDefinition) -> list[str]:
    if one.digest == other.digest:
        return []
    first, second = _meaning(one), _meaning(other)
    return [field for field in first | second if first.get(field) != second.get(field)]


def _meaning(compiled: CompiledDefinition) -> dict[str, object]:
    definition = compiled.definition
    fields = definition.model_dump(exclude={"parameters", "direction", "metrics"})
    fields["strategy"] = compiled.searcher.strategy.model_dump()
    fields["noisy"] = compiled.noisy
    outcomes = {name: metric.model_dump() for name, metric in definition.outcomes.items()}
    value = definition.outcomes.get("value")
    if len(outcomes) == 1 and value and not value.is_limited and value.target is None:
        fields["direction"] = value.goal
    else:
        fields["metrics"] = outcomes
    meaning: dict[str, object] = {name: _as_json(value) for name, value in fields.items()}
    for name, each in definition.parameters.items():
        plain = _as_json(each.model_dump(exclude={"descriptors"}))
        meaning[f"parameters.{name}"] = plain, each.has_guess, getattr(each, "descriptors", None)
    return meaning


def _as_json(value: object) -> str:
    """In which `true` is not `1`; read back, so that `1.0` is."""
    return json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)
