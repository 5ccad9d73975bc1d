import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import quantiler

from tests.support.waiting import until

# The child ignores SIGTERM, so only a kill of the whole group ends it.
STUBBORN = "(trap '' TERM; exec sleep 60) & echo $! > {trial}.pid; wait"


def is_gone(pid_file):
    try:
        return psutil.Process(int(Path(pid_file).read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_definition_file_is_tuned_in_parallel_and_joined_again(name, cli):
    Path(f"{name}.yaml").write_text(
        "direction: maximize\nstrategy: random\n"
        "parameters: {lr: {type: float, low: 1e-5, high: 1e-1, log: true}}"
    )
    # Each of the first two waits for the other.
    script = "touch {trial}; until [ -e 0 -a -e 1 ]; do sleep 0.01; done; echo noise; echo {lr}"
    command = ["--", "sh", "-c", script]
    cli("run", f"{name}.yaml", "--trials", 5, "--parallel", 2, *command)
    (best,) = cli("run", f"{name}.yaml", "--trials", 1, "--json", *command)["trials"]
    trials = quantiler.load_study(name).trials()
    assert [trial.value - trial.params["lr"] for trial in trials] == [0] * 6
    assert best["value"] == max(trial.value for trial in trials)


def test_values_reach_the_command_whole_and_no_shell_reads_them(new_study, cli):
    text = "a b; touch made $(touch made) '\"\\ {x} [bold]\x1b[2J"
    study = new_study({"Lipid (µg)": {"type": "categorical", "choices": [text]}})
    script = 'printf %s "$1" > word; printf %s "$QUANTILER_PARAMS" > all; echo \'{"value": 1}\''
    done = cli("run", study.name, "--", "sh", "-c", script, "sh", "{Lipid (µg)}")
    assert Path("word").read_text() == text
    assert json.loads(Path("all").read_text()) == {"Lipid (µg)": text}
    assert not Path("made").exists()
    assert "[bold]\\x1b[2J" in done.stdout
    assert "[bold]\\x1b[2J" in done.stderr


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo 1; echo Out of memory >&2; exit 3", "exit status 3"),
        ("kill -9 $$", "killed by signal 9"),
        ("echo nan", "value is nan"),
        ("echo '{\"value\": NaN}'", "value is nan"),
    ],
)
def test_failures_have_their_reasons(new_study, cli, script, reason):
    study = new_study()
    words = [study.name, "--trials", 1, "--logs", "logs", "--", "sh", "-c", script]
    done = cli("run", *words, status=1)
    trial = study.trial(0).details
    assert trial["state"] == "failed"
    assert reason in trial["reason"]
    assert reason in done.stderr
    assert trial["metadata"].get("stderr", "") == Path("logs/0.err").read_text().strip()


def test_a_broken_command_stops_the_run(new_study, cli):
    study = new_study()
    done = cli("run", study.name, "--trials", 50, "--max-failures", 3, "--", "false", status=1)
    assert "3 trials failed in a row" in done.stderr
    assert len(study.trials()) == 3


@pytest.mark.parametrize("program", ["./missing", "./not-executable", "echo {x}"])
def test_a_command_that_cannot_start_is_not_the_points_fault(new_study, cli, program):
    Path("not-executable").touch()
    study = new_study()
    done = cli("run", study.name, "--trials", 9, "--parallel", 2, "--", program, status=1)
    assert "cannot start" in done.stderr
    assert {trial.state for trial in study.trials()} == {"cancelled"}


@pytest.mark.slow
def test_the_time_limit_kills_the_whole_process_group(new_study, cli, monkeypatch):
    monkeypatch.setattr("quantiler._cli.process.GRACE_SECONDS", 0.1)
    study = new_study()
    cli("run", study.name, "--trials", 1, "--timeout", 0.5, "--", "sh", "-c", STUBBORN, status=1)
    assert study.trial(0).details["reason"] == "passed the time limit of 0.5 s"
    until(lambda: is_gone("0.pid"))


@pytest.mark.slow
def test_printed_progress_can_stop_the_command(new_study, cli):
    study = new_study(early_stopping="asha")
    for _ in range(6):
        with study.suggest() as rival:
            rival.progress(1, 0)
            rival.progress(9, 0)
            rival.report(0)
    script = 'echo $$ > pid; echo \'{"step": 1, "value": 5}\'; exec sleep 60'
    cli("run", study.name, "--trials", 1, "--timeout", 20, "--", "sh", "-c", script)
    assert (study.trial(6).state, study.trial(6).metrics) == ("stopped", {"value": 5})
    assert is_gone("pid")


