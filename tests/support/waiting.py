import os
import socket
import time

SLOWNESS = float(os.environ.get("QUANTILER_TEST_SLOWNESS", 1))
"""Multiplies the limits on waiting, for a machine that is busy with other work."""


def until(condition, seconds=90):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds * SLOWNESS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.02)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
