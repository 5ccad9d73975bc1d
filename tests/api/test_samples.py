"""Random points of a definition that is not stored."""

import pytest

from tests.support.study import UNIT, ok

pytestmark = pytest.mark.slow

DEFINITION = {
    "parameters": {"a": UNIT, "on": {"type": "bool"}, "b": UNIT | {"when": {"on": [True]}}},
    "constraints": ["a + b <= 0.1"],
}


def test_points_keep_the_constraints_the_conditions_and_the_fixed_values(server):
    def points(**query):
        return ok(server.http.post("/samples", json=DEFINITION, params=query))["points"]

    drawn = points(count=50)
    assert max(each["a"] + each.get("b", 0) for each in drawn) <= 0.1
    assert {(each["on"], "b" in each) for each in drawn} == {(True, True), (False, False)}
    assert [each["b"] for each in points(count=3, fixed='{"b": 0.05}')] == [0.05] * 3
    assert points(count=0) == []


def test_a_faulty_definition_is_refused_as_on_creation(server):
    faulty = DEFINITION | {"direction": "minimize", "constraints": ["a + c <= 1"]}
    answers = [server.http.post(path, json=faulty) for path in ("/samples", "/studies")]
    assert [each.status_code for each in answers] == [422, 422]
    assert answers[0].json()["detail"] == answers[1].json()["detail"]
