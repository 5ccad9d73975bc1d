"""What the worker does with a study's sources and its catalogue, and how seldom."""

import pytest
from sqlalchemy import func, update

from app.domain.access import Grant
from app.domain.errors import ModelNotReady
from app.domain.trials import Ask, TrialPatch
from app.search import optimizer
from app.storage import catalogues, studies
from app.storage.schema import summaries
from app.studies import catalogue, lifecycle
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.queries import predictions
from app.studies.queries.predictions import list_sources
from app.studies.transactions import writing
from app.studies.trials import report
from app.studies.trials.ask import suggest
from tests.support.inline import InlineStudy, InlineWorker, on_sqlite
from workers import sources

pytestmark = pytest.mark.slow


def source(database, name, results=20):
    study = InlineStudy(database, name=name)
    study.add_history(results)
    return study


def weights(ref):
    return {each["name"]: each["weight"] for each in list_sources(ref, WaitBudget(0))["sources"]}


def test_a_source_is_summarised_again_only_when_grown_or_corrected(database, worker, calls):
    made, earlier = calls(optimizer, "summarize"), source(database, "earlier")
    target = InlineStudy(database, learn_from=["earlier"])
    InlineStudy(database, learn_from=["earlier"])

    def summaries_after_a_refit():
        target.tell(target.ask(), 1.0)
        InlineWorker(database).work()  # it remembers nothing
        return len(made)

    assert summaries_after_a_refit() == 1
    earlier.add_history(2)
    assert summaries_after_a_refit() == 1
    earlier.add_history(8)
    assert summaries_after_a_refit() == 2
    report.edit(earlier.ref, 0, TrialPatch(excluded=True))
    assert summaries_after_a_refit() == 3


@on_sqlite
def test_a_summary_that_another_release_stored_is_made_again(database, worker, calls):
    source(database, "earlier")
    target = InlineStudy(database, learn_from=["earlier"])
    worker.work()
    with database.write() as connection:
        renamed = func.replace(summaries.c.summary, '"Summary"', '"EarlierSummary"')
        connection.execute(update(summaries).values(summary=renamed))
    made = calls(optimizer, "summarize")
    for _ in range(2):
        target.tell(target.ask(), 1.0)
        InlineWorker(database).work()
    assert (len(made), target.model()["last_error"], target.model()["lag"]) == (1, None, 0)
    assert weights(target.ref)["earlier"] > 0


def what_the_model_says(study):
    predicted = predictions.predict(study.ref, [{"x": 0.3}], [0.1, 0.9], WaitBudget(0))
    return predicted["predictions"], study.ask()["params"]


@pytest.mark.parametrize("purge", [False, True])
def test_a_source_that_is_gone_has_no_effect_through_any_cache(database, worker, purge):
    gone, _ = source(database, "past-1", 30), source(database, "past-2")
    target, reference = (
        InlineStudy(database, learn_from=names, seed=0) for names in (["past-*"], ["past-2"])
    )
    for study in (target, reference):
        study.add_history(4)
    worker.work()
    assert predictions.importance(target.ref, WaitBudget(0))  # which caches the stored model
    lifecycle.delete(gone.ref, purge=purge)
    with pytest.raises(ModelNotReady):
        predictions.importance(target.ref, WaitBudget(0))
    assert isinstance(suggest(target.ref, Ask(), WaitBudget(60)), Wait)
    worker.work()
    assert what_the_model_says(target) == what_the_model_says(reference)
    assert (list(weights(target.ref)), target.model()["last_error"]) == (["past-2"], None)


@on_sqlite
def test_a_source_that_goes_during_a_fit_leaves_nothing_behind(database, worker, during_fit):
    gone = source(database, "past")
    worker.work()
    target, cold = (InlineStudy(database, learn_from=x, seed=0) for x in (["past"], []))

    def purge_and_tell_nobody():
        with writing(gone.ref) as opened:
            studies.purge(opened.connection, opened.key)

    during_fit(purge_and_tell_nobody)
    worker.work()
    trial = target.ask()
    assert (trial["source"], trial["params"]) == ("initial", cold.ask()["params"])


@on_sqlite
def test_an_undeleted_source_steers_again(database, worker):
    past = source(database, "past")
    target = InlineStudy(database, learn_from=["past"])
    lifecycle.delete(past.ref, purge=False)
    worker.work()
    assert target.ask()["source"] == "initial"
    lifecycle.undelete(past.ref)
    assert isinstance(suggest(target.ref, Ask(), WaitBudget(60)), Wait)
    worker.work()
    assert target.ask()["source"] == "model"


@on_sqlite
def test_a_model_of_some_sources_is_waited_on_and_yet_served(database, worker, monkeypatch):
    source(database, "past-1"), source(database, "past-2")
    worker.work()
    monkeypatch.setattr(sources, "_SLICE_SECONDS", 0)
    target = InlineStudy(database, learn_from=["past-*"])
    worker.finish(worker.claim())
    assert isinstance(suggest(target.ref, Ask(), WaitBudget(60)), Wait)
    assert target.ask()["source"] == "model"
    worker.finish(worker.claim())
    assert suggest(target.ref, Ask(), WaitBudget(60))[0]["model_lag"] == 0
    assert min(weights(target.ref).values()) > 0


@on_sqlite
def test_with_only_empty_sources_a_study_starts_as_any_other(database, worker):
    InlineStudy(database, name="empty")
    target, cold = (
        InlineStudy(database, learn_from=["empty"], seed=1),
        InlineStudy(database, seed=1),
    )
    worker.work()
    for _ in range(3):
        trial = target.ask()
        assert (trial["source"], trial["params"]) == ("initial", cold.ask()["params"])
        target.tell(trial, 1.0)


@on_sqlite
def test_a_token_hears_only_of_sources_that_it_may_read(database, worker):
    source(database, "ours-1"), source(database, "theirs")
    target = InlineStudy(database, name="ours-2", learn_from=["ours-1", "theirs"])
    worker.work()
    assert list(weights(target.ref)) == ["ours-1", "theirs"]
    assert list(weights(target.ref._replace(grant=Grant(prefix="ours-")))) == ["ours-1"]


@on_sqlite
def test_a_catalogue_is_read_once_for_each_version(database, worker, calls):
    study = InlineStudy(database, catalogue=True, seed=0)
    catalogue.add(study.ref, [{"x": i / 50} for i in range(50)])
    study.add_history(10)
    reads = calls(catalogues, "in_batches")
    for _ in range(3):
        worker.work()
        study.tell(study.ask(), 1.0)
    assert len(reads) == 1
    catalogue.add(study.ref, [{"x": 0.001}])
    worker.work()
    assert len(reads) == 2
