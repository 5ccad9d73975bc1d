"""Bringing a database to this release's schema, and checking that it is there.

Alembic is imported only to migrate: it would be a seventh of every process's start-up.
"""

from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, func, inspect, select

from app.domain.errors import Invalid
from app.storage.database import Database, DatabaseDown
from app.storage.schema import VERSION_TABLE

if TYPE_CHECKING:
    from alembic.config import Config

_MIGRATION_LOCK = int.from_bytes(b"quantile")


def migrate(database: Database) -> None:
    """Upgrade the schema in one transaction. Several processes may do so at once."""
    if database.is_sqlite:
        try:
            Path(database.location).parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DatabaseDown(error) from error
    with database.read() as connection:
        is_current = _is_current(connection)
    if not is_current:  # so that a start needs neither the write lock nor room on the disk
        _upgrade(database)
    check_schema(database)


def _upgrade(database: Database) -> None:
    with database.write() as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql(
                "SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0"
            )
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        if not _is_current(connection):
            from alembic import command

            command.upgrade(alembic_config(connection), "head")


def check_schema(database: Database) -> None:
    """Raise `Invalid` unless the schema is this release's, and the role may use it."""
    with database.read() as connection:
        if not _is_current(connection):
            raise Invalid("The database is not migrated. Run `quantiler-server migrate` first.")
        if not database.is_sqlite:
            from app.storage import postgres  # psycopg would slow a start-up on SQLite

            postgres.check_role_and_settings(connection)


def migrate_if_new(database: Database) -> None:
    """Migrate only an empty database, for commands that run beside live servers."""
    if not database.is_sqlite or Path(database.location).exists():
        with database.read() as connection:
            is_new = revision(connection) is None
        if not is_new:
            return check_schema(database)
    return migrate(database)


def alembic_config(connection: Connection) -> "Config":
    """Return the configuration with which Alembic's commands work on that connection."""
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files("migrations")).replace("%", "%%"))
    return config


def revision(connection: Connection) -> str | None:
    """Return the number of the database's schema, or None if it has none."""
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()


def known_revisions() -> list[str]:
    """Return the revisions in order. Each is the number that its file's name starts with."""
    scripts = (files("migrations") / "versions").iterdir()
    return sorted(each.name[:4] for each in scripts if each.name.endswith(".py"))


def _is_current(connection: Connection) -> bool:
    found, known = revision(connection), known_revisions()
    if found and found not in known:
        raise Invalid(
            f"The database's schema ({found}) is newer than this release. Upgrade quantiler-server."
        )
    return found == known[-1]
