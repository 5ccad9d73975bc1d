"""On SQLite a long write lets other studies write meanwhile, and is still all or nothing."""

import shutil
import sqlite3
from contextlib import closing, contextmanager
from itertools import count

import pytest
from sqlalchemy import func, select, update

from app.domain import limits
from app.domain.access import FULL_ACCESS
from app.domain.errors import Invalid, StudyBusy, StudyNotFound, TooLarge
from app.domain.trials import NewTrial, NumberedResult
from app.storage import holds, trials, undo
from app.storage.database import Database
from app.storage.migrate import migrate
from app.storage.tables import schema
from app.storage.tables.studies import studies
from app.storage.trial_pages import Selection
from app.studies import catalogue, definitions, lifecycle, purging
from app.studies.context import StudyRef
from app.studies.model.waiting import WaitBudget
from app.studies.queries import listing
from app.studies.transactions import reading
from app.studies.trials import additions, ledger, report
from app.studies.trials.ask import Ask, prepared, suggest
from app.studies.update import amend
from tests.support.inline import InlineStudy, InlineWorker
from tests.support.study import UNIT

POINTS = [{"x": index / 16} for index in range(6)]
HISTORY = [NewTrial(params=point, value=1) for point in POINTS]
WRITES = {
    "add trials": lambda ref: additions.add_trials(ref, HISTORY, "key"),
    "correct results": lambda ref: report.report_many(
        ref, [NumberedResult(number=number, value=2, overwrite=True) for number in range(6)]
    ),
    "add a parameter": lambda ref: amend(ref, {"parameters": {"y": UNIT | {"backfill": 0}}}),
    "add to the catalogue": lambda ref: catalogue.add(ref, [{"x": 1 - p["x"]} for p in POINTS]),
    "empty the catalogue": lambda ref: catalogue.remove(ref, None),
}


@pytest.fixture
def database(sqlite_url, monkeypatch):
    """Every two rows are a slice, and every slice is a transaction."""
    monkeypatch.setattr(trials, "SLICE", 2)
    monkeypatch.setattr(holds, "SLICE_SECONDS", -1)
    with closing(Database(sqlite_url)) as opened:
        migrate(opened)
        yield opened


@pytest.fixture
def study(database):
    made = InlineStudy(database, catalogue=True)
    additions.add_trials(made.ref, HISTORY, None)
    catalogue.add(made.ref, POINTS)
    return made


@contextmanager
def between_slices(database, call):
    unlocked = database.unlocked

    @contextmanager
    def calling(connection):
        with unlocked(connection):
            database.unlocked = unlocked
            try:
                call()
            finally:
                database.unlocked = calling
            yield

    database.unlocked = calling
    try:
        yield
    finally:
        del database.unlocked


def is_held(ref):
    with reading(ref, even_held=True) as study:
        return study.row.held_by is not None


def everything(ref):
    return (
        listing.list_trials(ref, Selection(), 99, None),
        catalogue.page(ref, 99, None),
        lifecycle.read(ref),
    )


def rows_in_all(database):
    with database.read() as connection:
        counts = (select(func.count()).select_from(table) for table in schema.sorted_tables)
        return sum(map(connection.scalar, counts))


@contextmanager
def after_a_crash(database, folder):
    """The database as it is committed now, with no writer left and the leases run out."""
    folder.mkdir()
    with closing(sqlite3.connect(database.location)) as source:
        source.execute("VACUUM INTO ?", [str(folder / "copy.db")])
    with closing(Database(f"sqlite:///{folder}/copy.db")) as copy:
        with copy.write(durable=False) as connection:
            held = update(studies).where(studies.c.held_until.is_not(None))
            connection.execute(held.values(held_until=studies.c.created_at))
        yield copy
    shutil.rmtree(folder)


@pytest.mark.parametrize("name", WRITES)
def test_others_write_meanwhile_and_nobody_sees_half(database, study, name):
    neighbour, before, turns = InlineStudy(database), everything(study.ref), count()

    def meanwhile():
        neighbour.ask()
        if not is_held(study.ref):
            return
        next(turns)
        assert lifecycle.read(study.ref) == before[-1]
        for request in (lambda: everything(study.ref), lambda: study.tell({"number": 0}, 1)):
            with pytest.raises(StudyBusy):
                request()

    with between_slices(database, meanwhile):
        WRITES[name](study.ref)
    assert next(turns) >= 3 and everything(study.ref)[:2] != before[:2]


