"""Every page of every kind of study. The `user` fixture fails a test on any console error."""

import re

import pytest
from playwright.sync_api import expect

from tests.dashboard.pages import NARROW, TABS, WIDE
from tests.support.study import UNIT, Study, ok

pytestmark = pytest.mark.slow

DRAWS = True
LOG = {"type": "float", "low": 1e-4, "high": 1, "log": True}


def fitted(study):
    ok(study.get("/importance", wait=60))
    return study


def test_an_empty_study_on_a_narrow_screen(user, server):
    user.page.set_viewport_size(NARROW)
    user.open(Study(server.http), "files")
    for name in reversed(TABS):
        user.tab(name)
        user.check_usable()
    user.sees("Ask for the first trials")


def test_a_study_with_only_failures(user, server):
    study = Study(server.http, strategy="random")
    for trial, reason in zip(study.ask_batch(3), ["exit code 2", "exit code 2", None], strict=True):
        study.tell(trial, failed=True, reason=reason)
    user.open(study)
    user.sees("3 trials failed, and none is complete")
    for tab in ("Model", "Explore", "Activity"):
        user.tab(tab)
        user.check_usable()
    groups = [row[:2] for row in user.rows("Failures by reason")]
    assert groups == [["exit code 2", "2"], ["No reason given", "1"]]


def test_a_front_is_listed_whole_and_drawn_on_the_chosen_axes(user, server):
    metrics = {"a": {"goal": "minimize"}, "b": {"goal": "maximize"}, "heat": {"max": 5}}
    study = Study(server.http, metrics=metrics, strategy="random")
    results = [{"a": n + 1, "b": n + 1, "heat": 1} for n in range(60)]
    study.add([{"params": {"x": n / 60}, "metrics": each} for n, each in enumerate(results)])
    user.open(study)
    assert [row[0] for row in user.rows("Trials on the front")] == [str(n) for n in range(60)]
    user.fill({"Up": "heat", "Log scale across": True})
    _, layout = user.chart("Pareto front")
    assert layout["xaxis"]["type"] == "log" and "heat" in layout["yaxis"]["title"]["text"]
    user.check_usable()

    ok(study.patch({"noisy": True}))
    study.best(wait=60)
    user.poll()
    user.sees("By the model's estimates")


def test_a_bandit_that_seeks_an_extreme_leads_with_the_best_single_result(user, server):
    study = Study(server.http, {"arm": {"type": "int", "low": 1, "high": 3}}, strategy="maxsearch")
    results = [(1, 1), (1, 1), (1, 1), (2, 9), (2, -6), (2, 3)]
    study.add([{"params": {"arm": arm}, "value": value} for arm, value in results])
    expect(user.open(study).locator(".figure").first).to_have_text("-6")
    steady, _, untried = user.rows("Arms")
    assert (steady[4], steady[6], untried[-1]) == ("1", "1", "none yet")
    assert user.chart("arms")[0]


def test_figures_are_the_servers_in_the_pages_theme_and_have_a_text(user, server):
    study = Study(server.http, {"rate": LOG, "idle": UNIT}, strategy="random", seed=1)
    for trial in study.ask_batch(20):
        ok(study.post(f"/trials/{trial['number']}/progress", {"step": 1, "value": 9}))
        study.tell(trial, 1 + trial["params"]["rate"] ** 0.25)
    user.open(fitted(study), "files")
    kinds = {
        "Effects": ["effects"],
        "Activity": ["curves", "timeline"],
        "Explore": ["parallel", "slice"],
    }
    kinds |= {"Model": ["slice", "contour", "calibration"], "Overview": ["history", "importance"]}
    for tab, shown in kinds.items():
        plots = user.tab(tab).locator("figure:has(.js-plotly-plot)")
        for plot, kind in zip(plots.all(), shown, strict=True):
            title = ok(study.get(f"/figures/{kind}"))["layout"]["meta"]["title"]
            expect(plot).to_have_accessible_name(title)
            expect(plot).to_have_accessible_description(re.compile(r"\w"))
        user.check_usable()

    served = ok(study.get("/figures/history", theme="dark", log=False))
    expect(user.figure("history")).to_have_accessible_description(
        served["layout"]["meta"]["description"]
    )
    user.press("Switch to the dark theme")
    traces, layout = user.chart("history")
    user.press("Switch to the light theme")
    assert [each["y"] for each in traces.values()] == [each["y"] for each in served["data"]]
    assert layout["paper_bgcolor"] == served["layout"]["paper_bgcolor"] != "#ffffff"
    buttons = user.figure("history").locator(".modebar-btn")
    titles = buttons.evaluate_all("all => all.map(each => each.dataset.title)")
    assert titles == ["Download plot as a PNG", "Reset axes"]  # and none that uploads the data
    assert b"<html" in user.download("Download the report")


