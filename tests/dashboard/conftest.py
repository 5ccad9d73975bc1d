"""Real Chromium. Any error in a page's console fails the test."""

import os
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from app.storage.database import Database
from app.storage.migrate import migrate
from tests.dashboard.pages import Visitor
from tests.support.processes import Server

# The headless shell takes half the CPU time of the whole browser.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# Only keeps a broken test from hanging.
PATIENCE_MS = 90_000


@pytest.fixture(scope="module")
def browser(require):
    """For one module only: while Playwright runs, no other test could start an event loop."""
    installed = next(filter(None, map(shutil.which, NAMES)), None)
    path = os.environ.get("QUANTILER_TEST_CHROMIUM") or installed
    require(path, "Chromium is not installed, and QUANTILER_TEST_CHROMIUM is not set")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        # With no WebGL, as on many lab machines.
        flags = ["--disable-gpu", "--disable-software-rasterizer", "--disable-quic"]
        running = playwright.chromium.launch(executable_path=path, args=flags)
        yield running
        running.close()


@pytest.fixture(scope="module")
def shared_page(browser):
    """Tests share one tab, since loading the plotting library is most of what a test costs."""
    context = browser.new_context(locale="en-GB", permissions=["clipboard-write"])
    context.set_default_timeout(PATIENCE_MS)
    page = context.new_page()
    page.on("dialog", lambda dialog: dialog.accept())
    yield page
    context.close()


@pytest.fixture
def visit(shared_page):
    """`visit(server)` gives a `Visitor` to that server."""
    visitors = []

    def start(server):
        visitors.append(Visitor(shared_page, server.url))
        return visitors[-1]

    yield start
    for visitor in visitors:
        visitor.leave()
        assert visitor.errors == []


@pytest.fixture
def user(visit, server):
    return visit(server)


@pytest.fixture
def clerk(visit, own_server):
    """For work that needs no model."""
    return visit(own_server)


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    """An API process with no study, no token and no worker. Its `database` is open here too."""
    url = f"sqlite:///{tmp_path_factory.mktemp('db')}/quantiler.db"
    with closing(Database(url)) as database:
        migrate(database)
        with Server(url, "api") as running:
            running.database = database
            yield running
