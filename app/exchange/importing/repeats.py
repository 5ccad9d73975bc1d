"""Telling the rows that an earlier import added."""

import json
from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b

from app.storage.rows import TrialRow
from app.studies.context import StudyContext
from app.studies.trials import imports


def fingerprint(study: StudyContext, trial: TrialRow, row: int) -> str:
    """Equal for rows that say the same, however the file was saved. Receipts store it."""
    notes = {
        name: float(note) if type(note) is int and abs(note) < 2**53 else note
        for name, note in (trial.metadata or {}).items()
    }
    formulas = study.definition.formulas
    metrics = {name: x for name, x in (trial.metrics or {}).items() if name not in formulas}
    # Well under the fifteen digits that a spreadsheet keeps, so that its rounding does not show.
    said = [row if study.compiled.noisy else None, trial.state] + [
        {name: f"{x:.10g}" if isinstance(x, float) else x for name, x in values.items()}
        for values in (trial.params, metrics, notes)
    ]
    return blake2b(json.dumps(said, sort_keys=True).encode(), digest_size=8).hexdigest()


class Repeats:
    """Knows each row as often as earlier imports added it.

    In a noisy study equal rows may be true replicates, so an earlier import counts only if this
    is the same file, or one that still holds all that it added.
    """

    def __init__(self, study: StudyContext, file: str, present: Iterable[str]) -> None:
        self._earlier: Counter[str] = Counter()
        self.is_known_file = False
        held = set(present)
        for digest, rows in imports.earlier(study):
            self.is_known_file |= digest == file
            if not study.compiled.noisy or digest == file or held.issuperset(rows):
                self._earlier.update(rows)

    def take(self, mark: str) -> bool:
        self._earlier[mark] -= 1
        return self._earlier[mark] >= 0
