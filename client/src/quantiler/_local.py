"""The private server behind a `sqlite:///` URL: starting it, joining it and leaving it.

It is `quantiler-server private`, which listens on loopback and wants a secret with every request.
Its address and secret stand in a folder that only this user can read. Each process that uses it
holds one connection open, and the server ends when the last of them closes.
"""

import atexit
import hashlib
import html
import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_state_path

from quantiler._errors import Invalid

_PREFIX = "sqlite:///"
_HOST = "127.0.0.1"
_START_SECONDS = 120
_STOP_SECONDS = 5
_POLL_SECONDS = 0.01
_NOT_INSTALLED = (
    "A sqlite:/// URL needs the server's package, quantiler-server, in this Python (3.11 or "
    "later). Install it with `pip install .` in a clone of Quantiler, or give the URL of a server."
)


class _Server(NamedTuple):
    """A running server, with the connection that counts this process among its users."""

    port: int
    secret: str
    connection: socket.socket
    folder: Path

    @property
    def has_ended(self) -> bool:
        """Whether the connection is closed. The server sends nothing else on it."""
        try:
            self.connection.recv(1)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True


_joined: dict[Path, _Server] = {}
_joining = threading.Lock()
# Kept until they end, so that no zombie is left.
_started: list[subprocess.Popen[bytes]] = []


def database_file(url: str) -> Path | None:
    """Return the full path of a `sqlite:///` URL's file; None for any other kind of URL."""
    if not url.lower().startswith("sqlite:"):
        return None
    name = url[len(_PREFIX) :]
    if not url.lower().startswith(_PREFIX) or name in ("", ":memory:"):
        raise Invalid(
            "a SQLite URL names a file: sqlite:///studies.db in the current folder, or "
            "sqlite:////data/studies.db with a full path"
        )
    if (file := Path(name).expanduser().resolve()).is_dir():
        raise Invalid(f"{file} is a folder; name a file in it, such as studies.db")
    return file


def join(file: Path) -> tuple[str, str]:
    """Return the URL and the secret of the file's server, which is started if none runs."""
    with _joining:
        if file in _joined and _joined[file].has_ended:
            _joined.pop(file).connection.close()
        if file not in _joined:
            _joined[file] = _connect_or_start(file)
        return f"http://{_HOST}:{_joined[file].port}", _joined[file].secret


def dashboard_links(file: Path, page: str) -> tuple[str, str]:
    """Return the secret link to a page of the dashboard, and that of a file which redirects to it.

    A browser is given the second, since other users can read its command line.
    """
    url, secret = join(file)
    link, redirect = f"{url}/{secret}{page}", _joined[file].folder / "dashboard.html"
    redirect.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(link)}">')
    return link, redirect.as_uri()


def _connect_or_start(file: Path) -> _Server:
    from filelock import FileLock

    # A home folder may be shared among machines.
    key = hashlib.sha256(os.fsencode(f"{socket.gethostname()}:{file}")).hexdigest()[:16]
    folder = user_state_path("quantiler", appauthor=False) / "servers" / key
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Invalid(
            f"cannot create {folder}, which a sqlite:/// URL needs: {error.strerror}. "
            "Set XDG_STATE_HOME to a folder that you can write to"
        ) from None
    deadline = time.monotonic() + _START_SECONDS
    # One process at a time, so that of many only the first starts a server.
    with FileLock(folder / "start.lock"):
        while _is_running(folder) and time.monotonic() < deadline:
            if server := _connect(folder):
                return server
            time.sleep(_POLL_SECONDS)  # It is starting or stopping.
        (folder / "address.json").unlink(missing_ok=True)
        process = _start(file, folder)
        assert process.stdin
        with process.stdin:  # It counts as a user, until this process has connected.
            for module in ("httpx", "httpcore"):  # They load while the server does.
                import_module(module)
            while process.poll() is None and time.monotonic() < deadline:
                if server := _connect(folder):
                    return server
                time.sleep(_POLL_SECONDS)
    log = folder / "server.log"
    *_, cause = ["it did not answer", *log.read_text("utf-8", "replace").splitlines()]
    raise Invalid(
        f"cannot open {file}: {cause.removeprefix('quantiler-server: ')} (The log is {log}.)"
    )


def _is_running(folder: Path, wait: float = 0) -> bool:
    from filelock import FileLock, Timeout

    with suppress(Timeout), FileLock(folder / "server.lock").acquire(wait, _POLL_SECONDS):
        return False
    return True


def _start(file: Path, folder: Path) -> subprocess.Popen[bytes]:
    from importlib.metadata import PackageNotFoundError, distribution

    try:
        installed_in = Path(str(distribution("quantiler-server").locate_file("")))
    except PackageNotFoundError:
        raise Invalid(_NOT_INSTALLED) from None
    # In a session of its own, Ctrl-C and a closed terminal do not reach it.
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    # The user's folder or PYTHONPATH may hold a package of its own named `app`.
    path = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    is_needed = installed_in in map(Path, path)
    apart["env"] = os.environ | {"PYTHONPATH": os.pathsep.join(path) if is_needed else ""}
    command = [sys.executable, "-P", "-m", "app.cli", "private", str(file), str(folder)]
    with (folder / "server.log").open("wb") as log:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, **apart)
    _started[:] = [*(each for each in _started if each.poll() is None), process]
    return process


def _connect(folder: Path) -> _Server | None:
    with suppress(OSError, HTTPException):
        address = json.loads((folder / "address.json").read_bytes())
        port, secret = address["port"], address["secret"]
        connection = _request_users("POST", port, secret)[0]
        connection.setblocking(False)
        return _Server(port, secret, connection, folder)
    return None


def _request_users(method: str, port: int, secret: str) -> tuple[socket.socket, int]:
    """Return the open connection, and the number of users that the server has."""
    http = HTTPConnection(_HOST, port, timeout=_START_SECONDS)
    try:
        http.request(method, "/private/users", headers={"Authorization": f"Bearer {secret}"})
        with http.getresponse() as answer:
            if answer.status != 200:
                raise HTTPException(answer.reason)
            return http.sock.dup(), int(answer.headers["Quantiler-Users"])
    finally:
        http.close()


@atexit.register
def _leave() -> None:
    """Disconnect. The last user waits for the server's end, so that it leaves a closed file."""
    for server in _joined.values():
        users = 0
        with suppress(OSError, HTTPException), server.connection:
            if not server.has_ended:
                connection, users = _request_users("GET", server.port, server.secret)
                connection.close()
        if users == 1:
            _is_running(server.folder, wait=_STOP_SECONDS)
    _joined.clear()


def _forget_after_fork() -> None:
    """Drop the parent's connections: a forked child becomes a user only by a request of its own."""
    global _joining
    _joining = threading.Lock()
    for server in _joined.values():
        server.connection.close()
    _joined.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_after_fork)
