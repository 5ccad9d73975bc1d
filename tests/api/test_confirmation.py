"""Confirming a candidate against the baseline, over HTTP."""

import random

import pytest

from tests.support.study import UNIT, Study, ok, refused

pytestmark = pytest.mark.slow

BASELINE, CANDIDATE = {"x": 0.9}, {"x": 0.1}


def tuned(http, **fields):
    """A study whose budget is used up, and whose best trial is the candidate."""
    study = Study(http, baseline=BASELINE, max_trials=1, strategy="random", seed=0, **fields)
    study.tell(study.ask(), 19)
    study.add([{"params": CANDIDATE, "value": 5}])
    return study


def confirm(study, **body):
    return ok(study.post("/confirm", body))


def run_all(study, count, measure):
    """`measure` gives a value, or the fields of a result."""
    runs = study.ask_batch(count, confirmation=True)
    results = [
        {"number": trial["number"], **(found if isinstance(found, dict) else {"value": found})}
        for trial, found in zip(runs, map(measure, runs), strict=True)
    ]
    ok(study.http.put(f"{study.path}/results", json={"results": results}))  # one refit for all
    return runs


def timer(seed=0, slope=10):
    chance = random.Random(seed)
    return lambda trial: 10 + slope * trial["params"]["x"] + chance.gauss(0, 0.3)


def comparison(study):
    return ok(study.get("/comparison"))


def test_a_confirmation_from_the_queue_to_the_verdict(http):
    study = tuned(http)
    refused(study.get("/comparison"), 404, "comparison_not_found")
    refused(study.get("/suggest"), 409, "budget_exhausted")
    queued = confirm(study, repeats=8)["trials"]
    assert {(x["source"], x["state"]) for x in queued} == {("confirmation", "queued")}
    orders = {
        (a["params"]["x"], b["params"]["x"]) for a, b in zip(queued[::2], queued[1::2], strict=True)
    }
    assert len(queued) == 16 and orders == {(0.1, 0.9), (0.9, 0.1)}

    measure = timer()
    for expected in queued:
        assert comparison(study)["metrics"]["value"]["verdict"] == "pending"
        trial = study.ask()
        assert trial["number"] == expected["number"]
        study.tell(trial, measure(trial), metadata={"measure": "time"})
    refused(study.get("/suggest"), 409, "budget_exhausted")

    found = comparison(study)
    value = found["metrics"]["value"]
    assert (found["verdict"], value["verdict"], found["pairs"]) == ("better", "better", 8)
    assert [(found[x]["params"], found[x]["runs"]) for x in ("baseline", "candidate")] == [
        (BASELINE, 8),
        (CANDIDATE, 8),
    ]
    # The lucky 5 that made it the best has no part in it.
    assert value["candidate"] == pytest.approx(11, abs=0.4)
    assert value["interval"][0] < value["difference"] < value["interval"][1] < -7
    assert "% faster than the baseline (95% interval" in found["summary"]
    assert comparison(study.restored()) == found


def test_an_unclear_verdict_is_settled_by_extending_it(server):
    study, measure = tuned(server.http), timer(slope=0.3)
    confirm(study, repeats=4)
    run_all(study, 8, measure)
    first = comparison(study)
    assert first["verdict"] == "unclear" and f"{first['more_pairs']} more" in first["summary"]
    confirm(study, repeats=40, extend=True)
    run_all(study, 80, measure)
    found = comparison(study)
    assert (found["verdict"], found["pairs"], found["level"]) == ("better", 44, 0.975)
    assert "at most 1000" in refused(
        study.post("/confirm", {"repeats": 1000, "extend": True}), 422, "invalid"
    )


def test_a_new_confirmation_replaces_the_last_and_a_retry_adds_nothing(server):
    study, key = tuned(server.http), {"Idempotency-Key": "once"}
    first = ok(study.post("/confirm", {"repeats": 2}, key))
    assert ok(study.post("/confirm", {"repeats": 2}, key)) == first
    run_all(study, 1, timer())
    second = confirm(study, repeats=3, params={"x": 1})
    assert second["cancelled"] == [trial["number"] for trial in first["trials"][1:]]
    run_all(study, 6, timer())
    found = comparison(study)
    assert (found["candidate"]["params"], found["pairs"]) == ({"x": 1}, 3)


def test_without_a_baseline_it_gives_the_mean_and_its_interval(server):
    study = Study(server.http, strategy="random")
    confirm(study, repeats=3, params=CANDIDATE)
    values = iter([9, 10, 11])
    assert len(run_all(study, 10, lambda _: next(values))) == 3
    found = comparison(study)
    value = found["metrics"]["value"]
    assert (found["baseline"], value["difference"], value["candidate"]) == (None, None, 10)
    assert value["interval"] == pytest.approx([7.516, 12.484], abs=1e-3)


