import numpy as np

from app.search.models.learned.ensemble import Committee, RandomFunction


def test_members_agree_near_the_data_and_not_far_from_it():
    rng = np.random.default_rng(0)
    x = 0.4 * rng.random((60, 1))
    priors = [RandomFunction.draw(1, 0.25, 1.0, rng) for _ in range(6)]
    opinions = Committee.fit(x, 2 * x[:, 0], 0.5, priors).predict(np.array([[0.2], [0.9]]))
    near, far = opinions.std(axis=0)
    assert abs(opinions[:, 0].mean() - 0.4) < 0.1
    assert far > 5 * near
