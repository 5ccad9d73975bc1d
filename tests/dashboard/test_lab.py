"""Running a study with no code."""

import csv
import io
import json

from playwright.sync_api import expect

from app.studies.context import StudyRef
from app.studies.transactions import writing
from tests.support.study import Study, ok
from tests.support.waiting import until

SHEET = """Entry;Temp (°C);Solvent;Yield
1;40;THF;12,5
2;60;1,4-dioxane;48
3;80;THF;61,5
4;100;1,4-dioxane;n.d.?
"""


def test_a_lab_goes_from_an_empty_server_to_its_best_result(visit, own_server):
    user = visit(own_server)
    page = user.page
    user.go()
    user.sees("No studies yet")
    page.get_by_role("link", name="Create your first study").click()
    user.field("Study name").fill("first plate")
    user.press("Add a parameter")
    amount, solvent = page.get_by_role("group", name="parameter").all()
    for label, text in {"Name": "Pd (mol%)", "From": "0,1", "To": "10"}.items():
        amount.get_by_label(label, exact=True).fill(text)
    amount.get_by_label("Log scale").check()
    solvent.get_by_label("Name").fill("Solvent")
    solvent.get_by_label("Kind").select_option("categorical")
    solvent.get_by_label("Values").fill("THF\n1,4-dioxane")
    page.get_by_role("group", name="result").get_by_label("Name").fill("Yield")
    user.field("Goal").select_option("maximize")
    user.press("Create the study")

    user.field("How many").fill("6")
    user.press("Suggest trials")
    expect(user.field("Yield of trial 0")).to_be_focused()
    page.keyboard.type("12,5\n")
    user.paste("61\r\nfailed\tcharred\r\n48.5\r\n")
    user.press("Save results")
    user.sees("4 results saved")

    rows = list(csv.reader(io.StringIO(user.download("CSV").decode("utf-8-sig"))))
    for row, result in zip(rows[1:], ["70", "990"], strict=True):
        row[rows[0].index("Yield")] = result
    csv.writer(filled := io.StringIO()).writerows(rows)
    user.tab("Files")
    user.upload("Sheet to import", "plate.csv", filled.getvalue())
    user.sees("2 rows to complete")
    assert ok(own_server.http.get("/studies/first-plate"))["counts"]["running"] == 2
    user.press("Import 2 trials")
    user.sees("2 trials imported")

    user.tab("Trials")
    user.press("Trial 5")
    user.press("Exclude")
    user.press("Trial 1")
    user.press("Correct the result")
    page.get_by_role("dialog").get_by_label("Yield").fill("81")
    user.press("Save")
    user.press("Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    overview = user.tab("Overview")
    expect(overview.locator(".figure").first).to_have_text("81")
    user.sees("No worker is running")

    study = ok(own_server.http.get("/studies/first-plate"))
    trials = ok(own_server.http.get("/studies/first-plate/trials"))["trials"]
    assert study["state"] == "paused"
    assert study["parameters"] == {
        "Pd (mol%)": {"type": "float", "low": 0.1, "high": 10, "log": True},
        "Solvent": {"type": "categorical", "choices": ["THF", "1,4-dioxane"]},
    }
    assert [trial["value"] for trial in trials] == [12.5, 81, None, 48.5, 70, 990]
    assert (trials[2]["state"], trials[2]["reason"]) == ("failed", "charred")
    assert (trials[1]["corrections"][0]["value"], trials[1]["suggested_params"]) == (61, None)
    assert trials[5]["excluded"]


def test_a_study_is_drafted_from_a_sheet_whose_problems_are_shown(user, server):
    user.refusals = {422}
    user.go("new")
    user.upload("File", "screen.csv", SHEET)
    user.sees("Read 4 rows")
    user.check_usable()
    user.field("Study name").fill("from-a-sheet")
    user.field("Goal").select_option("maximize")
    user.press("Create the study")
    user.sees("The file has 1 problem")
    assert user.rows("Problems")[0][:3] == ["5", "Yield", "n.d.?"]
    user.check_usable()
    user.field("Skip rows with problems").check()
    user.sees("1 row skipped")
    user.field("Read “n.d.?” in Yield as").fill("0")
    user.page.keyboard.press("Tab")
    user.press("Import 4 trials")
    user.sees("4 trials imported")
    assert ok(server.http.get("/studies/from-a-sheet/trials/3"))["value"] == 0
    (best,) = ok(server.http.get("/studies/from-a-sheet/best"))["trials"]
    assert (best["params"], best["value"]) == ({"Temp (°C)": 80, "Solvent": "THF"}, 61.5)

    backup = user.download("Backup")
    user.go("new")
    user.upload("File", "backup.json", backup)
    user.sees("This is a backup")
    user.field("Study name").fill("from-a-backup")
    user.press("Create the study")
    user.sees("4 completed")
    assert ok(server.http.get("/studies/from-a-backup/best"))["trials"][0]["value"] == 61.5


def test_a_definition_keeps_what_the_form_does_not_show(user, server):
    definition = {
        "name": "from-a-definition",
        "direction": "minimize",
        "seed": 7,
        "strategy": {"name": "quantile", "level": 0.2},
        "parameters": {
            "kind": {"type": "categorical", "choices": [1, "1", True, None, " padded "]},
            "x": {"type": "int", "low": 0, "high": 8, "step": 2, "when": {"kind": [True]}},
        },
    }
    user.go("new")
    user.upload("File", "study.json", json.dumps(definition))
    expect(user.field("Study name")).to_have_value("from-a-definition")
    user.press("Create the study")
    user.sees("Ask what to try")
    ok(server.http.post("/studies", json=definition), 200)  # the same definition, so it joins


def test_what_is_typed_outlasts_updates_outages_and_other_tabs(user, server):
    study = Study(server.http, strategy="random")
    first, *_ = study.ask_batch(3)
    user.open(study)
    user.tab("Run trials")
    cell = user.field("value of trial 1")
    cell.press_sequentially("0.2")
    study.tell(first, 1.0)
    study.ask(wait=0)
    expect(user.field("value of trial 3")).to_be_visible()
    expect(user.field("value of trial 0")).to_have_count(0)
    user.page.keyboard.type("5")
    user.tab("Settings")
    user.tab("Run trials")
    expect(cell).to_have_value("0.25")

    user.refusals = {0}
    user.page.context.set_offline(True)
    user.press("Save results")
    user.sees("What you typed is kept")
    user.sees("may be out of date")
    user.page.context.set_offline(False)
    user.press("Save results")
    user.sees("1 result saved")
    assert study.trial(1)["value"] == 0.25


def test_doubtful_input_saves_nothing(user, server):
    study = Study(server.http, strategy="random")
    study.ask_batch(2)
    user.open(study)
    user.tab("Run trials")
    user.field("Trial 1 failed").check()
    user.field("value of trial 0").focus()
    user.page.keyboard.type("12\n48")
    expect(user.field("value of trial 1")).to_have_value("48")
    expect(user.field("Trial 1 failed")).not_to_be_checked()
    user.page.keyboard.press("ArrowUp")
    user.paste("1\n2\n3\n")
    user.sees("Nothing was pasted")
    user.paste("value\n1\n1,250\n")
    user.press("Save results")
    user.sees("write “1,250” as 1250 or as 1.250")
    user.field("value of trial 1").fill("62%")
    user.press("Save results")
    user.sees("is not a number")
    assert study.read()["counts"]["running"] == 2


def test_plans_change_and_a_study_is_deleted_and_restored(user, server):
    choices = {"type": "categorical", "choices": [1, 2, 3]}
    study = Study(server.http, {"base": choices}, strategy="random", max_trials=5)
    user.open(study)
    user.tab("Settings")
    user.press("Change base")
    user.page.get_by_label("Values").fill("1\n3\n4")
    user.press("Save")
    user.press("Change the plan")
    user.field("Budget of trials").fill("")
    user.press("Save")
    until(lambda: study.read()["max_trials"] is None)
    assert study.read()["parameters"]["base"]["choices"] == [1, 3, 4]

    user.tab("Run trials")
    user.press("Add a trial of your own")
    user.field("base").select_option(label="4")
    user.press("Add")
    user.sees("is queued")
    assert study.ask()["params"] == {"base": 4}

    user.refusals = {404}
    user.tab("Settings")
    user.press("Delete the study")
    user.press("Delete")
    user.field("Search").fill(study.name)
    user.sees("No study matches")
    user.field("Show deleted studies").check()
    user.press(f"Restore {study.name}")
    user.sees("is back")
    assert study.read()["deleted_at"] is None


def test_a_model_in_trouble_is_explained(visit, own_server):
    study = Study(own_server.http)
    study.add([{"params": {"x": n / 40}, "value": n} for n in range(40)])
    study.ask_batch(2)
    with writing(StudyRef(own_server.database, study.id)) as stored:
        stored.row.last_error = "MemoryError: <none left>"
    user = visit(own_server)
    user.open(study)
    model = user.tab("Model")
    for words in (
        "No worker is running",
        "yet to see 40 new results",
        "2 of the last 2 suggestions",
        "The error was: MemoryError: <none left>",
    ):
        expect(model).to_contain_text(words)
    user.go("new")
    own_server.http.delete(study.path)
