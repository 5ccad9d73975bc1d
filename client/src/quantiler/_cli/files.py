"""The commands that read and write files, and the options that say how to read a sheet."""

import json
import logging
import re
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import click

from quantiler._cli import options, output
from quantiler._cli.definitions import as_yaml
from quantiler._cli.options import command, study_command
from quantiler._cli.output import Answer, show, table
from quantiler._cli.parsing import parse_number_or_object
from quantiler._errors import QuantilerError
from quantiler._files import EXPORT_FORMATS, export_format, write_file
from quantiler._studies import infer_definition, load_study, restore_study
from quantiler._study import Study
from quantiler._text import log

_COUNTS = {
    "added": "added",
    "updated": "updated",
    "unchanged": "already there",
    "partial": "still lacking a metric",
    "without_result": "without a result",
    "filtered": "filtered out",
    "skipped": "skipped",
}

Command = TypeVar("Command", bound=Callable[..., Any])
Entry = Callable[[str, dict[str, Any]], tuple[str, Any]]

# The server names an option in backticks. What stands in quotes is the user's own text.
_OPTION = re.compile(r"(?<!\w)'[^']*'|`\??(\w+)(?:=([^`]*))?`")

_file = click.argument("file", type=click.File("rb"))


def _with_flags(text: str) -> str:
    """Return the server's text with each option spelled as the running command's flag."""
    flags = {each.name: each.opts[0] for each in click.get_current_context().command.params}

    def spelled(found: re.Match[str]) -> str:
        name, value = found.groups()
        if name not in flags:
            return found[0]
        return flags[name] + (f" {shlex.quote(value)}" if value and value != "true" else "")

    return _OPTION.sub(spelled, text)


def _mapping_option(
    name: str, metavar: str, entry: Entry, help: str
) -> Callable[[Command], Command]:
    """Make a repeatable option that gathers entries, or whole JSON objects, into JSON text."""

    def gathered(context: object, option: object, given: tuple[str, ...]) -> str | None:
        found: dict[str, Any] = {}
        for each in given:
            if isinstance(whole := parse_number_or_object(each), dict):
                found |= whole
            elif "=" in each:
                key, found[key] = entry(each, found)
            else:
                raise click.BadParameter(f"give {metavar} or a JSON object, not {each!a}")
        return json.dumps(found) if found else None

    return click.option(name, multiple=True, metavar=metavar, callback=gathered, help=help)


def _pair(text: str, found: dict[str, Any]) -> tuple[str, Any]:
    header, _, name = text.rpartition("=")
    return header, name or None


def _alias(text: str, found: dict[str, Any]) -> tuple[str, Any]:
    # At the last sign, for `>=90%=0.9`.
    written, _, meant = text.rpartition("=")
    try:
        return written, json.loads(meant, parse_constant=str)
    except ValueError:
        return written, meant or None


def _filter(text: str, found: dict[str, Any]) -> tuple[str, Any]:
    column, _, value = text.partition("=")
    earlier = found.get(column, [])
    return column, [*earlier, value] if isinstance(earlier, list) else [earlier, value]


def _reading_options(function: Command) -> Command:
    decorators: list[Callable[[Command], Command]] = [
        click.option("--sheet", metavar="SHEET", help="By name, or by number from 1."),
        click.option("--header-row", type=int, metavar="N", help="The row of the names, from 1."),
        _mapping_option("--columns", "HEADER=NAME", _pair, "Rename a column; no NAME drops it."),
        _mapping_option("--values", "TEXT=VALUE", _alias, "Read a cell's text as another value."),
        _mapping_option("--filter", "COLUMN=VALUE", _filter, "Only rows with this value."),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option(
            "--percent", type=click.Choice(["fraction", "points"]), help="62% is 0.62, or 62."
        ),
        click.option("--encoding", metavar="NAME", help="A CSV file's encoding."),
    ]
    for option in reversed(decorators):
        function = option(function)
    return function


@study_command("import")
@_file
@_reading_options
@click.option("--into", type=click.Choice(["trials", "catalogue"]), help="Trials, by default.")
@click.option("--partial", is_flag=True, help="Accept rows that have only some of the metrics.")
@click.option("--on-invalid", type=click.Choice(["refuse", "skip"]), help="Refuse, by default.")
@click.option(
    "--blank", type=click.Choice(["skip", "queue", "fail"]), help="New rows without a result."
)
@click.option("--overwrite", is_flag=True, help="Correct earlier results.")
@click.option(
    "--unusual-scale",
    type=click.Choice(["refuse", "accept"]),
    help="For a result such as 35 among fractions. Refuse, by default.",
)
@click.option("--allow-repeats", is_flag=True, help="Add rows that were imported before.")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
def import_file(study: Study, file: BinaryIO, **query: Any) -> Answer:
    """Add a CSV or xlsx file's rows as trials, or complete the trials that they name.

    --columns, --values and --filter may be repeated, or given a JSON object.
    """
    with _uploading():
        report = study.import_file(file, **query)
    columns = ([each["column"], each["role"], each["name"] or ""] for each in report["columns"])
    lines = list(table(["column", "read as", "name"], columns)) if report["dry_run"] else []
    counts = ", ".join(f"{report[key]} {word}" for key, word in _COUNTS.items() if report.get(key))
    total = f"{'Dry run. ' if report['dry_run'] else ''}Rows: {counts or 'none'}."
    return Answer(report, [*lines, *_problems(report), total])