def test_a_live_update_keeps_the_zoom_the_hidden_series_and_the_place_on_a_phone(user, server):
    study = Study(server.http, strategy="random")
    study.add([{"params": {"x": n / 20}, "value": 1 + n % 7} for n in range(20)])
    overview = user.open(fitted(study))
    history = user.figure("history")
    history.locator(".legend .traces", has_text="best so far").locator(".legendtoggle").click()
    # Plotly waits for a second click, and drops the first if a drag has begun by then.
    user.page.wait_for_function(
        "() => document.querySelector('.js-plotly-plot').data.some(x => x.visible == 'legendonly')"
    )
    area, mouse = history.locator(".nsewdrag").first.bounding_box(), user.page.mouse
    mouse.move(area["x"] + 150, area["y"] + 40)
    mouse.down()
    mouse.move(area["x"] + 400, area["y"] + 200, steps=2)
    mouse.up()
    zoomed = user.chart("history")[1]["xaxis"]["range"]
    assert zoomed[1] - zoomed[0] < 12
    user.page.set_viewport_size(NARROW)
    button = user.button("Recommend settings")
    user.drawn()
    button.evaluate("each => each.scrollIntoView()")
    place = button.bounding_box()["y"]

    study.add([{"params": {"x": 2}, "value": 9}, {"params": {"x": 0.5}, "value": 0.125}])
    user.poll()
    expect(overview.locator(".figure").first).to_have_text("0.125")
    traces, layout = user.chart("history")
    assert 21 in traces["completed"]["customdata"] and layout["xaxis"]["range"] == zoomed
    assert [name for name, each in traces.items() if "visible" in each] == ["best so far"]
    assert button.bounding_box()["y"] == pytest.approx(place, abs=2)


def test_a_recommendation_shows_its_risks_its_spread_in_production_and_its_age(user, server):
    metrics = {"gain": {"goal": "maximize"}, "heat": {"max": 5}}
    study = Study(server.http, {"x": UNIT | {"tolerance": 0.1}}, metrics=metrics)
    study.add([{"params": {"x": n / 9}, "metrics": {"gain": n, "heat": n}} for n in range(9)])
    outlook = user.open(fitted(study)).get_by_label("What might more trials bring?")
    expect(outlook.locator("p")).to_have_text(ok(study.get("/outlook", trials=20))["summary"])
    user.press("Recommend settings")
    found = user.page.get_by_label("Recommendation")
    for words in ("In production", "standard deviation", "Chance of keeping the limits"):
        expect(found).to_contain_text(words)

    user.unfold("Fix values")
    user.fill({"x": "0.9"})
    stale = {"warnings": ["The model has not yet seen 3 results"]}  # as when the worker is behind
    user.page.route("**/recommend", lambda route: route.fulfill(json=route.fetch().json() | stale))
    user.press("Recommend settings")
    user.sees("has not yet seen 3 results")
    expect(found.locator(".notice.warn")).to_contain_text("probably breaks a limit")
    ok(study.patch({"metrics": {"heat": {"max": 4}}}))
    user.poll()
    user.sees("The study has changed since")


