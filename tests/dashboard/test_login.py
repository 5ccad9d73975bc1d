"""A server with tokens."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from app import tokens
from app.domain.access import Scope
from tests.support.study import Study, definition_of, ok, refused
from tests.support.waiting import until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def guarded(own_server):
    server = own_server
    server.ours, server.theirs = (Study(server.http, name=x) for x in ("lab-one", "other"))
    server.ours.ask_batch(2)
    server.token = lambda name, scope, prefix="": _new_token(server, name, scope, prefix)
    server.admin = server.token("admin", Scope.ADMIN)
    until(lambda: server.http.get("/studies").status_code == 401)
    return server


def _new_token(server, name, scope, prefix):
    secret = tokens.create(server.database, name, scope, prefix)
    until(lambda: server.http.get("/ui/session", headers=bearer(secret)).is_success)
    return secret


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def sign_in(user, secret):
    user.field("Access token").fill(secret)
    user.page.keyboard.press("Enter")


def test_a_reader_signs_in_and_is_offered_no_change(visit, guarded):
    user = visit(guarded)
    user.refusals = {401, 403}
    user.go("studies/lab-one/settings")
    sign_in(user, "qt_wrong")
    user.sees("The token is unknown or revoked")
    sign_in(user, guarded.token("reader", Scope.READ, "lab-"))
    user.sees("reader · read only")
    expect(user.drawn().get_by_role("button")).to_have_count(0)
    expect(user.page.get_by_role("button", name="Pause")).to_have_count(0)
    expect(user.page.get_by_role("link", name="Run trials")).to_have_count(0)
    expect(user.tab("Files").locator("input")).to_have_count(0)
    user.tab("Trials")
    user.press("Trial 0")
    expect(user.dialog.get_by_role("button")).to_have_text(["✕"])
    assert user.page.evaluate("document.cookie") == ""

    user.go("studies/other")
    user.sees("This token is limited")
    user.go()
    user.sees("lab-one")
    assert [row[0] for row in user.rows("Studies")] == ["lab-one"]
    user.press("Sign out")
    expect(user.field("Access token")).to_be_visible()
    assert user.page.context.cookies() == []


def test_a_token_revoked_in_mid_work_loses_nothing(visit, guarded):
    user = visit(guarded)
    user.refusals = {401}
    user.page.context.clear_cookies()
    user.go("studies/lab-one/settings")
    sign_in(user, old := guarded.token("old", Scope.WRITE))
    expect(user.drawn().get_by_role("button", name="Change the options")).to_be_visible()
    expect(user.page.get_by_role("button", name="Delete the study")).to_have_count(0)
    user.tab("Run trials")
    user.field("value of trial 1").fill("0.5")
    user.press("Sign out")
    user.sees("is not saved yet")
    user.save("Cancel")
    tokens.revoke(guarded.database, "old")
    until(lambda: guarded.http.get("/ui/session", headers=bearer(old)).status_code == 401)
    user.poll()
    sign_in(user, guarded.token("new", Scope.WRITE))
    user.sees("new · write")
    user.press("Save results")
    user.sees("1 result saved")
    assert ok(guarded.ours.get("/trials/1", bearer(guarded.admin)))["value"] == 0.5
    user.page.context.clear_cookies()


def test_a_limited_token_is_told_of_an_unshared_source_and_must_name_its_study(visit, guarded):
    user, admin = visit(guarded), bearer(guarded.admin)
    user.refusals = {401, 403}
    ok(
        guarded.http.post(
            "/studies", json=definition_of(name="lab-two", learn_from=["other"]), headers=admin
        ),
        201,
    )
    user.go("studies/lab-two/run")
    sign_in(user, guarded.token("team", Scope.WRITE, "lab-"))
    user.sees("This token may not use the model")
    user.press("Suggest trials")
    expect(user.page.locator("form").get_by_role("alert")).to_contain_text("share")
    expect(user.tab("Model")).to_contain_text("may not use the model")
    ok(guarded.http.patch(guarded.theirs.path, json={"shared": True}, headers=admin))
    user.tab("Run trials")
    expect(user.page.get_by_text("may not use the model")).to_have_count(0)
    user.press("Suggest trials")
    user.sees("8 trials to run")

    user.go("new")
    user.press("Create the study")
    user.told("Study name", "Add the study's own name after “lab-”")
    user.page.context.clear_cookies()


@contextmanager
def proxied(server, prefix):
    """A proxy that puts the server under a path, and tells it nothing of that."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            url, headers = server.url + self.path.removeprefix(prefix), self.headers.items()
            answer = transport.handle_request(
                httpx.Request(self.command, url, headers=headers, content=body)
            )
            self.send_response_only(answer.status_code if self.path.startswith(prefix) else 404)
            for name, value in answer.headers.multi_items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.writelines(answer.iter_raw())

        do_GET = do_POST = do_PUT = do_DELETE = forward

    with (
        httpx.HTTPTransport() as transport,
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy,
    ):
        threading.Thread(target=proxy.serve_forever, args=[0.05]).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{proxy.server_port}{prefix}")
        finally:
            proxy.shutdown()


def test_under_a_proxys_path_the_pages_work_and_the_token_stays_there(visit, guarded):
    with proxied(guarded, "/tools/q") as proxy:
        user = visit(proxy)
        user.refusals = {401}
        user.go("studies/lab-one/run")
        sign_in(user, guarded.admin)
        user.fill({"value of trial 0": "2"})
        user.press("Save results")
        user.sees("1 result saved")
        user.tab("Files")
        assert b"quantiler_trial" in user.download("CSV")
        assert [cookie["path"] for cookie in user.page.context.cookies()] == ["/tools/q"]
        user.press("Sign out")
        expect(user.field("Access token")).to_be_visible()
        assert user.page.context.cookies() == []
        user.page.goto("about:blank")


def test_no_data_is_served_without_the_right_token(guarded):
    limited = bearer(guarded.token("limited", Scope.ADMIN, "lab-"))
    for page in ("/", "/docs"):
        assert guarded.http.get(page).status_code == 401
        assert guarded.http.get(page, headers=limited).status_code == 200
    refused(guarded.http.get("/ui/studies"), 401, "unauthorized")
    parts = ["", "/pulse", "/trials", "/waiting", "/failures"]
    for part in (*parts, "/findings?metric=value"):
        path = f"/ui/studies/{guarded.theirs.id}{part}"
        refused(guarded.http.get(path), 401, "unauthorized")
        refused(guarded.http.get(path, headers=limited), 403, "forbidden")


def test_the_cookie_is_kept_from_scripts_and_other_sites(guarded):
    def login(**headers):
        answer = guarded.http.post("/ui/session", json={"token": guarded.admin}, headers=headers)
        guarded.http.cookies.clear()
        return answer

    cookie = login().headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and "Secure" not in cookie
    assert "Secure" in login(Origin=guarded.url.replace("http", "https")).headers["set-cookie"]
    assert "Path=/q;" in login(**{"X-Forwarded-Prefix": "/q"}).headers["set-cookie"]
    elsewhere = {"Sec-Fetch-Site": "cross-site"}
    refused(login(**elsewhere), 403, "forbidden")
    forged = elsewhere | {"Cookie": cookie.partition(";")[0]}
    refused(guarded.ours.post("/suggestions", headers=forged), 403, "forbidden")
    refused(guarded.http.delete("/ui/session", headers=forged), 403, "forbidden")
