"""Figures and tables as text."""

import math
from collections.abc import Iterable, Sequence

from app.search.arrays import Floats


def mean_and_error(values: Floats, digits: int = 2) -> str:
    if len(values) < 2:
        return f"{values[0]:.{digits}f}" if len(values) else "not run"
    error = values.std(ddof=1) / math.sqrt(len(values))
    return f"{values.mean():.{digits}f} ± {error:.{digits}f}"


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
