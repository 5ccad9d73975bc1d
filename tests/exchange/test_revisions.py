"""Files that come again with more in them: late metrics, corrections and exclusions."""

import pytest

from tests.exchange.files import csv_of, rows_of
from tests.support.study import ok, refused

LAB = {"Yield": {"goal": "maximize"}, "Stability": {"min": 1}}


def results(study):
    return [tuple(map(trial["metrics"].get, LAB)) for trial in study.trials()]


def test_a_plate_is_completed_one_metric_at_a_time(new_study):
    study = new_study(metrics=LAB)
    study.ask_batch(2, wait=0)
    rows = [row | {"Yield": n} for n, row in enumerate(rows_of(study.export()))]
    assert {x["mend"] for x in ok(study.send(csv_of(rows)), 422)["problems"]} == {"partial"}
    report = study.load(csv_of(rows), partial=True)
    assert (report["partial"], report["preview"][0]["missing"]) == (2, ["Stability"])
    assert study.load(csv_of(rows))["unchanged"] == 2
    refused(study.send(csv_of([rows[0] | {"Yield": 9, "Stability": 5}])), 409, "result_conflict")

    assert study.load(csv_of([rows[0] | {"Stability": 5}, rows[1]]), overwrite=True)["updated"] == 1
    assert study.load("quantiler_trial,Stability\n1,7\n")["partial"] == 0
    assert results(study) == [(0, 5), (1, 7)]
    assert [(x["missing"], x["corrections"]) for x in study.trials()] == [([], [])] * 2


@pytest.mark.parametrize("noisy", [False, True])
def test_a_notebook_without_numbers_fills_in_its_own_trials(new_study, noisy):
    study = new_study(metrics=LAB, noisy=noisy)
    first = "x,Yield,Stability\n0.1,1,2\n0.2,3,\n0.2,4,\n0.3,5,\n"
    second = first.replace("4,", "4,8").replace("5,", "5,9") + "0.4,6,6\n"
    third = second.replace("3,\n", "3,7\n")
    counts = [
        (report["added"], report["updated"])
        for content in (first, first, second, second, third, third, first)
        for report in [study.load(content, partial=True)]
    ]
    assert counts == [(4, 0), (0, 0), (1, 2), (0, 0), (0, 1), (0, 0), (0, 0)]
    assert results(study) == [(1, 2), (3, 7), (4, 8), (5, 9), (6, 6)]


def test_each_metric_may_come_in_a_file_of_its_own(new_study):
    study, yields = new_study(metrics=LAB), "x,Yield\n0.1,1\n0.2,2\n0.2,3\n"
    assert "partial=true" in refused(study.send(yields), 422, "invalid")
    study.load(yields, partial=True)
    detail = refused(study.send("x,Stability\n0.2,5\n", partial=True), 422, "invalid")
    assert "trials 1, 2" in detail
    study.load("x,Stability\n0.2,5\n0.2,6\n0.1,4\n0.9,7\n", partial=True)
    assert results(study) == [(1, 4), (2, 5), (3, 6), (None, 7)]


def test_a_metric_that_is_declared_later_is_read_from_the_same_file(new_study):
    study, content = new_study(metrics={"Yield": LAB["Yield"]}), "x,Yield,Stability\n0.1,1,2\n"
    study.load(content)
    ok(study.patch({"metrics": LAB}))
    assert (study.load(content)["updated"], results(study)) == (1, [(1, 2)])


def test_overwrite_corrects_the_trial_that_has_the_rows_parameters(new_study):
    study, content = new_study(), "x,value\n0.1,1\n0.2,2\n0.2,3\n0.3,failed\n"
    study.load(content)
    mended = content.replace(",3\n", ",30\n").replace("failed", "4") + "0.4,5\n"
    report = study.load(mended, overwrite=True)
    assert (report["added"], report["updated"], report["unchanged"]) == (1, 2, 2)
    assert study.trial(2)["corrections"][0]["value"] == 3
    assert study.load(mended)["imported"] == study.load(content)["imported"] == 0
    assert study.problems("x,value\n0.2,7\n", overwrite=True) == [(2, None, None)]
    assert study.values() == [1, 2, 30, 4, 5]


def marks(study):
    return [trial["excluded"] for trial in study.trials()]


def test_only_a_yes_excludes(new_study):
    def content(*cells):
        return csv_of([{"x": 0, "value": n, "quantiler_excluded": x} for n, x in enumerate(cells)])

    study = new_study()
    assert study.problems(content("perhaps")) == [(2, "quantiler_excluded", "perhaps")]
    study.load(content("NA", "N", "0.0", "", "TRUE", "1.0", "x"))
    assert marks(study) == [False] * 4 + [True] * 3
    report = study.load(content("yes", "N", "0.0", "", "", "no", "x"))
    assert (report["added"], report["updated"]) == (0, 3)
    assert marks(study) == [True] + [False] * 5 + [True]


def test_a_changed_exclusion_in_an_exported_sheet_takes_effect(new_study):
    study = new_study()
    study.load("x,value,quantiler_excluded\n0.1,1,true\n0.2,2,\n0.3,3,\n")
    rows = rows_of(study.export())
    rows[0]["quantiler_excluded"], rows[1]["quantiler_excluded"] = "", "yes"
    report = study.load(csv_of(rows))
    assert report["warnings"] == ["row 2: no longer excluded", "row 3: now excluded"]
    assert (marks(study), study.best()[0]["value"]) == ([False, True, False], 1)


def test_a_late_metric_beside_a_changed_one_is_warned_of(new_study):
    study = new_study(metrics=LAB)
    study.load("x,Yield\n0.1,1\n", partial=True)
    changed = "x,Yield,Stability\n0.1,1.5,2\n"
    assert "overwrite=true" in ok(study.send(changed, dry_run=True))["warnings"][0]
    study.load(changed, overwrite=True)
    assert results(study) == [(1.5, 2)]
