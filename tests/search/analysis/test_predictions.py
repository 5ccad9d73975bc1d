import json

import numpy as np
import pytest

from app.search.analysis import Analysis
from app.search.optimizer import Optimizer
from benchmarks.methods.truths import GAUSSIAN, SKEWED
from tests.search.analysis.studies import UNIT, analyze_cube

BAND = [0.1, 0.9]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def widths(analysis, points):
    return np.diff(analysis.predict(points, BAND).quantiles["value"])[:, 0]


def test_the_interval_follows_the_size_and_the_skew_of_the_noise(rng):
    x, fresh = rng.random((2_000, 1)), rng.random((6_000, 1))
    analysis, outcomes = analyze_cube(x, SKEWED.draw(x, rng)), SKEWED.draw(fresh, rng)
    low, middle, high = analysis.predict(fresh, [0.1, 0.5, 0.9]).quantiles["value"].T
    inside, quiet = (low <= outcomes) & (outcomes <= high), fresh[:, 0] < 0.5
    assert 0.75 <= inside[quiet].mean() <= 0.87 and 0.75 <= inside[~quiet].mean() <= 0.87
    assert (high - low)[~quiet].mean() > 1.5 * (high - low)[quiet].mean()
    assert (high - middle).mean() > 2 * (middle - low).mean()


@pytest.mark.parametrize("rows", [20, 1_000])
@pytest.mark.parametrize("noise", [0, 0.2])
def test_the_interval_is_wider_far_from_the_data(rng, rows, noise):
    x = 0.4 * rng.random((rows, 2))
    analysis = analyze_cube(x, 3 * x[:, 0] + noise * rng.standard_normal(rows))
    near, far = widths(analysis, np.array([[0.2, 0.2], [0.95, 0.95]]))
    assert far > 1.5 * near


def test_quantiles_come_in_the_order_asked_and_ignore_the_direction(rng):
    x = rng.random((80, 1))
    y, levels = 100 + GAUSSIAN.draw(x, rng), [0.9, 1e-12, 0.5, 1 - 1e-12]
    high = analyze_cube(x, y).predict(x, levels).quantiles["value"]
    low = analyze_cube(x, y, direction="minimize").predict(x, levels).quantiles["value"]
    assert np.abs(high - low)[:, [0, 2]].mean() < 0.2
    assert (np.argsort(high, axis=1) == [1, 2, 0, 3]).all()
    assert np.abs(high[:, 2] - 100 - GAUSSIAN.mean(x)).mean() < 0.3


@pytest.mark.parametrize("sign", [1, -1])
def test_the_chance_to_improve_follows_the_goal_and_the_limits(rng, sign):
    x, goal = 0.1 + 0.8 * rng.random((60, 2)), "maximize" if sign > 0 else "minimize"
    y = np.column_stack([sign * x[:, 0], x[:, 1]]) + 0.02 * rng.standard_normal((60, 2))
    analysis = analyze_cube(x, y, metrics={"gain": {"goal": goal}, "cost": {"max": 0.5}})
    prediction = analysis.predict(np.array([[1, 0.2], [0.3, 0.2], [1, 0.8]]), [0.5])
    better, worse, too_costly = prediction.p_improve
    assert better > 0.7 and worse < 0.02 and too_costly < 0.05
    assert list(prediction.quantiles) == ["gain", "cost"]


def test_a_plateau_leaves_hope_and_a_yield_of_100_does_not():
    x, probes = np.linspace(0, 0.4, 30)[:, None], np.array([[0.2], [1.0]])
    tried, untried = analyze_cube(x, np.zeros(30)).predict(probes, []).p_improve
    assert tried < 0.01 and untried > 0.3
    rising = np.minimum(4 * x[:, 0], 1)
    assert analyze_cube(x, 83 * rising).predict(probes, []).p_improve[1] > 0.03
    full = analyze_cube(x, 100 * rising).predict(probes, [0.999])
    assert not full.p_improve.any() and full.quantiles["value"].max() == 100


