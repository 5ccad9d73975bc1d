"""Finished runs on disk, so that a command resumes and a peer's run is made once."""

import hashlib
import json
import os
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import app.search

T = TypeVar("T")

DEFAULT_CACHE = Path(__file__).parent / ".cache"
_SEARCH_CODE = [
    *sorted(Path(app.search.__file__).parent.rglob("*.py")),
    Path(__file__).parent / "suite" / "local.py",
]
# Taken at import, since the files may be edited while a long command runs.
SEARCH_DIGEST = hashlib.sha256(b"".join(map(Path.read_bytes, _SEARCH_CODE))).hexdigest()[:10]
_PEER_PACKAGES = {
    "random-search": "numpy",
    "optuna": "optuna",
    "syne-tune": "syne-tune",
    "baybe": "baybe",
}
"""By the start of a method's name."""


def release_of(method: str) -> str:
    """A peer's version, or the digest of our search, so that no stale run is reported."""
    packages = [package for start, package in _PEER_PACKAGES.items() if method.startswith(start)]
    return version(packages[0]) if packages else SEARCH_DIGEST


def cached(path: Path, make: Callable[[], T]) -> T:
    """What `path` holds as JSON. It is made first if it is not there."""
    if not path.exists():
        text = json.dumps(make())
        path.parent.mkdir(parents=True, exist_ok=True)
        # An interrupted write must not pass for a run.
        part = path.with_suffix(f".{os.getpid()}")
        part.write_text(text)
        part.replace(path)
    return json.loads(path.read_text())
