"""The searcher as Tune drives it, and on a real local Ray."""

import pickle
import sys
from types import SimpleNamespace

import pytest
import quantiler
from quantiler.ray import QuantilerSearch
from quantiler.ray._endings import CancelUnfinished
from ray import tune
from ray.tune.impl.placeholder import (
    create_resolvers_map,
    inject_placeholders,
    resolve_placeholders,
)
from ray.tune.search import ConcurrencyLimiter, Searcher

from tests.client.pages import python_blocks
from tests.support.guides import ROOT, run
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
    endings = [
        ({"loss": 1.5, "training_iteration": 3}, False),
        (None, True),
        ({"loss": float("nan")}, False),
    ]
    for trial_id, ending in enumerate(endings):
        search.suggest(str(trial_id))
        search.on_trial_result(str(trial_id), {"loss": 2, "training_iteration": 3})
        search.on_trial_complete(str(trial_id), *ending)
    for unreadable in ({"other": 1}, {"loss": "low"}):
        search.suggest("unreadable")
        with pytest.raises(quantiler.InvalidResult, match="loss"):
            search.on_trial_complete("unreadable", unreadable)
    search.suggest("never started")
    search.on_trial_complete("never started")
    trials = quantiler.load_study(name).trials()
    assert [(trial.state, trial.details["reason"]) for trial in trials] == [
        ("completed", None),
        ("failed", "failed in Ray Tune"),
        ("failed", "loss is nan"),
        *[("cancelled", None)] * 3,
    ]
    assert (trials[0].metrics, trials[0].details["last_step"]) == ({"loss": 1.5}, 3)


def test_only_a_trial_that_a_scheduler_cut_short_is_stopped(name):
    search = QuantilerSearch(name, strategy="random")
    search.set_search_properties("loss", "min", {"x": tune.uniform(0, 1)}, stop={"epochs": 1})
    # The loss, the last step that the searcher hears of, and the report that ends the trial.
    runs = {
        "at the scheduler's last step": (1, 3, {"training_iteration": 4}),
        "worse at that step": (5, 3, {"training_iteration": 4}),
        "returns after two steps": (5, 2, {"training_iteration": 2}),
        "meets a criterion": (5, 1, {"training_iteration": 2, "epochs": 1}),
        "done early, and the best": (0, 1, {"training_iteration": 2}),
        "cut short": (5, 1, {"training_iteration": 2}),
        "paused, then removed": (5, 1, None),
    }
    for trial_id, (loss, heard, last) in runs.items():
        search.suggest(trial_id)
        for step in range(1, heard + 1):
            search.on_trial_result(trial_id, {"loss": loss, "training_iteration": step})
        search.on_trial_complete(trial_id, last and last | {"loss": loss})
    trials = quantiler.load_study(name).trials()
    assert [trial.state for trial in trials] == ["completed"] * 5 + ["stopped"] * 2
    assert [trial.details["last_step"] for trial in trials[5:]] == [2, 1]


EXPERIMENTS = """
import contextlib, quantiler, sys
from tests.client import local_ray
local_ray.start()
GUIDE
from quantiler.ray import QuantilerSearch
from ray import tune


class InTheThirdTrial(tune.Stopper):
    is_over = False

    def __call__(self, trial_id, result):
        self.is_over = result["config"]["x"] == 2
        return False

    def stop_all(self):
        return self.is_over


def train(config):
    for _ in range(4):
        tune.report({"loss": 1 / config["x"]})


def run(name, stop=None, fail_fast=False, scheduler=None, first=(0.0, 0.5)):
    search = QuantilerSearch(name, points_to_evaluate=[{"x": x} for x in first])
    goal = {"metric": "loss", "mode": "min", "num_samples": len(first), "reuse_actors": True}
    tune.Tuner(
        train,
        param_space={"x": tune.uniform(0, 2)},
        tune_config=tune.TuneConfig(search_alg=search, scheduler=scheduler, **goal),
        run_config=tune.RunConfig(
            storage_path=sys.argv[2],
            stop=stop,
            failure_config=tune.FailureConfig(fail_fast=fail_fast),
        ),
    ).fit()


asha = tune.schedulers.ASHAScheduler(max_t=4, reduction_factor=2)
run(sys.argv[1] + "-stop-all", InTheThirdTrial(), scheduler=asha, first=(1.0, 0.5, 2.0, 1.5))
run(sys.argv[1] + "-fail-fast", fail_fast=True)
with contextlib.suppress(ZeroDivisionError):
    run(sys.argv[1] + "-raise", fail_fast="raise")
print([trial.state for trial in quantiler.load_study(sys.argv[1] + "-raise").trials()])
"""


def test_on_a_local_ray_the_guide_runs_and_no_trial_is_left_running(name, tmp_path):
    script = EXPERIMENTS.replace("GUIDE", python_blocks("docs/how-to/use-ray-tune.md"))
    printed = run(sys.executable, "-c", script, name, tmp_path, PYTHONPATH=str(ROOT))
    guide = quantiler.load_study("on-ray")
    assert [trial.details["last_step"] for trial in guide.trials("completed")] == [3] * 4
    for trial in guide.trials():
        assert trial.value == abs(trial.params["optimizer/lr"] - 0.003) + trial.params["layers"] / 3
    assert f"{{'optimizer': {{'lr': {guide.best_params['optimizer/lr']!r}}}" in printed
    states = {
        ending: [trial.state for trial in quantiler.load_study(f"{name}-{ending}").trials()]
        for ending in ("stop-all", "fail-fast", "raise")
    }
    assert states == {
        "stop-all": ["completed", "stopped", "cancelled", "cancelled"],
        "fail-fast": ["failed", "cancelled"],
        "raise": ["cancelled", "cancelled"],
    }
    assert "['cancelled', 'cancelled']" in printed  # before the process ended


def test_a_trial_that_an_experiment_left_behind_is_cancelled_and_a_late_result_counts(
    new_search, name
):
    search = new_search({"x": tune.uniform(0, 1)})
    for trial_id in ("left", "of another experiment"):
        search.suggest(trial_id)
    CancelUnfinished().on_experiment_end([SimpleNamespace(trial_id="left")])
    study = quantiler.load_study(name)
    assert [trial.state for trial in study.trials()] == ["cancelled", "running"]
    search.on_trial_complete("left", {"loss": 2})
    assert study.trial(0).value == 2


def test_several_goals_and_an_outcome_constraint(new_search, name):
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
