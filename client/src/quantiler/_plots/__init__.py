"""Plotly figures of a study. Each kind is a function of a `Snapshot` and its own options."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from quantiler._errors import Invalid
from quantiler._extras import needing

with needing("analysis"):
    from plotly.graph_objects import Figure

    from quantiler._plots.contour import contour
    from quantiler._plots.curves import curves
    from quantiler._plots.history import comparison, history
    from quantiler._plots.importance import importance
    from quantiler._plots.parallel import parallel
    from quantiler._plots.pareto import pareto
    from quantiler._plots.slices import slices
    from quantiler._plots.snapshot import Snapshot

if TYPE_CHECKING:
    from quantiler._study import Study

__all__ = ["comparison", "plot"]

_KINDS: dict[str, Callable[..., Figure]] = {
    "history": history,
    "slice": slices,
    "contour": contour,
    "importance": importance,
    "pareto": pareto,
    "parallel": parallel,
    "curves": curves,
}


def plot(study: Study, kind: str, options: dict[str, Any]) -> Figure:
    if kind not in _KINDS:
        raise Invalid(f"there is no plot {kind!r}; the kinds are {', '.join(_KINDS)}")
    fixed = options.pop("fixed", None)
    _, *known = inspect.signature(_KINDS[kind]).parameters
    if unknown := options.keys() - known:
        raise Invalid(f"the {kind} plot takes {', '.join(known)} and fixed, not {min(unknown)}")
    return _KINDS[kind](Snapshot(study, fixed), **options)
