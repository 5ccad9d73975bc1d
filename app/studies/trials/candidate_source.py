"""Where new trials come from: the start, the model's list or the fallback. Nothing is fitted."""

from app.domain.trials import Source
from app.storage import candidates
from app.storage.candidates import Candidate
from app.storage.rows import TrialRow
from app.studies.context import StudyContext
from app.studies.model import bandit, schedule
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.trials import ledger
from app.studies.trials.initial_design import untried_points


def new_trials(study: StudyContext, count: int, wait_budget: WaitBudget) -> list[TrialRow] | Wait:
    """Fewer than `count` only where the space ends."""
    row = study.row
    if study.compiled.bandit:
        return _trials(study, bandit.pulls(study, count), Source.MODEL, lag=0)
    from_start = min(count, _start_left(study)) if row.results else count
    listed: list[Candidate] = []
    if from_model := count - from_start:
        if _needs_fresher_model(study, wait_budget) and (
            wait := _wait(study, wait_budget, from_model)
        ):
            return wait
        listed, next_rank = candidates.take(
            study.connection, row, from_model, repeats=study.compiled.noisy
        )
        is_short = len(listed) < from_model and not row.list_is_whole
        if is_short and (wait := _wait(study, wait_budget, from_model)):
            return wait
        row.list_next = next_rank
        schedule.note_handed_out(study, from_model)
    filling = untried_points(study, count - len(listed), {each.point_key for each in listed})
    return [
        *_trials(study, filling[:from_start], Source.INITIAL, lag=None),
        *_trials(study, listed, Source.MODEL, lag=row.data_version - row.model_version),
        *_trials(study, filling[from_start:], Source.FALLBACK, lag=row.results),
    ]


def _start_left(study: StudyContext) -> int:
    row = study.row
    return max(study.compiled.searcher.start_count - (row.results + row.running + row.queued), 0)


def _wait(study: StudyContext, wait_budget: WaitBudget, count: int) -> Wait | None:
    """Call for a list with that many more points, if waiting for it can help."""
    wait = None if study.row.fit_failures else wait_budget.wait(study)
    if wait:
        study.row.wanted += count
        schedule.call_for_fit(study)
    return wait


def _needs_fresher_model(study: StudyContext, wait_budget: WaitBudget) -> bool:
    row = study.row
    is_stale = wait_budget.is_ahead_of(study, row.model_version)
    is_alone = not (row.running or wait_budget.has_company)
    if wait_budget.asked is None and schedule.is_quick_crowd(row) and not is_alone:
        # Even a crowd gains by waiting when the model has seen less than half of the results.
        is_stale = is_stale and row.data_version - row.model_version > row.model_results
    return is_stale


def _trials(
    study: StudyContext, points: list[Candidate], source: Source, lag: int | None
) -> list[TrialRow]:
    return [
        ledger.new_trial(study, point.params, source, point.point_key)._replace(
            model_lag=lag, prediction=point.prediction
        )
        for point in points
    ]
