"""A table of real compressed sizes, in which the best filter is poor unless its width is right."""

import bz2
import lzma
import zlib
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.search.arrays import generator
from benchmarks.suite.tables import Table

_Bytes = NDArray[np.uint8]
_RECORDS = 700


def _lagged(data: _Bytes, width: int) -> _Bytes:
    return np.concatenate([np.zeros(width, dtype=np.uint8), data[:-width]])


def _lzma(data: bytes, level: int) -> bytes:
    # The preset's own dictionary takes far longer to set up than this file takes to compress.
    chain = [{"id": lzma.FILTER_LZMA2, "preset": level, "dict_size": 1 << 14}]
    return lzma.compress(data, lzma.FORMAT_RAW, filters=chain)


_CODECS: dict[str, Callable[[bytes, int], bytes]] = {
    "deflate": zlib.compress,
    "bzip2": bz2.compress,
    "lzma": _lzma,
}
_FILTERS: dict[str, Callable[[_Bytes, int], _Bytes]] = {
    "none": lambda data, width: data,
    "shuffle": lambda data, width: np.concatenate([data[i::width] for i in range(width)]),
    "delta": lambda data, width: data - _lagged(data, width),
    "xor": lambda data, width: data ^ _lagged(data, width),
}
_OPTIONS: dict[str, list[Any]] = {
    "codec": list(_CODECS),
    "level": [1, 6, 9],
    "filter": list(_FILTERS),
    "width": list(range(1, 17)),
    "block": [2_000, 4_000, 8_000],
}


def _sensor_log() -> _Bytes:
    """Records of 10 bytes: a clock, and three 16-bit channels that drift."""
    rng = generator(0)
    records = np.empty(_RECORDS, dtype=[("clock", "<u4"), ("channels", "<u2", 3)])
    records["clock"] = np.cumsum(rng.integers(999, 1_002, _RECORDS))
    drift = rng.integers(-1, 2, (_RECORDS, 3)) + np.array([3, -7, 0])
    records["channels"] = 30_000 + np.cumsum(drift, axis=0)
    return np.frombuffer(records.tobytes(), dtype=np.uint8)


@cache
def compressor_table() -> Table:
    """Takes a few seconds. Sizes may differ a little between the libraries' builds."""
    log = _sensor_log()

    def size(codec: str, level: int, kind: str, width: int, block: int) -> int:
        blocks = (_FILTERS[kind](log[at : at + block], width) for at in range(0, len(log), block))
        return sum(len(_CODECS[codec](each.tobytes(), level)) for each in blocks)

    shape = tuple(map(len, _OPTIONS.values()))
    sizes = np.array([size(*point) for point in product(*_OPTIONS.values())], dtype=float)
    metrics, present = {"bytes": sizes.reshape(*shape, 1)}, np.ones(shape, dtype=bool)
    return Table(_OPTIONS, frozenset({"codec", "filter"}), "minimize", "bytes", metrics, present)
