"""Definition files, in JSON or in YAML 1.2."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import ScalarNode

from quantiler._cli.parsing import parse_number_or_object
from quantiler._connection import Connection
from quantiler._errors import Invalid
from quantiler._parameters import definition_body
from quantiler._text import printable
from quantiler._values import to_jsonable

SUFFIXES = (".json", ".yaml", ".yml")


def is_file(word: str) -> bool:
    """Return whether the word names a file. A study's name may end in .yaml, but has no slash."""
    file = Path(word)
    return file.name != word or (file.suffix.lower() in SUFFIXES and file.is_file())


def read(server: Connection, file: Path, name: str | None = None) -> dict[str, Any]:
    """Read a definition file, and any file beside it that a parameter's `descriptors` name."""
    definition = read_definition(file, name)
    for parameter in parameters_of(definition).values():
        given = parameter.get("descriptors")
        options = {"file": given} if isinstance(given, str) else given
        if isinstance(options, dict) and isinstance(options.get("file"), str):
            options = {"choices": parameter.get("choices"), **options}
            table = server.upload("/descriptors", file.parent / options.pop("file"), options)
            parameter |= {key: table[key] for key in ("choices", "descriptors")}
            parameter["type"] = "categorical"
    _complete_baseline(definition)
    return definition_body(definition)


def _complete_baseline(definition: dict[str, Any]) -> None:
    """Give the baseline each `backfill` that it lacks, as the update that adds a parameter does."""
    if isinstance(baseline := definition.get("baseline"), dict):
        for name, parameter in parameters_of(definition).items():
            if "backfill" in parameter:
                baseline.setdefault(name, parameter["backfill"])


def without_backfills(definition: dict[str, Any]) -> dict[str, Any]:
    """Return a copy without each `backfill`, which is only for the update that adds a parameter."""
    copy: dict[str, Any] = to_jsonable(definition)
    for parameter in parameters_of(copy).values():
        parameter.pop("backfill", None)
    return copy


def parameters_of(definition: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Return the parameters that are mappings. The server says what is wrong with others."""
    given = definition.get("parameters")
    listed = given.items() if isinstance(given, dict) else ()
    return {name: each for name, each in listed if isinstance(each, dict)}


def _without_duplicates(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    found: dict[Any, Any] = {}
    for name, value in pairs:
        if name in found:
            raise ValueError(f"{name!r} is given twice")
        found[name] = value
    return found


class _JsonTypes(SafeConstructor):
    """A choice such as `2024-01-01`, `3_1` or `0x10` must reach a command as it was written."""

    def construct_decimal_or_text(self, node: ScalarNode) -> Any:
        number = parse_number_or_object(node.value)
        if number is None:
            return node.value
        return int(node.value) if node.tag == "tag:yaml.org,2002:int" else number


for _tag in ("int", "float", "timestamp", "value"):
    _JsonTypes.add_constructor(f"tag:yaml.org,2002:{_tag}", _JsonTypes.construct_decimal_or_text)


def from_yaml(content: bytes | str) -> Any:
    """Parse YAML into JSON's types, or raise `ValueError`."""
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = _JsonTypes
    try:
        found = reader.load(content)
        json.dumps(found, default=str)  # An alias may have made it hold itself.
    except DuplicateKeyError as error:
        # Its own text goes on to say how a program can switch the check off.
        raise ValueError(f"{error.problem}, in line {error.problem_mark.line + 1}") from None
    except (YAMLError, TypeError, RecursionError) as error:
        raise ValueError(error) from None
    return found


def read_definition(file: Path, name: str | None = None) -> dict[str, Any]:
    """Read a definition. Its name is the given one, its own, or else the file's."""
    try:
        content = file.read_bytes()
        if file.suffix.lower() == ".json":
            definition = json.loads(content, object_pairs_hook=_without_duplicates)
        else:
            definition = from_yaml(content)
    except (OSError, ValueError, RecursionError) as error:
        raise Invalid(f"{file}: {error}") from None
    if not isinstance(definition, dict):
        raise Invalid(f"{file}: a definition is a mapping, with `parameters` and `direction`")
    return definition | {"name": name or definition.get("name") or _name_from(file)}


def _name_from(file: Path) -> str:
    name = re.sub(r"[^A-Za-z0-9._-]+", "-", file.stem)
    # Two files that differ only in letters that a name cannot hold would share one study.
    if any(each.isalnum() and not each.isascii() for each in file.stem):
        raise Invalid(
            f"{file}: a study's name holds only ASCII letters, so this file cannot lend its own. "
            f'Add a `name` to it. If it has made a study before, that is called "{name}".'
        )
    return name


def as_yaml(definition: dict[str, Any]) -> str:
    """Write YAML with a line for each parameter, in JSON's spelling, which all versions share."""
    lines = []
    for field, value in definition.items():
        if isinstance(value, dict) and value:
            lines.append(f"{field}:")
            lines += [f"  {_flow(name)}: {_flow(each)}" for name, each in value.items()]
        else:
            lines.append(f"{field}: {_flow(value)}")
    return "\n".join(lines)


def _flow(value: Any) -> str:
    return printable(json.dumps(value, ensure_ascii=False))
