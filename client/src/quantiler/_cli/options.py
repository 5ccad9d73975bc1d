"""Options and arguments that several commands share."""

import json
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from quantiler import _definition
from quantiler._cli.printed import outcome_in
from quantiler._connection import Connection
from quantiler._text import printable

existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)
seconds = click.FloatRange(min=0, min_open=True)
state = click.Choice(
    ["queued", "running", "completed", "failed", "stopped", "expired", "cancelled"]
)

server = click.option(
    "--url",
    "connection",
    metavar="URL",
    callback=lambda context, option, url: Connection(url),
    help="The server, in place of QUANTILER_URL.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
client_id = click.option(
    "--client-id", metavar="ID", help="A restarted job with the same ID gets its trial back."
)
wait = click.option(
    "--wait", type=click.FloatRange(min=0), metavar="SECONDS", help="For a fresh model."
)
fixed = click.option(
    "--fixed", multiple=True, metavar="NAME=VALUE", help="Hold a parameter at this value."
)
limit = click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the first N.")
name = click.option("--name", help="In place of the name in the file, or of the file.")
update = click.option("--update", is_flag=True, help="Apply a changed file to the existing study.")
study = click.argument("study")
number = click.argument("number", type=click.IntRange(min=0))
points = click.argument("points", nargs=-1, required=True, metavar="NAME=VALUE...")


def assignments(given: Iterable[str], option: str) -> list[tuple[str, str]]:
    """NAME=VALUE, split at the first `=`, since values such as SMILES hold more."""
    found = []
    for each in given:
        name, equals, value = each.partition("=")
        if not name or not equals:
            raise click.UsageError(printable(f"{option} takes NAME=VALUE, not {each!r}"))
        found.append((name, value))
    return found


def value_in(text: str) -> Any:
    """A number or other JSON, or else the text itself."""
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text if (number := outcome_in(text)) is None else number


def params(given: Iterable[str], option: str, definition: Mapping[str, Any]) -> dict[str, Any]:
    """NAME=VALUE or a JSON object. A choice that is text stays text, even if it is all digits."""
    parameters = definition["parameters"]
    found: dict[str, Any] = {}
    for word in given:
        if isinstance(whole := outcome_in(word), dict):
            found |= whole
            continue
        # A name may hold the sign too.
        known = [
            (name, word[len(name) + 1 :]) for name in parameters if word.startswith(f"{name}=")
        ]
        name, text = (sorted(known) or assignments([word], option))[-1]
        is_listed = text in (_definition.options(parameters.get(name, {})) or ())
        found[name] = text if is_listed else value_in(text)
    return found


def points_in(words: tuple[str, ...], definition: Mapping[str, Any]) -> list[dict[str, Any]]:
    """One point as NAME=VALUE words, or any number as JSON, which `-` reads from standard input."""
    if words == ("-",) or words[0].lstrip().startswith(("{", "[{")):
        return objects_in(words)
    return [params(words, "a point", definition)]


def objects_in(words: Iterable[str]) -> list[dict[str, Any]]:
    """Each word is a JSON object or a list of them, or `-` for one on standard input."""
    found = []
    for word in words:
        try:
            given = json.loads(sys.stdin.buffer.read() if word == "-" else word)
        except (ValueError, RecursionError) as error:
            raise click.UsageError(f"{word[:60]!a} is not JSON: {error}") from None
        found += given if isinstance(given, list) else [given]
    if not all(isinstance(each, dict) for each in found):
        raise click.UsageError("give JSON objects, or a list of them")
    return found
