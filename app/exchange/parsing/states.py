"""The words that people and other tools have for how a trial ended, and for yes and no."""

from collections.abc import Iterable

from app.domain.trials import TrialState
from app.exchange.formats.cells import Cell, loose, means_nothing, text_of
from app.exchange.parsing.tools import ANY, Tool

_WORDS = {
    TrialState.COMPLETED: "complete finished done ok success succeeded terminated",
    TrialState.FAILED: "fail failure crashed error errored",
    TrialState.STOPPED: "pruned killed early_stopped",
    TrialState.QUEUED: "waiting planned",
    TrialState.RUNNING: "pending scheduled started",
    TrialState.CANCELLED: "canceled abandoned",
    TrialState.EXPIRED: "preempted",
}
_STATES = {word: state for state, words in _WORDS.items() for word in (state, *words.split())}
TRUTHS = {
    **dict.fromkeys(["true", "yes", "y", "t", "on", "1", "1.0", "wahr", "vrai", "verdadero"], True),
    **dict.fromkeys(["false", "no", "n", "f", "off", "0", "0.0", "falsch", "faux", "falso"], False),
}


def state_in(cell: Cell, tool: Tool = ANY) -> TrialState | None:
    if not isinstance(cell, str):
        return None
    if cell in _STATES:
        return _STATES[cell]
    word = loose(cell).removeprefix("trialstate.").removeprefix("trialstatus.")
    return _STATES.get(word) or tool.states.get(word)


def holds_states(cells: Iterable[Cell]) -> bool:
    """A column named `state` may as well hold `solid` and `liquid`."""
    words = {text_of(cell) for cell in cells if not means_nothing(cell)}
    return not words or any(map(state_in, words))


def is_excluded(cell: Cell) -> bool | None:
    """None for a cell that says neither."""
    if means_nothing(cell):
        return False
    word = loose(text_of(cell)).replace(",", ".")
    return word in ("x", "exclude", "excluded", "✓", "✔") or TRUTHS.get(word)
