"""A merge patch of a definition: what may change, and what a change carries with it."""

from typing import Any

from app.domain.base import JsonScalar, Params, check_scalar
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, brief
from app.domain.merge_patch import merge_patch
from app.domain.parameters import CategoricalParameter
from app.domain.validation import parse
from app.domain.values import read_allowed, read_value

Patch = dict[str, Any]

_START_AFRESH = "Create another study, with this one in its learn_from."


def patched(old: StudyDefinition, document: Patch, patch: Patch) -> tuple[StudyDefinition, Params]:
    """The new definition, and the `backfill` of each parameter that has one.

    `document` is the old one as its author wrote it.
    """
    given = patch.get("parameters")
    entries = (
        {k: v for k, v in given.items() if isinstance(v, dict)} if isinstance(given, dict) else {}
    )
    merged = merge_patch(_ready_for(old, document, patch), patch)
    for name, entry in entries.items():
        parameter = merged["parameters"][name]
        parameter.pop("backfill", None)
        if isinstance(before := old.parameters.get(name), CategoricalParameter):
            _align_descriptors(name, before, entry, parameter)
        if "guess" not in entry:
            parameter.pop("guess", None)
    new = parse(StudyDefinition, merged)
    _check_what_stays(old, new)
    if kept := _guesses_that_stand(old, new, entries):
        for name in kept:
            merged["parameters"][name]["guess"] = old.parameters[name].guess
        new = parse(StudyDefinition, merged)
    backfills = {name: entry["backfill"] for name, entry in entries.items() if "backfill" in entry}
    return new, {name: _backfill(new, name, value) for name, value in backfills.items()}


def _ready_for(old: StudyDefinition, document: Patch, patch: Patch) -> Patch:
    document = dict(document)
    strategy, current = patch.get("strategy"), old.strategy.name
    if isinstance(strategy, dict) and strategy.get("name", current) != current:
        document.pop("strategy", None)  # the old strategy's options mean nothing to the new
    if patch.get("metrics") and old.direction:
        document["metrics"] = {"value": {"goal": document.pop("direction")}}
    return document


def _align_descriptors(
    name: str, before: CategoricalParameter, entry: Patch, merged: Patch
) -> None:
    """Choices that stay keep their descriptors. A column may give those of the new ones alone."""
    choices, columns = merged.get("choices"), merged.get("descriptors")
    if not ("choices" in entry and isinstance(choices, list) and isinstance(columns, dict)):
        return
    if any(isinstance(choice, list | dict) for choice in choices):
        return  # validation says so
    places = [before.position(choice) for choice in choices]
    added = [choice for choice, place in zip(choices, places, strict=True) if place is None]
    given = entry.get("descriptors") or {}
    aligned, lacking = dict(columns), []
    for column, values in (before.descriptors or {}).items():
        own = given.get(column, [])
        if column in columns and isinstance(own, list) and len(own) == len(added):
            new = iter(own)
            aligned[column] = [next(new) if place is None else values[place] for place in places]
        elif column not in given:
            lacking.append(column)
    if lacking:
        raise Invalid(
            f"parameters.{name}.descriptors: the new choices {brief(added, 200)} lack "
            f"{brief(lacking, 200)}. Give each column for all choices or for the new ones alone, "
            "with null where a value is unknown."
        )
    merged["descriptors"] = aligned


def _guesses_that_stand(old: StudyDefinition, new: StudyDefinition, entries: Patch) -> list[str]:
    """A guess that the patch does not mention lapses when the new plan has no place for it."""

    def stands(name: str, guess: JsonScalar) -> bool:
        try:
            read_allowed(new.parameters[name], guess)
        except ValueError:
            return False
        return not new.parameters[name].context

    unmentioned = (name for name, entry in entries.items() if "guess" not in entry)
    return [name for name in unmentioned if name in old.guesses and stands(name, old.guesses[name])]


def _backfill(definition: StudyDefinition, name: str, value: Any) -> JsonScalar:
    try:
        return read_value(definition.parameters[name], check_scalar(value))[0]
    except ValueError as error:
        raise Invalid(f"parameters.{name}.backfill: {error}") from None


def _check_what_stays(old: StudyDefinition, new: StudyDefinition) -> None:
    for field in ("name", "seed", *(["direction"] if new.direction else [])):
        if getattr(old, field) != getattr(new, field):
            raise Invalid(f"{field}: cannot change. {_START_AFRESH}")
    for name, parameter in old.parameters.items():
        if name not in new.parameters:
            raise Invalid(f"parameters.{name}: cannot be removed; narrow it to one value instead")
        if new.parameters[name].type != parameter.type:
            raise Invalid(f"parameters.{name}.type: cannot change from {parameter.type}")
    for name, metric in old.outcomes.items():
        if name not in new.outcomes:
            raise Invalid(f"metrics.{name}: cannot be removed; drop its min and max instead")
        if new.outcomes[name].goal != metric.goal:
            raise Invalid(f"metrics.{name}.goal: cannot change. {_START_AFRESH}")
        if (name in new.formulas) != (name in old.formulas):
            raise Invalid(f"metrics.{name}.formula: cannot be added or removed; add a new metric")
