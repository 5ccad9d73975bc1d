"""What a client says while a trial runs: heartbeats, progress, and handing it back."""

from app.domain.errors import ResultConflict
from app.domain.trials import INFORMATIVE, Progress, TrialState
from app.search.stopping import should_stop
from app.storage import progress
from app.storage.rows import TrialRow
from app.studies.context import StudyContext, StudyRef
from app.studies.transactions import reading, writing
from app.studies.trials import lease, ledger
from app.studies.trials.results import metrics_of
from app.studies.trials.standings import StoredStandings
from app.studies.views import Document, trial_view


def heartbeat(ref: StudyRef, number: int) -> Document:
    with writing(ref) as study:
        trial = study.trial(number)
        if (renewed := _renewed(study, trial)) is not trial:
            ledger.record_one(study, trial, renewed)
        return _verdict(renewed)


def report_progress(ref: StudyRef, number: int, report: Progress) -> Document:
    with writing(ref) as study:
        trial, options = study.trial(number), study.definition.early_stopping
        metrics = _measured(study, trial, report)
        progress.put(study.connection, study.key, number, report.step, metrics, study.now)
        after = _renewed(study, trial)
        if after.state not in INFORMATIVE:
            after = after._replace(last_step=max(report.step, trial.last_step or 0))
        has_goals = study.definition.goals.keys() <= metrics.keys()
        is_judged = after.state == TrialState.RUNNING and not trial.excluded and has_goals
        standings = StoredStandings(study, number, report.step)
        if options and is_judged and should_stop(options, standings):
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
                f"Trial {number} is already {trial.state}. To set its result aside, exclude it."
            )
        if trial.state != TrialState.CANCELLED:
            cancelled = trial._replace(state=TrialState.CANCELLED, finished_at=study.now)
            trial = ledger.record_one(study, trial, cancelled)
        return trial_view(trial, study.compiled)


def _measured(study: StudyContext, trial: TrialRow, report: Progress) -> dict[str, float]:
    """The report's metrics with their formulas. Early stopping needs every goal."""
    definition, compiled = study.definition, study.compiled
    is_empty = report.value is None and not report.metrics
    required = compiled.goal_inputs if definition.early_stopping or is_empty else ()
    return compiled.formulas.complete(trial.params, metrics_of(definition, report, required) or {})


def _renewed(study: StudyContext, trial: TrialRow) -> TrialRow:
    """A sign of life also revives an expired trial: an outage must not throw away hours of work."""
    revives = trial.state == TrialState.EXPIRED and lease.may_revive(study, trial)
    return lease.running(study, trial) if revives or trial.state == TrialState.RUNNING else trial


def _verdict(trial: TrialRow) -> Document:
    return {"stop": trial.state != TrialState.RUNNING, "state": trial.state}
