"""Every field of a definition, from the forms, with errors in the forms' words."""

import json
import re

import pytest
from playwright.sync_api import expect

from app.domain.definition import NewStudy
from tests.dashboard.pages import created
from tests.support.study import UNIT, Study, definition_of, ok

pytestmark = pytest.mark.slow

SHARE = "Share this study with those that learn from it"
SHEET = """Entry;Temp (°C);Solvent;Hours;Yield
1;40;THF;2;12,5
2;60;1,4-dioxane;8;48
3;80;THF;4;61,5
4;100;1,4-dioxane;2;n.d.?
"""


def test_every_field_can_be_set(user, server):
    earlier = Study(server.http, {"rate": UNIT})
    user.go("new")
    user.unfold("Description and tags")
    user.fill(
        {"Study name": "all fields", "Description": "Try it all", "Tags": "gpu,q3, 1,4-dioxane"}
    )
    for button in ["Add a parameter"] * 3 + ["Add a result"] * 2:
        user.press(button)
    kind, rate, epochs, host = (user.entry("parameter", index) for index in range(4))
    for row in (kind, rate, epochs, host):
        user.unfold("First guess", row)
    listed = "Values, one on each line"
    user.fill({"Name": "kind", "Kind": "categorical", listed: "sgd, adam, lion"}, kind)
    user.fill({"First guess": "adam"}, kind)
    user.fill({"Name": "rate", "From": "0,001", "To": "1", "Log scale": True}, rate)
    rate.get_by_role("button", name="Add a condition").click()
    user.fill({"Used only when": "kind", "These values": "sgd; adam"}, rate)
    user.fill({"Name": "epochs", "Kind": "ordinal", listed: "1\n10", "Role": "fidelity"}, epochs)
    user.fill({"Name": "host", "Kind": "int", "From": "1", "To": "3", "Role": "context"}, host)
    ph, gold, price = (user.entry("result", index) for index in range(3))
    user.fill({"Name": "pH", "Goal": "target", "Target": "7.4"}, ph)
    user.fill({"Name": "gold", "Goal": "none", "At least": "0"}, gold)
    user.unfold("formula", price)
    user.fill({"Name": "price", "Goal": "none", "Formula": "2 * gold", "At most": "9"}, price)
    user.unfold("Strategy, early stopping")
    plan = {"Budget of trials": "50", "A trial's cost": "price", "Budget of cost": "99.5"}
    user.fill(plan | {"Results are noisy": True, "Constraints, one on each line": "epochs >= 1"})
    user.fill({"Early stopping": "Automatic (recommended)", "Last step": "30"})
    user.fill({"Lease": "600", "Seed": "7", "Add a recent study": earlier.name})
    user.fill({SHARE: True})
    user.check_usable()

    study = created(user, server, "all-fields")
    expected = {
        "description": "Try it all",
        "tags": ["gpu", "q3", "1,4-dioxane"],
        "parameters": {
            "kind": {"type": "categorical", "choices": ["sgd", "adam", "lion"], "guess": "adam"},
            "rate": UNIT | {"low": 0.001, "log": True, "when": {"kind": ["sgd", "adam"]}},
            "epochs": {"type": "ordinal", "values": [1, 10], "fidelity": True},
            "host": {"type": "int", "low": 1, "high": 3, "context": True},
        },
        "metrics": {
            "pH": {"goal": "target", "target": 7.4},
            "gold": {"min": 0},
            "price": {"formula": "2 * gold", "max": 9},
        },
        "learn_from": [earlier.name],
        "shared": True,
        "max_trials": 50,
        "cost": "price",
        "max_cost": 99.5,
        "noisy": True,
        "constraints": ["epochs >= 1"],
        "early_stopping": {"name": "auto", "max_step": 30},
        "lease_seconds": 600,
        "seed": 7,
    }
    assert {field: study[field] for field in expected} == expected

    user.go("new")
    user.upload("File", "backup.json", earlier.get("/export", format="json").content)
    user.sees("This is a backup")
    user.go("studies/all-fields/settings")
    user.page.get_by_role("link", name="Start a study like this one").click()
    user.fill({"Study name": "the-next"})
    copy = created(user, server, "the-next")
    expected |= {"description": None, "seed": None, "shared": False, "learn_from": ["all-fields"]}
    assert {field: copy[field] for field in expected} == expected


