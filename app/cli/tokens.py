"""`quantiler-server token`."""

import sys
import time
from typing import Annotated

import typer

from app import tokens
from app.cli import startup
from app.domain.access import Scope
from app.storage.migrate import migrate_if_new

commands = typer.Typer(no_args_is_help=True, help="Create, list and revoke access tokens.")

Name = Annotated[str, typer.Argument(help="Whose the token is, or what it is for.")]


@commands.command()
def create(
    name: Name,
    scope: Annotated[
        Scope, typer.Option(help="read looks; write runs studies; admin also deletes them.")
    ] = Scope.WRITE,
    prefix: Annotated[str, typer.Option(help="Only studies whose names start with this.")] = "",
) -> None:
    """Print a new token. From the first one on, every request needs a token."""
    with startup.configured() as (_, database):
        migrate_if_new(database)
        print(tokens.create(database, name, scope, prefix), flush=True)
    _let_servers_notice()
    print("Keep this token: it cannot be shown again.", file=sys.stderr)


@commands.command("list")
def list_tokens() -> None:
    """List the tokens, without their secrets."""
    from rich.console import Console
    from rich.table import Table

    table = Table("Name", "Scope", "Prefix", "Created (UTC)", "Revoked (UTC)", box=None)
    with startup.configured() as (_, database):
        migrate_if_new(database)
        for row in tokens.every(database):
            times = (
                f"{at:%Y-%m-%d %H:%M}" if at else "" for at in (row.created_at, row.revoked_at)
            )
            table.add_row(row.name, row.scope, row.prefix, *times)
    Console(markup=False, emoji=False, width=None if sys.stdout.isatty() else 500).print(table)


@commands.command()
def revoke(name: Name) -> None:
    """Revoke a token. The server stays closed even if it was the last."""
    with startup.configured() as (_, database):
        migrate_if_new(database)
        tokens.revoke(database, name)
    _let_servers_notice()
    print(f"Revoked {name}.")


def _let_servers_notice() -> None:
    """So that the change holds everywhere by the time the command returns."""
    time.sleep(tokens.REFRESH_SECONDS)
