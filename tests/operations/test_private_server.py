"""What the private server does when it cannot serve. The client's tests cover the rest."""

import json
import sqlite3
import subprocess
import threading
from contextlib import closing

import httpx
import pytest

from tests.support.processes import COMMAND, environment, run_command
from tests.support.study import Study, refused
from tests.support.waiting import until

pytestmark = pytest.mark.slow


def test_another_programs_database_is_refused_and_left_as_it_is(tmp_path):
    file = tmp_path / "optuna?.db"
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript("CREATE TABLE studies (id); CREATE TABLE trials (id)")
    before = file.read_bytes()
    done = run_command("", "private", str(file), str(tmp_path), check=False)
    assert "another program's database" in done.stderr and "'studies', 'trials'" in done.stderr
    assert (done.returncode, list(tmp_path.iterdir()), file.read_bytes()) == (1, [file], before)


def test_a_worker_that_cannot_start_is_an_error_and_gives_no_random_points(tmp_path):
    """The stand-in fails as LightGBM does without OpenMP, but only once a request waits for it."""
    (tmp_path / "lightgbm.py").write_text(
        "import ctypes, os, time\n"
        "while not os.path.exists('fail'): time.sleep(0.01)\n"
        "ctypes.CDLL('libgomp.so.absent')\n"
    )
    command = [COMMAND, "private", tmp_path / "studies.db", tmp_path]
    env = environment("") | {"PYTHONPATH": str(tmp_path)}
    pipes = dict.fromkeys(["stdin", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, env=env, text=True, **pipes) as server:
        try:
            until((tmp_path / "address.json").exists)
            address = json.loads((tmp_path / "address.json").read_text())
            url, token = f"http://127.0.0.1:{address['port']}", f"Bearer {address['secret']}"
            options = {"headers": {"Authorization": token}, "timeout": 90, "trust_env": False}
            with httpx.Client(base_url=url, **options) as http:
                study = Study(http)
                study.add([{"params": {"x": i / 12}, "value": i} for i in range(12)])
                threading.Timer(0.2, (tmp_path / "fail").touch).start()
                for _ in range(2):
                    detail = refused(study.get("/suggest"), 500, "internal")
                    assert "worker could not start" in detail
        finally:
            (tmp_path / "fail").touch()
        assert "apt install libgomp1" in server.communicate(timeout=30)[1]
