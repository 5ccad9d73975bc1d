"""Files in and out: import, infer, export and restore."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import click

from quantiler import _server
from quantiler._cli import options
from quantiler._cli.definitions import as_yaml
from quantiler._cli.output import show, show_json, show_study, show_table
from quantiler._cli.reading import mapping_option, reading_options, with_flags
from quantiler._connection import Connection
from quantiler._errors import QuantilerError
from quantiler._files import FORMATS, format_of, write_whole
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

_file = click.argument("file", type=click.File("rb"))


@click.command("import")
@options.study
@_file
@reading_options
@click.option("--into", type=click.Choice(["trials", "catalogue"]), help="Trials, by default.")
@click.option("--partial", is_flag=True, help="Accept rows that have only some of the metrics.")
@click.option("--on-invalid", type=click.Choice(["refuse", "skip"]), help="Refuse, by default.")
@click.option(
    "--blank", type=click.Choice(["skip", "queue", "fail"]), help="New rows without a result."
)
@click.option("--overwrite", is_flag=True, help="Correct earlier results.")
@click.option("--allow-repeats", is_flag=True, help="Add rows that were imported before.")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
@options.as_json
@options.server
def import_file(
    study: str, file: BinaryIO, as_json: bool, connection: Connection, **query: Any
) -> None:
    """Add a CSV or xlsx file's rows as trials, or complete the trials that they name.

    --columns, --values and --filter may be repeated, or given a JSON object.
    """
    with _uploading(as_json):
        report = _server.load(connection, study).import_file(file, **query)
    if as_json:
        show_json(report)
        return
    if report["dry_run"]:
        columns = ([each["column"], each["role"], each["name"] or ""] for each in report["columns"])
        show_table(["column", "read as", "name"], columns)
    _show_problems(report)
    counts = ", ".join(
        f"{report[name]} {word}" for name, word in _COUNTS.items() if report.get(name)
    )
    show(f"{'Dry run. ' if report['dry_run'] else ''}Rows: {counts or 'none'}.")


@click.command()
@options.study
@_file
@click.option("--parameter", metavar="NAME", help="The categorical, if there are several.")
@click.option("--key", metavar="COLUMN", help="The column that names the choices.")
@click.option("--add-choices", is_flag=True, help="Rows that are no choice yet become choices.")
@click.option("--replace", is_flag=True, help="Forget the descriptors that the study has.")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
@reading_options
@options.as_json
@options.server
def descriptors(
    study: str, file: BinaryIO, as_json: bool, connection: Connection, **query: Any
) -> None:
    """Describe a categorical's choices by a file with a row for each."""
    with _uploading(as_json):
        report = _server.load(connection, study).import_descriptors(file, **query)
    if as_json:
        show_json(report)
        return
    new = f", of which {len(report['added'])} are new" if report["added"] else ""
    show(
        f"{'Dry run. ' if report['dry_run'] else ''}{report['parameter']}: "
        f"{len(report['descriptors'])} descriptors of {len(report['choices'])} choices{new}."
    )


@contextmanager
def _uploading(as_json: bool = False) -> Iterator[None]:
    """Warnings and refusals speak of this command's flags, and a refusal's problems are listed."""

    def reword(record: logging.LogRecord) -> bool:
        record.msg, record.args = with_flags(record.getMessage()), ()
        return True

    log.addFilter(reword)
    try:
        yield
    except QuantilerError as error:
        error.args = (with_flags(str(error)),)
        if as_json and error.problem:
            show_json(error.problem)
        elif not as_json:
            _show_problems(error.problem)
        raise
    finally:
        log.removeFilter(reword)


def _show_problems(report: dict[str, Any]) -> None:
    if problems := report.get("problems"):
        rows = (
            [each["row"], each["column"] or "", each["value"] or "", with_flags(each["cause"])]
            for each in problems
        )
        show_table(["row", "column", "value", "cause"], rows)
        if rest := report["problem_count"] - len(problems):
            show(f"and {rest} more")


def _goal(text: str, found: dict[str, Any]) -> tuple[str, Any]:
    column, _, goal = text.rpartition("=")
    return column, {"goal": goal}


@click.command()
@_file
@click.option("--name", help="The study's name.")
@click.option("--direction", type=click.Choice(["minimize", "maximize"]), help="Which is better.")
@mapping_option("--metrics", "COLUMN=GOAL", _goal, "A result's column: minimize or maximize.")
@click.option("--parameters", multiple=True, metavar="COLUMN", help="A parameter's column.")
@reading_options
@options.as_json
@options.server
def infer(
    file: BinaryIO, parameters: tuple[str, ...], as_json: bool, connection: Connection, **query: Any
) -> None:
    """Draft a definition, as YAML, from a CSV or xlsx file."""
    with _uploading():
        definition = _server.infer(connection, file, query | {"parameters": parameters or None})
    if as_json:
        show_json(definition)
    else:
        click.echo(as_yaml(definition).encode())


@click.command()
@options.study
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@click.option("--format", "kind", type=click.Choice(FORMATS), help="By default FILE's, or csv.")
@click.option("--state", multiple=True, type=options.state, help="Only trials in this state.")
@click.option("--decimal", type=click.Choice([".", ","]), help="With a comma, CSV has semicolons.")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@options.server
def export(
    study: str,
    file: Path | None,
    kind: str | None,
    state: tuple[str, ...],
    decimal: str | None,
    force: bool,
    connection: Connection,
) -> None:
    """Write the trials as a sheet, or the whole study as JSON.

    Without FILE, to standard output. With --state running, a sheet to fill in and import.
    """
    kind = kind or (format_of(file) if file else "csv")
    if file and file.exists() and not force:
        raise QuantilerError(f"{file} exists, and may hold results. --force replaces it.")
    is_terminal = file is None and sys.stdout.isatty()
    if is_terminal and kind == "xlsx":
        raise click.UsageError("a workbook needs a FILE")
    content = _server.load(connection, study)._exported(kind, state, decimal)
    if file:
        write_whole(file, content)
    elif is_terminal:
        for line in content.decode("utf-8-sig").splitlines():
            show(line)
    else:
        click.echo(content, nl=False)


@click.command()
@_file
@click.option("--name", help="In place of the exported name.")
@options.as_json
@options.server
def restore(file: BinaryIO, name: str | None, as_json: bool, connection: Connection) -> None:
    """Load a JSON export as a new study."""
    with _uploading():
        show_study(_server.restore(connection, file, name)._fields, as_json)
