import numpy as np

from benchmarks.features import outlook
from benchmarks.suite.objective import Objective, Outcome


def test_a_run_pairs_each_outlook_with_the_gain_that_followed(monkeypatch):
    for name, value in {"TRIALS": 9, "HORIZON": 4, "EVERY": 3}.items():
        monkeypatch.setattr(outlook, name, value)
    values = iter([1, 3, 2, 0, 5, 4, 6, 9, 7])
    line = {"x": {"type": "float", "low": 0, "high": 1}}
    row = outlook.run(Objective(line, "maximize", lambda _: Outcome(next(values), 0), {}), 0)
    np.testing.assert_equal(np.reshape(row[9:], (2, -1))[:, -1], [6 - 3, np.nan])


def test_advice_is_charged_from_its_first_stop():
    stops = np.zeros((2, 9))
    stops[0, [1, 5]] = 1
    log_regrets = np.log([[4] * 20 + [1] * 80, [1] * 100])
    table = outlook.advice(log_regrets, stops)
    assert "| By the advice | 40% | 100% ±" in table and "| All alike | 40% | 0% ±" in table
