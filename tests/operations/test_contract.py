"""No input gets a 500, or an answer that the OpenAPI document does not describe.

For a longer run, set QUANTILER_TEST_EXAMPLES to the number of cases for each route and mode.
"""

import json
import os
from itertools import product
from urllib.parse import quote

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from app.api import examples
from tests.support.study import Study, ok

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("QUANTILER_TEST_EXAMPLES", 4))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
SEEDED = settings(
    max_examples=EXAMPLES,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
PARAMETERS = examples.STUDY["one_goal"]["value"]["parameters"]
SHEET = "lr,layers,batch,optimizer,value\n0.01,2,16,sgd,0.5\n0.02,3,32,adam,0.25\n"

# As JSON text, since Python's encoder would mend or refuse some of them.
ODD_JSON = [r'"a\u0000"', r'"\ud800"', "9" * 400, str(2**63), "-1e308", "NaN", "null", "[{}]"]
ODD_TEXT = ["a%00", "%ED%A0%80", "%FF", "9" * 5000, str(2**63), "-1", "nan", "1e999", "%5B%5B"]


def live_study(http, **fields):
    """With results, and with trials 0 to 2 running."""
    study = Study(http, PARAMETERS, **{"strategy": "random"} | fields)
    for trial in study.ask_batch(9)[3:]:
        study.tell(trial, trial["params"]["lr"])
    return study


def operations_of(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), path, operation


def _can_be_broken(operation):
    places = [parameter["in"] for parameter in operation.get("parameters", [])]
    return "query" in places or "requestBody" in operation


@pytest.mark.timeout(300 + 30 * EXAMPLES)
def test_schemathesis_finds_nothing(postgres_server):
    http = postgres_server.http
    document = ok(http.get("/openapi.json"))
    schema = schemathesis.openapi.from_dict(document)
    grid = {"x": {"type": "int", "low": 0, "high": 3}}
    studies = [live_study(http), live_study(http, noisy=True), Study(http, grid, strategy="ucb")]
    succeeded = set()

    def check(case, which):
        """Generated studies and trials are mostly replaced by real ones."""
        if which < 9:
            real = {"study": studies[which % 3].id, "number": which // 3}
            generated = case.path_parameters or {}
            case.path_parameters = {name: real.get(name, x) for name, x in generated.items()}
        response = case.call_and_validate(base_url=postgres_server.url, checks=CHECKS)
        if response.status_code < 300:
            succeeded.add((case.method, case.path))

    deleting_last = sorted(operations_of(document), key=lambda each: each[0] == "DELETE")
    for (method, path, operation), mode in product(deleting_last, GenerationMode):
        if mode == GenerationMode.POSITIVE or _can_be_broken(operation):
            cases = schema[path][method].as_strategy(mode)
            SEEDED(given(cases, st.integers(0, 9))(check))()
    assert len(succeeded) >= 15, succeeded


def _variants(value):
    """The value as JSON text, with each key and each part in turn replaced by something odd."""
    yield from ODD_JSON
    items = value.items() if isinstance(value, dict) else ()
    for key, part in enumerate(value) if isinstance(value, list) else items:
        holed = value.copy()
        holed[key] = "HOLE"
        yield from (json.dumps(holed).replace('"HOLE"', each) for each in _variants(part))
        if isinstance(key, str):
            yield from (json.dumps(value).replace(json.dumps(key), odd) for odd in ODD_JSON[:2])


def _bodies(operation):
    content = operation.get("requestBody", {}).get("content", {})
    given = content.get("application/json", {}).get("examples", {})
    return [example["value"] for example in given.values()]


def _send(studies, method, path, operation, /, *, query="", body=None, headers=None, **parts):
    """To a study in each database. What the first refuses as invalid would not reach the other."""
    if body is None and "requestBody" in operation:
        body = next(map(json.dumps, _bodies(operation)), SHEET)
    headers = {"Content-Type": "application/json"} | (headers or {})
    for study in studies:
        url = path.format(**{"study": study.id, "number": 0, "kind": "history"} | parts) + query
        response = study.http.request(method, url, content=body, headers=headers)
        assert str(response.status_code) in operation["responses"], (url, body, response.text)
        assert response.status_code < 500, (url, body, response.text)
        if response.status_code == 422:
            return


@pytest.fixture
def live_studies(postgres_server, server):
    return lambda: [live_study(each.http) for each in (postgres_server, server)]


def test_odd_values_anywhere_in_a_body(live_studies):
    studies = live_studies()
    every_field = {"value": 1, "step": 1, "metadata": {"a": [1]}, "metrics": {"m": 1}}
    more = {
        "report_result": [every_field | {"params": {"layers": 2}, "sem": {"m": 1}}],
        "suggest_batch": [{"client_id": "c", "lease_seconds": 9, "wait": 0, "block": "b"}],
        "change_study": [
            {"constraints": ["lr < 1"], "strategy": {"name": "quantile", "level": 0.2}}
        ],
    }
    for method, path, operation in operations_of(ok(studies[0].http.get("/openapi.json"))):
        name = operation["operationId"]
        query = {"report_result": "?overwrite=true", "predict": "?wait=0"}.get(name, "")
        for example in _bodies(operation) + more.get(name, []):
            target = live_studies() if name == "change_study" else studies
            for body in _variants(example):
                _send(target, method, path, operation, query=query, body=body)
    for study, file_format in product(studies, ("csv", "xlsx", "json")):
        assert study.get("/export", format=file_format).status_code == 200
        ok(study.http.get("/studies"))


def test_odd_values_in_paths_queries_and_headers(live_studies):
    study, _ = studies = live_studies()
    http = study.http
    for method, path, operation in operations_of(ok(http.get("/openapi.json"))):
        for parameter, odd in product(operation.get("parameters", []), ODD_TEXT):
            name = parameter["name"]
            options = {
                "path": {name: odd},
                "query": {"query": f"?{name}={odd}"},
                "header": {"headers": {name: b"\xed\xa0\x80\xff" + odd.encode()}},
            }
            _send(studies, method, path, operation, **options[parameter["in"]])
    names = ["Authorization", "Cookie", "Host", "Origin", "Referer", "X-Request-ID", "Content-Type"]
    for name, odd in product(names, [b"\xed\xa0\x80\xff", b"9" * 5000, b"//[", b"Bearer \xff"]):
        assert study.post("/trials/0/heartbeat", {}, {name: odd}).status_code in (200, 403)
    assert http.get("/studies?" + quote("a\0") + "=%FF").status_code == 422
