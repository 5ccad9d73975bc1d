"""The benchmarks of the model: held-out scores, the learned prior, and the likelihoods' gains."""

import numpy as np
import pytest

from benchmarks import model
from benchmarks.features import likelihoods
from benchmarks.features.bench import Bench


def test_learning_moves_only_the_median_that_lowers_the_loss():
    moves = np.random.default_rng(0).integers(-1, 2, (50, 12, len(model.START))) * 1.0
    losses = (moves[..., :1] - 0.5) ** 2
    probes = np.concatenate([moves, moves**2, losses], axis=2)
    learned = model.learn(probes - probes.mean(axis=1, keepdims=True))
    assert learned == model.prior_at(np.eye(len(model.START))[0] / 2)
    assert learned.continuous[0] > model.START["continuous"]


@pytest.mark.slow
def test_the_command_prints_a_prior_and_its_validation(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(model, "SIZES", (12,))
    tasks = ["own/masked-1", "own/masked-2"]
    model.main(["--tasks", *tasks, "--seeds", "1", "--learn", "--cache", str(tmp_path)])
    printed = capsys.readouterr().out
    assert "choice = LogNormal(" in printed and "| learned without the task |" in printed
    assert "2 fits of 2 tasks" in printed and "nan" not in printed


@pytest.mark.slow
def test_each_likelihood_gets_a_gain_and_a_cost(tmp_path, monkeypatch):
    for name, value in {"BATCHES": 2, "_REFITS": 1, "_SIZES": [12]}.items():
        monkeypatch.setattr(likelihoods, name, value)
    text = likelihoods.report(Bench(tmp_path, tmp_path, 1, 0))
    assert all(f"| {name} |" in text for name in [*likelihoods.CONDITIONS, 12])
    assert "| block | 100% | no block |" in text and "nan" not in text
