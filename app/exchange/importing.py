"""Importing a file's rows. It is read with no lock held, and then stored whole or not at all."""

from collections.abc import Sequence
from hashlib import blake2b
from heapq import nsmallest
from itertools import count

from pydantic import ValidationError

from app.domain.base import Params, ParamValue
from app.domain.errors import Invalid, TooLarge
from app.domain.parameters import ListedParameter
from app.domain.points import read_point
from app.domain.trials import INFORMATIVE, Result, TrialState, point_key
from app.exchange.headers import HeaderMatcher
from app.exchange.options import ImportOptions
from app.exchange.repeats import Addition, fingerprint, settle_repeats
from app.exchange.reports import ImportReport, PreviewRow
from app.exchange.rows import PREVIEWED, PointReader, Record, RecordReader
from app.exchange.table import Table
from app.exchange.updates import update_numbered
from app.storage import archive, catalogues, progress, trials
from app.storage.rows import Change, TrialRow
from app.studies import catalogue
from app.studies.accounting import ledger, scales
from app.studies.context import StudyContext, StudyRef
from app.studies.transactions import reading, writing
from app.studies.trials import additions
from app.studies.views import shown

_FOR_BLANKS = {"skip": None, "queue": TrialState.QUEUED, "fail": TrialState.FAILED}
_KEEP_SCALE = "If it is right as it stands, use `unusual_scale=accept`"


def import_trials(ref: StudyRef, data: bytes, options: ImportOptions) -> ImportReport:
    """Add a file's rows as trials or to the catalogue, or complete the trials that they name."""
    kind = _CatalogueImport if options.into == "catalogue" else _TrialImport
    with reading(ref, snapshot=True) as study:
        plan, version = kind(study, data, options), _version(study)
        if options.dry_run or not plan.changes:
            return plan.report(study)
        plan.report(study)  # refuses a file with problems before the lock is taken
    with writing(ref) as study:
        if _version(study) != version or plan.is_stale(study):
            plan = kind(study, data, options)  # under the lock, so it cannot go stale again
        report = plan.report(study)
        plan.store(study)
    return report


def _version(study: StudyContext) -> object:
    """Return a value that changes when the study's definition does, or a file is imported."""
    imports = archive.count_records(study.connection, study.key, archive.IMPORT)
    return study.key, study.row.definition_digest, imports


def _choices(study: StudyContext) -> list[ParamValue]:
    listed = (x for x in study.definition.parameters.values() if isinstance(x, ListedParameter))
    return [choice for parameter in listed for choice in parameter.options]


class _CatalogueImport:
    """The points that a file adds to a catalogue."""

    def __init__(self, study: StudyContext, data: bytes, options: ImportOptions) -> None:
        for name in ("blank", "partial", "overwrite", "allow_repeats"):
            if getattr(options, name) not in (None, False, "skip"):
                raise Invalid(
                    f"`{name}`: is for importing trials, and means nothing to a catalogue"
                )
        catalogue.require(study.compiled)
        matcher = HeaderMatcher(study.definition.parameters, (), ())
        table = Table(data, options, matcher, _choices(study))
        self._reader = reader = PointReader(table, study, options)
        diagnostics, optional = table.diagnostics, study.definition.open_contexts
        reader.require_parameters(but=optional)
        for column in table.columns:
            if column.role != "parameter":
                column.role, column.name = "ignored", None
        given = []
        for row in table.rows:
            point, missing = reader.point(row)
            reader.report_missing(row, [name for name in missing if name not in optional])
            given += [] if diagnostics.is_bad(row) else [(row, point)]
        points: dict[str, Params] = {}
        checked = catalogue.checked(study.compiled, (x for _, x in given), lambda _: "params")
        for (row, _), each in zip(given, checked, strict=True):
            if isinstance(each, Invalid):
                diagnostics.problem(row, None, each.detail.removeprefix("params").lstrip(".: "))
            elif points.setdefault(point_key(each), each) is not each:
                diagnostics.skip_row(row, "unchanged")
        listed = catalogues.listed_keys(study.connection, study.key, points)
        diagnostics.left_out["unchanged"] += len(listed)
        self.changes = [point for key, point in points.items() if key not in listed]

    def is_stale(self, study: StudyContext) -> bool:
        """Whether the catalogue has changed since the file was read."""
        before, now = self._reader.study.row.counters, study.row.counters
        has_grown = now.catalogue_end != before.catalogue_end
        return has_grown or now.catalogue_size != before.catalogue_size

    def report(self, study: StudyContext) -> ImportReport:
        """Return the answer, or raise for the file's problems."""
        added, size = len(self.changes), study.row.counters.catalogue_size
        return self._reader.report(
            added, points=self.changes[:PREVIEWED], catalogue_size=size + added
        )

    def store(self, study: StudyContext) -> None:
        """Write the changes."""
        catalogue.store(study, self.changes)


