"""The product's commands, as real processes."""

import json
import os
import subprocess
import sys
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.support.launcher import Forked
from tests.support.waiting import free_port, until

COMMAND = str(Path(sys.executable).with_name("quantiler-server"))
_PYTHON = [sys.executable, "-P"]


def environment(database_url, **settings):
    """This process's variables, with QUANTILER_* ones only as given."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("QUANTILER_")}
    settings["database_url"] = database_url
    # LightGBM imports scikit-learn and pandas where they are installed, which doubles a start.
    inherited["PYTHONPATH"] = str(Path(__file__).with_name("absent"))
    return inherited | {f"QUANTILER_{name.upper()}": str(x) for name, x in settings.items()}


def is_running(process):
    """For a `psutil.Process`. An orphan that has ended may never be reaped in a container."""
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _start(command, **options):
    """A script of this environment is forked from the launcher, where the system allows."""
    words = command[2:] if command[:2] == _PYTHON else command
    is_ours = words[0] == COMMAND or words != command
    if sys.platform == "linux" and is_ours and "cwd" not in options:
        return Forked(words, **options)
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)


def run_command(database_url, *arguments, check=True, **settings):
    command, env = [COMMAND, *arguments], environment(database_url, **settings)
    with tempfile.NamedTemporaryFile("w+") as out, tempfile.NamedTemporaryFile("w+") as err:
        process = _start(command, env=env, stdout=out, stderr=err)
        try:
            done = subprocess.CompletedProcess(command, process.wait(120), out.read(), err.read())
        finally:
            process.kill()
    assert not check or done.returncode == 0, done.stderr
    return done


class Process:
    """A long-running command. As a context manager it starts and stops; `start` restarts it."""

    def __init__(self, database_url, arguments, **settings):
        self.database_url = database_url
        self.command = [COMMAND, *arguments]
        self.env = environment(database_url, **settings)
        self.popen_options = {}
        self._output = tempfile.NamedTemporaryFile("a+b", buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._output.close)  # not at `stop`: tests read the log after it

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        return self.log_since(0)

    def log_since(self, offset):
        self._output.seek(offset)
        return self._output.read().decode(errors="replace")

    @property
    def entries(self):
        """The log's JSON lines."""
        return [json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{")]

    @property
    def children(self):
        return list(filter(is_running, psutil.Process(self.process.pid).children(recursive=True)))

    def child(self, command):
        """The one process that it runs with that command, such as "worker", or None."""
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if is_running(child) and command in child.cmdline():
                    return child
        return None

    def start(self, *, wait=True):
        self._earlier_output = os.fstat(self._output.fileno()).st_size
        streams = {"stdout": self._output, "stderr": self._output}
        self.process = _start(self.command, env=self.env, **streams, **self.popen_options)
        if wait:
            until(self.has_started)

    def stop(self):
        """SIGTERM; returns the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(20)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def has_started(self):
        assert self.process.poll() is None, self.log
        return self.is_ready()

    def is_ready(self):
        raise NotImplementedError


class Worker(Process):
    def __init__(self, database_url, **settings):
        super().__init__(database_url, ["worker"], **settings)

    def is_ready(self):
        return "worker started" in self.log_since(self._earlier_output)


class Server(Process):
    """`serve`, or `api` alone. It keeps its `url` through restarts; `http` is a client for it."""

    def __init__(self, database_url, command="serve", **settings):
        self.port = free_port()
        super().__init__(database_url, [command, "--port", str(self.port)], **settings)
        self.url = f"http://127.0.0.1:{self.port}"
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=None)
        self.http = httpx.Client(base_url=self.url, timeout=120, limits=limits, trust_env=False)

    def __exit__(self, *_):
        self.http.close()
        self.stop()

    def is_ready(self):
        with suppress(httpx.TransportError):
            return self.http.get("/healthz").is_success
        return False

    def metric(self, name, **labels):
        """The sum of the samples that have those labels."""
        families = text_string_to_metric_families(self.http.get("/metrics").raise_for_status().text)
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def create_token(self, name, scope="write", prefix=""):
        options = ["--scope", scope, "--prefix", prefix]
        return run_command(self.database_url, "token", "create", name, *options).stdout.strip()
