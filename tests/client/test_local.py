"""The private server of a sqlite:/// URL, used by real scripts."""

import os
import signal
import stat
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from importlib.metadata import distribution
from pathlib import Path
from textwrap import dedent

import httpx
import psutil
import pytest
import quantiler

from tests.support.guides import ROOT
from tests.support.processes import Server, is_running
from tests.support.study import ok
from tests.support.waiting import until

INSTALLED_IN = distribution("quantiler-server").locate_file("")
PREAMBLE = """
import os, sys, quantiler
def bowl():
    return quantiler.create_study("bowl", {"x": quantiler.Float(-1, 1)}, direction="minimize")
def run(_=None):
    trial = bowl().suggest()
    trial.report(trial.params["x"] ** 2)
    return trial
"""


class Folder:
    """A user's folder, with a temporary folder and a state folder of its own."""

    def __init__(self, path, temporary):
        self.path, self.temporary, self.file = path, temporary, path / "my studies?.db"
        self.env = os.environ | {
            "QUANTILER_URL": f"sqlite:///{self.file.name}",
            "XDG_STATE_HOME": str(path / "state"),
            "TMPDIR": str(temporary),
            # The server keeps a path that holds its own package. It starts sooner without pandas.
            "PYTHONPATH": os.pathsep.join([str(ROOT / "tests/support/absent"), str(INSTALLED_IN)]),
        }
        self.env.pop("COVERAGE_PROCESS_CONFIG", None)
        (path / "app.py").write_text("raise SystemExit('the user has a module of this name')")

    @contextmanager
    def script(self, code):
        """A running script, in a process group of its own as under a terminal."""
        command = [sys.executable, "-u", "-W", "error", "-c", PREAMBLE + dedent(code)]
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        options = {"cwd": self.path, "env": self.env, "text": True, "process_group": 0}
        with subprocess.Popen(command, **pipes, **options) as process:
            try:
                yield process
            finally:
                process.kill()

    def output(self, code):
        with self.script(code) as process:
            printed, _ = process.communicate(timeout=200)
            assert process.returncode == 0
        return printed

    def processes(self):
        """Whatever has this folder's environment."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("TMPDIR") == str(self.temporary) and is_running(process):
                    found.append(process)
        return found

    def servers(self):
        return [process for process in self.processes() if "private" in process.cmdline()]


@pytest.fixture
def folder(tmp_path):
    with tempfile.TemporaryDirectory() as temporary:
        used = Folder(tmp_path, Path(temporary))
        yield used
        until(lambda: not used.processes())
        assert list(used.temporary.iterdir()) == []


def answer(process, line=""):
    print(line, file=process.stdin, flush=True)
    return process.stdout.readline().strip()


FROM_ANOTHER_FOLDER = """
import pickle, subprocess
study, url = bowl(), os.environ.pop("QUANTILER_URL")
for _ in range(14):
    trial = study.suggest()
    trial.report(trial.params["x"] ** 2)
