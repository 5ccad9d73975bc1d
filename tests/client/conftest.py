import json
import secrets
from pathlib import Path

import pytest
import quantiler
from click.testing import CliRunner
from quantiler._cli import main

from tests.support.waiting import free_port

UNIT = {"type": "float", "low": 0, "high": 1}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test of the client that needs a server is slow."""
    for item in items:
        if item.path.parent == Path(__file__).parent and "server" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def spool(monkeypatch, tmp_path):
    """No test reaches the developer's own server, token or waiting results."""
    monkeypatch.setenv("QUANTILER_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("QUANTILER_SPOOL_DIR", str(tmp_path / "spool"))
    monkeypatch.delenv("QUANTILER_TOKEN", raising=False)
    monkeypatch.delenv("QUANTILER_RETRY_SECONDS", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "spool"


@pytest.fixture
def name(server, spool, monkeypatch):
    """A fresh name on the shared server, which QUANTILER_URL now points to."""
    monkeypatch.setenv("QUANTILER_URL", server.url)
    return "client-" + secrets.token_hex(6)


@pytest.fixture
def new_study(name):
    """By default one float x, minimised at random, which spares the worker its fits."""

    def create(parameters=None, **fields):
        goal = {} if "metrics" in fields else {"direction": "minimize"}
        definition = {"name": name, "strategy": "random", "seed": 0, **goal, **fields}
        return quantiler.create_study(parameters=parameters or {"x": UNIT}, **definition)

    return create


@pytest.fixture
def cli():
    """Runs the command and checks its exit status. With --json, returns what it printed."""

    def run(*words, status=0, stdin=None):
        done = CliRunner().invoke(main, list(map(str, words)), stdin, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return json.loads(done.stdout) if "--json" in words and status == 0 else done

    return run


@pytest.fixture
def terminal(monkeypatch):
    """Commands take their standard input for a terminal."""
    monkeypatch.setattr("quantiler._cli.output.is_interactive", lambda: True)