def test_the_form_has_every_field_of_a_definition_and_keeps_a_type_that_it_does_not_know(user):
    """A field that the form lacks would be lost by "Start a study like this one"."""
    parameters = {
        "day": {"type": "weekday", "choices": ["mon", "tue"]},
        "turn": {"type": "angle", "low": 0, "high": 360},
        "hour": {"type": "hour"},
    }
    user.go("new")
    fields, read = user.page.evaluate(
        """async (parameters) => {
            const {readSpace, studyFields} = await import("./ui/static/definition/study.js");
            const fields = studyFields({parameters});
            return [Object.keys(fields), JSON.stringify(readSpace(fields).parameters)];
        }""",
        parameters,
    )
    assert {*fields, "direction"} == set(NewStudy.model_fields)
    assert json.loads(read) == parameters


def test_errors_stand_beside_their_fields_and_the_form_stays(user, server):
    user.refusals, taken = {409, 422}, Study(server.http)
    user.go("new")
    user.press("Add a parameter")
    x, solvent, result = (
        user.entry("parameter"),
        user.entry("parameter", 1),
        user.entry("result"),
    )
    user.fill({"Name": "x", "From": "0", "To": "1", "Step": "5", "Log scale": True}, x)
    user.fill({"Name": "x", "Kind": "categorical", "Values, one on each line": "THF,DMF"}, solvent)
    user.fill({"Name": "value"}, result)
    user.press("Create the study")
    user.told("Study name", "Fill this in")
    user.told("Step", "wider than the range", x)
    user.told("From", "A log scale starts above 0", x)
    user.told("Name", "in the list twice", solvent)
    user.told("Goal", "which way is better")

    user.fill({"Step": "", "Log scale": False}, x)
    user.fill({"Name": "solvent"}, solvent)
    user.fill({"Study name": taken.name, "Goal": "minimize"})
    user.press("Create the study")
    user.told("Values, one on each line", "“THF,DMF” is one value")
    solvent.get_by_role("button", name="Remove this parameter").click()
    user.field("Study name").press("Enter")
    user.go()
    user.page.go_back()
    assert user.sent("POST") == []

    user.press("Create the study")  # the very definition that a program could join
    user.told("Study name", "exists already")
    user.fill({"Study name": "fresh", "Constraints, one on each line": "y < 1"})
    user.press("Create the study")
    user.told("Constraints, one on each line", "'y'")
    user.fill({"Constraints, one on each line": "", "Budget of cost": "5"})
    user.press("Create the study")
    user.told("Budget of cost", "cost")
    expect(user.page.locator("main")).not_to_contain_text("max_cost")


def test_a_definition_from_a_file_comes_through_unchanged(user, server):
    choices = [1, "1", True, None, " padded ", "a, b"]
    parameters = {
        "kind": {"type": "categorical", "choices": choices, "descriptors": {"d": [1, 2] * 3}},
        "x": {"type": "int", "low": 0, "high": 8, "step": 2, "when": {"kind": [True, "1"]}},
        "y": UNIT | {"when": {"x": {"min": 2}}},
    }
    strategy = {"name": "cqr", "quantiles": 3, "conformal": False}
    definition = definition_of(parameters, seed=7, strategy=strategy, early_stopping="median")
    user.go("new")
    user.upload("File", "study.json", json.dumps({"parameters": {"x": None}}))
    user.sees("neither a backup nor a definition")
    user.upload("File", "study.json", json.dumps(definition | {"max_trails": 5}))
    user.sees("no definition has: max_trails")
    user.fill({"From": "3"})
    user.upload("File", "study.json", json.dumps(definition))
    user.save("Replace")
    expect(user.field("Study name")).to_have_value(definition["name"])
    created(user, server, definition["name"])
    ok(server.http.post("/studies", json=definition), 200)  # the same definition, so it joins