os.mkdir("elsewhere")
os.chdir("elsewhere")
child = "import pickle, sys; pickle.load(sys.stdin.buffer).report(0.5)"
subprocess.run([sys.executable, "-c", child], input=pickle.dumps(study.suggest()), check=True)
command = [sys.executable, "-m", "quantiler"]
inner = ["sh", "-c", '"$@" annotate bowl {trial} by=me; echo 0.7', "sh", *command]
relative = url.replace("///", "///../")
subprocess.run([*command, "run", "bowl", "--url", relative, "--trials=1", "--", *inner], check=True)
print([(each.value, each.details["metadata"]) for each in study.trials()[14:]], os.listdir())
print(*sorted({trial.details["source"] for trial in study.trials()}))
"""


@pytest.mark.slow
def test_a_script_a_pickle_and_a_trials_command_share_a_file_that_serve_then_opens(folder):
    *_, results, sources = folder.output(FROM_ANOTHER_FOLDER).splitlines()
    assert (results, sources) == ("[(0.5, {}), (0.7, {'by': 'me'})] []", "initial model")
    assert [file.name for file in folder.path.glob("*.db*")] == [folder.file.name]
    assert stat.S_IMODE(folder.file.stat().st_mode) == 0o600
    moved = folder.file.rename(folder.path / "studies.db")
    folder.env["QUANTILER_URL"] = "sqlite:///studies.db"
    with Server(f"sqlite:///{moved}") as server:
        headers = {"Authorization": f"Bearer {server.create_token('team')}"}
        folder.output("run()")  # beside it, and without a token, as the file's owner
        study = ok(server.http.get("/studies/bowl", headers=headers))
    assert study["counts"]["completed"] == 17


@pytest.mark.slow
def test_forty_processes_of_a_pool_share_one_server_that_only_its_secret_opens(folder):
    with folder.script("""
        import multiprocessing
        import filelock, httpcore, httpx  # once, and not in each process
        def number(_):
            everyone.wait()
            return run().number
        context = multiprocessing.get_context("fork")
        everyone = context.Barrier(40)
        with context.Pool(40) as pool:
            print(sorted(pool.map(number, range(40), chunksize=1)))
            print(quantiler.open_dashboard(browser=False))
            print(bowl()._repr_html_())
            input()
    """) as script:
        numbers, link, notebook = (script.stdout.readline().strip() for _ in range(3))
        assert (numbers, len(folder.servers())) == (str(list(range(40))), 1)
        assert_is_private(folder, httpx.URL(link), notebook)


def assert_is_private(folder, link, notebook):
    (state,) = (folder.path / "state/quantiler/servers").iterdir()
    assert stat.S_IMODE(state.stat().st_mode) == 0o700
    commands = [word for process in folder.processes() for word in process.cmdline()]
    assert link.path.strip("/") not in " ".join([*commands, notebook])
    root = link.copy_with(raw_path=b"/")
    with httpx.Client(base_url=root, trust_env=False, timeout=60) as browser:
        for path in ("/", "/studies", "/healthz", "/metrics", "/private/users"):
            assert browser.get(path).status_code == 403
        assert "<title>" in browser.get(link).raise_for_status().text
        assert ok(browser.get(link.join("studies/bowl")))["counts"]["completed"] == 40
        assert not browser.cookies


@pytest.mark.slow
def test_it_outlives_ctrl_c_and_its_starter_and_ends_with_a_killed_last_user(folder):
    notebook = """
        import signal, time
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
        while True:
            try:
                if input() == "wait":
                    print("waiting")
                    while True:  # Python would miss a signal that comes just before a read.
                        time.sleep(0.01)
                print(run().number)
            except KeyboardInterrupt:
                print("interrupted")
    """
    with folder.script(notebook) as first, folder.script(notebook) as second:
        assert (answer(first), answer(second)) == ("0", "1")
        (server,) = folder.servers()
        assert answer(first, "wait") == "waiting"
        os.killpg(first.pid, signal.SIGINT)
        assert first.stdout.readline().strip() == "interrupted"
        assert answer(first) == "2"
        first.kill()
        first.wait()
        assert answer(second) == "3"
        assert folder.servers() == [server]
        server.kill()
        assert answer(second) == "4"
        folder.file.unlink()  # to start afresh, with the notebook still open
        assert answer(second) == "0"


@pytest.mark.slow
def test_a_file_that_is_no_database_is_named_and_left_alone(folder):
    folder.file.write_text("x,y\n" * 500)
    folder.env["PYTHONPATH"] = str(folder.path)  # with the user's own app.py
    said = folder.output("""
        try:
            bowl()
        except quantiler.Invalid as error:
            print(error)
    """)
    assert folder.file.name in said and "not a database" in said
    assert folder.file.read_text() == "x,y\n" * 500


@pytest.mark.parametrize("url", ["sqlite://studies.db", "sqlite:///", "sqlite:///:memory:"])
def test_a_url_without_a_file_shows_how_to_write_one(url):
    with pytest.raises(quantiler.Invalid, match=r"sqlite:///studies\.db"):
        quantiler.load_study("any", url=url)


@pytest.mark.slow
def test_a_dry_run_creates_no_file(folder):
    (folder.path / "s.yaml").write_text("direction: minimize\nparameters: {x: [7]}")
    words = ["run", "s.yaml", "--dry-run", "--", "echo", "{x}"]
    assert folder.output(f"from quantiler._cli import main; main({words})") == "# x=7\necho 7\n"
    assert not folder.file.exists()
