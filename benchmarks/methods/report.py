"""What every experiment hands back: a table in Markdown, and a figure."""

from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, GREY = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#999999"


@dataclass(frozen=True)
class Finding:
    table: str
    figure: Figure


def panels(rows: int, columns: int) -> tuple[Figure, Any]:
    """A figure, and its axes in one flat array."""
    figure = Figure(figsize=(3.6 * columns, 2.9 * rows), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False).ravel()
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes
