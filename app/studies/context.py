"""A study as one transaction sees it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple, TypeVar

from app.domain.access import FULL_ACCESS, Grant
from app.domain.definition import StudyDefinition
from app.domain.errors import TrialNotFound
from app.storage import trials
from app.storage.database import Connection, Database
from app.storage.holds import Hold
from app.storage.rows import StudyRow, TrialRow
from app.storage.undo import Entry
from app.studies.definitions import CompiledDefinition, stored_definition

Item = TypeVar("Item")

_SLICE_VALUES = 5_000


class StudyRef(NamedTuple):
    """A study as a caller names it."""

    database: Database
    text: str
    """Its id or its name."""
    grant: Grant = FULL_ACCESS
    within: "StudyContext | None" = None
    """A write that is already open, and that this caller's joins."""


@dataclass
class StudyContext:
    connection: Connection
    row: StudyRow
    """In a write, changes to it are saved on leaving the transaction."""
    now: datetime
    hold: Hold | None = None
    """Set in a long write on SQLite."""

    @cached_property
    def compiled(self) -> CompiledDefinition:
        return stored_definition(self.connection, self.row)

    @property
    def definition(self) -> StudyDefinition:
        return self.compiled.definition

    @property
    def key(self) -> int:
        return self.row.key

    def after(self, seconds: float) -> datetime:
        return self.now + timedelta(seconds=seconds)

    @property
    def slice(self) -> int:
        """Points that a long write handles before it sees whether others are due a turn."""
        return min(trials.SLICE, _SLICE_VALUES // len(self.definition.parameters))

    def in_turns(self, items: Iterable[Item]) -> Iterator[Item]:
        """In a long write, other studies get turns between the items.

        Until the last turn, write only through the ledger and the catalogue, which can be undone.
        """
        return self.hold.in_turns(items) if self.hold else iter(items)

    def in_slices(self, points: Iterable[Item]) -> Iterator[list[Item]]:
        return self.in_turns(trials.batches(points, self.slice))

    def unlocked(self, points: float = math.inf) -> AbstractContextManager[None]:
        """One turn of any length, for reading and computing on so many points."""
        return self.hold.unlocked() if self.hold and points > self.slice else nullcontext()

    def remember(self, entry: Entry) -> None:
        if self.hold:
            self.hold.remember(entry)

    def trials(self, numbers: Sequence[int]) -> list[TrialRow]:
        slices = self.in_slices(numbers)
        return [x for some in slices for x in trials.get_many(self.connection, self.key, some)]

    def trial(self, number: int) -> TrialRow:
        total = self.row.next_number
        if 0 <= number < total and (trial := trials.get(self.connection, self.key, number)):
            return trial
        known = f"Its trials are 0 to {total - 1}." if total else "It has no trials yet."
        raise TrialNotFound(
            f"The study has no trial {number}. {known} To record a result that nobody asked for, "
            "add it as a new trial."
        )