def test_costs_a_lower_fidelity_and_rules_are_shown(user, server):
    epochs = {"type": "ordinal", "values": [1, 4], "fidelity": True}
    metrics = {"score": {"goal": "maximize"}, "hours": {}}
    study = Study(server.http, {"x": UNIT, "epochs": epochs}, metrics=metrics, cost="hours")
    results = [(n / 10, {"score": n / 10, "hours": 2}) for n in range(1, 7)]
    study.add([{"params": {"x": x, "epochs": 4}, "metrics": each} for x, each in results])
    ok(study.patch({"parameters": {"epochs": {"values": [1, 4, 8]}}}))
    study.tell(asked := study.ask(wait=60), metrics={"score": 0.1}, stopped=True)
    overview = user.open(study)
    expect(overview.get_by_label("Best so far at epochs = 4")).to_contain_text("0.6")
    expect(user.tab("Trials").locator("tbody tr").first).to_contain_text("(estimated)")
    user.press(f"Trial {asked['number']}")
    expect(user.dialog).to_contain_text(ok(server.http.get("/ui/rules"))[asked["rule"]])

    priced = {"value": {"goal": "minimize"}, "price": {"formula": "2 + 0 * x"}}
    study = Study(server.http, metrics=priced, cost="price", max_cost=6, strategy="random")
    study.ask_batch(3)
    user.go()
    user.sees("0 of 6 price, and 6 reserved for running trials")


def test_numbers_keep_every_digit_that_was_typed(user):
    user.go("new")
    shown = user.page.evaluate(
        """async (values) => {
            const format = await import("./ui/static/lib/format.js");
            const narrow = {type: "float", low: 1550, high: 1550.01};
            const results = [false, true].map((is_computed) =>
                format.result(0.688420370238294, {is_computed}));
            return [...values.map((each) => format.value(each)), ...results, format.range(1, 1),
                format.range(1000.01, 1000.04), format.setting(1550.0021234567891, narrow)];
        }""",
        [1550.002, 3.999999999999539, -1234.567890123, 0.1 + 0.2, 2**53, 1.25e-7, 1 / 3, 0, None],
    )
    assert shown == [
        *("1550.002", "4", "-1234.567890123", "0.3", "9007199254740992", "1.25e-7", "0.333333"),
        *("0", "null", "0.688420370238294", "0.68842", "1", "1000.01 to 1000.04", "1550.00212"),
    ]


def test_costs_sources_outliers_and_a_comparison(user, server):
    def bowl(count, **fields):
        metrics = {"loss": {"goal": "minimize"}, "hours": {}}
        parameters = {"x": UNIT, "idle": UNIT}
        study = Study(server.http, parameters, metrics=metrics, cost="hours", seed=0, **fields)
        results = [(n / count, {"loss": (n / count - 0.5) ** 2, "hours": n}) for n in range(count)]
        study.add([{"params": {"x": x, "idle": 0.5}, "metrics": each} for x, each in results])
        return study

    earlier = bowl(10)
    study = bowl(20, learn_from=[earlier.name], max_cost=1000)
    ok(study.put_result(3, {"metrics": {"loss": -1000, "hours": 3}}, overwrite=True))
    overview = user.open(fitted(study))
    expect(overview.get_by_label("Learning from")).to_contain_text(earlier.name)
    expect(overview.get_by_label("What matters").locator("small")).to_contain_text("idle")
    expect(overview.locator(".notice", has_text="Please check")).to_contain_text("Trial 3")
    user.sees("190 of 1000 hours")
    user.fill({"Against cost": True})
    assert user.chart("history")[0]["best so far"]["x"][-1] == 190

    user.go()
    user.fill({f"Compare {earlier.name}": True, f"Compare {study.name}": True})
    user.page.get_by_role("link", name="Compare 2 studies").click()
    user.fill({"Against cost": True})
    traces, _ = user.chart("best so far")
    assert (traces[earlier.name]["x"][-1], traces[study.name]["y"][-1]) == (45, -1000)


def test_the_longest_names_fit_a_phone(user, server):
    name = "n" * 200
    study = Study(server.http, {name: UNIT}, name=name, tags=["t" * 200], strategy="random")
    study.add([{"params": {name: 0.5}, "value": 1}])
    for size in (WIDE, NARROW):
        user.page.set_viewport_size(size)
        user.go()
        user.sees(name)
        user.check_usable()
        assert user.page.get_by_role("region", name="Studies").evaluate(
            "x => x.scrollWidth <= x.clientWidth"
        )
    for tab in ("settings", "trials"):
        cells = user.open(study, tab).locator("th, td")
        user.check_usable()
        assert cells.evaluate_all("all => all.every(x => x.scrollWidth <= x.clientWidth)")
    server.http.delete(study.path)