@pytest.mark.parametrize("name", WRITES)
def test_a_crash_between_slices_leaves_all_or_nothing(database, study, name, tmp_path):
    before, rows, turns, once_ended = everything(study.ref), rows_in_all(database), count(), []

    def crash():
        if next(turns) % 3 == 2:
            with after_a_crash(database, tmp_path / "crash") as copy:
                left = everything(study.ref._replace(database=copy))
                if is_held(study.ref):
                    assert (left, rows_in_all(copy)) == (before, rows)
                else:
                    once_ended.append(left)

    with between_slices(database, crash):
        WRITES[name](study.ref)
    assert next(turns) >= 3 and all(left == everything(study.ref) for left in once_ended)


def test_a_large_batch_is_handed_out_in_slices_and_can_be_asked_for_after_a_crash(
    database, tmp_path
):
    study, turns = InlineStudy(database), count()
    study.add_history(12)
    ask, before = prepared(study.ref, Ask(33)), everything(study.ref)

    def crash():
        if next(turns) == 3:
            with after_a_crash(database, tmp_path / "crash") as copy:
                ref = study.ref._replace(database=copy)
                assert everything(ref) == before
                suggest(ref, Ask(33), WaitBudget(0))
                InlineWorker(copy).work()
                assert {x["source"] for x in suggest(ref, Ask(33), WaitBudget(0))} == {"model"}

    with between_slices(database, crash):
        assert len(suggest(study.ref, ask, WaitBudget(0))) == 33
    assert next(turns) > 16


def test_a_slice_has_fewer_points_the_more_parameters_they_have(database, monkeypatch):
    monkeypatch.setattr(trials, "SLICE", 250)
    for width, size in ((1, 250), (100, 50)):
        with reading(InlineStudy(database, {f"x{i}": UNIT for i in range(width)}).ref) as study:
            assert study.slice == size


def test_a_log_that_was_not_cleared_is_not_undone_with_the_next_write(study, monkeypatch):
    monkeypatch.setattr(undo, "drop_oldest_ended", lambda *_: False)
    WRITES["correct results"](study.ref)
    corrected = everything(study.ref)
    monkeypatch.setattr(limits, "MAX_CATALOGUE", 11)
    with pytest.raises(TooLarge):
        WRITES["add to the catalogue"](study.ref)
    assert everything(study.ref) == corrected


def test_what_is_written_while_a_definition_loads_is_not_lost(database):
    study = InlineStudy(database)
    definitions._cache.clear()
    with between_slices(database, study.ask):
        assert study.ask()["number"] == 1


def test_a_refusal_late_in_the_write_leaves_nothing(study, monkeypatch):
    before = everything(study.ref)
    fourth = {"type": "float", "low": 0, "high": 1, "when": {"x": {"min": POINTS[4]["x"]}}}
    with pytest.raises(Invalid, match="such as trial 4"):
        amend(study.ref, {"parameters": {"y": UNIT | {"backfill": 0}, "z": fourth}, "tags": ["t"]})
    monkeypatch.setattr(limits, "MAX_CATALOGUE", 11)
    with pytest.raises(TooLarge):
        WRITES["add to the catalogue"](study.ref)
    assert everything(study.ref) == before


def test_a_purge_is_done_at_once_for_callers_and_finished_after_a_crash(database, study, tmp_path):
    turns = count()

    def crash():
        next(turns)
        with pytest.raises(StudyNotFound):
            lifecycle.undelete(study.ref)
        page = listing.list_studies(
            database, FULL_ACCESS, search="", deleted=True, limit=9, cursor=None
        )
        assert page["studies"] == []
        with after_a_crash(database, tmp_path / "crash") as copy:
            purging.sweep(copy)
            assert rows_in_all(copy) == 0

    with between_slices(database, crash):
        lifecycle.delete(study.ref, purge=True)
    assert next(turns) >= 3 and rows_in_all(database) == 0


def test_a_study_that_is_being_filled_appears_whole_or_not_at_all(database, study):
    with reading(study.ref) as original:
        compiled, rows = original.compiled, rows_in_all(database)
    lifecycle.delete(study.ref, purge=False)
    by_name = StudyRef(database, compiled.definition.name)

    def fill(failure=None):
        with lifecycle.creating(database, compiled, id=study.ref.text) as new:
            ledger.record(new, [(None, additions.draft(new, each)[0]) for each in HISTORY])
            if failure:
                raise failure

    def look():
        with pytest.raises(StudyNotFound):
            lifecycle.read(by_name)

    with between_slices(database, look):
        with pytest.raises(MemoryError):
            fill(MemoryError())
        assert rows_in_all(database) == rows
        fill()
    filled = lifecycle.read(by_name)
    assert filled["counts"]["completed"] == 6 and filled["id"] != study.ref.text
