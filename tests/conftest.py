"""Real databases and real servers. A test that takes `http` or `database_url` runs on both."""

import os

# Before NumPy loads: threads gain nothing on small fits.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import shutil
from collections import Counter
from contextlib import closing, contextmanager

import pytest

from app.storage.database import Database
from app.storage.migrate import migrate
from tests.support.postgres import Postgres, create_database, drop_database, find_binaries
from tests.support.processes import Server

KINDS = ["sqlite", "postgres"]
NO_POSTGRES = "PostgreSQL is not installed, and QUANTILER_TEST_POSTGRES_URL is not set"


def skip_or_fail(reason):
    """Under CI nothing may go untested."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count} TESTS DID NOT RUN: {reason}", red=True, bold=True)


@pytest.fixture(scope="session")
def require():
    """`require(found, "What is not installed")` skips the test, or fails it under CI."""
    return lambda found, reason: found or skip_or_fail(reason)


@pytest.fixture(scope="session")
def postgres_server_url(require):
    if given := os.environ.get("QUANTILER_TEST_POSTGRES_URL"):
        yield given
        return
    require(find_binaries(), NO_POSTGRES)
    with Postgres(binaries=os.environ.get("QUANTILER_TEST_SHARED_POSTGRES_BIN")) as server:
        yield server.url


@contextmanager
def _new_database(kind, request, copy_of=None):
    if kind == "sqlite":
        file = request.getfixturevalue("tmp_path_factory").mktemp("db") / "quantiler.db"
        if copy_of:
            shutil.copy(copy_of.removeprefix("sqlite:///"), file)
        yield f"sqlite:///{file}"
        return
    server_url = request.getfixturevalue("postgres_server_url")
    url = create_database(server_url, copy_of)
    yield url
    drop_database(server_url, url)


@pytest.fixture(scope="session")
def sqlite_template(request):
    yield from _template("sqlite", request)


@pytest.fixture(scope="session")
def postgres_template(request):
    yield from _template("postgres", request)


def _template(kind, request):
    with _new_database(kind, request) as url:
        with closing(Database(url)) as opened:
            migrate(opened)
        yield url


@pytest.fixture(params=KINDS)
def database_url(request):
    """An empty database of each kind, not migrated unless the test also takes `database`."""
    kind, is_opened = request.param, "database" in request.fixturenames
    template = request.getfixturevalue(f"{kind}_template") if is_opened else None
    with _new_database(kind, request, template) as url:
        yield url


@pytest.fixture
def sqlite_url(request):
    with _new_database("sqlite", request) as url:
        yield url


@pytest.fixture
def postgres_url(request):
    with _new_database("postgres", request) as url:
        yield url


@pytest.fixture
def database(database_url):
    """The same database, open in this process. Copying one is much quicker than migrating."""
    with closing(Database(database_url)) as opened:
        yield opened


@pytest.fixture(scope="session")
def server(request):
    """`serve` on SQLite, shared by all tests: give studies fresh names, and make no tokens."""
    with _new_database("sqlite", request) as url, Server(url) as running:
        yield running


@pytest.fixture(scope="session")
def postgres_server(request):
    with _new_database("postgres", request) as url, Server(url) as running:
        yield running


@pytest.fixture(params=KINDS)
def each_server(request):
    return request.getfixturevalue("server" if request.param == "sqlite" else "postgres_server")


@pytest.fixture
def http(each_server):
    return each_server.http
