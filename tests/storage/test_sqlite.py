"""What is particular to SQLite: its one write lock, its file, and the disk under it."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from sqlalchemy import event

from app.domain.errors import Invalid
from app.domain.trials import Result
from app.storage.database import Database, DatabaseDown
from app.storage.migrate import migrate
from app.studies import lifecycle
from app.studies.group_commit import Write, commit_together
from app.studies.queries import listing
from app.studies.trials import report
from tests.storage.contents import contents
from tests.support.inline import InlineStudy
from tests.support.waiting import until

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def test_too_old_a_sqlite_is_refused_with_the_remedy(sqlite_url, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Invalid, match=r"SQLite 3\.34\.1, and 3\.35 or later.*--managed-python"):
        Database(sqlite_url)


def test_only_what_can_be_made_again_is_committed_without_the_disk(sqlite_url):
    with closing(Database(sqlite_url)) as database:
        for durable, level in [(False, 1), (True, 2)]:
            with database.write(durable=durable) as connection:
                assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == level
                assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1


@pytest.mark.parametrize("kind", ["nfs", "nfs4", "cifs", "smbfs", "lustre", "gpfs", "fuse.sshfs"])
def test_a_file_on_a_network_file_system_is_refused(tmp_path, monkeypatch, kind):
    home = tmp_path.resolve() / "home"
    mounts = [("/", "ext4"), (home, "autofs"), (home, kind), (home / "scratch", "xfs")]
    table = [SimpleNamespace(mountpoint=str(at), fstype=x, opts="rw") for at, x in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: table)
    (tmp_path / "link").symlink_to(home)
    monkeypatch.chdir(tmp_path)
    for path in (home / "ada/q.db", "home/q.db", "link/q.db", "home/scratch2/q.db"):
        with pytest.raises(Invalid, match=r"network file system .* a local disk"):
            Database(f"sqlite:///{path}")
    for path in ("q.db", "home2/q.db", "home/scratch/q.db"):
        Database(f"sqlite:///{path}").close()


@on_sqlite
def test_writers_that_wait_leave_the_connections_to_readers(database, database_url):
    study = InlineStudy(database, strategy="random")
    with closing(Database(database_url, pool_size=1)) as small, ThreadPoolExecutor(12) as threads:
        study.ref = study.ref._replace(database=small)
        with database.write():
            asked = [threads.submit(study.ask) for _ in range(12)]
            until(lambda: all(each.running() for each in asked) and small.engine.pool.checkedout())
            assert lifecycle.read(study.ref)["counts"]["running"] == 0
            assert small.engine.pool.checkedout() == 1
        assert sorted(each.result()["number"] for each in asked) == list(range(12))


@contextmanager
def room_for(database, pages):
    """The file can grow by only so many pages, as on a disk that is nearly full."""

    def limit(connection, _):
        connection.execute(f"PRAGMA max_page_count = {size + pages}")

    with database.read() as connection:
        connection.exec_driver_sql("VACUUM")
        size = connection.exec_driver_sql("PRAGMA page_count").scalar()
    database.engine.dispose()
    event.listen(database.engine, "connect", limit)
    yield
    event.remove(database.engine, "connect", limit)
    database.engine.dispose()


@on_sqlite
def test_a_write_that_fills_the_disk_fails_whole_and_the_study_goes_on(database):
    study = InlineStudy(database, strategy="random")
    trial, before = study.ask(), contents(database)
    with room_for(database, pages=80):
        with pytest.raises(DatabaseDown, match=r"disk is full.*nothing was stored"):
            study.add_history(2_000)
        assert contents(database) == before
        assert Path(database.location + "-wal").stat().st_size == 0
        database.check_writable(1)
        assert study.tell(trial, 1.5)["state"] == "completed"
    study.add_history(2_000)


@on_sqlite
def test_a_write_that_fills_the_disk_does_not_fail_those_that_share_its_commit(database):
    study = InlineStudy(database, strategy="random")
    results = [Result(value=1, metadata={"log": "x" * 200_000}), Result(value=2)]
    writes = [
        Write(study.ref, partial(report.report, number=study.ask()["number"], result=each))
        for each in results
    ]
    with room_for(database, pages=20):
        large, small = commit_together(writes)
    assert large.is_full and small == listing.read_trial(study.ref, 1)
    assert [listing.read_trial(study.ref, number)["value"] for number in (0, 1)] == [None, 2]


@on_sqlite
def test_on_a_full_disk_it_starts_and_reads_but_is_not_ready(database):
    study = InlineStudy(database, strategy="random")
    trial = study.ask()
    with room_for(database, pages=0):
        migrate(database)
        assert listing.read_trial(study.ref, 0)["params"] == trial["params"]
        with pytest.raises(DatabaseDown, match="disk is full"):
            database.check_writable(1)
    before = contents(database)
    database.check_writable(1)
    assert contents(database) == before