def test_a_study_is_drafted_from_a_sheet_and_restored_from_a_backup(user, server):
    user.refusals = {422}
    user.go("new")
    user.upload("File", "screen.csv", SHEET)
    user.sees("Read 4 rows")
    user.check_usable()
    user.fill({"Study name": "from-a-sheet", "Goal": "maximize", "Budget of trials": "30"})
    user.fill({"Name": "T", "To": "140"}, user.entry("parameter"))
    user.fill({"Hours": "metadata"})
    expect(user.page.get_by_role("group", name="parameter", exact=True)).to_have_count(2)
    study = created(user, server, "from-a-sheet")
    assert (study["parameters"]["T"]["high"], study["max_trials"]) == (140, 30)

    user.sees("The file has 1 problem")
    assert user.rows("Problems")[0][:3] == ["5", "Yield", "n.d.?"]
    user.check_usable()
    user.fill({"Skip rows with problems": True})
    user.sees("1 row skipped")
    user.tab("Settings")
    user.tab("Files")
    user.fill({"Read “n.d.?” in Yield as": "0"})
    user.press("Import 4 trials")
    user.sees("4 trials imported")
    (best,) = ok(server.http.get("/studies/from-a-sheet/best"))["trials"]
    assert (best["params"], best["value"]) == ({"T": 80, "Solvent": "THF"}, 61.5)

    backup = user.download("Backup")
    user.go("new")
    user.upload("File", "backup.json", backup)
    user.sees("This is a backup")
    user.fill({"Study name": "from-a-backup"})
    assert created(user, server, "from-a-backup")["counts"]["completed"] == 4


def test_any_number_of_bad_values_is_corrected_in_a_file_that_is_saved_again(
    user, server, tmp_path
):
    user.refusals, study = {422}, Study(server.http)
    sheet = tmp_path / "results.csv"
    sheet.write_text("x,value\n" + "".join(f"0.{n},~{n}\n" for n in range(1, 15)))
    user.open(study, "files")
    user.field("Sheet to import").set_input_files(sheet)
    user.sees("The file has 14 problems")
    assert "say in the fields below" in user.rows("Problems")[0][3]
    sheet.write_text("saved again")
    user.fill({f"Read “~{n}” in value as": str(n) for n in range(1, 15)})
    user.press("Import 14 trials")
    user.sees("14 trials imported")
    assert [trial["value"] for trial in study.trials()] == list(range(1, 15))

    user.upload("Sheet to import", "twice.csv", "x,value,value\n0,1,62%\n1,2,50\n")
    user.sees("columns B and C both hold 'value'. Leave one out with the columns' menus")
    user.field("Column “value”").first.select_option(label="Leave out")
    user.sees("use “62% is 0.62” or “62% is 62”")
    user.fill({"Percentages": "62% is 62"})
    user.press("Import 2 trials")
    user.sees("2 trials imported")
    assert [trial["value"] for trial in study.trials()][-2:] == [62, 50]


def test_a_running_study_is_changed_deleted_and_restored(user, server):
    base = {"type": "categorical", "choices": [1, 2, 3]}
    study = Study(server.http, {"base": base}, strategy={"name": "quantile", "level": 0.7})
    study.add([{"params": {"base": 2}, "value": 5}])
    user.open(study, "settings")
    user.press("Change base")
    user.fill({"Values, one on each line": "1\n3\n4"})
    user.save()
    user.press("Add a parameter")
    user.fill({"Name": "hours", "From": "1", "To": "9"})
    user.press("Save")
    user.told("Past trials had", "Fill this in")
    user.fill({"Past trials had": "4"})
    user.save()
    user.press("Change value")
    user.fill({"At most": "4"})
    user.save()
    user.press("Add a result")
    user.fill({"Name": "purity", "Goal": "none", "At least": "90"})
    user.save()
    user.press("Change the options")
    user.fill({"Strategy": "cdf", "level": "0.7", "readout": "ucb", "Early stopping": "asha"})
    user.save()
    user.press("Describe and tag")
    user.fill({"Description": "Second screen", "Tags": "amides"})
    user.save()
    changed = study.read()
    assert changed["parameters"]["base"]["choices"] == [1, 3, 4]
    assert changed["metrics"] == {"value": {"goal": "minimize", "max": 4}, "purity": {"min": 90}}
    assert changed["strategy"] == {"name": "cdf", "level": 0.7, "readout": "ucb"}
    assert changed["early_stopping"] == {"name": "asha"}
    assert study.trial(0)["params"] == {"base": 2, "hours": 4}
    assert user.tab("Trials").locator(".remark").all_inner_texts() == [
        "outside the search space",
        "breaks a limit",
        "lacks a result",
    ]

    user.tab("Settings")
    user.press("Remove purity")
    user.save("Remove")
    assert study.trial(0)["missing"] == []

    user.tab("Run trials")
    user.press("Add a trial of your own")
    user.fill({"base": "4", "hours": "2"}, user.dialog)
    user.save("Add")
    assert study.ask()["params"] == {"base": 4, "hours": 2}
    user.press("Finish")
    user.sees("The study is finished")
    user.page.get_by_role("link", name="amides").click()
    expect(user.field("Tag")).to_have_value("amides")
    user.sees("Second screen")
    assert [row[1] for row in user.rows("Studies")] == ["finished"]

    user.refusals = {404}
    user.open(study, "settings")
    user.press("Delete the study")
    user.press("Delete")
    user.sees("No study matches")
    user.fill({"Show deleted studies": True})
    user.press(f"Restore {study.name}")
    user.sees("is back")
    expect(user.field("Show deleted studies")).not_to_be_checked()
    user.fill({"Tag": "AMIDES"})
    assert [row[1] for row in user.rows("Studies")] == ["finished"]
    assert study.read()["deleted_at"] is None


