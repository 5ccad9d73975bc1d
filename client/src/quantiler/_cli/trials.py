"""Asking for trials, reading them and marking them, one command at a time."""

from typing import Any

import click

from quantiler import _notices
from quantiler._cli import options
from quantiler._cli.output import show_trial, show_trials
from quantiler._connection import Connection
from quantiler._server import load
from quantiler._values import without_none


@click.command()
@options.study
@click.option("--count", "-n", type=click.IntRange(min=1), default=1, help="Ask for a batch.")
@options.fixed
@click.option("--same", multiple=True, metavar="NAME", help="One value for the whole batch.")
@click.option(
    "--max-repeats", type=int, metavar="N", help="How often a noisy study's batch may hold a point."
)
@options.wait
@click.option(
    "--lease",
    "lease_seconds",
    type=options.seconds,
    metavar="SECONDS",
    help="Expire after this long.",
)
@options.client_id
@options.as_json
@options.server
def suggest(
    study: str, fixed: tuple[str, ...], as_json: bool, connection: Connection, **asked: Any
) -> None:
    """Ask for the next trial, or a batch."""
    opened = load(connection, study)
    trials = opened.suggest_batch(fixed=options.params(fixed, "--fixed", opened._fields), **asked)
    # This process cannot count on to the next, so even one is worth a word.
    if 0 < opened._fallbacks < _notices.FALLBACKS_WORTH_A_WARNING[0]:
        _notices.warn_of_fallbacks(opened)
    show_trials(trials, as_json)


@click.command()
@options.study
@options.points
@options.as_json
@options.server
def add(study: str, points: tuple[str, ...], as_json: bool, connection: Connection) -> None:
    """Queue a point to be suggested next, or add past results.

    Give one point as NAME=VALUE words, or JSON such as {"params": {"lr": 0.1}, "value": 2}; `-`
    reads a JSON list from standard input.
    """
    opened = load(connection, study)
    given = options.points_in(points, opened._fields)
    trials = (each if isinstance(each.get("params"), dict) else {"params": each} for each in given)
    show_trials(opened.add_trials(trials), as_json)


@click.command("trials")
@options.study
@click.argument("numbers", nargs=-1, type=click.IntRange(min=0))
@click.option("--state", multiple=True, type=options.state, help="Only trials in this state.")
@click.option("--missing", is_flag=True, help="Only partial results that still lack a metric.")
@click.option("--sort", metavar="KEY", help="number, value or updated_at; a leading - reverses.")
@options.limit
@click.option("--updated-since", metavar="TIME", help="As in 2025-03-01T09:00Z; UTC by default.")
@options.as_json
@options.server
def list_trials(
    study: str, numbers: tuple[int, ...], as_json: bool, connection: Connection, **query: Any
) -> None:
    """List a study's trials, or those with these numbers."""
    if numbers and any(query.values()):
        raise click.UsageError("give either numbers, or options that select trials")
    opened = load(connection, study)
    show_trials([*map(opened.trial, numbers)] or opened.trials(**query), as_json)


@click.command()
@options.study
@options.number
@options.as_json
@options.server
def cancel(study: str, number: int, as_json: bool, connection: Connection) -> None:
    """Hand a trial back, at no cost to the budget."""
    trial = load(connection, study).trial(number)
    trial.cancel()
    show_trial(trial, as_json)


@click.command()
@options.study
@click.argument("numbers", nargs=-1, required=True, type=click.IntRange(min=0))
@click.option("--undo", is_flag=True, help="Let them count again.")
@options.as_json
@options.server
def exclude(
    study: str, numbers: tuple[int, ...], undo: bool, as_json: bool, connection: Connection
) -> None:
    """Hide spoiled results, and free their points and their budget."""
    # All are looked up first, so that a mistyped number changes nothing.
    trials = list(map(load(connection, study).trial, numbers))
    for trial in trials:
        trial.update(excluded=not undo)
    show_trials(trials, as_json)


@click.command()
@options.study
@options.number
@click.argument("notes", nargs=-1, required=True, metavar="NAME=VALUE...")
@click.option("--if-unchanged-since", metavar="TIME", help="Only if that is still its updated_at.")
@options.as_json
@options.server
def annotate(
    study: str,
    number: int,
    notes: tuple[str, ...],
    if_unchanged_since: str | None,
    as_json: bool,
    connection: Connection,
) -> None:
    """Add notes to a trial's metadata. An empty VALUE removes one."""
    metadata = {name: text or None for name, text in options.assignments(notes, "a note")}
    trial = load(connection, study).trial(number)
    trial.update(**without_none(metadata=metadata, if_unchanged_since=if_unchanged_since))
    show_trial(trial, as_json)
