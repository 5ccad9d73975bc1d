"""Effects against statsmodels, and against two worked examples.

Those are from the NIST/SEMATECH e-Handbook of Statistical Methods, as pyDOE's manual reprints it.
"""

from dataclasses import astuple
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from app.search.arrays import generator
from app.search.designs.effects import Effects
from app.search.designs.terms import names_of
from tests.search.space.builders import alike, ordinal, real, space, total, whole

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CODED = real(-1, 1)


def effects(subject, model, points, values, sems=None, blocks=None):
    points = [dict(zip(subject.names, each, strict=False)) for each in points]
    sems = np.full(len(values), np.nan) if sems is None else np.array(sems, dtype=float)
    values, blocks = np.array(values, dtype=float), blocks or [None] * len(values)
    return Effects(subject, model, points, values, sems, blocks)


def by_term(found):
    return {":".join(each.term): each for each in found.terms}


def corners(count):
    """In standard order: the first factor changes fastest."""
    return np.array(list(product((-1, 1), repeat=count)))[:, ::-1].tolist()


def assert_equal(found, fit, names, factor=2):
    assert len(found.terms) == len(names)
    for effect, name in zip(found.terms, names, strict=True):
        assert effect.effect == pytest.approx(factor * fit.params[name])
        assert effect.interval == pytest.approx(factor * fit.conf_int().loc[name].to_numpy())
        assert effect.p_value == pytest.approx(fit.pvalues[name])
    assert (found.fit.r2, found.fit.df) == pytest.approx((fit.rsquared, fit.df_resid))


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("is_blocked", [False, True])
def test_a_quadratic_in_every_kind_of_number_equals_statsmodels(is_weighted, is_blocked):
    rng = generator(0)
    raw = rng.uniform(1e-3, 10, 40), rng.choice([10, 20, 60], 40), rng.random(40) < 0.5
    coded = {"a": np.log10(raw[0]) / 2 + 0.5, "b": (raw[1] - 35) / 25, "c": 2.0 * raw[2] - 1}
    data = pd.DataFrame(coded | {"day": rng.choice(list("uvw"), 40)})
    sems = rng.uniform(0.1, 1, 40) if is_weighted else np.ones(40)
    data["y"] = data.a + data.b**2 + (data.day == "u") + sems * rng.normal(size=40)
    names = ["a", "b", "c", "a:b", "a:c", "b:c", "I(a ** 2)", "I(b ** 2)"]
    formula = "y ~ " + " + ".join(names + ["C(day, Sum)"] * is_blocked)
    fit = smf.wls(formula, data, weights=sems**-2 / np.mean(sems**-2)).fit()
    subject = space({"a": real(1e-3, 10, log=True), "b": ordinal(60, 20, 10), "c": [True, False]})
    points, blocks = zip(*(x.tolist() for x in raw), strict=True), list(data.day) * is_blocked
    found = effects(subject, "quadratic", points, data.y, sems if is_weighted else None, blocks)
    assert_equal(found, fit, names)
    assert found.intercept == pytest.approx(fit.params["Intercept"])
    assert found.residual_sd == pytest.approx(fit.scale**0.5)


def test_labels_get_statsmodels_f_tests_whether_listed_retired_or_untried():
    rng = generator(1)
    data = pd.DataFrame({"k": rng.choice(["p", "q", "old"], 30), "x": rng.uniform(-1, 1, 30)})
    data["y"] = 2.0 * (data.k == "q") + data.x + rng.normal(size=30)
    fit = smf.ols("y ~ C(k, Sum) * x", data).fit()
    subject = space({"k": ["p", "q", "new"], "x": CODED})
    found = by_term(effects(subject, "interactions", data[["k", "x"]].to_numpy(), data.y))
    tests = fit.wald_test_terms(scalar=True).table.pvalue
    assert found["k"].p_value == pytest.approx(tests["C(k, Sum)"])
    assert found["k:x"].p_value == pytest.approx(tests["C(k, Sum):x"])
    levels = {each.values[0]: each.effect for each in found["k"].levels}
    assert list(levels) == ["p", "q", "old"]
    assert levels["p"] == pytest.approx(fit.params["C(k, Sum)[S.p]"])
    assert found["k"].effect == pytest.approx(max(levels.values()) - min(levels.values()))


