"""What the rest of a study tells its model, each time inside the write that made the change."""

from collections.abc import Sequence

from app.domain.trials import INFORMATIVE, TrialState
from app.storage import arms, stored_models
from app.storage.rows import Change, observation
from app.studies import sources
from app.studies.context import StudyContext
from app.studies.model import bandit, lists, status


def study_created(study: StudyContext) -> None:
    """Set up a new study's model. Call it once the study's sources are stored."""
    _reset_arms(study)
    study.row.model.live_sources = _live_sources(study)
    if study.row.model.live_sources:
        _note_new_data(study, 1)


def trials_changed(study: StudyContext, changes: Sequence[Change]) -> None:
    """Update the model's status and a bandit's arms for trials that have been stored."""
    model, count, revised = study.row.model, 0, set[int]()
    for before, after in changes:
        if before and before.state == TrialState.RUNNING and after.state in INFORMATIVE:
            status.note_trial_time(study, before)
        if observation(before) != observation(after):
            count += 1
            if before and before.state in INFORMATIVE:
                revised.add(after.number)
    if study.compiled.bandit:
        bandit.follow(study, changes)
    elif study.compiled.has_lists and any(after.state == TrialState.QUEUED for _, after in changes):
        lists.outdate_default(study)
    if count:
        _note_new_data(study, count)
    if revised:
        model.history_version += 1
        model.suspects = [x for x in model.suspects or () if x["number"] not in revised] or None


def trials_handed_out(study: StudyContext) -> None:
    """Note that a request has just been given new trials."""
    study.row.model.last_asked_at = study.now


def search_changed(study: StudyContext) -> None:
    """Discard all that was derived from the definition, the sources and the catalogue."""
    model = study.row.model
    _reset_arms(study)
    lists.drop_all(study)
    stored_models.replace_analysis(study.connection, study.key, None)
    sources.note_departures(study)
    model.live_sources = _live_sources(study)
    model.search_version += 1
    model.history_version += 1
    model.publications += 1
    model.fit_failures = model.analysis_failures = model.analysis_results = 0
    model.fit_due_at = model.analysis_due_at = model.analyzed_at = None
    model.last_error = model.analysis_error = model.source_weights = model.suspects = None
    _note_new_data(study, 1)


def sources_changed(study: StudyContext) -> bool:
    """Whether a source was deleted, undeleted or purged since the model was last reset.

    That happens in the source's transaction, which cannot lock this study without the risk of a
    deadlock. So whoever opens this study checks, and if so calls `search_changed`.
    """
    return _live_sources(study) != study.row.model.live_sources


def hide_stale_model(study: StudyContext) -> None:
    """Keep a read that could not reset the model from using one built on a source that is gone."""
    if sources_changed(study):
        sources.note_departures(study)
        model = study.row.model
        model.live_sources = _live_sources(study)
        model.analyzed_at = model.source_weights = model.suspects = None
        model.analysis_due_at = study.now


def study_deleted(study: StudyContext) -> None:
    """Take the study out of the workers' queue, and wake the requests that wait for it."""
    study.row.model.fit_due_at = study.row.model.analysis_due_at = None
    study.row.model.publications += 1


def study_undeleted(study: StudyContext) -> None:
    """Put the study back into the workers' queue."""
    study.row.model.fit_failures = study.row.model.analysis_failures = 0
    _note_new_data(study, 0)


def _live_sources(study: StudyContext) -> list[int] | None:
    return [each.key for each in sources.live(study.connection, study.row)] or None


def _reset_arms(study: StudyContext) -> None:
    if study.compiled.bandit:
        bandit.rebuild(study)
    else:  # it may have been a bandit until now
        arms.replace(study.connection, study.key, [])


def _note_new_data(study: StudyContext, count: int) -> None:
    model = study.row.model
    model.data_version += count
    if study.compiled.has_lists:
        status.request_refit(study)
    else:  # a grid or a bandit has nothing to fit
        model.model_version, model.fitted_at = model.data_version, study.now
        model.model_results = study.row.counters.results
    status.request_analysis(study)