class _TrialImport:
    """The trials that a file adds or updates."""

    def __init__(self, study: StudyContext, data: bytes, options: ImportOptions) -> None:
        table = Table(data, options, HeaderMatcher.of(study.definition), _choices(study))
        self._reader = reader = RecordReader(table, study, options)
        self._file = blake2b(data, digest_size=16).hexdigest()
        records = [reader.record(row) for row in table.rows]
        update_numbered(reader, records)
        new = _additions(reader, [record for record in records if record.number is None])
        recognised: list[Addition] = []
        if not options.allow_repeats:
            numbered = {record.number for record in records}
            new, recognised = settle_repeats(reader, self._file, new, numbered)
        for each in new:
            each.record.change = None, each.trial
        # The metrics whose 62% was read as 0.62, and those whose 62% was read as 62.
        self._fractions = [name for name, x in reader.metrics.items() if x.is_in_fractions]
        self._percentages = [name for name, x in reader.metrics.items() if x.is_in_points]
        if options.unusual_scale == "refuse":
            self._check_scales(self._sound(records))
        self.changes = self._sound(records)
        new = [each for each in new if each.record in self.changes]
        self._fingerprints = [each.fingerprint for each in recognised + new]

    def _sound(self, records: Sequence[Record]) -> dict[Record, Change]:
        """Return the changes of the rows that have no problem: updates first, then new trials."""
        is_bad = self._reader.diagnostics.is_bad
        changes = [(x, x.change) for x in records if x.change and not is_bad(x.row)]
        return dict(sorted(changes, key=lambda each: each[1][0] is None))

    def _check_scales(self, changes: dict[Record, Change]) -> None:
        """Make a problem of each result that would mix percentages with fractions."""
        reader = self._reader
        found = scales.mismatches(
            reader.study, [*changes.values()], self._fractions, self._percentages
        )
        causes = {(each.position, each.metric): each.message for each in found}
        for position, record in enumerate(changes):
            for name, value in record.metrics.items():
                cause = causes.get((position, name))
                if name in self._fractions and abs(value) > reader.metrics[name].largest_fraction:
                    cause = cause or "The column's percentages are read as fractions, 62% as 0.62."
                if cause and name not in record.unconfirmed:
                    text = f"may be on another scale. {cause} {_KEEP_SCALE}"
                    column = reader.metric_columns[name]
                    reader.diagnostics.problem(record.row, column, text, "unusual_scale")

    def is_stale(self, study: StudyContext) -> bool:
        """Whether a trial to update has changed since the file was read."""
        read = {before.number: before for before, _ in self.changes.values() if before}
        found = trials.get_many(study.connection, study.key, [*read])
        return {trial.number: trial for trial in found} != read

    def report(self, study: StudyContext) -> ImportReport:
        """Return the answer, or raise for the file's problems."""
        definition, numbers = study.definition, count(study.row.counters.next_number)

        def missing(trial: TrialRow) -> list[str]:
            lacked = [name for name in definition.outcomes if name not in (trial.metrics or ())]
            return lacked if trial.state == TrialState.COMPLETED else []

        def preview(record: Record) -> PreviewRow:
            before, trial = self.changes[record]
            fields = {
                "row": record.row.number,
                "action": "update" if before else "add",
                "number": trial.number if before else next(numbers),
                "metrics": shown(definition, None, trial.metrics or {})[1],
                "missing": missing(trial),
            }
            fields |= {name: getattr(trial, name) or {} for name in ("sem", "censored", "metadata")}
            return PreviewRow.model_validate(trial._asdict() | fields)

        added = sum(before is None for before, _ in self.changes.values())
        first = nsmallest(PREVIEWED, self.changes, key=lambda record: record.row.number)
        partial = sum(bool(missing(trial)) for _, trial in self.changes.values())
        return self._reader.report(
            added, len(self.changes) - added, partial=partial, preview=[*map(preview, first)]
        )

    def store(self, study: StudyContext) -> None:
        """Write the changes, and the record by which a later import recognises these rows."""
        updates = [(before, after) for before, after in self.changes.values() if before]
        new = additions.numbered(study, [x for before, x in self.changes.values() if not before])
        counters = study.row.counters
        counters.fractions = sorted({*(counters.fractions or ()), *self._fractions}) or None
        counters.percentages = sorted({*(counters.percentages or ()), *self._percentages}) or None
        ledger.record(study, [*updates, *((None, trial) for trial in new)])
        for before, after in updates if study.definition.early_stopping else ():
            if after.excluded and not before.excluded:
                progress.drop_rungs(study.connection, study.key, after.number)
        if self._fingerprints:
            imported = [(self._file, self._fingerprints)]
            archive.add_imports(study.connection, study.key, study.now, imported)


