"""A study as one transaction sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from app.domain.access import FULL_ACCESS, Grant
from app.domain.definition import StudyDefinition
from app.domain.errors import TrialNotFound
from app.storage import candidates, trials
from app.storage.candidates import Candidate
from app.storage.database import Connection, Database
from app.storage.rows import CandidateList, Change, StudyRow, TrialRow
from app.studies.definitions import CompiledDefinition, stored_definition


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
    """An open study: the transaction's connection, the study's row, and the database's time."""

    connection: Connection
    row: StudyRow
    """In a write, changes to it are saved on leaving the transaction."""
    now: datetime

    @cached_property
    def compiled(self) -> CompiledDefinition:
        """The current definition, loaded when it is first used."""
        return stored_definition(self.connection, self.row)

    @property
    def definition(self) -> StudyDefinition:
        return self.compiled.definition

    @property
    def key(self) -> int:
        return self.row.key

    def after(self, seconds: float) -> datetime:
        """Return the time that many seconds from now."""
        return self.now + timedelta(seconds=seconds)

    def trials(self, numbers: Sequence[int]) -> list[TrialRow]:
        """Return those trials in that order, without the numbers that are unknown."""
        return trials.get_many(self.connection, self.key, numbers)

    def trial(self, number: int) -> TrialRow:
        """Return the trial with that number, or raise `TrialNotFound`."""
        total = self.row.counters.next_number
        if 0 <= number < total and (trial := trials.get(self.connection, self.key, number)):
            return trial
        known = f"Its trials are 0 to {total - 1}." if total else "It has no trials yet."
        raise TrialNotFound(
            f"The study has no trial {number}. {known} To record a result that nobody asked for, "
            "add it as a new trial."
        )

    def write_trials(self, changes: Sequence[Change]) -> None:
        """Insert and update trials. This is for the ledger, through which all others go."""
        trials.add(self.connection, [after for before, after in changes if before is None])
        trials.update(self.connection, [(before, after) for before, after in changes if before])

    def candidates(self, listed: CandidateList, start: int, count: int) -> list[Candidate | None]:
        """Return the list's candidates from a rank on; None for one that may not be repeated."""
        noisy = self.compiled.noisy
        return candidates.window(
            self.connection, self.key, listed.digest, start, count, repeats=noisy
        )
