"""What goes out in a sheet comes back the same, and is never run."""

import io
import re
from datetime import datetime

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.base import identity
from app.exchange.delimited import read_text, write_text
from app.exchange.numbers import NumberFormat
from app.exchange.options import ReadingOptions
from app.exchange.values import Choices
from app.exchange.xlsx_reader import read_workbook
from app.exchange.xlsx_writer import write_workbook
from tests.exchange.files import opened, rows_of
from tests.support.study import UNIT, ok, refused

FORMS = [{"format": "csv"}, {"format": "csv", "decimal": ","}, {"format": "xlsx"}]
FLOATS = [0.12345678901234568, 1e-300, 0.1 + 0.2, 1.234, -1.7976931348623157e308, 5e-324, 1e22]
TEXTS = ["=1+1", "+A1", "-2", "@SUM(A1)", "\t=1", " =1", "'=1", "'a", "a\r\nb", 'a,"b";', "_x0041_"]
CHOICES = [True, 1, "1", None, "true", "null", "NA", "", " ", 1.5, "1,5", '"1"', "007", *TEXTS]


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_every_value_comes_back_unchanged(new_study, form):
    parameters = {
        "=x": {"type": "float", "low": 0, "high": 1},
        "state": {"type": "categorical", "choices": CHOICES},
        "value": {"type": "int", "low": 0, "high": 2**53, "when": {"state": [True, None]}},
        " quantiler_trial": {"type": "ordinal", "values": ["low", "1e3"]},
    }
    source, copy = new_study(parameters), new_study(parameters)
    source.add(
        [
            {
                "params": {"=x": FLOATS[n % 4], "state": choice, " quantiler_trial": "1e3"}
                | ({"value": 2**53 - 1} if choice is True or choice is None else {}),
                "metrics": {"value": FLOATS[n % 7], "-extra": 0.5},
                "metadata": {"@note": [*TEXTS, "12", "1.5", "\x01é🧪"][n % 14], "value": 0.25},
            }
            for n, choice in enumerate(CHOICES)
        ]
    )
    point = {"=x": 0.5, "state": "NA", " quantiler_trial": "low"}
    source.add([{"params": point, "failed": True, "reason": "=OOM"}, {"params": point}])
    source.add([{"params": point, "value": 1, "stopped": True}])
    ok(source.patch({"excluded": True}, "/trials/0"))
    content = source.export(**form)
    copy.load(content)
    assert copy.facts() == source.facts()
    assert source.load(content)["imported"] == 0


def test_no_cell_is_a_formula(new_study):
    study = new_study({"=cmd": {"type": "categorical", "choices": TEXTS}})
    study.add([{"params": {"=cmd": x}, "value": -1.5, "metadata": {x: x}} for x in TEXTS])
    rows = rows_of(study.export())
    cells = {*rows[0], *(cell for row in rows for cell in row.values())}
    assert {cell for cell in cells if cell.strip().startswith(tuple("=+-@"))} == {"-1.5"}
    sheet = opened(study.export("xlsx")).active
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}
    assert [(x.value, x.quotePrefix) for x in sheet["B"][:2]] == [("=cmd", True), ("=1+1", True)]


@pytest.mark.parametrize("decimal", [".", ","])
def test_no_cell_is_a_formula_when_split_by_another_separator(new_study, decimal):
    texts = ["a;=1+2;b", "a,=1+2,b", "a\t@A1", "a\n-1+A1", 'a;"+A1"', "a; =1", "a;'=1", "=1;=2,=3"]
    parameters = {"x;=1": {"type": "categorical", "choices": texts}}
    study, copy = new_study(parameters), new_study(parameters)
    study.add([{"params": {"x;=1": x}, "value": 1, "metadata": {x: x}} for x in texts])
    content = study.export(decimal=decimal)
    for separator in ",;\t".replace(";" if decimal == "," else ",", ""):
        pieces = re.split(f"[{separator}\n]", content.decode())
        assert not [x for x in pieces if x.lstrip('" ').startswith(tuple("=+-@"))]
    copy.load(content)
    assert copy.facts() == study.facts()
    assert study.load(content)["imported"] == 0


