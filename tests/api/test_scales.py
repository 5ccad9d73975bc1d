"""Percentages and fractions of one metric never mix, and real far results still count."""

from itertools import count

import pytest

from tests.support.study import UNIT, Study, ok, refused

pytestmark = pytest.mark.slow

FRACTIONS, PERCENTAGES = (0.62, 0.48, 0.55, 0.7), (62, 48, 55, 70)
_POINTS = count(11)


def new_study(http, goal="maximize", name="yield", parameters=None, **fields):
    return Study(http, parameters, metrics={name: {"goal": goal}}, strategy="random", **fields)


def add(study, *values, **fields):
    """Each at its own point, as repeats that disagree would make `best` go by estimates."""
    return study.add([{"params": {"x": 1 / next(_POINTS)}, "value": y, **fields} for y in values])


def report(study, value, lease_seconds=None, **fields):
    lease = {"lease_seconds": lease_seconds} if lease_seconds else {}
    return study.tell(study.ask(wait=0, **lease), value, **fields)


def send_file(study, *cells, **options):
    text = "x,yield\n" + "".join(f"0.{i + 1},{cell}\n" for i, cell in enumerate(cells))
    headers = {"Content-Type": "text/csv"}
    return study.http.post(study.path + "/import", content=text, params=options, headers=headers)


def imported(http, *cells, goal="maximize", **options):
    study = new_study(http, goal)
    assert send_file(study, *cells, **options).is_success
    return study


def best_value(study):
    return study.best()[0]["value"]


def test_a_percentage_among_imported_fractions_waits_for_a_correction(http):
    study = imported(http, "62%", "48%")
    held = report(study, 35)
    assert (held["state"], held["value"], held["unconfirmed"]) == ("completed", 35, ["yield"])
    assert "give 0.35" in held["warnings"][0]
    assert study.tell(held, 35)["unconfirmed"] == ["yield"]  # a retry
    best = ok(study.get("/best"))
    assert best["trials"][0]["value"] == 0.62 and best["warnings"][0].endswith("these trials: 2")
    assert [trial["number"] for trial in study.trials(unconfirmed=True)] == [2]
    assert study.read()["unconfirmed"] == 1
    assert ok(study.put_result(2, {"value": 0.75}, overwrite=True))["unconfirmed"] == []
    assert (best_value(study), study.read()["unconfirmed"]) == (0.75, 0)


def test_the_model_learns_a_held_result_only_once_it_is_confirmed(server):
    study = Study(server.http, direction="maximize", seed=0)
    study.add([{"params": {"x": i / 9}, "value": 0.4 + i / 30} for i in range(9)])
    add(study, 35)

    def results_seen():
        ok(study.get("/importance", wait=60))
        return study.read()["model"]["results_seen"]

    assert results_seen() == 9
    assert ok(study.patch({"confirmed": True}, "/trials/9"))["unconfirmed"] == []
    assert (results_seen(), best_value(study)) == (10, 35)
    assert add(study, 40)[0]["unconfirmed"] == []


@pytest.mark.parametrize(
    ("cells", "options", "goal", "value", "is_held"),
    [
        (("62%", "48%"), {}, "minimize", 35, True),
        (("62%", "48%"), {}, "maximize", 2, True),
        (("62%", "48%"), {}, "maximize", 1.04, False),
        (("62%", "48%"), {}, "minimize", 0.001, False),
        (("62%", "48%"), {}, "minimize", 1e6, False),
        (("120%", "250%"), {}, "maximize", 180, True),
        (("120%", "250%"), {}, "maximize", 6, False),
        (("-5%", "12%"), {}, "minimize", -7, True),
        (("62%", "48%"), {"percent": "points"}, "minimize", 0.35, True),
        (("62%", "48%"), {"percent": "points"}, "minimize", 3, False),
        (("0.5%", "0.8%"), {"percent": "points"}, "maximize", 3, False),
    ],
)
def test_percent_signs_settle_the_scale_for_programs_too(
    server, cells, options, goal, value, is_held
):
    study = imported(server.http, *cells, goal=goal, **options)
    assert bool(report(study, value, lease_seconds=500)["unconfirmed"]) == is_held


