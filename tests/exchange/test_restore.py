"""The JSON export, loaded again."""

import copy
import json
import random

import pytest

from app import tokens
from app.domain.access import FULL_ACCESS, Grant, Scope
from app.domain.errors import QuantilerError
from app.exchange.export import export
from app.exchange.importing import import_trials
from app.exchange.options import ImportOptions
from app.exchange.restore import restore
from app.storage import studies
from app.storage.database import Database
from app.storage.migrate import migrate
from app.studies import lifecycle, update
from app.studies.context import StudyRef
from app.studies.transactions import reading
from tests.exchange.eventful import IMPORTED, eventful_study
from tests.exchange.files import SAMPLES, FileStudy, csv_of, post_file, rows_of
from tests.support.inline import InlineStudy, InlineWorker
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_copy_needs_a_name_and_goes_on_as_the_original_would(server, new_study):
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


@pytest.mark.slow
def test_the_front_arms_and_predictions_come_back(server, new_study):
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


@pytest.mark.slow
def test_a_purged_study_is_restored_with_its_id_and_fitted_afresh(server, new_study):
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


@pytest.mark.slow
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
def test_a_damaged_export_is_refused_and_leaves_nothing(api, content, words):
    response = post_file(api.http, "/studies/restore", content, name="damaged")
    assert words in refused(response, 422, "invalid")
    assert api.http.get("/studies/damaged").status_code == 404


def paths_in(value, path=()):
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield (*path, step)
            yield from paths_in(value[step], (*path, step))


@pytest.mark.slow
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


@pytest.mark.slow
def test_tokens_and_the_upload_limit_hold_for_files(sqlite_url):
    database = Database(sqlite_url)
    migrate(database)
    reader = tokens.create(database, "reader", Scope.READ, "")
    lab = tokens.create(database, "lab", Scope.WRITE, "lab-")
    database.close()
    sheet, backup = "x,value\n0.5,1\n0.7,2\n", json.dumps(FROZEN)
    with Server(sqlite_url, "api", max_body_bytes=1000, max_upload_bytes=20_000) as server:
        http = server.http
        refused(post_file(http, "/infer", sheet), 401, "unauthorized")
        http.headers["Authorization"] = f"Bearer {lab}"
        study = FileStudy(http, {"x": UNIT}, name="lab-1")
        study.load(sheet)
        refused(study.send(sheet * 2000), 413, "too_large")
        ok(post_file(http, "/studies/restore", backup, name="lab-2"), 201)
        for response in (
            post_file(http, "/studies/restore", backup),
            post_file(http, "/infer", sheet, name="other"),
            post_file(http, "/studies/other/import", sheet),
            http.get("/studies/other/export"),
        ):
            refused(response, 403, "forbidden")
        http.headers["Authorization"] = f"Bearer {reader}"
        ok(post_file(http, "/infer", sheet))
        assert study.export("json")
        refused(study.send(sheet), 403, "forbidden")
        refused(post_file(http, "/studies/restore", backup, name="lab-3"), 403, "forbidden")


@pytest.mark.slow
def test_all_that_a_lab_study_holds_comes_back(server, postgres_server):
    ligand = {"type": "categorical", "choices": ["a", "b"], "descriptors": {"mass": [1, None]}}
    study = FileStudy(
        server.http,
        {"ligand": ligand | {"guess": "b"}, "x": UNIT, "day": UNIT | {"context": True}},
        metrics={"y": {"goal": "target", "target": 0.5}, "z": {}, "price": {"formula": "2 * x"}},
        catalogue=True,
        cost="price",
        max_cost=100,
        strategy="auto",
        description="Screen of March",
        tags=["pd", "µ"],
        shared=True,
    )
    study.load("ligand,x\na,0.5\nb,0.25\na,1\n", into="catalogue")
    study.load("ligand,x,day,y,z\na,0.5,0,62%,\nb,0.1,1,40%,3\n", partial=True)
    ok(study.patch({"parameters": {"x": {"high": 0.75}}, "state": "finished"}))
    content = study.export("json")
    moved = restored(postgres_server.http, content, study)
    assert (everything(moved), moved.export("json")) == (everything(study), content)
    assert ok(moved.get("/catalogue")) == ok(study.get("/catalogue"))
    assert moved.problems("ligand,x,day,y,z\na,0.2,0,35,1\n") == [(2, "y", "35")]


