"""Running a study with no code: campaigns, and designed experiments."""

import csv
import io
import re
from itertools import product

import numpy as np
import pytest
from playwright.sync_api import expect

from app.studies.context import StudyRef
from app.studies.transactions import writing
from tests.dashboard.pages import NARROW, created
from tests.support.study import UNIT, Study, ok

pytestmark = pytest.mark.slow

LIGANDS = """name,cone,mass,supplier
L1,145,262,Acme
L2,160,280,Acme
L3,170,,Other
L4,180,476,Acme
"""


def test_a_lab_goes_from_an_empty_server_to_its_best_result(visit, own_server):
    user = visit(own_server)
    page = user.page
    user.go()
    user.sees("No studies yet")
    page.get_by_role("link", name="Create your first study").click()
    user.field("Study name").fill("first plate")
    user.press("Add a parameter")
    amount, solvent = page.get_by_role("group", name="parameter", exact=True).all()
    for label, text in {"Name": "Pd (mol%)", "From": "0,1", "To": "10"}.items():
        amount.get_by_label(label, exact=True).fill(text)
    amount.get_by_label("Log scale").check()
    solvent.get_by_label("Name").fill("Solvent")
    solvent.get_by_label("Kind").select_option("categorical")
    solvent.get_by_label("Values, one").fill("THF\n1,4-dioxane")
    page.get_by_role("group", name="result", exact=True).get_by_label("Name").fill("Yield")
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
    user.save("Exclude")
    user.press("Trial 1")
    user.press("Correct the result")
    page.get_by_role("dialog").get_by_label("Yield").fill("81")
    user.save()
    user.press("Pause")
    expect(user.button("Resume")).to_be_enabled()
    user.sees("No worker is running")
    user.go()
    user.sees("81 Yield")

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


def test_descriptors_bring_the_choices_of_a_new_study(user, server):
    user.go("new")
    user.fill({"Study name": "ligands", "Kind": "categorical", "Goal": "maximize"})
    user.fill({"Name": "ligand"}, user.entry("parameter"))
    user.fill({"Name": "yield"}, user.entry("result"))
    user.unfold("descriptors")
    user.upload("Sheet of descriptors", "ligands.csv", LIGANDS)
    expect(user.field("Values, one on each line")).to_have_value("L1\nL2\nL3\nL4")
    user.fill({"Values, one on each line": "L3\nL1"})
    user.press("Create the study")
    user.sees("Ask what to try")
    assert ok(server.http.get("/studies/ligands"))["parameters"]["ligand"] == {
        "type": "categorical",
        "choices": ["L3", "L1"],
        "descriptors": {"cone": [170, 145], "mass": [None, 262]},
    }


def test_a_model_in_trouble_is_explained(visit, own_server):
    study = Study(own_server.http)
    study.add([{"params": {"x": n / 40}, "value": n} for n in range(40)])
    study.ask_batch(2)
    with writing(StudyRef(own_server.database, study.id)) as stored:
        stored.row.model.last_error = "MemoryError: <none left>"
    user = visit(own_server)
    model = user.open(study, "model")
    for words in ("yet to see 40 new results", "2 of the last 2 suggestions"):
        expect(model).to_contain_text(words)
    user.page.set_viewport_size(NARROW)
    for words in ("No worker is running", "The cause: MemoryError: <none left>"):
        expect(user.page.get_by_text(words)).to_be_in_viewport()
    user.go("new")
    own_server.http.delete(study.path)


