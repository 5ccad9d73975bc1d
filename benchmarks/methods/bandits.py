"""Do failures grow as ln t, and is PIUCB level with MaxSearch? All seeds are played at once."""

import time
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from app.domain.definition import StrategySpec
from app.search.arrays import Floats, generator
from app.search.bandits.arms import Arms
from app.search.bandits.bounds import ArmStatistics
from app.search.strategies.bandit import BanditStrategy, Bound, highest
from app.search.strategies.registry import strategy_of
from benchmarks.formatting import markdown, mean_and_error
from benchmarks.methods.report import BLUE, GREEN, ORANGE, Finding, panels

PROBLEMS = {
    "easy": ([1, 0, -1], [1, 2, 3], 2),
    "difficult": ([-0.2, 0, -0.8], [1.1, 1, 1.2], 0),
    "unfavorable": ([1, 0, -1], [1, 1, 1], 0),
}
"""Gaussian arms' means, their standard deviations, and the arm to hunt records on."""
_COLOURS = {"ucb": GREEN, "maxsearch": BLUE, "piucb": ORANGE}


@dataclass(frozen=True)
class Play:
    """Indexed by problem, then seed."""

    share: Floats
    """Of the last tenth of the pulls, those on the arm to hunt records on."""
    failures: Floats
    """By each round: pulls of an arm that the policy's own oracle, told the truth, passed over."""
    record: Floats


def policy_of(name: str, bound: str) -> BanditStrategy:
    strategy = strategy_of(StrategySpec.model_validate({"name": name, "bound": bound}))
    assert isinstance(strategy, BanditStrategy)
    return strategy


def play(policy: BanditStrategy, seeds: int, rounds: int) -> Play:
    """Every policy meets the same rewards: an arm's nth pull gives the same value for all."""
    means, deviations, target = (
        np.repeat(np.array(column), seeds, axis=0)
        for column in zip(*PROBLEMS.values(), strict=True)
    )
    rng, games = generator(0), np.arange(len(means))
    noise = rng.standard_normal((*means.shape, rounds), dtype=np.float32)
    pulls, mean, squares, idle = np.zeros((4, *means.shape))
    best = np.full(means.shape, -np.inf)
    arms = Arms(pulls, mean, squares, best, idle, idle)
    failed, on_target = np.zeros((2, rounds, len(games)), dtype=bool)
    for t in range(rounds):
        statistics = ArmStatistics.of(arms)
        chosen = highest(policy.ranking(statistics), statistics.tries, rng)
        truth = policy.estimate(replace(statistics, mean=means, deviation=deviations))
        failed[t], on_target[t] = chosen != truth.argmax(axis=1), chosen == target
        at = games, chosen
        reward = means[at] + deviations[at] * noise[games, chosen, pulls[at].astype(int)]
        step = reward - mean[at]
        pulls[at] += 1
        mean[at] += step / pulls[at]
        squares[at] += step * (reward - mean[at])
        best[at] = np.maximum(best[at], reward)
    shape = len(PROBLEMS), seeds
    return Play(
        on_target[-(rounds // 10) :].mean(axis=0).reshape(shape),
        failed.cumsum(axis=0, dtype=float).T.reshape(*shape, rounds),
        best.max(axis=1).reshape(shape),
    )


def cost_ratio() -> float:
    """The CPU time of one choice after a million pulls, over that after ten."""
    policy, rng, seconds = policy_of("maxsearch", "gaussian"), generator(0), np.zeros(2)
    for _ in range(1_000):
        for i, total in enumerate((10, 1_000_000)):
            pulls, idle = total * np.array([0.4, 0.3, 0.3]), np.zeros(3)
            arms = Arms(pulls, np.arange(3.0), pulls, np.full(3, 5.0), idle, idle)
            started = time.process_time()
            policy.choose(arms, 1, rng)
            seconds[i] += time.process_time() - started
    return float(seconds[1] / seconds[0])


def run(seeds: int = 100, rounds: int = 10_000) -> Finding:
    figure, axes = panels(1, len(PROBLEMS))
    marks = [rounds // 100, rounds // 10, rounds]
    rows: list[list[list[str]]] = [[] for _ in PROBLEMS]
    for name, colour in _COLOURS.items():
        for bound, style in zip(get_args(Bound), ("-", "--"), strict=True):
            played = play(policy_of(name, bound), seeds, rounds)
            for i, problem in enumerate(PROBLEMS):
                failures = played.failures[i]
                log_rounds, label = np.log(np.arange(1, rounds + 1)), f"{name}, {bound}"
                axes[i].plot(log_rounds, failures.mean(axis=0), style, color=colour, label=label)
                axes[i].set(title=problem, xlabel="ln t", ylabel="failures")
                early = (f"{failures[:, mark - 1].mean():.0f}" for mark in marks[:-1])
                rows[i].append(
                    [
                        problem,
                        label,
                        mean_and_error(played.share[i]),
                        *early,
                        mean_and_error(failures[:, -1], 0),
                        mean_and_error(played.record[i]),
                    ]
                )
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    header = ["Problem", "Policy", "Share", *(f"Failures by {t:,}" for t in marks), "Record"]
    note = f"Choosing an arm after a million pulls costs {cost_ratio():.2f} × that after ten."
    return Finding(f"{markdown(header, [row for each in rows for row in each])}\n\n{note}", figure)
