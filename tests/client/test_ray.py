"""The searcher as Tune drives it. `test_guides.py` runs it on a real local Ray."""

import pickle

import pytest
import quantiler
from quantiler.ray import QuantilerSearch
from ray import tune
from ray.tune.impl.placeholder import (
    create_resolvers_map,
    inject_placeholders,
    resolve_placeholders,
)
from ray.tune.search import ConcurrencyLimiter, Searcher

from tests.support.waiting import until


@pytest.fixture
def new_search(name):
    def create(space, **options):
        search = QuantilerSearch(name, strategy="random", **options)
        assert search.set_search_properties("loss", "min", space)
        return search

    return create


def test_tunes_space_is_kept_with_its_own_bounds(new_search, name):
    space = {
        "optimizer": {"lr": tune.loguniform(1e-5, 0.1), "name": "adam"},
        "layers": [tune.randint(1, 2), 7],
        "batch": tune.qrandint(10, 32, 8),
        "dropout": tune.quniform(0.1, 0.5, 0.1),
        "shape": tune.choice([[64, 64]]),
        "constant": 3,
    }
    config = new_search(space).suggest("a")
    study = quantiler.load_study(name)
    params = study.trial(0).params
    assert config == {
        "optimizer": {"lr": params["optimizer/lr"], "name": "adam"},
        "layers": [1, 7],
        "batch": params["batch"],
        "dropout": params["dropout"],
        "shape": [64, 64],
    }
    parameters = study.details()["parameters"]
    assert [parameters["batch"][field] for field in ("low", "high", "step")] == [16, 32, 8]
    assert parameters["optimizer/lr"]["log"]
    assert parameters["dropout"]["step"] == 0.1


def test_objects_that_tune_hides_are_known_by_their_place(new_search, name):
    resolvers = create_resolvers_map()
    search = new_search(inject_placeholders({"f": tune.choice([min, max])}, resolvers))
    config = search.suggest("a")
    resolve_placeholders(config, resolvers)
    label = quantiler.load_study(name).trial(0).params["f"]
    assert config["f"] is {"object 0": min, "object 1": max}[label]


@pytest.mark.parametrize("domain", [tune.grid_search([1, 2]), tune.randn()])
def test_what_cannot_be_searched_is_refused_by_name(new_search, domain):
    with pytest.raises(ValueError, match="a/b: "):
        new_search({"a": {"b": domain}})


def test_each_way_of_ending_is_told_apart(new_search, name):
    search = new_search({"x": tune.uniform(0, 1)})
    endings = [({"loss": 1.5}, False), (None, True), ({"loss": float("nan")}, False)]
    for trial_id, ending in enumerate([*endings, ({"other": 1}, False), (None, False)]):
        search.suggest(str(trial_id))
        search.on_trial_result(str(trial_id), {"loss": 2, "training_iteration": 3})
        search.on_trial_complete(str(trial_id), *ending)
    trials = quantiler.load_study(name).trials()
    assert [(trial.state, trial.details["reason"]) for trial in trials] == [
        ("completed", None),
        ("failed", "failed in Ray Tune"),
        ("failed", "loss is nan"),
        ("failed", "the last report lacks loss"),
        ("cancelled", None),
    ]
    assert (trials[0].metrics, trials[0].details["last_step"]) == ({"loss": 1.5}, 3)


def test_several_goals_and_a_limit(new_search, name):
    goals = {"metric": ["loss", "f1"], "mode": ["min", "max"], "metrics": {"gb": {"max": 8}}}
    search = ConcurrencyLimiter(new_search({"x": tune.uniform(0, 1)}, **goals), 1)
    for trial_id, (loss, f1, gb) in enumerate([(1, 1, 1), (2, 2, 1), (0, 9, 9), (3, 1, 1)]):
        search.suggest(str(trial_id))
        search.on_trial_complete(str(trial_id), {"loss": loss, "f1": f1, "gb": gb, "pid": 5})
    assert {trial.number for trial in quantiler.load_study(name).best()} == {0, 1}


def test_an_existing_study_is_joined_waited_for_and_finished(new_study, new_search):
    study = new_study(max_trials=1)
    study.update(state="paused")
    search = new_search({"constant": 3})
    assert search.suggest("a") is None
    study.update(state="active")
    assert until(lambda: search.suggest("a")) == study.trial(0).params
    search.on_trial_complete("a", {"loss": 4})
    assert study.trial(0).value == 4
    assert search.suggest("b") == Searcher.FINISHED


def test_a_restored_searcher_takes_up_its_trials(new_search, name, tmp_path):
    search = new_search({"x": tune.uniform(0, 1)}, token="very-secret")
    pickled = pickle.dumps(search)
    search.suggest("a")
    search.save_to_dir(str(tmp_path))
    (saved,) = tmp_path.glob("*.pkl")
    assert b"very-secret" not in pickled + saved.read_bytes()
    restored = pickle.loads(pickled)
    restored.restore_from_dir(str(tmp_path))
    restored.on_trial_complete("a", {"loss": 2})
    assert quantiler.load_study(name).trial(0).value == 2


MODELS = {
    "model": tune.choice(
        [
            {"kind": "tree", "depth": tune.randint(2, 4)},
            {"kind": "net", "width": tune.choice([8, tune.qrandint(16, 32, 16)])},
            "none",
        ]
    )
}


def test_a_distribution_inside_a_choice_is_a_conditional_parameter(new_search):
    search = new_search(MODELS)
    configs = [search.suggest(str(trial_id))["model"] for trial_id in range(6)]
    expected = [{"kind": "tree", "depth": depth} for depth in (2, 3)]
    expected += [{"kind": "net", "width": width} for width in (8, 16, 32)]
    assert sorted(configs, key=str) == sorted([*expected, "none"], key=str)
    assert search.suggest("last") == Searcher.FINISHED


def test_points_to_evaluate_come_first_whole_or_in_part(new_search, name, tmp_path):
    space = MODELS | {"optimizer": {"lr": tune.uniform(0, 1)}, "constant": 3}
    whole = {"model": {"kind": "net", "width": 32}, "optimizer": {"lr": 0.5}}
    points = [whole | {"constant": 3}, whole, {"model": {"kind": "tree"}}, {"optimizer/lr": 0.25}]
    search = new_search(space, points_to_evaluate=points)
    assert search.suggest("a") == whole
    assert search.suggest("b")["model"]["kind"] == "tree"
    search.save(tmp_path / "saved")
    restored = new_search(space, points_to_evaluate=points)
    restored.restore(tmp_path / "saved")
    assert [restored.suggest(each)["optimizer"]["lr"] == 0.25 for each in "cd"] == [True, False]
    with pytest.raises(ValueError, match="model: 'forest' is not one of"):
        new_search(space, points_to_evaluate=[{"model": "forest"}])


def test_a_guess_sources_and_a_cost_reach_the_study(new_study, name):
    source = new_study({"a/x": {"type": "float", "low": 0, "high": 1}}, name=f"{name}-source")
    fields = {"learn_from": [source.name], "cost": "time_total_s", "max_cost": 2}
    search = QuantilerSearch(name, guess={"a": {"x": 0.25}}, **fields)
    search.set_search_properties("loss", "min", {"a": {"x": tune.uniform(0, 1)}})
    assert search.suggest("a") == {"a": {"x": 0.25}}
    search.on_trial_complete("a", {"loss": 1, "time_total_s": 3})
    assert search.suggest("b") == Searcher.FINISHED
    assert [each["name"] for each in quantiler.load_study(name).sources(wait=0)] == [source.name]
