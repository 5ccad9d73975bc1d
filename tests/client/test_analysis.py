"""Data frames, notebook displays, plots and what the model says, on one study with a model."""

import math
import os
import random
import secrets
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import quantiler

pytestmark = [pytest.mark.usefixtures("name"), pytest.mark.slow]

MARKUP = "<b>$lion$</b>"
SPACE = {
    "lr": {"type": "float", "low": 1e-5, "high": 0.1, "log": True},
    "opt": {"type": "categorical", "choices": ["sgd", MARKUP, 1, True]},
    "steps": {"type": "int", "low": 1, "high": 9, "when": {"opt": ["sgd"]}},
}
LIMITED = {"loss": {"goal": "minimize"}, "gb": {"max": 8}}
TWO = {"loss": {"goal": "minimize"}, "gb": {"goal": "maximize"}}
KINDS = ["history", "slice", "contour", "importance", "pareto", "parallel", "curves"]


def past(count):
    generator = random.Random(0)
    for _ in range(count):
        params = {
            "lr": 10 ** generator.uniform(-5, -1),
            "opt": generator.choice(["sgd", MARKUP, 1]),
        }
        params |= {"steps": generator.randint(1, 9)} if params["opt"] == "sgd" else {}
        loss = (math.log10(params["lr"]) + 3) ** 2 + 1
        yield {"params": params, "metrics": {"loss": loss, "gb": generator.uniform(0, 8)}}


@pytest.fixture(scope="module")
def study(server):
    """After 30 plain results: over the limit, failed, partial, excluded, and one with a curve."""
    name = f"analysis-{secrets.token_hex(4)}"
    study = quantiler.create_study(name, SPACE, metrics=LIMITED, seed=0, url=server.url)
    point = {"params": {"lr": 1e-3, "opt": True}}
    odd = [{"metrics": {"loss": 0.9, "gb": 9}}, {"failed": True, "reason": MARKUP}]
    odd += [{"metrics": {"loss": 0.95}, "partial": True}, {"metrics": {"loss": -5, "gb": 1}}]
    study.add_trials([*past(30), *(point | each for each in odd)])[-1].update(excluded=True)
    trial = study.suggest(wait=60)
    for step in (1, 2):
        trial.progress(step, 5 - step)
    study.report_many([{"number": trial.number, "metrics": {"loss": 3, "gb": 1}}])
    return study


def test_the_data_frame_has_a_row_a_trial_with_true_types(study):
    frame = study.dataframe()
    assert list(frame.columns[:7]) == ["number", "state", "loss", "gb", "lr", "opt", "steps"]
    assert frame["number"].tolist() == list(range(35))
    assert frame["steps"].dtype == "Int64"
    assert frame["steps"].notna().tolist() == (frame["opt"] == "sgd").tolist()
    assert {type(each) for each in frame["opt"]} == {str, int, bool}
    assert (frame["missing"][32], frame["excluded"][33]) == (["gb"], True)
    last = frame.iloc[-1]
    assert last["duration"] == last["finished_at"] - last["started_at"] > pd.Timedelta(0)


def test_the_users_names_keep_their_columns(new_study):
    unit = {"type": "float", "low": 0, "high": 1}
    study = new_study({"state": unit, "size": unit}, metrics={"cost": {"goal": "minimize"}})
    assert study.dataframe().empty
    study.add_trials([{"params": {"state": 0.5, "size": 1}, "metrics": {"cost": 2, "size": 3}}])
    row = study.dataframe().iloc[0]
    expected = {"state": 0.5, "trial_state": "completed", "cost": 2, "size": 3, "params_size": 1}
    assert {name: row[name] for name in expected} == expected


def test_the_data_frame_has_error_bars_bounds_outcomes_and_blocks(new_study):
    study = new_study(metrics={"y": {"goal": "maximize"}, "ok": {"type": "binary"}})
    first, second, _ = study.suggest_batch(3, block="a")
    first.report({"y": (1, 0.5), "ok": True})
    second.report({"y": ">2", "ok": "fail"}, block="b")
    assert study.dataframe()[["y_sem", "y_censored", "ok", "block"]].to_csv().split() == [
        ",y_sem,y_censored,ok,block",
        "0,0.5,,True,a",
        "1,,above,False,b",
        "2,,,,a",
    ]


def test_the_model_is_asked_from_python(study):
    frame = study.dataframe()[:30]
    predicted = [each["metrics"]["loss"]["quantiles"] for each in study.predict(frame[list(SPACE)])]
    assert frame["loss"].corr(pd.Series([median for _, median, _ in predicted])) > 0.9
    shares = study.importance("loss")
    assert (next(iter(shares)), sum(shares.values())) == ("lr", pytest.approx(1))
    (recommended,) = study.recommend(fixed={"opt": "sgd"}, wait=60)
    assert recommended["params"]["opt"] == "sgd"
    assert 1e-4 < recommended["params"]["lr"] < 1e-2
    assert study.outlook(5)["trials"] == 5


def test_the_model_is_asked_from_a_shell(study, cli):
    header, row = cli("predict", study.name, "lr=1e-3", "opt=1").stdout.splitlines()
    assert header.split()[:4] == ["lr", "opt", "loss", "10%"]
    assert float(row.split()[3]) == pytest.approx(1, abs=0.5)
    assert "loss 50%" in cli("recommend", study.name, "--wait", 60).stdout
    assert cli("importance", study.name).stdout.splitlines()[1].startswith("lr ")
    assert cli("outlook", study.name).stdout == f"{study.outlook()}\n"
    assert cli("accuracy", study.name).stdout.split()[:4] == ["metric", "trials", "r2", "rmse"]
    cli("plot", study.name, "slice", "slice.html", "--param", "lr")
    assert "--force" in cli("plot", study.name, "history", "slice.html", status=1).stderr
    clash = cli("plot", study.name, "history", "a.html", "--option", "kind=slice", status=2)
    assert "kind is no option" in clash.stderr
    assert '"showSendToCloud": false' in Path("slice.html").read_text("utf-8")


