"""What the rest of a study tells its model, each time inside the write that made the change."""

from collections.abc import Sequence

from app.domain.trials import INFORMATIVE, TrialState
from app.storage import stored_models
from app.storage.rows import Change, observation
from app.studies import sources
from app.studies.context import StudyContext
from app.studies.model import lists, status
from app.studies.model.suggesters import suggester_of


def study_created(study: StudyContext) -> None:
    """Set up a new study's model. Call it once the study's sources are stored."""
    suggester_of(study).reset()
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
    suggester_of(study).follow(changes)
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
    suggester_of(study).reset()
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


def _note_new_data(study: StudyContext, count: int) -> None:
    study.row.model.data_version += count
    suggester_of(study).learn()
    status.request_analysis(study)
