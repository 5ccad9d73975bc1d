"""The commands. Each imports what it needs, so that the quick ones start quickly."""

from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from app.cli import startup, tokens
from app.cli.supervisor import Supervisor, new_worker_id
from app.storage.migrate import check_schema, migrate

commands = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
commands.add_typer(tokens.commands, name="token")

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 takes a free one.")]


def _show_version(asked: bool) -> None:
    if asked:
        print(version("quantiler-server"))
        raise typer.Exit


@commands.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """The Quantiler server. Settings come from QUANTILER_* variables."""


@commands.command()
def serve(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Migrate, then run the API and one refit worker."""
    with startup.listening(host, port) as listener, startup.configured() as (settings, database):
        migrate(database)
        with Supervisor(database) as worker:
            from app.api.runtime import Runtime
            from app.cli.server import run_api

            if not worker.started.result():
                raise typer.Exit(1)
            run_api(Runtime(settings, database), listener)


@commands.command()
def api(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run the API alone."""
    with startup.listening(host, port) as listener, startup.configured() as (settings, database):
        check_schema(database)
        from app.api.runtime import Runtime
        from app.cli.server import run_api

        run_api(Runtime(settings, database), listener)


@commands.command(hidden=True)
def private(file: Path, folder: Path) -> None:
    """Serve a SQLite file to one user's programs. The client runs this for a sqlite:/// URL."""
    from app.cli.private import serve_privately

    serve_privately(file, folder)


@commands.command()
def worker(supervised_as: Annotated[str | None, typer.Option(hidden=True)] = None) -> None:
    """Run one refit worker."""
    with startup.configured() as (settings, database):
        if supervised_as:
            startup.when_input_ends(startup.stop_this_process)
        check_schema(database)
        from workers.worker import Worker

        Worker(database, settings, supervised_as or new_worker_id()).run()


@commands.command("migrate")
def migrate_database() -> None:
    """Bring the database to this release's schema."""
    with startup.configured() as (_, database):
        migrate(database)
        print(f"The database at {database.location} is up to date.")