def test_a_small_percentage_is_held_but_a_programs_divergence_is_not(server):
    study = imported(server.http, "0.5%", "0.8%", goal="minimize")
    assert report(study, 0.6)["unconfirmed"] == ["yield"]
    assert report(study, 0.9, lease_seconds=500)["unconfirmed"] == []


@pytest.mark.parametrize(
    ("goal", "name", "usual", "value", "lease", "is_held"),
    [
        ("maximize", "yield", FRACTIONS, 35, None, True),
        ("maximize", "yield", PERCENTAGES, 0.35, None, True),
        ("minimize", "impurity (%)", PERCENTAGES, 0.35, None, True),
        ("maximize", "yield", FRACTIONS, 1.02, None, False),
        ("maximize", "yield", FRACTIONS, 35, 500, False),
        ("maximize", "score", FRACTIONS, 3500, None, False),
        ("maximize", "peak", (1e-5, 0.02, 0.6), 35, None, False),
        ("maximize", "reward", (-20, -30), 0.5, None, False),
        ("minimize", "loss", FRACTIONS, 35, None, False),
        ("minimize", "loss", PERCENTAGES, 0.35, None, False),
    ],
)
def test_sizes_alone_hold_no_divergence_and_no_programs_breakthrough(
    server, goal, name, usual, value, lease, is_held
):
    study = new_study(server.http, goal, name)
    add(study, *usual)
    assert bool(report(study, value, lease)["unconfirmed"]) == is_held
    pick = max if goal == "maximize" else min
    assert best_value(study) == pick(usual if is_held else (*usual, value))


def test_contexts_may_have_scales_of_their_own(server):
    site = {"type": "categorical", "choices": ["a", "b"], "context": True}
    study = new_study(server.http, parameters={"x": UNIT, "site": site})
    history = [("a", 0.6), ("a", 0.9), ("a", 0.7), ("b", 80)]
    added = study.add([{"params": {"x": 0, "site": k}, "value": y} for k, y in history])
    assert not any(trial["unconfirmed"] for trial in added)


@pytest.mark.parametrize("values", [(0.62, 0.48, 35), (35, 0.62, 0.48)])
def test_one_request_is_checked_against_itself_in_any_order(server, values):
    expected = [["yield"] if value == 35 else [] for value in values]
    assert [trial["unconfirmed"] for trial in add(new_study(server.http), *values)] == expected
    study = new_study(server.http)
    study.ask_batch(3)
    results = [{"number": number, "value": value} for number, value in enumerate(values)]
    told = ok(study.http.put(study.path + "/results", json={"results": results}))["trials"]
    assert [trial["unconfirmed"] for trial in told] == expected


def test_a_person_is_asked_about_every_value_at_once_and_nothing_is_stored(server):
    study = new_study(server.http, "minimize")
    add(study, *FRACTIONS)
    study.ask_batch(3, wait=0)

    def send(policy):
        entries = [(4, 35), (5, 0.5), (6, 57)]
        results = [{"number": n, "value": y, "unusual_scale": policy} for n, y in entries]
        return study.http.put(study.path + "/results", json={"results": results})

    answer = send("refuse")
    assert "fractions" in refused(answer, 422, "invalid")
    found = [(x["index"], x["trial"], x["suggested"]) for x in answer.json()["unusual_scale"]]
    assert found == [(0, 4, 0.35), (2, 6, 0.57)] and study.read()["counts"]["running"] == 3
    assert [(x["unconfirmed"], x["warnings"]) for x in ok(send("accept"))["trials"]] == [
        ([], [])
    ] * 3


@pytest.mark.parametrize(
    ("usual", "cells", "options"),
    [
        ((35,), ("62%", "48%"), {}),
        ((35,), ("62%", "48%"), {"percent": "fraction"}),
        ((0.35,), ("62%", "48%"), {"percent": "points"}),
        (FRACTIONS, ("3", "35", "60"), {}),
        ((), ("0.62", "0.48", "35"), {}),
    ],
)
def test_an_import_on_the_other_scale_is_refused(server, usual, cells, options):
    study = new_study(server.http)
    if usual:
        add(study, *usual)
    refused(send_file(study, *cells, **options), 422, "invalid")
    assert len(study.trials()) == len(usual)