def test_the_curves_that_stopping_goes_by_come_back(new_study):
    study = new_study(early_stopping="auto")
    study.ask(wait=0)
    for step in (1, 2, 3, 4):
        ok(study.post("/trials/0/progress", {"step": step, "value": 1 / step}))
    content = study.export("json")
    twin = restored(study.http, content, study, name=study.name + "-copy")
    (before,), (after,) = (json.loads(each)["trials"] for each in (content, twin.export("json")))
    assert before["rungs"] and before == after


def sources_of(study):
    return [each["id"] for each in json.loads(study.export("json"))["sources"]]


def purge(*studies):
    for study in studies:
        assert study.http.delete(study.path, params={"purge": True}).status_code == 204


def live_sources(study):
    return [each["id"] for each in ok(study.get("/sources", wait=0))["sources"]]


def test_a_namesake_of_a_source_is_another_study(new_study):
    source = new_study()
    study = new_study(strategy="auto", learn_from=[source.name])
    before = study.export("json")
    purge(source)
    new_study(name=source.name)
    after = study.export("json")
    answer = ok(post_file(study.http, "/studies/restore", before, name=study.name + "-1"), 201)
    assert [source.name in warning for warning in answer["warnings"]] == [True]
    for number, content in enumerate((before, after), 2):
        assert (
            live_sources(restored(study.http, content, study, name=f"{study.name}-{number}")) == []
        )


def test_studies_and_their_sources_may_be_restored_in_any_order(new_study):
    one = new_study(strategy="auto")
    other = new_study(strategy="auto", learn_from=[one.name + "*"])
    ok(one.patch({"learn_from": [other.id]}))
    contents = [each.export("json") for each in (one, other)]
    purge(one, other)
    restored(one.http, contents[0], one)
    assert (live_sources(one), sources_of(one)) == ([], [other.id])
    restored(one.http, contents[1], other)
    assert (live_sources(one), live_sources(other)) == ([other.id], [one.id])
    assert [each.export("json") for each in (one, other)] == contents


def test_a_deleted_source_keeps_its_place_and_a_copy_stands_in_for_a_lost_one(new_study):
    source = new_study()
    study = new_study(strategy="auto", learn_from=[source.id])
    while_live, backup = study.export("json"), source.export("json")
    assert source.http.delete(source.path).status_code == 204
    twin = restored(source.http, backup, source, name=source.name + "-copy")
    first = restored(study.http, while_live, study, name=study.name + "-1")
    second = restored(study.http, study.export("json"), study, name=study.name + "-2")
    assert (live_sources(first), live_sources(second)) == ([twin.id], [])
    ok(source.post("/undelete"))
    assert live_sources(second) == live_sources(study) == [source.id]


@pytest.mark.slow
def test_large_fields_are_exported_once_and_a_large_export_is_read_by_lines(database):
    def ligand(shift):
        descriptors = {f"d{n}": [n + shift + k / 7 for k in range(50)] for n in range(40)}
        return {"type": "categorical", "choices": list(range(50)), "descriptors": descriptors}

    def exported(name):
        return export(StudyRef(database, name), "json", (), ".").content

    study = InlineStudy(database, {"ligand": ligand(0)}, name="described", catalogue=True)
    import_trials(study.ref, b"ligand\n1\n2\n", ImportOptions(into="catalogue"))
    import_trials(study.ref, b"ligand,value\n1,2\n2,3\n", ImportOptions())
    size = len(exported("described"))
    for budget in range(1, 9):
        update.amend(study.ref, {"max_trials": budget})
    assert len(exported("described")) < 1.2 * size
    for budget in range(9, 15):
        update.amend(
            study.ref, {"max_trials": budget, "parameters": {"ligand": ligand(budget % 2)}}
        )
    content = exported("described")
    assert len(content) < 2.4 * size
    history = definitions_of(database, "described")
    lifecycle.delete(study.ref, purge=True)
    with pytest.raises(QuantilerError, match="not a whole JSON export"):
        restore(database, content[:-30], FULL_ACCESS, None)
    restore(database, content.replace(b"\n", b"\r\n"), FULL_ACCESS, None)
    assert exported("described").splitlines() == content.splitlines()
    assert definitions_of(database, "described") == history


def definitions_of(database, name):
    with reading(StudyRef(database, name)) as study:
        return studies.definition_history(study.connection, study.key)


