from itertools import islice

import numpy as np
import pytest

from app.search.arrays import generator
from app.search.space import space_of
from app.search.space.encoders import Encoder
from benchmarks.features.constraints import RULES
from tests.search.space.builders import (
    alike,
    choice,
    define,
    listed,
    ordinal,
    real,
    space,
    total,
    whole,
)

pytestmark = pytest.mark.filterwarnings("error")

# Children come first, so that nothing can lean on the order.
NESTED = {
    "nesterov": choice(True, False, when={"momentum": {"min": 0.5}, "layers": [2, 3]}),
    "momentum": real(0, 0.9, step=0.3, when={"optimizer": ["sgd"]}),
    "optimizer": choice("adam", "sgd"),
    "layers": whole(1, 3),
}


def test_exactly_the_active_parameters_are_present():
    definition, rng = define(NESTED), generator(0)
    subject = space_of(definition)
    drawn = subject.sample(300, rng)
    moved = subject.mutate(drawn, np.full(300, 0.5), rng.random(drawn.shape) < 0.5, rng)
    for points in (drawn, moved, subject.project(10 * rng.random((300, 4)), rng)):
        many = [subject.decode(point) for point in points]
        assert {len(params) for params in many} == {2, 3, 4}
        for params in many:
            assert set(params) == {
                n for n, p in definition.parameters.items() if p.is_active(params)
            }


def test_each_point_of_a_conditional_space_is_listed_once():
    subject = space(NESTED)
    keys = subject.keys(subject.encode(listed(subject)))
    assert len(keys) == 3 + 4 * 3 + 2 * 2
    assert set(keys) == set(subject.keys(subject.sample(2000, generator(0))))


def test_the_rules_of_a_convolution_kernel_leave_4362_points():
    parameters = {
        "block_size_x": ordinal(*range(16, 257, 16)),
        "block_size_y": ordinal(1, 2, 4, 8, 16),
        **dict.fromkeys(["tile_size_x", "tile_size_y"], whole(1, 4)),
        **dict.fromkeys(["read_only", "use_padding", "use_shmem"], ordinal(0, 1)),
    }
    points = [tuple(params.values()) for params in listed(space(parameters, *RULES))]
    assert len(points) == len(set(points)) == 4362


def test_the_few_points_of_a_huge_grid_are_listed():
    assert len(listed(space(alike(3, whole(0, 10**12)), f"{total(3)} == 10"))) == 66


def test_listing_is_lazy():
    subject = space(alike(40, whole(0, 10**6)))
    points = np.vstack(list(islice(subject.enumerate(), 3)))
    assert len(set(subject.keys(points))) == len(points)


def test_features_tell_an_inactive_parameter_from_any_value_of_it():
    subject = space({"on": choice(0, 1), "x": real(when={"on": [1]})})
    points = subject.encode([{"on": 0}, {"on": 1, "x": 0.5}])
    features = (encoder := Encoder.covering(subject, points))(points)
    assert np.abs(np.diff(features[:, encoder.parameters == 1], axis=0)).max() > 0.5


def test_history_from_an_older_definition_is_modelled_and_breeds_valid_points():
    subject = space(
        {
            "solvent": choice("water", "ethanol"),
            "size": ordinal("small", "large"),
            "batch": ordinal(16, 32),
            "rate": real(1e-3, 1, log=True),
            "dose": real(step=0.25),
        }
    )
    old = {"solvent": "benzene", "size": "tiny", "batch": 24, "rate": 0, "dose": 0.3}
    points = subject.encode([old, {"batch": 128, "rate": 1e300, "dose": -5}])
    assert np.abs(Encoder.covering(subject, points)(points)).max() <= 4
    for point in subject.mutate(points, np.zeros(2), np.zeros((2, 5), bool), generator(0)):
        params = subject.decode(point)
        assert 0 <= point.min() <= point.max() <= 1
        assert params["rate"] in (1e-3, 1) and params["dose"] in (0, 0.25)
        assert (subject.encode([params]) == point).all()


def test_a_small_step_on_a_grid_moves_one_place():
    subject = space({"n": whole(1, 1000, log=True)})
    points = np.repeat([[1.0], [2.0], [1000.0]], 20, axis=0)
    moved = subject.mutate(points, np.full(60, 1e-6), np.ones((60, 1), bool), generator(0))
    assert (np.abs(moved - points) == 1).all()


def test_thousands_of_choices_make_few_features_that_still_lie_apart():
    subject = space({"molecule": choice(*range(5000))})
    points = np.arange(5000.0)[:, None]
    features = Encoder.covering(subject, points)(points)
    assert features.shape[1] <= 64
    assert np.linalg.norm(features[1:] - features[0], axis=1).min() > 0.6


@pytest.mark.parametrize(("low", "step"), [(0.1, 0.1), (1e-30, 1e-30), (-7, 3), (1e12, 2.5e11)])
def test_a_grids_points_are_the_values_that_its_parameter_reads(low, step):
    subject = space({"x": real(low, low + 20.5 * step, step=step), "y": real(step=0.25)})
    values = {params["x"] for params in listed(subject)}
    assert len(values) == 21
    assert all(subject.parameters["x"].read(x) == (x, None) for x in values)
