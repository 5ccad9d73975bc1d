"""`quantiler catalogue`: the points that a study may suggest."""

import click

from quantiler._cli import options
from quantiler._cli.output import show_facts, show_json, show_records
from quantiler._connection import Connection
from quantiler._server import load


@click.group()
def catalogue() -> None:
    """List, add or withdraw the points that may be suggested.

    Give one point as NAME=VALUE words, or several as JSON objects; `-` reads a JSON list from
    standard input. `import --into catalogue` takes a CSV or xlsx file.
    """


@catalogue.command("list")
@options.study
@options.as_json
@options.server
def list_points(study: str, as_json: bool, connection: Connection) -> None:
    """Show the points."""
    show_records("points", load(connection, study).catalogue(), as_json)


@catalogue.command()
@options.study
@options.points
@options.as_json
@options.server
def add(study: str, points: tuple[str, ...], as_json: bool, connection: Connection) -> None:
    """List more points."""
    opened = load(connection, study)
    _show_counts(opened.add_to_catalogue(options.points_in(points, opened._fields)), as_json)


@catalogue.command()
@options.study
@click.argument("points", nargs=-1, metavar="NAME=VALUE...")
@click.option("--all", "every", is_flag=True, help="Every point.")
@options.as_json
@options.server
def remove(
    study: str, points: tuple[str, ...], every: bool, as_json: bool, connection: Connection
) -> None:
    """Withdraw points. Their trials stay."""
    if every == bool(points):
        raise click.UsageError("give either points, or --all")
    opened = load(connection, study)
    given = None if every else options.points_in(points, opened._fields)
    _show_counts(opened.remove_from_catalogue(given, all=every), as_json)


def _show_counts(counts: dict[str, int], as_json: bool) -> None:
    if as_json:
        show_json(counts)
    else:
        show_facts(list(counts.items()))