def test_a_campaign_with_a_context_descriptors_and_a_catalogue(user, server):
    parameters = {
        "substrate": {"type": "categorical", "choices": ["Br", "Cl"], "context": True},
        "ligand": {"type": "categorical", "choices": ["L1", "L2", "L3"]},
        "T": {"type": "ordinal", "values": [40, 60, 80]},
        "hours": {"type": "ordinal", "values": [1, 2, 4]},
    }
    study = Study(server.http, parameters, direction="maximize", catalogue=True, seed=0)
    user.open(study, "settings")
    user.press("Descriptors of ligand")
    user.upload("Sheet of descriptors", "ligands.csv", LIGANDS)
    user.sees("2 descriptors for 3 choices")
    user.fill({"Add the other rows as new choices": True})
    user.sees("New choices: L4")
    user.save("Save the descriptors")
    user.press("Change ligand")
    user.fill({"Values, one on each line": "L4\nL1\nL2\nL3\nL5"})
    user.press("Save")
    user.save("Save anyway")
    assert study.read()["parameters"]["ligand"]["descriptors"]["cone"] == [180, 145, 160, 170, None]

    stock = list(product(["L1", "L2", "L3", "L4"], [40, 60, 80], [1, 2, 4]))
    user.tab("Catalogue")
    rows = "".join(f"{ligand},{heat},{hours}\n" for ligand, heat, hours in stock)
    user.upload("Sheet of points", "stock.csv", "ligand,T,hours\n" + rows)
    user.press("Import 36 points")
    user.page.get_by_role("button", name="Withdraw").first.click()
    user.sees("35 points")
    user.check_usable()

    user.tab("Run trials")
    user.unfold("Fix or share values")
    user.fill({"How many": "4", "hours": "2", "Same T for all": True})
    user.press("Suggest trials")
    user.told("substrate", "Fill this in")
    user.fill({"substrate": "Cl"})
    user.press("Suggest trials")
    expect(user.field("value of trial 0")).to_be_focused()
    points = [trial["params"] for trial in study.trials()]
    assert {(each["substrate"], each["T"], each["hours"]) for each in points} == {
        ("Cl", points[0]["T"], 2)
    }
    assert len({each["ligand"] for each in points}) == 4

    history = [
        {"params": dict(zip(parameters, ("Cl", *each), strict=True)), "value": each[1] + each[2]}
        for each in stock[::2]
    ]
    study.add(history)
    card = user.tab("Overview").get_by_label("What should I use?")
    user.fill({"substrate": "Cl"})
    user.press("Recommend settings")
    expect(card.get_by_label("Recommendation")).to_contain_text("T80")
    expect(card).to_contain_text("8 in 10 results")
    expect(card).to_contain_text("which gave 84")
    user.check_usable()
    user.press("Run this next")
    user.sees("is queued, and comes first")
    user.press("Recommend settings")
    user.press("Run this next")
    user.sees("is queued already")
    assert [trial["params"]["T"] for trial in study.trials(state="queued")] == [80]

    user.tab("Catalogue")
    user.press("Empty the catalogue")
    user.save("Withdraw all")
    assert study.read()["catalogue_size"] == 0


