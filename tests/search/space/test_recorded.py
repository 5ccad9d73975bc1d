"""Constraints on points that users bring: measured values, and values that are no longer listed."""

import numpy as np
import pytest

from app.domain.errors import Invalid
from app.search.arrays import generator
from app.search.candidates import Catalogue
from app.search.formulas import Formulas
from app.search.space import space_of
from tests.search.space.builders import alike, choice, define, ordinal, real, space, total, whole

pytestmark = pytest.mark.filterwarnings("error")

SHARE, COUNT = real(0, 2000), whole(0, 2000)


def counts(subject, point):
    """Whether it keeps the constraints, on which both ways to ask must agree."""
    (broken,) = subject.broken_constraints([point])
    assert subject.breaks_constraints(subject.encode([point])) == [bool(broken)]
    return not broken


@pytest.mark.parametrize(
    ("part", "rule", "kept", "broken"),
    [
        (SHARE, "{} == 100", [50, 30, 20.0004], [50, 30, 21.1]),
        (SHARE, "{} == 100", [50.1, 30, 20], [50, 30, 18.9]),
        (SHARE, "{} - 1 == 0", [0.33, 0.33, 0.33], [0.33, 0.33, 0.32]),
        (SHARE, "{} == 1", [0.17] * 6, [0.171] * 6),
        (SHARE, "not {} != 1000", [500, 509], [500, 511]),
        (SHARE, "x0 == 2 * x1", [10.05, 5], [10.2, 5]),
        (SHARE, "x0 - x1 == 10", [1010.05, 1000], [1011, 1000]),
        (SHARE, "{} <= 100", [33.34, 66.67], [33.4, 66.7]),
        (SHARE, "{} >= 100", [33.33, 66.66], [33.3, 66.6]),
        (COUNT, "{} == 100", [33, 33, 33], [33, 33, 32]),
        (COUNT, "{} == 1000", [333, 333, 333], [333, 333, 332]),
    ],
)
def test_a_weighing_or_rounding_error_counts_but_is_never_suggested(part, rule, kept, broken):
    subject = space(alike(len(kept), part), rule.format(total(len(kept))))
    kept, broken = (dict(zip(subject.names, each, strict=True)) for each in (kept, broken))
    assert counts(subject, kept) and not counts(subject, broken)
    points = subject.encode([kept, broken])
    assert subject.allows(points).tolist() == subject.can_suggest(points).tolist() == [True, False]
    assert not subject.keeps_constraints(points).any()
    assert subject.keeps_constraints(subject.project(points, generator(0))).all()


@pytest.mark.parametrize(
    ("part", "rule", "values"),
    [
        (COUNT, "x0 + x1 == 1000", [500, 501]),
        (COUNT, "x0 * x1 == 720", [7, 103]),
        (COUNT, "x0 + x1 + x2 == 64", [21, 21, 21]),
        (COUNT, "x0 + x1 + x2 <= 3000", [1000, 1000, 1001]),
        (SHARE, "x0 <= 100", [100.001]),
        (SHARE, "x0 + x1 < 100", [50, 50]),
        (SHARE, "x0 + x1 != 100", [50, 50]),
    ],
)
def test_counts_and_limits_get_no_allowance(part, rule, values):
    subject = space(alike(len(values), part), rule)
    assert not counts(subject, dict(zip(subject.names, values, strict=True)))


def test_measured_contexts_may_miss_their_sum_and_chosen_values_may_not():
    given, rule = {"x0": 60.1, "x1": 40.0}, "x0 + x1 == 100"
    contexts = space(alike(2, SHARE | {"context": True}) | {"y": real()}, rule).fixing(given, ())
    assert contexts.decode(contexts.sample(1, generator(0))[0]).items() > given.items()
    with pytest.raises(Invalid):
        space(alike(2, SHARE), rule).fixing(given, given)


def test_a_listed_points_measured_values_can_be_fixed():
    definition = define(alike(3, SHARE), f"{total(3)} == 100", catalogue=True)
    given = {"x0": 50.0, "x1": 50.0004}
    subject = space_of(definition).fixing(given, given)
    assert subject.can_suggest(subject.encode([given | {"x2": 0}])).all()


@pytest.mark.parametrize(
    ("parameter", "rule", "kept", "broken"),
    [
        (ordinal(16, 64), "x * n <= 100", [8, 32, 50], [51, 128, 10**9]),
        (ordinal(64, 16), "x * n >= 20", [10, 32, 128], [8, 9.5]),
        (ordinal(1e-3, 1e-2), "x >= 1e-5", [1e-5, 1e-4], [9e-6, 0]),
        (ordinal(16, 64), "x in [16, 128]", [128], [8, 32, 129]),
        (choice(3, 9), "x != 3", [None, 5], []),
        (choice("water", "oil"), "x == 'water' or n < 2", [], ["acetone"]),
        (choice("water", "oil"), "x != 'water' or n < 2", ["acetone"], []),
        (ordinal("small", "medium"), "x <= 'medium'", [], ["large"]),
        (ordinal("small", "medium"), "x <= 'small' or n == 2", ["large"], []),
    ],
)
def test_a_value_that_is_no_longer_listed_is_judged_as_it_was_run(parameter, rule, kept, broken):
    subject = space({"x": parameter, "n": whole(1, 2)}, rule)
    assert all(counts(subject, {"x": value, "n": 2}) for value in kept)
    assert not any(counts(subject, {"x": value, "n": 2}) for value in broken)


def test_an_unlisted_number_is_not_taken_for_the_value_that_is_listed_between_its_neighbours():
    subject = space({"x": ordinal(1, 100, 3)}, "x <= 10")
    assert subject.broken_constraints([{"x": 2}, {"x": 100}]) == [[], ["x <= 10"]]
    assert not subject.allows(subject.encode([{"x": 2}])).any()


def test_unlisted_choices_keep_their_number_and_their_name():
    parameters = {"x": choice(1, 2), "one": choice("a", "b"), "other": choice("a", "c")}
    subject = space(parameters, "x <= 4", "one == other")
    points = [{"x": 3, "one": "z", "other": "z"}, {"x": 5, "one": "z", "other": "y"}]
    assert subject.broken_constraints(points) == [[], ["x <= 4", "one == other"]]
    metrics = {"y": {"goal": "minimize"}, "f": {"formula": "x * 0.1 + (one == 'a')"}}
    assert Formulas(define(parameters, metrics=metrics)).complete(points[0], {}) == {"f": 3 * 0.1}


def test_a_catalogue_offers_only_what_could_be_suggested_today():
    parameters = {
        "hot": choice(False, True),
        "x": real(step=0.5),
        "time": whole(1, 9, when={"hot": [True]}),
        "humidity": real(step=0.1, context=True, when={"hot": [False]}),
    }
    offered = [{"hot": True, "x": 0.5, "time": 3}, {"hot": False, "x": 1.0}]
    passed_over = [
        {"hot": True, "x": 0.25, "time": 3},
        {"hot": False, "x": 0.5, "time": 3},
        {"hot": True, "x": 0.5},
        {"hot": True, "x": 1.0, "time": 3, "humidity": 0.33},
        {"hot": False, "x": 0.0, "humidity": 0.4},
    ]
    subject = space(parameters, "x + humidity >= 0.5").fixing({"humidity": 0.33}, ())
    source = Catalogue(subject, set(), generator(0), subject.encode(offered + passed_over))
    found = sorted(map(subject.decode, source.random(10)), key=lambda params: params["x"])
    assert found == [offered[0], offered[1] | {"humidity": 0.33}]
    assert not np.isnan(source.at(subject.encode(passed_over))[:, 1]).any()
