import re
from pathlib import Path

import pytest

from app import tokens
from app.domain.access import Scope
from app.domain.errors import Invalid, Unauthorized
from app.storage.database import Database
from app.storage.migrate import migrate
from tests.support.processes import Server, Worker, run_command
from tests.support.study import Study, definition_of, ok, refused

ADMIN_ONLY = {("DELETE", "/studies/{study}"), ("POST", "/studies/{study}/undelete")}
CHANGE_NOTHING = {("POST", "/studies/{study}" + path) for path in ("/predict", "/recommend")}
CHANGE_NOTHING |= {("POST", path) for path in ("/infer", "/descriptors", "/designs", "/samples")}


@pytest.fixture(scope="module")
def closed(tmp_path_factory):
    """A server whose `http` has an admin's token, and whose `secrets` hold the others."""
    url = f"sqlite:///{tmp_path_factory.mktemp('tokens')}/quantiler.db"
    database = Database(url)
    migrate(database)
    made = {str(scope): tokens.create(database, scope, scope, "") for scope in Scope}
    made["lab"] = tokens.create(database, "lab", Scope.ADMIN, "lab_")
    database.close()
    with Server(url, "api", log_level="debug") as server:
        server.secrets = made
        server.http.headers.update(bearer(made["admin"]))
        yield server


@pytest.fixture(scope="module")
def operations(closed):
    paths = ok(closed.http.get("/openapi.json"))["paths"]
    found = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    assert len(found) > 20
    return found - {("GET", "/healthz"), ("GET", "/readyz")}


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def answered(server, operations, status, headers, study="absent"):
    """The operations that answer with that status."""

    def status_of(method, path):
        url = re.sub(r"\{\w+\}", "0", path.replace("{study}", study).replace("{kind}", "history"))
        body = {"/result": {"value": 1}, "/progress": {"step": 1}, "/predict": {"points": []}}
        body["/catalogue"] = body["/remove"] = {"points": [{"x": 0}]}
        body["/results"] = {"results": [{"number": 0, "value": 1}]}
        body["/cancel"] = {"numbers": [0]}
        body["/trials"] = {"trials": [{"params": {}}]}
        given = body.get(path[path.rindex("/") :], {}) if method[0] == "P" else None
        request = server.http.build_request(method, url, json=given)
        del request.headers["Authorization"]
        request.headers.update(headers)
        return server.http.send(request).status_code

    return {operation for operation in operations if status_of(*operation) == status}


@pytest.mark.parametrize(
    "headers",
    [{}, bearer("qt_wrong"), {"Authorization": "Bearer"}, {"Cookie": "quantiler_token=x"}],
)
def test_every_route_but_health_needs_a_token(closed, operations, headers):
    pages = {("GET", path) for path in ("/", "/docs", "/openapi.json")}
    assert answered(closed, operations | pages, 401, headers) == operations | pages
    health = {("GET", "/healthz"), ("GET", "/readyz")}
    assert answered(closed, health, 200, headers) == health


def test_a_refusal_says_how_to_authenticate(closed):
    response = closed.http.get("/studies", headers={"Authorization": "Basic eDp4"})
    assert "Bearer" in refused(response, 401, "unauthorized")
    assert response.headers["www-authenticate"] == "Bearer"


def test_each_scope_allows_what_it_says(closed, operations):
    def forbidden(scope):
        return answered(closed, operations, 403, bearer(closed.secrets[scope]))

    changing = {each for each in operations if each[0] not in ("GET", "HEAD")} - CHANGE_NOTHING
    assert forbidden("read") == changing | {("GET", "/studies/{study}/suggest")}
    assert forbidden("write") == ADMIN_ONLY
    assert forbidden("admin") == set()


def test_a_prefix_keeps_a_token_out_of_other_studies(closed, operations):
    http, lab = closed.http, bearer(closed.secrets["lab"])
    own, nameless = Study(http, name="lab_one"), Study(http, name=None)
    others = [Study(http, name=name) for name in ("LAB_two", "labXthree")]
    of_a_study = {each for each in operations if "{study}" in each[1]}
    # A name that does not exist is refused alike, so that names cannot be guessed.
    for study in (others[0].name, others[1].id, nameless.id, "absent"):
        assert answered(closed, of_a_study, 403, lab, study) == of_a_study
    for query in ({}, {"search": "t"}, {"search": nameless.id}):
        listed = ok(http.get("/studies", params=query, headers=lab))["studies"]
        assert [study["name"] for study in listed] == ([] if query else ["lab_one"])
    for name in ("other", None):
        refused(http.post("/studies", json=definition_of(name=name), headers=lab), 403, "forbidden")
    export = own.get("/export", lab, format="json").content
    as_json = lab | {"Content-Type": "application/json"}
    restored = http.post("/studies/restore?name=other", content=export, headers=as_json)
    refused(restored, 403, "forbidden")
    assert answered(closed, of_a_study, 403, lab, own.id) == set()


