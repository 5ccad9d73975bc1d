"""On SQLite a large import or restore lets other studies write, and is still all or nothing."""

from contextlib import contextmanager

import pytest
from sqlalchemy import func, select

from app.domain.access import FULL_ACCESS
from app.domain.errors import StudyBusy, StudyNotFound
from app.exchange.backup.restoring import restore
from app.exchange.export.download import export
from app.exchange.importing.trials import import_trials
from app.exchange.options import ImportOptions
from app.storage import holds
from app.storage.database import Database
from app.storage.migrate import migrate
from app.storage.tables.studies import trials
from app.studies import lifecycle
from app.studies.context import StudyRef
from tests.support.inline import InlineStudy

ROWS = 1_000
LOG = ("x,value\n" + "".join(f"{n / ROWS},{n}\n" for n in range(ROWS))).encode()


class Bench:
    """Calls `during` whenever a long write has let go of the lock."""

    def __init__(self, url, monkeypatch):
        self.database, self.other = Database(url), Database(url)
        migrate(self.database)
        self.study, self.neighbour = InlineStudy(self.database), InlineStudy(self.other)
        self.during = lambda: None
        unlocked = self.database.unlocked

        @contextmanager
        def watched(connection):
            with unlocked(connection):
                self.during()
                yield

        monkeypatch.setattr(self.database, "unlocked", watched)
        monkeypatch.setattr(holds, "SLICE_SECONDS", 0)

    def stored(self):
        with self.other.read() as connection:
            return connection.scalar(select(func.count()).where(trials.c.state == "completed"))

    def write(self, kind):
        """The write, ready to run, and the study that it is to."""
        if kind == "import":
            return lambda: import_trials(self.study.ref, LOG, ImportOptions()), self.study.ref.text
        import_trials(self.study.ref, LOG, ImportOptions())
        content = export(self.study.ref, "json", (), ".").content
        lifecycle.delete(self.study.ref, purge=True)
        return lambda: restore(self.database, content, FULL_ACCESS, "copy"), "copy"


@pytest.fixture
def bench(sqlite_url, monkeypatch):
    opened = Bench(sqlite_url, monkeypatch)
    yield opened
    opened.database.close()
    opened.other.close()


@pytest.mark.parametrize("kind", ["import", "restore"])
def test_others_write_between_slices_and_see_none_of_them(bench, kind):
    (write, name), seen = bench.write(kind), set()

    def during():
        if (count := bench.stored()) not in seen:
            seen.add(count)
            bench.neighbour.ask()
            with pytest.raises((StudyBusy, StudyNotFound)):
                export(StudyRef(bench.other, name), "csv", (), ".")

    bench.during = during
    write()
    assert len(seen - {0, ROWS}) >= 3
    assert lifecycle.read(StudyRef(bench.other, name))["counts"]["completed"] == ROWS


@pytest.mark.parametrize("kind", ["import", "restore"])
def test_one_that_fails_half_way_leaves_nothing_and_can_be_sent_again(bench, kind):
    write, name = bench.write(kind)

    def during():
        if bench.stored() >= ROWS / 2:
            bench.during = lambda: None
            raise MemoryError

    bench.during = during
    with pytest.raises(MemoryError):
        write()
    write()
    assert (
        bench.stored() == lifecycle.read(StudyRef(bench.other, name))["counts"]["completed"] == ROWS
    )
