"""Contexts, late metrics, costs and scales, through the client and the command line."""

import math
import threading

import pandas as pd
import pytest
import quantiler

X = {"type": "float", "low": 0, "high": 1}
MACHINE = {"type": "categorical", "choices": ["1", 2], "context": True}
LATE = {"yield": {"goal": "maximize"}, "purity": {"min": 0.5}, "stability": {"min": 1}}


def test_a_context_is_given_to_the_loop_and_to_best(new_study, cli):
    study = new_study({"x": X, "machine": MACHINE})
    with pytest.raises(quantiler.Invalid, match="machine"):
        study.optimize(lambda trial: 0, 1)
    study.optimize(lambda trial: 0, 2, fixed={"machine": 2})
    words = [study.name, "--trials", 1, "--fixed", "machine=1", "--json", "--", "echo", 5]
    assert [trial["value"] for trial in cli("run", *words)["trials"]] == [5]
    assert [trial.params["machine"] for trial in study.trials()] == [2, 2, "1"]
    assert [trial.number for trial in study.best(fixed={"machine": "1"})] == [2]


def test_a_plate_shares_a_value_and_is_reported_at_once(new_study):
    study = new_study({"x": X, "heat": X})
    plate = study.suggest_batch(3, same="heat")
    assert [len({trial.params[name] for trial in plate}) for name in ("heat", "x")] == [1, 3]
    results = [{"number": trial.number, "value": 1} for trial in plate]
    with pytest.raises(quantiler.NotFound):
        study.report_many([*results, {"number": 9, "value": 1}])
    assert len(study.trials("running")) == 3
    assert [trial.state for trial in study.report_many(results)] == ["completed"] * 3


def test_late_metrics_are_added(new_study, cli):
    study = new_study(metrics=LATE)
    trial = study.suggest()
    trial.report({"yield": 0.8, "purity": None, "stability": math.nan}, partial=True)
    assert (trial.state, trial.missing) == ("completed", ["purity", "stability"])
    assert "lacks stability" in cli("report", study.name, 0, "purity=1", "--partial").stdout
    assert (study.best(), len(study.trials(missing=True))) == ([], 1)
    trial.report({"stability": 2}, partial=True)
    assert study.best()[0].metrics == {"yield": 0.8, "purity": 1, "stability": 2}


@pytest.mark.parametrize("third_is_sent_first", [False, True])
def test_partial_results_that_waited_on_disk_all_arrive(
    new_study, cli, spool, monkeypatch, third_is_sent_first
):
    monkeypatch.setenv("QUANTILER_RETRY_SECONDS", "0")
    study = new_study(metrics=LATE)
    trial = study.suggest()

    def away(*request):
        raise quantiler.Unavailable("The server is away.")

    with monkeypatch.context() as outage:
        outage.setattr("quantiler._connection.Connection._attempt", staticmethod(away))
        assert not trial.report({"yield": 0.8}, partial=True)
        cli("report", study.id, 0, "purity=1", "--partial")
    assert len(list(spool.iterdir())) == 2
    if not third_is_sent_first:
        assert cli("deliver", "--json") == {"delivered": 2, "waiting": 0}
    assert trial.report({"stability": 2}, partial=True)
    assert trial.metrics == {"yield": 0.8, "purity": 1, "stability": 2}
    assert list(spool.iterdir()) == []


def test_a_metric_added_during_a_run_fails_no_trial(new_study):
    study = new_study(metrics={"yield": LATE["yield"]})

    def add_purity(*_):
        quantiler.load_study(study.name).update(metrics={"purity": {"min": 0.5}})

    study.optimize(lambda trial: 1, 3, callbacks=[add_purity])
    assert [(t.state, t.missing) for t in study.trials()] == [("completed", ["purity"])] * 3


def test_a_bare_number_is_the_input_of_a_formula_with_a_target(new_study):
    metrics = {"raw": {}, "pH": {"formula": "raw + 7", "goal": "target", "target": 7.4}}
    study = new_study(metrics=metrics)
    study.optimize(lambda trial: trial.number / 2, 3)
    assert study.best()[0].metrics == {"raw": 0.5, "pH": 7.5}


