"""The commands that report results and progress."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import click

from quantiler._cli import options
from quantiler._cli.options import study_command
from quantiler._cli.output import Answer, of_trial, of_trials, records_table
from quantiler._cli.parsing import (
    parse_assignments,
    parse_objects,
    parse_params,
    parse_result,
    parse_value,
    split_metrics,
)
from quantiler._connection import Connection
from quantiler._definition import Fields, declared_metrics
from quantiler._errors import Invalid, InvalidResult, QuantilerError, Unavailable
from quantiler._results import Measurement, Result, read_result
from quantiler._spool import flush, save_for_later, spool_folder, spooled_files
from quantiler._studies import load, load_study
from quantiler._study import Study
from quantiler._values import without_none

_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# Unknown options pass as arguments so that -0.5 can be a result.
_WITH_NEGATIVE_NUMBERS = {"ignore_unknown_options": True}


def _parse_result(context: object, argument: object, words: tuple[str, ...]) -> Any:
    """Parse RESULT into a number, a `Measurement` or a dict of them; None if there is none."""
    # Without quotes, 71 ± 1.5 arrives as three words.
    is_one = len(words) == 1 or (len(words) == 3 and words[1] in ("±", "+/-", "+-"))
    if is_one and (outcome := parse_result(" ".join(words))) is not None:
        return outcome
    return dict(map(_parse_named_result, words)) or None


def _parse_named_result(word: str) -> tuple[str, Any]:
    for sign in re.finditer("(?<=.)=", word):  # A name may hold the sign too, and so does <=0.05.
        if isinstance(value := parse_result(word[sign.end() :]), float | Measurement):
            return word[: sign.start()], value
    raise click.UsageError(
        f"{word!a} is not a result, NAME=RESULT or a known option. A result is a number, "
        "or is written as '71 ± 1.5', '<0.05', pass or fail"
    )


def _parse_by_metric(context: object, option: click.Parameter, words: tuple[str, ...]) -> Any:
    """Parse an option's one value, or its NAME=VALUE for each metric."""
    pairs = (word.rpartition("=") for word in words)
    found = {name: parse_value(text) for name, _, text in pairs}
    if "" in found and len(words) > 1:
        raise click.UsageError(f"--{option.name} takes one value, or NAME=VALUE for each metric")
    return found.get("", found or None)


_result = click.argument("result", nargs=-1, callback=_parse_result)
_by_metric: dict[str, Any] = {"multiple": True, "callback": _parse_by_metric}


@options.command(context_settings=_WITH_NEGATIVE_NUMBERS)
@options.study
@options.number
@_result
@click.option("--sem", **_by_metric, metavar="[NAME=]X", help="The standard error.")
@click.option(
    "--censored", **_by_metric, metavar="[NAME=]SIDE", help="The true value is below or above."
)
@options.block
@click.option("--partial", is_flag=True, help="Only some metrics; the others can follow.")
@click.option("--stopped-at", type=click.IntRange(min=0), metavar="STEP", help="It was cut short.")
@click.option("--failed", is_flag=True, help="The point is bad, and the model should avoid it.")
@click.option("--reason", metavar="TEXT", help="Why it failed.")
@click.option("--param", multiple=True, metavar="NAME=VALUE", help="What was really run.")
@click.option("--metadata", multiple=True, metavar="NAME=VALUE", help="A note to keep.")
@click.option("--overwrite", is_flag=True, help="Correct an earlier result.")
@options.unusual_scale
def report(
    study: str,
    number: int,
    result: Any,
    sem: Any,
    censored: Any,
    partial: bool,
    failed: bool,
    reason: str | None,
    param: tuple[str, ...],
    metadata: tuple[str, ...],
    overwrite: bool,
    url: str | None,
    **fields: Any,
) -> Answer:
    """Report a trial's result.

    RESULT is a value, NAME=VALUE for each metric, or a JSON object of metrics. A value is a number,
    or is written as '71 ± 1.5', '<0.05', '>60', pass or fail.
    """
    flags = without_none(sem=sem, censored=censored)
    if failed == (result is not None) or (reason and not failed) or (failed and flags):
        raise click.UsageError("give either a result, or --failed with an optional --reason")
    notes = dict(parse_assignments(metadata, "--metadata"))
    stated = {name: each for name, each in fields.items() if each not in (None, "")}

    def read_for(definition: Fields) -> Result:
        read = Result(failure=reason or "") if failed else _read(result, definition, partial, flags)
        return replace(read, metadata=read.metadata | notes, **stated)

    server = Connection(url)
    try:
        opened = load(server, study)
        trial = opened.trial(number)
    except Unavailable as error:
        body = _body_without_definition(result, read_for)
        if body is None or overwrite or param or not _ID.fullmatch(study):
            raise Unavailable(f"{error} The result was not recorded.") from None
        save_for_later(server.url, study, number, body, error)
        return Answer(None, [])
    params = parse_params(param, "--param", opened.definition) or None
    read = replace(read_for(opened.definition), params=params)
    return of_trial(trial) if trial.send_result(read, overwrite=overwrite) else Answer(None, [])


