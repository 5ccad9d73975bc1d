"""Nothing typed is lost, and nobody else's change is undone."""

import pytest
from playwright.sync_api import expect

from tests.support.study import UNIT, Study, ok

TWO_RESULTS = {"yield": {"goal": "maximize"}, "purity": {"min": 90}}


@pytest.fixture
def plate(clerk, own_server):
    """`plate(count)` is a study with that many running trials, open on its grid."""

    def start(count, parameters=None, **fields):
        study = Study(own_server.http, parameters, **fields)
        study.ask_batch(count)
        clerk.open(study, "run")
        return study

    return start


def test_a_plate_is_one_request_and_typing_goes_on_meanwhile(clerk, plate):
    study, held = plate(97), []
    clerk.page.route("**/results", lambda route: held.append(route), times=1)
    clerk.field("value of trial 0").focus()
    clerk.paste("".join(f"{n},5\r\n" for n in range(96)))
    clerk.press("Save results")
    while not held:
        clerk.page.wait_for_timeout(10)
    clerk.fill({"value of trial 96": "7", "value of trial 3": "33", "Note on trial 4": "cloudy"})
    held[0].continue_()
    clerk.sees("96 results saved")
    expect(clerk.page.locator("tbody tr")).to_have_count(3)
    assert len(clerk.sent("PUT")) == 1
    assert [trial["value"] for trial in study.trials()] == [n + 0.5 for n in range(96)] + [None]

    clerk.press("Save results")
    clerk.sees("No trial is waiting")
    assert [study.trial(n)["value"] for n in (3, 4, 96)] == [33, 4.5, 7]
    assert study.trial(4)["metadata"] == {"note": "cloudy"} and not study.trial(4)["corrections"]


def test_a_trial_cancelled_elsewhere_is_not_revived_unasked(clerk, plate):
    study = plate(3)
    clerk.fill({"value of trial 0": "1", "value of trial 1": "2"})
    ok(study.post("/trials/1/cancel"))
    clerk.sees("Trial 1 changed while you were editing: it is now cancelled")
    clerk.press("Save results")
    clerk.sees("Nothing was saved")
    assert [trial["state"] for trial in study.trials()] == ["running", "cancelled", "running"]
    clerk.press("Keep my edits")
    clerk.press("Save results")
    clerk.sees("2 results saved")
    assert study.trial(1)["value"] == 2


def test_a_change_that_the_page_has_not_seen_yet_stops_the_whole_plate(clerk, plate):
    study, clerk.refusals = plate(2), {409}
    clerk.fill({"value of trial 0": "1", "value of trial 1": "2"})

    def cancel_first(route):
        ok(study.post("/trials/1/cancel"))
        route.continue_()

    clerk.page.route("**/results", cancel_first, times=1)
    clerk.press("Save results")
    clerk.sees("somebody else has just changed a trial")
    clerk.sees("it is now cancelled")
    assert [trial["state"] for trial in study.trials()] == ["running", "cancelled"]
    clerk.press("Discard my edits")
    clerk.press("Save results")
    clerk.sees("1 result saved")
    assert [trial["state"] for trial in study.trials()] == ["completed", "cancelled"]


def test_an_open_dialog_follows_the_trial_and_saves_only_its_own_change(clerk, own_server):
    study = Study(own_server.http)
    study.add([{"params": {"x": 0.5}, "metrics": {"value": 1, "extra": 9}}])
    clerk.open(study, "trials")
    clerk.press("Trial 0")
    clerk.press("Correct the result")
    clerk.fill({"Note": "smelled odd"})
    ok(study.put_result(0, {"metrics": {"value": 2, "extra": 9}}, overwrite=True))
    clerk.sees("value is 2")
    expect(clerk.field("value")).to_have_value("2")
    clerk.press("Keep my edits")
    clerk.save()
    assert (study.trial(0)["value"], study.trial(0)["metadata"]) == (2, {"note": "smelled odd"})

    clerk.press("Trial 0")
    clerk.press("Correct the result")
    clerk.fill({"Note": "", "value": "3"})
    clerk.save()
    assert study.trial(0)["metadata"] == {}
    assert study.trial(0)["metrics"] == {"value": 3, "extra": 9}


def test_a_note_is_stored_with_a_failure_or_with_no_result(clerk, plate):
    study = plate(2)
    clerk.fill({"Note on trial 0": "in the oven", "Note on trial 1": "charred"})
    clerk.field("Trial 1 failed").check()
    clerk.press("Save results")
    clerk.sees("2 results saved")
    waiting, failed = study.trials()
    assert (waiting["state"], waiting["metadata"]) == ("running", {"note": "in the oven"})
    assert (failed["reason"], failed["metadata"]) == ("charred", {"note": "charred"})


