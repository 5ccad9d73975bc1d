"""What the pages read, on both databases."""

import pytest

from tests.support.study import Study, ok

pytestmark = pytest.mark.slow


def read(study, part="", **query):
    return ok(study.http.get(f"/ui{study.path}{part}", params=query))


def test_results_count_as_computed_only_if_most_have_more_digits_than_can_be_typed(http):
    study = Study(http, metrics={"typed": {"goal": "minimize"}, "run": {}}, strategy="random")
    results = [(1.5, 1 / 3), (0.123456789012345, 0.5), (1 / 3, 1 / 7)]
    study.add([{"params": {"x": 0}, "metrics": {"typed": a, "run": b}} for a, b in results])
    assert [each["is_computed"] for each in read(study)["outcomes"]] == [False, True]


def test_forecasts_are_judged_by_what_followed(server):
    study = Study(server.http, strategy="random")
    study.add([{"params": {"x": n / 10}, "value": n} for n in range(10)])
    ok(study.get("/importance", wait=60))
    trials = [trial for trial in study.ask_batch(40, wait=60) if trial["prediction"]][:3]
    for trial, miss in zip(trials, (0, 0, 1e6), strict=True):
        study.tell(trial, trial["prediction"]["metrics"]["value"]["quantiles"][1] + miss)
    assert read(study, "/findings", metric="value")["forecasts"] == {"count": 3, "inside": 2}


def test_looking_at_a_study_changes_nothing(http):
    study = Study(http, strategy="random")
    trial = study.ask()
    before = read(study, "/pulse")["updated_at"]
    for part in ("", "/waiting", "/failures"):
        read(study, part)
    assert read(study, "/findings", metric="value") is None
    assert read(study, "/pulse")["updated_at"] == before
    study.tell(trial, 1.0)
    assert read(study, "/pulse")["updated_at"] > before


def test_the_grid_lists_what_waits_and_the_table_marks_the_best(http):
    study = Study(http, metrics={"pH": {"goal": "target", "target": 7}, "hours": {"max": 5}})
    results = [{"pH": 4, "hours": 1}, {"pH": 7, "hours": 6}, {"pH": 6.5, "hours": 1}, {"pH": 7}]
    study.add([{"params": {"x": 0.5}, "metrics": each, "partial": True} for each in results])
    study.ask(wait=0, block="day 2")
    assert {trial["number"] for trial in read(study, "/waiting")["trials"]} == {3, 4}
    listed = read(study, "/trials", number=[2, 99, 1])["trials"]
    assert [(trial["number"], trial["best"]) for trial in listed] == [(2, True), (1, False)]
    assert read(study)["latest_block"] == "day 2"


def test_failures_are_grouped_only_where_their_causes_are_the_same(server):
    study = Study(server.http, strategy="random")
    causes = {
        "Out of memory": [
            "CUDA out of memory. Tried to allocate 512.00 MiB (GPU 0; 15 GiB total)",
            "Traceback (most recent call last):\n  File 'a.py'\nMemoryError: Unable to allocate",
        ],
        "no file … after … s": [
            "no file /tmp/a/ckpt after 12 s",
            "no file /tmp/b/ckpt after 7.5 s",
        ],
    }
    apart = ["exit code 2", "exit code 3", "failed to allocate a GPU", "RESOURCE_EXHAUSTED: quota"]
    causes |= {text: [text] for text in (*apart, "no room in /data/oom.csv", "boom")}
    reasons = [text for texts in causes.values() for text in texts]
    study.add([{"params": {"x": 0}, "failed": True, "reason": text} for text in reasons])
    groups = {each["reason"]: each["count"] for each in read(study, "/failures")["groups"]}
    assert groups == {cause: len(texts) for cause, texts in causes.items()}


def test_a_metric_without_results_has_no_findings_and_hides_no_other(server):
    study = Study(server.http, metrics={"early": {"goal": "minimize"}, "late": {"max": 1}})
    results = [{"params": {"x": n / 12}, "metrics": {"early": n}} for n in range(12)]
    study.add([each | {"partial": True} for each in results])
    ok(study.get("/importance", wait=60))
    assert read(study, "/findings", metric="late") is None
    assert read(study, "/findings", metric="early")["accuracy"]["trials"] == 12
