"""Run methods on a set of tasks, and print their scores."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from app.search.strategies.registry import STRATEGIES
from benchmarks.cache import DEFAULT_CACHE, SEARCH_DIGEST
from benchmarks.suite.peers import BASELINE, BASELINE_SEEDS, PEERS
from benchmarks.suite.report import Report
from benchmarks.suite.runs import CHECKOUT, HTTP_SUFFIX, Bench
from benchmarks.suite.tasks import SETS, TABLE_SOURCES

_DEFAULT_METHODS = ["auto", "optuna-gp:10", "optuna-tpe"]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    given = parser.parse_args(arguments)
    tasks = [task for name in given.tasks for task in SETS.get(name, name).split()]
    if not given.tables and (skipped := [x for x in tasks if x.startswith(TABLE_SOURCES)]):
        print(f"Without --tables, these are left out: {', '.join(skipped)}", file=sys.stderr)
        tasks = [task for task in tasks if task not in skipped]
    if not tasks:
        parser.error("no task is left to run")
    seeds = {method: count or given.seeds for method, count in given.methods}
    seeds.setdefault(BASELINE, BASELINE_SEEDS)
    if not given.url and any(method.endswith(HTTP_SUFFIX) for method in seeds):
        parser.error(f"{HTTP_SUFFIX} needs the --url of a running server")
    if not given.checkout and CHECKOUT in seeds:
        parser.error(f"{CHECKOUT} needs the folder of another checkout in --checkout")

    print(f"This version of the search is #{SEARCH_DIGEST}", file=sys.stderr)
    bench = Bench(
        given.trials,
        given.batch or given.pending,
        given.cache,
        given.tables,
        given.url,
        batched=bool(given.batch),
        checkout=given.checkout,
    )
    report = Report(bench.run_all(seeds, tasks, given.jobs))
    print(report.markdown())
    if given.plots:
        report.plot(given.plots)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.suite", description=__doc__)
    add = parser.add_argument
    add(
        "methods",
        nargs="*",
        type=_method,
        default=list(map(_method, _DEFAULT_METHODS)),
        metavar="METHOD[:SEEDS]",
        help=f"a strategy; STRATEGY{HTTP_SUFFIX}; auto+SETTING=VALUE for fields of AutoConfig;"
        f" auto#VERSION for an earlier version's cached runs; {CHECKOUT}; or one of"
        f" {', '.join(PEERS)}. The first is compared with the rest"
        f" (default: {' '.join(_DEFAULT_METHODS)})",
    )
    add(
        "--tasks",
        nargs="+",
        default=["tuning"],
        help=f"sets ({', '.join(SETS)}) or tasks, such as bbob/f3-10d (default: tuning)",
    )
    add("--tables", type=Path, help="the folder of the table/... tasks")
    add("--seeds", type=positive, default=20, help="default: 20")
    add("--trials", type=positive, default=100, help="default: 100")
    at_once = parser.add_mutually_exclusive_group()
    at_once.add_argument("--pending", type=positive, default=1, help="trials running at once")
    at_once.add_argument("--batch", type=positive, help="trials asked for and reported together")
    add("--url", help=f"the server that {HTTP_SUFFIX} methods use")
    add("--checkout", type=Path, help=f"the repository whose `auto` the method {CHECKOUT} runs")
    add("--jobs", type=positive, default=1, help="processes (default: 1)")
    add("--cache", type=Path, default=DEFAULT_CACHE, help="where finished runs are kept")
    add("--plots", type=Path, metavar="FOLDER", help="where to draw the regret curves")
    return parser


def _method(text: str) -> tuple[str, int | None]:
    name, _, seeds = text.partition(":")
    known = [*STRATEGIES, CHECKOUT, *PEERS]
    if re.split("[+#]", name.removesuffix(HTTP_SUFFIX))[0] not in known:
        raise argparse.ArgumentTypeError(f"unknown method {name!r}; choose from {', '.join(known)}")
    return name, positive(seeds) if seeds else None


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


if __name__ == "__main__":
    main()