@pytest.mark.parametrize(("number", "parallel"), [(signal.SIGINT, 2), (signal.SIGTERM, 1)])
@pytest.mark.slow
def test_a_signal_ends_the_commands_and_hands_their_trials_back(new_study, number, parallel):
    study = new_study()
    script = """echo $$ > {trial}.pid; echo '{"step": 1, "value": 5}'; exec sleep 60"""
    words = ["run", study.name, "--parallel", str(parallel), "--", "sh", "-c", script]
    # A shell that runs the tests in the background makes its children ignore Ctrl-C.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([Path(sys.executable).with_name("quantiler"), *words]) as process:
        signal.signal(signal.SIGINT, previous)
        until(lambda: [trial.details["last_step"] for trial in study.trials()] == [1] * parallel)
        os.kill(process.pid, number)
        assert process.wait(30) == 128 + number
    assert [trial.state for trial in study.trials()] == ["cancelled"] * parallel
    assert all(map(is_gone, Path().glob("*.pid")))


SIGNALLED_AT_THE_START = """
import os, pathlib, signal, time
from quantiler._cli import main, process as module

def start(words, real=module.start_in_new_group, **options):
    process = real(words, **options)
    pathlib.Path("pid").write_text(str(process.pid))
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(0.2)
    return process

module.start_in_new_group = start
main()
"""


@pytest.mark.slow
def test_a_signal_while_the_command_starts_ends_it_too(new_study):
    words = ["run", new_study().name, "--", "sleep", "20"]
    done = subprocess.run([sys.executable, "-c", SIGNALLED_AT_THE_START, *words], check=False)
    assert done.returncode == 128 + signal.SIGTERM
    assert is_gone("pid")


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        ("0.5\ndone", "but it was 'done'"),
        ("0,5", "but it was '0,5'"),
        ("", "nothing was printed"),
        ('{"loss": 1}', "lacks 'value'"),
        ('{"value": "0.05"}', "not the text '0.05'"),
        ('{"value": [0.3, 0.01]}', "not [0.3, 0.01]"),
        ('{"value": null}', "not None"),
        ("1 ± -1", "at least 0"),
        ("fail", "need a metric of type binary"),
        ('{"step": 1, "value": "3"}\n2', "at step 1, value must be a number"),
    ],
)
def test_output_that_cannot_be_read_ends_the_run_and_teaches_nothing(
    new_study, cli, printed, cause
):
    study = new_study()
    Path("printed").write_text(printed)
    error = cli("run", study.name, "--trials", 5, "--", "cat", "printed", status=1).stderr
    assert cause in error
    assert "--unreadable fail" in error
    (trial,) = study.trials()
    assert (trial.state, trial.details["metadata"].get("stdout", "")) == ("cancelled", printed)


def test_a_command_in_doubt_is_refused_before_the_first_trial(new_study, cli):
    flag = {"type": "categorical", "choices": ["-fa"], "when": {"on": [True]}}
    study = new_study({"on": {"type": "categorical", "choices": [True, False]}, "flag": flag})
    words = ["run", study.name, "--", "sh", "-c", 'echo "$@" >> words; echo 1', "gcc", "-O2"]
    assert "-O2 '{flag?{flag}}'" in cli(*words, "{flag}", "a.c", status=1).stderr
    assert study.trials() == []
    cli(*words, "{flag?{flag}}", "a.c")
    assert sorted(Path("words").read_text().splitlines()) == ["-O2 -fa a.c", "-O2 a.c"]


def test_a_parameter_that_is_added_during_the_run_is_not_ignored(new_study, cli, monkeypatch):
    study = new_study()
    added = {"layers": quantiler.Int(1, 3) | {"backfill": 1}}
    monkeypatch.setattr("quantiler._cli.run._log_result", lambda *_: study.update(parameters=added))
    assert "now also has layers" in cli("run", study.name, "--", "echo", "{x}", status=1).stderr
    assert [trial.state for trial in study.trials()] == ["completed", "cancelled"]


def test_a_second_run_says_that_it_joins_unless_it_is_told_otherwise(name, cli):
    Path(f"{name}.yaml").write_text("direction: minimize\nparameters: {x: [1, 2, 3]}")
    words, command = ["run", f"{name}.yaml", "--trials", 2], ["--", "echo", "{x}"]
    cli(*words, "--", "echo", "{X}", status=1)
    assert "Joined" not in cli(*words, "--if-exists=error", *command).stderr
    notice = f"Joined {name}, which already has 2 trials. To start afresh, pass --if-exists new."
    assert notice in cli(*words, *command).stderr.splitlines()
    assert "exists" in cli(*words, "--if-exists=error", *command, status=1).stderr
    assert f"{name}-2" in cli(*words, "--if-exists=new", *command).stderr
    assert [len(study.trials()) for study in quantiler.list_studies(name)] == [2, 3]


def test_logs_of_other_runs_are_left_alone(new_study, cli):
    Path("0.out").write_text("mine")
    cli("run", new_study().name, "--trials", 1, "--logs", ".", "--", "echo", 1)
    assert (Path("0.out").read_text(), Path("0-2.out").read_text()) == ("mine", "1\n")