def test_several_goals_have_no_chance_to_improve(rng):
    x, goals = rng.random((9, 2)), {"a": {"goal": "minimize"}, "b": {"goal": "maximize"}}
    assert analyze_cube(x, x, metrics=goals).predict(x, [0.5]).p_improve is None


def test_failures_are_placed_where_they_have_a_place(rng):
    x, probes = rng.random((150, 2)), np.array([[0.2, 0.5], [0.9, 0.5]])
    safe, doomed = analyze_cube(x, np.where(x[:, 0] > 0.6, np.nan, 1)).predict(probes, []).p_fail
    assert safe < 0.1 and doomed > 0.8
    scattered = analyze_cube(x, np.where(rng.random(150) < 0.3, np.nan, 1))
    assert np.abs(scattered.predict(rng.random((200, 2)), []).p_fail - 0.3).mean() < 0.1


def test_importance_is_each_parameters_share_of_the_variance(rng):
    x = rng.random((150, 3))
    y = 2 * x[:, 0] + x[:, 1] + 0.05 * rng.standard_normal(150)
    shares = analyze_cube(x, y).importance["value"]
    assert shares == pytest.approx({"x0": 0.8, "x1": 0.2, "x2": 0}, abs=0.07)
    assert sum(shares.values()) == pytest.approx(1)


def test_held_out_predictions_have_not_seen_their_rows(rng):
    x, y = rng.random((700, 3)), rng.standard_normal(700)
    y[::7] = np.nan
    held = analyze_cube(x, y).model.outcomes["value"].calibration
    low, middle, high = held.quantiles.T
    observed = held.observed
    assert len(held.numbers) == 500 and np.array_equal(observed, y[held.numbers])
    assert np.corrcoef(middle, observed)[0, 1] < 0.15
    assert 0.75 <= np.mean((low <= observed) & (observed <= high)) <= 0.85


AWKWARD = {
    "equal": lambda x: np.full(len(x), 7.0),
    "0 or 1": lambda x: (x > 0.5) * 1.0,
    "outliers": lambda x: np.where(x > 0.9, 1e300, x),
    "outliers on both sides": lambda x: np.where(x > 0.9, 1e300, np.where(x < 0.1, -1e300, x)),
    "the ends of the floats": lambda x: np.where(x > 0.5, 1.7e308, -1.7e308),
    "near 1e12": lambda x: 1e12 + x,
    "tiny": lambda x: 1e-300 * x,
    "denormal": lambda x: 1e-320 * np.round(3 * x),
}


@pytest.mark.parametrize("rows", [2, 3, 70])
@pytest.mark.parametrize("results", AWKWARD)
def test_awkward_results_give_finite_ordered_answers(rows, results):
    x = np.linspace(0, 1, rows)[:, None]
    y = AWKWARD[results](x[:, 0])
    analysis = analyze_cube(x, y, noisy=True)
    prediction = analysis.predict(np.array([[0.3], [0.0], [1.0]]), [1e-9, 0.1, 0.5, 0.9])
    quantiles = prediction.quantiles["value"]
    assert np.isfinite(quantiles).all() and (quantiles[:, 1:] >= quantiles[:, :-1]).all()
    assert ((prediction.p_improve >= 0) & (prediction.p_improve <= 1)).all()
    assert analysis.importance == {"value": {"x0": float(rows > 3 and results != "equal")}}
    assert analysis.leaders()
    if rows > 3:
        below, above = AWKWARD[results](np.array([0.2, 0.4]))
        assert quantiles[0, 3] >= below and quantiles[0, 1] <= above
        assert abs(quantiles[0, 2] - below) <= max(2 * (above - below), 0.1 * abs(below), 0.1)


def test_it_needs_two_completed_trials():
    study = Optimizer({"parameters": {"x": UNIT}, "direction": "minimize"})
    study.tell(study.ask(), 2.0)
    study.tell(study.ask(), None)
    study.tell(study.ask(), 0.5, stopped_at=1)
    assert study.analysis() is None
    study.tell(study.ask(), 1.0)
    assert study.analysis().model.outcomes["value"].calibration.numbers.tolist() == [0, 3]


