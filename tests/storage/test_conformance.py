"""What both databases must do alike. Every test here runs on each."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import event, func, select

from app.domain.access import FULL_ACCESS
from app.domain.trials import Ask, NewTrial, NumberedResult
from app.exchange.backup import write_backup
from app.exchange.importing import import_trials
from app.exchange.options import ImportOptions
from app.exchange.restore import restore
from app.storage import studies, trials
from app.storage.database import Database, DatabaseDown
from app.storage.schema import definitions, large_fields
from app.storage.trial_pages import Selection
from app.studies import catalogue, idempotency, lifecycle
from app.studies.model.stored import stored_analysis
from app.studies.model.waiting import WaitBudget
from app.studies.queries import listing
from app.studies.transactions import reading, writing
from app.studies.trials import additions, report
from app.studies.trials.ask import suggest
from app.studies.update import amend
from tests.storage.contents import contents
from tests.support.inline import InlineStudy, InlineWorker
from tests.support.study import UNIT, at_once

POINTS = [{"x": index / 16} for index in range(6)]
HISTORY = [NewTrial(params=point, value=1) for point in POINTS]


def copy(ref):
    with reading(ref, snapshot=True) as study:
        backup = write_backup(study, FULL_ACCESS)
    restore(ref.database, backup, FULL_ACCESS, "copy")


# In an order in which each can follow the one before.
WRITES = {
    "add trials": lambda ref: additions.add_trials(ref, HISTORY, "key"),
    "correct results": lambda ref: report.report_many(
        ref, [NumberedResult(number=number, value=2, overwrite=True) for number in range(6)]
    ),
    "import": lambda ref: import_trials(ref, b"x,value\n0.7,1\n0.8,2\n", ImportOptions()),
    "list points": lambda ref: catalogue.add(ref, [{"x": 1 - each["x"]} for each in POINTS]),
    "ask for a batch": lambda ref: suggest(ref, Ask(count=3), WaitBudget(0)),
    "add a parameter": lambda ref: amend(ref, {"parameters": {"y": UNIT | {"backfill": 0}}}),
    "restore": copy,
    "empty the catalogue": lambda ref: catalogue.remove(ref, None),
    "purge": lambda ref: lifecycle.delete(ref, purge=True),
}


@pytest.fixture
def other(database, database_url):
    """The same database, as another process has it open."""
    with closing(Database(database_url)) as opened:
        yield opened


@contextmanager
def before_commit(database, call):
    """Calls it when a transaction that has written something is about to commit."""
    has_written = set()

    def note(connection, _cursor, statement, *_):
        if statement.startswith(("INSERT", "UPDATE", "DELETE")):
            has_written.add(connection)

    def commit(connection):
        if connection in has_written:
            call()

    hooks = {"before_cursor_execute": note, "commit": commit}
    for name, hook in hooks.items():
        event.listen(database.engine, name, hook)
    try:
        yield
    finally:
        for name, hook in hooks.items():
            event.remove(database.engine, name, hook)


def shown(ref):
    found = listing.list_trials(ref, Selection(), 99, None)["trials"]
    return found, catalogue.page(ref, 99, None), lifecycle.read(ref)


def test_each_write_is_one_transaction_that_readers_neither_see_nor_wait_for(database, other):
    ref = InlineStudy(database, catalogue=True, strategy="random").ref
    seen = []

    def look():
        seen.append((contents(other), shown(ref._replace(database=other))))

    for name, write in WRITES.items():
        seen.clear()
        look()
        with before_commit(database, look):
            write(ref)
        before, at_the_commit = seen
        assert at_the_commit == before and contents(other) != before[0], name


def test_each_write_that_fails_at_the_end_leaves_nothing_and_can_be_sent_again(
    database, monkeypatch
):
    ref, write_to = InlineStudy(database, catalogue=True, strategy="random").ref, database.write

    @contextmanager
    def failing(**options):
        with write_to(**options) as connection:
            yield connection
            raise MemoryError

    for name, write in WRITES.items():
        before = contents(database)
        with monkeypatch.context() as patch, pytest.raises(MemoryError):
            patch.setattr(database, "write", failing)
            write(ref)
        assert contents(database) == before, name
        write(ref)
    by_name = ref._replace(text="copy")
    assert lifecycle.read(by_name)["counts"]["completed"] == 8
    lifecycle.delete(by_name, purge=True)
    assert {table for table, rows in contents(database).items() if rows} == {
        "quantiler_schema_version"
    }


def test_a_write_waits_for_anothers_commit_and_builds_on_it(database, other):
    study = InlineStudy(database, strategy="random")
    ref = study.ref._replace(database=other)
    with ThreadPoolExecutor() as threads:
        with writing(ref) as opened:
            suggest(ref._replace(within=opened), Ask(), WaitBudget(0))
            waiting = threads.submit(study.ask)
            with pytest.raises(DatabaseDown), writing(study.ref, wait=False):
                pass
            assert not waiting.done()
        assert waiting.result()["number"] == 1


def test_writers_in_two_processes_lose_nothing(database, other):
    ref = InlineStudy(database, strategy="random").ref

    def add(index):
        own = ref._replace(database=(database, other)[index % 2])
        return [additions.add_trials(own, HISTORY[:1], None)["trials"][0] for _ in range(4)]

    added = sorted((x["number"], x["updated_at"]) for some in at_once(6, add) for x in some)
    numbers, times = zip(*added, strict=True)
    assert numbers == tuple(range(24)) and list(times) == sorted(set(times))
    assert lifecycle.read(ref)["counts"]["completed"] == 24


def test_a_read_does_not_wait_for_a_writer_to_expire_a_lease(database, other):
    study = InlineStudy(database, strategy="random")
    study.ask(lease_seconds=0.01)
    with other.write() as connection:
        studies.find(connection, study.ref.text, lock=True)
        time.sleep(0.02)
        assert listing.read_trial(study.ref, 0)["state"] == "running"
    assert listing.read_trial(study.ref, 0)["state"] == "expired"


def test_a_read_behind_a_writer_is_not_shown_a_model_of_a_source_that_is_gone(database, other):
    source = InlineStudy(database, strategy="random")
    source.add_history(12)
    study = InlineStudy(database, learn_from=[source.ref.text])
    study.add_history(12)
    InlineWorker(database).work()
    with reading(study.ref) as opened:
        assert stored_analysis(opened)
    with writing(source.ref) as purged:  # as if its process had died just after this commit
        studies.purge(purged.connection, purged.key)
    with other.write() as connection:
        studies.find(connection, study.ref.text, lock=True)
        with reading(study.ref) as opened:
            assert stored_analysis(opened) is None


def test_a_snapshot_sees_one_moment_and_a_plain_read_the_latest(database):
    study = InlineStudy(database, strategy="random")
    with reading(study.ref, snapshot=True) as snapshot, reading(study.ref) as plain:
        study.ask()
        assert (len(snapshot.trials([0])), len(plain.trials([0]))) == (0, 1)


def test_every_value_comes_back_with_its_type_order_and_bits(database):
    study = InlineStudy(database, strategy="random")
    study.ask()
    odd = {"z": [1, 1.0, True, None, 10**30, -0.0], "a": "\0 😀 '\"\\ %s :x"}
    with writing(study.ref) as opened:
        old = opened.trial(0)
        new = old._replace(metadata=odd, reason=odd["a"], value=5e-324, cost=0.1 + 0.2)
        new = new._replace(last_step=2**53 + 1, finished_at=opened.now, unconfirmed=["µ"])
        trials.update(opened.connection, [(old, new)])
    with reading(study.ref) as opened:
        assert repr(opened.trial(0)) == repr(new)


def test_descriptors_are_stored_once_however_many_changes_follow(database):
    def descriptors(shift):
        return {f"d{j}": [i * j / 7 + shift for i in range(50)] for j in range(1, 21)}

    def stored_bytes():
        with database.read() as connection:
            columns = (definitions.c.document, large_fields.c.value)
            return sum(connection.scalar(select(func.sum(func.length(x)))) for x in columns)

    ligand = {"type": "categorical", "descriptors": descriptors(0), "choices": list(range(50))}
    study = InlineStudy(database, {"ligand": ligand, "x": UNIT})
    first = stored_bytes()
    for budget in range(10, 20):
        amend(study.ref, {"max_trials": budget})
    assert stored_bytes() < 1.5 * first
    for shift in (1, 0):
        amend(study.ref, {"parameters": {"ligand": {"descriptors": descriptors(shift)}}})
    amend(study.ref, {"parameters": {"x": {"high": 2}}})
    assert stored_bytes() < 2.5 * first

    with reading(study.ref) as opened:
        history = studies.definition_history(opened.connection, opened.key)
        current = studies.definition(opened.connection, opened.key, opened.row.definition_digest)
    assert repr(current) == repr(opened.compiled.document) == repr(history[-1][1])
    tables = [document["parameters"]["ligand"]["descriptors"] for _, document, _ in history]
    assert tables == [descriptors(0)] * 11 + [descriptors(1), descriptors(0)]


def test_tags_match_in_any_letter_case_and_page_by_page(database):
    refs = [InlineStudy(database, strategy="random").ref for _ in range(5)]
    for ref, tags in zip(refs, [["GPU", "Öl"], ["gpu2"], ["öl", "gpu"], ["Gpu"]], strict=False):
        amend(ref, {"tags": tags})

    def found(tags, limit=9, before=None):
        with database.read() as connection:
            options = {"search": "", "prefix": "", "deleted": False}
            rows = studies.page(connection, tags=tags, limit=limit, before=before, **options)
        return [row.key for row in rows]

    assert (found(["gpu"]), found(["ÖL", "gPu"]), found(["g"])) == ([4, 3, 1], [3, 1], [])
    assert (found(["gpu"], limit=2), found(["gpu"], before=3)) == ([4, 3], [1])


def test_an_expired_idempotency_key_is_free_again_and_is_swept(database, monkeypatch):
    study = InlineStudy(database, strategy="random")
    study.ask(idempotency_key="kept")
    monkeypatch.setattr(idempotency, "_LIFETIME_SECONDS", -1)
    assert [study.ask(idempotency_key="old")["number"] for _ in range(2)] == [1, 2]
    lifecycle.sweep(database)
    assert len(contents(database)["quantiler_idempotency_records"]) == 1
    assert study.ask(idempotency_key="kept")["number"] == 0