def test_markup_in_names_stays_text(user, server):
    tag, link, template = "<img src=x onerror=alert(1)>", '<a href="/x">y</a>', "%{x}&lt;$a$"
    parameters = {
        tag: {"type": "categorical", "choices": ["<b>b</b>", template]},
        "constructor": UNIT | {"when": {tag: [template]}},
    }
    study = Study(server.http, parameters, metrics={link: {"goal": "minimize"}}, strategy="random")
    study.add(
        [
            {"params": {tag: "<b>b</b>"}, "value": 1, "metadata": {tag: link}},
            {"params": {tag: template, "constructor": 0.5}, "value": 2},
            {"params": {tag: template, "constructor": 0.9}, "failed": True, "reason": tag},
        ]
    )
    study.ask(wait=0)
    user.open(fitted(study), "files")
    markup = user.page.locator("main img, main b, main svg a, dialog img, a[href='/x']")
    for name in ("Run trials", "Settings", "Activity", "Effects", "Explore", "Trials"):
        expect(user.tab(name)).to_contain_text(tag[:7])
        expect(markup).to_have_count(0)
    assert user.rows("Trials")[-1][3:5] == ["<b>b</b>", "–"]
    user.press("Trial 0")
    expect(user.dialog).to_contain_text(link)
    user.press("Close")

    expect(user.tab("Model").locator(".xtick").get_by_text(template).first).to_be_visible()
    point = user.tab("Overview").locator(".scatterlayer .point").nth(1)
    point.hover(force=True)
    lines = user.page.locator(".hovertext tspan.line")
    expect(lines).to_have_text(["Trial 1", f"{link}: 2", f"{tag}: {template}", "constructor: 0.5"])
    expect(markup).to_have_count(0)
    point.click(force=True)
    expect(user.page.get_by_role("dialog", name="Trial 1")).to_be_visible()


def test_the_trial_table_sorts_and_pages_by_keyboard(user, server):
    """After those with charts, since its reload drops the plotting library."""
    study = Study(server.http, strategy="random")
    study.add([{"params": {"x": n * 37 % 60 / 100}, "value": -n % 7} for n in range(60)])
    table = user.open(study, "trials")
    assert [row[0] for row in user.rows("Trials")] == [str(n) for n in range(59, 9, -1)]
    for name, column in (("value", 2), ("x", 3)):
        header = table.get_by_role("button", name=name, exact=True)
        header.press("Enter")
        expect(table.locator("[aria-sort=ascending]")).to_have_text(name)
        expect(header).to_be_focused()
        shown = [float(row[column]) for row in user.rows("Trials")]
        assert shown == sorted(shown) and shown[0] == 0
    scroller = table.get_by_role("region", name="Trials")
    scroller.evaluate("each => each.scrollTo(0, 500)")
    header.evaluate("each => each.click()")
    expect(table.locator("[aria-sort=descending]")).to_have_text("x")
    expect(scroller).to_have_js_property("scrollTop", 0)
    header.press("Enter")
    table.get_by_role("button", name="Next").press("Enter")
    user.sees("Page 2")
    assert [row[3] for row in user.rows("Trials")] == [str(n / 100) for n in range(50, 60)]
    user.page.reload()
    user.sees("Page 2")
    shown = user.rows("Trials")
    study.add([{"params": {"x": 0}, "value": 3}])
    ok(study.put_result(int(shown[0][0]), {"value": 1550.002}, overwrite=True))
    user.poll()
    user.sees("1550.002")
    assert [row[0] for row in user.rows("Trials")] == [row[0] for row in shown]
    user.press("Show what is new")
    expect(table.locator("tbody tr")).to_have_count(11)

    link = table.locator("tbody button").first
    link.press("Enter")
    expect(user.dialog).to_contain_text("a person or a file")
    user.page.keyboard.press("Escape")
    expect(link).to_be_focused()


def test_the_api_reference_works_with_no_other_site(user):
    user.page.goto(user.url + "/docs")
    user.page.locator(".opblock-summary-path[data-path='/readyz']").click()
    user.page.get_by_role("button", name="Try it out").click()
    user.page.get_by_role("button", name="Execute").click()
    expect(user.page.locator(".live-responses-table")).to_contain_text("worker_alive")
