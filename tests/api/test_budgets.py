"""Cost, fidelity, finishing, and what excluding a trial gives back."""

from datetime import datetime

import pytest

from tests.support.study import UNIT, Study, at_once, ok, refused

HOURS = {"metrics": {"loss": {"goal": "minimize"}, "hours": {}}, "cost": "hours"}


def test_max_cost_holds_under_concurrent_clients(http):
    study = Study(http, max_cost=2, **HOURS)

    def work(_):
        while (answer := study.get("/suggest", wait=0)).is_success:
            study.tell(answer.json(), metrics={"loss": 1, "hours": 0.1})
        return answer

    for answer in at_once(4, work):
        assert "max_cost" in refused(answer, 409, "budget_exhausted")
        assert "retry-after" not in answer.headers
    ended = study.read()
    assert 20 <= ended["counts"]["completed"] <= 20 + 3
    assert ended["cost_spent"] == pytest.approx(0.1 * ended["counts"]["completed"])
    ok(study.patch({"max_cost": 3}))
    study.ask(wait=0)


def test_failed_and_stopped_trials_cost_too_and_a_correction_is_exact(http):
    study = Study(http, **HOURS)
    failed, stopped, mistyped, cancelled = study.ask_batch(4)
    study.tell(failed, failed=True, metrics={"hours": 1})
    study.tell(stopped, stopped=True, metrics={"loss": 1, "hours": 2})
    refused(study.put_result(2, {"metrics": {"loss": 1, "hours": -4}}), 422, "invalid")
    study.tell(mistyped, metrics={"loss": 1, "hours": 4e20})
    ok(study.put_result(2, {"metrics": {"loss": 1, "hours": 4}}, overwrite=True))
    ok(study.post(f"/trials/{cancelled['number']}/cancel"))
    assert study.read()["cost_spent"] == 7
    ok(study.patch({"excluded": True}, "/trials/1"))
    assert study.read()["cost_spent"] == 5
    ok(study.patch({"excluded": False}, "/trials/1"))
    assert study.read()["cost_spent"] == 7


def test_duration_can_be_made_the_cost_later(http):
    study = Study(http)
    trial = study.tell(study.ask(), failed=True)
    study.add([{"params": {"x": 0}, "value": 1}])
    assert study.read()["cost_spent"] is None
    start, end = (datetime.fromisoformat(trial[name]) for name in ("started_at", "finished_at"))
    seconds = (end - start).total_seconds()
    assert ok(study.patch({"cost": "duration"}))["cost_spent"] == seconds > 0
    assert [each["cost"] for each in study.trials()] == [seconds, None]


def test_previews_cost_their_share_and_are_not_best(http):
    epochs = {"type": "int", "low": 2, "high": 9, "step": 2, "fidelity": True}
    study = Study(http, {"x": UNIT, "epochs": epochs})
    study.add([{"params": {"x": 0, "epochs": n}, "value": n} for n in (2, 4)])
    assert study.best() == []
    study.add([{"params": {"x": 0, "epochs": 8}, "value": 8}])
    assert study.read()["cost_spent"] == 0.25 + 0.5 + 1
    assert study.best()[0]["value"] == 8
    assert study.best(fixed='{"epochs": 4}')[0]["value"] == 4
    ok(study.patch({"parameters": {"epochs": {"high": 4}}}))
    assert study.best()[0]["value"] == 4


def test_a_finished_study_hands_out_nothing_and_keeps_late_results(http):
    study = Study(http, lease_seconds=500)
    trial = study.ask()
    assert ok(study.patch({"state": "finished"}))["state"] == "finished"
    answer = study.get("/suggest")
    assert "finished" in refused(answer, 409, "budget_exhausted")
    assert "retry-after" not in answer.headers
    assert study.tell(trial, 1)["state"] == "completed"
    ok(study.patch({"state": "active"}))
    study.ask()


def test_excluded_trials_free_their_points_and_their_budget(http):
    study = Study(http, {"k": {"type": "categorical", "choices": ["a", "b", "c"]}}, max_trials=3)
    for trial in study.ask_batch(3):
        study.tell(trial, failed=True)
    refused(study.get("/suggest"), 409, "budget_exhausted")
    for number in range(3):
        ok(study.patch({"excluded": True}, f"/trials/{number}"))
    assert sorted(trial["params"]["k"] for trial in study.ask_batch(5)) == ["a", "b", "c"]
