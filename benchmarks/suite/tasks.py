"""The tasks, and the named sets of them."""

import math
from functools import cache
from pathlib import Path

import numpy as np

from app.domain.base import Params
from app.search.arrays import generator
from benchmarks.suite.compressor import compressor_table
from benchmarks.suite.functions import own_function
from benchmarks.suite.objective import Objective, Outcome
from benchmarks.suite.tables import Table, load_hpo, load_table

SETS = {
    "main": (
        "hpolib/naval_propulsion hpolib/protein_structure nasbench/cifar100 hpobench/vehicle"
        " hpobench/phoneme bbob/f8-5d bbob/f10-5d bbob/f15-5d bbob/f21-5d bbob/f7-10d-noisy"
        " table/chem_direct_arylation table/chem_buchwald_a table/mat_dye_lasers"
        " table/kernel_convolution_a100 table/kernel_gemm_rtx3090"
    ),
    # A check that a change helps on more than the main set.
    "other": (
        "hpolib/slice_localization hpolib/parkinsons_telemonitoring nasbench/imagenet"
        " hpobench/segment hpobench/credit_g bbob/f6-4d bbob/f17-8d bbob/f22-3d"
        " table/kernel_pnpoly_rtx3090"
    ),
    "wide": "bbob/f8-20d bbob/f10-20d bbob/f15-20d bbob/f21-20d",
    "long": "bbob/f8-5d bbob/f10-5d bbob/f15-5d bbob/f21-5d",
    "chemistry": "table/chem_direct_arylation table/chem_buchwald_a table/mat_dye_lasers",
    # The best choice of a categorical looks poor until another parameter is set right for it.
    "masked": "own/compressor own/masked-1 own/masked-2",
}
_HPO_CLASSES = {"hpolib": "HPOLib", "hpobench": "HPOBench", "nasbench": "NASBench201"}
_TABLE_FAMILIES = {"chem": "chemistry", "mat": "chemistry", "kernel": "GPU kernels"}


def family_of(task: str) -> str:
    source, name = task.split("/", 1)
    if source == "table":
        return _TABLE_FAMILIES.get(name.split("_")[0], "other tables")
    return {"bbob": "BBOB", "own": "our own"}.get(source, "neural networks")


def objective_of(task: str, seed: int, tables: Path | None) -> Objective:
    source, name = task.split("/", 1)
    # Apart from every stream that an optimizer derives from the same seed.
    noise = generator(seed, *task.encode())
    if table := table_of(task, tables):
        return table.as_objective(noise)
    return _bbob(name, seed, noise) if source == "bbob" else own_function(name, seed)


@cache
def table_of(task: str, tables: Path | None, *further_metrics: str) -> Table | None:
    """None for a function. `table/NAME/3` is the fourth member of a family."""
    source, name, *member = task.split("/")
    if task == "own/compressor":
        return compressor_table()
    if source in ("bbob", "own"):
        return None
    if source in _HPO_CLASSES:
        return load_hpo(_HPO_CLASSES[source], name, *further_metrics)
    if source != "table" or not tables:
        raise ValueError(f"{task}: unknown source, or a table without --tables")
    table = load_table(tables, name)
    return table.member(int(member[0])) if member else table


def _bbob(name: str, seed: int, noise: np.random.Generator) -> Objective:
    """`f7-10d-noisy` is function 7 in 10 dimensions, its regret multiplied by exp(N(0, 1) / 2)."""
    import ioh

    number, dimensions, *noisy = name.split("-")
    function = ioh.get_problem(int(number[1:]), instance=seed + 1, dimension=int(dimensions[:-1]))
    names = [f"x{i}" for i in range(function.meta_data.n_variables)]

    def evaluate(params: Params) -> Outcome:
        point = np.array([params[each] for each in names], dtype=float).tolist()
        regret = max(function(point) - function.optimum.y, 0.0)
        return Outcome(regret * math.exp(noise.normal(0, 0.5)) if noisy else regret, regret)

    box = {each: {"type": "float", "low": -5.0, "high": 5.0} for each in names}
    optimum: Params = dict(zip(names, function.optimum.x.tolist(), strict=True))
    return Objective(box, "minimize", evaluate, optimum)
