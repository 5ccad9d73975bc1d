"""Importing trials: the file is read with no lock held, and then stored whole or not at all."""

from hashlib import blake2b

from app.domain.trials import TrialState
from app.exchange.importing import completion, history, matching
from app.exchange.importing.answers import PREVIEWED, report_of
from app.exchange.importing.history import Addition
from app.exchange.importing.records import Record, RecordReader
from app.exchange.importing.repeats import Repeats, fingerprint
from app.exchange.options import ImportOptions
from app.exchange.parsing.columns import Columns
from app.exchange.parsing.headers import Vocabulary
from app.exchange.reports import ImportReport, PreviewRow
from app.storage.rows import TrialRow
from app.studies.context import StudyContext, StudyRef
from app.studies.transactions import reading, writing
from app.studies.trials import imports
from app.studies.trials.changes import Change

_REPEATED = "imported before; `allow_repeats=true` adds such rows again"
_READ_OTHERWISE = "added, as an earlier import of this file left them out or read them otherwise"
_NO_TRIAL = "is not a trial of this study; leave the cell empty to add the row as history"


def import_trials(ref: StudyRef, data: bytes, options: ImportOptions) -> ImportReport:
    while True:
        with reading(ref) as seen:
            digest, background = seen.compiled.digest, imports.background(seen)
        columns = Columns(data, options, Vocabulary.of(seen.definition))
        prepared = _Import(seen, RecordReader(columns, seen, options, background), data)
        with reading(ref, snapshot=True) if options.dry_run else writing(ref, long=True) as study:
            if (study.key, study.compiled.digest) == (seen.key, digest):
                return prepared.apply(study)


class _Import:
    def __init__(self, study: StudyContext, reader: RecordReader, data: bytes) -> None:
        """Does all that needs only the study's definition."""
        self._reader, self._findings, self._options = reader, reader.findings, reader.options
        self._file = blake2b(data, digest_size=16).hexdigest()
        self._numbered: list[Record] = []
        self._additions: list[Addition] = []
        self._changes: dict[int, Change] = {}
        """By row."""
        self._to_remember: list[str] = []
        for record in reader.records():
            if record.number is not None:
                self._numbered.append(record)
            elif addition := history.drafted(study, reader, record):
                self._additions.append(addition)

    def apply(self, study: StudyContext) -> ImportReport:
        with study.unlocked(len(self._reader.table.rows) + study.row.next_number):
            self._update_numbered(study)
            unseen = self._additions if self._options.allow_repeats else self._unseen(study)
            new = imports.numbered(study, [each.trial for each in unseen])
            self._changes |= {x.record.row: (None, y) for x, y in zip(unseen, new, strict=True)}
            self._to_remember += [each.fingerprint for each in unseen]
            report = self._report(study, len(new))
        if not self._options.dry_run and self._changes:
            fractions = [name for name, x in self._reader.metrics.items() if x.is_in_fractions]
            receipt = imports.Imported(self._file, self._to_remember)
            imports.store(study, list(self._changes.values()), receipt, fractions)
        return report

    def _update_numbered(self, study: StudyContext) -> None:
        reader = self._reader
        known = imports.by_number(study, [each.number or 0 for each in self._numbered])
        answered: dict[int, Record] = {}
        for record in self._numbered:
            if record.row in self._findings.bad_rows:
                continue
            trial = known.get(record.number or 0)
            if trial is None:
                reader.problem(record, reader.trial_place, _NO_TRIAL)
            elif (first := answered.get(trial.number)) and first.cells == record.cells:
                self._findings.leave_out(record.row, "unchanged")
            elif first and record.metrics:
                cause = f"is in row {first.row} too; leave the cell empty to add a replicate"
                reader.problem(record, reader.trial_place, cause)
            elif self._update(study, record, trial) and first:
                del self._changes[record.row]
                reader.problem(record, reader.trial_place, f"is in row {first.row} too")
            elif record.row in self._changes or record.metrics:
                answered.setdefault(trial.number, record)

    def _update(self, study: StudyContext, record: Record, trial: TrialRow) -> bool:
        if ended := completion.completed(study, self._reader, record, trial):
            self._changes[record.row] = trial, ended
        return ended is not None

    def _unseen(self, study: StudyContext) -> list[Addition]:
        """The rows that are new trials. The others update theirs, or are left out."""
        named = {record.number for record in self._numbered}
        revising, equal = matching.pairs(study, self._reader, self._additions, named)
        present = [each.fingerprint for each in self._additions]
        present += [fingerprint(study, trial, each.record.row) for each, trial in revising]
        repeats = Repeats(study, self._file, present)
        for each, trial in revising:
            if self._update(study, each.record, trial):
                self._to_remember.append(each.fingerprint)
            else:
                repeats.take(each.fingerprint)
        # In a noisy study the earlier receipt no longer fits the file, so this one replaces it.
        renews = bool(self._to_remember) and study.compiled.noisy
        settled = {each.record.row for each, _ in revising} | self._findings.bad_rows
        twins, unseen = {each.record.row: trial for each, trial in equal}, []
        for each in (each for each in self._additions if each.record.row not in settled):
            if repeats.take(each.fingerprint):
                self._repeat(study, each.record, twins.get(each.record.row))
                self._to_remember += [each.fingerprint] if renews else []
            else:
                unseen.append(each)
                if repeats.is_known_file:
                    self._findings.note(each.record.row, _READ_OTHERWISE)
        return unseen

    def _repeat(self, study: StudyContext, record: Record, trial: TrialRow | None) -> None:
        """A row that was imported before may since have been marked as excluded, or unmarked."""
        if trial and record.excluded not in (None, trial.excluded):
            self._update(study, record, trial)
        else:
            self._findings.leave_out(record.row, "unchanged", _REPEATED)

    def _report(self, study: StudyContext, added: int) -> ImportReport:
        changes, declared = self._changes, study.definition.outcomes

        def missing(trial: TrialRow) -> list[str]:
            lacked = [name for name in declared if name not in (trial.metrics or ())]
            return lacked if trial.state == TrialState.COMPLETED else []

        return report_of(
            self._reader,
            self._options,
            added=added,
            updated=len(changes) - added,
            partial=sum(bool(missing(trial)) for _, trial in changes.values()),
            preview=[
                _preview(row, *changes[row], missing(changes[row][1]))
                for row in sorted(changes)[:PREVIEWED]
            ],
        )


def _preview(row: int, before: TrialRow | None, trial: TrialRow, missing: list[str]) -> PreviewRow:
    return PreviewRow.model_validate(
        {
            "row": row,
            "action": "update" if before else "add",
            "number": trial.number,
            "state": trial.state,
            "params": trial.params,
            "metrics": trial.metrics or {},
            "missing": missing,
            "metadata": trial.metadata or {},
        }
    )
