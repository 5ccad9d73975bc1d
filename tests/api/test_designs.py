"""Initial designs over HTTP: planned by the worker, waited for, checked and extended."""

import numpy as np
import pytest

from app.domain.errors import ModelNotReady
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.trials.ask import Ask, suggest
from tests.support.inline import InlineStudy, InlineWorker
from tests.support.study import UNIT, Study, at_once, definition_of, ok, refused

pytestmark = pytest.mark.slow

CODED = {"type": "float", "low": -1, "high": 1}
LINEAR = {"model": "linear"}


def factors(count, kind=CODED):
    return {f"x{i}": kind for i in range(count)}


def table(trials):
    return np.array([list(trial["params"].values()) for trial in trials], dtype=float)


def is_orthogonal(trials):
    matrix = np.column_stack([np.ones(len(trials)), table(trials)])
    return (matrix.T @ matrix == len(trials) * np.eye(matrix.shape[1])).all()


def test_many_clients_share_one_orthogonal_design_and_a_cancelled_run_comes_again(http):
    study = Study(http, factors(11), initial_design={"size": 12, **LINEAR})
    trials = at_once(6, lambda _: study.ask())
    study.tell(trials[0], 1.0)
    ok(study.post(f"/trials/{trials.pop()['number']}/cancel"))
    trials += study.ask_batch(7)
    assert is_orthogonal(trials)
    assert {(x["source"], x["rule"]) for x in trials} == {("initial", "optimal_design")}
    assert study.ask()["rule"] != "optimal_design"


def test_the_seed_sets_the_runs_and_their_order_however_they_are_asked_for(server):
    def study(seed):
        return Study(server.http, factors(4), initial_design=LINEAR, seed=seed)

    at_one_go = table(study(1).ask_batch(9))
    in_turn = table(study(1).run(9, lambda params: params["x0"]))
    assert (at_one_go == in_turn).all() and (at_one_go != table(study(2).ask_batch(9))).any()


def test_a_screening_design_is_extended_after_fixing_factors_and_a_restore(server):
    study = Study(server.http, factors(7), initial_design=LINEAR)
    offers = ok(study.get("/designs"))
    assert offers["current"] == {"model": "linear", "size": 13, "remaining": 13}
    for trial in study.ask_batch(13):
        study.tell(trial, trial["params"]["x0"] ** 2 + trial["params"]["x1"])
    fixing = ok(study.patch({"parameters": {f"x{i}": {"fix": 0} for i in range(3, 7)}}))
    assert "initial_design" not in fixing["changed"]
    detail = refused(
        study.patch({"initial_design": {"model": "quadratic", "size": 8}}), 422, "invalid"
    )
    offer = ok(study.get("/designs"))["designs"][2]
    assert f"at least {offer['min_size']}, which counts the 13 trials" in detail
    extended = ok(study.patch({"initial_design": {"model": "quadratic"}}))
    assert extended["initial_design"]["size"] == offer["size"] == 13 + offer["new_runs"]
    assert f"set to {offer['size']}" in extended["warnings"][0]
    study = study.restored()
    for trial in study.ask_batch(offer["new_runs"]):
        assert trial["rule"] == "optimal_design" and trial["params"]["x5"] == 0
        study.tell(trial, trial["params"]["x0"] ** 2 + trial["params"]["x1"])
    effects = ok(study.get("/effects"))
    found = {tuple(x["term"]): x["effect"] for x in effects["terms"] if x["significant"]}
    assert effects["aliased"] == [] and found == pytest.approx({("x0", "x0"): 2, ("x1",): 2})


def test_a_complete_design_stands_in_no_later_patchs_way(server):
    study = Study(server.http, factors(2), initial_design={"model": "interactions"})
    study.ask_batch(9)
    more = {name: CODED | {"backfill": 0} for name in factors(30) if name not in factors(2)}
    assert ok(study.patch({"parameters": more}))["initial_design"]["size"] == 9
    assert study.ask()["rule"] == "initial_design"


def test_plates_with_one_temperature_or_in_blocks_still_separate_the_effects(server):
    shared = Study(server.http, factors(4), initial_design={"size": 8, **LINEAR})
    plates = [shared.ask_batch(4, same=["x0"]) for _ in range(2)]
    assert is_orthogonal(plates[0] + plates[1])
    assert all(len({x["params"]["x0"] for x in plate}) == 1 for plate in plates)
    blocked = Study(server.http, factors(6), initial_design={"size": 12, **LINEAR})
    days = [blocked.ask_batch(6, block=day) for day in ("Monday", "Tuesday")]
    assert is_orthogonal(days[0] + days[1]) and (table(days[0]).sum(axis=0) == 0).all()


def test_a_design_repeats_points_and_a_batch_may_run_past_its_end(server):
    study = Study(server.http, factors(2), initial_design={"size": 8, **LINEAR})
    trials = study.ask_batch(10)
    assert is_orthogonal(trials[:8])
    assert [x["rule"] for x in trials[7:]] == ["optimal_design", *["initial_design"] * 2]


