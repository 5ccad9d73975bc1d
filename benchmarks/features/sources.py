"""Families of tasks, and the earlier studies that a target among them may learn from."""

from collections.abc import Callable, Sequence
from itertools import islice

from app.domain.base import Params
from app.search.arrays import generator
from benchmarks.cache import cached
from benchmarks.features.bench import Bench
from benchmarks.features.tuners import OURS
from benchmarks.suite.objective import History, Objective, options_of
from benchmarks.suite.optimizers import InProcess
from benchmarks.suite.runs import steps
from benchmarks.suite.tasks import objective_of

SOURCE_TRIALS = 60
FOLDER = "with-sources"
"""In the cache: the histories and every run that used them, which are renewed together."""

_HPOLIB = (
    "naval_propulsion",
    "parkinsons_telemonitoring",
    "protein_structure",
    "slice_localization",
)
_HPOBENCH = ("vehicle", "phoneme", "australian", "credit_g", "segment", "kc1")
FAMILIES = {
    "hpolib": [f"hpolib/{name}" for name in _HPOLIB],
    "nasbench": [f"nasbench/{name}" for name in ("cifar10", "cifar100", "imagenet")],
    "hpobench": [f"hpobench/{name}" for name in _HPOBENCH],
    "convolution": [f"table/family_convolution/{member}" for member in range(6)],
    "amination": [f"table/family_amination/{member}" for member in range(15)],
}


def target_of(family: str, seed: int) -> str:
    return FAMILIES[family][seed % len(FAMILIES[family])]


def source_tasks(family: str, seed: int) -> list[str]:
    """Three of the other tasks. A family of three gives one of them twice."""
    others = [task for task in FAMILIES[family] if task != target_of(family, seed)]
    generator(seed, *family.encode()).shuffle(others)
    return (others * 2)[:3]


def histories(bench: Bench, family: str, seed: int) -> list[History]:
    """Cold runs of our search. They are kept when it changes, as a user's old studies are."""

    def cold_run(position: int, task: str) -> History:
        own_seed = 10_000 + 3 * seed + position
        objective = objective_of(task, own_seed, bench.tables)
        run = steps(InProcess(objective, OURS, own_seed), objective)
        return [(step.params, step.value) for step in islice(run, SOURCE_TRIALS)]

    return cached(
        bench.cache / FOLDER / "histories" / family / f"{seed}.json",
        lambda: [cold_run(*each) for each in enumerate(source_tasks(family, seed))],
    )


def _related(sources: list[History], objective: Objective, seed: int) -> list[History]:
    return sources


def _two_reversed(sources: list[History], objective: Objective, seed: int) -> list[History]:
    """The seed picks the place of the related one, so that no order is favoured."""
    return [
        history if position == seed % 3 else [(params, -value) for params, value in history]
        for position, history in enumerate(sources)
    ]


def _unrelated(sources: list[History], objective: Objective, seed: int) -> list[History]:
    rng = generator(seed, *b"unrelated")

    def shuffled(history: History) -> History:
        swaps = {}
        for name, each in objective.parameters.items():
            levels = options_of(each)
            swaps[name] = {levels[i]: levels[j] for i, j in enumerate(rng.permutation(len(levels)))}
        return [({n: swaps[n][params[n]] for n in params}, value) for params, value in history]

    return list(map(shuffled, sources))


CONDITIONS: dict[str, Callable[[list[History], Objective, int], list[History]]] = {
    "related": _related,
    "two-reversed": _two_reversed,
    "unrelated": _unrelated,
}


def five_best(sources: Sequence[History], objective: Objective) -> list[Params]:
    """Each source's best in turn, then its second best, until five points differ."""
    descending = objective.direction == "maximize"
    ranked = [sorted(each, key=lambda trial: trial[1], reverse=descending) for each in sources]
    in_turn = (params for rank in zip(*ranked, strict=True) for params, _ in rank)
    return list({tuple(params.values()): params for params in in_turn}.values())[:5]
