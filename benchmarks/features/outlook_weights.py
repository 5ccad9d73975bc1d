"""Fit the weights of the outlook's regression, on seeds that no benchmark uses, and print them."""

import argparse
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from app.search.analysis import Analysis
from app.search.analysis.outlook import gain_samples, room_left, terms
from app.search.arrays import Floats
from benchmarks.cache import DEFAULT_CACHE, SEARCH_DIGEST, cached
from benchmarks.features.outlook import long_tasks, search
from benchmarks.suite.tasks import objective_of

_SEEDS = (100, 101)
_CACHE = DEFAULT_CACHE / "features" / "outlook_weights" / f"auto-{SEARCH_DIGEST}"
_HORIZONS = (5, 20, 50)
_SHARES = np.array([0, 0.001, 0.005, 0.02, 0.08, 0.3, 1])
"""The gains that are asked about, as shares of the progress so far."""


def cases(analysis: Analysis, before: Floats, after: Floats) -> Iterator[Floats]:
    """Rows of the regression's terms, and last whether the losses `after` brought that gain."""
    model, track = analysis.model, analysis.track
    assert track
    samples = gain_samples(model, track)
    gains = _SHARES * (track.first[0] - before.min())
    gains = gains[gains < min(room_left(model, track))]
    for trials in (each for each in _HORIZONS if each <= len(after)):
        followed = before.min() - after[:trials].min() > gains
        yield from np.vstack([terms(samples, gains, track.count, trials), followed]).T


def cases_of_run(task: str, seed: int, tables: Path) -> list[list[float]]:
    analyses, losses, _ = search(objective_of(task, seed, tables), seed)
    return [
        row.tolist()
        for count, analysis in analyses.items()
        for row in cases(analysis, losses[:count], losses[count:])
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, required=True, help="the folder of lookup tables")
    tables, rows = parser.parse_args().tables, []
    for seed, task in product(_SEEDS, long_tasks(tables)):
        rows += cached(_CACHE / task / f"{seed}.json", partial(cases_of_run, task, seed, tables))
    table = np.array(rows)
    regression = LogisticRegression(C=10, fit_intercept=False, solver="newton-cholesky")
    print(regression.fit(table[:, :-1], table[:, -1]).coef_[0].round(2).tolist())


if __name__ == "__main__":
    main()