def _read(result: Any, definition: Fields, partial: bool, flags: dict[str, Any]) -> Result:
    keywords: dict[str, Any] = {}
    block = None
    if isinstance(result, dict):
        result, keywords, block = split_metrics(result, declared_metrics(definition))
    if twice := keywords.keys() & flags.keys():
        raise click.UsageError(f"give {min(twice)} in the result or as an option, not in both")
    return replace(read_result(result, definition, partial, **keywords, **flags), block=block)


def _body_without_definition(given: Any, read_for: Callable[[Fields], Result]) -> Any:
    """Return a result's body, or None if only the study's definition can say what it means."""
    is_named = isinstance(given, dict)
    named = split_metrics(given, {})[0] if is_named else {"value": given}
    values = {name: getattr(each, "value", each) for name, each in named.items()}
    metrics = {name: {"type": "binary"} if type(x) is bool else {} for name, x in values.items()}
    try:
        read = read_for({"metrics": metrics})
    except InvalidResult:
        return None
    if read.failed and not is_named:
        return read.body()
    # NaN is a failure only in a declared metric, and in a partial result it is no value yet.
    if len(read.metrics) != len(named):
        return None
    if is_named:
        return read.body()
    # The goal's name is not known, so its result goes as `value`.
    value = read.metrics.pop("value")
    return without_none(**read.body() | value._asdict() | {"metrics": None})


@study_command("report-many")
@click.argument("results", nargs=-1, required=True)
@options.unusual_scale
def report_many(study: Study, results: tuple[str, ...], unusual_scale: str) -> Answer:
    """Report several results, all or none.

    Each is JSON, such as {"number": 3, "value": 0.4}; `-` reads a list from standard input.
    """
    given = ({"unusual_scale": unusual_scale, **each} for each in parse_objects(results))
    return of_trials(study.report_many(given))


@study_command(context_settings=_WITH_NEGATIVE_NUMBERS)
@options.number
@click.argument("step", type=click.IntRange(min=0), required=False)
@_result
def progress(study: Study, number: int, step: int | None, result: Any) -> Answer:
    """Report an intermediate result; without one, show the trial's curve.

    Exits with 6 if the work should end here.
    """
    trial = study.trial(number)
    if step is None:
        curve = trial.curve()
        rows = [{"step": each["step"], **each["metrics"]} for each in curve]
        return Answer({"progress": curve}, records_table("progress reports", rows))
    if result is None:
        raise click.UsageError("give the result after the step")
    try:
        trial.progress(step, result)
    except ValueError as error:
        raise Invalid(str(error)) from None
    return of_trial(trial)


@click.command()
@options.study
@options.number
@options.url
def heartbeat(study: str, number: int, url: str | None) -> None:
    """Renew a trial's lease. Exits with 6 if the work should end."""
    load_study(study, url=url).trial(number).heartbeat()


@click.command()
@options.as_json
@options.url
def deliver(as_json: bool, url: str | None) -> None:
    """Send the results that wait on disk."""
    delivered, waiting = flush(Connection(url)), len(spooled_files())
    counts = {"delivered": delivered, "waiting": waiting}
    Answer(counts, [f"Delivered {delivered} result(s)."]).print(as_json)
    if waiting:
        raise QuantilerError(
            f"{waiting} still wait in {spool_folder()}; each file names its server, for --url."
        )