def test_a_mixture_beside_a_process_factor_in_blocks_equals_statsmodels():
    rng = generator(2)
    data = pd.DataFrame(rng.dirichlet(np.ones(3), 24), columns=list("abc"))
    data["z"], data["day"] = rng.uniform(-1, 1, 24), np.tile([-1, 1, 1], 8)
    data["y"] = 3 * data.a + data.z + data.day + rng.normal(size=24)
    subject = space(dict.fromkeys("abc", real(0, 100)) | {"z": CODED}, "c == 100 - a - b")
    points = data[list("abcz")].to_numpy() * [100, 100, 100, 1]
    found = effects(subject, "linear", points, data.y, blocks=list(map(str, data.day)))
    data["z"] /= 2
    assert_equal(found, smf.ols("y ~ 0 + a + b + c + z + day", data).fit(), "abcz", factor=1)
    crossed = effects(subject, "interactions", points, 3 * data.a + 2 * data.z * (1 + 3 * data.a))
    found = {name: each.effect for name, each in by_term(crossed).items() if each.significant}
    expected = {"a": 3, "b": 0, "c": 0, "z": 4, "a:z": 6}
    assert found == pytest.approx(expected, rel=0.02, abs=1e-9)


def test_the_handbooks_full_factorial_on_the_strength_of_ceramics():
    """Section 5.4.7.1. The experiment was Said Jahanmir's, at NIST."""
    strengths = [
        *(680.45, 722.48, 702.14, 666.93, 703.67, 642.14, 692.98, 669.26),
        *(491.58, 475.52, 478.76, 568.23, 444.72, 410.37, 428.51, 491.47),
        *(607.34, 620.80, 610.55, 638.04, 585.19, 586.17, 601.67, 608.31),
        *(442.90, 434.41, 417.66, 510.84, 392.11, 343.22, 385.52, 446.73),
    ]
    squares = [894.33, 3497.20, 12663.96, 315132.65, 33653.91, 4872.57, 1838.76, 1637.21]
    squares += [465.05, 307.46, 1972.71, 199.15, 3158.34, 29.36, 1328.83]
    found = effects(space(alike(5, CODED)), "interactions", corners(5), strengths)
    assert [8 * each.effect**2 for each in found.terms] == pytest.approx(squares, abs=0.006)
    assert found.intercept == pytest.approx(546.8959, abs=1e-4)


def test_the_handbooks_simplex_lattice_on_the_elongation_of_yarn():
    """Its page on simplex-lattice designs, after Cornell (1990)."""
    runs = {
        (0, 0, 1): (16.8, 16.0),
        (0, 0.5, 0.5): (10.0, 9.7, 11.8),
        (0, 1, 0): (8.8, 10.0),
        (0.5, 0, 0.5): (17.7, 16.4, 16.6),
        (0.5, 0.5, 0): (15.0, 14.8, 16.1),
        (1, 0, 0): (11.0, 12.4),
    }
    points, values = zip(*((x, y) for x, each in runs.items() for y in each), strict=True)
    found = effects(space(alike(3, real()), f"{total(3)} == 1"), "quadratic", points, values)
    errors = [np.ptp(each.interval) / 2 / stats.t.ppf(0.975, 9) for each in found.terms]
    assert [each.effect for each in found.terms] == pytest.approx([11.7, 9.4, 16.4, 19, 11.4, -9.6])
    assert errors == pytest.approx([0.603692] * 3 + [2.608249] * 3, abs=1e-6)
    assert [each.p_value for each in found.terms[4:]] == pytest.approx([0.0018, 0.0051], abs=5e-5)
    assert (found.fit.r2, found.residual_sd) == pytest.approx((0.951356, 0.85375), abs=1e-5)


