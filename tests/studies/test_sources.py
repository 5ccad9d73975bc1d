"""Resolving `learn_from`, and what a token may hear of the sources."""

import pytest

from app.domain.access import FULL_ACCESS, Grant
from app.domain.definition import StudyDefinition
from app.domain.errors import Forbidden, Invalid, StudyConflict
from app.storage import stored_models
from app.studies import lifecycle, overview, sources, update
from app.studies.context import StudyRef
from app.studies.queries import listing
from app.studies.transactions import reading
from app.studies.views import TrialViewer
from tests.support.inline import InlineStudy, InlineWorker, on_sqlite
from tests.support.study import UNIT, definition_of

LAB = Grant(prefix="lab-")


@pytest.fixture
def create(database):
    def create(name, grant=FULL_ACCESS, **fields):
        definition = StudyDefinition.model_validate(definition_of(name=name, **fields))
        return lifecycle.create(database, definition, grant)[0]

    return create


@pytest.fixture
def names(database):
    def names(name, grant=FULL_ACCESS):
        with reading(StudyRef(database, name)) as study:
            return [each.name for each in sources.live(study.connection, study.row, grant)]

    return names


def test_named_studies_come_first_and_then_the_newest_that_fit(database, create, names):
    oldest = create("run-first")
    for index in range(33):
        create(f"run-{index}")
    create("run-unrelated", parameters={"y": UNIT})
    create("Run-99")
    create("run-new", learn_from=["run-*", oldest["id"], "run-32", "nothing-*"])
    assert names("run-new") == ["run-first", *(f"run-{index}" for index in range(32, 1, -1))]


def test_sources_are_resolved_only_when_they_are_set(database, create, names):
    create("a-1")
    made = create("a-new", learn_from=["a-*", "a-1"])
    create("a-2")
    update.amend(StudyRef(database, "a-new"), {"max_trials": 5})
    assert names("a-new") == ["a-1"]
    update.amend(StudyRef(database, "a-new"), {"learn_from": made["learn_from"]})
    assert names("a-new") == ["a-1", "a-2"]
    gone = StudyRef(database, lifecycle.read(StudyRef(database, "a-2"))["id"])
    lifecycle.delete(gone, purge=False)
    lifecycle.delete(StudyRef(database, "a-1"), purge=True)
    assert names("a-new") == []
    assert create("a-new", learn_from=["a-*", "a-1"])["id"] == made["id"]
    create("a-1")
    lifecycle.undelete(gone)
    assert names("a-new") == ["a-2"]
    assert update.amend(StudyRef(database, "a-new"), {"learn_from": None})["learn_from"] == []
    assert names("a-new") == []


def test_a_named_source_must_be_of_use(database, create):
    create("other-space", parameters={"y": UNIT})
    create("other-goals", metrics={name: {"goal": "minimize"} for name in "ab"})
    create("own")
    causes = {"absent": "no study", "other-space": "no parameter", "other-goals": "no goal"}
    for name, cause in (causes | {"own": "itself"}).items():
        with pytest.raises(Invalid, match=f"learn_from.0: '{name}' .*{cause}"):
            update.amend(StudyRef(database, "own"), {"learn_from": [name]})


def test_a_token_cannot_tell_a_hidden_study_from_none(create, names):
    def refusal(text):
        with pytest.raises(Invalid) as error:
            create("lab-new", LAB, learn_from=[text])
        return error.value.detail.replace(text, "")

    secret = create("secret", parameters={"y": UNIT})
    assert refusal("secret") == refusal(secret["id"]) == refusal("absent")
    create("secret-too")
    create("lab-old")
    create("lab-new", LAB, learn_from=["*", "secret*"])
    assert names("lab-new") == ["lab-old"]


def test_a_token_hears_nothing_of_the_sources_that_another_gave_its_study(database, create, names):
    secret, _ = create("secret"), create("lab-old")
    create("lab-new", learn_from=["secret", secret["id"], "sec*", "lab-old", "la*"])
    ref = StudyRef(database, "lab-new", LAB)
    page = listing.list_studies(database, LAB, search="new", deleted=False, limit=9, cursor=None)
    views = [lifecycle.read(ref), update.amend(ref, {"max_trials": 3}), *page["studies"]]
    assert [view["learn_from"] for view in views] == [["lab-old", "la*"]] * 3
    assert names("lab-new", LAB) == ["lab-old"] != names("lab-new")
    for guessed in ("secret", "wrong"):
        with pytest.raises(StudyConflict):
            create("lab-new", LAB, learn_from=[guessed])
        create("lab-new", LAB, learn_from=[guessed, "lab-old", "la*"])


