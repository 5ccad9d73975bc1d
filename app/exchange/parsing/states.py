"""The words that people and other tools have for how a trial ended."""

from collections.abc import Iterable

from app.domain.trials import TrialState
from app.exchange.formats.cells import Cell, loose, means_nothing, text_of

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


def state_in(cell: Cell) -> TrialState | None:
    if not isinstance(cell, str):
        return None
    return _STATES.get(cell) or _STATES.get(loose(cell).removeprefix("trialstate."))


def holds_states(cells: Iterable[Cell]) -> bool:
    """A column named `state` may as well hold `solid` and `liquid`."""
    words = {text_of(cell) for cell in cells if not means_nothing(cell)}
    return not words or any(map(state_in, words))
