"""A real browser: Chromium, or Firefox on request. Any error in a page's console fails the test.

The content security policy makes any request to another site such an error.
"""

import os
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from app.storage.database import Database
from tests.dashboard.pages import NO_PLOTLY, RECORD_REQUESTS, Visitor
from tests.support.processes import Server

# The headless shell takes half the CPU time of the whole browser.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
FIREFOX = os.environ.get("QUANTILER_TEST_FIREFOX")
# Only keeps a broken test from hanging. Swagger UI alone takes 7 seconds of CPU to open a route.
TIMEOUT_MS = 90_000


@pytest.fixture(scope="module")
def browser(require):
    """For one module only: while Playwright runs, no other test could start an event loop."""
    installed = next(filter(None, map(shutil.which, NAMES)), None)
    path = os.environ.get("QUANTILER_TEST_CHROMIUM") or installed
    require(path or FIREFOX, "Chromium is not installed, and QUANTILER_TEST_CHROMIUM is not set")
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        if FIREFOX:
            # This channel drives an ordinary Firefox, by WebDriver BiDi.
            clipboard = {"dom.events.testing.asyncClipboard": True}
            running = playwright.firefox.launch(
                channel="moz-firefox", executable_path=FIREFOX, firefox_user_prefs=clipboard
            )
        else:
            # With no WebGL, as on many lab machines.
            flags = ["--disable-gpu", "--disable-software-rasterizer", "--disable-quic"]
            running = playwright.chromium.launch(executable_path=path, args=flags)
        yield running
        running.close()


@pytest.fixture(scope="module")
def shared_page(browser, request):
    """A module's tests share one tab. Plotly is slow, so it draws only where `DRAWS` is set."""
    context = browser.new_context(
        locale="en-GB", permissions=[] if FIREFOX else ["clipboard-write"]
    )
    context.set_default_timeout(TIMEOUT_MS)
    context.add_init_script(RECORD_REQUESTS)
    if not getattr(request.module, "DRAWS", False):
        context.add_init_script(NO_PLOTLY)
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


@pytest.fixture(scope="module")
def own_server(tmp_path_factory, sqlite_template):
    """An API process with no study, no token and no worker. Its `database` is open here too."""
    file = tmp_path_factory.mktemp("db") / "quantiler.db"
    url = f"sqlite:///{shutil.copy(sqlite_template.removeprefix('sqlite:///'), file)}"
    with closing(Database(url)) as database, Server(url, "api") as running:
        running.database = database
        yield running
