"""What a client says while a trial runs: heartbeats and progress."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from app.domain.base import Params
from app.domain.trials import INFORMATIVE, Progress, TrialState
from app.search.stopping import CompletedTrial, Curve, Record, should_stop
from app.storage import progress
from app.storage.columns import AnyRow
from app.storage.rows import TrialRow
from app.studies.accounting import lease, ledger, scales
from app.studies.context import StudyContext, StudyRef
from app.studies.transactions import reading, writing
from app.studies.trials.results import metrics_of
from app.studies.views import Document, shown

_SEARCHED = 400
_SAME_CONDITION = 0.02
"""Two values of a continuous context or fidelity are alike within this share of its range."""


def heartbeat(ref: StudyRef, number: int) -> Document:
    """Renew a trial's lease, and say whether it should go on."""
    with writing(ref) as study:
        trial = study.trial(number)
        if (renewed := _renewed(study, trial)) is not trial:
            ledger.record_one(study, trial, renewed)
        return _verdict(renewed)


def report_progress(ref: StudyRef, number: int, report: Progress) -> Document:
    """Store a point of a trial's learning curve, and say whether it should go on."""
    with writing(ref) as study:
        trial, options = study.trial(number), study.definition.early_stopping
        metrics = _measured(study, trial, report)
        progress.put(study.connection, study.key, number, report.step, metrics, study.now)
        after = _renewed(study, trial)
        if after.state not in INFORMATIVE:
            after = after._replace(last_step=max(report.step, trial.last_step or 0))
        has_goals = study.definition.goals.keys() <= metrics.keys()
        # A confirmation needs whole runs, of the baseline too.
        is_exempt = trial.excluded or trial.confirmation or not study.definition.goals
        is_judged = after.state == TrialState.RUNNING and has_goals and not is_exempt
        if options and is_judged and should_stop(options, _StoredTrial(study, trial, report.step)):
            after = after._replace(
                state=TrialState.STOPPED,
                metrics=metrics,
                last_step=report.step,
                finished_at=study.now,
            )
            after = scales.check_one(study, trial, after)
        return _verdict(ledger.record_one(study, trial, after))


def curve(ref: StudyRef, number: int) -> list[Document]:
    """Return a trial's progress reports, by step."""
    with reading(ref) as study:
        study.trial(number)
        definition, found = study.definition, []
        for step, stored, when in progress.curve(study.connection, study.key, number):
            value, metrics = shown(definition, stored.get(definition.value_metric), stored)
            found.append({"step": step, "value": value, "metrics": metrics, "reported_at": when})
        return found


def _measured(study: StudyContext, trial: TrialRow, report: Progress) -> dict[str, float]:
    """Return the report's metrics with their formulas. Early stopping needs every goal."""
    definition, compiled = study.definition, study.compiled
    is_empty = report.value is None and not report.metrics
    required = compiled.goal_inputs if definition.early_stopping or is_empty else ()
    return compiled.formulas.complete(trial.params, metrics_of(definition, report, required) or {})


def _renewed(study: StudyContext, trial: TrialRow) -> TrialRow:
    """Renew the lease, even of an expired trial: an outage must not throw away hours of work."""
    revives = trial.state == TrialState.EXPIRED and lease.may_revive(study, trial)
    return lease.running(study, trial) if revives or trial.state == TrialState.RUNNING else trial


def _verdict(trial: TrialRow) -> Document:
    return {"stop": trial.state != TrialState.RUNNING, "state": trial.state}


@dataclass
class _StoredTrial:
    """The stopping rules' `RunningTrial`, read from the database as it is asked for."""

    study: StudyContext
    trial: TrialRow
    step: int

    @property
    def params(self) -> Params:
        return self.trial.params

    @cached_property
    def steps(self) -> list[int]:
        study = self.study
        return progress.outer_steps(study.connection, study.key, self.trial.number, self.step)

    @property
    def is_noisy(self) -> bool:
        return self.study.definition.noisy or self.study.row.counters.declared_noisy > 0

    def curve(self) -> Curve:
        stored = progress.curve(self.study.connection, self.study.key, self.trial.number)
        reports = {
            step: losses
            for step, metrics, _ in stored
            if step <= self.step and (losses := self._losses(metrics))
        }
        return Curve(np.array(list(reports), dtype=float), np.array(list(reports.values())))

    def put(self, rung: int, record: Record) -> None:
        progress.put_rung(self.study.connection, self.study.key, rung, self.trial.number, record)

    def others(self, rung: int, count: int) -> list[Record]:
        study, number = self.study, self.trial.number
        rows = progress.others(study.connection, study.key, rung, number, self._searched(count))
        return [row.losses for row in self._alike(rows)[:count]]

    def completed(self, rung: int, count: int) -> list[CompletedTrial]:
        rows = progress.completed(
            self.study.connection, self.study.key, rung, self._searched(count)
        )
        found = [
            CompletedTrial(row.record, row.last_step, losses, self._may_be_best(row), row.params)
            for row in self._alike(rows)
            if (losses := self._losses(row.metrics))
        ]
        earlier = sorted(found[:-count], key=lambda each: (not each.may_be_best, each.losses))
        return earlier[:count] + found[-count:]

    @cached_property
    def _conditions(self) -> list[str]:
        definition = self.study.definition
        return [*definition.contexts, *filter(None, [definition.fidelity])]

    def _searched(self, count: int) -> int:
        """Return how many trials to read, to find that many that are like this one."""
        return max(count, _SEARCHED) if self._conditions or self.trial.block else count

    def _alike(self, rows: Sequence[AnyRow]) -> list[AnyRow]:
        """Return those in the same block and context, and at the same fidelity."""
        space, rows = self.study.compiled.space, [x for x in rows if x.block == self.trial.block]
        if not self._conditions:
            return rows
        columns = [space.index(name) for name in self._conditions]
        units = space.to_unit(space.encode([self.params, *(x.params for x in rows)]))[:, columns]
        slack = [0 if space.axes[column].size else _SAME_CONDITION for column in columns]
        is_alike = np.isclose(units[1:], units[0], rtol=0, atol=slack, equal_nan=True).all(axis=1)
        return list(compress(rows, is_alike))

    def _may_be_best(self, row: AnyRow) -> bool:
        definition, sides = self.study.definition, row.censored or {}
        is_bounded = all(x.is_worst_case(sides.get(name)) for name, x in definition.goals.items())
        return is_bounded and definition.is_feasible(row.metrics, sides)

    def _losses(self, metrics: Mapping[str, float]) -> list[float] | None:
        goals = self.study.definition.goals
        if not goals.keys() <= metrics.keys():
            return None
        return [goal.loss(metrics[name]) for name, goal in goals.items()]
