from dataclasses import replace

import numpy as np
import pytest

from benchmarks.features import stopping, trainings
from benchmarks.features.tuners import OURS


def test_only_completed_trials_count_and_every_step_is_paid_for():
    curves = iter([[0.5] * 10, [0.9] * 9 + [0.0], [0.4] * 10, [0.3] * 10])
    training = replace(trainings.network(), losses=lambda _: iter(next(curves)), worst=1, budget=23)
    assert stopping.run(training, f"{OURS}+auto", 0) == [1] * 9 + [0.5] * 12 + [0.4] * 2


def test_the_share_of_steps():
    plain, quick = np.array([[4, 3, 2, 1]]), np.array([[4, 2, 2, 2]])
    assert [stopping.share_of_steps(quick, plain, budget) for budget in (3, 4)] == ["67%", "never"]


@pytest.mark.parametrize(
    ("make", "params"),
    [
        (trainings.boosting, {"num_leaves": 8}),
        (trainings.network, {"rate": 0.1, "decay": 0.001, "width": 16, "momentum": 0.5}),
    ],
)
def test_the_models_learn(make, params):
    training = make()
    losses = list(training.losses(params))
    assert len(losses) == training.longest and losses[-1] < 0.6 * training.worst