@study_command()
@_file
@click.option("--parameter", metavar="NAME", help="The categorical, if there are several.")
@click.option("--key", metavar="COLUMN", help="The column that names the choices.")
@click.option("--add-choices", is_flag=True, help="Rows that are no choice yet become choices.")
@click.option("--replace", is_flag=True, help="Forget the descriptors that the study has.")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
@_reading_options
def descriptors(study: Study, file: BinaryIO, **query: Any) -> Answer:
    """Describe a categorical's choices by a file with a row for each."""
    with _uploading():
        report = study.import_descriptors(file, **query)
    new = f", of which {len(report['added'])} are new" if report["added"] else ""
    line = (
        f"{'Dry run. ' if report['dry_run'] else ''}{report['parameter']}: "
        f"{len(report['descriptors'])} descriptors of {len(report['choices'])} choices{new}."
    )
    return Answer(report, [line])


@contextmanager
def _uploading() -> Iterator[None]:
    """Reword warnings and errors to name this command's flags, and list an error's problems."""

    def reword(record: logging.LogRecord) -> bool:
        record.msg, record.args = _with_flags(record.getMessage()), ()
        return True

    log.addFilter(reword)
    try:
        yield
    except QuantilerError as error:
        error.args = (_with_flags(str(error)),)
        as_json = click.get_current_context().params["as_json"]
        Answer(error.problem or None, _problems(error.problem)).print(as_json)
        raise
    finally:
        log.removeFilter(reword)


def _problems(report: dict[str, Any]) -> Iterator[str]:
    if problems := report.get("problems"):
        rows = (
            [each["row"], each["column"] or "", each["value"] or "", _with_flags(each["cause"])]
            for each in problems
        )
        yield from table(["row", "column", "value", "cause"], rows)
        if rest := report["problem_count"] - len(problems):
            yield f"and {rest} more"


def _goal(text: str, found: dict[str, Any]) -> tuple[str, Any]:
    column, _, goal = text.rpartition("=")
    return column, {"goal": goal}


@click.command()
@_file
@click.option("--name", help="The study's name.")
@click.option("--direction", type=click.Choice(["minimize", "maximize"]), help="Which is better.")
@_mapping_option("--metrics", "COLUMN=GOAL", _goal, "A result's column: minimize or maximize.")
@click.option("--parameters", multiple=True, metavar="COLUMN", help="A parameter's column.")
@_mapping_option(
    "--roles", "COLUMN=ROLE", _pair, "Answer a question: parameter, metric or metadata."
)
@_reading_options
@options.as_json
@options.url
def infer(file: BinaryIO, parameters: tuple[str, ...], as_json: bool, **query: Any) -> None:
    """Draft a definition, as YAML, from a CSV or xlsx file.

    Where a column's role is in doubt, a question goes to standard error; --roles answers it.
    """
    with _uploading():
        definition = infer_definition(file, parameters=parameters or None, **query)
    # As bytes, since a definition file is UTF-8 whatever the terminal's encoding.
    click.echo((json.dumps if as_json else as_yaml)(definition).encode())


@click.command()
@options.study
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@click.option(
    "--format", "kind", type=click.Choice(EXPORT_FORMATS), help="By default FILE's, or csv."
)
@click.option("--state", multiple=True, type=options.state, help="Only trials in this state.")
@click.option("--decimal", type=click.Choice([".", ","]), help="With a comma, CSV has semicolons.")
@options.wait
@options.force
@options.url
def export(
    study: str, file: Path | None, kind: str | None, force: bool, url: str | None, **query: Any
) -> None:
    """Write the trials as a sheet, the whole study as JSON, or a report as HTML.

    FILE's ending gives the format. Without FILE, it goes to standard output. With --state running,
    the sheet is a plate to print, or to fill in and import.
    """
    kind = export_format(file, kind) if file else kind or "csv"
    is_terminal = file is None and sys.stdout.isatty()
    if is_terminal and kind in ("xlsx", "html"):
        raise click.UsageError(f"--format {kind} needs a FILE")
    content = load_study(study, url=url).export_bytes(kind, **query)
    if file:
        write_file(file, content, force)
    elif is_terminal:
        show(*content.decode("utf-8-sig").splitlines())
    else:
        click.echo(content, nl=False)


@command()
@_file
@click.option("--name", help="In place of the exported name.")
def restore(file: BinaryIO, name: str | None, url: str | None) -> Answer:
    """Load a JSON export as a new study."""
    with _uploading():
        return output.of_study(restore_study(file, name, url=url).definition)
