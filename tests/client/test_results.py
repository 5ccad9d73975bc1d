import math
from collections import namedtuple
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from quantiler import InvalidResult
from quantiler._results import parse_measurement, read_result
from quantiler._values import to_jsonable

from app.domain.written import read_written

SINGLE = {"direction": "minimize"}
SEVERAL = {"metrics": {"loss": {"goal": "minimize"}, "gb": {"max": 8}, "f1": {"goal": "maximize"}}}
WITH_BINARY = {"metrics": SEVERAL["metrics"] | {"ok": {"type": "binary", "min": 0.9}}}


def result_body(*arguments, **options):
    return to_jsonable(read_result(*arguments, **options).body())


@pytest.mark.parametrize(
    "half",
    [
        0.5,
        np.float32(0.5),
        np.array(0.5),
        np.array([[0.5]]),
        (0.5,),
        Decimal("0.5"),
        Fraction(1, 2),
    ],
)
def test_anything_that_holds_one_number_is_a_result(half):
    assert result_body(half, SINGLE) == {"metrics": {"value": 0.5}}


@pytest.mark.parametrize("outcome", [None, "0.5", (0.3, 0.01), [1, 2], np.ones(3), object(), 1j])
def test_anything_else_is_refused(outcome):
    with pytest.raises(TypeError, match="a result is a number"):
        result_body(outcome, SINGLE)


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize(
    "given",
    [
        "91",
        "<low",
        "0,5",
        "nan",
        "",
        "pass",
        [0.3, 0.01],
        ("a", 1),
        np.ones(2),
        {"mean": 1},
        np.str_("1"),
    ],
)
def test_a_declared_metric_that_is_no_number_is_refused_and_is_no_failure(given, partial):
    with pytest.raises(InvalidResult, match="gb must be a number"):
        result_body({"loss": float("nan"), "gb": given, "f1": 1}, SEVERAL, partial)


@pytest.mark.parametrize(
    "outcome", [namedtuple("R", "f1 loss")(2, 1), pd.Series({"f1": 2, "loss": 1})]
)
def test_labelled_values_go_by_their_labels(outcome):
    assert result_body(outcome, SEVERAL) == {"metrics": {"loss": 1, "f1": 2}}


@pytest.mark.parametrize("outcome", [float("nan"), np.float16("inf"), 10**400])
def test_what_is_not_finite_is_a_failure(outcome):
    assert result_body(outcome, SINGLE)["failed"]


def test_a_sequence_fills_the_goals_in_order():
    assert result_body(np.array([1, 2]), SEVERAL) == {"metrics": {"loss": 1, "f1": 2}}


def test_a_failure_keeps_its_finite_metrics_and_extras_become_metadata():
    outcome = {"loss": float("nan"), "gb": 2, "f1": 1, "auc": float("nan"), "file": Path("a")}
    assert result_body(outcome, SEVERAL) == {
        "failed": True,
        "reason": "loss is nan",
        "metrics": {"gb": 2, "f1": 1},
        "metadata": {"auc": "nan", "file": "a"},
    }


@pytest.mark.parametrize(
    "text",
    ["71 ± 1.5", "71+/-1.5", " -1e-3 +- 0 ", "<0.05", "<= 5", "≤5", ">60", "≥ 90", ">=1 ± 2"],
)
def test_a_written_result_is_read_as_the_server_reads_it(text):
    assert parse_measurement(text) == tuple(read_written(text))


def test_error_bars_bounds_and_outcomes_reach_the_body():
    outcome = {"loss": (np.float32(0.5), 0.25), "gb": "<0.05", "f1": 1, "ok": np.True_, "n": (3, 4)}
    assert result_body(outcome, WITH_BINARY, sem={"f1": 0}, censored={"f1": "above"}) == {
        "metrics": {"loss": 0.5, "gb": 0.05, "f1": 1, "ok": True},
        "sem": {"loss": 0.25, "f1": 0},
        "censored": {"gb": "below", "f1": "above"},
        "metadata": {"n": [3, 4]},
    }
    assert result_body(">60", SINGLE) == result_body(60, SINGLE, censored="above")
    assert result_body(((1, 0.1), 2), SEVERAL)["sem"] == {"loss": 0.1}
    assert result_body({"value": (math.nan, 0.1)}, SINGLE)["failed"]


@pytest.mark.parametrize(("given", "outcome"), [("PASS", True), ("fail", False), (0, False)])
def test_a_binary_metric_is_true_or_false(given, outcome):
    assert result_body({"ok": given}, WITH_BINARY, True)["metrics"]["ok"] is outcome


@pytest.mark.parametrize(
    ("outcome", "options", "cause"),
    [
        ({"loss": (1, -0.1)}, {}, "sem of loss must be finite and at least 0"),
        ({"loss": (1, math.nan)}, {}, "sem of loss"),
        ({"loss": "1 ± inf"}, {}, "sem of loss"),
        ({"loss": 1}, {"sem": "0.1"}, "sem of loss"),
        ({"loss": 1}, {"censored": "left"}, "'below' or 'above', not 'left'"),
        ({"loss": "<1"}, {"censored": "above"}, "two different values of censored"),
        ({"loss": 1, "gb": 1}, {"sem": 0.1}, "needs the name of each"),
        ({"loss": 1}, {"sem": {"los": 0.1}}, "names 'los'"),
        ({"ok": "maybe"}, {}, "ok must be pass or fail"),
        ({"ok": 0.5}, {}, "ok must be pass or fail"),
    ],
)
def test_a_bad_error_bar_side_or_outcome_is_refused(outcome, options, cause):
    with pytest.raises(InvalidResult, match=cause):
        result_body(outcome, WITH_BINARY, **options)


def test_values_are_made_fit_for_json():
    given = {1: np.arange(2), "flag": np.True_, "text": "a\0\udcff", "range": range(2)}
    assert to_jsonable(given) == {
        "1": [0, 1],
        "flag": True,
        "text": r"a\x00\udcff",
        "range": [0, 1],
    }
