"""The JSON export, loaded again."""

import copy
import json
import random

import pytest

from app import tokens
from app.domain.access import FULL_ACCESS, Scope
from app.domain.errors import QuantilerError
from app.exchange.backup.format import TRIAL_FIELDS
from app.exchange.backup.restoring import restore
from app.storage.database import Database
from app.storage.migrate import migrate
from app.storage.rows import TrialRow
from tests.exchange.eventful import IMPORTED, eventful_study
from tests.exchange.files import SAMPLES, FileStudy, post_file
from tests.support.processes import Server
from tests.support.study import UNIT, definition_of, ok, refused

FROZEN = json.loads((SAMPLES / "export_v1.json").read_bytes())


def restored(http, content, like, **options):
    """`like` is the study that was exported."""
    study = copy.copy(like)
    study.http, study.id = (
        http,
        ok(post_file(http, "/studies/restore", content, **options), 201)["id"],
    )
    study.path = f"/studies/{study.id}"
    return study


def everything(study):
    trials = study.trials()
    curves = [ok(study.get(f"/trials/{trial['number']}/progress")) for trial in trials]
    described = {k: x for k, x in study.read().items() if k not in ("model", "updated_at")}
    return json.dumps([described, trials, curves, study.best()])


def test_every_stored_field_of_a_trial_is_exported_or_derived():
    derived = {"study_key", "point_key", "suggested_key", "value", "loss", "on_front"}
    derived |= {"cost", "lacks_metrics", "changed_at"}
    assert set(TrialRow._fields) == {*TRIAL_FIELDS, *derived}


def test_a_study_moves_between_databases_without_loss(server, postgres_server):
    study = eventful_study(server.http)
    content = study.export("json")
    moved = restored(postgres_server.http, content, study)
    assert everything(moved) == everything(study)
    assert moved.export("json") == content
    assert ok(moved.http.post("/studies", json=study.definition))["id"] == study.id
    for each in (study, moved):
        ok(each.patch({"state": "active"}))
        assert ok(each.post("/trials/7/progress", {"step": 1, "value": 8}))["stop"]
        assert each.ask()["params"] == {"x": 1, "kind": None, "n": 3}


def test_a_copy_needs_a_name_and_goes_on_as_the_original_would(new_study):
    study = new_study()
    study.load("x,value\n0.5,1\n")
    study.ask(wait=0)
    content = study.export("json")
    assert "?name=" in refused(
        post_file(study.http, "/studies/restore", content), 409, "study_conflict"
    )
    twin = restored(study.http, content, study, name=study.name + "-copy")
    assert twin.id != study.id
    assert twin.load("x,value\n0.5,1\n")["unchanged"] == 1
    assert twin.ask(wait=60)["params"] == study.ask(wait=60)["params"]


def test_the_front_arms_and_predictions_come_back(new_study):
    goals = {"a": {"goal": "minimize"}, "b": {"goal": "maximize"}}
    pareto = new_study(metrics=goals)
    pareto.load("x,a,b\n0,1,1\n0.5,2,2\n1,3,0\n")
    assert [
        x["number"]
        for x in restored(pareto.http, pareto.export("json"), pareto, name="front").best()
    ] == [0, 1]
    bandit = new_study({"arm": {"type": "categorical", "choices": [0, 1]}}, strategy="ucb")
    bandit.load("arm,value\n0,1\n0,2\n1,5\n")
    twin = restored(bandit.http, bandit.export("json"), bandit, name="arms")
    assert ok(twin.get("/arms")) == ok(bandit.get("/arms"))
    study = new_study()
    study.load("x,value\n" + "".join(f"{n / 20},{n}\n" for n in range(20)))
    ok(study.post("/predict", {"points": [{"x": 0.5}]}, wait=60))
    study.tell(study.ask(wait=60), 3)
    assert study.ask(wait=60)["prediction"]
    assert (
        restored(study.http, study.export("json"), study, name="fitted").trials() == study.trials()
    )


def test_a_purged_study_is_restored_with_its_id_and_fitted_afresh(new_study):
    study = new_study()
    rows = [f"{n / 20},{n}\n" for n in range(20)]
    study.load("x,value\n" + "".join(rows[:12]))
    earlier = study.export("json")
    study.load("x,value\n" + "".join(rows))
    study.ask(wait=60)
    assert study.http.delete(study.path, params={"purge": True}).status_code == 204
    back = restored(study.http, earlier, study)
    back.ask(wait=60)
    assert (back.id, back.read()["model"]["results_seen"]) == (study.id, 12)