def _additions(reader: RecordReader, records: Sequence[Record]) -> list[Addition]:
    """Return the trials that these rows would add. The diagnostics say why a row has none."""
    study, diagnostics, found = reader.study, reader.diagnostics, []
    for batch in trials.batches(records):
        read = [(record, each) for record in batch if (each := _read_new(reader, record))]
        # Constraints are checked for many points at once, which is far quicker.
        broken = study.compiled.broken_constraints([params for _, (_, params, _) in read])
        for (record, (result, params, warnings)), texts in zip(read, broken, strict=True):
            warnings += [f"params: {text}" for text in texts]
            try:
                trial, warnings = additions.new_trial(study, result, params, warnings)
            except (Invalid, TooLarge) as error:
                reader.refuse(record.row, error)
                continue
            for warning in warnings:
                diagnostics.warn(f"row {record.row.number}: {warning}")
            if record.excluded or record.unconfirmed:
                held = list(record.unconfirmed) or None
                trial = trial._replace(excluded=bool(record.excluded), unconfirmed=held)
            digest = fingerprint(study, trial, record.row)
            found.append(Addition(record, _with_duration(reader, record, trial), digest))
    return [each for each in found if not diagnostics.is_bad(each.record.row)]


def _read_new(reader: RecordReader, record: Record) -> tuple[Result, Params, list[str]] | None:
    """Return a new trial's result, its point, and the warnings about that point."""
    diagnostics, row, state = reader.diagnostics, record.row, _state(reader, record)
    if state is None and not diagnostics.is_bad(row):
        cause = record.state if record.state and record.has_result else "no result"
        diagnostics.skip_row(row, "without_result", f"{cause}, so not imported")
        return None
    point, missing = reader.point(row)
    if diagnostics.is_bad(row) or state is None:
        return None
    if missing and state != TrialState.COMPLETED and (record.state or not point):
        # Optuna has a trial's parameters only as far as its objective got.
        diagnostics.skip_row(row, "without_result", "unfinished and without all parameters")
        return None
    reader.report_missing(row, missing)
    if not (fields := reader.result_flags(record, state)) or missing:
        return None
    if record.metrics and state in INFORMATIVE:
        fields |= {x: getattr(record, x) or None for x in ("metrics", "sem", "censored")}
    reason = record.reason if state == TrialState.FAILED else None
    try:
        metadata = reader.metadata(row) or None
        result = Result(block=record.block, reason=reason, metadata=metadata, **fields)
        return result, *read_point(reader.definition, point, was_listed=reader.was_listed)
    except (Invalid, TooLarge, ValidationError) as error:
        reader.refuse(row, error)
        return None


def _state(reader: RecordReader, record: Record) -> TrialState | None:
    """Return the state of the trial that the row adds, or None if it adds none."""
    tool, blank = reader.table.tool, reader.options.blank
    if record.state == TrialState.COMPLETED and tool.is_program and not record.has_result:
        return _FOR_BLANKS[blank or "skip"]  # a run that logged other metrics
    if record.state in (TrialState.COMPLETED, TrialState.FAILED):
        return record.state
    if record.state == TrialState.STOPPED:
        return record.state if record.has_result else None
    # Another tool's running trial shows its latest value; in our sheets someone has filled it in.
    if record.has_result and (record.state in (None, TrialState.QUEUED) or record.is_exported):
        return TrialState.COMPLETED
    if record.state is not None:
        return record.state if record.state == TrialState.QUEUED else None
    return _FOR_BLANKS[blank or tool.blank]


def _with_duration(reader: RecordReader, record: Record, trial: TrialRow) -> TrialRow:
    """Give history its duration as a metric where time is the cost, as it was never timed here."""
    metrics, definition = trial.metrics or {}, reader.definition
    is_needed = definition.cost == "duration" and trial.state in INFORMATIVE
    if not is_needed or "duration" in metrics or "duration" in definition.outcomes:
        return trial
    if (seconds := reader.seconds(record.row)) is None:
        remark = "no cost, for lack of seconds in a column 'duration'"
        reader.diagnostics.warn_row(record.row, remark)
        return trial
    return trial._replace(metrics=metrics | {"duration": seconds})