def test_what_is_typed_outlasts_updates_reloads_outages_and_other_tabs(clerk, plate):
    study = plate(3)
    cell = clerk.field("value of trial 1")
    cell.press_sequentially("0.2")
    study.tell({"number": 0}, 1.0)
    study.ask()
    expect(clerk.field("value of trial 3")).to_be_visible()
    expect(clerk.field("value of trial 0")).to_have_count(0)
    clerk.page.keyboard.type("5")
    clerk.tab("Settings")
    clerk.page.reload()
    clerk.tab("Run trials")
    expect(cell).to_have_value("0.25")

    clerk.refusals = {0}
    clerk.page.context.set_offline(True)
    clerk.press("Save results")
    clerk.sees("What you typed is kept")
    clerk.sees("may be out of date")
    clerk.page.context.set_offline(False)
    clerk.press("Save results")
    clerk.sees("1 result saved")
    assert study.trial(1)["value"] == 0.25


def test_doubtful_input_saves_nothing(clerk, plate):
    study = plate(2)
    clerk.field("Trial 1 failed").check()
    clerk.field("value of trial 0").focus()
    clerk.page.keyboard.type("12\n48")
    expect(clerk.field("value of trial 1")).to_have_value("48")
    expect(clerk.field("Trial 1 failed")).not_to_be_checked()
    clerk.page.keyboard.press("ArrowUp")
    clerk.paste("1\n2\n3\n")
    clerk.sees("Nothing was pasted: you copied 3 rows")
    clerk.paste("0\t61\n1\t48\n")
    clerk.sees("Nothing was pasted: you copied 2 columns")
    expect(clerk.field("value of trial 0")).to_have_value("12")
    clerk.paste("value\n1\n1,250\n")
    clerk.press("Save results")
    clerk.told("value of trial 1", "Write “1,250” as 1250 or as 1.250")
    clerk.field("value of trial 1").fill("62%")
    clerk.press("Save results")
    clerk.told("value of trial 1", "is not a number")
    assert study.read()["counts"]["running"] == 2


def test_pasted_columns_go_by_their_headings_and_late_results_follow(clerk, plate):
    study = plate(2, metrics=TWO_RESULTS)
    clerk.field("yield of trial 0").focus()
    clerk.paste('Purity\tx\tTrial\tYield\tnote\n95\t.1\t1\t61\t"two\nlines"\n\t.2\t0\t48\t\n')
    clerk.press("Save results")
    expect(clerk.page.locator("tbody tr")).to_have_count(1)
    first, second = study.trials()
    assert (first["metrics"], first["missing"]) == ({"yield": 48}, ["purity"])
    assert second["metrics"] == {"yield": 61, "purity": 95}

    expect(clerk.field("yield of trial 0")).to_have_value("48")
    clerk.fill({"purity of trial 0": "80"})
    clerk.press("Save results")
    clerk.sees("No trial is waiting")
    assert study.trial(0)["metrics"] == {"yield": 48, "purity": 80}
    assert study.trial(0)["corrections"] == []


def test_a_setting_far_out_of_range_is_questioned_and_marked(clerk, plate):
    study = plate(1, {"T": {"type": "float", "low": 20, "high": 150}})
    clerk.press("Trial 0")
    clerk.press("Enter the result")
    clerk.unfold("other settings")
    dialog = clerk.page.get_by_role("dialog")
    clerk.fill({"value": "5", "T": "1150"}, dialog)
    clerk.press("Save")
    clerk.told("T", "outside the plan: 20 to 150", dialog)
    assert study.trial(0)["state"] == "running"
    clerk.save("Save anyway")
    expect(clerk.page.locator("#toasts .warn")).to_contain_text("lies outside")
    expect(clerk.tab("Trials")).to_contain_text("outside the plan")


def test_the_pinned_column_never_hides_only_the_leading_digits(clerk, plate):
    names = [f"amount {n}" for n in range(16)]
    plate(30, dict.fromkeys(names, UNIT | {"low": 24, "high": 25}))
    visible_ends = """async (scroller, left) => {
        scroller.scrollTo(left, 500);
        scroller.scrollIntoView();
        await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
        const isVisible = (cell, x) => {
            const {top, height} = cell.getBoundingClientRect();
            return document.elementFromPoint(x, top + height / 2) === cell;
        };
        const ends = (cell) => {
            const text = document.createRange();
            text.selectNodeContents(cell);
            const {left, right} = text.getBoundingClientRect();
            return [isVisible(cell, left + 1), isVisible(cell, right - 1)];
        };
        const heads = [...scroller.querySelectorAll("th")];
        const cells = [...scroller.querySelectorAll("tbody tr")[20].cells];
        return [heads, cells].map((row) => row.slice(1, 8).map(ends));
    }"""
    for left in (20, 45, 130, 250):
        heads, cells = clerk.page.get_by_label("Running trials").evaluate(visible_ends, left)
        assert [False, True] not in cells and [True, True] in cells and [True, True] in heads


def test_a_change_of_plan_sends_only_itself_and_notices_another(clerk, own_server):
    study = Study(own_server.http, max_trials=5, constraints=["x <= 0.9"])
    clerk.open(study, "settings")
    clerk.press("Change the plan")
    clerk.fill({"Budget of trials": ""})
    ok(study.patch({"constraints": ["x <= 0.8"]}))
    clerk.sees("Somebody else has changed this")
    clerk.press("Keep my edits")
    clerk.save()
    assert clerk.sent("PATCH") == [{"max_trials": None}]
    assert study.read()["constraints"] == ["x <= 0.8"]
