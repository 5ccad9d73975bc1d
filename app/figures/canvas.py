"""A grid of panels in one look, and the Plotly document that it becomes."""

import math
import textwrap
from collections import Counter
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, NamedTuple

from app.figures.options import Appearance
from app.figures.text import escaped, shortened

Json = dict[str, Any]

LETTER_WIDTH = 6.5
"""In pixels, on average."""
_STRIP_HEIGHT, _LINE_HEIGHT = 18, 17
_BLANK: Json = {"type": "scatter", "x": [], "y": []}
"""Plotly drops an axis that has no trace."""


class Theme(NamedTuple):
    """Colours. The hues are Okabe and Ito's, which colour-blind readers can tell apart."""

    surface: str
    text: str
    muted: str
    grid: str
    blue: str
    orange: str
    green: str
    purple: str
    red: str
    grey: str

    @property
    def series(self) -> tuple[str, ...]:
        """The hues, in the order in which series take them."""
        return self.blue, self.orange, self.green, self.purple, self.red, self.grey


THEMES = {
    "light": Theme(
        surface="#ffffff",
        text="#17212e",
        muted="#566375",
        grid="#dce2ea",
        blue="#0069a8",
        orange="#d98c00",
        green="#00785a",
        purple="#a8457d",
        red="#b84a00",
        grey="#7d8998",
    ),
    "dark": Theme(
        surface="#181f29",
        text="#e7ecf3",
        muted="#a0adbf",
        grid="#303b4a",
        blue="#56b4e9",
        orange="#f2b134",
        green="#3cc9a0",
        purple="#e59cc5",
        red="#ff8a57",
        grey="#7f8da0",
    ),
}


def faded(colour: str, opacity: float) -> str:
    """Return a `#rrggbb` colour with that opacity."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


class NothingToDraw(Exception):
    """The study does not have the data yet. The figure is then empty, and shows this message."""


@dataclass
class Panel:
    """One pair of axes, and what is drawn on them."""

    x: Json
    y: Json
    suffix: str
    """What follows `x` and `y` in the names of its axes: nothing for the first, then 2, 3, ..."""
    traces: list[Json] = field(default_factory=list)
    failures: list[Json] = field(default_factory=list)
    """Traces for a strip below the panel, where a failed trial cannot be read as a result."""
    lines: list[tuple[str, float, Json]] = field(default_factory=list)
    """Lines across the panel: the axis, the value on it, and the shape's style."""
    annotations: list[Json] = field(default_factory=list)
    shares: dict[str, "Panel"] = field(default_factory=dict)
    """By `x` or `y`, the panel whose range that axis follows. It may be this one."""


