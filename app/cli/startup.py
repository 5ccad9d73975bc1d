"""What a command needs before it runs. Each thing that can be missing gets one clear line."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from app.domain.errors import Invalid
from app.logs import set_up_logging
from app.settings import Settings
from app.storage.database import Database, DatabaseDown

log = logging.getLogger("quantiler.server")

_CLEAN_UP_SECONDS = 6
_CLIENT_SETTINGS = ("SPOOL_DIR", "RETRY_SECONDS")
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


@contextmanager
def configured() -> Iterator[tuple[Settings, Database]]:
    """Set up settings, logs and the database. SIGTERM and Ctrl-C leave the block cleanly."""
    settings = _settings()
    set_up_logging(settings)
    _warn_of_misspelt_settings()
    for number in _STOP_SIGNALS:
        signal.signal(number, _exit_once)
    database = Database(settings.database_url, settings.pool_size)
    try:
        yield settings, database
    except (DatabaseDown, DBAPIError) as error:
        cause = (error if isinstance(error, DatabaseDown) else DatabaseDown(error)).cause
        raise Invalid(
            f"Cannot use the database at {database.location} (QUANTILER_DATABASE_URL): {cause}"
        ) from None
    finally:
        database.close()


@contextmanager
def listening(host: str, port: int) -> Iterator[socket.socket]:
    """Open the listening socket. Do so first, so that a taken port fails before anything starts."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        is_dual = host == "::" and socket.has_dualstack_ipv6()
        listener = socket.create_server(
            address, family=family, backlog=socket.SOMAXCONN, dualstack_ipv6=is_dual
        )
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "not a host name").partition(" (while")[0]
        raise Invalid(
            f"Cannot listen on {host}:{port}: {cause}. Try another --host or --port."
        ) from None
    with listener:
        # Connections inherit this. uvloop sets it too, but asyncio's own loop does not on such a
        # socket, and each answer's body would then wait for the acknowledgement of its head.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield listener


def when_input_ends(action: Callable[[], None]) -> None:
    """Call `action` in a thread once standard input ends, as it does when the parent ends."""
    # On Windows, a thread that reads descriptor 0 keeps NumPy from loading (numpy/numpy#24290).
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def wait() -> None:
        os.read(pipe, 1)
        action()

    threading.Thread(target=wait, daemon=True).start()


def stop_this_process() -> None:
    """Start the same orderly shutdown as SIGTERM does. Any thread may call it."""
    os.kill(os.getpid(), signal.SIGTERM)


def end_within(seconds: float) -> None:
    """End the process by force after so long, as a clean-up can hang on the database."""
    last_resort = threading.Timer(seconds, os._exit, [1])
    last_resort.daemon = True
    last_resort.start()


def _exit_once(*_: object) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)  # a second signal must not cut the clean-up short
    end_within(_CLEAN_UP_SECONDS)
    raise SystemExit(0)


def _warn_of_misspelt_settings() -> None:
    """Warn only of near misses, since the client and Kubernetes set QUANTILER_* variables too."""
    known = [name.upper() for name in Settings.model_fields]
    for variable in os.environ:
        name = variable.removeprefix("QUANTILER_")
        close = name != variable and get_close_matches(name, known, n=1, cutoff=0.65)
        if close and close[0] != name and name not in _CLIENT_SETTINGS:
            log.warning(f"{variable} is not a setting. Did you mean QUANTILER_{close[0]}?")


def _settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        finding = error.errors()[0]
        raise Invalid(f"QUANTILER_{str(finding['loc'][0]).upper()}: {finding['msg']}.") from None