def test_a_hold_outlasts_later_metrics_and_exclusion(server):
    study = Study(server.http, metrics={"yield": {"goal": "maximize"}, "ph": {}}, strategy="random")
    add(study, 0.62, 0.48, metrics={"ph": 7})
    held = report(study, 35, partial=True)
    assert study.tell(held, partial=True, metrics={"ph": 7})["unconfirmed"] == ["yield"]
    ok(study.patch({"excluded": True}, "/trials/2"))
    assert study.read()["unconfirmed"] == 0
    assert ok(study.patch({"excluded": False}, "/trials/2"))["unconfirmed"] == ["yield"]
    assert best_value(study) == 0.62


def test_a_stopped_trial_is_held_too(server):
    study = imported(server.http, "62%", "48%", goal="minimize")
    assert report(study, 35, stopped=True)["unconfirmed"] == ["yield"]
    ok(study.patch({"early_stopping": "median"}))
    *early, late = study.ask_batch(4, wait=0)
    for trial, value in [*((each, 0.5) for each in early), (late, 35)]:
        verdict = ok(study.post(f"/trials/{trial['number']}/progress", {"step": 1, "value": value}))
    assert verdict["stop"] and study.trial(late["number"])["unconfirmed"] == ["yield"]


def test_a_hold_ends_when_later_results_close_the_gap(server):
    study = new_study(server.http)
    add(study, 0.3, 0.9)
    assert report(study, 20)["unconfirmed"] == ["yield"]
    report(study, 4)
    assert (best_value(study), study.read()["unconfirmed"]) == (20, 0)


def test_after_all_values_are_corrected_the_new_scale_is_the_studys(http):
    study = imported(http, "62%", "48%")
    assert ok(study.put_result(0, {"value": 62}, overwrite=True))["unconfirmed"] == ["yield"]
    assert ok(study.put_result(1, {"value": 48}, overwrite=True))["unconfirmed"] == []
    assert "warnings" not in report(study, 35) and best_value(study) == 62
    assert report(study, 0.55)["unconfirmed"] == ["yield"]


def test_a_hold_and_the_scale_survive_a_restore(server):
    study = imported(server.http, "62%", "48%", goal="minimize", percent="points")
    report(study, 0.35)
    study = study.restored()
    assert (best_value(study), study.read()["unconfirmed"]) == (48, 1)
    assert report(study, 0.4)["unconfirmed"] == ["yield"]


@pytest.mark.parametrize(("value", "warns"), [(35_000, True), (99, False), (1e-6, False)])
def test_a_far_result_counts_with_a_word_about_its_unit(server, value, warns):
    study = new_study(server.http, "minimize")
    add(study, *PERCENTAGES)
    for _ in range(2):
        told = report(study, value)
        assert told["unconfirmed"] == []
        assert ("another scale" in str(told.get("warnings"))) == warns


def test_a_detection_limit_is_no_fraction_and_hides_none(server):
    study = Study(server.http, metrics={"impurity %": {"goal": "minimize"}})
    for value in (4, 6, 8, 5):
        study.tell(study.ask(wait=0), value)
    limit = study.tell(study.ask(wait=0), 0.05, censored="below", unusual_scale="refuse")
    assert (limit["unconfirmed"], limit.get("warnings")) == ([], None)
    assert study.tell(study.ask(wait=0), 0.07)["unconfirmed"] == ["impurity %"]


def test_a_percentage_does_not_meet_a_minimum_that_is_a_fraction(server):
    study = Study(server.http, metrics={"cost": {"goal": "minimize"}, "purity": {"min": 0.9}})
    for cost, purity in ((5, 0.95), (6, 0.97), (4, 0.92), (3, 80)):
        last = study.tell(study.ask(wait=0), metrics={"cost": cost, "purity": purity})
    assert (last["unconfirmed"], study.best()[0]["value"]) == (["purity"], 4)


@pytest.mark.parametrize(
    ("first", "options", "is_warned"),
    [(6.2, {}, True), (6.2, {"lease_seconds": 500}, False), (1.2, {}, False)],
)
def test_a_person_is_warned_of_a_breakthrough_that_may_be_a_fraction(
    server, first, options, is_warned
):
    study = Study(server.http)
    for value in (first, 4.8, 5.5, 7.1, 0.09):
        last = study.tell(study.ask(wait=0, **options), value)
    assert (last["unconfirmed"], "warnings" in last) == ([], is_warned)