def test_only_runs_as_they_were_asked_for_count(server):
    study = tuned(server.http)
    runs = confirm(study, repeats=8)["trials"]
    ok(study.post(f"/trials/{runs[0]['number']}/cancel"))
    run_all(study, 15, timer())
    ok(study.patch({"excluded": True}, f"/trials/{runs[2]['number']}"))
    for run, shift in ((runs[4], 0.05), (runs[6], 0.001)):
        really = {"params": {"x": run["params"]["x"] + shift}, "value": timer()(run)}
        ok(study.put_result(run["number"], really, overwrite=True))
    found = comparison(study)
    assert (found["verdict"], found["pairs"]) == ("better", 5)
    assert found["warnings"][0].startswith("3 of 8 pairs are left out")


def test_sides_in_blocks_of_their_own_give_no_verdict(server):
    study, measure = tuned(server.http), timer()
    confirm(study, repeats=5)
    run_all(study, 10, lambda x: {"value": measure(x), "block": x["confirmation"]["role"]})
    found = comparison(study)
    assert found["verdict"] == "unclear" and "within one block" in found["warnings"][0]


def test_a_faster_candidate_that_fails_its_check_is_not_better(server):
    metrics = {"seconds": {"goal": "minimize"}, "correct": {"type": "binary", "min": 1}}
    study, measure = Study(server.http, metrics=metrics, baseline=BASELINE), timer()
    confirm(study, repeats=6, params=CANDIDATE)

    def result(trial):
        is_wrong = trial["params"] == CANDIDATE and trial["confirmation"]["pair"] == 3
        return {"metrics": {"seconds": measure(trial), "correct": not is_wrong}}

    run_all(study, 12, result)
    found = comparison(study)
    assert (found["verdict"], found["metrics"]["seconds"]["verdict"]) == ("worse", "unclear")
    assert found["summary"].endswith("The candidate breaks the limit on correct.")


def test_it_waits_only_for_metrics_that_the_verdict_needs_and_that_can_still_come(server):
    metrics = {"t": {"goal": "minimize"}, "n": {}, "rate": {"formula": "t / n"}, "heat": {"max": 9}}
    study, measure = Study(server.http, metrics=metrics, baseline=BASELINE), timer()
    confirm(study, repeats=4, params=CANDIDATE)
    runs = run_all(
        study, 8, lambda x: {"metrics": {"t": measure(x), "n": x["number"] % 3}, "partial": True}
    )
    assert comparison(study)["summary"].endswith("or lacking heat")
    for run in runs:
        study.tell(run, metrics={"heat": 1}, partial=True)
    ok(study.patch({"metrics": {"extra": {}}}))
    found = comparison(study)
    assert (found["verdict"], found["pairs"]) == ("better", 4)
    assert found["metrics"]["extra"]["candidate"] is None


def test_it_says_when_the_baseline_has_changed_or_is_the_candidate(server):
    study = tuned(server.http)
    confirm(study, repeats=4)
    run_all(study, 8, timer())
    ok(study.patch({"baseline": CANDIDATE}))
    found = comparison(study)
    assert "than the earlier baseline" in found["summary"] and found["warnings"]
    confirm(study, repeats=4, params=CANDIDATE)
    run_all(study, 8, lambda trial: len(trial["confirmation"]["role"]) * -1)
    found = comparison(study)
    assert (found["metrics"]["value"]["verdict"], found["more_pairs"]) == ("unclear", None)
    assert "the baseline itself" in found["summary"]


def test_runs_are_never_stopped_early(server):
    study = tuned(server.http, early_stopping={"name": "median", "max_step": 9})
    confirm(study, repeats=4)
    for loss, trial in enumerate(study.ask_batch(8)):
        report = {"step": 1, "value": loss}
        assert not ok(study.post(f"/trials/{trial['number']}/progress", report))["stop"]


def test_both_sides_run_in_one_context(server):
    parameters = {"x": UNIT, "load": UNIT | {"context": True}}
    study = Study(server.http, parameters, baseline={"x": 0.9, "load": 1}, strategy="random")
    history = [(0.1, 0, 1), (0.2, 1, 5)]
    study.add([{"params": {"x": x, "load": load}, "value": y} for x, load, y in history])
    for body, points in [
        ({}, {(0.2, 1), (0.9, 1)}),
        ({"params": {"x": 0.1, "load": 0}}, {(0.1, 0), (0.9, 0)}),
    ]:
        assert {tuple(x["params"].values()) for x in confirm(study, **body)["trials"]} == points


def test_what_cannot_be_confirmed_is_refused_with_the_mend(server):
    goals = {"a": {"goal": "minimize"}, "b": {"goal": "minimize"}}
    study = Study(server.http, metrics=goals, strategy="random")
    assert "no trial is the best yet" in refused(study.post("/confirm"), 422, "invalid")
    study.add([{"params": {"x": x}, "metrics": {"a": x, "b": -x}} for x in (0, 1)])
    for body, cause in [
        ({}, "2 trials are on the Pareto front"),
        ({"params": {"x": 2}}, "params.x"),
        ({"params": {"y": 1}}, "unknown parameter"),
        ({"repeats": 0}, "repeats"),
        ({"repeats": 1001}, "repeats"),
        ({"extend": True}, "no confirmation yet"),
        ({"extend": True, "params": CANDIDATE}, "drop one"),
    ]:
        assert cause in refused(study.post("/confirm", body), 422, "invalid")
    assert len(study.trials()) == 2
