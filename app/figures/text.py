"""Users' names and values as labels."""

import html
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile

from app.domain.base import ParamValue
from app.domain.written import written_text
from app.storage.rows import TrialRow


def escaped(text: str) -> str:
    """Return the text so that Plotly shows it as it is.

    Plotly reads tags, entities and `%{templates}` in all that it draws, and `$math$` in a notebook.
    """
    printable = "".join(each if each.isprintable() else " " for each in text)
    return html.escape(printable, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def shortened(text: str, longest: int) -> str:
    """Cut a long text in the middle, since its end often holds the unit."""
    if len(text) <= longest:
        return text
    tail = (longest - 1) // 2
    return f"{text[: longest - 1 - tail]}…{text[len(text) - tail :]}"


def labels(texts: Sequence[str], longest: int) -> list[str]:
    """Return the texts shortened and escaped. Those that differ still do."""
    alike: dict[str, list[str]] = defaultdict(list)
    for text in dict.fromkeys(texts):
        alike[shortened(text, longest)].append(text)
    cuts = {}
    for cut, group in alike.items():
        same = takewhile(lambda letters: len(set(letters)) == 1, zip(*group, strict=False))
        start = max(len(list(same)) - longest // 3, 0)
        for text in group:
            cuts[text] = cut if len(group) == 1 else _part(text, start, longest)
    counts = Counter(cuts.values())
    for index, (text, cut) in enumerate(cuts.items(), 1):
        cuts[text] = cut if counts[cut] == 1 else f"{cut} ({index})"
    return [escaped(cuts[text]) for text in texts]


def _part(text: str, start: int, length: int) -> str:
    return "…" * (start > 0) + text[start : start + length] + "…" * (start + length < len(text))


def value_text(value: ParamValue, digits: int = 6) -> str:
    """Return a setting or a result as people write it."""
    if isinstance(value, float):
        return f"{value:.0f}" if 10**digits <= abs(value) < 1e12 else f"{value + 0.0:.{digits}g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def result_text(trial: TrialRow, metric: str) -> str:
    """Return a result with its standard error, or with the side on which it is censored."""
    value, sem = (trial.metrics or {})[metric], (trial.sem or {}).get(metric)
    error = float(f"{sem:.3g}") if sem else None
    return written_text(value, error, (trial.censored or {}).get(metric), value_text)


def choice_texts(values: Sequence[ParamValue]) -> list[str]:
    """Return a text for each value, in full or in quotes where two would look the same."""
    counts = Counter(texts := [value_text(value) for value in values])
    return [
        text if text and counts[text] == 1 else json.dumps(value, ensure_ascii=False)
        for value, text in zip(values, texts, strict=True)
    ]
