"""The commands that ask for trials, list them and change them."""

from collections.abc import Iterable
from typing import Any

import click

from quantiler._cli import options
from quantiler._cli.options import study_command
from quantiler._cli.output import Answer, of_trial, of_trials
from quantiler._cli.parsing import parse_assignments, parse_points
from quantiler._connection import Connection
from quantiler._session import FALLBACK_WARNING_COUNTS, warn_of_fallbacks
from quantiler._study import Study
from quantiler._values import without_none


@study_command()
@click.option("--count", "-n", type=click.IntRange(min=1), help="Ask for a batch of this many.")
@click.option("--design", is_flag=True, help="Ask for all remaining runs of the initial design.")
@click.option("--confirmation", is_flag=True, help="Only runs that `confirm` has queued.")
@options.fixed
@options.block
@click.option("--same", multiple=True, metavar="NAME", help="One value for the whole batch.")
@click.option(
    "--max-repeats", type=int, metavar="N", help="How often a noisy study's batch may hold a point."
)
@options.wait
@click.option("--lease", type=options.seconds, metavar="SECONDS", help="Expire after this long.")
@options.client_id
def suggest(study: Study, count: int | None, design: bool, **query: Any) -> Answer:
    """Ask for the next trial, or a batch."""
    if design and count:
        raise click.UsageError("give either --count, or --design")
    query["lease_seconds"] = query.pop("lease")
    trials = study.suggest_design(**query) if design else study.suggest_batch(count or 1, **query)
    # The next command starts counting again, so warn of fewer than the client would.
    fallbacks = sum(trial.details["source"] == "fallback" for trial in trials)
    if 0 < fallbacks < FALLBACK_WARNING_COUNTS[0]:
        warn_of_fallbacks(Connection(study.url), study.id, fallbacks)
    return of_trials(trials)


@study_command()
@options.points
@options.unusual_scale
def add(study: Study, points: tuple[str, ...], unusual_scale: str) -> Answer:
    """Queue a point to be suggested next, or add past results.

    Give one point as NAME=VALUE words, or JSON such as {"params": {"lr": 0.1}, "value": 2}; `-`
    reads a JSON list from standard input.
    """
    given = parse_points(points, study.definition)
    trials = (each if isinstance(each.get("params"), dict) else {"params": each} for each in given)
    return of_trials(study.add_trials({"unusual_scale": unusual_scale, **each} for each in trials))


@study_command("trials")
@click.argument("numbers", nargs=-1, type=click.IntRange(min=0))
@click.option("--state", multiple=True, type=options.state, help="Only trials in this state.")
@click.option("--missing", is_flag=True, help="Only partial results that still lack a metric.")
@click.option("--unconfirmed", is_flag=True, help="Only results that are held for their scale.")
@click.option("--sort", metavar="KEY", help="number, value or updated_at; a leading - reverses.")
@options.limit
@click.option("--updated-since", metavar="TIME", help="As in 2025-03-01T09:00Z; UTC by default.")
def list_trials(study: Study, numbers: tuple[int, ...], **query: Any) -> Answer:
    """List a study's trials, or those with these numbers."""
    if numbers and any(query.values()):
        raise click.UsageError("give either numbers, or options that select trials")
    return of_trials([*map(study.trial, numbers)] or study.trials(**query), with_rules=True)


@study_command()
@options.numbers
def cancel(study: Study, numbers: tuple[int, ...]) -> Answer:
    """Hand trials back, all or none, at no cost to the budget."""
    trials = study.cancel(numbers)
    return of_trial(trials[0]) if len(trials) == 1 else of_trials(trials)


@study_command()
@options.numbers
@click.option("--undo", is_flag=True, help="Let them count again.")
def exclude(study: Study, numbers: tuple[int, ...], undo: bool) -> Answer:
    """Hide spoiled results, and free their points and their budget."""
    return _update_trials(study, numbers, excluded=not undo)


@study_command("confirm-result")
@options.numbers
def confirm_result(study: Study, numbers: tuple[int, ...]) -> Answer:
    """Let results count that were held for their unusual scale."""
    return _update_trials(study, numbers, confirmed=True)


def _update_trials(study: Study, numbers: Iterable[int], **changes: Any) -> Answer:
    # All are looked up first, so that a mistyped number changes nothing.
    trials = list(map(study.trial, numbers))
    for trial in trials:
        trial.update(**changes)
    return of_trials(trials)


@study_command()
@options.number
@click.argument("notes", nargs=-1, metavar="[NAME=VALUE]...")
@options.block
@click.option("--if-unchanged-since", metavar="TIME", help="Only if that is still its updated_at.")
def annotate(
    study: Study, number: int, notes: tuple[str, ...], block: str | None, **condition: Any
) -> Answer:
    """Add notes to a trial's metadata, or name its block. An empty VALUE removes a note."""
    if not notes and block is None:
        raise click.UsageError("give notes as NAME=VALUE, or --block")
    metadata = {name: text or None for name, text in parse_assignments(notes, "a note")}
    changes = without_none(metadata=metadata or None, **condition)
    trial = study.trial(number)
    trial.update(**changes, **({} if block is None else {"block": block or None}))
    return of_trial(trial)
