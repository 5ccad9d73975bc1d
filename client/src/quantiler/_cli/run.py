"""`quantiler run`: tune any command."""

from pathlib import Path
from typing import Any

import click
from platformdirs import user_state_path

from quantiler._cli import definitions, options, output, updates
from quantiler._cli.measuring import Measure
from quantiler._cli.objective import CommandObjective
from quantiler._cli.output import Answer, note
from quantiler._cli.parsing import parse_params
from quantiler._cli.program import Program
from quantiler._connection import BULK_TIMEOUT, Connection
from quantiler._definition import Fields, goals
from quantiler._errors import Conflict, QuantilerError
from quantiler._study import Study
from quantiler._tables import result_cells
from quantiler._text import format_params, printable
from quantiler._trial import Trial

_MAX_RUNS = 1_000
# A dry run draws many points, and shows a few of them.
_DRAWN, _FEWEST_SHOWN, _MOST_SHOWN = 200, 3, 8


@click.command()
@options.study
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
@click.option(
    "--trials",
    type=click.IntRange(min=0),
    metavar="N",
    help="How many to run here. By default, until the study's budget or space ends.",
)
@click.option(
    "--parallel",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="How many at a time. Trials that would share a file or a build take turns.",
)
@click.option(
    "--setup",
    "setups",
    multiple=True,
    metavar="COMMAND",
    help="A shell's line to run before each trial, such as a build or a restart. It has the same "
    "placeholders, and is not timed. If it fails, so does the trial.",
)
@click.option(
    "--template",
    "templates",
    multiple=True,
    metavar="FILE=TARGET",
    help="Before each trial and its setup, write TARGET from FILE with the placeholders filled in.",
)
@click.option("--dry-run", is_flag=True, help="Print the commands of a few points, and run none.")
@click.option("--measure", type=click.Choice(["time"]), help="The result is the wall time.")
@click.option(
    "--pattern",
    "patterns",
    multiple=True,
    metavar="NAME=REGEX",
    help="Take a metric from the output: the first group of the last match.",
)
@click.option(
    "--repeats",
    type=click.IntRange(1, _MAX_RUNS),
    default=1,
    metavar="N",
    help="Run each trial this often, and report each metric's median and its standard error.",
)
@click.option(
    "--warmup",
    type=click.IntRange(0, _MAX_RUNS),
    default=0,
    metavar="N",
    help="Runs before those, which do not count.",
)
@click.option(
    "--confirm",
    "pairs",
    type=click.IntRange(1, _MAX_RUNS),
    metavar="N",
    help="Then run the best trial and the baseline N more times each, and end with the verdict.",
)
@options.candidate
@options.extend
@click.option("--partial", "is_partial", is_flag=True, help="Some metrics will be reported later.")
@click.option(
    "--unreadable",
    type=click.Choice(["stop", "fail"]),
    default="stop",
    show_default=True,
    help="If the command exits with 0 but gives no result: end the run, or fail the trial.",
)
@options.fixed
@options.block
@options.name
@options.if_exists
@options.update
@options.yes
@click.option(
    "--timeout",
    type=options.seconds,
    metavar="SECONDS",
    help="End a run after this long. The trial fails, or with --measure time its time is censored.",
)
@click.option(
    "--setup-timeout",
    type=options.seconds,
    metavar="SECONDS",
    help="End a setup command after this long, and fail the trial.",
)
@click.option(
    "--max-failures",
    type=click.IntRange(min=0),
    default=10,
    show_default=True,
    metavar="N",
    help="Give up after this many failures in a row; 0 never does.",
)
@click.option(
    "--logs",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep each trial's output here, as NUMBER.out and NUMBER.err.",
)
@options.client_id
@options.as_json
@options.url
def run(
    study: str,
    command: tuple[str, ...],
    trials: int | None,
    parallel: int,
    setups: tuple[str, ...],
    templates: tuple[str, ...],
    dry_run: bool,
    measure: str | None,
    patterns: tuple[str, ...],
    pairs: int | None,
    candidate: int | None,
    extend: bool,
    is_partial: bool,
    fixed: tuple[str, ...],
    block: str | None,
    name: str | None,
    if_exists: str,
    update: bool,
    yes: bool,
    max_failures: int,
    client_id: str | None,
    as_json: bool,
    url: str | None,
    **run_options: Any,
) -> None:
    """Tune a command, then show the best trial.

    STUDY is a name, or a JSON or YAML definition file. In COMMAND, which no shell reads, {name}
    stands for a parameter's value, {name?text} for the text if the parameter is active and not
    false, {name:-text} for the value or, if it is inactive, the text, and {trial} for the trial's
    number. Without --measure or --pattern, the result is the last line printed: a number,
    `71 ± 1.5`, `<0.05`, `pass`, or a JSON object of metrics. A non-zero exit is a failure.

    \b
    quantiler run study.yaml --trials 50 -- python train.py --lr {lr}
    quantiler run flags.yaml --setup 'cc {level} a.c' --measure time --confirm 10 -- ./a.out
    quantiler run db.yaml --pattern 'tps=tps = ([0-9.]+)' -- pgbench -c {clients}
    """
    server, file = Connection(url), Path(study) if definitions.is_file(study) else None
    if file is None:
        opened = updates.open_name(server, study)
        if name or update or if_exists != "join":
            raise click.UsageError("--name, --update and --if-exists go with a definition file")
        definition = dict(opened.definition)
        draft = {key: definition[key] for key in ("parameters", "constraints")}
    else:
        if dry_run and server.file and not server.file.exists():  # It is not to be created.
            server = Connection(f"sqlite:///{user_state_path('quantiler', False) / 'empty.db'}")
        definition = definitions.read(server, file, name)
        draft = definitions.without_backfills(definition)
        _sample(server, draft, count=0)
    # All is checked before the study is created, so that a mistyped command leaves none.
    _check_confirmation(definition, trials, pairs, candidate, extend)
    program = Program(command, setups, templates, definition["parameters"], file)
    measurement = Measure(definition, measure == "time", patterns, is_partial)
    fixed_params = parse_params(fixed, "--fixed", definition)
    if file and not dry_run:
        opened = updates.open_file(server, definition, update, yes, if_exists)
    parallel = _announce(program, parallel, is_timed=bool(measure))
    if dry_run:
        points = _sample(server, draft, count=_DRAWN, fixed=fixed_params)
        baseline = [definition["baseline"]] if definition.get("baseline") else []
        _dry_run(program, _varied(baseline + points)).print(as_json)
        return
    if pairs and trials is None and not definition.get("max_trials"):
        note("Without --trials or max_trials, --confirm starts only once the space is used up.")
    objective, states = CommandObjective(opened, program, measurement, **run_options), set()
    loop_options: dict[str, Any] = {
        "n_jobs": parallel,
        "max_failures": max_failures or None,
        "client_id": client_id,
        "callbacks": [lambda _, trial: states.add(trial.state), _log_result],
        "block": block,
    }
    click.get_current_context().call_on_close(objective.join)
    opened.optimize(objective, trials, fixed=fixed_params, **loop_options)
    if states == {"failed"}:
        raise QuantilerError("every trial of this run failed")
    found = _findings(opened, fixed_params)
    if not pairs or not as_json:
        found.print(as_json)
    if pairs:
        params = _candidate(opened, candidate, fixed_params, extend)
        verdict = opened.confirm(objective, pairs, params=params, extend=extend, **loop_options)
        lines = output.of_comparison(verdict).lines
        Answer({**(found.json or {}), "comparison": verdict}, lines).print(as_json)
        if verdict["verdict"] == "pending" and opened.trials("queued"):
            raise QuantilerError("the confirmation could not be run to its end")