def test_roles_and_edited_rows_outlast_reading_options_and_other_roles(user, server):
    user.refusals = {422}
    user.go("new")
    user.fill({"Name": "stirring", "From": "1", "To": "5"}, user.entry("parameter"))
    user.upload("File", "screen.csv", SHEET)
    user.fill({"Hours": "metadata", "Study name": "outlasting"})
    names = user.page.get_by_role("group", name="parameter", exact=True).get_by_label("Name")
    expect(names).to_have_count(3)
    user.fill({"To": "140"}, user.entry("parameter"))
    user.unfold("How the file is read")
    for changes in (
        {"Temp (°C)": "metadata"},
        {"Temp (°C)": "parameter"},
        {"Row of the headings": "3"},
        {"Row of the headings": "1"},
        {"Decimal mark": ","},
    ):
        user.fill(changes)
        user.drawn()
    user.upload("File", "screen.csv", SHEET.replace("n.d.?", "70"))
    expect(user.field("Read “n.d.?” in Yield as")).to_have_count(0)
    expect(user.field("Hours")).to_have_value("metadata")
    user.fill({"Goal": "maximize"})
    parameters = created(user, server, "outlasting")["parameters"]
    assert list(parameters) == ["Temp (°C)", "Solvent", "stirring"]
    assert parameters["Temp (°C)"]["high"] == 140


def test_a_doubtful_column_is_asked_about(user, server):
    rows = [
        f"{40 + 20 * (n % 4)},{'AB'[n % 2]},{n * 7.31 % 5:.3f},{n * 13.7 % 90:.1f}"
        for n in range(12)
    ]
    user.go("new")
    user.upload("File", "screen.csv", "\n".join(["T,base,Kosten,Yield", *rows]))
    question = user.page.get_by_role("group", name="Role of Kosten")
    expect(question).to_be_visible()
    user.fill({"Study name": "asked"})
    for index, goal in enumerate(["minimize", "maximize"]):
        user.fill({"Goal": goal}, user.entry("result", index))
    user.press("Create the study")
    user.sees("You have not said what “Kosten” is")
    question.get_by_role("button", name="A result").click()
    expect(question).to_have_count(0)
    assert created(user, server, "asked")["metrics"] == {
        "Kosten": {"goal": "minimize"},
        "Yield": {"goal": "maximize"},
    }


def test_a_half_typed_alias_gets_no_field_of_its_own(user, server):
    user.refusals = {422}
    study = Study(server.http, {"base": {"type": "categorical", "choices": ["DIPEA", "KOH"]}})
    user.open(study, "files")
    user.upload("Sheet to import", "log.csv", "base,value\nHünig,1\nKOH,2\n")
    user.field("Read “Hünig” in base as").focus()
    for keys in ("D", "Backspace", "D", "I"):
        user.page.keyboard.press(keys)
        expect(user.drawn().get_by_label("Read “")).to_have_count(1)
    user.page.keyboard.type("PEA")
    user.press("Import 2 trials")
    user.sees("2 trials imported")
    assert study.trial(0)["params"] == {"base": "DIPEA"}


