"""Databases that last for one run."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import psycopg
from sqlalchemy import make_url


@contextmanager
def scratch_database(server_url: str | None) -> Iterator[str]:
    """On that PostgreSQL server or, with none, in a SQLite file."""
    if server_url is None:
        with TemporaryDirectory() as folder:
            yield f"sqlite:///{folder}/quantiler.db"
        return
    name = "load_" + secrets.token_hex(4)
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(server_url).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
