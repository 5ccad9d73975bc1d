"""Opening the study that a definition file describes, and keeping the two in step."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from quantiler._cli import output
from quantiler._cli.definitions import SUFFIXES, parameters_of, without_backfills
from quantiler._cli.output import note
from quantiler._connection import Connection
from quantiler._definition import DEFINITION_FIELDS
from quantiler._errors import Conflict, Invalid, NotFound
from quantiler._studies import create, load, log_joining
from quantiler._study import Study
from quantiler._text import printable
from quantiler._values import canonical

Fields = dict[str, Any]

_MAX_LINES = 20
_MAX_ATTEMPTS = 3


def open_name(server: Connection, name: str) -> Study:
    """Open a study by a word that may have been meant as a file's name."""
    try:
        return load(server, name)
    except NotFound as error:
        if Path(name).suffix.lower() in SUFFIXES:
            raise NotFound(f"{error} Nor is there such a file.") from None
        raise


def open_file(
    server: Connection, definition: Fields, update: bool, yes: bool, if_exists: str
) -> Study:
    """Create the study of a file's definition, or join it; with `update`, even if they differ."""
    if update and if_exists != "join":
        raise click.UsageError(f"give either --update, or --if-exists {if_exists}")
    name, study = definition["name"], None
    with suppress(NotFound):
        study = load(server, name) if update and isinstance(name, str) else None
    if study:
        replace_definition(study, definition, yes)
        log_joining(study, "give another --name")
        return study
    try:
        return create(server, definition := without_backfills(definition), if_exists)
    except Conflict as error:
        if not (paths := error.problem.get("fields")):
            raise
    lines = _differences(load(server, name).definition, definition, paths) or paths
    raise Invalid(
        _listing(f"The study {name} exists, and the file differs from it:", lines)
        + "\n--update applies these changes to it, and --if-exists new starts another study."
    )


def apply(study: Study, patch: Fields, dry_run: bool = False, **condition: Any) -> Fields:
    """Update the study by a merge patch, say what changed, and return the server's answer."""
    before = study.definition
    answer = _update(study, patch, dry_run=dry_run, **condition)
    for warning in answer["warnings"] if dry_run else ():
        note(warning)
    for line in _shortened(_differences(before, answer, answer["changed"])):
        note(f"{'Would change' if dry_run else 'Changed'} {line}")
    return answer


def replace_definition(study: Study, wanted: Fields, yes: bool, dry_run: bool = False) -> Fields:
    """Give the study a whole definition, as `apply` does. What that removes needs consent."""
    attempts_left = _MAX_ATTEMPTS
    while True:
        before = study.definition
        # With the revision, nothing that is added meanwhile is removed unseen.
        patch, condition = _patch_to(before, wanted), {"if_revision": before["revision"]}
        try:
            if not (yes or dry_run):
                after = _update(study, patch, dry_run=True, **condition)
                _ask_before_removing(before, after, wanted)
            return apply(study, patch, dry_run, **condition)
        except Conflict as error:
            # The tasks of a job array all update at once.
            attempts_left -= 1
            if "revision" not in error.problem or not attempts_left:
                raise
            study.details()


def _update(study: Study, patch: Fields, **options: Any) -> Fields:
    if reserved := patch.keys() & {"dry_run", "if_revision"}:
        raise click.UsageError(f"{min(reserved)} is not a field of a study")
    return study.update(**patch, **options)


def _patch_to(current: Mapping[str, Any], definition: Fields) -> Fields:
    """Return the merge patch that gives the study this definition, under its own name."""
    # A field that is left out means its default. The description, tags and `shared` stay.
    wanted: Fields = {name: None for name in DEFINITION_FIELDS if _is_set(current.get(name))}
    wanted |= {name: value for name, value in definition.items() if name != "name"}
    patch = _merge_patch({name: current.get(name) for name in wanted}, wanted)
    # Descriptors that were uploaded apart are not the file's to remove.
    for name, change in parameters_of(patch).items():
        if "descriptors" not in wanted["parameters"][name]:
            change.pop("descriptors", None)
    return patch


def _merge_patch(old: Fields, new: Fields) -> Fields:
    """Return the JSON merge patch (RFC 7396) that turns one into the other."""
    patch: Fields = dict.fromkeys(name for name in old if name not in new)
    for name, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(name), dict):
            if within := _merge_patch(old[name], value):
                patch[name] = within
        elif name not in old or canonical(old[name]) != canonical(value):
            patch[name] = value
    return patch


def _ask_before_removing(before: Mapping[str, Any], after: Fields, definition: Fields) -> None:
    fields = [*DEFINITION_FIELDS, "tags"]
    if definition.get("metrics") or definition.get("direction"):
        fields.remove("direction")  # It is a shorthand for `metrics`.
    old, new = ({name: each.get(name) for name in fields} for each in (before, after))
    removals = list(_removals("", old, new, definition))
    if after["cancelled"]:
        removals.append(f"the queued trials {_brief(after['cancelled'])}, which no longer fit")
    if not removals:
        return
    heading = f"The study {before['name']} has what the file lacks. Updating removes:"
    if not output.is_interactive():
        remedy = "Nothing was changed. Add these to the file, or pass --yes."
        raise Conflict(f"{_listing(heading, removals)}\n{remedy}")
    note(_listing(heading, removals))
    click.confirm("Remove them?", abort=True, err=True)


def _removals(path: str, old: Any, new: Any, stated: Any) -> Iterator[str]:
    """Yield the settings and list entries that `new` loses, unless the file sets them anew."""
    if isinstance(old, list):
        kept = set(map(canonical, new or ()))
        yield from (f"{path}: {_brief(each)}" for each in old if canonical(each) not in kept)
    elif isinstance(old, dict) and isinstance(new, dict):
        # A text such as `strategy: random` is short for a mapping with that name.
        stated = stated if isinstance(stated, dict) else {"name": stated}
        for key, value in old.items():
            inner, now = f"{path}.{key}".lstrip("."), new.get(key)
            if key == "descriptors" and value and now:  # Their rows follow the choices.
                yield from _removals(inner, list(value), list(now), None)
            elif isinstance(value, list) or (key in stated and now is not None):
                yield from _removals(inner, value, now, stated.get(key))
            elif key not in stated and _is_set(value) and canonical(value) != canonical(now):
                yield f"{inner}: {_brief(value)}"


def _is_set(value: Any) -> bool:
    return value is not None and value is not False and value != []


def _differences(old: Any, new: Any, paths: Sequence[str], path: str = "") -> list[str]:
    """Return a line for each value under these dotted paths that is not the same in both."""
    if isinstance(old, dict) and isinstance(new, dict):
        pairs = ((old.get(key), new.get(key), f"{path}{key}.") for key in old | new)
        return [line for one, other, at in pairs for line in _differences(one, other, paths, at)]
    is_listed = any(path.startswith(f"{each}.") or each.startswith(path) for each in paths)
    if not is_listed or canonical(old) == canonical(new):
        return []
    return [f"{path[:-1]}: from {_brief(old)} to {_brief(new)}"]


def _listing(heading: str, lines: list[str]) -> str:
    return "\n  ".join([printable(heading), *_shortened(lines)])


def _shortened(lines: list[str]) -> list[str]:
    rest = [f"and {len(lines) - _MAX_LINES} more"] if len(lines) > _MAX_LINES else []
    return [*map(printable, lines[:_MAX_LINES]), *rest]


def _brief(value: Any) -> str:
    text = "nothing" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else f"{text[:200]}..."