def test_a_descriptor_sheet_stays_with_its_parameter(user):
    user.go("new")
    for _ in range(2):
        user.press("Add a parameter")
    for index, name in [(1, "ligand"), (2, "base")]:
        user.fill({"Name": name, "Kind": "categorical"}, user.entry("parameter", index))
    user.unfold("descriptors", ligand := user.entry("parameter", 1))
    sheet = {"name": "l.csv", "mimeType": "text/csv", "buffer": b"name,mass\nL1,1\nL2,2\n"}
    ligand.get_by_label("Sheet of descriptors").set_input_files(sheet)
    user.sees("1 descriptor for 2 choices")
    user.page.get_by_role("button", name="Remove this parameter").first.click()
    expect(user.entry("parameter", 0)).to_contain_text("named by the column")
    expect(user.entry("parameter", 1)).not_to_contain_text("named by the column")


def test_a_change_made_just_before_a_save_is_shown_and_not_overwritten(user, server):
    user.refusals, study = {409}, Study(server.http, max_trials=5)
    user.open(study, "settings")
    user.press("Change the options")
    user.fill({"Budget of trials": "", "Constraints, one on each line": "x >= 0.1"})

    def change_first(route):
        ok(study.patch({"constraints": ["x <= 0.8"], "noisy": True}))
        route.continue_()

    user.page.route(re.compile(r"\?if_revision"), change_first, times=1)
    user.press("Save")
    user.sees("“Constraints” is now x <= 0.8")
    assert (study.read()["constraints"], study.read()["max_trials"]) == (["x <= 0.8"], 5)
    user.press("Keep my edits")
    user.fill({"Constraints, one on each line": "x <= 0.8"})
    user.save()
    assert user.sent("PATCH")[-1] == {"max_trials": None}
    assert study.read()["noisy"]


def test_the_queued_trials_that_a_change_cancels_are_named_before_it_is_saved(user, server):
    study = Study(server.http)
    study.add([{"params": {"x": x}} for x in (0.9, 0.2, 0.8)])
    user.open(study, "settings")
    user.press("Change x")
    user.fill({"To": "0.5"})
    user.double_click("Save")
    user.sees("This cancels the queued trials 0 and 2")
    assert study.read()["counts"]["queued"] == 3
    user.save("Save anyway")
    assert [trial["state"] for trial in study.trials()] == ["cancelled", "queued", "cancelled"]


def test_a_source_that_is_deleted_and_brought_back_is_learned_from_again(user, server):
    source = Study(server.http)
    study = Study(server.http, learn_from=[source.name + "*"])
    server.http.delete(source.path)
    user.go()
    user.fill({"Show deleted studies": True})
    user.press(f"Restore {source.name}")
    user.sees("is back")
    assert [each["id"] for each in ok(study.get("/sources", wait=0))["sources"]] == [source.id]

    later = Study(server.http, name=source.name + "-2")
    user.open(study, "settings")
    user.press("Choose earlier studies")
    user.save()
    found = ok(study.get("/sources", wait=0))["sources"]
    assert {each["id"] for each in found} == {source.id, later.id}


def test_errors_name_no_field_path_and_no_control_that_is_not_there(user, server):
    user.refusals = {422}
    study = Study(server.http, {"x": UNIT, "y": UNIT}, constraints=["x + y >= 1"])
    user.open(study, "run")
    user.press("Add a trial of your own")
    user.fill({"x": "0.1", "y": "0.2"}, user.dialog)
    user.press("Add")
    expect(user.dialog.get_by_role("alert")).to_contain_text("x + y >= 1")
    expect(user.dialog).not_to_contain_text("params")
    user.save("Cancel")
    user.tab("Settings")
    user.press("Change x")
    user.fill({"From": "-9", "To": "-8"})
    user.press("Save")
    expect(user.dialog.get_by_role("alert")).to_contain_text("onstraints")
    expect(user.dialog).not_to_contain_text(re.compile(r"constraints\.\d|parameters\."))
    user.save("Cancel")

    # The server's advice is to use an option that is not offered with a single metric.
    problem = {
        "detail": "no column holds 'y'. Use `header_row`; if it comes later, use `partial=true`."
    }
    user.page.route("**/import?*", lambda route: route.fulfill(status=422, json=problem))
    user.tab("Files")
    user.upload("Sheet to import", "log.csv", "x\n1\n")
    user.sees("No column holds 'y'. Use “Row of the headings”. Correct the file")
