"""Which trials may be best, and a front that is read in pages."""

import json
import random

import pytest

from tests.support.study import UNIT, Study, ok, refused

pytestmark = pytest.mark.slow

SOLVENTS = {"type": "categorical", "choices": ["water", "DMF", "THF"]}
TWO_GOALS = {"a": {"goal": "minimize"}, "b": {"goal": "minimize"}}


def numbers(trials):
    return [trial["number"] for trial in trials]


def test_a_trial_that_breaks_a_constraint_is_best_only_for_want_of_another(server):
    study = Study(server.http, {"x": UNIT | {"step": 0.1}, "y": UNIT}, constraints=["x + y <= 1"])

    def add(x, y, value):
        return study.add([{"params": {"x": x, "y": y}, "value": value}])[0]["violations"]

    assert add(0.9, 0.9, 1) == ["breaks the constraint 'x + y <= 1'"]
    assert "breaks a constraint" in ok(study.get("/best"))["warnings"][0]
    assert numbers(study.best()) == [0] and study.best(within_plan=True) == []
    assert add(-0.5, 0, 2) == ["x: -0.5 lies outside 0.0 to 1.0"]
    assert add(0.25, 0, 3) == []
    assert numbers(study.best()) == [1] and numbers(study.best(within_plan=True)) == [2]
    ok(study.patch({"constraints": []}))
    assert numbers(study.best()) == [0] and study.trial(0)["violations"] == []


def test_a_valid_point_with_an_infeasible_result_is_another(server):
    metrics = {"a": {"goal": "minimize"}, "heat": {"max": 1}}
    study = Study(server.http, constraints=["x <= 0.5"], metrics=metrics)
    study.add([{"params": {"x": 0.9}, "metrics": {"a": 1, "heat": 0}}])
    assert numbers(study.best()) == [0]
    study.add([{"params": {"x": 0.1}, "metrics": {"a": 2, "heat": 5}}])
    assert study.best() == []
    ok(study.patch({"excluded": True}, "/trials/1"))
    assert numbers(study.best()) == [0]


def test_the_best_among_those_with_some_values(server):
    study = Study(server.http, {"x": UNIT, "solvent": SOLVENTS})
    history = [("water", 1), ("DMF", 3), ("DMF", 2), ("DMF", 2)]
    study.add([{"params": {"x": 1, "solvent": name}, "value": value} for name, value in history])
    ok(study.patch({"parameters": {"solvent": {"choices": ["water", "THF"]}}}))
    for fixed, expected in [({"solvent": "DMF", "x": 1}, [2]), ({"solvent": "THF"}, []), ({}, [0])]:
        assert numbers(study.best(fixed=json.dumps(fixed))) == expected
    for fixed in ('{"solvent": "DMSO"}', '{"solvnet": "THF"}', '{"x": "a"}', "[1]", "x=1"):
        assert refused(study.get("/best", fixed=fixed), 422, "invalid").startswith("fixed")


def test_the_front_follows_every_change(http):
    study, chance = Study(http, metrics=TWO_GOALS, strategy="random"), random.Random(0)

    def result():
        a = chance.randint(0, 9)
        return {"metrics": {"a": a, "b": chance.randint(0, 4) - a}}

    for count in range(1, 13):
        study.add([{"params": {"x": chance.random()}, **result()} for _ in range(3)])
        number = chance.choice(numbers(study.best()) if count % 2 else range(3 * count))
        if count % 3:
            ok(study.put_result(number, result(), overwrite=True))
        else:
            ok(study.patch({"excluded": True}, f"/trials/{number}"))
        kept = {t["number"]: (*t["metrics"].values(),) for t in study.trials() if not t["excluded"]}
        assert numbers(study.best()) == [
            number
            for number, (a, b) in kept.items()
            if not any(c <= a and d <= b and (c, d) != (a, b) for c, d in kept.values())
        ]


def test_a_front_is_whole_unless_pages_are_asked_for(server):
    study = Study(server.http, metrics=TWO_GOALS, strategy="random")
    study.add([{"params": {"x": a / 5}, "metrics": {"a": a, "b": -a}} for a in range(5)])
    first = ok(study.get("/best", limit=3))
    rest = ok(study.get("/best", limit=3, cursor=first["next"]))
    assert (first["total"], len(first["trials"]), rest["next"]) == (5, 3, None)
    assert first["trials"] + rest["trials"] == study.best()
    refused(study.get("/best", cursor="nonsense"), 422, "invalid")


@pytest.mark.parametrize("metrics", [{"a": {"goal": "minimize"}}, TWO_GOALS])
def test_a_mixture_counts_as_it_was_weighed(server, metrics):
    share = {"type": "float", "low": 0, "high": 100}
    study = Study(
        server.http, {"p": share, "q": share}, constraints=["p + q == 100"], metrics=metrics
    )
    history = [(50, 3), (50.0004, 2), (50.1, 1), (60, 0)]
    study.add([{"params": {"p": 50, "q": q}, "metrics": {"a": y, "b": y}} for q, y in history])
    assert numbers(study.best()) == numbers(study.best(within_plan=True)) == [2]


def test_a_removed_value_is_still_judged_by_the_constraints(server):
    size = {"type": "ordinal", "values": [1, 2, 4, 8]}
    study = Study(server.http, {"size": size, "x": UNIT}, constraints=["size * x <= 2"])
    study.add([{"params": {"size": n, "x": 0.5}, "value": -n} for n in (2, 4, 8)])
    ok(study.patch({"parameters": {"size": {"values": [1, 2]}}}))
    assert numbers(study.best()) == [1] and numbers(study.best(within_plan=True)) == [0]
