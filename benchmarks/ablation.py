"""Switch off each heuristic of `AutoConfig` in turn, and print the paired change in score."""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
from scipy.linalg import hadamard
from threadpoolctl import threadpool_limits

from app.search.arrays import Bools, Floats
from app.search.config import AutoConfig
from benchmarks.cache import DEFAULT_CACHE
from benchmarks.features import (
    context,
    cost,
    explore,
    failures,
    fidelity,
    goals,
    intervals,
    noise,
    stopping,
    trainings,
    transfer,
    waste,
)
from benchmarks.features.bench import Bench
from benchmarks.features.regret import Comparison, optimizer_of, regrets_of
from benchmarks.features.tuners import OURS
from benchmarks.formatting import markdown
from benchmarks.suite import runs
from benchmarks.suite.__main__ import positive
from benchmarks.suite.functions import own_function
from benchmarks.suite.peers import BASELINE, BASELINE_SEEDS
from benchmarks.suite.scores import Yardstick, geometric_mean
from benchmarks.suite.tasks import SETS, family_of

Condition = Callable[[Bench], list[Floats]]
"""Gives, for each task, the logarithm of each seed's score. Lower is better."""

TUNING = "tuning"
FAMILIES = sorted(set(map(family_of, SETS[TUNING].split())))
"""The tuning set's. A switch that is measured on that set is measured on each of them too."""
TRIALS = 60
SWITCHES = [each.name for each in fields(AutoConfig) if each.default is True]


def _suite(name: str, batch: int, bench: Bench, family: str | None = None) -> list[Floats]:
    method = "+".join(filter(None, [OURS, bench.variant]))
    tasks = [task for task in SETS[name].split() if family in (None, family_of(task))]
    suite = runs.Bench(TRIALS, batch, bench.cache.parent, bench.tables, batched=batch > 1)
    results = replace(suite, scores_only=True).run_all(
        {method: bench.seeds, BASELINE: BASELINE_SEEDS}, tasks
    )
    ours, random = (runs.regrets_of(results[each]) for each in (method, BASELINE))
    return Yardstick(random).log_scores(ours, tasks)


def _feature(comparison: Callable[..., Comparison], *arguments: str) -> Condition:
    return lambda bench: comparison(replace(bench, ours_alone=True), *arguments).logs(OURS)


def _waste(*tasks: str) -> Condition:
    return lambda bench: [np.log(waste.runs_of(bench, task)[:, -1]) for task in tasks]


def _stopping(rule: str, bench: Bench) -> list[Floats]:
    run = partial(stopping.run, trainings.late_bloomers(), f"{OURS}+{rule}")
    bests = bench.repeat(f"stopping/late_bloomers/{rule}", OURS, run)
    return [np.log(bests - 0.3).mean(axis=1)]  # the optimum is about 0.31


def _failures(column: int, floor: float, bench: Bench) -> list[Floats]:
    found = (failures.runs_of(bench, task, OURS) for task in failures.tasks(bench))
    return [np.log(each[:, column] + floor) for each in found]


def _cpu_time(bench: Bench) -> list[Floats]:
    def seconds(seed: int) -> list[float]:
        objective, started = own_function("rough", seed), time.process_time()
        regrets_of(optimizer_of(OURS, objective, seed), objective, 100)
        return [time.process_time() - started]

    return [np.log(bench.repeat("cpu", OURS, seconds)[:, 0])]


# Zero has no logarithm, so a regret or a count of failures gets a small floor.
CONDITIONS: dict[str, Condition] = {
    **{name: partial(_suite, name, 1) for name in (TUNING, "masked", "wide")},
    **{family: partial(_suite, TUNING, 1, family=family) for family in FAMILIES},
    "batches": partial(_suite, "long", 8),
    "cost": _feature(cost.comparison),
    **{f"{x} contexts": _feature(context.comparison, x) for x in context.DECADES},
    **{f"{x} fidelity": _feature(fidelity.comparison, x) for x in fidelity.BUDGET_SHARES},
    **{f"{x} sources": _feature(transfer.comparison, x) for x in ("related", "unrelated")},
    "shifted sources": transfer.log_regrets_with_shifted_sources,
    "goals": partial(goals.log_missed, condition="batches"),
    "explore": partial(explore.log_errors, condition="singly"),
    "intervals": partial(intervals.log_losses, measure=intervals.search),
    "extrapolation": partial(intervals.log_losses, measure=intervals.extrapolation),
    "coverage": partial(intervals.log_losses, measure=intervals.coverage),
    "plateau": lambda bench: [np.log(bench.repeat("plateau", OURS, intervals.plateau)[:, 0])],
    "suggested coverage": partial(intervals.log_losses, measure=intervals.suggested_coverage),
    **{f"{rule} stopping": partial(_stopping, rule) for rule in ("auto", "asha")},
    **{
        task: _waste(task) for task in ("plates", "twins", "confounded", "overpaid", "typo", "flag")
    },
    "wells": _waste("well-1d", "well-2d"),
    "failures": partial(_failures, 0, 1),
    "regret with failures": partial(_failures, 1, 0.01),
    "cpu": _cpu_time,
    "noise": lambda bench: [
        np.log(noise.runs_of(bench, task, OURS)[:, 1] + 0.1 * task.noise)
        for task in noise.tasks(bench)
    ],
}