@pytest.mark.parametrize("seed", [None, 1], ids=["other points", "the same points"])
def test_a_sheet_from_after_the_backup_does_not_take_over_new_trials(new_study, seed):
    study = new_study(seed=seed)
    study.ask(wait=0)
    content = study.export("json")
    lost = study.ask_batch(3, wait=0)
    rows = [row | {"value": n} for n, row in enumerate(rows_of(study.export()))]
    purge(study)
    restored(study.http, content, study)
    if seed is None:
        study.add([{"params": {"x": 0.5}}])
    fresh = study.ask_batch(2, wait=0)
    report = study.load(csv_of(rows))
    assert (report["updated"], report["added"], study.values()) == (1, 3, [0, None, None, 1, 2, 3])
    assert [x["params"] for x in study.trials()[1:]] == [x["params"] for x in fresh + lost]
    assert study.load(csv_of(rows))["imported"] == 0
    rows = [row | {"value": 9} for row in rows_of(study.export(state="running"))]
    assert study.load(csv_of(rows))["updated"] == 2


def test_such_a_sheet_without_its_times_is_asked_about(new_study):
    study = new_study({"x": UNIT, "y": UNIT, "z": UNIT})
    content = study.export("json")
    purge(study)
    restored(study.http, content, study).ask(wait=0)
    (row,) = rows_of(study.export())
    del row["quantiler_created_at"]
    assert study.problems(csv_of([row | {"x": 0.5, "value": 1}])) == [(2, "quantiler_trial", "0")]
    assert study.load(csv_of([row | {"value": 1}]))["updated"] == 1


@pytest.mark.slow
def test_a_token_learns_nothing_of_sources_beyond_its_reach(database):
    lab = Grant(Scope.WRITE, "lab-")
    secret, _ = InlineStudy(database, name="secret"), InlineStudy(database, name="lab-old")
    texts = ["secret", secret.ref.text, "sec*", "lab-old"]
    study = InlineStudy(database, name="lab-1", learn_from=texts)
    update.amend(study.ref, {"max_trials": 5})
    limited = export(study.ref._replace(grant=lab), "json", (), ".").content
    assert b'"sec' not in limited and secret.ref.text.encode() not in limited
    assert restore(database, limited, lab, "lab-2")["warnings"] == []

    whole = export(study.ref, "json", (), ".").content
    beside = restore(database, whole, lab, "lab-3")
    lifecycle.delete(secret.ref, purge=True)
    without = restore(database, whole, lab, "lab-4")
    assert beside["warnings"] == without["warnings"] != []
    assert beside["learn_from"] == without["learn_from"] == ["lab-old"]


def test_a_sheet_that_was_out_completes_the_trials_of_a_restored_study(new_study):
    study = new_study()
    study.ask_batch(2, wait=0)
    content = study.export("json")
    study.ask(wait=0)
    sheet = csv_of([row | {"value": 1} for row in rows_of(study.export())])
    for _ in range(2):
        assert study.http.delete(study.path).status_code == 204
        study = restored(study.http, content, study)
        content = study.export("json")
    study.ask(wait=0)
    report = study.load(sheet)
    assert (report["updated"], report["added"], study.values()) == (2, 1, [1, 1, None, 1])


@pytest.mark.slow
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("is_removed", [False, True], ids=["missing", "removed"])
def test_a_restore_keeps_hiding_what_a_private_source_predicted(database, is_removed):
    def predictions(name, grant):
        content = export(StudyRef(database, name, grant), "json", (), ".").content
        assert (b"secret" in content) == (grant is FULL_ACCESS)
        return sum("prediction" in trial for trial in json.loads(content)["trials"])

    secret = InlineStudy(database, name="secret")
    study = InlineStudy(database, name="lab-1", learn_from=["secret"])
    for each in (secret, study):
        each.add_history(12)
    InlineWorker(database).work()
    study.tell(study.ask(), 0.5)
    if is_removed:
        update.amend(study.ref, {"learn_from": []})
    content = export(study.ref, "json", (), ".").content
    lifecycle.delete(secret.ref, purge=True)
    restore(database, content, FULL_ACCESS, "lab-2")
    assert predictions("lab-2", FULL_ACCESS) == 1
    assert predictions("lab-2", Grant(Scope.READ, "lab-")) == 0
