"""The guides to a study's features, run as a reader would run them."""

import pytest

from tests.support.guides import follow
from tests.support.study import ok


@pytest.fixture
def run(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda page: follow(f"docs/{page}", QUANTILER_URL=server.url)


def test_real_studies(run, server):
    run("real-studies.md")
    assert ok(server.http.get("/studies/changing-plans"))["state"] == "finished"


def test_prior_knowledge(run, server):
    assert "resnet-february 16 ['lr', 'dropout']" in run("prior-knowledge.md")
    (best,) = ok(server.http.get("/studies/resnet-march/best"))["trials"]
    assert 0.001 < best["params"]["lr"] < 0.009


def test_the_lab(run, server):
    printed = run("lab.md")
    assert "measured:" in printed and printed.count("recommended:") == 2
    trials = ok(server.http.get("/studies/coupling/trials"))["trials"]
    assert len(trials) == 20 and not any(trial["missing"] for trial in trials)
    assert not any(trial["params"]["ligand"] == "L1" for trial in trials[8:])
    body = {"fixed": {"substrate": "chloride"}}
    (first,) = ok(server.http.post("/studies/coupling/recommend", json=body))["recommendations"]
    assert 4 * first["params"]["loading"] + 0.5 * first["params"]["base"] <= 10
