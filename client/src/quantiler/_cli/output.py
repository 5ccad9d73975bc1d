"""What the commands print: tables for people, JSON for scripts, notes on standard error."""

import json
import logging
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import click
from tqdm import tqdm

from quantiler._study import BestTrials
from quantiler._tables import format_interval, side_by_side, trial_notes, trials_table
from quantiler._text import format_params, printable, printable_lines, rounded
from quantiler._trial import Trial

# The keywords that the client's messages name, as the commands spell them.
_FLAGS = {"`force=True`": "--force", '`if_exists="new"`': "--if-exists new"}


class Answer(NamedTuple):
    """What a command found, in both forms. `lines` is read only if it is shown."""

    json: Any
    lines: Iterable[str]

    def print(self, as_json: bool) -> None:
        """Print one of the forms on standard output."""
        if not as_json:
            show(*self.lines)
        elif self.json is not None:
            click.echo(json.dumps(self.json))


def show(*lines: str) -> None:
    """Print lines on standard output, with control characters escaped."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    for line in lines:
        click.echo(printable(line).encode(encoding, "backslashreplace").decode(encoding))


def note(text: str) -> None:
    """Print on standard error, above the progress bar if there is one."""
    for keyword, flag in _FLAGS.items():
        text = text.replace(keyword, flag)
    tqdm.write(printable_lines(text), file=sys.stderr)
    sys.stderr.flush()


class LogHandler(logging.Handler):
    """Prints the client's log as notes."""

    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def is_interactive() -> bool:
    """Return whether a person is there to be asked."""
    return sys.stdin is not None and sys.stdin.isatty()


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """Yield the lines of aligned columns, with numbers rounded."""
    lines = [[printable(rounded(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(line, widths, strict=True)
        yield "  ".join(cell + " " * (width - _width(cell)) for cell, width in cells).rstrip()


def _width(text: str) -> int:
    visible = (each for each in text if not unicodedata.combining(each))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in visible)


def records_table(what: str, records: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Yield a table with a column for each key, and for each key of a nested mapping."""
    if not records:
        note(f"There are no {what}.")
        return
    nested = [key for key, value in records[0].items() if isinstance(value, dict)]
    flat = [
        {k: v for k, v in each.items() if k not in nested and v is not None} for each in records
    ]
    yield from table(*side_by_side(*([each[key] for each in records] for key in nested), flat))


def of_records(what: str, records: Sequence[Mapping[str, Any]]) -> Answer:
    """Return the answer that lists these records."""
    return Answer({what: records}, records_table(what, records))


def of_study(study: Mapping[str, Any]) -> Answer:
    """Return the answer that a study is ready."""
    name = study["name"] or "(unnamed)"
    return Answer(study, [f"Study {name} is ready; its id is {study['id']}."])


def of_trial(trial: Trial) -> Answer:
    """Return the answer that gives a trial's state."""
    notes = "".join(f"; {note}" for note in trial_notes(trial.details))
    return Answer(trial.details, [f"Trial {trial.number} is {trial.state}{notes}."])


def of_trials(trials: Iterable[Trial], with_rules: bool = False) -> Answer:
    """Return the answer that lists these trials."""
    listed = [trial.details for trial in trials]

    def lines() -> Iterator[str]:
        yield from table(*trials_table(listed, with_rules))

    return Answer({"trials": listed}, lines())


def of_best(best: BestTrials) -> Answer:
    """Return the answer that lists the best trials, and says how sure that is."""
    trials = of_trials(best)
    if not best:
        note("No feasible trial has completed yet.")
    has_news = best and best.summary and (best.baseline or best[0].details.get("estimates"))
    lines = [*(trials.lines if best else ()), *([str(best.summary)] if has_news else ())]
    return Answer(trials.json | vars(best), lines)


def of_accuracy(accuracy: Mapping[str, Any]) -> Answer:
    """Return the answer that says how well the model predicts each metric."""
    rows = [{"metric": name, **each} for name, each in accuracy.items()]
    return Answer({"accuracy": accuracy}, records_table("metrics", rows))


def of_comparison(comparison: Mapping[str, Any]) -> Answer:
    """Return the answer that gives a confirmation's means, and last its verdict as a sentence."""
    heading = f"{comparison['level'] * 100:.3g}% interval"
    rows = [
        {"metric": name, **{key: each[key] for key in ("baseline", "candidate", "difference")}}
        | {heading: each["interval"] and format_interval(*each["interval"])}
        | {"verdict": comparison["baseline"] and each["verdict"]}
        for name, each in comparison["metrics"].items()
    ]
    if comparison["more_pairs"]:
        note(f"To settle it, confirm {comparison['more_pairs']} more pairs, with --extend.")
    candidate = f"Candidate: {format_params(comparison['candidate']['params'])}"
    return Answer(comparison, [candidate, *records_table("metrics", rows), comparison["summary"]])
