"""The commands that create, list, change and delete studies, and edit their catalogues."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from quantiler import _studies as studies
from quantiler._cli import definitions, options, output, updates
from quantiler._cli.options import command, study_command
from quantiler._cli.output import Answer, note, show, table
from quantiler._cli.parsing import (
    parse_assignments,
    parse_number_or_object,
    parse_points,
    parse_value,
)
from quantiler._connection import BULK_TIMEOUT, Connection, study_path
from quantiler._study import Study
from quantiler._tables import outlier_warnings, parameters_table, studies_table, study_summary
from quantiler._text import printable


@command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.name
@options.if_exists
@options.update
@options.yes
def create(file: Path, name: str | None, url: str | None, **how: Any) -> Answer:
    """Create a study from a JSON or YAML file.

    If the study exists with the same definition, nothing changes.
    """
    server = Connection(url)
    study = updates.open_file(server, definitions.read(server, file, name), **how)
    return output.of_study(study.definition)


@command("list")
@click.option("--search", metavar="TEXT", help="Only studies whose name holds this text.")
@click.option("--tag", multiple=True, metavar="TAG", help="Only studies with this tag.")
@click.option("--deleted", is_flag=True, help="The deleted studies instead.")
def list_studies(**query: Any) -> Answer:
    """List the studies."""
    listed = [study.definition for study in studies.list_studies(**query)]
    return Answer({"studies": listed}, table(*studies_table(listed)))


@command()
@click.argument("study", required=False)
def status(study: str | None, url: str | None) -> Answer:
    """Show where a study stands; without one, whether the server is ready."""
    if study is None:
        ready = studies.server_status(url=url)
        worker = "running" if ready["worker_alive"] else "none, so no model is fitted"
        facts = [("version", ready["version"]), ("worker", worker)]
        return Answer(ready, table(("server", Connection(url).url), facts))
    fields = studies.load_study(study, url=url).definition
    for warning in outlier_warnings(fields):
        note(warning)
    summary = table(("name", fields["name"] or ""), [("id", fields["id"]), *study_summary(fields)])
    return Answer(fields, [*summary, "", *table(*parameters_table(fields))])


@click.command()
@click.argument("study", required=False)
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@options.url
def dashboard(study: str | None, no_browser: bool, url: str | None) -> None:
    """Open the dashboard, or a study's page of it, in a browser.

    With a sqlite:/// URL the link signs you in, and works until you press Ctrl-C.
    """
    if study:
        show(studies.load_study(study, url=url).open_dashboard(browser=not no_browser))
    else:
        show(studies.open_dashboard(url=url, browser=not no_browser))
    if Connection(url).file:
        note("Keep the link to yourself. Ctrl-C closes the dashboard.")
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(3600)


@command()
@options.study
@click.argument("changes", nargs=-1, metavar="[FIELD=VALUE | FILE]...")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@options.yes
def update(
    study: str, changes: tuple[str, ...], dry_run: bool, yes: bool, url: str | None
) -> Answer:
    """Change a study's state, definition or notes.

    A change is FIELD=VALUE, where dots lead into a field and null removes it; a JSON merge patch;
    or a whole definition file. They are applied together, or not at all. What a file would remove
    is listed first, and needs consent.

    \b
    quantiler update tune max_trials=200 parameters.lr.high=0.5 'tags=[gpu, march]'
    quantiler update tune state=finished
    quantiler update tune.yaml
    """
    if not changes and not definitions.is_file(study):
        raise click.UsageError("say what to change, as in max_trials=200 or state=paused")
    if not changes:
        study, changes = str(definitions.read_definition(Path(study))["name"]), (study,)
    objects = {word: parse_number_or_object(word) for word in changes}
    files = [w for w in changes if objects[w] is None and "=" not in w and definitions.is_file(w)]
    if len(files) > 1:
        raise click.UsageError("give one definition file, since each is the whole definition")
    opened = studies.load_study(study, url=url)
    wanted = definitions.read(Connection(url), Path(files[0]), study) if files else {}
    for word in changes:
        if isinstance(patch := objects[word], dict):
            _merge(wanted, patch)
        elif word not in files:
            _assign(wanted, opened.definition, *parse_assignments([word], "a change")[0])
    if files:
        answer = updates.replace_definition(opened, wanted, yes, dry_run)
    else:
        answer = updates.apply(opened, wanted, dry_run)
    if not answer["changed"]:
        note("Nothing changed.")
    return Answer(answer, [])


def _merge(patch: dict[str, Any], more: dict[str, Any]) -> None:
    for key, value in more.items():
        if isinstance(value, dict) and isinstance(patch.get(key), dict):
            _merge(patch[key], value)
        else:
            patch[key] = value


def _assign(patch: dict[str, Any], current: Any, path: str, text: str) -> None:
    # A name that the study has may hold dots itself.
    names = current if isinstance(current, dict) else {}
    known = [name for name in names if f"{path}.".startswith(f"{name}.")]
    key = max(known, key=len, default=path.partition(".")[0])
    if key == path:
        patch[key] = _parse_field(key, text, names.get(key))
    else:
        if not isinstance(patch.get(key), dict):
            patch[key] = {}
        _assign(patch[key], names.get(key), path[len(key) + 1 :], text)


def _parse_field(key: str, text: str, old: Any) -> Any:
    if text == "null":
        return None
    if key in ("description", "formula"):
        return text
    if text.startswith(("[", "{")):
        try:
            return definitions.from_yaml(text)
        except ValueError as error:
            raise click.UsageError(printable(f"{key}: {error}")) from None
    if isinstance(old, list):
        raise click.UsageError(
            printable(f"{key} is a list: write '{key}=[{text}]', with all that it is to hold")
        )
    return parse_value(text)


@click.command()
@options.study
@click.option("--purge", is_flag=True, help="Remove its data for good.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before purging.")
@options.url
def delete(study: str, purge: bool, yes: bool, url: str | None) -> None:
    """Hide a study, and free its name."""
    if not purge:
        opened = studies.load_study(study, url=url)
        opened.delete()
        show(f"Deleted. To bring it back: quantiler undelete {opened.id}")
        return
    if not yes and output.is_interactive():
        click.confirm(printable(f"Remove {study} and its trials for good?"), abort=True, err=True)
    # Not by `Study.delete`, since a study that is already deleted cannot be opened.
    Connection(url).send("DELETE", study_path(study), query={"purge": True}, timeout=BULK_TIMEOUT)
    show("Purged.")


@command()
@click.argument("id")
def undelete(id: str, url: str | None) -> Answer:
    """Bring a deleted study back. `list --deleted` shows the ids."""
    return output.of_study(studies.undelete_study(id, url=url).definition)


@study_command("list")
def list_points(study: Study) -> Answer:
    """Show the points."""
    return output.of_records("points", study.catalogue())


@study_command()
@options.points
def add(study: Study, points: tuple[str, ...]) -> Answer:
    """List more points."""
    return _of_counts(study.add_to_catalogue(parse_points(points, study.definition)))


@study_command()
@click.argument("points", nargs=-1, metavar="NAME=VALUE...")
@click.option("--all", "every", is_flag=True, help="Every point.")
def remove(study: Study, points: tuple[str, ...], every: bool) -> Answer:
    """Withdraw points. Their trials stay."""
    if every == bool(points):
        raise click.UsageError("give either points, or --all")
    given = None if every else parse_points(points, study.definition)
    return _of_counts(study.remove_from_catalogue(given, all=every))


def _of_counts(counts: dict[str, Any]) -> Answer:
    first, *others = counts.items()
    return Answer(counts, table(first, others))


@click.group(commands=[list_points, add, remove])
def catalogue() -> None:
    """List, add or withdraw the points that may be suggested.

    Give one point as NAME=VALUE words, or several as JSON objects; `-` reads a JSON list from
    standard input. `import --into catalogue` takes a CSV or xlsx file.
    """
