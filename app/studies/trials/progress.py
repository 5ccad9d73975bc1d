"""What a client says while a trial runs: heartbeats, progress, and handing it back."""

import numpy as np

from app.domain.errors import ResultConflict
from app.domain.stopping import EarlyStopping
from app.domain.trials import INFORMATIVE, Progress, TrialState
from app.search.stopping import rung_loss, rung_reached, should_stop
from app.storage import progress
from app.storage.rows import TrialRow
from app.studies.context import StudyContext, StudyRef
from app.studies.transactions import reading, writing
from app.studies.trials import lease, ledger
from app.studies.trials.report import metrics_of
from app.studies.views import Document, trial_view


def heartbeat(ref: StudyRef, number: int) -> Document:
    with writing(ref) as study:
        trial = study.trial(number)
        if (renewed := _renewed(study, trial)) is not trial:
            ledger.record_one(study, trial, renewed)
        return _verdict(renewed)


def report_progress(ref: StudyRef, number: int, report: Progress) -> Document:
    with writing(ref) as study:
        trial, definition = study.trial(number), study.definition
        options = definition.early_stopping
        is_empty = report.value is None and not report.metrics
        metrics = metrics_of(definition, report, definition.goals if options or is_empty else ())
        assert metrics is not None
        progress.put(study.connection, study.key, number, report.step, metrics, study.now)
        after = _renewed(study, trial)
        if after.state not in INFORMATIVE:
            after = after._replace(last_step=max(report.step, trial.last_step or 0))
        is_judged = after.state == TrialState.RUNNING and not trial.excluded
        if options and is_judged and _falls_behind(study, options, number, report.step):
            after = after._replace(
                state=TrialState.STOPPED,
                metrics=metrics,
                last_step=report.step,
                finished_at=study.now,
            )
        return _verdict(ledger.record_one(study, trial, after))


def curve(ref: StudyRef, number: int) -> list[Document]:
    with reading(ref) as study:
        study.trial(number)
        goal = study.definition.single_goal
        return [
            {"step": step, "value": metrics.get(goal), "metrics": metrics, "reported_at": when}
            for step, metrics, when in progress.curve(study.connection, study.key, number)
        ]


def cancel(ref: StudyRef, number: int) -> Document:
    with writing(ref) as study:
        trial = study.trial(number)
        if trial.state in INFORMATIVE:
            raise ResultConflict(
                f"Trial {number} is already {trial.state}. To set its result aside, "
                'PATCH the trial with {"excluded": true}.'
            )
        if trial.state != TrialState.CANCELLED:
            cancelled = trial._replace(state=TrialState.CANCELLED, finished_at=study.now)
            trial = ledger.record_one(study, trial, cancelled)
        return trial_view(trial)


def _renewed(study: StudyContext, trial: TrialRow) -> TrialRow:
    """A sign of life also revives an expired trial: an outage must not throw away hours of work."""
    revives = trial.state == TrialState.EXPIRED and lease.may_revive(study, trial)
    return lease.running(study, trial) if revives or trial.state == TrialState.RUNNING else trial


def _verdict(trial: TrialRow) -> Document:
    return {"stop": trial.state != TrialState.RUNNING, "state": trial.state}


def _falls_behind(study: StudyContext, options: EarlyStopping, number: int, step: int) -> bool:
    connection, goals = study.connection, study.definition.goals
    rung = rung_reached(options, progress.step_before(connection, study.key, number, step), step)
    if rung is None:
        return False
    so_far = [
        [goal.sign * report.metrics[name] for name, goal in goals.items()]
        for report in progress.curve(connection, study.key, number)
        if report.step <= step and goals.keys() <= report.metrics.keys()
    ]
    own = rung_loss(np.array(so_far))
    progress.put_rung(connection, study.key, rung, number, own.tolist())
    rivals = np.array(progress.rivals(connection, study.key, rung, number)).reshape(-1, len(goals))
    return should_stop(options, own, rivals)