def test_a_screen_is_planned_printed_read_and_narrowed(user, server):
    names, page = ["heat", "acid", "stir", "salt"], user.page
    user.go("new")
    user.fill({"Study name": "screen"})
    for index, name in enumerate(names):
        if index:
            user.press("Add a parameter")
        user.fill({"Name": name, "From": "0", "To": "10"}, user.entry("parameter", index))
    user.fill({"Name": "yield", "Goal": "maximize"}, user.entry("result"))
    space = {"parameters": dict.fromkeys(names, UNIT | {"high": 10})}
    designs = ok(server.http.post("/designs", json=space))["designs"]
    sizes = {each["purpose"]: each["size"] for each in designs}
    for purpose in ("screen", "map", "optimize"):
        label = re.compile(f"^{purpose.title()} · {sizes[purpose]} runs")
        expect(page.get_by_role("radio", name=label)).to_be_visible()
    page.get_by_role("radio", name="Screen ·").check()
    assert created(user, server, "screen")["initial_design"]["model"] == "linear"

    expect(user.field("How many")).to_have_value(str(sizes["screen"]))
    user.press("Suggest trials")
    expect(user.field("yield of trial 0")).to_be_focused()
    plate = [row[:5] for row in user.rows("Running trials")]
    page.evaluate("() => void (window.print = () => {})")
    user.press("Print the plate")
    page.emulate_media(media="print")
    # In Firefox, Playwright cannot switch to the styles for print.
    shown = page.locator("#run-sheet tr") if user.is_firefox else page.locator("tr:visible")
    printed = shown.evaluate_all("rows => rows.map(r => [...r.cells].map(c => c.textContent))")
    page.emulate_media(media="screen")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert printed == [["Trial", *names, "yield", "Note"], *([*row, "", ""] for row in plate)]

    user.field("yield of trial 0").focus()
    # The run order is random, so only noise that no factor explains leaves the idle ones at 0.
    matrix, noise = np.array([[1, *row[1:]] for row in plate], float), np.sin(range(len(plate))) / 5
    noise -= matrix @ np.linalg.lstsq(matrix, noise)[0]
    user.paste("".join(f"{value:.4f}\n" for value in matrix @ [50, 2, -1, 0, 0] + noise))
    user.press("Save results")
    user.sees("results saved")
    user.tab("Overview").get_by_role("link", name="Read the effects").click()
    user.sees(ok(server.http.get("/studies/screen/effects"))["summary"])
    expect(user.figure("effects")).to_have_accessible_description(re.compile("heat"))
    heat, acid, *idle = user.rows("Terms")
    assert [(row[0], round(float(row[1]))) for row in (heat, acid)] == [("heat", 20), ("acid", -10)]
    assert [row[-1] for row in (heat, acid, *idle)] == ["yes", "yes", "no", "no"]
    user.check_usable()

    user.press("Fix parameters")
    expect(user.field("heat")).to_have_value("")
    user.fill({"salt": "2"}, user.dialog)
    user.save("Fix these values")
    user.press("Change the design")
    page.get_by_role("radio", name=re.compile(r"Map · \d+ more runs?")).check()
    user.save()
    study = ok(server.http.get("/studies/screen"))
    ranges = [(each["low"], each["high"]) for each in study["parameters"].values()]
    assert ranges == [(0, 10), (0, 10), (5, 5), (2, 2)]
    assert study["initial_design"]["model"] == "quadratic"
    expect(user.tab("Run trials")).to_contain_text(re.compile(r"The design has \d+ runs? left"))


def test_a_parameter_that_matters_to_another_result_is_not_offered_for_fixing(user, server):
    metrics = {"yield": {"goal": "maximize"}, "impurity": {"max": 9}}
    study = Study(server.http, dict.fromkeys("abc", UNIT), metrics=metrics)
    corners = [{"a": n & 1, "b": n >> 1 & 1, "c": n >> 2} for n in range(8)]
    noise = [0.1 * (sum(each.values()) % 2) for each in corners]
    study.add(
        [
            {"params": each, "metrics": {"yield": 9 * each["a"] + e, "impurity": 5 * each["b"] + e}}
            for each, e in zip(corners, noise, strict=True)
        ]
    )
    user.open(study, "effects")
    user.sees(re.compile("^c showed no effect on any result"))
    user.press("Fix parameters")
    assert [user.field(name).input_value() for name in "abc"] == ["", "", "0.5"]


def test_a_grid_shows_its_size_and_exploring_needs_no_goal_and_shows_accuracy(user, server):
    user.go("new")
    user.fill({"Study name": "explored"})
    user.fill({"Name": "x", "From": "0", "To": "1", "Step": "0.05"}, user.entry("parameter"))
    user.fill({"Name": "y", "Goal": "none"}, user.entry("result"))
    user.unfold("Strategy, early stopping")
    user.fill({"Strategy": "grid"})
    user.sees("Up to 21 runs")
    user.fill({"Strategy": "explore"})
    assert created(user, server, "explored")["metrics"] == {"y": {}}
    trials = [{"params": {"x": n / 10}, "metrics": {"y": n * n}} for n in range(11)]
    ok(server.http.post("/studies/explored/trials", json={"trials": trials}), 201)
    accuracy = ok(server.http.get("/studies/explored/importance?wait=60"))["accuracy"]["y"]
    card = user.tab("Overview").get_by_label("How accurate is the model?")
    expect(card).to_contain_text(f"(R²){accuracy['r2']:.2f}")
    for tab in ("Trials", "Model", "Settings"):
        user.tab(tab)
    user.go()
    user.sees("explored")
