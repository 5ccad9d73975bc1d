"""The decorators that make a command, and the options and arguments that several share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

import click

from quantiler._cli import output
from quantiler._cli.parsing import parse_params
from quantiler._studies import IfExists, load_study

Decorator = Callable[[Callable[..., output.Answer]], click.Command]

seconds = click.FloatRange(min=0, min_open=True)
state = click.Choice(
    ["queued", "running", "completed", "failed", "stopped", "expired", "cancelled"]
)

url = click.option(
    "--url",
    metavar="URL",
    help="The server, in place of QUANTILER_URL. sqlite:///studies.db needs none.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
client_id = click.option(
    "--client-id", metavar="ID", help="A restarted job with the same ID gets its trial back."
)
wait = click.option(
    "--wait",
    type=click.FloatRange(min=0),
    metavar="SECONDS",
    help="The longest to wait for a model that has seen the latest results.",
)
fixed = click.option(
    "--fixed", multiple=True, metavar="NAME=VALUE", help="Hold a parameter at this value."
)
block = click.option("--block", metavar="TEXT", help="The day, plate, lot or machine.")
metric = click.option("--metric", metavar="NAME", help="This metric, in place of the goals.")
candidate = click.option(
    "--candidate",
    type=click.IntRange(min=0),
    metavar="NUMBER",
    help="Confirm this trial, in place of the best.",
)
extend = click.option(
    "--extend", is_flag=True, help="Add the pairs to the latest confirmation, if it was unclear."
)
if_exists = click.option(
    "--if-exists",
    type=click.Choice(get_args(IfExists)),
    default="join",
    show_default=True,
    help="If the file's study exists: join it, stop, or start one under the next free name.",
)
limit = click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the first N.")
name = click.option("--name", help="The study's name, in place of the one that the file gives.")
update = click.option("--update", is_flag=True, help="Apply a changed file to the existing study.")
yes = click.option("--yes", "-y", is_flag=True, help="Remove what the file lacks without asking.")
unusual_scale = click.option(
    "--unusual-scale",
    type=click.Choice(["refuse", "hold", "accept"]),
    # A person can be asked, but a script that is refused would lose its result.
    default=lambda: "refuse" if output.is_interactive() else "hold",
    help="For a result such as 35 among fractions. By default, refuse at a terminal, else hold.",
)
force = click.option("--force", is_flag=True, help="Replace FILE if it exists.")
study = click.argument("study")
number = click.argument("number", type=click.IntRange(min=0))
numbers = click.argument("numbers", nargs=-1, required=True, type=click.IntRange(min=0))
points = click.argument("points", nargs=-1, required=True, metavar="NAME=VALUE...")


def command(name: str | None = None, **settings: Any) -> Decorator:
    """Make a command with --json and --url from a function that returns its `Answer`."""

    def decorate(function: Callable[..., output.Answer]) -> click.Command:
        @wraps(function)
        def answer(as_json: bool, **arguments: Any) -> None:
            function(**arguments).print(as_json)

        return url(as_json(click.command(name, **settings)(answer)))

    return decorate


def study_command(name: str | None = None, **settings: Any) -> Decorator:
    """Make a `command` whose first argument is STUDY.

    The function is given that study opened, and --fixed, if it has the option, as a dict.
    """

    def decorate(function: Callable[..., output.Answer]) -> click.Command:
        @study
        @wraps(function)
        def with_study(study: str, url: str | None, **arguments: Any) -> output.Answer:
            opened = load_study(study, url=url)
            if "fixed" in arguments:
                arguments["fixed"] = parse_params(arguments["fixed"], "--fixed", opened.definition)
            return function(opened, **arguments)

        return command(name, **settings)(with_study)

    return decorate
