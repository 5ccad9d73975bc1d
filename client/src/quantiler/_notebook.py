"""How studies and trials show themselves in a notebook. Users' text is always escaped."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from quantiler import _notices, _tables
from quantiler._connection import BRIEFLY
from quantiler._errors import QuantilerError
from quantiler._text import printable, rounded

if TYPE_CHECKING:
    from quantiler._study import Study

Fields = Mapping[str, Any]

_MOST_ROWS = 40
_MOST_BEST = 10


def study_html(study: Study) -> str:
    try:
        study._refresh(**BRIEFLY)
        best = study._call("GET", "/best", query={"wait": 0}, **BRIEFLY)["trials"]
        warnings = _notices.suspects(study._fields)
    except QuantilerError as error:
        best, warnings = [], [f"As last seen. {error}"]
    address = escape(f"{study._connection.url}/#/studies/{study.id}")
    link = f'<a href="{address}" target="_blank">dashboard</a>'
    parts = [
        f"<p><b>Study {_text(study.name or study.id)}</b> · {link}</p>",
        *(f"<p>⚠ {_text(warning)}</p>" for warning in warnings),
        _pairs(_tables.facts(study._fields)),
        _table(_tables.parameters(study._fields)),
    ]
    if best:
        parts += ["<p><b>Best</b></p>", _table(_tables.trials(best), _MOST_BEST)]
    return _block(parts)


def trial_html(trial: Fields) -> str:
    predicted = (trial.get("prediction") or {}).get("metrics", {})
    expected = {name: _tables.band(*each["quantiles"][::2]) for name, each in predicted.items()}
    facts = [
        *(trial["metrics"] or {}).items(),
        *((f"{name}, as expected (80%)", band) for name, band in expected.items()),
        *trial["params"].items(),
        *((name, trial[name]) for name in ("source", "cost", "reason") if trial.get(name)),
        *(("note", note) for note in _tables.notes(trial)),
    ]
    heading = f"<p><b>Trial {trial['number']:d}</b> · {_text(trial['state'])}</p>"
    return _block([heading, _pairs(facts)])


def trials_html(trials: Sequence[Fields]) -> str:
    return _block([_table(_tables.trials(trials))])


def studies_html(studies: Sequence[Fields]) -> str:
    return _block([_table(_tables.studies(studies))])


def _block(parts: Iterable[str]) -> str:
    # The classes keep Jupyter from reading text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _text(value: Any) -> str:
    return escape(printable(rounded(value)))


def _cell(value: Any, tag: str = "td") -> str:
    return f'<{tag} style="text-align: left">{_text(value)}</{tag}>'


def _pairs(facts: Iterable[tuple[str, Any]]) -> str:
    rows = "".join(f"<tr>{_cell(name, 'th')}{_cell(value)}</tr>" for name, value in facts)
    return f"<table>{rows}</table>"


def _table(table: _tables.Table, most: int = _MOST_ROWS) -> str:
    header = "".join(_cell(name, "th") for name in table.header)
    rows = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in table.rows[:most])
    rest = f"<p>and {len(table.rows) - most:,} more</p>" if len(table.rows) > most else ""
    return f"<table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table>{rest}"