PURPOSES: dict[str, tuple[str, ...]] = {
    "stall_exploration": (TUNING, "wells"),
    "untried_pairs": (TUNING, "masked"),
    "tree_shortlist": (TUNING, "masked"),
    "refinement": (TUNING, "wide", "goals"),
    "warp_selection": (TUNING, "goals", "explore", "intervals"),
    "balanced_design": (TUNING, "confounded"),
    "milestones": (TUNING, "cpu"),
    "batch_spacing": ("batches", "twins"),
    "new_shared_values": ("plates",),
    "noise_discount": ("noise",),
    "constraint_margin": ("flag",),
    "context_scales": ("measured contexts", "rescaled contexts"),
    "stopped_imputation": ("auto stopping", "asha stopping"),
    "local_errors": ("explore",),
    "outlier": ("typo",),
    "failure": ("failures", "regret with failures"),
    "fidelity": ("biased fidelity", "useless fidelity"),
    "source": ("related sources", "unrelated sources", "shifted sources"),
    "short_cost_design": ("cost",),
    "cheap_shortlist": ("cost", "overpaid"),
    "correction_trees": ("intervals",),
    "adaptive_intervals": ("intervals", "suggested coverage"),
    "distance_widening": ("extrapolation", "coverage"),
    "extrapolation_limit": ("plateau", "extrapolation"),
}
"""The conditions for the switches whose names start so. Any other is measured on the tuning set,
which one that needs a feature cannot change."""


def conditions_of(switch: str) -> tuple[str, ...]:
    found = next((each for start, each in PURPOSES.items() if switch.startswith(start)), (TUNING,))
    return (*found, *FAMILIES) if TUNING in found else found


def _design(count: int, together: bool) -> Bools:
    """Return which switches are off in each configuration. In the first, none is."""
    if together:
        return np.asarray(hadamard(2 ** count.bit_length())[:, 1 : count + 1] < 0)
    return np.eye(count + 1, count, -1, dtype=bool)


def _log_scores(bench: Bench, condition: str, variant: str) -> list[Floats]:
    with threadpool_limits(1):
        return CONDITIONS[condition](replace(bench, variant=variant))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ablation", description=__doc__)
    add = parser.add_argument
    add("--tables", type=Path, required=True, help="the folder of lookup tables")
    add("--only", nargs="+", choices=SWITCHES, default=SWITCHES, metavar="SWITCH")
    add("--conditions", nargs="+", choices=CONDITIONS, default=CONDITIONS, metavar="CONDITION")
    add(
        "--together",
        action="store_true",
        help="switch off half of a condition's heuristics at once, in an orthogonal design. That"
        " is more precise for the same runs, but averages each change over the others' states",
    )
    add("--seeds", type=positive, default=20, help="default: 20")
    add("--jobs", type=positive, default=1, help="processes (default: 1)")
    add("--cache", type=Path, default=DEFAULT_CACHE, help="where finished runs are kept")
    given = parser.parse_args(arguments)

    bench = Bench(given.tables, given.cache / "features", given.seeds, 0)
    switches = {
        condition: found
        for condition in given.conditions
        if (found := [each for each in given.only if condition in conditions_of(each)])
    }
    designs = {x: _design(len(each), given.together) for x, each in switches.items()}
    keys = [
        (condition, "+".join(f"{each}=False" for each in compress(switches[condition], row)))
        for condition, design in designs.items()
        for row in design
    ]
    logs, rows = iter(runs.in_parallel(partial(_log_scores, bench), keys, given.jobs)), []
    for condition, design in designs.items():
        scores = np.array([np.ravel(next(logs)) for _ in design])
        # A change for each task and seed, so the error covers both.
        changes = np.linalg.lstsq(np.column_stack([design, np.ones(len(design))]), scores)[0]
        for switch, each in zip(switches[condition], changes[:-1], strict=True):
            rows.append([f"`{switch}`", condition, len(each), geometric_mean([each])])
    print(markdown(["Switch", "Condition", "Tasks × seeds", "Score without ÷ with"], rows))


if __name__ == "__main__":
    main()