def _sample(server: Connection, definition: Fields, **query: Any) -> list[Fields]:
    """Have the server check a definition, and return some valid points. Nothing is stored."""
    answer = server.request("POST", "/samples", definition, query=query, timeout=BULK_TIMEOUT)
    return answer["points"]


def _varied(points: list[Fields]) -> list[Fields]:
    """Return the first few points, and those that turn a switch on or off for the first time."""
    names = {name for point in points for name in point}
    chosen: list[Fields] = []
    seen: set[tuple[str, bool]] = set()
    for point in points:
        switches = {(name, point.get(name, False) is False) for name in names}
        if point not in chosen and (len(chosen) < _FEWEST_SHOWN or not switches <= seen):
            chosen.append(point)
            seen |= switches
    return chosen[:_MOST_SHOWN]


def _dry_run(program: Program, points: list[Fields]) -> Answer:
    """Return what would be written and run for these points."""
    samples, lines = [], []
    for number, point in enumerate(points):
        files = {str(each.target(number)): each.fill(point, number) for each in program.files}
        setups = [each.show(point, number) for each in program.setups]
        command = program.command.show(point, number)
        samples.append({"params": point, "files": files, "setup": setups, "command": command})
        lines.append(f"# {format_params(point)}")
        for template, (target, text) in zip(program.files, files.items(), strict=True):
            same = {"", *map(str.strip, template.text.splitlines())}
            lines += [
                f"#   {target}: {x}" for x in map(str.strip, text.splitlines()) if x not in same
            ]
        lines += [*setups, command]
    return Answer({"samples": samples}, lines)