@pytest.mark.slow
def test_a_model_serves_a_token_only_if_its_sources_are_readable_or_shared(closed):
    http, lab = closed.http, bearer(closed.secrets["lab"])
    source = Study(http, name="secret-recipe")
    history = [{"params": {"x": i / 11}, "value": (i / 11 - 0.3) ** 2} for i in range(12)]
    source.add(history)
    study = Study(http, name="lab_learner", learn_from=[source.name], noisy=True)
    study.add(history[::2])
    pages = f"/ui/studies/{study.id}"

    def model_answers():
        return [
            study.get("/suggest", lab, wait=60),
            study.post("/suggestions", {"count": 2}, lab),
            study.post("/predict", {"points": [{"x": 0}]}, lab, wait=60),
            study.post("/recommend", {}, lab),
            *(study.get(path, lab) for path in ("/importance", "/outlook", "/best")),
            http.get(pages + "/findings?metric=value", headers=lab),
            *(study.get(f"/figures/{x}", lab) for x in ("slice", "importance", "calibration")),
        ]

    def other_answers():
        return [
            *(study.get(path, lab) for path in ("", "/trials", "/trials/6", "/sources")),
            study.get("/export", lab, format="json"),
            http.patch(study.path + "/trials/6", json={"metadata": {}}, headers=lab),
            http.put(study.path + "/trials/6/result", json={"value": 0.01}, headers=lab),
            study.post("/trials/7/cancel", headers=lab),
            *(http.get(pages + x, headers=lab) for x in ("", "/waiting", "/trials?number=6")),
            *(study.get(f"/figures/{x}", lab) for x in ("history", "parallel", "compare")),
            http.get("/ui/studies", headers=lab),
        ]

    with Worker(closed.database_url):
        assert all(trial["prediction"] for trial in study.ask_batch(3, wait=60))
        ok(study.get("/importance", wait=60))
        for answer in model_answers():
            detail = refused(answer, 403, "forbidden")
            assert "shared" in detail and "secret" not in detail
        for answer in other_answers():
            assert answer.is_success and not re.search(
                'secret|quantiles|"estimates":{', answer.text
            )
        assert "secret-recipe" not in study.get("/export", lab, format="html").text
        assert "predicted" not in study.get("/export", lab, format="csv").text
        assert "shared" in ok(http.get(pages + "/pulse", headers=lab))["model_forbidden"]
        ok(source.patch({"shared": True}))
        assert all(answer.is_success for answer in model_answers())
        assert ok(study.get("/trials/6", lab))["prediction"]
        assert not any("secret" in answer.text for answer in other_answers())
    ok(http.post("/studies", json=source.definition))  # joining does not compare `shared`
    assert http.delete(study.path).is_success


def test_with_tokens_any_host_name_will_do(closed):
    ok(closed.http.get("/studies", headers={"Host": "quantiler.example"}))


def test_no_secret_is_stored_or_logged(closed):
    for secret in closed.secrets.values():
        ok(closed.http.get("/studies", headers=bearer(secret)))
        assert secret not in closed.http.get("/studies", params={"token": secret}).text
    folder = Path(closed.database_url.removeprefix("sqlite:///")).parent
    kept = closed.log.encode() + b"".join(file.read_bytes() for file in folder.iterdir())
    assert b"/studies" in kept and b"lab_" in kept
    assert not any(secret.encode() in kept for secret in closed.secrets.values())


def test_a_token_is_created_listed_and_revoked_on_a_running_server(closed):
    url = closed.database_url
    secret = closed.create_token("[bold]Ada", "read", "ada.")
    ok(closed.http.get("/studies", headers=bearer(secret)))
    run_command(url, "token", "revoke", "[bold]Ada")
    refused(closed.http.get("/studies", headers=bearer(secret)), 401, "unauthorized")
    listed = run_command(url, "token", "list").stdout
    assert re.search(r"\[bold\]Ada +read +ada\. +[\d :-]{16} +[\d :-]{16}", listed)
    assert secret not in listed


def test_revoking_the_last_token_does_not_open_the_server(database):
    assert tokens.Keyring(database).is_open
    first = tokens.create(database, "ada", Scope.WRITE, "")
    with pytest.raises(Invalid, match="exists"):
        tokens.create(database, "ada", Scope.READ, "")
    tokens.revoke(database, "ada")
    for secret in (None, first):
        with pytest.raises(Unauthorized):
            tokens.Keyring(database).grant_for(secret)
    second = tokens.create(database, "ada", Scope.READ, "")
    assert tokens.Keyring(database).grant_for(second).scope == Scope.READ
