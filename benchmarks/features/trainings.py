"""Tasks that give a learning curve: recorded ones, two models that really train, and a formula."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import lightgbm
import numpy as np
from scipy.special import log_softmax

from app.domain.base import Params
from app.search.arrays import Floats, Ints, generator
from benchmarks.suite.tables import Table

_ROUNDS, _EPOCHS, _BATCH = 200, 40, 100


@dataclass(frozen=True)
class Training:
    parameters: dict[str, dict[str, Any]]
    losses: Callable[[Params], Iterator[float]]
    """One a step, computed as they are asked for."""
    result: Callable[[Sequence[float]], float]
    worst: float
    """What a study counts as having until a trial completes."""
    longest: int
    budget: int
    """In steps."""


def recorded(table: Table, budget: int) -> Training:
    """The loss is the regret, and a run's result is that of its best checkpoint."""
    assert table.curves is not None
    regrets = np.nanmax(table.curves) - table.curves

    def losses(params: Params) -> Iterator[float]:
        curve = regrets[table.index(params)]
        return iter(curve[~np.isnan(curve)].tolist())

    worst = float(np.nanmin(regrets, axis=-1).max())
    return Training(table.parameters, losses, min, worst, regrets.shape[-1], budget)


def boosting() -> Training:
    """LightGBM tells the digits under 5 from the rest. The result is the last round's log loss."""
    (x, digits), (held_x, held_digits) = _digits()
    fixed = {"objective": "binary", "max_bin": 31, "feature_pre_filter": False, "verbose": -1}
    fixed |= {"num_threads": 1, "force_col_wise": True}
    train = lightgbm.Dataset(x, digits < 5, params=fixed)
    held_out = lightgbm.Dataset(held_x, held_digits < 5, params=fixed, reference=train)

    def losses(params: Params) -> Iterator[float]:
        booster = lightgbm.Booster(fixed | params, train).add_valid(held_out, "held out")
        for _ in range(_ROUNDS):
            booster.update()
            yield float(booster.eval_valid()[0][2])

    parameters = {
        "learning_rate": _log("float", 0.002, 0.5),
        "num_leaves": _log("int", 4, 48),
        "min_data_in_leaf": _log("int", 2, 100),
        "lambda_l2": _log("float", 0.001, 30),
        "feature_fraction": {"type": "float", "low": 0.2, "high": 1},
    }
    return Training(parameters, losses, _last, np.log(2), _ROUNDS, 40 * _ROUNDS)


def network() -> Training:
    """One hidden layer names the digits, by SGD whose rate falls to 0 along a cosine."""
    (x, digits), (held_x, held_digits) = _digits()

    def losses(params: Any) -> Iterator[float]:
        rng, width = generator(0), params["width"]
        weights = [rng.normal(0, rows**-0.5, (rows, n)) for rows, n in [(16, width), (width, 10)]]
        speeds = [np.zeros_like(each) for each in weights]
        for epoch in range(_EPOCHS):
            rate = params["rate"] * np.cos(np.pi / 2 * epoch / _EPOCHS) ** 2
            for rows in rng.permutation(len(x)).reshape(-1, _BATCH):
                gradients = _gradients(weights, x[rows], digits[rows])
                for weight, speed, gradient in zip(weights, speeds, gradients, strict=True):
                    speed *= params["momentum"]
                    speed -= rate * np.clip(gradient + params["decay"] * weight, -1, 1)
                    weight += speed
            logs = log_softmax(np.maximum(held_x @ weights[0], 0) @ weights[1], axis=1)
            yield float(-logs[np.arange(len(logs)), held_digits].mean())

    parameters = {
        "rate": _log("float", 0.002, 2),
        "decay": _log("float", 1e-5, 0.1),
        "width": _log("int", 8, 96),
        "momentum": {"type": "float", "low": 0, "high": 0.95},
    }
    return Training(parameters, losses, _last, np.log(10), _EPOCHS, 40 * _EPOCHS)


def late_bloomers() -> Training:
    """A made-up loss. A high rate trails until it is cut, halfway and at three quarters of the run,
    and then ends best. Three other parameters shift the whole curve."""

    def losses(params: Any) -> Iterator[float]:
        rate, *others = params.values()
        epochs, rng = np.arange(1, _EPOCHS + 1), generator(int(rate * 2**53))
        shift = 0.2 * np.sum((np.array(others) - [0.2, 0.5, 0.7]) ** 2)
        cuts = 0.3 * (epochs > _EPOCHS / 2) + 0.03 * (epochs > 3 * _EPOCHS / 4)
        curve = 0.4 + shift + 0.4 * np.exp(-epochs / 3) + rate * (0.1 + 0.15 * rate - cuts)
        return iter((curve + rng.normal(0, 0.002, _EPOCHS)).tolist())

    parameters = {name: {"type": "float", "low": 0, "high": 1} for name in ("rate", *"abc")}
    return Training(parameters, losses, _last, 1.0, _EPOCHS, 20 * _EPOCHS)


def _gradients(weights: list[Floats], x: Floats, digits: Ints) -> tuple[Floats, Floats]:
    hidden = np.maximum(x @ weights[0], 0)
    errors = (np.exp(log_softmax(hidden @ weights[1], axis=1)) - np.eye(10)[digits]) / len(x)
    return x.T @ (errors @ weights[1].T * (hidden > 0)), hidden.T @ errors


@cache
def _digits() -> list[tuple[Floats, Ints]]:
    """scikit-learn's handwritten digits at 4 by 4 pixels, with a tenth of the labels redrawn so
    that a model can overfit: 1,000 to train on, and the rest."""
    from sklearn.datasets import load_digits

    data, rng = load_digits(), generator(0)
    x = data.images.reshape(-1, 4, 2, 4, 2).mean(axis=(2, 4)).reshape(-1, 16)
    digits = np.where(rng.random(len(x)) < 0.1, rng.integers(10, size=len(x)), data.target)
    x = (x - x.mean(axis=0)) / x.std()
    return [(x[rows], digits[rows]) for rows in np.split(rng.permutation(len(x)), [1_000])]


def _log(kind: str, low: float, high: float) -> dict[str, Any]:
    return {"type": kind, "low": low, "high": high, "log": True}


def _last(losses: Sequence[float]) -> float:
    return losses[-1]
