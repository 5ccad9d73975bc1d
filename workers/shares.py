"""How a worker's time is shared: no turn waits behind turns that are much longer than its own.

One turn runs on each core. A study that is much quicker than those starts beside them, in a
further process, and the system shares out the cores. The last process is kept for quick studies.
"""

from collections.abc import Sequence

from app.studies.model.claims import ANY_LENGTH

MUCH_LONGER = 4
FURTHER_PROCESSES = 4
QUICK_SECONDS = 0.25
_SHORTEST_SECONDS = 0.025


def longest_admitted(running: Sequence[float], cores: int) -> float | None:
    """How long a study's last turn may have been, for it to start beside turns of these lengths."""
    if len(running) < cores:
        return ANY_LENGTH
    longest = sorted(running)[cores - 1] / MUCH_LONGER
    if len(running) >= cores + FURTHER_PROCESSES - 1:
        longest = min(longest, QUICK_SECONDS)
    return longest if longest >= _SHORTEST_SECONDS else None
