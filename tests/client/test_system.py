"""What is done differently on Windows, as far as it can be tried here."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import psutil
import pytest
from quantiler._cli import main
from quantiler._cli.process import TimedProcess, start_in_new_group

from tests.support.processes import is_running
from tests.support.waiting import until


@pytest.fixture(autouse=True)
def as_on_windows(monkeypatch):
    monkeypatch.setattr("quantiler._cli.process.IS_WINDOWS", True)
    monkeypatch.setattr("quantiler._cli.process.GRACE_SECONDS", 0.05)


def program(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def test_a_program_is_looked_up_on_the_path_before_it_is_started(tmp_path, monkeypatch):
    expected = program(tmp_path / "python", "true")
    monkeypatch.setenv("PATH", str(tmp_path))
    with start_in_new_group(["python", "train.py"]) as process:
        assert process.args == [expected, "train.py"]


def test_a_batch_file_gets_nothing_that_cmd_would_act_on(tmp_path):
    batch = program(tmp_path / "train.CMD", 'echo "$1"')
    with start_in_new_group([batch, "a b"], stdout=subprocess.PIPE) as process:
        assert process.stdout.read() == b"a b\n"
    for value in ("%PATH%", "a&b", '"'):
        with pytest.raises(ValueError, match="QUANTILER_PARAMS"):
            start_in_new_group([batch, value])


@pytest.mark.slow
def test_children_end_with_the_command_though_they_outlive_its_break():
    script = "sh -c 'sleep 60 & echo $$ $! > new; mv new pids; wait' & wait"
    process = TimedProcess()
    process.start(["sh", "-c", script], Path("out"), Path("err"), os.environ)
    until(Path("pids").exists)
    children = [psutil.Process(int(pid)) for pid in Path("pids").read_text().split()]
    process.end()
    until(lambda: not any(map(is_running, children)))


def test_the_command_is_not_expanded(new_study, monkeypatch):
    Path("a.txt").touch()
    script = 'echo "$@" > words; echo 1'
    words = ["run", new_study().name, "--trials=1", "--", "sh", "-c", script, "sh", "*.txt", "~"]
    monkeypatch.setattr(sys, "argv", ["quantiler", *words])
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    main(standalone_mode=False)
    assert Path("words").read_text() == "*.txt ~\n"
