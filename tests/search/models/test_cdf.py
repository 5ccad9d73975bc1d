import numpy as np
import pytest

from app.search.models.learned.cdf import Exceedance


def test_the_chance_falls_with_the_threshold_and_the_quantile_inverts_it():
    rng = np.random.default_rng(0)
    x = rng.random((300, 1))
    model = Exceedance.fit(x, x[:, 0] + rng.standard_normal(300), rng)
    chances = np.array([model.probability(x, threshold) for threshold in np.linspace(-3, 4, 30)])
    assert (np.diff(chances, axis=0) <= 1e-12).all()
    for point, quantile in zip(x[:5], model.quantile(x[:5], 0.7), strict=True):
        assert model.probability(point[None], quantile)[0] == pytest.approx(0.3)
