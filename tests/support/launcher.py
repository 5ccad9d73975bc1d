"""Starts `quantiler-server` by forking a process that has imported it already.

Importing is nine tenths of a start. What runs is the same `main`, in a process of its own.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from functools import cache
from importlib import import_module

_PRELOADED = [
    "alembic.command",
    "app.cli.commands",
    "app.cli.server",
    "app.storage.postgres",
    "workers.worker",
]
_one_at_a_time = threading.Lock()


class Forked:
    """The part of `subprocess.Popen` that the tests use. All output goes to the file."""

    def __init__(self, arguments, env, output):
        self.returncode = None
        self.pid = _ask(arguments=arguments, env=env, output=output)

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
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-P", __file__], env=os.environ | threads, **pipes)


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


def _become(arguments, env, output):
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), stream.fileno())
    os.environ.clear()
    os.environ.update(env)
    sys.argv[1:] = arguments
    import_module("app.cli").main()


if __name__ == "__main__":
    for name in _PRELOADED:
        import_module(name)
    _become(**_fork_on_request())
