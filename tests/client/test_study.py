import gc
import multiprocessing
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import quantiler

from tests.support.waiting import until


def test_the_same_definition_joins_and_another_conflicts(new_study):
    study = new_study()
    assert new_study().id == quantiler.load_study(study.name).id == study.id
    with pytest.raises(quantiler.Conflict, match="max_trials") as caught:
        new_study(max_trials=3)
    assert (caught.value.status, caught.value.code) == (409, "study_conflict")


def test_joining_a_study_that_has_trials_says_so_in_one_line(new_study, caplog):
    study = new_study(baseline={"x": 0.5})
    new_study(baseline={"x": 0.5})
    assert caplog.messages == []
    study.optimize(lambda trial: 1, 3)
    new_study(baseline={"x": 0.5})
    assert caplog.messages == [
        f'Joined {study.name}, which already has 3 trials. To start afresh, pass `if_exists="new"`.'
    ]


def test_a_taken_name_can_be_an_error_or_give_way_to_the_next(new_study, name):
    assert new_study(if_exists="new").name == name
    for fields in ({}, {"max_trials": 3}):
        with pytest.raises(quantiler.Conflict, match=r'exists.*if_exists="new"'):
            new_study(if_exists="error", **fields)
    with ThreadPoolExecutor() as threads:
        names = set(threads.map(lambda _: new_study(if_exists="new").name, range(4)))
    assert names == {f"{name}-{number}" for number in range(2, 6)}
    assert new_study(if_exists="new", max_trials=3).name == f"{name}-6"
    with pytest.raises(quantiler.Invalid, match="'join', 'error' or 'new'"):
        new_study(if_exists=True)


def test_the_best_parameters_and_value_are_those_of_one_goal(new_study, name):
    study = new_study()
    with pytest.raises(quantiler.NoBestTrial, match=r"No feasible trial.*study\.best\(\)"):
        _ = study.best_params
    study.add_trials({"params": {"x": x}, "value": x} for x in (0.5, 0.25, 0.75))
    assert (study.best_params, study.best_value) == ({"x": 0.25}, 0.25)
    goals = {"a": {"goal": "minimize"}, "b": {"goal": "maximize"}}
    with pytest.raises(ValueError, match=r"2 goals.*study\.best\(\)"):
        _ = new_study(name=f"{name}-front", metrics=goals).best_value


