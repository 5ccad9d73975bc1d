"""The options that say how a sheet is to be read, and the server's advice about them."""

import json
import re
import shlex
from collections.abc import Callable
from typing import Any, TypeVar

import click

from quantiler._cli.printed import outcome_in

Command = TypeVar("Command", bound=Callable[..., Any])
Entry = Callable[[str, dict[str, Any]], tuple[str, Any]]

# The server names an option in backticks. What stands in quotes is the user's own text.
_OPTION = re.compile(r"(?<!\w)'[^']*'|`\??(\w+)(?:=([^`]*))?`")


def with_flags(text: str) -> str:
    """The server's text, with each option as the running command spells it."""
    flags = {each.name: each.opts[0] for each in click.get_current_context().command.params}

    def spelled(found: re.Match[str]) -> str:
        name, value = found.groups()
        if name not in flags:
            return found[0]
        return flags[name] + (f" {shlex.quote(value)}" if value and value != "true" else "")

    return _OPTION.sub(spelled, text)


def mapping_option(
    name: str, metavar: str, entry: Entry, help: str
) -> Callable[[Command], Command]:
    """Repeatable; each use is one entry, or a JSON object of any number. Gives JSON text."""

    def gathered(context: object, option: object, given: tuple[str, ...]) -> str | None:
        found: dict[str, Any] = {}
        for each in given:
            if isinstance(whole := outcome_in(each), dict):
                found |= whole
            elif "=" in each:
                key, found[key] = entry(each, found)
            else:
                raise click.BadParameter(f"give {metavar} or a JSON object, not {each!a}")
        return json.dumps(found) if found else None

    return click.option(name, multiple=True, metavar=metavar, callback=gathered, help=help)


def _rename(text: str, found: dict[str, Any]) -> tuple[str, Any]:
    header, _, name = text.rpartition("=")
    return header, name or None


def _alias(text: str, found: dict[str, Any]) -> tuple[str, Any]:
    # At the last sign, for `>=90%=0.9`.
    written, _, meant = text.rpartition("=")
    try:
        return written, json.loads(meant, parse_constant=str)
    except ValueError:
        return written, meant or None


def _wanted(text: str, found: dict[str, Any]) -> tuple[str, Any]:
    column, _, value = text.partition("=")
    earlier = found.get(column, [])
    return column, [*earlier, value] if isinstance(earlier, list) else [earlier, value]


def reading_options(command: Command) -> Command:
    options: list[Callable[[Command], Command]] = [
        click.option("--sheet", metavar="SHEET", help="By name, or by number from 1."),
        click.option("--header-row", type=int, metavar="N", help="The row of the names, from 1."),
        mapping_option("--columns", "HEADER=NAME", _rename, "Rename a column; no NAME drops it."),
        mapping_option("--values", "TEXT=VALUE", _alias, "Read a cell's text as another value."),
        mapping_option("--filter", "COLUMN=VALUE", _wanted, "Only rows with this value."),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option(
            "--percent", type=click.Choice(["fraction", "points"]), help="62% is 0.62, or 62."
        ),
        click.option("--encoding", metavar="NAME", help="A CSV file's encoding."),
    ]
    for option in reversed(options):
        command = option(command)
    return command