def test_trials_outside_a_narrowed_range_are_marked(new_study, cli):
    study = new_study()
    study.add_trials([{"params": {"x": x}, "value": -x} for x in (0.2, 0.9)])
    study.update(parameters={"x": {"high": 0.5}})
    assert [len(trial.violations) for trial in study.trials()] == [0, 1]
    assert study.best(within_plan=True)[0].number == 0
    assert "0.9 lies outside" in cli("best", study.name).stdout


def test_a_catalogue_and_descriptors_come_from_data_frames(new_study):
    table = pd.DataFrame({"mass": [84, None]}).to_dict("list")
    ligand = {"type": "categorical", "choices": ["a", "b"], "descriptors": table}
    study = new_study(
        {"L": ligand, "x": X | {"when": {"L": ["b"]}}}, catalogue=True, strategy="auto"
    )
    assert study.details()["parameters"]["L"]["descriptors"] == {"mass": [84, None]}
    points = [{"L": "a"}, {"L": "b", "x": 0.5}]
    assert study.add_to_catalogue(pd.DataFrame(points))["added"] == 2
    study.optimize(lambda trial: 0)
    assert sorted((trial.params for trial in study.trials()), key=len) == points


def test_max_cost_ends_the_loop_and_the_command(new_study, cli):
    metrics = {"loss": {"goal": "minimize"}, "hours": {}}
    study = new_study(metrics=metrics, cost="hours", max_cost=5)
    study.optimize(lambda trial: {"loss": 1, "hours": 2})
    assert study.details()["cost_spent"] == 6
    study.update(max_cost=7)
    assert "Stopping" in cli("run", study.name, "--", "echo", '{"loss": 0, "hours": 2}').stderr
    assert len(study.trials()) == 4


def test_finishing_ends_the_loop_and_keeps_the_results_under_way(new_study, cli):
    study, together = new_study(), threading.Barrier(2, timeout=30)

    def objective(trial):
        together.wait()
        study.update(state="finished")
        return 1

    study.optimize(objective, n_jobs=2)
    assert "finished" in cli("run", study.name, "--", "echo", 1).stderr
    assert [trial.state for trial in study.trials()] == ["completed"] * 2


def test_a_result_on_another_scale_is_held_until_it_is_confirmed(new_study, cli, caplog):
    study = new_study(direction="maximize")
    study.add_trials({"params": {"x": x}, "value": x} for x in (0.62, 0.48, 0.55, 0.3, 0.4))
    trial = study.suggest()
    trial.report(35)
    assert trial.unconfirmed == ["value"]
    assert [each.number for each in study.trials(unconfirmed=True)] == [5]
    best = study.best()
    assert best[0].value == 0.62
    assert best.warnings[0] in caplog.messages
    assert cli("best", study.name, "--json")["warnings"] == best.warnings
    assert "unconfirmed value" in cli("trials", study.name, "--unconfirmed").stdout
    cli("confirm-result", study.name, 5)
    assert study.best()[0].value == 35


def test_a_typed_result_on_another_scale_is_refused(new_study, cli, terminal):
    study = new_study(direction="maximize")
    study.add_trials({"params": {"x": x}, "value": x} for x in (0.62, 0.48, 0.55, 0.3, 0.4))
    study.suggest()
    assert "--unusual-scale accept" in cli("report", study.name, 5, 35, status=1).stderr
    cli("report-many", study.name, '{"number": 5, "value": 35}', status=1)
    assert study.trial(5).state == "running"
    cli("report", study.name, 5, 35, "--unusual-scale", "accept")
    assert study.best()[0].value == 35


def test_reserved_cost_and_each_trials_rule_are_shown(new_study, cli):
    metrics = {"loss": {"goal": "minimize"}, "euros": {"formula": "2 + 0 * x"}}
    study = new_study(metrics=metrics, cost="euros", max_cost=20)
    trial = study.suggest()
    assert ["cost_reserved", "2"] in map(str.split, cli("status", study.name).stdout.splitlines())
    assert cli("trials", study.name).stdout.split()[-1] == trial.details["rule"]