def test_a_token_that_edits_the_list_keeps_the_sources_that_it_was_not_shown(
    database, create, names
):
    for name in ("secret", "lab-a", "lab-b"):
        create(name)
    create("lab-new", learn_from=["secret", "lab-a"])
    ref = StudyRef(database, "lab-new", LAB)
    assert update.amend(ref, {"learn_from": ["lab-a"]})["changed"] == []
    assert update.amend(ref, {"learn_from": ["lab-b"]})["learn_from"] == ["lab-b"]
    assert names("lab-new") == ["lab-b", "secret"]
    assert lifecycle.read(StudyRef(database, "lab-new"))["learn_from"] == ["lab-b", "secret"]
    assert "removed too" in update.amend(ref, {"learn_from": []})["warnings"][0]
    assert names("lab-new") == []


@pytest.mark.parametrize("text", ["old", "ol*"])
def test_a_deleted_source_keeps_its_place_through_a_patch(database, create, names, text):
    gone, _ = StudyRef(database, create("old")["id"]), create("other")
    create("new", learn_from=[text])
    lifecycle.delete(gone, purge=False)
    update.amend(StudyRef(database, "new"), {"learn_from": [text, "other"]})
    assert names("new") == ["other"]
    lifecycle.undelete(gone)
    assert names("new") == ["other", "old"]


def test_only_live_and_direct_sources_close_a_model(database, create):
    secret = StudyRef(database, create("secret")["id"])
    create("lab-first", learn_from=["secret"])
    create("lab-second", learn_from=["lab-first"])

    def check(name):
        with reading(StudyRef(database, name)) as study:
            sources.check_model_access(study, LAB)

    check("lab-second")
    with pytest.raises(Forbidden):
        check("lab-first")
    lifecycle.delete(secret, purge=False)
    check("lab-first")


REMOVALS = {
    "patch": lambda source, study: update.amend(study, {"learn_from": []}),
    "delete": lambda source, study: lifecycle.delete(source, purge=False),
    "purge": lambda source, study: lifecycle.delete(source, purge=True),
}


@on_sqlite
@pytest.mark.parametrize(
    ("name", "shared", "removal", "is_hidden"),
    [
        *(("secret", False, each, True) for each in REMOVALS),
        ("secret", True, "patch", False),
        ("lab-old", False, "delete", False),
    ],
)
def test_what_a_private_source_predicted_stays_hidden_once_it_is_gone(
    database, name, shared, removal, is_hidden
):
    source = InlineStudy(database, name=name)
    study = InlineStudy(database, name="lab-new", learn_from=[name])
    update.amend(source.ref, {"shared": shared})
    source.add_history(12), study.add_history(12)
    InlineWorker(database).work()
    steered = study.ask()
    REMOVALS[removal](source.ref, study.ref)
    InlineWorker(database).work()
    later = study.ask()

    def shown(trial, grant):
        return listing.read_trial(study.ref._replace(grant=grant), trial["number"])["prediction"]

    assert shown(steered, FULL_ACCESS) == steered["prediction"] is not None
    assert shown(steered, LAB) == (None if is_hidden else steered["prediction"])
    assert shown(later, LAB) == later["prediction"] is not None

    # Whether a result lies inside an interval would reveal the interval's ends.
    study.tell(steered, 0.5), study.tell(later, 0.5)
    refs = [study.ref._replace(grant=grant) for grant in (FULL_ACCESS, LAB)]
    judged = [overview.findings(ref, "value")["forecasts"]["count"] for ref in refs]
    assert judged == [2, 1 if is_hidden else 2]


@pytest.mark.parametrize("purge", [False, True])
def test_a_source_that_is_deleted_during_a_read_stays_hidden_from_it(database, purge):
    source = InlineStudy(database, name="secret")
    study = InlineStudy(database, name="lab-new", learn_from=["secret"])
    source.add_history(12), study.add_history(12)
    InlineWorker(database).work()
    number = study.ask()["number"]
    with reading(study.ref) as opened:
        lifecycle.delete(source.ref, purge=purge)
        trial = opened.trial(number)
        assert trial.prediction and TrialViewer(opened, LAB).one(trial)["prediction"] is None


def test_a_purge_takes_the_source_out_of_stored_models_at_once(database):
    source = InlineStudy(database)
    source.add_history(12)
    learner = InlineStudy(database, learn_from=[source.ref.text])
    learner.add_history(6)
    InlineWorker(database).work()
    with reading(learner.ref) as study:
        assert stored_models.find_analysis(study.connection, study.key)
    lifecycle.delete(source.ref, purge=True)
    with database.read() as connection:
        assert stored_models.find_analysis(connection, study.key) is None
