"""Fixed and shared values, contexts, descriptors, catalogues, targets and late metrics."""

import numpy as np
import pytest

from app.domain.errors import Invalid
from app.search.analysis import Analysis
from app.search.arrays import generator
from app.search.searcher import Searcher
from benchmarks.suite.local import LocalStudy
from tests.search.space.builders import alike, choice, define, real, run, whole

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

PLATE = {"solvent": choice("THF", "DMF", "MeCN"), "celsius": whole(20, 100, step=20), "x": real()}
BEST_X = {"THF": 0.2, "DMF": 0.5, "MeCN": 0.8}


def reaction(params):
    return (params["x"] - BEST_X[params["solvent"]]) ** 2 + abs(params["celsius"] - 60) / 400


def sampled(definition, objective, count, **more):
    study = LocalStudy(definition, **more)
    space = study.searcher.space
    for params in map(space.decode, space.sample(count, generator(0))):
        study.tell(study.add(params), objective(params))
    return study


@pytest.mark.parametrize("strategy", ["auto", "quantile"])
@pytest.mark.parametrize("solvent", ["THF", "MeCN"])
def test_the_model_chooses_the_rest_for_the_fixed_values(strategy, solvent):
    study = sampled(define(PLATE, strategy=strategy), reaction, 90)
    params = study.ask({"solvent": solvent}).params
    assert params["solvent"] == solvent and abs(params["x"] - BEST_X[solvent]) < 0.2


def test_fixing_a_value_switches_its_parameter_on_and_keeps_the_constraints():
    parameters = {
        'the "kind"': choice(*(f'k"{i}`' for i in range(300))),
        "a": real(when={'the "kind"': ['k"7`']}),
        "b": real(when={"a": {"min": 0.5}}),
        "c": real(),
    }
    study = LocalStudy(define(parameters, "b + c == 1"))
    for _ in range(10):
        trial = study.ask({"b": 0.25})
        assert trial.params["b"] == 0.25 and trial.params["c"] == pytest.approx(0.75)
        study.tell(trial, trial.params["a"])


@pytest.mark.parametrize(
    ("fixed", "cause"),
    [
        ({}, "needs a value for \\['humidity'\\]"),
        ({"humidity": 7, "solvnt": "THF"}, "Did you mean 'solvent'"),
        ({"humidity": 7, "solvent": "water"}, "fixed.solvent: 'water' is not one of"),
        ({"humidity": 7, "celsius": 30}, "fixed.celsius: 30 lies off the steps"),
        ({"humidity": 700}, "fixed.humidity: 700 lies outside"),
        ({"humidity": 7, "solvent": "THF", "celsius": 100}, "no point with"),
    ],
)
def test_values_that_no_point_has_are_refused(fixed, cause):
    parameters = PLATE | {"humidity": real(0, 100, step=10, context=True)}
    with pytest.raises(Invalid, match=cause):
        Searcher(define(parameters, "solvent != 'THF' or celsius < 70")).check_request(fixed)


def test_a_plate_shares_the_value_that_the_model_likes():
    plate = sampled(define(PLATE), reaction, 60).ask_batch(12, same=["celsius"])
    assert [trial.params["celsius"] for trial in plate] == [60] * 12
    assert len({str(trial.params) for trial in plate}) == 12


def test_a_shared_value_leaves_room_for_the_whole_plate():
    study = LocalStudy(define({"celsius": choice(20, 60), "well": whole(0, 11)}))
    for celsius, well in [*((60, well) for well in range(2, 12)), (20, 0), (20, 5)]:
        study.tell(study.add({"celsius": celsius, "well": well}), well - celsius)
    plate = study.ask_batch(6, same=["celsius"])
    assert [trial.params["celsius"] for trial in plate] == [20] * 6


def test_a_new_context_gains_from_the_others():
    def loss(params):
        return (params["x"] - 0.2 - 0.6 * params["humidity"]) ** 2 + 3 * params["humidity"]

    study = sampled(define({"humidity": real(context=True), "x": real()}), loss, 40)
    for humidity in (0.1, 0.9):
        asked = study.ask({"humidity": humidity}).params
        (advised,) = study.searcher.recommend(study.model(), {"humidity": humidity})
        best = 0.2 + 0.6 * humidity
        assert abs(asked["x"] - best) < 0.2 and abs(advised["x"] - best) < 0.06


def test_descriptors_lead_to_a_choice_that_was_never_tried():
    size = generator(0).permutation(100) / 100
    columns = {"size": [None, *size[1:].tolist()], "twice": (2 * size).tolist(), "same": [1] * 100}
    parameters = {"ligand": choice(*range(100), descriptors=columns)}
    study = run(LocalStudy(define(parameters)), lambda p: (size[p["ligand"]] - 0.63) ** 2, 13)
    assert study.history().outcomes.min() <= 0.011**2


