"""Whatever keeps a command from starting gets one clear line, and leaves nothing running."""

import socket
import sqlite3
import subprocess
from contextlib import closing

import pytest

from app.cli.startup import listening
from app.domain.errors import Invalid
from app.storage.database import Database
from app.storage.migrate import migrate
from tests.support.processes import COMMAND, environment, run_command

pytestmark = pytest.mark.slow


def refusal(database_url, *arguments, env=None, **settings):
    """The output ends only when every process that shares it has."""
    env = environment(database_url, **settings) | (env or {})
    done = subprocess.run(
        [COMMAND, *arguments], env=env, capture_output=True, text=True, timeout=90
    )
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    assert line.startswith("quantiler-server: ")
    return line


def test_a_taken_port(sqlite_url):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = refusal(sqlite_url, "serve", "--port", str(port))
    assert f"Cannot listen on 127.0.0.1:{port}: Address already in use. " in line
    assert "--port" in line


def test_connections_send_without_delay_on_any_event_loop():
    with (
        listening("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_an_unreachable_database():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        location = f"127.0.0.1:{deaf.getsockname()[1]}/lab"
        line = refusal(f"postgres://ada:hunter2@{location}", "serve", "--port", "0")
    assert f"Cannot use the database at {location}" in line and "refused" in line
    assert "hunter2" not in line


def test_a_file_that_is_no_database(tmp_path):
    (tmp_path / "notes").write_text("Not a database. " * 100)
    assert "not a database" in refusal(f"sqlite:///{tmp_path}/notes", "migrate")
    assert "Cannot use the database" in refusal(f"sqlite:///{tmp_path}/notes/q.db", "migrate")


def test_a_newer_schema(sqlite_url):
    database = Database(sqlite_url)
    migrate(database)
    database.close()
    with closing(sqlite3.connect(database.location)) as connection, connection:
        connection.execute("UPDATE quantiler_schema_version SET version_num = '9999'")
    assert "newer than this release" in refusal(sqlite_url, "serve", "--port", "0")


def test_a_missing_openmp_library(sqlite_url, tmp_path):
    """The stand-in loads a library that is not there, as LightGBM then does."""
    (tmp_path / "lightgbm.py").write_text("import ctypes\nctypes.CDLL('libgomp.so.absent')\n")
    line = refusal(sqlite_url, "serve", "--port", "0", env={"PYTHONPATH": str(tmp_path)})
    assert "OpenMP" in line and "apt install libgomp1" in line


def test_a_bad_setting(sqlite_url):
    assert "QUANTILER_POOL_SIZE" in refusal(sqlite_url, "migrate", pool_size="many")


def test_a_misspelt_setting_is_pointed_out(sqlite_url):
    others = {"url": "u", "token": "t", "spool_dir": "d", "retry_seconds": 1, "port": "p"}
    done = run_command(sqlite_url, "migrate", db_url="hunter2", **others)
    (line,) = done.stderr.splitlines()
    assert "QUANTILER_DB_URL is not a setting. Did you mean QUANTILER_DATABASE_URL?" in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    "url",
    [
        "mysql://ada:hunter2@localhost/lab",
        "postgresql://ada:x@hunter2@localhost/lab",
        "postgresql://ada:x@y/hunter2@localhost/lab",
        "postgresql://ada:hunter2/lab",
        "host=localhost password=hunter2",
        "sqlite://",
    ],
)
def test_an_unusable_url_is_not_repeated(url):
    with pytest.raises(Invalid) as raised:
        Database(url)
    assert "hunter2" not in raised.value.detail
