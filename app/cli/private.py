"""The private server that a client starts for a `sqlite:///` URL.

It is the API and the worker of `serve`, behind a secret that only its user can read. It ends when
its last user does. The client's side is `quantiler._local`.
"""

import asyncio
import json
import os
import secrets
import socket
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import URL
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.problems import problem
from app.api.runtime import Runtime, WorkerFailed
from app.cli import startup
from app.cli.server import run_api
from app.cli.supervisor import Supervisor
from app.domain.errors import Invalid, brief
from app.storage.migrate import migrate
from app.storage.schema import VERSION_TABLE

_HAND_OVER_SECONDS = 30


def serve_privately(file: Path, folder: Path) -> None:
    """Serve the file until its last user ends. The address and the secret go into `folder`."""
    _refuse_another_programs(file)
    users = Users()
    startup.when_input_ends(users.leave)
    os.umask(0o077)  # a new database is as private as its server
    url = URL.create("sqlite", database=str(file)).render_as_string()
    os.environ.update(QUANTILER_DATABASE_URL=url, QUANTILER_ROOT_PATH="")
    os.environ.setdefault("QUANTILER_LOG_LEVEL", "warning")
    os.chdir(folder)  # the user's folder may be removed meanwhile
    with (
        startup.listening("127.0.0.1", 0) as listener,
        _published(folder, listener) as secret,
        startup.configured() as (settings, database),
    ):
        migrate(database)
        with Supervisor(database) as worker:
            # Unlike `serve`, it does not wait for the worker: the first points need no model.
            runtime = Runtime(settings, database, worker.started, checks_tokens=False)
            run_api(runtime, listener, lambda app: PrivateAccess(app, runtime, secret, users))


def _refuse_another_programs(file: Path) -> None:
    """Raise `Invalid` if the file has tables, and none is ours. It is left exactly as it is."""
    existing = f"{file.absolute().as_uri()}?mode=rw"
    # Whatever else is wrong with the file shows when it is opened for use.
    with suppress(sqlite3.Error), closing(sqlite3.connect(existing, uri=True)) as db:
        tables = [x for (x,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        if tables and VERSION_TABLE not in tables:
            raise Invalid(
                f"It is another program's database, with tables such as {brief(tables[:3])}. "
                "Name a new file. To bring Optuna's trials along, import a CSV of "
                "study.trials_dataframe()."
            )


class Users:
    """Counts the processes that use this server, and stops it when none is left."""

    def __init__(self) -> None:
        self.count = 1  # the process that started it
        self._lock = threading.Lock()

    def join(self) -> bool:
        """Add a user, unless the server is already stopping."""
        with self._lock:
            self.count += self.count > 0
            return self.count > 0

    def leave(self) -> None:
        """Remove a user."""
        with self._lock:
            self.count -= 1
            if not self.count:
                startup.stop_this_process()


@contextmanager
def _published(folder: Path, listener: socket.socket) -> Iterator[str]:
    """Hold the lock that says this server runs, write its address, and yield its secret."""
    try:
        lock = FileLock(folder / "server.lock").acquire(_HAND_OVER_SECONDS, poll_interval=0.01)
    except Timeout:
        raise Invalid("Another private server has the file, and does not answer.") from None
    with lock:
        secret, address = secrets.token_urlsafe(32), folder / "address.json"
        draft = address.with_suffix(".tmp")
        draft.write_text(json.dumps({"port": listener.getsockname()[1], "secret": secret}))
        draft.replace(address)
        try:
            yield secret
        finally:
            address.unlink(missing_ok=True)


class PrivateAccess:
    """Middleware that refuses every request without the secret, and serves `/private`."""

    def __init__(self, app: ASGIApp, runtime: Runtime, secret: str, users: Users) -> None:
        self._app, self._runtime = app, runtime
        self._secret, self._users = secret.encode(), users
        self._file = Path(runtime.database.location)
        self._opened = self._file.stat()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        answer = await self._route(Request(scope))
        return await answer(scope, receive, send)

    async def _route(self, request: Request) -> ASGIApp:
        path = request.scope["path"]
        # A browser has the secret as a sub-path. A cookie would also go to other users' ports.
        if self._is_secret(first := path.removeprefix("/").partition("/")[0]):
            request.scope["headers"].insert(0, (b"x-forwarded-prefix", f"/{first}".encode()))
            with suppress(WorkerFailed):  # else the dashboard would say that no worker runs
                await self._runtime.worker_start()
        elif not self._is_secret(request.headers.get("authorization", "").removeprefix("Bearer ")):
            detail = "This server is private. Open its dashboard with `quantiler dashboard`."
            return problem(403, "forbidden", detail)
        if self._is_file_replaced():
            # Results written to a deleted file would be lost. The client starts a new server.
            startup.stop_this_process()
            return problem(503, "unavailable", f"{self._file} was deleted or replaced.")
        if path == "/private/users":
            if request.method == "POST":
                return self._hold
            return Response(headers={"Quantiler-Users": str(self._users.count)})
        return self._app

    def _is_secret(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), self._secret)

    def _is_file_replaced(self) -> bool:
        try:
            return not os.path.samestat(self._file.stat(), self._opened)
        except FileNotFoundError:
            return True

    async def _hold(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Count the caller as a user until its connection closes, as it does when it is killed."""
        if not self._users.join():
            await problem(503, "unavailable", "The server is stopping.")(scope, receive, send)
            return
        try:
            headers = [(b"quantiler-users", b"%d" % self._users.count)]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            while not self._runtime.waiters.is_closing:
                with suppress(TimeoutError):
                    if (await asyncio.wait_for(receive(), 0.1))["type"] == "http.disconnect":
                        return
            await send({"type": "http.response.body"})
        finally:
            self._users.leave()
