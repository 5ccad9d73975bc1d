"""Creating, listing, changing and deleting studies."""

import sys
from pathlib import Path
from typing import Any

import click

from quantiler import _notices, _server, _tables
from quantiler._cli import options, plans
from quantiler._cli.definitions import from_yaml, read_definition
from quantiler._cli.output import note, show, show_facts, show_json, show_study, show_table
from quantiler._cli.printed import outcome_in
from quantiler._connection import Connection, study_path
from quantiler._files import FILE_SECONDS
from quantiler._text import printable


@click.command()
@click.argument("file", type=options.existing_file)
@options.name
@options.update
@options.as_json
@options.server
def create(
    file: Path, name: str | None, update: bool, as_json: bool, connection: Connection
) -> None:
    """Create a study from a JSON or YAML file.

    If the study exists with the same definition, nothing changes.
    """
    show_study(plans.open_file(connection, file, name, update)._fields, as_json)


@click.command("list")
@click.option("--search", metavar="TEXT", help="Only studies whose name holds this text.")
@click.option("--tag", multiple=True, metavar="TAG", help="Only studies with this tag.")
@click.option("--deleted", is_flag=True, help="The deleted studies instead.")
@options.as_json
@options.server
def list_studies(
    search: str | None, tag: tuple[str, ...], deleted: bool, as_json: bool, connection: Connection
) -> None:
    """List the studies."""
    studies = [study._fields for study in _server.find(connection, search, tag, deleted)]
    if as_json:
        show_json({"studies": studies})
    else:
        show_table(*_tables.studies(studies))


@click.command()
@click.argument("study", required=False)
@options.as_json
@options.server
def status(study: str | None, as_json: bool, connection: Connection) -> None:
    """Show where a study stands; without one, whether the server is ready."""
    if study is None:
        fields = connection.call("GET", "/readyz")
    else:
        fields = _server.load(connection, study)._fields
    if as_json:
        show_json(fields)
    elif study is None:
        worker = "running" if fields["worker_alive"] else "none, so no model is fitted"
        show_facts([("server", connection.url), ("version", fields["version"]), ("worker", worker)])
    else:
        show_facts([("name", fields["name"] or ""), ("id", fields["id"]), *_tables.facts(fields)])
        show("")
        show_table(*_tables.parameters(fields))
        _notices.warn_of_suspects(fields)


@click.command()
@options.study
@click.argument("changes", nargs=-1, metavar="[FIELD=VALUE | FILE]...")
@options.as_json
@options.server
def update(study: str, changes: tuple[str, ...], as_json: bool, connection: Connection) -> None:
    """Change a study's state, plan or notes.

    A change is FIELD=VALUE, where dots lead into a field and null removes it; a JSON merge patch;
    or a whole definition file. They are applied together, or not at all.

    \b
    quantiler update tune max_trials=200 parameters.lr.high=0.5 'tags=[gpu, march]'
    quantiler update tune state=finished
    quantiler update tune.yaml
    """
    if not changes and not plans.is_file(study):
        raise click.UsageError("say what to change, as in max_trials=200 or state=paused")
    if not changes:
        study, changes = str(read_definition(Path(study))["name"]), (study,)
    opened = _server.load(connection, study)
    patch: dict[str, Any] = {}
    for word in changes:
        if isinstance(whole := outcome_in(word), dict):
            patch |= whole
        elif "=" not in word and plans.is_file(word):
            patch |= plans.patch_to(opened, plans.read(connection, Path(word)))
        else:
            _assign(patch, opened._fields, *options.assignments([word], "a change")[0])
    if not plans.apply(opened, patch):
        note("Nothing changed.")
    if as_json:
        show_json(opened._fields)


def _assign(patch: dict[str, Any], current: Any, path: str, text: str) -> None:
    # A name that the study has may hold dots itself.
    names = current if isinstance(current, dict) else {}
    known = [name for name in names if f"{path}.".startswith(f"{name}.")]
    key = max(known, key=len, default=path.partition(".")[0])
    if key == path:
        patch[key] = _value(key, text, names.get(key))
    else:
        if not isinstance(patch.get(key), dict):
            patch[key] = {}
        _assign(patch[key], names.get(key), path[len(key) + 1 :], text)


def _value(key: str, text: str, old: Any) -> Any:
    if text == "null":
        return None
    if key in ("description", "formula"):
        return text
    if text.startswith(("[", "{")):
        try:
            return from_yaml(text)
        except ValueError as error:
            raise click.UsageError(printable(f"{key}: {error}")) from None
    if isinstance(old, list):
        raise click.UsageError(
            printable(f"{key} is a list: write '{key}=[{text}]', with all that it is to hold")
        )
    return options.value_in(text)


@click.command()
@options.study
@click.option("--purge", is_flag=True, help="Remove its data for good.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before purging.")
@options.server
def delete(study: str, purge: bool, yes: bool, connection: Connection) -> None:
    """Hide a study, and free its name."""
    if not purge:
        opened = _server.load(connection, study)
        opened.delete()
        show(f"Deleted. To bring it back: quantiler undelete {opened.id}")
        return
    if not yes and sys.stdin.isatty():
        click.confirm(printable(f"Remove {study} and its trials for good?"), abort=True, err=True)
    # Not opened first, since a deleted study can be purged but not read.
    connection.call("DELETE", study_path(study), query={"purge": True}, timeout=FILE_SECONDS)
    show("Purged.")


@click.command()
@click.argument("id")
@options.as_json
@options.server
def undelete(id: str, as_json: bool, connection: Connection) -> None:
    """Bring a deleted study back. `list --deleted` shows the ids."""
    show_study(_server.undelete(connection, id)._fields, as_json)
