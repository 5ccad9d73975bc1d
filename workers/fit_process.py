"""A fit process from the inside. It publishes nothing, so it may be killed at any time."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import NamedTuple

from app.logs import set_up_logging
from app.settings import Settings
from app.storage.database import Database
from app.studies.context import StudyRef
from workers.memory import Memory
from workers.turn import take_turn


class Job(NamedTuple):
    study_id: str
    only_analysis: bool
    outages: int
    """How many the worker has seen."""


def load_libraries() -> str | None:
    """Those that a first fit would take seconds to import. Returns what to tell the operator."""
    import_module("scipy.optimize")
    # LightGBM imports these wherever they are installed, which takes seconds, for parts not used.
    unused = [name for name in ("pandas", "sklearn") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(unused))  # type: ignore[arg-type]
    try:
        import_module("lightgbm")
    except OSError as error:
        return (
            "LightGBM needs the OpenMP library: `apt install libgomp1`, `dnf install libgomp` or "
            f"`brew install libomp`. ({str(error).splitlines()[0]})"
        )
    finally:
        for name in unused:
            del sys.modules[name]
    return None


def serve(worker: Connection, settings: Settings) -> None:
    """Sends first why it cannot work, or None. Then it answers each job with its outcomes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the worker ends it
    set_up_logging(settings)
    threading.Thread(target=_end_with_the_worker, daemon=True).start()
    obstacle = load_libraries()
    database, memory, outages = Database(settings.database_url, pool_size=1), Memory(), 0
    gc.freeze()  # else every full collection walks all imported modules
    with suppress(EOFError, ConnectionError):
        worker.send(obstacle)
        while True:
            job: Job = worker.recv()
            if job.outages != outages:
                memory.clear()
                outages = job.outages
            ref = StudyRef(database, job.study_id)
            for outcome in take_turn(ref, memory, only_analysis=job.only_analysis):
                worker.send(outcome)


def _end_with_the_worker() -> None:
    worker = multiprocessing.parent_process()
    assert worker is not None
    worker.join()
    os._exit(0)