def _check_confirmation(
    definition: Fields, trials: int | None, pairs: int | None, candidate: int | None, extend: bool
) -> None:
    if not pairs and (extend or candidate is not None):
        raise click.UsageError("--candidate and --extend go with --confirm")
    if pairs and trials is None and definition.get("max_cost") and not definition.get("max_trials"):
        raise click.UsageError(
            "The search would leave none of max_cost for --confirm. Give --trials"
        )
    if pairs and len(goals(definition)) > 1 and candidate is None and not extend:
        raise click.UsageError(
            "With several goals no single trial is best. Search first, pick a trial of the front, "
            "and then give --trials 0 --confirm N --candidate NUMBER"
        )


def _announce(program: Program, parallel: int, is_timed: bool) -> int:
    """Note what the user may not expect of this run, and return how many trials may run at once."""
    if program.unused:
        names = printable(", ".join(program.unused))
        note(f"Not in the command, so passed only in QUANTILER_PARAMS: {names}")
    if parallel > 1 and program.shared:
        note(
            f"Trials run one at a time, since they would share {printable(program.shared[0])}. To "
            "run them side by side, put {trial} in each target, in --setup and in the command."
        )
        return 1
    if parallel > 1 and is_timed:
        note("Warning: parallel runs disturb each other's timings; --parallel 1 is the most exact.")
    return parallel


def _log_result(study: Study, trial: Trial) -> None:
    if trial.state != "failed":
        cells, role = result_cells(trial.details), trial.details.get("confirmation")
        which = f"Trial {trial.number}" + (f" ({role['role']})" if role else "")
        result = f" with {format_params(cells)}" if cells else ""
        note(printable(f"{which} {trial.state}{result}: {format_params(trial.params)}"))


def _findings(study: Study, fixed: Fields) -> Answer:
    """Return the best trials or, for a study that only explores, its model's accuracy."""
    if goals(study.definition):
        return output.of_best(study.best(fixed=fixed))
    try:
        return output.of_accuracy(study.accuracy())
    except Conflict as error:  # There is no model yet.
        note(str(error))
        return Answer(None, [])


def _candidate(study: Study, number: int | None, fixed: Fields, extend: bool) -> Fields | None:
    """Return the point to confirm; None leaves it to the server, which takes the best."""
    if number is not None:
        return study.trial(number).params
    best = study.best(fixed=fixed, within_plan=True) if fixed and not extend else ()
    return best[0].params if best else None
