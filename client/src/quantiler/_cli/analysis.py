"""The commands that show a study's best trials and query its model."""

from pathlib import Path
from typing import Any

import click

from quantiler._cli import options, output
from quantiler._cli.options import study_command
from quantiler._cli.output import Answer, note, table
from quantiler._cli.parsing import parse_assignments, parse_params, parse_points
from quantiler._errors import QuantilerError
from quantiler._files import write_file
from quantiler._studies import load_study
from quantiler._study import Study
from quantiler._tables import format_interval, outlier_warnings, predictions_table


@study_command()
@options.fixed
@click.option("--within-plan", is_flag=True, help="Only trials that the definition now allows.")
@options.limit
@options.wait
def best(study: Study, **query: Any) -> Answer:
    """Show the best trial, or the Pareto front.

    Under noise it also shows the model's estimate with its 80% interval, and with a baseline the
    gain over it.
    """
    for warning in outlier_warnings(study.definition):
        note(warning)
    return output.of_best(study.best(**query))


@study_command()
@options.points
@click.option(
    "--quantile",
    "levels",
    multiple=True,
    type=float,
    default=(0.1, 0.5, 0.9),
    metavar="LEVEL",
    help="In place of 0.1, 0.5 and 0.9.",
)
@options.wait
def predict(
    study: Study, points: tuple[str, ...], levels: tuple[float, ...], wait: float | None
) -> Answer:
    """Show what the model expects at a point.

    Give one point as NAME=VALUE words, or several as JSON objects; `-` reads a JSON list from
    standard input.
    """
    given = parse_points(points, study.definition)
    predictions = study.predict(given, quantiles=levels, wait=wait)
    lines = table(*predictions_table(given, predictions, levels))
    return Answer({"predictions": predictions, "quantiles": levels}, lines)


@study_command()
@options.fixed
@click.option("--count", "-n", type=click.IntRange(min=1), default=1, help="Show several.")
@options.wait
def recommend(study: Study, **query: Any) -> Answer:
    """Show the settings that the model expects to be best, tried or not."""
    if not (found := study.recommend(**query)):
        return output.of_records("recommendations", found)
    points, predictions = ([each[key] for each in found] for key in ("params", "prediction"))
    lines = list(table(*predictions_table(points, predictions)))
    if production := found[0]["production"]:
        lines += ["In production, where the first point's settings vary within their tolerances:"]
        rows = (
            [name, each["mean"], each["sd"], format_interval(*each["interval"])]
            for name, each in production["metrics"].items()
        )
        lines += table(["metric", "mean", "sd", "80% interval"], rows)
        if (chance := production["p_feasible"]) is not None:
            lines += [f"The outcome constraints hold with a probability of {chance:.0%}."]
    return Answer({"recommendations": found}, lines)


@study_command()
@options.metric
@options.wait
def importance(study: Study, **query: Any) -> Answer:
    """Show each parameter's share in what the model has learned."""
    shares = study.importance(**query)
    lines = table(["parameter", "share"], ([name, f"{x:.1%}"] for name, x in shares.items()))
    return Answer({"importance": shares, "caveats": shares.caveats}, lines)


@study_command()
@click.option("--trials", type=int, default=20, show_default=True, help="How many more.")
@click.option("--min-gain", type=float, metavar="X", help="What counts as an improvement.")
@options.wait
def outlook(study: Study, **query: Any) -> Answer:
    """Show the chance that more trials improve on the best, and the likely gain."""
    answer = study.outlook(**query)
    return Answer(answer, [answer["summary"]])


@study_command()
@options.wait
def accuracy(study: Study, wait: float | None) -> Answer:
    """Show how well the model predicts trials that were held out of its fit."""
    return output.of_accuracy(study.accuracy(wait=wait))


@study_command()
@options.wait
def sources(study: Study, wait: float | None) -> Answer:
    """Show the studies that this one learns from, and their weights."""
    return output.of_records("sources", study.sources(wait=wait))


@study_command()
def arms(study: Study) -> Answer:
    """Show the arms of a bandit study."""
    return output.of_records("arms", study.arms())


@click.command()
@options.study
@click.argument("kind")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--metric", multiple=True, metavar="NAME", help="These metrics, not the goals.")
@click.option("--param", "params", multiple=True, metavar="NAME", help="Only these parameters.")
@options.fixed
@click.option(
    "--option",
    multiple=True,
    metavar="NAME=VALUE",
    help="Another option of the figure, such as log=true, x=cost, theme=dark or studies=OTHER.",
)
@options.force
@options.url
def plot(study: str, kind: str, file: Path, force: bool, url: str | None, **query: Any) -> None:
    """Write a figure as a page that needs no network.

    KIND is history, slice, contour, importance, effects, pareto, parallel, curves, calibration,
    arms, timeline or compare. `export STUDY report.html` writes a whole report.
    """
    if file.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError("FILE must end in .html")
    opened = load_study(study, url=url)
    query["fixed"] = parse_params(query["fixed"], "--fixed", opened.definition) or None
    for name, text in parse_assignments(query.pop("option"), "--option"):
        if name in ("kind", "self"):  # They would clash with the arguments of `Study.plot`.
            raise click.UsageError(f"{name} is no option of a figure")
        query[name] = [*(query.get(name) or ()), text]
    try:
        figure = opened.plot(kind, **query)
    except ModuleNotFoundError as error:
        raise QuantilerError(str(error)) from None
    page = figure.to_html(config={"showSendToCloud": False, "displaylogo": False})
    write_file(file, page.encode(), force)
