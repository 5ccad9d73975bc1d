"""How a worker shows `serve` that it runs, and learns that `serve` has ended.

It writes, where reading its input would be more usual: on Windows, a thread that waits for
input keeps NumPy from loading (numpy/numpy#24290).
"""

import os
import signal
import threading
import time
from contextlib import suppress

from app.children import pipe_to_parent

PULSE_SECONDS = 1


class Pulse:
    name = ""
    """The worker's id, once it has one. Each beat is a line that holds it."""

    def start(self) -> None:
        threading.Thread(target=self._beat, args=[pipe_to_parent()], daemon=True).start()

    def _beat(self, pipe: int) -> None:
        with suppress(OSError):
            while True:
                os.write(pipe, self.name.encode() + b"\n")
                time.sleep(PULSE_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)