def test_the_dashboard_opens_at_a_studys_page(new_study, server, cli, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    study = new_study()
    link = f"{server.url}/#/studies/{study.id}"
    assert (
        study.open_dashboard() == cli("dashboard", study.name, "--no-browser").stdout[:-1] == link
    )
    cli("dashboard")
    assert opened == [link, f"{server.url}/"]


def test_errors_are_typed_and_carry_the_servers_words(new_study):
    with pytest.raises(quantiler.Invalid, match="Did you mean 'max_trials'") as caught:
        new_study(max_trails=3)
    assert pickle.loads(pickle.dumps(caught.value)).problem["detail"] == str(caught.value)
    for unknown in ("missing", "a?b#c", "µ g"):
        with pytest.raises(quantiler.NotFound):
            quantiler.load_study(unknown)
    study = new_study(max_trials=1)
    study.suggest(lease_seconds=50)
    with pytest.raises(quantiler.Exhausted) as caught:
        study.suggest()
    assert caught.value.code == "budget_exhausted"
    assert 0 < caught.value.retry_after <= 52
    study.update(state="paused")
    with pytest.raises(quantiler.Paused):
        study.suggest()


def test_a_result_comes_back_bit_for_bit_and_is_corrected_only_on_purpose(new_study, spool):
    study = new_study()
    trial = study.suggest()
    assert trial.report(0.12345678901234568, metadata={"n": np.int64(3)}, params={"x": 0.5})
    (best,) = study.best()
    assert (best.value, best.params) == (0.12345678901234568, {"x": 0.5})
    assert best.details["metadata"] == {"n": 3}
    with pytest.raises(quantiler.Conflict):
        trial.report(1)
    assert list(spool.iterdir()) == []
    study.trial(0).report(1, overwrite=True)
    assert study.best()[0].value == 1
    trial.update(excluded=True)
    assert study.best() == []


def test_many_results_are_written_as_a_single_one_is(new_study):
    study = new_study()
    study.add_trials([{"params": {"x": 0}, "value": "<0.05 ± 0.01"}])
    study.report_many([{"number": study.suggest().number, "metrics": {"value": (2, 0.5), "n": 1}}])
    assert [(trial.metrics, trial.sem, trial.censored) for trial in study.trials()] == [
        ({"value": 0.05}, {"value": 0.01}, {"value": "below"}),
        ({"value": 2, "n": 1}, {"value": 0.5}, {}),
    ]


def test_history_queued_points_and_paging(new_study, monkeypatch):
    monkeypatch.setattr("quantiler._connection._PAGE_SIZE", 5)
    study = new_study()
    past = ({"params": {"x": x}, "value": x} for x in np.linspace(0, 1, 11))
    study.add_trials([*past, {"params": {"x": 0.12345}}])
    assert [trial.number for trial in study.trials("completed")] == list(range(11))
    first, second = study.suggest_batch(2, wait=0)
    assert first.params == {"x": 0.12345} != second.params
    study.delete()
    with pytest.raises(quantiler.NotFound):
        study.details()


def test_a_with_block_answers_for_its_trial(new_study):
    study = new_study()
    with pytest.raises(ZeroDivisionError), study.suggest():
        raise ZeroDivisionError("bad point")
    with pytest.raises(KeyboardInterrupt), study.suggest():
        raise KeyboardInterrupt
    with study.suggest():
        pass
    with pytest.raises(ValueError), study.suggest() as trial:
        trial.report(1)
        raise ValueError
    trials = study.trials()
    assert [each.state for each in trials] == ["failed", "cancelled", "cancelled", "completed"]
    assert trials[0].details["reason"] == "ZeroDivisionError: bad point"


@pytest.mark.slow
def test_a_lease_lives_as_long_as_its_trial_object(new_study):
    study = new_study()
    held = study.suggest(lease_seconds=0.9)
    time.sleep(0.05)
    study.suggest(lease_seconds=0.9)
    gc.collect()
    until(lambda: study.trial(1).state == "expired")
    until(lambda: study.trial(0).details["lease_expires_at"] > held.details["lease_expires_at"])
    until(lambda: study.trial(0).state == "running")


def test_leases_of_many_lengths_share_a_thread(new_study):
    study, before = new_study(), set(threading.enumerate())
    for seconds in range(50, 55):
        study.suggest(lease_seconds=seconds)
    assert [each.name for each in set(threading.enumerate()) - before] == ["quantiler-heartbeat"]


def test_the_heartbeat_thread_ends_with_its_last_trial_and_starts_for_the_next(new_study):
    study = new_study()
    for _ in range(2):
        before = set(threading.enumerate())
        trial = study.suggest(lease_seconds=0.3)
        (thread,) = set(threading.enumerate()) - before
        trial.report(1)
        until(lambda thread=thread: not thread.is_alive())


def test_progress_raises_once_the_trial_is_not_wanted(new_study):
    study = new_study()
    trial = study.suggest()
    trial.progress(np.int64(1), np.float32(0.5))
    assert study.trial(0).details["last_step"] == 1
    with pytest.raises(ValueError, match="at step 2, value is nan"):
        trial.progress(2, float("nan"))
    study.trial(0).cancel()
    with pytest.raises(quantiler.TrialStopped, match="cancelled"):
        trial.progress(2, 0.4)


def test_a_pickled_study_works_and_holds_no_token(new_study):
    pickled = pickle.dumps(new_study(token="very-secret").suggest(lease_seconds=60))
    assert b"very-secret" not in pickled
    assert pickle.loads(pickled).report(1)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.slow
def test_forked_children_share_a_study(new_study):
    study = new_study()
    options = {"objective": lambda trial: trial.params["x"], "n_trials": 4}
    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=study.optimize, kwargs=options) for _ in range(2)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    assert [trial.value - trial.params["x"] for trial in study.trials()] == [0] * 8


def test_a_sites_proxy_is_not_used_for_this_machine(new_study, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "")
    assert new_study().suggest().number == 0


@pytest.mark.parametrize(
    ("variable", "value"),
    [("URL", "ftp://127.0.0.1"), ("URL", "127.0.0.1:x"), ("TOKEN", "a\nµ"), ("RETRY_SECONDS", "x")],
)
def test_a_bad_setting_is_named(monkeypatch, variable, value):
    monkeypatch.setenv(f"QUANTILER_{variable}", value)
    with pytest.raises(quantiler.Invalid, match=f"(?i){variable}"):
        quantiler.load_study("any")


def test_a_trial_can_be_reported_again_after_an_invalid_result(new_study, spool):
    study = new_study()
    trial, other = study.suggest_batch(2)
    for invalid in ({"value": "91"}, {"value": "<low"}, (0.3, 0.01), {"value": None}):
        with pytest.raises(quantiler.InvalidResult):
            trial.report(invalid)
    for invalid in (
        {"value": "91"},
        {"metrics": {"value": [0.3, 0.01]}},
        {"value": "pass"},
        {"value": None},
    ):
        with pytest.raises(quantiler.Invalid):
            study.report_many([{"number": trial.number, "value": 1}, {"number": 1, **invalid}])
    assert [each.state for each in study.trials()] == ["running"] * 2
    assert list(spool.glob("*")) == []
    assert trial.report(91) and other.fail(MemoryError("no room"))
    assert (trial.value, other.details["reason"]) == (91, "no room")


def test_a_study_that_the_last_release_pickled_into_a_saved_model_loads(new_study, server):
    fields = pickle.dumps(new_study().details(), protocol=0).removesuffix(b".")
    pickled = (
        b"ccopy_reg\n_reconstructor\n(cquantiler._study\nStudy\nc__builtin__\nobject\nNtR(d"
        b"V_connection\ncquantiler._connection\nConnection\n(V%b\ntRs"
        b"V_heartbeats\ncquantiler._heartbeat\nHeartbeats\n(tRsV_fields\n%bsb."
    )
    assert pickle.loads(pickled % (server.url.encode(), fields)).suggest().report(1)
