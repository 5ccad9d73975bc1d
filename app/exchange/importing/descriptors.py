"""Descriptors from a file, for a study that is being drafted or one that exists."""

from typing import Any

from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, brief, nearest_hint
from app.domain.parameters import CategoricalParameter
from app.domain.patching import patched
from app.domain.validation import parse
from app.exchange.importing.descriptor_sheet import DescriptorSheet
from app.exchange.options import DescriptorOptions, DescriptorUpdateOptions
from app.exchange.reports import DescriptorTable, DescriptorUpdate
from app.studies import update
from app.studies.context import StudyRef
from app.studies.definitions import compile_definition
from app.studies.transactions import reading


def read_descriptors(data: bytes, options: DescriptorOptions) -> DescriptorTable:
    if options.choices:
        parse(CategoricalParameter, {"type": "categorical", "choices": options.choices})
    sheet = DescriptorSheet(data, options, options.choices or ())
    return DescriptorTable(**sheet.fields(options.choices or sheet.unlisted, {}))


def update_descriptors(
    ref: StudyRef, data: bytes, options: DescriptorUpdateOptions
) -> DescriptorUpdate:
    with reading(ref) as study:
        compiled = study.compiled
    name, parameter = _categorical(compiled.definition, options.parameter)
    sheet = DescriptorSheet(data, options, parameter.choices)
    added, had = sheet.unlisted if options.add_choices else [], parameter.descriptors or {}
    fields = sheet.fields([*parameter.choices, *added], {} if options.replace else had)
    entry: dict[str, Any] = {
        "choices": fields["choices"],
        "descriptors": dict.fromkeys(had) | fields["descriptors"],
    }
    patch = {"parameters": {name: entry}}
    if options.dry_run:
        compile_definition(patched(compiled.definition, compiled.document, patch)[0])
    else:
        update.amend(ref, patch, based_on=compiled.digest)
    return DescriptorUpdate(**fields, parameter=name, added=added, dry_run=options.dry_run)


def _categorical(definition: StudyDefinition, name: str | None) -> tuple[str, CategoricalParameter]:
    parameters = definition.parameters.items()
    found = {known: each for known, each in parameters if isinstance(each, CategoricalParameter)}
    if not found:
        raise Invalid("Only a categorical parameter has descriptors, and this study has none")
    if name is None and len(found) > 1:
        raise Invalid(f"Say in `parameter` which of {brief(list(found), 300)} the file describes")
    name = name or next(iter(found))
    if name not in found:
        hint = nearest_hint(name, found)
        raise Invalid(f"`parameter`: {brief(name)} is no categorical parameter. {hint}")
    return name, found[name]
