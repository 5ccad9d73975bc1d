"""Group commit: short writes to one study that share a transaction, and most of its statements."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy import event

from app.storage.candidates import Candidate
from app.storage.database import DatabaseDown
from app.storage.rows import CandidateList, Change, TrialRow
from app.studies.context import StudyContext, StudyRef
from app.studies.transactions import writing


class Write(NamedTuple):
    """One caller's write to a study."""

    ref: StudyRef
    function: Callable[[StudyRef], object]
    may_group: bool = False
    """Set only for a single `writing` block that asks for trials, or that changes one `trial`."""
    trial: int | None = None
    """That trial's number."""


def commit_together(writes: Sequence[Write]) -> list[object]:
    """Return what each write returned or raised. If one fails, all are undone and run singly."""
    if len(writes) > 1:
        try:
            with writing(writes[0].ref) as study:
                shared = _SharedStudy(study, writes)
                outcomes = [each.function(each.ref._replace(within=shared)) for each in writes]
                shared.flush()
                study.now = shared.now
            return outcomes
        except DatabaseDown as error:
            # After any fault but a full disk the commit may have gone through, so only the callers
            # may try again.
            if not error.is_full:
                return [error] * len(writes)
        except Exception:
            pass  # the write that caused it raises it again by itself
    return [_commit_alone(write) for write in writes]


def _commit_alone(write: Write) -> object:
    try:
        return write.function(write.ref)
    except Exception as error:
        return error


class _SharedStudy(StudyContext):
    """Reads the group's trials and candidates ahead, and writes its trials together.

    Any other statement first flushes those writes, so each query sees all that came before it.
    """

    def __init__(self, study: StudyContext, writes: Sequence[Write]) -> None:
        super().__init__(study.connection, study.row, study.now)
        numbers = [each.trial for each in writes if each.trial is not None]
        known = [number for number in numbers if 0 <= number < study.row.counters.next_number]
        self._trials = {trial.number: trial for trial in study.trials(known)}
        self._asks = len(writes) - len(numbers)
        self._candidates: dict[tuple[str, int], Candidate | None] = {}
        """By list and rank."""
        self._unwritten: list[Change] = []
        self._written_points: set[str | None] = set()
        event.listen(study.connection, "before_execute", lambda *_: self.flush())

    def trial(self, number: int) -> TrialRow:
        return self._trials.get(number) or super().trial(number)

    def candidates(self, listed: CandidateList, start: int, count: int) -> list[Candidate | None]:
        """Read one more for each other ask. What is read ahead lacks the group's new trials."""
        ranks = [(listed.digest, x) for x in range(start, min(start + count, listed.end_rank))]
        if not self._candidates.keys() >= set(ranks):
            ahead = enumerate(super().candidates(listed, start, count + self._asks - 1), start)
            self._candidates |= {(listed.digest, rank): each for rank, each in ahead}
        held = () if self.compiled.noisy else self._written_points
        return [None if x and x.point_key in held else x for x in map(self._candidates.get, ranks)]

    def write_trials(self, changes: Sequence[Change]) -> None:
        self._unwritten += changes
        for _, trial in changes:
            self._trials.pop(trial.number, None)
            self._written_points |= {trial.point_key, trial.suggested_key}

    def flush(self) -> None:
        """Send the trials' changes so far to the database."""
        changes, self._unwritten = self._unwritten, []
        super().write_trials(changes)
