"""The progress bar of a run."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from quantiler._errors import QuantilerError
from quantiler._text import printable, rounded

if TYPE_CHECKING:
    from tqdm import tqdm

    from quantiler._study import Study


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class ProgressBar:
    def __init__(
        self, study: Study, total: int | None, is_wanted: bool, fixed: Mapping[str, Any] | None
    ) -> None:
        self._study = study
        self._fixed = fixed
        self._next_look = 0.0
        self._lock = threading.Lock()
        self._bar = None
        if is_wanted and _is_watched():
            from tqdm import tqdm  # Here, since it takes long to import.

            self._bar = tqdm(total=total, desc=study.name, unit="trial", smoothing=0)

    def advance(self) -> None:
        if self._bar is not None:
            if time.monotonic() >= self._next_look:
                self._next_look = time.monotonic() + 1
                self._show_best(self._bar)
            with self._lock:
                self._bar.update()

    def close(self) -> None:
        if self._bar is not None:
            self._show_best(self._bar)
            self._bar.close()

    def _show_best(self, bar: tqdm) -> None:  # type: ignore[type-arg]
        # Only the server knows the best: other clients, limits and noise all count.
        query = {"fixed": self._fixed}
        with suppress(QuantilerError):
            best = self._study._call("GET", "/best", query=query, timeout=2, retry_seconds=0)[
                "trials"
            ]
            if best:
                value = best[0]["value"]
                text = f"{len(best)} on the front" if value is None else f"best {rounded(value)}"
                bar.set_postfix_str(printable(text), refresh=False)
