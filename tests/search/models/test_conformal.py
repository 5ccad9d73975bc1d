import numpy as np
import pytest

from app.search.models.learned.conformal import QuantileSet, conformal_shifts


def test_each_pair_moves_by_the_miss_of_the_right_rank():
    # Coverages 3/5 and 1/5 of nine rows ask for exactly the 6th and the 2nd smallest miss.
    shifts = conformal_shifts(np.tile([-2.0, -1, 1, 2], (9, 1)), np.arange(1.0, 10))
    assert shifts.tolist() == [-4, -1, 1, 4]


def test_a_pair_stays_where_the_rows_are_too_few_and_the_median_always():
    shifts = conformal_shifts(np.zeros((1, 5)), np.array([3.0]))
    assert shifts.tolist() == [0, -3, 0, 3, 0]


def fitted(rows, conformal, seed=0):
    rng = np.random.default_rng(seed)
    return QuantileSet.fit(rng.random((rows, 5)), rng.standard_normal(rows), 4, conformal, rng)


def test_nothing_is_held_out_of_fewer_than_32_results():
    assert not fitted(31, True).shifts.any()
    assert fitted(32, True).shifts.any()


def test_the_conformal_step_restores_the_coverage_that_overfitting_costs():
    rng = np.random.default_rng(99)
    fresh, outcomes = rng.random((1_000, 5)), rng.standard_normal(1_000)

    def coverage(conformal, seed):
        quantiles = fitted(400, conformal, seed).predict(fresh)
        assert (np.diff(quantiles, axis=1) >= 0).all()
        return np.mean((quantiles[:, 0] <= outcomes) & (outcomes <= quantiles[:, 3]))

    assert np.mean([coverage(True, seed) for seed in range(8)]) == pytest.approx(0.6, abs=0.06)
    assert np.mean([coverage(False, seed) for seed in range(3)]) < 0.56
