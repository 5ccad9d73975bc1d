"""A baseline, and confirming the best trial against it."""

import random
import re
import threading

import pytest
import quantiler
from quantiler import Ordinal

from tests.support.waiting import until

LEVELS = {"x": Ordinal([1, 2, 3])}


def test_the_verdict_comes_from_fresh_runs_past_the_budget(new_study, cli):
    noise = random.Random(0)
    study = new_study(LEVELS, baseline={"x": 3}, max_trials=3)

    def objective(trial):
        return trial.params["x"] + noise.gauss(0, 0.01)

    study.optimize(objective)
    best = study.best()
    assert best.baseline["params"] == {"x": 3}
    header, _, summary = cli("best", study.name).stdout.splitlines()
    assert ("gain" in header.split(), summary) == (True, best.summary)
    study.add_trials([{"params": {"x": 2}}])
    answer = study.confirm(objective, repeats=4, n_jobs=2)
    assert (answer["verdict"], answer["candidate"]["params"]) == ("better", {"x": 1})
    assert answer["metrics"]["value"]["difference"] == pytest.approx(-2, abs=0.05)
    assert str(answer) == cli("comparison", study.name).stdout.splitlines()[-1]
    assert [len(study.trials(state)) for state in ("completed", "queued")] == [11, 1]
    assert study.confirm(objective, repeats=2, extend=True)["pairs"] == 6


def test_runs_are_queued_for_the_bench_and_another_candidate_can_be_named(new_study, cli):
    study = new_study(LEVELS, baseline={"x": 2})
    assert "quantiler confirm" in cli("comparison", study.name, status=1).stderr
    assert study.confirm(repeats=2, params={"x": 1})["verdict"] == "pending"
    done = cli("confirm", study.name, "x=3", "--repeats=3")
    assert "Cancelled 4 queued" in done.stderr
    assert done.stdout.count("candidate") == 3
    assert "Candidate: x=3" in cli("comparison", study.name).stdout
    for trial in study.suggest_batch(9, confirmation=True):
        trial.report(trial.params["x"] + trial.number / 1000)
    assert cli("comparison", study.name, "--json")["verdict"] == "worse"


def test_an_option_that_would_have_no_effect_queues_nothing(new_study):
    study = new_study(LEVELS)
    with pytest.raises(TypeError, match="'repeat'"):
        study.confirm(repeat=2, params={"x": 1})
    with pytest.raises(quantiler.Invalid, match="no block yet"):
        study.confirm(params={"x": 1}, block="day 1")
    assert study.trials() == []
    study.confirm(lambda trial: 1, 2, params={"x": 1}, block="day 1")
    assert [trial.block for trial in study.trials()] == ["day 1"] * 2


@pytest.mark.slow
def test_runs_that_another_client_took_are_waited_for(new_study, caplog):
    study, taken = new_study(LEVELS), []

    def objective(trial):
        taken.extend([] if taken else [quantiler.load_study(study.name).suggest()])
        return 1

    def report_late():
        until(lambda: "waiting for them" in caplog.text)
        taken[0].report(4)

    threading.Thread(target=report_late).start()
    answer = study.confirm(objective, repeats=3, params={"x": 1})
    assert (answer["baseline"], answer["metrics"]["value"]["candidate"]) == (None, 2)
    assert len(study.trials()) == 3


@pytest.mark.slow
def test_run_ends_with_a_line_for_a_pull_request(new_study, cli):
    study = new_study({"delay": [0, 0.15]}, baseline={"delay": 0.15})
    done = cli("run", study.name, "--measure=time", "--confirm=4", "--", "sleep", "{delay}")
    line = r"[\d.]+% faster than the baseline \(95% interval [\d.]+ to [\d.]+%; 4 pairs\)\.?"
    assert re.fullmatch(line, done.stdout.splitlines()[-1])


@pytest.mark.slow
def test_a_run_that_times_out_before_its_other_metrics_leaves_no_verdict_pending(new_study, cli):
    study = new_study(LEVELS, metrics={"time": {"goal": "minimize"}, "size": {}})
    study.add_trials([{"params": {"x": 1}, "metrics": {"time": 1, "size": 1}}])
    options = ["--trials=0", "--confirm=2", "--measure=time", "--timeout=0.05", "--json"]
    answer = cli("run", study.name, *options, "--", "sleep", 60)["comparison"]
    assert (answer["pending"], answer["candidate"]["failed"]) == (0, 2)


def test_run_says_when_the_budget_leaves_nothing_for_a_confirmation(new_study, cli):
    metrics = {"y": {"goal": "minimize"}, "price": {"formula": "x / x"}}
    words = [
        "run",
        new_study(LEVELS, metrics=metrics, cost="price", max_cost=2).name,
        "--confirm=2",
    ]
    assert "Give --trials" in cli(*words, "--", "echo", "{x}", status=2).stderr
    assert "Raise max_cost" in cli(*words, "--trials=1", "--", "echo", "{x}", status=1).stderr


def test_run_confirms_the_best_that_the_definition_still_allows(new_study, cli):
    study = new_study(LEVELS)
    study.optimize(lambda trial: trial.params["x"])
    study.update(parameters={"x": {"values": [2, 3]}})
    answer = cli("run", study.name, "--trials=0", "--confirm=2", "--json", "--", "echo", "{x}")
    assert answer["comparison"]["candidate"]["params"] == {"x": 2}


def test_run_confirms_one_trial_of_a_front(new_study, cli):
    study = new_study(LEVELS, metrics={"a": {"goal": "minimize"}, "b": {"goal": "maximize"}})
    command = ["--json", "--", "echo", '{"a": {x}, "b": {x}}']
    assert "--candidate" in cli("run", study.name, "--confirm=2", *command, status=2).stderr
    assert study.trials() == []
    answer = cli("run", study.name, "--confirm=2", "--candidate=1", *command)
    assert len(answer["trials"]) == 3
    assert answer["comparison"]["candidate"]["params"] == study.trial(1).params
