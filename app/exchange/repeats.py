"""Matching rows that have no trial number to the trials that a study already has.

An import records a fingerprint of each row that it adds, which recognises the same row for good.
A row that has changed since, say by gaining a column or a late metric, is found by its parameters
and its result.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

from app.domain.errors import TooLarge
from app.domain.trials import INFORMATIVE, Source, TrialState, check_metadata, point_key
from app.exchange.cells import Row
from app.exchange.numbers import is_rounded
from app.exchange.rows import Record, RecordReader
from app.exchange.updates import before_corrections, update
from app.exchange.values import shows
from app.storage import archive
from app.storage.rows import TrialRow
from app.studies import definition_history
from app.studies.context import StudyContext

_REPEATED = "imported before; `allow_repeats=true` adds such rows again"
_READ_OTHERWISE = "added, as an earlier import of this file left them out or read them otherwise"
_DISAGREES = (
    "read as a replicate, since the partial result that these parameters have is another; "
    "`overwrite=true` corrects that trial instead"
)
_MOST_COMPARED = 200
"""Replicates of one point that a row is compared with, which keeps the time linear."""
_BEYOND_CHANCE = 3
"""So many different results of two digits or more do not recur in a fresh set of runs."""
_as_json = json.JSONEncoder(sort_keys=True).encode


@dataclass(slots=True, eq=False)
class Addition:
    """A row without a trial number, and the trial that it would add."""

    record: Record
    trial: TrialRow
    fingerprint: str


Pairs = dict[Addition, TrialRow]
Test = Callable[[Addition, TrialRow], bool]


def _may_replicate(study: StudyContext) -> bool:
    """Whether equal rows may well be true replicates."""
    return study.compiled.noisy or bool(study.definition.binary_metrics)


def fingerprint(study: StudyContext, trial: TrialRow, row: Row) -> str:
    """Return a digest that is equal for equal rows, however the file was saved.

    Databases and exports hold these, so the formula must not change.
    """
    metadata = {
        name: float(value) if type(value) is int and abs(value) < 2**53 else value
        for name, value in (trial.metadata or {}).items()
    }
    formulas = study.definition.formulas
    metrics = {name: x for name, x in (trial.metrics or {}).items() if name not in formulas}
    # Well under the fifteen digits that a spreadsheet keeps, so that its rounding does not show.
    content: list[object] = [row.number if _may_replicate(study) else None, trial.state]
    content += [
        {name: f"{x:.10g}" if isinstance(x, float) else x for name, x in values.items()}
        for values in (trial.params, metrics, metadata)
    ]
    if trial.sem or trial.censored or trial.block:
        sem = {name: f"{x:.10g}" for name, x in (trial.sem or {}).items() if name not in formulas}
        sides = {name: x for name, x in (trial.censored or {}).items() if name not in formulas}
        content += [sem, sides, trial.block]
    return blake2b(_as_json(content).encode(), digest_size=8).hexdigest()


def settle_repeats(
    reader: RecordReader, file: str, additions: Sequence[Addition], numbered: Container[int | None]
) -> tuple[list[Addition], list[Addition]]:
    """Apply the rows that are about existing trials, other than the `numbered` ones.

    `file` is the file's digest. Returns the rows that are new, and those of the others whose
    fingerprints are to be recorded.
    """
    study, diagnostics = reader.study, reader.diagnostics
    may_replicate = _may_replicate(study)
    earlier = archive.records(study.connection, study.key, archive.IMPORT)
    known = {digest for _, rows in earlier for digest in rows}
    pairing = _Pairing(reader, numbered, has_imports=bool(earlier))
    pairing.pair(sorted(additions, key=lambda each: each.fingerprint not in known))
    # What a row's fingerprint was before it gained or lost a column.
    former = {
        each: fingerprint(study, trial, each.record.row)
        for each, trial in (pairing.revisions | pairing.equal).items()
        if each.fingerprint not in known and pairing.has_same_metadata(each, trial)
    }
    # Where equal rows may be true replicates, an earlier import counts only if this is the same
    # file, or one that still holds all of its rows in their places.
    present = {each.fingerprint for each in additions}.union(former.values())
    recorded = Counter[str]()
    for digest, rows in earlier:
        if not may_replicate or digest == file or present.issuperset(rows):
            recorded.update(rows)
    recorded.subtract(each.fingerprint for each in pairing.revisions)

    def is_repeat(each: Addition) -> bool:
        if recorded[each.fingerprint] > 0:
            recorded[each.fingerprint] -= 1
            return True
        if not earlier or each not in pairing.equal or pairing.equal[each].source != Source.USER:
            return False
        was_recorded = each in former and (not may_replicate or recorded[former[each]] > 0)
        return pairing.is_same_log or was_recorded

    new, repeats, is_known_file = [], [], any(digest == file for digest, _ in earlier)
    for each in additions:
        if each in pairing.revisions or diagnostics.is_bad(each.record.row):
            continue
        if is_repeat(each):
            repeats.append(each)
            _apply_repeat(reader, each, pairing.equal.get(each), each.fingerprint not in known)
        else:
            new.append(each)
            if is_known_file:
                diagnostics.warn_row(each.record.row, _READ_OTHERWISE)
    changed = [each for each, x in pairing.revisions.items() if update(reader, each.record, x)]
    changed += [each for each in repeats if each.fingerprint not in known]
    # The earlier record then no longer fits the file, so this one takes its place.
    return new, [*pairing.revisions, *repeats] if changed and may_replicate else changed


def _apply_repeat(
    reader: RecordReader, each: Addition, trial: TrialRow | None, has_new_columns: bool
) -> None:
    """Skip a row that was imported before, unless it gained a column or a mark of exclusion."""
    record, had = each.record, (trial and trial.metadata) or {}
    gained = {name: x for name, x in (each.trial.metadata or {}).items() if name not in had}
    has_new_error = trial and has_new_columns and record.sem.keys() - (trial.sem or {}).keys()
    if trial and (record.excluded not in (None, trial.excluded) or has_new_error):
        update(reader, record, trial)
    elif trial and has_new_columns and (gained or (record.block and not trial.block)):
        try:
            metadata, block = check_metadata(had | gained) or None, trial.block or record.block
            record.change = trial, trial._replace(metadata=metadata, block=block)
        except TooLarge as error:
            reader.refuse(record.row, error)
    else:
        reader.diagnostics.skip_row(record.row, "unchanged", _REPEATED)


@dataclass
class _Pool:
    """The rows and the trials of one point that are not yet paired."""

    rows: list[Addition] = field(default_factory=list)
    trials: list[TrialRow] = field(default_factory=list)

    def take(self, fits: Test) -> Pairs:
        """Remove each row that fits a trial, with the first that it fits, and return the pairs."""
        pairs = {}
        for row in self.rows if self.trials else ():
            near = enumerate(self.trials[:_MOST_COMPARED])
            if (index := next((at for at, trial in near if fits(row, trial)), None)) is not None:
                pairs[row] = self.trials.pop(index)
        self.rows = [row for row in self.rows if row not in pairs]
        return pairs


class _Pairing:
    """Pairs rows with trials that have their parameters, each at most once."""

    def __init__(
        self, reader: RecordReader, numbered: Container[int | None], *, has_imports: bool
    ) -> None:
        self._reader, self._study, self._numbered = reader, reader.study, numbered
        self._has_imports, self._reported = has_imports, set(reader.definition.reported)
        # In our own sheets, a row without a number is meant as a replicate.
        self._corrects = reader.options.overwrite and not reader.trial_column
        self.revisions: Pairs = {}
        """Rows that bring a late metric or a correction for their trial."""
        self.equal: Pairs = {}
        """Rows that have their trial's result, and may yet be replicates of it."""
        self._same_results: list[TrialRow] = []
        self.is_same_log = False
        """Whether too many results are equal for the rows to be other runs."""

    def pair(self, additions: Sequence[Addition]) -> None:
        """Find the trials of these rows. Earlier rows choose first."""
        if not (self._has_imports or self._corrects or len(self._reported) > 1):
            return
        study, pools = self._study, defaultdict[str, _Pool](_Pool)
        for each in additions:
            pools[each.trial.point_key].rows.append(each)
        for trial in archive.at_points(study.connection, study.key, list(pools)):
            is_candidate = trial.state in INFORMATIVE or trial.source == Source.USER
            if is_candidate and trial.number not in self._numbered:
                pools[trial.point_key].trials.append(trial)
        for pool in pools.values():
            if pool.trials:
                self._pair_at_point(pool)
        across = self._across_updates(row for pool in pools.values() for row in pool.rows)
        unpaired = sum(_is_history(trial) for pool in pools.values() for trial in pool.trials)
        self.is_same_log = self._is_beyond_chance([*self._same_results, *across.values()], unpaired)
        columns = self._reader.parameter_columns
        for row, trial in across.items():
            cells = {name: row.record.row.cells[column.index] for name, column in columns.items()}
            if all(shows(cells[name], x) for name, x in trial.params.items() if name in cells):
                self.equal[row] = trial
            elif self.is_same_log:  # the row has another value than the backfill
                self.revisions[row] = trial

    def has_same_metadata(self, row: Addition, trial: TrialRow) -> bool:
        """Whether they agree in the keys that both have."""
        had = trial.metadata or {}
        both = had.keys() & (row.trial.metadata or {}).keys()
        return both <= self._reader.shown_metadata(row.record.row, had)

    def _pair_at_point(self, pool: _Pool) -> None:
        for row, trial in (pool.take(self._is_identical) | pool.take(self._is_equal)).items():
            self._same_results.append(trial)
            may_change = (self._corrects or trial.lacks_metrics) and trial.state in INFORMATIVE
            (self.revisions if may_change else self.equal)[row] = trial
        self.revisions |= pool.take(self._overlaps)
        if not self._corrects:
            self.equal |= pool.take(self._was_equal)
        self._pair_in_order(pool, self._may_correct if self._corrects else self._complements)
        for row in pool.take(lambda row, trial: trial.lacks_metrics and bool(row.trial.metrics)):
            self._reader.diagnostics.warn_row(row.record.row, _DISAGREES)

    def _pair_in_order(self, pool: _Pool, fits: Test) -> None:
        """Pair rows and trials by their order, which is all there is with no result in common."""
        near = pool.trials[:_MOST_COMPARED]
        rows = [row for row in pool.rows if any(fits(row, trial) for trial in near)]
        trials = [trial for trial in pool.trials if rows and fits(rows[0], trial)]
        if len(rows) >= len(trials):
            self.revisions |= zip(rows, trials, strict=False)
            taken = {trial.number for trial in trials}
            pool.rows = [row for row in pool.rows if row not in self.revisions]
            pool.trials = [trial for trial in pool.trials if trial.number not in taken]
            return
        numbers = ", ".join(str(trial.number) for trial in trials[:10])
        for row in rows:
            cause = f"fits each of the trials {numbers}; say which in a column quantiler_trial"
            self._reader.diagnostics.problem(row.record.row, None, cause)

    def _across_updates(self, rows: Iterable[Addition]) -> Pairs:
        """Pair rows by the parameters that were there from the start, with the same `when`."""
        study, parameters = self._study, self._reader.definition.parameters
        original = definition_history.original(study).parameters
        stable = [name for name, each in original.items() if each.when == parameters[name].when]
        if not self._has_imports or len(stable) == len(parameters):
            return {}

        def key(trial: TrialRow) -> str:
            return point_key({name: trial.params[name] for name in stable if name in trial.params})

        pools = defaultdict[str, _Pool](_Pool)
        for row in rows:
            pools[key(row.trial)].rows.append(row)
        taken = {trial.number for trial in (self.revisions | self.equal).values()}
        for trial in archive.in_states(study.connection, study.key, INFORMATIVE) if pools else ():
            is_free = trial.number not in taken and trial.number not in self._numbered
            if is_free and _is_history(trial):
                pools[key(trial)].trials.append(trial)
        found = (pool.take(self._is_identical) for pool in pools.values())
        return {row: trial for pairs in found for row, trial in pairs.items()}

    def _is_beyond_chance(self, equal: Sequence[TrialRow], unpaired: int) -> bool:
        """Whether these trials, whose results the file has too, are too many and too varied."""
        results = [
            (trial.point_key, tuple(x for k, x in trial.metrics.items() if k in self._reported))
            for trial in equal
            if _is_history(trial) and trial.metrics
        ]
        precise = {values for _, values in results if any(abs(x) >= 10 or x % 1 for x in values)}
        are_varied = len(precise) >= _BEYOND_CHANCE and len(set(results)) * 2 > len(results)
        return are_varied and len(results) > unpaired

    def _is_identical(self, row: Addition, trial: TrialRow) -> bool:
        return self._is_equal(row, trial) and self.has_same_metadata(row, trial)

    def _is_equal(self, row: Addition, trial: TrialRow) -> bool:
        is_alike = row.trial.state == trial.state and self._known(row.trial) == self._known(trial)
        return is_alike and self._agree(row, trial)

    def _was_equal(self, row: Addition, trial: TrialRow) -> bool:
        """Whether the trial has since been corrected, or was queued and has been handed out."""
        if row.trial.state == TrialState.QUEUED:
            return not _is_history(trial)
        return any(self._is_equal(row, was) for was in before_corrections(trial))

    def _overlaps(self, row: Addition, trial: TrialRow) -> bool:
        """Whether they have some results in common, and one has more."""
        shared = self._known(row.trial) & self._known(trial)
        return bool(shared) and self._differ_in_metrics(row, trial) and self._agree(row, trial)

    def _complements(self, row: Addition, trial: TrialRow) -> bool:
        """Whether each has only metrics that the other lacks."""
        is_disjoint = self._known(row.trial).isdisjoint(self._known(trial))
        return is_disjoint and self._differ_in_metrics(row, trial)

    def _may_correct(self, row: Addition, trial: TrialRow) -> bool:
        have_ended = {row.trial.state, trial.state} <= INFORMATIVE
        return have_ended and not trial.excluded and _share_block(row, trial)

    def _differ_in_metrics(self, row: Addition, trial: TrialRow) -> bool:
        are_completed = row.trial.state == trial.state == TrialState.COMPLETED
        differ = self._known(row.trial) != self._known(trial)
        return are_completed and differ and _share_block(row, trial)

    def _agree(self, row: Addition, trial: TrialRow) -> bool:
        """Whether the metrics that both have are equal. A standard error may have come later."""
        seen, had, sides = row.record, trial.metrics or {}, trial.censored or {}
        return _share_block(row, trial) and all(
            is_rounded(seen.metrics[x], had[x]) and seen.censored.get(x) == sides.get(x)
            for x in self._known(row.trial) & self._known(trial)
        )

    def _known(self, trial: TrialRow) -> set[str]:
        return self._reported.intersection(trial.metrics or ())


def _share_block(row: Addition, trial: TrialRow) -> bool:
    """Whether they may be one run. In another block, the same settings are another run."""
    return not (row.record.block and trial.block) or shows(row.record.block, trial.block)


def _is_history(trial: TrialRow) -> bool:
    """Whether it came with its result, and was never handed out."""
    return trial.source == Source.USER and not trial.started_at and trial.state in INFORMATIVE
