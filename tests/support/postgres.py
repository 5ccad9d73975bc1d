"""A throwaway PostgreSQL server, made from the installed binaries."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
from sqlalchemy import make_url

from tests.support.processes import is_running
from tests.support.waiting import free_port, until

_USUAL_PLACES = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")


def find_binaries():
    if given := os.environ.get("QUANTILER_TEST_POSTGRES_BIN"):
        return Path(given)
    folders = [f for place in _USUAL_PLACES for f in sorted(Path("/").glob(place), reverse=True)]
    if on_path := shutil.which("initdb"):
        folders.append(Path(on_path).resolve().parent)
    return next((folder for folder in folders if (folder / "postgres").exists()), None)


def unprivileged():
    """Options for `subprocess`: neither Postgres nor PgBouncer runs as root."""
    return {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}


def unprivileged_folder():
    folder = Path(tempfile.mkdtemp(prefix="quantiler-"))
    if unprivileged():
        shutil.chown(folder, "nobody")
    return folder


def create_database(server_url, copy_of=None):
    """The URL of a new database on that server: empty, or a copy of the one at another URL."""
    name = "quantiler_test_" + secrets.token_hex(6)
    template = make_url(copy_of).database if copy_of else "DEFAULT"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return make_url(server_url).set(database=name).render_as_string(hide_password=False)


def drop_database(server_url, url):
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {make_url(url).database} WITH (FORCE)")


def at_port(url, port):
    return make_url(url).set(port=port).render_as_string(hide_password=False)


class Postgres:
    """`with Postgres() as server: server.url`. Without `fsync`, it still survives `crash`."""

    def __init__(self, *, fsync=False, binaries=None):
        self.binaries = Path(binaries) if binaries else find_binaries()
        self.port = free_port()
        self.url = f"postgresql://quantiler@127.0.0.1:{self.port}/postgres"
        self._fsync = fsync

    def __enter__(self):
        self.folder = unprivileged_folder()
        options = ["-Ddata", "-Uquantiler", "-Atrust", "-EUTF8", "--no-locale", "--no-sync"]
        command = [self.binaries / "initdb", *options]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **unprivileged())
        self.start()
        return self

    def __exit__(self, *_):
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        command = [self.binaries / "postgres", *options, *([] if self._fsync else ["-F"])]
        with (self.folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                command, cwd=self.folder, stdout=log, stderr=log, **unprivileged()
            )
        until(self._accepts)

    def crash(self):
        """Kill every process of the server at once, with no checkpoint."""
        self._process.send_signal(signal.SIGSTOP)
        children = psutil.Process(self._process.pid).children()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        self._process.kill()
        self._process.wait()
        until(lambda: not any(map(is_running, children)))

    @contextmanager
    def frozen(self):
        """Connections stay open, and nothing answers."""
        server = psutil.Process(self._process.pid)
        server.suspend()
        children = server.children()
        try:
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.suspend()
            yield
        finally:
            for process in [*children, server]:
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def require_passwords(self):
        """Everywhere but at `url`."""
        rules = "host postgres quantiler all trust\nhost all all all scram-sha-256\n"
        (self.folder / "data" / "pg_hba.conf").write_text(rules)
        self._process.send_signal(signal.SIGHUP)

    def _accepts(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True
        return False
