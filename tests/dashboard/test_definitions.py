"""Every field of a definition, from the forms, with errors in the forms' words."""

import json

from playwright.sync_api import expect

from tests.support.study import UNIT, Study, definition_of, ok

SHEET = """Entry;Temp (°C);Solvent;Hours;Yield
1;40;THF;2;12,5
2;60;1,4-dioxane;8;48
3;80;THF;4;61,5
4;100;1,4-dioxane;2;n.d.?
"""


def created(user, server, name):
    user.press("Create the study")
    expect(user.page.get_by_role("heading", name=name, exact=True)).to_be_visible()
    return ok(server.http.get(f"/studies/{name}"))


def test_every_field_can_be_set(clerk, own_server):
    earlier = Study(own_server.http, {"rate": UNIT})
    clerk.go("new")
    clerk.unfold("Description and tags")
    clerk.fill({"Study name": "all fields", "Description": "Try it all", "Tags": "gpu, q3"})
    for button in ["Add a parameter"] * 3 + ["Add a result"] * 2:
        clerk.press(button)
    kind, rate, epochs, host = (clerk.entry("parameter", index) for index in range(4))
    for row in (kind, rate, epochs, host):
        clerk.unfold("First guess", row)
    listed = "Values, one on each line"
    clerk.fill({"Name": "kind", "Kind": "categorical", listed: "sgd, adam, lion"}, kind)
    clerk.fill({"First guess": "adam"}, kind)
    clerk.fill({"Name": "rate", "From": "0,001", "To": "1", "Log scale": True}, rate)
    rate.get_by_role("button", name="Add a condition").click()
    clerk.fill({"Used only when": "kind", "These values": "sgd; adam"}, rate)
    clerk.fill({"Name": "epochs", "Kind": "ordinal", listed: "1\n10", "Role": "fidelity"}, epochs)
    clerk.fill({"Name": "host", "Kind": "int", "From": "1", "To": "3", "Role": "context"}, host)
    ph, gold, price = (clerk.entry("result", index) for index in range(3))
    clerk.fill({"Name": "pH", "Goal": "target", "Target": "7.4"}, ph)
    clerk.fill({"Name": "gold", "Goal": "none", "At least": "0"}, gold)
    clerk.unfold("formula", price)
    clerk.fill({"Name": "price", "Goal": "none", "Formula": "2 * gold", "At most": "9"}, price)
    clerk.unfold("Strategy, early stopping")
    plan = {"Budget of trials": "50", "A trial's cost": "price", "Budget of cost": "99.5"}
    clerk.fill(plan | {"Results are noisy": True, "Constraints, one on each line": "epochs >= 1"})
    clerk.fill({"Early stopping": "Automatic (recommended)", "Last step": "30"})
    clerk.fill({"Lease": "600", "Seed": "7", "Add a recent study": earlier.name})
    clerk.check_usable()

    study = created(clerk, own_server, "all-fields")
    expected = {
        "description": "Try it all",
        "tags": ["gpu", "q3"],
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

    clerk.tab("Settings")
    clerk.page.get_by_role("link", name="Start a study like this one").click()
    clerk.fill({"Study name": "the-next"})
    copy = created(clerk, own_server, "the-next")
    expected |= {"description": None, "seed": None, "learn_from": ["all-fields"]}
    assert {field: copy[field] for field in expected} == expected


def test_faults_stand_beside_their_fields_and_the_form_stays(clerk, own_server):
    clerk.refusals, taken = {409, 422}, Study(own_server.http)
    clerk.go("new")
    clerk.press("Add a parameter")
    x, solvent, result = (
        clerk.entry("parameter"),
        clerk.entry("parameter", 1),
        clerk.entry("result"),
    )
    clerk.fill({"Name": "x", "From": "0", "To": "1", "Step": "5", "Log scale": True}, x)
    clerk.fill({"Name": "x", "Kind": "categorical", "Values, one on each line": "THF,DMF"}, solvent)
    clerk.fill({"Name": "value"}, result)
    clerk.press("Create the study")
    clerk.told("Study name", "Fill this in")
    clerk.told("Step", "wider than the range", x)
    clerk.told("From", "A log scale starts above 0", x)
    clerk.told("Name", "in the list twice", solvent)
    clerk.told("Goal", "which way is better")

    clerk.fill({"Step": "", "Log scale": False}, x)
    clerk.fill({"Name": "solvent"}, solvent)
    clerk.fill({"Study name": taken.name, "Goal": "minimize"})
    clerk.press("Create the study")
    clerk.told("Values, one on each line", "“THF,DMF” is one value")
    solvent.get_by_role("button", name="Remove this parameter").click()
    clerk.field("Study name").press("Enter")
    clerk.go()
    clerk.page.go_back()
    assert clerk.sent("POST") == []

    clerk.press("Create the study")  # the very definition that a program could join
    clerk.told("Study name", "exists already")
    clerk.fill({"Study name": "fresh", "Constraints, one on each line": "y < 1"})
    clerk.press("Create the study")
    clerk.told("Constraints, one on each line", "'y'")
    clerk.fill({"Constraints, one on each line": "", "Budget of cost": "5"})
    clerk.press("Create the study")
    clerk.told("Budget of cost", "cost")
    expect(clerk.page.locator("main")).not_to_contain_text("max_cost")


def test_a_definition_from_a_file_comes_through_unchanged(clerk, own_server):
    choices = [1, "1", True, None, " padded ", "a, b"]
    parameters = {
        "kind": {"type": "categorical", "choices": choices, "descriptors": {"d": [1, 2] * 3}},
        "x": {"type": "int", "low": 0, "high": 8, "step": 2, "when": {"kind": [True, "1"]}},
        "y": UNIT | {"when": {"x": {"min": 2}}},
    }
    strategy = {"name": "cqr", "quantiles": 3, "conformal": False}
    definition = definition_of(parameters, seed=7, strategy=strategy, early_stopping="median")
    clerk.go("new")
    clerk.upload("File", "study.json", json.dumps({"parameters": {"x": None}}))
    clerk.sees("neither a backup nor a definition")
    clerk.upload("File", "study.json", json.dumps(definition))
    expect(clerk.field("Study name")).to_have_value(definition["name"])
    created(clerk, own_server, definition["name"])
    ok(own_server.http.post("/studies", json=definition), 200)  # the same definition, so it joins


def test_a_study_is_drafted_from_a_sheet_and_restored_from_a_backup(clerk, own_server):
    clerk.refusals = {422}
    clerk.go("new")
    clerk.upload("File", "screen.csv", SHEET)
    clerk.sees("Read 4 rows")
    clerk.check_usable()
    clerk.fill({"Study name": "from-a-sheet", "Goal": "maximize", "Budget of trials": "30"})
    clerk.fill({"Name": "T", "To": "140"}, clerk.entry("parameter"))
    clerk.fill({"Hours": "metadata"})
    expect(clerk.page.get_by_role("group", name="parameter", exact=True)).to_have_count(2)
    study = created(clerk, own_server, "from-a-sheet")
    assert (study["parameters"]["T"]["high"], study["max_trials"]) == (140, 30)

    clerk.sees("The file has 1 problem")
    assert clerk.rows("Problems")[0][:3] == ["5", "Yield", "n.d.?"]
    clerk.check_usable()
    clerk.fill({"Skip rows with problems": True})
    clerk.sees("1 row skipped")
    clerk.tab("Overview").get_by_role("link", name="waiting to be imported").click()
    clerk.fill({"Read “n.d.?” in Yield as": "0"})
    clerk.press("Import 4 trials")
    clerk.sees("4 trials imported")
    (best,) = ok(own_server.http.get("/studies/from-a-sheet/best"))["trials"]
    assert (best["params"], best["value"]) == ({"T": 80, "Solvent": "THF"}, 61.5)

    backup = clerk.download("Backup")
    clerk.go("new")
    clerk.upload("File", "backup.json", backup)
    clerk.sees("This is a backup")
    clerk.fill({"Study name": "from-a-backup"})
    assert created(clerk, own_server, "from-a-backup")["counts"]["completed"] == 4


def test_any_number_of_bad_values_is_mended_in_a_file_that_is_saved_again(
    clerk, own_server, tmp_path
):
    clerk.refusals, study = {422}, Study(own_server.http)
    sheet = tmp_path / "results.csv"
    sheet.write_text("x,value\n" + "".join(f"0.{n},<{n}\n" for n in range(1, 15)))
    clerk.open(study, "files")
    clerk.field("Sheet to import").set_input_files(sheet)
    clerk.sees("The file has 14 problems")
    assert "say in the fields below" in clerk.rows("Problems")[0][3]
    sheet.write_text("saved again")
    clerk.fill({f"Read “<{n}” in value as": str(n) for n in range(1, 15)})
    clerk.press("Import 14 trials")
    clerk.sees("14 trials imported")
    assert [trial["value"] for trial in study.trials()] == list(range(1, 15))

    clerk.upload("Sheet to import", "twice.csv", "x,value,value\n0,1,62%\n1,2,50\n")
    clerk.sees("columns B and C both hold 'value'. Leave one out with the columns' menus")
    clerk.field("Column “value”").first.select_option(label="Leave out")
    clerk.sees("use “62% is 0.62” or “62% is 62”")
    clerk.fill({"Percentages": "62% is 62"})
    clerk.press("Import 2 trials")
    clerk.sees("2 trials imported")
    assert [trial["value"] for trial in study.trials()][-2:] == [62, 50]


def test_a_running_study_is_changed_deleted_and_restored(clerk, own_server):
    base = {"type": "categorical", "choices": [1, 2, 3]}
    study = Study(own_server.http, {"base": base}, strategy={"name": "quantile", "level": 0.7})
    study.add([{"params": {"base": 2}, "value": 5}])
    clerk.open(study, "settings")
    clerk.press("Change base")
    clerk.fill({"Values, one on each line": "1\n3\n4"})
    clerk.save()
    clerk.press("Add a parameter")
    clerk.fill({"Name": "hours", "From": "1", "To": "9"})
    clerk.press("Save")
    clerk.told("Past trials had", "Fill this in")
    clerk.fill({"Past trials had": "4"})
    clerk.save()
    clerk.press("Change value")
    clerk.fill({"At most": "4"})
    clerk.save()
    clerk.press("Add a result")
    clerk.fill({"Name": "purity", "Goal": "none", "At least": "90"})
    clerk.save()
    clerk.press("Change the plan")
    clerk.fill({"Strategy": "cdf", "level": "0.7", "readout": "ucb", "Early stopping": "asha"})
    clerk.save()
    clerk.press("Describe and tag")
    clerk.fill({"Description": "Second screen", "Tags": "amides"})
    clerk.save()
    changed = study.read()
    assert changed["parameters"]["base"]["choices"] == [1, 3, 4]
    assert changed["metrics"] == {"value": {"goal": "minimize", "max": 4}, "purity": {"min": 90}}
    assert changed["strategy"] == {"name": "cdf", "level": 0.7, "readout": "ucb"}
    assert changed["early_stopping"] == {"name": "asha"}
    assert study.trial(0)["params"] == {"base": 2, "hours": 4}
    assert clerk.tab("Trials").locator(".remark").all_inner_texts() == [
        "outside the plan",
        "breaks a limit",
        "lacks a result",
    ]

    clerk.tab("Run trials")
    clerk.press("Add a trial of your own")
    clerk.fill({"base": "4", "hours": "2"}, clerk.page.get_by_role("dialog"))
    clerk.save("Add")
    assert study.ask()["params"] == {"base": 4, "hours": 2}
    clerk.press("Finish")
    clerk.sees("The study is finished")
    clerk.page.get_by_role("link", name="amides").click()
    expect(clerk.field("Tag")).to_have_value("amides")
    clerk.sees("Second screen")
    assert [row[1] for row in clerk.rows("Studies")] == ["finished"]

    clerk.refusals = {404}
    clerk.open(study, "settings")
    clerk.press("Delete the study")
    clerk.press("Delete")
    clerk.sees("No study matches")
    clerk.fill({"Show deleted studies": True})
    clerk.press(f"Restore {study.name}")
    clerk.sees("is back")
    assert study.read()["deleted_at"] is None
