"""The commands of designed experiments, and of confirming their outcome."""

import shlex
from pathlib import Path
from typing import Any

import click

from quantiler._cli import definitions, options, output, updates
from quantiler._cli.options import command, study_command
from quantiler._cli.output import Answer, note, table
from quantiler._cli.parsing import parse_params
from quantiler._connection import Connection
from quantiler._definition import Fields
from quantiler._study import Study
from quantiler._text import format_exact, printable, rounded


@command()
@options.study
def designs(study: str, url: str | None) -> Answer:
    """Show how many runs each initial design needs.

    STUDY is a name, or a definition file, of which nothing is stored. To choose a design, give its
    model in the definition: `initial_design: {model: linear}`.
    """
    server = Connection(url)
    if definitions.is_file(study):
        definition = definitions.without_backfills(definitions.read(server, Path(study)))
        answer = server.request("POST", "/designs", definition)
    else:
        answer = updates.open_name(server, study).designs()
    columns = {"purpose": "purpose", "model": "model", "size": "runs", "min_size": "at least"}
    if any(each["new_runs"] != each["size"] for each in answer["designs"]):
        columns["new_runs"] = "still to run"
    rows = (
        [*("" if x[key] is None else x[key] for key in columns), x["error"] or x["description"]]
        for x in answer["designs"]
    )
    lines = list(table([*columns.values(), ""], rows))
    if answer["grid_size"]:
        lines += [f"The strategy grid would run up to {answer['grid_size']:,} points."]
    return Answer(answer, lines)


@study_command()
@options.metric
@click.option(
    "--model",
    type=click.Choice(["linear", "interactions", "quadratic"]),
    help="By default the design's, or linear.",
)
def effects(study: Study, **query: Any) -> Answer:
    """Show each factor's effect, largest first, from a least-squares fit."""
    answer, rows = study.effects(**query), []
    for term in sorted(answer["terms"], key=lambda each: -abs(each["effect"])):
        p_value = "" if term["p_value"] is None else f"{term['p_value']:.2g}"
        mark = "significant" if term["significant"] else ""
        rows.append([" * ".join(term["term"]), *_estimate(term), p_value, mark])
        for level in term["levels"] or ():
            rows.append(
                ["  " + ", ".join(map(rounded, level["values"])), *_estimate(level), "", ""]
            )
    rows += [[" * ".join(term), "", "", "", "aliased"] for term in answer["aliased"]]
    if answer["negligible"]:
        words = [f"{name}={format_exact(each)}" for name, each in answer["negligible"].items()]
        fixing = shlex.join(["quantiler", "fix", study.name or study.id, *words])
        note(printable(f"To go on without the factors that show no effect: {fixing}"))
    lines = table(["term", "effect", "95% interval", "p", ""], rows)
    return Answer(answer, [*lines, answer["summary"]])


def _estimate(term: Fields) -> list[str]:
    interval = " to ".join(f"{each:.4g}" for each in term["interval"] or ())
    return [f"{term['effect']:.4g}", interval]


@study_command()
@options.points
def fix(study: Study, points: tuple[str, ...]) -> Answer:
    """Hold parameters at these values, and search on over the others.

    Past trials still teach the model. `update` widens a parameter again.
    """
    values = parse_params(points, "fix", study.definition)
    patch = {"parameters": {name: {"fix": each} for name, each in values.items()}}
    return Answer(updates.apply(study, patch), [])


@study_command()
@click.argument("point", nargs=-1, metavar="[NAME=VALUE]...")
@click.option(
    "--repeats", type=click.IntRange(min=1), default=10, show_default=True, help="How many pairs."
)
@options.candidate
@options.extend
@options.wait
def confirm(study: Study, point: tuple[str, ...], candidate: int | None, **query: Any) -> Answer:
    """Queue fresh runs of the best trial and of the baseline.

    NAME=VALUE words give another candidate. `suggest` hands the runs out next, and `comparison`
    gives the verdict once they are reported. `run --confirm` does all three for a program.
    """
    if point and candidate is not None:
        raise click.UsageError("give either a point, or --candidate")
    params = parse_params(point, "a point", study.definition) or None
    if candidate is not None:
        params = study.trial(candidate).params
    return output.of_trials(study.queue_confirmation(params=params, **query))


@study_command()
def comparison(study: Study) -> Answer:
    """Show the verdict of the latest confirmation."""
    return output.of_comparison(study.comparison())
