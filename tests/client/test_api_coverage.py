"""The client and the command line each tour the API, and what they send is held against OpenAPI.

A new route or option fails here, by name, until both can use it and their tours show that.
"""

import json
import re
from pathlib import Path

import httpx
import pytest
import quantiler

from tests.support.waiting import until

ANY = "any_field_at_all"
"""Where this name reaches the server, so does every other: the caller's fields pass through."""
NOT_NEEDED = {
    "GET /healthz": "for a supervisor; /readyz says more",
    "GET /metrics": "for Prometheus",
    "GET /studies/{study}/suggest": "a batch of one",
    "HEAD /studies/{study}/suggest": "for link checkers",
    "GET /studies/{study}: descriptors": "only shortens the answer",
    "PUT /studies/{study}/trials/{number}/result: value": "sent among the metrics",
    "POST /studies/{study}/trials/{number}/progress: value": "sent among the metrics",
}

LAB = {
    "parameters": {
        "t": {"type": "int", "low": 0, "high": 20},
        "base": {"type": "categorical", "choices": ["a", "b"]},
    },
    "metrics": {"y": {"goal": "maximize"}, "z": {"goal": "minimize"}},
}
PAST = [{"params": {"t": t, "base": "ab"[t % 2]}, "metrics": {"y": t, "z": t}} for t in range(10)]
BANDIT = {"parameters": {"base": LAB["parameters"]["base"]}, "direction": "maximize"}
READING = {
    "header_row": 1,
    "columns": {"note": None},
    "values": {"none": 0},
    "filter": {"base": ["a", "b"]},
    "decimal": ".",
    "percent": "points",
    "encoding": "utf-8",
}


@pytest.fixture
def sent(monkeypatch, name):
    """Each request's method, path, and the names in its query and its JSON body."""
    requests, send = [], httpx.Client.send

    def recording(self, request, **options):
        is_json = request.headers.get("Content-Type") == "application/json"
        names = {*request.url.params, *(json.loads(request.content) if is_json else ())}
        requests.append((request.method, request.url.path, names))
        return send(self, request, **options)

    monkeypatch.setattr(httpx.Client, "send", recording)
    monkeypatch.setattr("quantiler._connection._PAGE_SIZE", 1)
    Path("past.csv").write_text("t,base,y,z,note\n18,a,1,2,x\n19,b,2,4,y\n")
    Path("bases.csv").write_text("base,mass,note\na,1,x\nb,2,y\n")
    return requests


