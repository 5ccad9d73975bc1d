"""Run methods on a set of tasks, and write the tables and the regret plots."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import track

from app.search.strategies.registry import STRATEGIES
from benchmarks.cache import DEFAULT_CACHE
from benchmarks.suite.peers import BASELINE, BASELINE_SEEDS, PEERS
from benchmarks.suite.report import Report
from benchmarks.suite.runs import HTTP_SUFFIX, Bench, Run
from benchmarks.suite.tasks import SETS

_DEFAULT_METHODS = ["auto", "optuna-gp:10", "optuna-tpe", "syne-tune-cqr:1"]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    given = parser.parse_args(arguments)
    console = Console(stderr=True)
    tasks = [task for name in given.tasks for task in SETS.get(name, name).split()]
    if not given.tables and (skipped := [task for task in tasks if task.startswith("table/")]):
        console.print(f"Without --tables, these are left out: {', '.join(skipped)}", markup=False)
        tasks = [task for task in tasks if task not in skipped]
    if not tasks:
        parser.error("no task is left to run")
    seeds = {method: count or given.seeds for method, count in given.methods}
    seeds.setdefault(BASELINE, BASELINE_SEEDS)
    if not given.url and any(method.endswith(HTTP_SUFFIX) for method in seeds):
        parser.error(f"{HTTP_SUFFIX} needs the --url of a running server")

    at_once = given.batch or given.pending
    bench = Bench(given.trials, at_once, given.cache, given.tables, given.url, bool(given.batch))
    results: dict[str, dict[str, list[Run]]] = {}
    for method, count in seeds.items():
        results[method] = {task: [] for task in tasks}
        jobs = [(task, seed) for seed in range(count) for task in tasks]
        for task, seed in track(jobs, f"{method:<16}", console=console):
            results[method][task].append(bench.run(method, task, seed))

    report = Report(results)
    out = given.out or given.cache / "report"
    out.mkdir(parents=True, exist_ok=True)
    (out / "scores.md").write_text(report.markdown(), encoding="utf-8")
    report.plot(out)
    print(report.markdown())
    console.print(f"Tables and plots are in {out}", markup=False)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.suite", description=__doc__)
    parser.add_argument(
        "methods",
        nargs="*",
        type=_method,
        default=list(map(_method, _DEFAULT_METHODS)),
        metavar="METHOD[:SEEDS]",
        help=f"a strategy, STRATEGY{HTTP_SUFFIX}, or one of {', '.join(PEERS)}. The first is"
        f" compared with the rest (default: {' '.join(_DEFAULT_METHODS)})",
    )
    parser.add_argument(
        "--tasks",
        nargs="+",
        default=["main"],
        help=f"sets ({', '.join(SETS)}) or tasks, such as bbob/f3-10d (default: main)",
    )
    parser.add_argument("--tables", type=Path, help="the folder of the table/... tasks")
    parser.add_argument("--seeds", type=positive, default=20, help="default: 20")
    parser.add_argument("--trials", type=positive, default=100, help="default: 100")
    at_once = parser.add_mutually_exclusive_group()
    at_once.add_argument("--pending", type=positive, default=1, help="trials running at once")
    at_once.add_argument("--batch", type=positive, help="trials asked for and reported together")
    parser.add_argument("--url", help=f"the server that {HTTP_SUFFIX} methods use")
    parser.add_argument(
        "--cache", type=Path, default=DEFAULT_CACHE, help="where finished runs are kept"
    )
    parser.add_argument("--out", type=Path, help="default: report/ in the cache")
    return parser


def _method(text: str) -> tuple[str, int | None]:
    name, _, seeds = text.partition(":")
    if name not in PEERS and name.removesuffix(HTTP_SUFFIX) not in STRATEGIES:
        known = ", ".join([*STRATEGIES, *PEERS])
        raise argparse.ArgumentTypeError(f"unknown method {name!r}; choose from {known}")
    return name, positive(seeds) if seeds else None


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


if __name__ == "__main__":
    main()
