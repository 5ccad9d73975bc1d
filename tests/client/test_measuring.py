"""`quantiler run` on programs that were not written for it."""

import statistics
from pathlib import Path

import numpy as np
import pytest
from quantiler import InvalidResult
from quantiler._cli.measuring import Measure, Output, Run
from quantiler._cli.parsing import parse_number_or_object
from quantiler._cli.repeats import combined, median_standard_error
from quantiler._results import Result, parse_measurement

TIME_AND_SIZE = {"seconds": {"goal": "minimize"}, "size": {"goal": "minimize"}}


@pytest.fixture
def run(cli):
    def once(study, script, *options, status=0):
        words = [study.name, "--trials", 1, *options, "--", "sh", "-c", script]
        return cli("run", *words, status=status)

    return once


@pytest.mark.slow
def test_the_median_time_leaves_out_the_warm_up(new_study, run):
    study = new_study()
    run(study, "echo >> runs; sleep 0.05; echo done", "--measure=time", "--repeats=3", "--warmup=2")
    times = study.trial(0).details["metadata"]["repeats"]["value"]
    assert len(Path("runs").read_text()) == 5
    assert len(times) == 3
    assert min(times) >= 0.05
    assert study.trial(0).value == statistics.median(times)
    assert study.trial(0).sem == {"value": median_standard_error(statistics.stdev(times), 3)}


def test_each_repeat_is_read_from_its_own_output(new_study, run):
    study = new_study()
    script = "echo >> runs; n=$(wc -l < runs); [ $n = 5 ] || echo n=$((n * n))"
    options = ["--pattern", r"value=n=(\d+)", "--repeats=3", "--logs=logs"]
    run(study, script, *options)
    run(study, script, *options, status=1)
    assert [trial.value for trial in study.trials()] == [4, None]
    assert Path("logs/0.out").read_text() == "n=1\nn=4\nn=9\n"


@pytest.mark.slow
def test_a_run_that_passes_the_time_limit_is_censored_above_it(new_study, run):
    study = new_study(metrics={"time": {"goal": "minimize"}}, cost="time")
    options = ["--measure=time", "--timeout=0.1", "--parallel=2", "--repeats=5"]
    shown = run(study, "echo >> runs; exec sleep 60", *options).stderr
    assert "disturb" in shown
    assert "time=>0.1" in shown
    trial = study.trial(0)
    assert (trial.state, trial.value, trial.censored) == ("completed", 0.1, {"time": "above"})
    assert (trial.details["cost"], Path("runs").read_text()) == (0.1, "\n")


@pytest.mark.slow
@pytest.mark.parametrize(("time", "state"), [({"max": 9}, "completed"), ({}, "failed")])
def test_a_timed_out_run_lacks_the_other_metrics(new_study, run, time, state):
    study = new_study(metrics={"time": time, "size": {"goal": "minimize"}})
    run(study, "exec sleep 60", "--measure=time", "--timeout=0.05", status=int(state == "failed"))
    trial = study.trial(0)
    assert (trial.state, "size" in trial.metrics) == (state, False)
    assert study.best(wait=0) == []


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (["1", "3"], (2, 1, None)),
        (["5", "5", "5"], (5, 0, None)),
        (["5 ± 2", "5 ± 2"], (5, 2**0.5, None)),
        (["1", "2", ">3"], (2, 0.663, None)),
        (["1", ">3"], (2, None, "above")),
        (["<1", "<1", "4"], (1, None, "below")),
        (["pass", "fail", "pass"], (False, None, None)),
    ],
)
def test_repeats_give_a_median_with_its_standard_error(runs, expected):
    results = [Result({"value": parse_measurement(each)}) for each in runs]
    found = combined(results, {"direction": "maximize"}).metrics["value"]
    assert tuple(found) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("count", [2, 3, 4, 9])
def test_that_standard_error_is_the_spread_of_such_medians(count):
    medians = np.median(np.random.default_rng(0).normal(size=(100_000, count)), axis=1)
    assert median_standard_error(1, count) == pytest.approx(medians.std(), rel=0.025)


