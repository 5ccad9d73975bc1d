"""What the processes that this program starts have in common."""

import gc
import multiprocessing
import os
import signal
import threading

from app.logs import set_up_logging
from app.settings import Settings


def set_up_child(settings: Settings) -> None:
    """Make a `multiprocessing` child log like its parent and end with it, even after `kill -9`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    gc.set_threshold(20_000)  # by default, collecting garbage is much of a large request
    set_up_logging(settings)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)