def test_a_saved_plot_has_no_button_that_uploads_it(study, require):
    from playwright.sync_api import sync_playwright

    installed = map(shutil.which, ("chromium-headless-shell", "chromium", "google-chrome"))
    chromium = os.environ.get("QUANTILER_TEST_CHROMIUM") or next(filter(None, installed), None)
    require(chromium, "Chromium is not installed, and QUANTILER_TEST_CHROMIUM is not set")
    quantiler.compare([study]).write_html("saved.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(Path("saved.html").resolve().as_uri())
        page.wait_for_selector(".modebar-btn", state="attached")
        titles = [each.get_attribute("data-title") for each in page.locator(".modebar-btn").all()]
    assert "Zoom" in titles
    assert "Share chart..." not in titles


def test_best_shows_a_noisy_studys_estimate_and_interval(new_study, cli):
    study = new_study(SPACE, metrics=LIMITED, noisy=True)
    study.add_trials(past(12))
    (best,) = study.best(wait=60)
    header, row, summary = cli("best", study.name).stdout.splitlines()
    assert "loss estimate  loss 80% interval" in header
    assert "{:.6g} to {:.6g}".format(*best.details["interval"]) in row
    assert summary == study.best().summary
    assert study.best_value == best.details["estimate"] != best.value


def test_best_says_when_nothing_can_be_told_from_noise(new_study, cli):
    study = new_study(strategy="auto", seed=0)
    study.add_trials({"params": {"x": n % 8 / 8}, "value": n // 8 % 2} for n in range(32))
    best = study.best(wait=60)
    assert best.within_noise
    (sentence,) = [each for each in best.warnings if "noise" in each]
    assert sentence in cli("best", study.name).stderr


def test_caveats_and_suspect_results_are_passed_on(new_study, cli, caplog):
    unit = {"type": "float", "low": 0, "high": 1}
    study = new_study({"x": unit, "never varied": unit}, strategy="auto", seed=0)
    points = ({"x": index / 24, "never varied": 0.5} for index in range(25))
    study.add_trials(
        {"params": p, "value": -1000 if p["x"] == 0.5 else p["x"] ** 2} for p in points
    )
    (caveat,) = [each for each in study.importance(wait=60).caveats if "never varied" in each]
    assert caveat in caplog.messages
    assert caveat in cli("importance", study.name).stderr
    for shown in (
        cli("best", study.name).stderr,
        cli("status", study.name).stderr,
        study._repr_html_(),
    ):
        assert "Check trial 12" in shown


def test_a_notebook_shows_tables_with_users_text_as_text(study):
    failed, suggested = study.trial(31), study.trial(34)
    for shown in (study, failed, study.trials()):
        assert "&lt;b&gt;$lion$" in shown._repr_html_()
        assert MARKUP not in shown._repr_html_()
    assert f"{study.best()[0].value:.6g}" in study._repr_html_()
    assert "as expected (80%)" in suggested._repr_html_()
    assert study.id in quantiler.list_studies(study.name)._repr_html_()


def test_a_study_that_is_gone_is_shown_as_last_seen(new_study):
    study = new_study()
    study.delete()
    assert "As last seen" in study._repr_html_()


@pytest.mark.parametrize("kind", KINDS)
def test_a_plot_is_the_servers_figure(study, server, kind):
    figure, sent = study.plot(kind), server.http.get(f"/studies/{study.id}/figures/{kind}").json()
    assert [trace.type for trace in figure.data] == [each["type"] for each in sent["data"]] != []
    assert figure.layout.meta == sent["layout"]["meta"]


def test_a_plot_takes_the_documented_options(study):
    options = {"params": ["lr", "steps"], "metric": "loss", "fixed": {"opt": "sgd"}, "log": True}
    layout = study.plot("slice", **options).layout
    assert (layout.xaxis.title.text, layout.xaxis2.title.text) == ("lr", "steps")
    assert layout.yaxis.type == "log"
    assert study.plot("history", metric=["loss", "gb"], log=False).layout.yaxis2.title.text == "gb"
    assert study.plot("curves", limit=1).data


def test_studies_are_compared(study, new_study):
    other = new_study(SPACE, metrics=LIMITED)
    other.add_trials(past(3))
    lines = quantiler.compare([study, other], metric="loss", x="trial", log=False).data
    losses = [each["metrics"]["loss"] for each in past(30)]
    assert [line.y[-1] for line in lines] == [min(losses), min(losses[:3])]


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("pie", {}, "history"),
        ("../best", {}, "no kind of plot"),
        ("slice", {"param": "lr"}, "params"),
        ("slice", {"params": ["rate"]}, "rate"),
    ],
)
def test_a_plot_that_cannot_be_drawn_says_why(study, kind, options, cause):
    with pytest.raises(quantiler.Invalid, match=cause):
        study.plot(kind, **options)


def test_a_plot_names_the_extra_that_it_needs(study, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "plotly.graph_objects", None)
    assert "quantiler[analysis]" in cli("plot", study.name, "history", "a.html", status=1).stderr


def test_the_report_is_written_from_python_and_from_a_shell(study, cli):
    study.export("report.html")
    cli("export", study.name, "other.HTML")
    for file in ("report.html", "other.HTML"):
        page = Path(file).read_text("utf-8")
        assert page.lower().startswith("<!doctype html>")
        assert study.name in page
