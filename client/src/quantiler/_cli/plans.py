"""Opening the study that a definition file describes, and keeping the two in step."""

from pathlib import Path
from typing import Any

from quantiler import _server
from quantiler._cli.changes import differences, merge_patch
from quantiler._cli.definitions import read_definition
from quantiler._cli.output import note
from quantiler._connection import Connection
from quantiler._errors import Conflict, Invalid, NotFound
from quantiler._study import Study
from quantiler._text import printable
from quantiler._values import plain, without_none

Fields = dict[str, Any]

_SUFFIXES = (".json", ".yaml", ".yml")
# A file that leaves one of these out means its default. A description and tags stay.
_PLAN = (
    *("parameters", "direction", "metrics", "constraints", "strategy", "seed", "noisy"),
    *("max_trials", "lease_seconds", "early_stopping", "learn_from", "catalogue"),
    *("cost", "max_cost"),
)


def is_file(word: str) -> bool:
    """A study's name may end as a file's does, but holds no slash."""
    file = Path(word)
    return file.name != word or (file.suffix.lower() in _SUFFIXES and file.is_file())


def load(connection: Connection, name: str) -> Study:
    try:
        return _server.load(connection, name)
    except NotFound as error:
        if Path(name).suffix.lower() in _SUFFIXES:
            raise NotFound(f"{error} Nor is there such a file.") from None
        raise


def open_file(connection: Connection, file: Path, name: str | None, update: bool) -> Study:
    """Create the study, or join it; with `update`, even if the file has changed."""
    definition = read(connection, file) | without_none(name=name)
    if update and isinstance(definition["name"], str):
        try:
            study = _server.load(connection, definition["name"])
        except NotFound:
            pass
        else:
            apply(study, patch_to(study, definition))
            return study
    try:
        return _server.create(connection, _without_backfills(definition))
    except Conflict as error:
        raise _explained(error, connection, file, definition) from None


def read(connection: Connection, file: Path) -> Fields:
    """`descriptors` may name a file beside the definition, alone or with its reading options."""
    definition: Fields = read_definition(file)
    for parameter in _parameters(definition).values():
        given = parameter.get("descriptors")
        options = {"file": given} if isinstance(given, str) else given
        if isinstance(options, dict) and isinstance(options.get("file"), str):
            options = {"choices": parameter.get("choices"), **options}
            table = file.parent / options.pop("file")
            parameter.update(_server.described(connection, table, options))
    return plain(definition)


def patch_to(study: Study, definition: Fields) -> Fields:
    """The merge patch that gives the study this definition, under its own name."""
    current = study._fields
    wanted: Fields = {name: None for name in _PLAN if current.get(name) not in (None, [], False)}
    wanted |= {name: value for name, value in definition.items() if name != "name"}
    patch = merge_patch({name: current.get(name) for name in wanted}, wanted)
    # Descriptors that were uploaded apart are not the file's to remove.
    for name, change in _parameters(patch).items():
        if "descriptors" not in wanted["parameters"][name]:
            change.pop("descriptors", None)
    return patch


def apply(study: Study, patch: Fields) -> bool:
    """Says what changed, and returns whether anything did."""
    before = study._fields
    study.update(**patch)
    lines = differences(before, study._fields, [(name,) for name in patch])
    for line in lines:
        note(f"Changed {line}")
    return bool(lines)


def _parameters(definition: Fields) -> dict[str, Fields]:
    """Those that have a parameter's shape. The server says what is wrong with others."""
    given = definition.get("parameters")
    listed = given.items() if isinstance(given, dict) else ()
    return {name: each for name, each in listed if isinstance(each, dict)}


def _without_backfills(definition: Fields) -> Fields:
    """A `backfill` is for the update that adds its parameter, and may stay in the file."""
    copy: Fields = plain(definition)
    for parameter in _parameters(copy).values():
        parameter.pop("backfill", None)
    return copy


def _explained(
    error: Conflict, connection: Connection, file: Path, definition: Fields
) -> Exception:
    if not (fields := error.problem.get("fields")):
        return error
    current = _server.load(connection, definition["name"])._fields
    paths = [tuple(field.split(".", 1)) for field in fields]
    lines = differences(current, _without_backfills(definition), paths) or fields
    heading = printable(f"The study {definition['name']} exists, and {file} differs from it:")
    remedy = "--update applies these changes to it, and --name starts another study."
    return Invalid("\n".join([heading, *(f"  {line}" for line in lines), remedy]))