def test_a_saturated_fraction_gets_lenths_intervals_and_no_number_for_aliases():
    points = [(a, b, c, a * b * c) for a, b, c in corners(3)]
    contrasts = np.array([[a, b, c, d, a * b, a * c, a * d] for a, b, c, d in points])
    values = contrasts @ [19, 1.5, 14, -0.5, 1, -2, 0.4] / 2
    subject = space(alike(4, CODED))
    found = effects(subject, "interactions", points, values)
    assert list(by_term(found)) == ["x0", "x1", "x2", "x3"]
    groups = [["".join(names_of(term)) for term in group] for group in found.aliases]
    assert groups == [["x0x1", "x2x3"], ["x0x2", "x1x3"], ["x0x3", "x1x2"]]
    error = 1.5 * np.median([1.5, 0.5, 1, 2, 0.4])
    margin = error * stats.t.ppf(0.975, 7 / 3)
    assert found.terms[0].interval == pytest.approx((19 - margin, 19 + margin))
    assert found.terms[0].p_value == pytest.approx(2 * stats.t.sf(19 / error, 7 / 3))
    known = effects(subject, "interactions", points, values, sems=[2] * 8)
    assert np.ptp(known.terms[0].interval) == pytest.approx(2 * 1.959964 * 2**0.5)


def test_main_effects_that_are_aliased_or_never_varied_get_no_number():
    points = [(a, b, a * b, 1) for a, b in corners(2)]
    subject, values = space(alike(4, CODED)), [1, 2, 4, 9]
    assert effects(subject, "interactions", points, values).terms == []
    linear = effects(subject, "linear", points, values)
    assert list(by_term(linear)) == ["x0", "x1", "x2"] and linear.intercept == pytest.approx(4)
    held = effects(space(alike(3, CODED)), "interactions", [(*x, 1) for x in corners(2)], values)
    assert list(by_term(held)) == ["x0", "x1", "x0:x1"] and len(held.aliases) == 3
    assert effects(subject, "linear", points[:2], values[:2]).terms == []


def test_repeated_points_test_the_fit_and_centre_points_the_curvature():
    points, values = corners(2) + [(0, 0)] * 3, [1, 3.2, 2, 4, 7, 7.5, 8]
    found = effects(space(alike(2, CODED)), "interactions", points, values)
    ratio = 4 * 3 / 7 * (7.5 - 2.55) ** 2 / 0.25
    assert astuple(found.lack_of_fit) == pytest.approx((stats.f.sf(ratio, 1, 2), 0.5))
    assert found.curvature.effect == pytest.approx(7.5 - 2.55)
    assert found.curvature.p_value == pytest.approx(found.lack_of_fit.p_value)


def test_a_conditional_factor_has_its_effect_where_it_is_active():
    subject = space({"on": {"type": "bool"}, "n": whole(0, 4, when={"on": [True]})})
    points, values = [(False,), (True, 0), (True, 4), (True, 2)], [1, 2, 10, 6]
    found = by_term(effects(subject, "quadratic", points, values))
    assert {x: each.effect for x, each in found.items()} == pytest.approx(
        {"on": 5, "n": 8, "n:n": 0}
    )


def test_exact_and_missing_errors_and_a_thousand_blocks_give_finite_answers():
    rng = generator(3)
    points, blocks = rng.uniform(-1, 1, (3_000, 2)), [str(i // 3) for i in range(3_000)]
    values = points[:, 0] + np.repeat(rng.normal(0, 50, 1_000), 3) + rng.normal(0, 0.1, 3_000)
    sems = rng.choice([0, 0.1, np.nan], 3_000)
    found = effects(space(alike(2, CODED)), "linear", points, values, sems, blocks)
    assert [each.effect for each in found.terms] == pytest.approx([2, 0], abs=0.02)
    assert found.fit.df == 3_000 - 1_002
