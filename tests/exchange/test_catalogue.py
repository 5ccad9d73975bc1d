"""Catalogues from files."""

import pytest

from app.domain.errors import TooLarge
from app.domain.limits import MAX_CATALOGUE
from app.exchange import cells
from app.exchange.headers import HeaderMatcher
from app.exchange.options import ReadingOptions
from app.exchange.table import Table
from tests.exchange.files import TRAINING, FileStudy
from tests.support.study import UNIT, ok, refused

STOCK = """Optimizer;LR;layers;momentum;price
adam;0,001;2;;12
SGD;0,01;3;0,9;15
adam;0,001;2;;13
"""
POINTS = [
    {"optimizer": "adam", "lr": 0.001, "layers": 2},
    {"optimizer": "sgd", "lr": 0.01, "layers": 3, "momentum": 0.9},
]


def listed(study):
    return ok(study.get("/catalogue"))["points"]


@pytest.mark.slow
def test_rows_become_points_once(http):
    study = FileStudy(http, TRAINING, catalogue=True)
    dry = ok(study.send(STOCK, into="catalogue", dry_run=True))
    assert (dry["points"], dry["catalogue_size"], listed(study)) == (POINTS, 2, [])
    assert study.load(STOCK, into="catalogue") == dry | {"dry_run": False}
    report = study.load(STOCK + "adam;0,1;8;;\n", into="catalogue")
    assert (report["added"], report["unchanged"], report["catalogue_size"]) == (1, 3, 3)
    assert (listed(study)[:2], study.trials()) == (POINTS, [])


def test_every_point_that_could_not_be_run_is_listed(new_study):
    study = new_study(TRAINING, catalogue=True, constraints=["layers < 8"])
    content = STOCK + "adam;0,1;8;;\nadam;5;1;;\nsgd;0,1;1;;\nlion;0,1;1;;\n"
    problems = ok(study.send(content, into="catalogue"), 422)["problems"]
    causes = ["layers < 8", "lies outside", "no value for 'momentum'", "not one of"]
    assert [x["row"] for x, y in zip(problems, causes, strict=True) if y in x["cause"]] == [
        5,
        6,
        7,
        8,
    ]
    assert listed(study) == []
    assert study.load(content, into="catalogue", on_invalid="skip")["skipped"] == 4
    assert listed(study) == POINTS


def test_a_context_may_be_left_out_and_a_catalogue_must_be_kept(new_study):
    study = new_study({"x": UNIT, "humidity": UNIT | {"context": True}}, catalogue=True)
    study.load("x\n0.5\n", into="catalogue")
    assert listed(study) == [{"x": 0.5}]
    assert "catalogue" in refused(new_study().send("x\n0.5\n", into="catalogue"), 422, "invalid")


def test_a_table_holds_a_full_catalogue_below_its_header(monkeypatch):
    assert cells.MAX_ROWS >= MAX_CATALOGUE
    monkeypatch.setattr(cells, "MAX_ROWS", 100)
    content = b"Stock\nx,y\n" + b"1,2\n" * 100
    options = ReadingOptions(header_row=2)
    assert len(Table(content, options, HeaderMatcher((), (), ())).rows) == 100
    with pytest.raises(TooLarge):
        Table(content + b"1,2\n", options, HeaderMatcher((), (), ()))