def uncovered(document, requests):
    """What the document offers and no request used, as `METHOD path` or `METHOD path: name`."""

    def fields(schema):
        if "$ref" in schema:
            return fields(document["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
        return set(schema.get("properties", ())).union(*map(fields, schema.get("anyOf", ())))

    for path, operations in document["paths"].items():
        shape = re.compile(re.sub(r"\{\w+\}", "[^/]+", path))
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            used = [names for m, p, names in requests if m == method.upper() and shape.fullmatch(p)]
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            offered = {
                each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"
            }
            if not path.endswith("/restore"):  # Its body is a file.
                offered |= fields(body.get("schema", {}))
            if not used:
                yield route
            elif not any(ANY in names for names in used):
                yield from (f"{route}: {name}" for name in offered.difference(*used))


def assert_covers(server, requests, *others):
    document = server.http.get("/openapi.json").json()
    assert sorted(uncovered(document, requests)) == sorted([*NOT_NEEDED, *others])


@pytest.mark.slow
def test_the_client_covers_the_api(server, name, sent):
    study = quantiler.create_study(name, **LAB, strategy="random", tags=["tour"])
    for passing_through in (
        lambda **fields: quantiler.create_study(name, **LAB, **fields),
        lambda **options: study.import_file("past.csv", **options),
        lambda **options: study.import_descriptors("bases.csv", **options),
        lambda **options: quantiler.infer_definition("past.csv", **options),
        lambda **options: quantiler.read_descriptors("bases.csv", **options),
        study.add_trials(PAST)[0].update,
        study.update,
        study.plot,
        lambda **fields: quantiler.designs(**LAB, **fields),
    ):
        with pytest.raises(quantiler.Invalid, match=ANY):
            passing_through(**{ANY: 1})

    study.predict({"t": 1, "base": "a"}, quantiles=[0.5], wait=60)
    study.importance(wait=60)
    study.recommend(fixed={"base": "a"}, count=2, wait=60)
    study.outlook(5, min_gain=0.1, wait=60)
    study.sources(wait=0)
    study.best(fixed={"base": "a"}, within_plan=True, limit=2, wait=0)
    asked = {
        "fixed": {"base": "a"},
        "same": ["base"],
        "max_repeats": 1,
        "client_id": "tour",
        "block": "a",
    }
    first, second, third, fourth = study.suggest_batch(4, wait=0, lease_seconds=0.3, **asked)
    until(lambda: any(path.endswith("/heartbeat") for _, path, _ in sent))
    first.progress(1, (1, 2))
    first.curve()
    first.report((1, 2), stopped_at=1, sem={"y": 1}, censored={"z": "above"}, block="a")
    second.report({"y": 1}, partial=True, metadata={"a": 1}, params={"t": 20}, overwrite=True)
    second.report({"z": 1}, partial=True, unusual_scale="accept")
    third.fail("spilled")
    fourth.cancel()
    study.report_many([{"number": study.trial(fourth.number).number, "failed": True}])
    study.trials("completed", sort="-number", limit=2, updated_since="2000-01-01")
    study.trials(missing=True, unconfirmed=True)
    study.effects("y", model="linear")
    study.designs()
    study.confirm(repeats=1, params=PAST[0]["params"])
    study.queue_confirmation(1, extend=True, wait=0)
    study.cancel([study.suggest(confirmation=True).number])
    study.update(dry_run=True, if_revision=study.details()["revision"])
    study.export("plate.csv", state="failed", decimal=",")
    study.export("all.json")
    study.export("report.html", wait=0)

    copy = quantiler.restore_study("all.json", f"{name}-copy")
    assert len(quantiler.list_studies(name, "tour")) == 2
    copy.update(catalogue=True)
    copy.add_to_catalogue(each["params"] for each in PAST[:2])
    copy.remove_from_catalogue(copy.catalogue()[:1])
    copy.remove_from_catalogue(all=True)
    copy.delete()
    (deleted,) = quantiler.list_studies(name, deleted=True)
    quantiler.undelete_study(deleted.id).delete(purge=True)
    quantiler.create_study(f"{name}-arms", **BANDIT, strategy="ucb").arms()
    quantiler.load_study(name).delete()
    quantiler.server_status()
    assert_covers(server, sent, "POST /samples")  # It is for the dry run of a command.


@pytest.mark.slow
def test_the_command_line_covers_the_api(server, name, sent, cli):
    def create(name, status=0, **fields):
        Path("study.json").write_text(json.dumps(fields))
        return cli("create", "study.json", "--name", name, status=status)

    def flags(**options):
        spelled = {k: json.dumps(v) if isinstance(v, dict) else v for k, v in options.items()}
        return [
            f"--{k.replace('_', '-')}" + ("" if v is True else f"={v}") for k, v in spelled.items()
        ]

    create(name, **LAB, tags=["tour"])
    cli("update", name, "study.json")
    assert ANY in create(name, status=1, **LAB, **{ANY: 1}).stderr
    assert ANY in cli("designs", "study.json", status=1).stderr
    assert ANY in cli("update", name, f"{ANY}=1", status=1).stderr
    cli("add", name, json.dumps(PAST))
    cli("predict", name, "t=1", "base=a", *flags(quantile=0.5, wait=60))
    cli("importance", name, *flags(wait=60))
    cli("recommend", name, *flags(fixed="base=a", count=2, wait=60))
    cli("outlook", name, *flags(trials=5, min_gain=0.1, wait=60))
    cli("sources", name, *flags(wait=0))
    cli("best", name, *flags(fixed="base=a", within_plan=True, limit=2, wait=0))
    asked = flags(
        fixed="base=a", same="base", max_repeats=1, client_id="tour", lease=60, wait=0, block="a"
    )
    cli("suggest", name, "--count", 4, *asked)
    cli("heartbeat", name, 10)
    cli("progress", name, 10, 1, "y=1", "z=2")
    cli("progress", name, 10)
    cli(
        "report",
        name,
        10,
        "y=1",
        "z=2",
        *flags(stopped_at=1, sem="y=1", censored="z=above", block="a"),
    )
    cli(
        "report",
        name,
        11,
        "y=1",
        *flags(partial=True, metadata="a=1", param="t=20", overwrite=True),
    )
    cli("report", name, 12, *flags(failed=True, reason="spilled"))
    seen = cli("cancel", name, 13, "--json")["updated_at"]
    cli("annotate", name, 13, "by=me", *flags(if_unchanged_since=seen, block="b"))
    cli("report-many", name, '{"number": 13, "failed": true}')
    cli("exclude", name, 13)
    cli(
        "trials",
        name,
        *flags(state="completed", sort="-number", limit=2, updated_since="2000-01-01"),
    )
    cli("trials", name, "--missing", "--unconfirmed")
    cli("confirm-result", name, 10)
    cli("effects", name, *flags(metric="y", model="linear"))
    cli("designs", name)
    assert ANY in cli("plot", name, "slice", "a.html", f"--option={ANY}=1", status=1).stderr
    cli("confirm", name, *flags(candidate=0, repeats=1))
    cli("confirm", name, *flags(extend=True, repeats=1, wait=0))
    cli("suggest", name, "--confirmation")
    cli("comparison", name)
    cli("run", name, "--", "./absent", status=1)
    assert ANY in cli("run", "study.json", "--dry-run", "--", "true", status=1).stderr

    reading = flags(**READING)
    how = flags(into="trials", on_invalid="skip", blank="fail", partial=True, allow_repeats=True)
    cli(
        "import",
        name,
        "past.csv",
        *reading,
        *how,
        "--overwrite",
        "--dry-run",
        "--unusual-scale=accept",
    )
    cli("infer", "past.csv", *reading, *flags(name="draft", metrics="y=maximize", parameters="t"))
    which = flags(parameter="base", key="base", add_choices=True, replace=True, dry_run=True)
    cli("descriptors", name, "bases.csv", *reading, *which)
    described = {"choices": ["a", "b"], "descriptors": {"file": "bases.csv", ANY: 1}}
    assert ANY in create(name, status=1, parameters={"base": described}).stderr
    cli("export", name, "plate.xlsx", *flags(state="completed", decimal=","))
    cli("import", name, "plate.xlsx", "--sheet=1", "--dry-run")
    cli("infer", "plate.xlsx", "--sheet=1", "--direction=maximize", "--roles=z=metadata")
    cli("descriptors", name, "plate.xlsx", "--sheet=9", status=1)
    cli("export", name, "all.json")
    cli("export", name, "report.html", "--wait=0")

    copy = cli("restore", "all.json", "--name", f"{name}-copy", "--json")["id"]
    assert len(cli("list", *flags(search=name, tag="tour"), "--json")["studies"]) == 2
    cli("update", copy, "catalogue=true")
    cli("catalogue", "add", copy, *(json.dumps(each["params"]) for each in PAST[:2]))
    cli("catalogue", "list", copy)
    cli("catalogue", "remove", copy, "t=0", "base=a")
    cli("catalogue", "remove", copy, "--all")
    cli("delete", copy)
    assert copy in cli("list", "--search", name, "--deleted").stdout
    cli("undelete", copy)
    cli("delete", copy, "--purge")
    create(f"{name}-arms", **BANDIT, strategy="ucb")
    cli("arms", f"{name}-arms")
    cli("delete", name)
    cli("status")
    assert_covers(server, sent)