@pytest.mark.parametrize("strategy", ["auto", "quantile", "random"])
def test_only_listed_points_are_suggested_until_they_run_out(strategy):
    listed = [{"x0": a, "x1": b} for a, b in generator(0).random((30, 2)).tolist()]
    study = LocalStudy(define(alike(2, real(0, 1)), strategy=strategy), catalogue=listed)
    run(study, lambda params: params["x0"], 10)
    rest = study.ask_batch(40)
    assert len(rest) == 20
    assert sorted(str(trial.params) for trial in study.trials) == sorted(map(str, listed))


def test_the_best_of_a_large_catalogue_is_found_among_its_neighbours():
    rows = generator(0).random((30_000, 4))
    losses, listed = (
        ((rows - 0.3) ** 2).sum(axis=1),
        [dict(zip("abcd", r, strict=True)) for r in rows.tolist()],
    )
    study = LocalStudy(define(dict.fromkeys("abcd", real())), catalogue=listed, bands=False)
    run(study, lambda params: sum((x - 0.3) ** 2 for x in params.values()), 32)
    assert study.history().outcomes.min() <= np.sort(losses)[2] + 1e-12
    assert study.searcher.recommend(study.model(), catalogue=study.catalogue)[0] in listed


def test_a_target_is_closed_in_on_and_predicted_in_its_own_units():
    metrics = {"ph": {"goal": "target", "target": 7.4}}
    study = LocalStudy(define(alike(2, real()), metrics=metrics))
    run(study, lambda p: 3 + 6 * p["x0"] + 2 * p["x1"] ** 2, 16)
    assert np.abs(study.history().outcomes - 7.4).min() < 0.02
    medians = study.model().predict(np.array([[0.2, 0.5], [0.9, 0.5]]), [0.5]).quantiles["ph"]
    assert medians[:, 0] == pytest.approx([4.7, 8.9], abs=0.6)


def test_a_target_beside_another_goal():
    metrics = {"ph": {"goal": "target", "target": 7.4}, "price": {"goal": "minimize"}}
    study = LocalStudy(define(alike(2, real()), metrics=metrics))
    run(study, lambda p: {"ph": 3 + 8 * p["x0"], "price": p["x0"] + p["x1"]}, 24)
    ph, price = study.history().outcomes.T
    assert ((np.abs(ph - 7.4) < 0.25) & (price < 0.65)).any()


def test_a_limit_on_a_formula_of_the_parameters_is_known_exactly():
    metrics = {"gain": {"goal": "maximize"}, "price": {"formula": "8 * x0 + x1", "max": 3}}
    study = run(
        LocalStudy(define(alike(2, real()), metrics=metrics)), lambda p: sum(p.values()), 16
    )
    assert study.history().outcomes[8:, 1].max() <= 3
    assert study.history().outcomes[8:, 0].max() > 1.2
    assert study.trials[-1].band["price"] == pytest.approx([study.trials[-1].metrics["price"]] * 3)


def test_each_metric_teaches_its_model_without_the_others():
    metrics = {"yield": {"goal": "maximize"}, "stability": {"goal": "maximize"}}
    study = sampled(define({"x": real()}, metrics=metrics), lambda p: {"yield": p["x"]}, 10)
    assert study.ask().params["x"] > 0.9
    assert list(study.model().predict(np.array([[0.5]]), [0.5]).quantiles) == ["yield"]
    for trial in study.trials[:6]:
        study.tell(trial, trial.metrics | {"stability": -trial.params["x"]})
    found = study.model().predict(np.array([[0.5]]), [0.5]).quantiles
    assert found["stability"][0, 0] == pytest.approx(-0.5, abs=0.1)
    assert len(study.ask_batch(4)) == 4


def test_a_stored_model_recommends_the_best_that_keeps_the_limits():
    metrics = {"gain": {"goal": "maximize"}, "cost": {"max": 0.6}}
    study = sampled(
        define(alike(2, real()), metrics=metrics),
        lambda p: {"gain": p["x0"] - (p["x1"] - 0.4) ** 2, "cost": p["x0"]},
        40,
    )
    stored = Analysis.from_json(study.analysis().to_json(), study.definition, study.searcher.space)
    first, *others = study.searcher.recommend(stored.model, count=3)
    assert 0.55 < first["x0"] <= 0.6 and abs(first["x1"] - 0.4) < 0.1
    assert len(others) == 2 and first not in others


@pytest.mark.parametrize(
    ("strategy", "parameter", "fields", "cause"),
    [
        ("quantile", {}, {"learn_from": ["earlier"]}, "learn_from"),
        ("bore", {"fidelity": True}, {}, "fidelity"),
        ("random", {"guess": 2}, {}, "guess"),
        ("ucb", {"context": True}, {}, "context"),
        ("ucb", {}, {"metrics": {"ph": {"goal": "target", "target": 7}}}, "target"),
        ("ucb", {}, {"catalogue": True}, "catalogue"),
    ],
)
def test_a_strategy_refuses_what_it_cannot_honour(strategy, parameter, fields, cause):
    definition = define(
        {"n": whole(1, 3, **parameter), "m": whole(1, 3)}, strategy=strategy, **fields
    )
    with pytest.raises(Invalid, match=f"can honour `{cause}`"):
        Searcher(definition).check()
