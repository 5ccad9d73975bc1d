"""Importing a file: it is read with no lock held, and then stored whole or not at all."""

from collections import Counter
from dataclasses import dataclass
from hashlib import blake2b

from app.domain.errors import Invalid, QuantilerError, ResultConflict
from app.exchange.importing import completion, history
from app.exchange.importing.records import Record, RecordReader
from app.exchange.options import ImportOptions
from app.exchange.parsing.columns import Columns
from app.exchange.parsing.headers import Vocabulary
from app.exchange.parsing.selection import Renamer, selected
from app.exchange.parsing.table import read_table
from app.exchange.reports import ImportReport, PreviewRow
from app.storage.rows import TrialRow
from app.studies.context import StudyContext, StudyRef
from app.studies.transactions import reading, writing
from app.studies.trials import imports
from app.studies.trials.changes import Change

_PREVIEWED = 20
_PROBLEMS_IN_DETAIL = 5
_READ_OTHERWISE = "added, as an earlier import of this file left them out or read them otherwise"


@dataclass(slots=True)
class _Addition:
    row: int
    trial: TrialRow
    fingerprint: str


def import_file(ref: StudyRef, data: bytes, options: ImportOptions) -> ImportReport:
    while True:
        with reading(ref) as seen:
            compiled, usual = seen.compiled, imports.usual_values(seen)
        prepared = _Import(seen, data, options, usual)
        with reading(ref, snapshot=True) if options.dry_run else writing(ref) as study:
            if (study.key, study.compiled.digest) == (seen.key, compiled.digest):
                return prepared.apply(study)


class _Import:
    def __init__(
        self,
        study: StudyContext,
        data: bytes,
        options: ImportOptions,
        usual: dict[str, list[float]],
    ) -> None:
        """Does all that needs only the study's definition."""
        definition, self._options = study.definition, options
        vocabulary = Vocabulary(definition.parameters, definition.outcomes, list(definition.goals))
        rename = Renamer(options)

        def recognise(headers: list[str]) -> int:
            found = {vocabulary.meaning(header)[:2] for header in rename(headers) if header}
            return sum(role in ("parameter", "metric", "trial") for role, _ in found)

        whole = read_table(data, options, recognise)
        table = selected(whole, options, vocabulary)
        self._columns = Columns(table, options, vocabulary)
        self._columns.check_complete(definition, needs_results=options.blank != "queue")
        self._reader = reader = RecordReader(table, self._columns, definition, options, usual)
        self._filtered = len(whole.rows) - len(table.rows)
        self._file = blake2b(data, digest_size=16).hexdigest()
        self._numbered: list[Record] = []
        self._additions: list[_Addition] = []
        if not whole.rows:
            reader.findings.warn(f"no rows follow the header in row {table.header_row}")
        for warning in self._columns.warnings():
            reader.findings.warn(warning)
        for record in reader.records(study.row.id):
            if record.number is not None:
                self._numbered.append(record)
            elif trial := history.drafted(study, reader, record, options.blank):
                mark = history.fingerprint(trial, record.row if study.compiled.noisy else None)
                self._additions.append(_Addition(record.row, trial, mark))

    def apply(self, study: StudyContext) -> ImportReport:
        updates, additions = self._updates(study), self._unseen(study)
        new = imports.numbered(study, [each.trial for each in additions])
        changes = updates | {each.row: (None, x) for each, x in zip(additions, new, strict=True)}
        report = self._report(changes, len(new))
        if report.problem_count and self._options.on_invalid == "refuse":
            raise self._refusal(report)
        if not self._options.dry_run:
            receipt = imports.Imported(self._file, [each.fingerprint for each in additions])
            imports.store(study, list(changes.values()), receipt)
        return report

    def _updates(self, study: StudyContext) -> dict[int, Change]:
        reader, overwrite = self._reader, self._options.overwrite
        known = imports.by_number(study, [each.number or 0 for each in self._numbered])
        updates: dict[int, Change] = {}
        answered: dict[int, Record] = {}
        for record in self._numbered:
            if record.row in reader.findings.bad_rows:
                continue
            trial = known.get(record.number or 0)
            if trial is None:
                cause = (
                    "is not a trial of this study; leave the cell empty to add the row as history"
                )
                reader.problem(record, reader.trial_place, cause)
            elif (first := answered.get(trial.number)) and first.cells == record.cells:
                reader.findings.leave_out(record.row, "unchanged")
            elif first and record.metrics:
                cause = f"is in row {first.row} too; leave the cell empty to add a replicate"
                reader.problem(record, reader.trial_place, cause)
            else:
                ended = completion.completed(study, reader, record, trial, overwrite=overwrite)
                if ended and first:
                    reader.problem(record, reader.trial_place, f"is in row {first.row} too")
                elif ended:
                    updates[record.row] = trial, ended
                if ended or record.metrics:
                    answered.setdefault(trial.number, record)
        return updates

    def _unseen(self, study: StudyContext) -> list[_Addition]:
        """Leaves out each row as often as earlier imports added it.

        In a noisy study equal rows may be true replicates, so an earlier import counts only if
        this is the same file, or that file with more rows filled in.
        """
        if self._options.allow_repeats or not self._additions:
            return self._additions
        present = {each.fingerprint for each in self._additions}
        earlier: Counter[str] = Counter()
        is_known_file = False
        for file, rows in imports.earlier(study):
            is_known_file |= file == self._file
            if not study.compiled.noisy or file == self._file or present.issuperset(rows):
                earlier.update(rows)
        unseen = []
        for each in self._additions:
            if earlier[each.fingerprint] > 0:
                earlier[each.fingerprint] -= 1
                remark = "imported before; allow_repeats=true adds such rows again"
                self._reader.findings.leave_out(each.row, "unchanged", remark)
            else:
                unseen.append(each)
                if is_known_file:
                    self._reader.findings.note(each.row, _READ_OTHERWISE)
        return unseen

    def _report(self, changes: dict[int, Change], added: int) -> ImportReport:
        findings = self._reader.findings
        return ImportReport(
            **self._reader.table.layout,
            columns=self._columns.described(),
            imported=len(changes),
            added=added,
            updated=len(changes) - added,
            unchanged=findings.left_out["unchanged"],
            without_result=findings.left_out["without_result"],
            filtered=self._filtered,
            skipped=len(findings.bad_rows),
            dry_run=self._options.dry_run,
            decimal=self._reader.notation.mark,
            problems=sorted(findings.problems, key=lambda problem: problem.row),
            problem_count=findings.problem_count,
            warnings=findings.warnings(),
            preview=[_preview(row, *changes[row]) for row in sorted(changes)[:_PREVIEWED]],
        )

    def _refusal(self, report: ImportReport) -> QuantilerError:
        listed = "; ".join(str(each).rstrip(".") for each in report.problems[:_PROBLEMS_IN_DETAIL])
        if (rest := report.problem_count - _PROBLEMS_IN_DETAIL) > 0:
            listed += f"; and {rest} more"
        only_conflicts = self._reader.findings.conflict_count == report.problem_count
        return (ResultConflict if only_conflicts else Invalid)(
            f"Nothing was imported: {listed}. With on_invalid=skip the other rows are.",
            **report.model_dump() | {"imported": 0, "added": 0, "updated": 0},
        )


def _preview(row: int, before: TrialRow | None, trial: TrialRow) -> PreviewRow:
    return PreviewRow.model_validate(
        {
            "row": row,
            "action": "update" if before else "add",
            "number": trial.number,
            "state": trial.state,
            "params": trial.params,
            "metrics": trial.metrics or {},
            "metadata": trial.metadata or {},
        }
    )
