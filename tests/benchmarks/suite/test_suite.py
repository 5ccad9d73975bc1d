import gzip
import json
from collections import defaultdict
from itertools import islice
from statistics import median
from types import SimpleNamespace

import pytest

from benchmarks.suite.__main__ import main
from benchmarks.suite.local import LocalStudy
from benchmarks.suite.optimizers import Suggestion
from benchmarks.suite.peers import RandomSearch
from benchmarks.suite.report import Report
from benchmarks.suite.runs import Bench, Run, steps
from benchmarks.suite.tasks import objective_of


@pytest.fixture
def tables(tmp_path):
    """A yield of 10·n, plus 5 for the letter "1". ("NA", 9) failed and ("1", 0) is absent."""
    parameters = [
        {"name": "letter", "type": "categorical", "values": ["NA", "1"]},
        {"name": "n", "type": "ordinal", "values": list(range(10))},
    ]
    about = {"direction": "maximize", "parameters": parameters}
    (tmp_path / "toy.json").write_text(json.dumps(about))
    rows = [f"NA,{n},{10 * n}" for n in range(9)] + [f"1,{n},{10 * n + 5}" for n in range(1, 10)]
    text = "\n".join(["letter,n,y0", *rows, "NA,9,"])
    (tmp_path / "toy.csv.gz").write_bytes(gzip.compress(text.encode()))
    return tmp_path


def test_absent_and_failed_rows_take_the_worst_value(tables):
    evaluate = objective_of("table/toy", 0, tables).evaluate
    assert evaluate({"letter": "1", "n": 9}) == (95, 0)
    assert evaluate({"letter": "NA", "n": 3}) == (30, 65)
    assert evaluate({"letter": "NA", "n": 9}) == evaluate({"letter": "1", "n": 0}) == (0, 95)


def test_noise_reaches_the_optimizer_and_not_the_regret():
    evaluate = objective_of("bbob/f7-2d-noisy", 0, None).evaluate
    first, second = (evaluate({"x0": 1.0, "x1": 2.0}) for _ in range(2))
    assert first.regret == second.regret > 0
    assert first.value != second.value


def test_a_finished_run_is_read_back_and_other_conditions_run_anew(tables):
    first = Bench(10, 1, tables, tables).run("auto", "table/toy", 0)
    # Without the tables, only the cache can answer.
    assert Bench(10, 1, tables).run("auto", "table/toy", 0) == first
    with pytest.raises(ValueError, match="--tables"):
        Bench(10, 2, tables).run("auto", "table/toy", 0)


def test_a_local_study_never_repeats_a_point_and_says_when_none_is_left():
    study = LocalStudy(
        {"parameters": {"n": {"type": "int", "low": 0, "high": 2}}, "direction": "minimize"}
    )
    assert {study.ask().params["n"] for _ in range(3)} == {0, 1, 2}
    with pytest.raises(LookupError):
        study.ask()


def test_the_command_writes_tables_and_plots(tables):
    options = f"--tables {tables} --cache {tables} --seeds 2 --trials 12 --pending 2"
    main(f"auto optuna-tpe random-search:5 --tasks bbob/f1-2d {options}".split())
    lines = (tables / "report/scores.md").read_text(encoding="utf-8").splitlines()
    cells = {row[1]: row[2:] for line in lines[2:5] if (row := line.replace(" ", "").split("|"))}
    assert [cells[name][0] for name in ("auto", "optuna-tpe", "random-search")] == ["2", "2", "5"]
    assert cells["random-search"][1].startswith("1.000±")
    assert (tables / "report/regret.png").read_bytes().startswith(b"\x89PNG")


def test_an_unknown_method_is_refused_before_anything_runs(capsys):
    with pytest.raises(SystemExit):
        main(["auto", "optuna-pg"])
    assert "unknown method 'optuna-pg'" in capsys.readouterr().err


def test_the_service_suggests_the_very_trials_that_the_suite_measures(server, tmp_path):
    bench = Bench(14, 1, tmp_path, url=server.url)
    served, direct = (bench.run(method, "bbob/f1-2d", 3) for method in ("auto@http", "auto"))
    assert served.regrets == direct.regrets


@pytest.mark.parametrize(("batched", "expected"), [(False, "aaaTaTaTaT"), (True, "aaaTTTaaaTTT")])
def test_a_batch_reports_together_and_pending_trials_one_by_one(batched, expected):
    events, objective = [], objective_of("own/steps", 0, None)

    def ask():
        events.append("a")
        return Suggestion(objective.optimum, lambda value: events.append("T"))

    list(islice(steps(SimpleNamespace(ask=ask), objective, 3, batched), 6))
    assert "".join(events) == expected


def test_coverage_is_the_share_of_results_in_their_band_among_trials_that_had_one():
    objective = objective_of("own/steps", 0, None)
    bands = iter([None, (-1, 0, 1), (0, 1, 2), (1, 2, 3), (-3, -2, 0.5)])
    optimizer = SimpleNamespace(ask=lambda: Suggestion(objective.optimum, id, next(bands)))
    covered = [step.covered for step in islice(steps(optimizer, objective), 5)]
    marks = {"auto": covered, "random-search": [None] * 5}
    results = {name: {"own/steps": [Run([1] * 5, [0] * 5, each)]} for name, each in marks.items()}
    text = Report(results).markdown()
    assert "| **all tasks** | 75.0 |" in text and text.count("80% band") == 1


@pytest.mark.parametrize(
    ("task", "name"), [("compressor", "filter"), ("masked-1", "kind"), ("masked-2", "kind")]
)
def test_in_a_masked_task_the_best_choice_usually_looks_poor(task, name):
    objective = objective_of(f"own/{task}", 0, None)
    assert objective.evaluate(objective.optimum).regret == 0
    regrets = defaultdict(list)
    for step in islice(steps(RandomSearch(objective, 0), objective), 1_000):
        regrets[step.params[name]].append(step.regret)
    worst_first = sorted(regrets, key=lambda choice: -median(regrets[choice]))
    assert objective.optimum[name] in worst_first[:2]