@pytest.mark.parametrize(
    ("printed", "options"),
    [
        ('{"yield": "71 ± 1.5", "imp": "<0.05", "ok": true, "quantiler_block": 3}', []),
        ('{"yield": 71, "yield sem": 1.5, "imp": "≤0.05", "ok": "pass"}', ["--block=3"]),
        (
            '{"yield": 71, "imp": 0.05, "ok": 1, "sem": {"yield": 1.5}, '
            '"censored": {"imp": "below"}}',
            ["--block=3"],
        ),
        (
            "yield: 71 +/- 1.5\nimpurity: <0.05\nPASS",
            ["--block=3", "--pattern=yield=yield: (.*)", "--pattern=imp=impurity: (.*)"],
        ),
    ],
)
def test_a_program_prints_error_bars_bounds_and_outcomes(new_study, run, printed, options):
    study = new_study(metrics={"yield": {"goal": "maximize"}, "imp": {}, "ok": {"type": "binary"}})
    Path("printed").write_text(printed, "utf-8")
    shown = run(study, "cat printed", *options).stderr
    assert all(each in shown for each in ("yield=71 ± 1.5", "imp=<0.05", "ok=pass"))
    trial = study.trial(0)
    assert trial.metrics == {"yield": 71, "imp": 0.05, "ok": True}
    assert (trial.sem, trial.censored, trial.block) == ({"yield": 1.5}, {"imp": "below"}, "3")


def matched(pattern, stdout, stderr=b""):
    run = Run(Path("log"))
    run.stdout.file.write_bytes(stdout)
    run.stderr.file.write_bytes(stderr)
    measure = Measure({"direction": "minimize"}, False, [f"value={pattern}"], False)
    return measure.metrics_of(run)["value"]


@pytest.mark.parametrize(
    ("pattern", "outputs", "value"),
    [
        (r"loss: ([^,\s]+)", [b"loss: 3\nloss: 2, loss: -1e-3\ndone"], -0.001),
        (r"took (\d+) µs", [b"", "took 4 µs".encode()], 4),
        (r"n (\d)", [b"n 1", b"n 2"], 1),
        (r"^at (\d)$", [b"at \033[32m5\033[0m\r\377 rest"], 5),
        (r"latency\s+avg: (\d)", [b"latency\n  avg: 6\nqueue\n  avg: 0\n"], 6),
        (r"^([0-9.]+)", [b"0.5,3"], 0.5),
        (r"^(\d+),", [b"8,3"], 8),
        (r"(\d+) ms", [b"from 3-9 ms"], 9),
        (r"n=(\d+)", [b"n=2. Then"], 2),
    ],
)
def test_a_pattern_takes_its_last_match(pattern, outputs, value):
    assert matched(pattern, *outputs) == value


@pytest.mark.parametrize(("pattern", "value"), [(r"a=(\d)", 7), (r"b=(\d)", 8)])
def test_a_pattern_is_found_in_output_of_any_size(pattern, value):
    assert matched(pattern, b"a=7 b=0\n" + (b"x" * 999 + b"\n") * 3_000 + b"b=8") == value


@pytest.mark.parametrize(
    ("pattern", "printed", "whole"),
    [
        (r"loss ([0-9.]+)", b"loss 1.2e-05", "1.2e-05"),
        (r"tps ([0-9.]+)", b"tps 1,234.5", "1,234.5"),
        (r"t=(\d+)", b"t=1,5 s", "1,5"),
        (r"(\d+) ms", b"took 1.5 ms", "1.5"),
        (r"([0-9.]+) dB", b"gain -3.5 dB", "-3.5"),
    ],
)
def test_a_pattern_that_takes_a_part_of_a_number_gives_no_result(pattern, printed, whole):
    with pytest.raises(InvalidResult, match=f"took only .* of '{whole}'"):
        matched(pattern, printed)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("seq 5000; echo no score today", r"nothing in the output matches score=(\S+)"),
        ("echo score=1,5 no score today", "found '1,5', which is no number"),
        ("echo score=nan no score today", "value is nan"),
    ],
)
def test_a_pattern_without_a_number_fails_if_asked_to_and_shows_the_end(
    new_study, run, script, reason
):
    study = new_study()
    shown = run(
        study, script, "--pattern", r"value=score=(\S+)", "--unreadable=fail", status=1
    ).stderr
    trial = study.trial(0).details
    assert reason in trial["reason"]
    assert trial["metadata"]["stdout"].endswith("no score today")
    assert "no score today" in shown
    assert len(shown.splitlines()) < 30


