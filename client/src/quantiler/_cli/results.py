"""Reporting results and progress."""

import re
from typing import Any

import click

from quantiler import _results, _spool
from quantiler._cli import options
from quantiler._cli.output import show, show_json, show_records, show_trial, show_trials
from quantiler._cli.printed import outcome_in
from quantiler._connection import Connection
from quantiler._errors import Invalid, QuantilerError, TrialStopped, Unavailable
from quantiler._server import load
from quantiler._trial import Trial

_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# Unknown options pass as arguments so that -0.5 can be a result.
_WITH_NEGATIVE_NUMBERS = {"ignore_unknown_options": True}


@click.command(context_settings=_WITH_NEGATIVE_NUMBERS)
@options.study
@options.number
@click.argument("result", nargs=-1)
@click.option("--partial", is_flag=True, help="Only some metrics; the others can follow.")
@click.option("--stopped-at", type=click.IntRange(min=0), metavar="STEP", help="It was cut short.")
@click.option("--failed", is_flag=True, help="The point is bad, and the model should avoid it.")
@click.option("--reason", metavar="TEXT", help="Why it failed.")
@click.option("--param", multiple=True, metavar="NAME=VALUE", help="What was really run.")
@click.option("--metadata", multiple=True, metavar="NAME=VALUE", help="A note to keep.")
@click.option("--overwrite", is_flag=True, help="Correct an earlier result.")
@options.as_json
@options.server
def report(
    study: str,
    number: int,
    result: tuple[str, ...],
    partial: bool,
    stopped_at: int | None,
    failed: bool,
    reason: str | None,
    param: tuple[str, ...],
    metadata: tuple[str, ...],
    overwrite: bool,
    as_json: bool,
    connection: Connection,
) -> None:
    """Report a trial's result.

    RESULT is a number, NAME=NUMBER for each metric, or a JSON object of metrics.
    """
    if failed == bool(result) or (reason and not failed):
        raise click.UsageError("give either a result, or --failed with an optional --reason")
    outcome = _outcome(result)
    notes = dict(options.assignments(metadata, "--metadata"))

    def whole(body: dict[str, Any]) -> dict[str, Any]:
        return _results.with_metadata(_results.stopped_at(body, stopped_at), notes)

    try:
        trial = load(connection, study).trial(number)
    except Unavailable as error:
        if overwrite or param or not _ID.fullmatch(study):
            raise Unavailable(f"{error} The result was not recorded.") from None
        body = _results.failure(reason) if failed else _results.unchecked_result(outcome, partial)
        _spool.keep_for_later(connection, study, number, whole(body), error)
        return
    body = _results.failure(reason) if failed else _checked(outcome, trial, partial)
    if param:
        body["params"] = options.params(param, "--param", trial._study._fields)
    if trial._answer(whole(body), overwrite):
        show_trial(trial, as_json)


def _outcome(words: tuple[str, ...]) -> Any:
    if len(words) == 1 and (outcome := outcome_in(words[0])) is not None:
        return outcome
    metrics = {}
    for word in words:
        name, _, text = word.rpartition("=")
        if not name or not isinstance(value := outcome_in(text), float):
            raise click.UsageError(f"{word!a} is not a number, NAME=NUMBER or a known option")
        metrics[name] = value
    return metrics


def _checked(outcome: Any, trial: Trial, partial: bool) -> dict[str, Any]:
    try:
        return _results.result(outcome, trial._study._fields, partial)
    except TypeError as error:
        raise Invalid(str(error)) from None


@click.command("report-many")
@options.study
@click.argument("results", nargs=-1, required=True)
@options.as_json
@options.server
def report_many(
    study: str, results: tuple[str, ...], as_json: bool, connection: Connection
) -> None:
    """Report several results, all or none.

    Each is JSON, such as {"number": 3, "value": 0.4}; `-` reads a list from standard input.
    """
    given = options.objects_in(results)
    show_trials(load(connection, study).report_many(given), as_json)


@click.command(context_settings=_WITH_NEGATIVE_NUMBERS)
@options.study
@options.number
@click.argument("step", type=click.IntRange(min=0), required=False)
@click.argument("result", nargs=-1)
@options.as_json
@options.server
def progress(
    study: str,
    number: int,
    step: int | None,
    result: tuple[str, ...],
    as_json: bool,
    connection: Connection,
) -> None:
    """Report an intermediate result; without one, show the trial's curve.

    Exits with 6 if the work should end here.
    """
    if step is not None and not result:
        raise click.UsageError("give the result after the step")
    outcome = _outcome(result)
    trial = load(connection, study).trial(number)
    if step is None:
        curve = trial.curve()
        rows = [{"step": each["step"], **each["metrics"]} for each in curve]
        show_records("progress", curve if as_json else rows, as_json)
        return
    try:
        trial.progress(step, outcome)
    except (TypeError, ValueError) as error:
        raise Invalid(str(error)) from None
    show_trial(trial, as_json)


@click.command()
@options.study
@options.number
@options.server
def heartbeat(study: str, number: int, connection: Connection) -> None:
    """Renew a trial's lease. Exits with 6 if the work should end."""
    answer = load(connection, study)._call("POST", f"/trials/{number}/heartbeat")
    if answer["stop"]:
        raise TrialStopped(f"trial {number} is {answer['state']}")


@click.command()
@options.as_json
@options.server
def deliver(as_json: bool, connection: Connection) -> None:
    """Send the results that wait on disk."""
    delivered = _spool.flush(connection)
    waiting = len(_spool.waiting())
    if as_json:
        show_json({"delivered": delivered, "waiting": waiting})
    else:
        show(f"Delivered {delivered} result(s).")
    if waiting:
        raise QuantilerError(
            f"{waiting} still wait in {_spool.folder()}; each file names its server, for --url."
        )