def test_a_stored_analysis_answers_as_the_fitted_one_did(rng):
    points = rng.random((200, 3))
    y = np.where(points[:, 1] > 0.8, np.nan, points[:, 2] ** 2 + 5 * (points[:, 0] > 0.5))
    fitted = analyze_cube(points, y, noisy=True)
    text, model = fitted.to_json(), fitted.model
    stored = Analysis.from_json(text, model.definition, model.space)
    before, after = fitted.predict(points, BAND), stored.predict(points, BAND)
    assert np.allclose(before.quantiles["value"], after.quantiles["value"], rtol=1e-9)
    assert np.allclose(before.p_improve, after.p_improve)
    assert np.array_equal(before.p_fail, after.p_fail)
    assert (stored.leaders(), stored.importance) == (fitted.leaders(), fitted.importance)
    assert stored.to_json() == text == analyze_cube(points, y, noisy=True).to_json()
    other = json.dumps(json.loads(text) | {"format_version": 1})
    assert Analysis.from_json(other, model.definition, model.space) is None


@pytest.mark.parametrize("rows", [6, 12, 40])
def test_a_rise_that_levels_off_is_not_forecast_to_go_on(rows):
    x = np.linspace(0, 0.5, rows)[:, None]
    probes = np.linspace(0, 1, 41)[:, None]
    for rising in (np.minimum(2.2 * x, 1), np.tanh(5 * x), 2 * x):
        low, middle, _ = (
            analyze_cube(x, rising).predict(probes, [0.1, 0.5, 0.9]).quantiles["value"].T
        )
        assert middle.max() < 1.07 and low.max() < 1.07


def test_importance_says_when_it_has_no_answer(rng):
    x = np.column_stack([rng.random(20), np.full(20, 0.5)])
    constant, few, unvaried = (
        analyze_cube(x, np.ones(20)),
        analyze_cube(x[:2], x[:2, 0]),
        analyze_cube(x, x[:, 0]),
    )
    for analysis, reason in ((constant, "Every result is 1"), (few, "there are 2")):
        assert analysis.importance["value"] == {"x0": 0, "x1": 0}
        assert reason in analysis.caveats["value"][0]
    assert unvaried.importance["value"] == {"x0": 1, "x1": 0}
    assert "never varied x1," in unvaried.caveats["value"][0]


@pytest.mark.parametrize("name", ['"tree_share"', '"Calibration"', '"models.warp"'])
def test_a_model_with_another_layout_is_not_read(rng, name):
    analysis = analyze_cube(rng.random((9, 1)), rng.random(9))
    text, model = analysis.to_json().replace(name, '"other"'), analysis.model
    assert Analysis.from_json(text, model.definition, model.space) is None


def test_accuracy_is_that_of_the_held_out_predictions(rng):
    x = rng.random((200, 2))
    y = np.column_stack([4 * x[:, 0] + 0.5 * rng.standard_normal(200), rng.standard_normal(200)])
    analysis = analyze_cube(x, y, metrics={"a": {}, "b": {}}, strategy="explore")
    signal, noise = analysis.accuracy.values()
    held = analysis.model.outcomes["a"].calibration
    observed, errors = held.observed, held.observed - held.quantiles[:, 1]
    assert signal.rmse == pytest.approx(np.sqrt(np.mean(errors**2))) == pytest.approx(0.5, abs=0.07)
    assert signal.r2 == pytest.approx(1 - signal.rmse**2 / observed.var()) and noise.r2 < 0.05
    assert (signal.trials, analysis.within_noise, analysis.leaders()) == (len(observed), ["b"], [])


def test_few_results_of_undeclared_noise_never_get_a_plain_answer(rng):
    found = [analyze_cube(rng.random((16, 4)), rng.standard_normal(16)) for _ in range(5)]
    assert all("noise" in each.caveats["value"][0] for each in found)