def test_a_design_takes_its_runs_from_the_catalogue(server):
    study = Study(server.http, factors(2), initial_design={"size": 4, **LINEAR}, catalogue=True)
    assert "empty" in refused(study.get("/suggest"), 409, "space_exhausted")
    points = [{"x0": a / 2, "x1": b / 2} for a in range(-2, 3) for b in range(-2, 3)]
    ok(study.post("/catalogue", {"points": points}), 201)
    assert is_orthogonal(study.ask_batch(4))


def test_without_a_model_the_size_is_that_of_the_space_filling_start(server):
    study = Study(server.http, initial_design={"size": 10})
    trials = study.run(11, lambda params: params["x"])
    assert sorted(int(10 * x["params"]["x"]) for x in trials[:10]) == list(range(10))
    assert [x["source"] for x in trials[9:]] == ["initial", "model"]


def test_no_other_point_stands_in_for_a_design_that_is_not_ready(database):
    study = InlineStudy(database, factors(3), initial_design=LINEAR)
    assert isinstance(suggest(study.ref, Ask(), WaitBudget(0)), Wait)
    with pytest.raises(ModelNotReady, match="No worker is running"):
        suggest(study.ref, Ask(), WaitBudget(0, is_spent=True))
    InlineWorker(database).work()
    assert study.ask()["number"] == 0


def test_the_runs_that_each_design_needs_are_known_before_a_study_exists(server):
    parameters = factors(3) | {"solvent": ["a", "b", "c"]}
    answer = ok(server.http.post("/designs", json={"parameters": parameters}))
    sizes = [(x["purpose"], x["min_size"], x["size"]) for x in answer["designs"]]
    assert sizes == [
        ("screen", 6, 13),
        ("interactions", 15, 21),
        ("map", 18, 25),
        ("optimize", None, 8),
    ]
    draft = {"parameters": factors(50, {"type": "bool"}), "initial_design": {"model": "quadratic"}}
    large = ok(server.http.post("/designs", json=draft))
    assert large["grid_size"] == 2**50 and large["designs"][0]["size"] == 60
    assert "more than 300 terms" in large["designs"][1]["error"]


@pytest.mark.parametrize(
    ("parameters", "fields", "cause"),
    [
        (factors(7), {"initial_design": {"size": 7, **LINEAR}}, "Give at least 8"),
        (factors(2), {"initial_design": {"size": 4, "centre_points": 3, **LINEAR}}, "at least 5"),
        (factors(1000), {"initial_design": {"model": "quadratic"}}, "more than 300 terms"),
        (factors(2), {"initial_design": {"size": 2000, **LINEAR}}, "at most 1536 runs"),
        (factors(3), {"initial_design": LINEAR, "constraints": ["x0 == x1"]}, "['x0', 'x1']"),
        (
            factors(2, {"type": "bool"}),
            {"initial_design": {"model": "interactions"}, "constraints": ["not (x0 and x1)"]},
            "use a simpler model",
        ),
        ({"x": UNIT | {"high": 0}}, {"initial_design": LINEAR}, "no parameter can vary"),
        (factors(2), {"initial_design": {"centre_points": 1}}, "with a model"),
        ({"x": [1, 2]}, {"initial_design": LINEAR, "strategy": "grid"}, "takes no initial_design"),
        ({"x": [1, 2]}, {"initial_design": LINEAR, "strategy": "ucb"}, "initial_design"),
    ],
)
def test_an_impossible_design_is_refused_with_the_mend(server, parameters, fields, cause):
    answer = server.http.post("/studies", json=definition_of(parameters, **fields))
    assert cause in refused(answer, 422, "invalid")


def test_the_baseline_comes_first_and_leaves_the_design_whole(server):
    study = Study(server.http, factors(7), initial_design=LINEAR, baseline=factors(7, 0.5))
    assert ok(study.patch({"initial_design": LINEAR}))["changed"] == []
    first, *others = study.ask_batch(ok(study.get("/designs"))["current"]["remaining"])
    assert first["rule"] == "baseline" and ok(study.get("/designs"))["current"]["remaining"] == 0
    assert is_orthogonal([x for x in others if x["params"]["x0"]]) and len(others) == 13


def test_samples_of_a_draft_are_valid_or_refused(server):
    draft = {"parameters": {"x": UNIT, "y": UNIT}, "constraints": ["x + y <= 1"]}

    def sample(fixed):
        return server.http.post("/samples", params={"fixed": fixed}, json=draft)

    assert all(p["x"] == 0.9 and p["y"] <= 0.1 for p in ok(sample('{"x": 0.9}'))["points"])
    assert "fixed.x: -1.0 lies outside" in refused(sample('{"x": -1}'), 422, "invalid")