def holds(found, frozen):
    """Later releases may add fields."""
    if isinstance(frozen, dict):
        return all(name in found and holds(found[name], x) for name, x in frozen.items())
    if isinstance(frozen, list):
        return len(found) == len(frozen) and all(map(holds, found, frozen))
    return json.dumps(found) == json.dumps(frozen)


def test_an_export_of_the_first_release_opens_whole(http):
    """Never change the sample: it stands for files that users keep."""
    study = restored(http, json.dumps(FROZEN), FileStudy(http))
    again = json.loads(study.export("json"))
    assert holds(again, {k: x for k, x in FROZEN.items() if k != "format_version"})
    assert [trial["value"] for trial in study.best()] == [0.5]


def test_rows_that_the_first_release_imported_are_still_recognised(new_study):
    study = new_study(FROZEN["earlier_definitions"][0]["definition"]["parameters"])
    study.load(IMPORTED)
    assert json.loads(study.export("json"))["imports"] == FROZEN["imports"]


def changed(path, value):
    document = place = copy.deepcopy(FROZEN)
    *parents, last = path
    for step in parents:
        place = place[step]
    place[last] = value
    return json.dumps(document)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (changed(["format_version"], 2), "newer release"),
        (json.dumps(FROZEN)[:-40], "not a whole JSON export"),
        (json.dumps(definition_of()), "not an export"),
        (changed(["definition", "constraints"], ["x >"]), "definition"),
        (changed(["trials", 11, "number"], 3), "trials.11.number"),
        (changed(["trials", 1, "metrics"], {}), "trials.1.metrics"),
        (changed(["trials", 1, "metrics", "value"], float("nan")), "JSON"),
        (changed(["trials", 1, "params", "x"], "a"), "trials.1.params.x"),
        (changed(["trials", 1, "created_at"], "0001-01-01T00:00:00+05:00"), "trials.1.created_at"),
        (changed(["trials", 2, "progress"], FROZEN["trials"][2]["progress"] * 2), "twice"),
    ],
    ids=range(10),
)
def test_a_damaged_export_is_refused_and_leaves_nothing(server, content, words):
    response = post_file(server.http, "/studies/restore", content, name="damaged")
    assert words in refused(response, 422, "invalid")
    assert server.http.get("/studies/damaged").status_code == 404


def paths_in(value, path=()):
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield (*path, step)
            yield from paths_in(value[step], (*path, step))


def test_no_wrong_value_anywhere_gets_past_the_checks(database):
    random_, paths = random.Random(0), list(paths_in(FROZEN))
    wrong = [None, True, -1, 2**70, 1e308, "", "\0", "running", [], {}, [[]], {"a": 1}]
    refusals = 0
    for attempt in range(120):
        content = changed(random_.choice(paths), random_.choice(wrong)).encode()
        try:
            restore(database, content, FULL_ACCESS, f"attempt-{attempt}")
        except QuantilerError:
            refusals += 1
    assert 60 < refusals < 120


def test_tokens_and_the_upload_limit_hold_for_files(sqlite_url):
    database = Database(sqlite_url)
    migrate(database)
    reader = tokens.create(database, "reader", Scope.READ, "")
    lab = tokens.create(database, "lab", Scope.WRITE, "lab-")
    database.close()
    sheet, export = "x,value\n0.5,1\n0.7,2\n", json.dumps(FROZEN)
    with Server(sqlite_url, "api", max_body_bytes=1000, max_upload_bytes=20_000) as server:
        http = server.http
        refused(post_file(http, "/infer", sheet), 401, "unauthorized")
        http.headers["Authorization"] = f"Bearer {lab}"
        study = FileStudy(http, {"x": UNIT}, name="lab-1")
        study.load(sheet)
        refused(study.send(sheet * 2000), 413, "too_large")
        ok(post_file(http, "/studies/restore", export, name="lab-2"), 201)
        for response in (
            post_file(http, "/studies/restore", export),
            post_file(http, "/infer", sheet, name="other"),
            post_file(http, "/studies/other/import", sheet),
            http.get("/studies/other/export"),
        ):
            refused(response, 403, "forbidden")
        http.headers["Authorization"] = f"Bearer {reader}"
        ok(post_file(http, "/infer", sheet))
        assert study.export("json")
        refused(study.send(sheet), 403, "forbidden")
        refused(post_file(http, "/studies/restore", export, name="lab-3"), 403, "forbidden")
