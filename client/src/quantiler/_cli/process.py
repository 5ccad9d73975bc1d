"""One run of a program: starting it, timing it, and ending it with its children."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from quantiler._errors import QuantilerError

Process = subprocess.Popen[bytes]

GRACE_SECONDS = 5.0
# The code for Windows also works elsewhere, so the tests set this to try it.
IS_WINDOWS = sys.platform == "win32"
_NEW_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
_BREAK = getattr(signal, "CTRL_BREAK_EVENT", signal.SIGTERM)
# Windows hands a batch file to cmd.exe, which acts on these however they are quoted.
_READ_BY_CMD = re.compile(r'[%!^&|<>"\r\n]')


class TimedProcess:
    """A process and its clock. A thread waits for it, since polling would blur its time.

    That thread starts it too. In the main one, a signal could raise before the process is noted.
    """

    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._launch = Future[Process]()
        self._ended: float | None = None
        self.status = 0
        self.has_ended = threading.Event()

    @property
    def seconds(self) -> float:
        """How long it ran, or has run so far."""
        return (self._ended or time.perf_counter()) - self._started

    def start(self, words: list[str], stdout: Path, stderr: Path, env: Mapping[str, str]) -> None:
        """Start the program, which appends its output to these files."""
        # Files, not pipes: a chatty program cannot block, nor a leftover child hold us up.
        with stdout.open("ab") as out, stderr.open("ab") as err:
            options = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err, "env": env}
            arguments = words, options
            threading.Thread(None, self._run, "quantiler-clock", arguments, daemon=True).start()
            try:
                self._launch.result()
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", None) or error
                hint = " No shell reads it: give each word apart." if " " in words[0] else ""
                raise QuantilerError(f"cannot start {words[0]!r}: {cause}.{hint}") from None

    def end(self) -> None:
        """End the program and its children, unless it has ended by itself."""
        never_ran = self._launch.cancel() or self._launch.exception()
        if not never_ran and not self.has_ended.is_set():
            process = self._launch.result()
            (_end_descendants if IS_WINDOWS else _end_group)(process)
            process.kill()
            self.has_ended.wait()

    def failure(self) -> str | None:
        """Return what the exit status says of a failure, or None for success."""
        if self.status in (-signal.SIGTERM, 128 + signal.SIGTERM):
            # A scheduler signals every process of a job; give our own signal time to arrive.
            time.sleep(1)
        if self.status < 0:
            return f"killed by signal {-self.status} ({signal.strsignal(-self.status)})"
        return f"exit status {self.status}" if self.status else None

    def _run(self, words: list[str], options: dict[str, Any]) -> None:
        if not self._launch.set_running_or_notify_cancel():
            return
        self._started = time.perf_counter()
        try:
            process = start_in_new_group(words, **options)
        except Exception as error:
            self._launch.set_exception(error)
            return
        self._launch.set_result(process)
        self.status = process.wait()
        self._ended = time.perf_counter()
        self.has_ended.set()


def start_in_new_group(words: list[str], **options: Any) -> Process:
    """Start a command in a process group of its own."""
    if not IS_WINDOWS:
        return subprocess.Popen(words, start_new_session=True, **options)
    # CreateProcess looks beside the running interpreter before it looks at PATH. In a virtual
    # environment, `python` would be the base interpreter (CPython issue 86207).
    program = shutil.which(words[0]) or words[0]
    if program.lower().endswith((".bat", ".cmd")) and any(map(_READ_BY_CMD.search, words[1:])):
        raise ValueError(
            'cmd.exe would act on % ! ^ & | < > or " in the arguments of a batch file; '
            "read the values from QUANTILER_PARAMS"
        )
    return subprocess.Popen([program, *words[1:]], creationflags=_NEW_GROUP, **options)


def _end_group(process: Process) -> None:
    """Send SIGTERM to the process group, and SIGKILL once the grace period is over."""
    assert sys.platform != "win32"
    deadline = time.monotonic() + GRACE_SECONDS
    with suppress(ProcessLookupError, PermissionError):
        try:
            os.killpg(process.pid, signal.SIGTERM)
            while time.monotonic() < deadline:
                time.sleep(0.02)
                os.killpg(process.pid, 0)  # Raises once the group is empty.
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def _end_descendants(process: Process) -> None:
    """Send Ctrl-Break to the group, then kill its members one by one: Windows kills no group."""
    import psutil

    def with_descendants(known: list[psutil.Process]) -> list[psutil.Process]:
        found = list(known)
        for member in known:
            with suppress(psutil.Error):
                found += member.children(recursive=True)
        return found

    with suppress(psutil.NoSuchProcess):
        members = with_descendants([psutil.Process(process.pid)])
        with suppress(OSError):  # Without a console, there is no Ctrl-Break.
            process.send_signal(_BREAK)
            members = psutil.wait_procs(members, GRACE_SECONDS)[1]
        for member in with_descendants(members):
            with suppress(psutil.Error):
                member.kill()