class Canvas:
    """Collects a figure's panels and notes. All texts in `meta` are plain, and the rest escaped."""

    def __init__(self, title: str, appearance: Appearance) -> None:
        self.title, self.width, self._appearance = title, appearance.width, appearance
        self.theme = THEMES[appearance.theme]
        self.panels: list[Panel] = []
        self.notes: list[str] = []
        self.description = ""
        """The text alternative."""
        self.columns, self.panel_height = 1, 300
        self.column_gap = self.row_gap = 75
        self.min_width: int | None = None

    def panel(self, x: Json, y: Json) -> Panel:
        """Add a panel with these axes. Panels fill the rows from the left."""
        self.panels.append(panel := Panel(x, y, str(len(self.panels) + 1 if self.panels else "")))
        return panel

    def arrange(self, count: int, least_width: int) -> None:
        """Choose the columns for that many panels, so that the last row is not nearly empty."""
        most = max(1, min(count, 4, self.width // least_width))
        self.columns = math.ceil(count / math.ceil(count / most))

    @property
    def letters(self) -> int:
        """How many letters fit across a panel."""
        return max(12, int((self.width / self.columns - self.column_gap) / LETTER_WIDTH))

    def finish(self, empty: str | None = None) -> Json:
        """Return the figure; or with `empty`, one that shows that sentence alone."""
        notes = [] if empty else list(dict.fromkeys(self.notes))
        data, layout = ([], self._message(empty)) if empty else self._grid()
        theme, names = self.theme, _link_legend(data + layout.get("shapes", []))
        has_legend = self._appearance.legend and bool(names)
        legend_width = sum(len(name) * LETTER_WIDTH + 55 for name in names) * has_legend
        legend_rows = min(math.ceil(1.2 * legend_width / self.width), len(names))
        caption, top = self._caption(notes) if self._appearance.caption else ({}, 24)
        scales = [(x.get("title"), x.get("type")) for p in self.panels for x in (p.x, p.y)]
        layout |= {
            "meta": {
                "title": self.title,
                "description": empty or self.description,
                "notes": notes,
                "empty": empty,
                "min_width": self.min_width,
            },
            "title": caption,
            "height": layout["height"] + top + 50 + 20 * legend_rows,
            "margin": {"l": 12, "r": 16, "t": top, "b": 12},
            # Else plotly.py adds a template of its own.
            "template": {"layout": {"colorway": theme.series}},
            "paper_bgcolor": theme.surface,
            "plot_bgcolor": theme.surface,
            "font": {"family": "system-ui, sans-serif", "size": 12, "color": theme.muted},
            "showlegend": has_legend,
            "legend": {
                "orientation": "h",
                "traceorder": "normal",
                "itemsizing": "constant",
                "x": 0,
                "xref": "container",
                "y": 0,
                "yref": "container",
                "yanchor": "bottom",
            },
            "hovermode": "closest",
            "hoverlabel": {
                "align": "left",
                "bgcolor": theme.surface,
                "bordercolor": theme.grey,
                "font": {"color": theme.text},
            },
            # That button uploads the data. Removed in the layout, it stays so wherever this goes.
            "modebar": {
                "remove": ["sendChartToCloud"],
                "bgcolor": theme.surface,
                "color": theme.grey,
                "activecolor": theme.text,
            },
            # Zoom and selection outlast an update, but not a change of what the axes show.
            "uirevision": _digest(self.title, scales),
        }
        return {"data": data, "layout": layout}

    def _wrapped(self, text: str) -> list[str]:
        return list(map(escaped, textwrap.wrap(text, int((self.width - 24) / LETTER_WIDTH))))

    def _caption(self, notes: list[str]) -> tuple[Json, int]:
        lines = [line for note in notes for line in self._wrapped(note)]
        title = {
            "text": escaped(shortened(self.title, self.width // 9)),
            "font": {"size": 15, "color": self.theme.text},
            "subtitle": {"text": "<br>".join(lines), "font": {"size": 12}},
            "x": 0,
            "y": 1,
            "yanchor": "top",
            "pad": {"l": 12, "t": 14},
        }
        return title, 56 + _LINE_HEIGHT * len(lines)

    def _message(self, sentence: str) -> Json:
        text = "<br>".join(self._wrapped(sentence))
        return {
            "height": 80,
            "xaxis": {"visible": False},
            "yaxis": {"visible": False},
            "annotations": [{"text": text, "showarrow": False, "xref": "paper", "yref": "paper"}],
        }

    def _grid(self) -> tuple[list[Json], Json]:
        rows = math.ceil(len(self.panels) / self.columns)
        height = rows * (self.panel_height + self.row_gap) - self.row_gap
        gap = self.column_gap / max(self.width - 80, self.columns * 2 * self.column_gap)
        data: list[Json] = []
        layout: Json = {"height": height, "shapes": [], "annotations": []}
        for index, panel in enumerate(self.panels):
            row, column = divmod(index, self.columns)
            left = column * (1 + gap) / self.columns
            bottom = (rows - 1 - row) * (self.panel_height + self.row_gap) / height
            across = [left, min(left + (1 + gap) / self.columns - gap, 1)]
            up = [bottom, min(bottom + self.panel_height / height, 1)]
            data += self._place(panel, layout, across, up, _STRIP_HEIGHT / height)
        return data, layout

    def _place(
        self, panel: Panel, layout: Json, across: list[float], up: list[float], strip: float
    ) -> list[Json]:
        """Add the panel's axes and lines to the layout, and return its traces on those axes."""
        own = panel.suffix
        x, y, below = f"x{own}", f"y{own}", str(len(self.panels) + int(own or 1))
        placed: list[Json] = [
            trace | {"xaxis": x, "yaxis": y} for trace in panel.traces or [_BLANK]
        ]
        x_axis = {"domain": across, "anchor": y, "showline": True}
        if any(each.failures for each in self.panels):  # in all, so that their scales line up
            failures = panel.failures or [_BLANK]
            placed += [trace | {"xaxis": x, "yaxis": f"y{below}"} for trace in failures]
            layout[f"yaxis{below}"] = self._axis(
                {"domain": [up[0], up[0] + strip], "anchor": x, "range": [-1, 1]}
                | {"tickvals": [0], "ticktext": ["failed"], "showgrid": False, "fixedrange": True}
                | {"showticklabels": panel.y.get("showticklabels", True)}
            )
            up, x_axis["anchor"] = [up[0] + 1.2 * strip, up[1]], f"y{below}"
        layout[f"xaxis{own}"] = self._axis(x_axis | panel.x)
        layout[f"yaxis{own}"] = self._axis({"domain": up, "anchor": x} | panel.y)
        for letter, other in panel.shares.items():
            if other is not panel:
                layout[f"{letter}axis{own}"]["matches"] = letter + other.suffix
        for letter, value, style in panel.lines:
            along = "y" if letter == "x" else "x"
            at = {f"{letter}ref": letter + own, f"{letter}0": value, f"{letter}1": value}
            span = {f"{along}ref": f"{along}{own} domain", f"{along}0": 0, f"{along}1": 1}
            layout["shapes"].append({"type": "line"} | at | span | style)
        layout["annotations"] += [each | {"xref": x, "yref": y} for each in panel.annotations]
        seen = Counter[str]()
        for trace in placed:
            if "colorbar" in trace:
                trace["colorbar"] |= {"x": across[1], "y": sum(up) / 2, "len": up[1] - up[0]}
            # By its uid, Plotly keeps a series hidden or selected when others come and go.
            name = trace.get("name") or ""
            seen[name] += 1
            trace["uid"] = _digest(own, name, seen[name])
        return placed

    def _axis(self, given: Json) -> Json:
        return {
            "gridcolor": faded(self.theme.grid, 0.7),
            "linecolor": self.theme.grid,
            "zeroline": False,
            "automargin": True,
            "exponentformat": "e",
            "minexponent": 5,
            **given,
            "title": {"text": given.get("title"), "standoff": 8, "font": {"size": 13}},
        }


def _link_legend(items: list[Json]) -> list[str]:
    """Give all traces and shapes of one name one entry in the legend. Return the names."""
    names: dict[str, None] = {}
    for item in items:
        if name := item.get("name"):
            item["legendgroup"] = name
            item["showlegend"] = item.get("showlegend", True) and name not in names
            names |= {name: None} if item["showlegend"] else {}
        else:
            item["showlegend"] = False
    return list(names)


def _digest(*parts: object) -> str:
    return "q" + blake2b(repr(parts).encode(), digest_size=6).hexdigest()