def test_other_programs_read_every_bit(new_study):
    study = new_study()
    study.add([{"params": {"x": 0.5}, "value": value} for value in FLOATS])
    assert [float(row["value"]) for row in rows_of(study.export())] == FLOATS
    frame = pandas.read_excel(io.BytesIO(study.export("xlsx")), engine="openpyxl")
    assert [float(x) for x in frame["value"]] == FLOATS


def test_metadata_that_a_cell_cannot_hold_survives_a_round_trip(new_study):
    study = new_study()
    notes = {"nested": {"a": [1]}, "none": None, "long": "x" * 40_000, "nul": "a\0b", "n": 2**70}
    notes |= {f"key {number}": number for number in range(300)}
    study.add([{"params": {"x": 0.5}, "value": 1, "metadata": notes}])
    for form in FORMS:
        assert study.load(study.export(**form))["unchanged"] == 1
    assert "key 299" in rows_of(study.export())[0]["quantiler_more"]


def test_states_select_rows_and_name_the_file(new_study):
    study = new_study({"x": UNIT}, name=".-plate.7")
    study.add([{"params": {"x": 0}, "value": 1}, {"params": {"x": 1}, "failed": True}])
    study.ask()
    response = study.get("/export", state=["running", "failed"])
    assert [row["quantiler_trial"] for row in rows_of(response.content)] == ["1", "2"]
    disposition = response.headers["content-disposition"]
    assert disposition == 'attachment; filename="plate.7-failed-running.csv"'
    assert study.export(state="expired") == b"quantiler_trial,x,value,state,quantiler_study\r\n"
    assert "state" in refused(study.get("/export", format="json", state="failed"), 422, "invalid")


def test_times_and_costs_are_shown_and_not_read_back(new_study):
    study, copy = new_study(cost="duration"), new_study()
    trial = study.tell(study.ask(wait=0), 1)
    (row,) = rows_of(study.export())
    for name in ("created_at", "started_at", "finished_at"):
        shown, kept = map(datetime.fromisoformat, (row[f"quantiler_{name}"], trial[name]))
        assert abs((shown - kept).total_seconds()) < 0.001
    assert float(row["quantiler_duration"]) == float(row["quantiler_cost"]) == trial["cost"]
    assert copy.load(study.export("xlsx"))["preview"][0]["metadata"] == {}


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_formulas_and_missing_metrics_come_back(new_study, form):
    metrics = {"a": {}, "b": {"max": 5}, "sum": {"formula": "a + b + x", "goal": "minimize"}}
    source, copy = new_study(metrics=metrics), new_study(metrics=metrics)
    results = [{"a": 1, "b": 2}, {"a": 0.1}, {"b": 3}]
    source.add([{"params": {"x": 0.5}, "metrics": each, "partial": True} for each in results])
    content = source.export(**form)
    assert copy.load(content)["partial"] == 2
    assert copy.facts() == source.facts()
    assert [trial["missing"] for trial in copy.trials()] == [[], ["b", "sum"], ["a", "sum"]]
    assert source.load(content)["unchanged"] == copy.load(content)["unchanged"] == 3


TRICKY_TEXT = st.text("'\"=-+ \t\r\n,;.01eE%_xa", max_size=5) | st.text(
    "aZ9é°µ１−٣²🧪\x01\x1f\x85\xa0\u200b\u2028\ufeff@|[(<", max_size=4
)
SCALARS = (
    TRICKY_TEXT.filter(lambda text: "\0" not in text)
    | st.sampled_from([True, False, None, "true", "TRUE", "null", "NULL", "-", "yes"])
    | st.integers(-2, 1001)
    | st.floats(allow_nan=False, allow_infinity=False)
)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.lists(SCALARS, min_size=1, max_size=6, unique_by=identity))
def test_any_choices_are_told_apart_in_both_formats(options):
    choices = Choices(options)
    header, rows = ["quantiler_trial", "b"], [[0, choices.cell(option)] for option in options]
    comma_separated = read_text(write_text(header, rows, "."), None)[-1]
    for sheet in (comma_separated, *read_workbook(write_workbook(header, rows))):
        cells = [row[1] for _, row in sheet.read(None)[1:]]
        number_format = NumberFormat(ReadingOptions(), cells, sheet.separator)
        assert [identity(choices.read(x, number_format)) for x in cells] == [
            *map(identity, options)
        ]
