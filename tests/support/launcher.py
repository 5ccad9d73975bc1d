"""Starts `quantiler-server` by forking a process that has imported it already.

Importing is nine tenths of a start. What runs is the same script, in a process of its own.
"""

import gc
import json
import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from functools import cache
from importlib import import_module
from pathlib import Path

_PRELOADED = [
    "alembic.command",
    "app.cli.commands",
    "app.cli.server",
    "workers.preload",
    "workers.worker",
]
_one_at_a_time = threading.Lock()


class Forked:
    """The part of `subprocess.Popen` that the tests use, for a Python script and named files."""

    def __init__(self, command, *, env, stdout, stderr, process_group=None):
        self.returncode = None
        outputs = [stdout.name, stderr.name]
        self.pid = _ask(command=command, env=env, outputs=outputs, process_group=process_group)

    def poll(self):
        if self.returncode is None:
            self.returncode = _ask(poll=self.pid)
        return self.returncode

    def wait(self, timeout=60):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("quantiler-server", timeout)
            time.sleep(0.01)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@cache
def _launcher():
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    absent = {"PYTHONPATH": str(Path(__file__).with_name("absent"))}  # as for the commands
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(
        [sys.executable, "-P", __file__], env=os.environ | threads | absent, **pipes
    )


def _ask(**request):
    with _one_at_a_time:
        _launcher().stdin.write(json.dumps(request).encode() + b"\n")
        _launcher().stdin.flush()
        return json.loads(_launcher().stdout.readline())


def _fork_on_request():
    """Returns only in a child, with the request that it was forked for."""
    for request in map(json.loads, sys.stdin):
        if "poll" in request:
            ended, status = os.waitpid(request["poll"], os.WNOHANG)
            answer = os.waitstatus_to_exitcode(status) if ended else None
        elif not (answer := os.fork()):
            return request
        print(json.dumps(answer), flush=True)
    sys.exit()


def _become(command, env, outputs, process_group):
    if process_group is not None:
        os.setpgid(0, process_group)
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    for stream, output in zip((sys.stdout, sys.stderr), outputs, strict=True):
        os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), stream.fileno())
    os.environ.clear()
    os.environ.update(env)
    sys.argv[:] = command
    runpy.run_path(command[0], run_name="__main__")


if __name__ == "__main__":
    for name in _PRELOADED:
        import_module(name)
    gc.freeze()  # else each child would copy all that memory to collect it, at the latest on exit
    _become(**_fork_on_request())