def test_a_pattern_and_the_clock_give_two_goals(new_study, run):
    study = new_study(metrics=TIME_AND_SIZE)
    run(study, "sleep 0.02; echo 512 bytes", "--measure=time", "--pattern", r"size=(\d+) bytes")
    assert study.trial(0).metrics["size"] == 512
    assert study.trial(0).metrics["seconds"] >= 0.02


def test_the_last_line_gives_the_rest_and_a_formula_is_left_to_the_server(new_study, run):
    metrics = {
        "time": {"max": 60},
        "a": {},
        "b": {},
        "sum": {"formula": "a + b", "goal": "minimize"},
    }
    study = new_study(metrics=metrics)
    run(study, "echo a is 1; echo 2", "--measure=time", "--pattern", r"a=a is (\d)")
    assert study.trial(0).metrics.items() >= {"a": 1, "b": 2, "sum": 3}.items()


def test_a_partial_run_leaves_a_metric_for_later(new_study, run):
    study = new_study(metrics=TIME_AND_SIZE)
    run(study, "echo 5 bytes", "--partial", "--pattern", r"size=(\d+) bytes")
    assert (study.trial(0).state, study.trial(0).missing) == ("completed", ["seconds"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--measure=time"], "cannot tell which metric"),
        (["--pattern", "sise=(.)"], "'sise', which is no metric"),
        (["--pattern", r"size=\d+"], "needs a group"),
        (["--pattern", "size=("], "no regular expression"),
        (["--pattern", "(.)"], "takes NAME=REGEX"),
        (["--pattern", "size=(a)", "--pattern", "size=(b)"], "twice"),
        (["--update"], "go with a definition file"),
    ],
)
def test_options_that_cannot_work_spend_no_trial(new_study, run, options, cause):
    study = new_study(metrics=TIME_AND_SIZE)
    assert cause in run(study, "true", *options, status=2).stderr
    assert study.trials() == []


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        (" -1.5e-3 ", -0.0015),
        ("\x1b[32m0.5\x1b[0m", 0.5),
        ('{"loss": 1}', {"loss": 1}),
        ("loss 0.5", None),
        ("0,5", None),
        ("1_000", None),
        ("{'loss': 1}", None),
        ("[1]", None),
    ],
)
def test_only_a_whole_line_is_a_result(line, outcome):
    assert parse_number_or_object(line) == outcome


def output_of(content):
    output = Output(Path("out"))
    output.file.write_bytes(content)
    return output


def test_lines_end_as_programs_end_them_and_are_read_only_when_whole():
    output = output_of(b"10%\r20%\r\n\xff\n0.5")
    assert [line.strip() for line in output.new_lines(has_ended=False)] == ["10%", "20%", "\ufffd"]
    assert [output.new_lines(each) for each in (False, True, True)] == [[], ["0.5"], []]


def test_no_line_is_split_where_a_long_output_is_read_in_pieces():
    output = output_of(b"123456\n" * 100_000)
    pieces = list(iter(lambda: output.new_lines(has_ended=True), []))
    assert len(pieces) > 1
    assert [line for piece in pieces for line in piece] == ["123456\n"] * 100_000


@pytest.mark.parametrize(
    ("content", "last"),
    [(b"1\n99%\r0.5 \n\n", 0.5), (b"1\n" * 2**18 + b"2", 2), (b"x" + b"0" * 2**19 + b"12\n", None)],
    ids=["blank lines", "long output", "endless line"],
)
def test_the_last_line_is_taken_whole_or_not_at_all(content, last):
    assert parse_number_or_object(output_of(content).last_line()) == last
