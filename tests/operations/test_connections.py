"""Database URLs, and SQLite's one write lock."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import psycopg
import pytest
from sqlalchemy import make_url

from app.domain.errors import Invalid
from app.storage.database import Database, DatabaseDown
from tests.support.waiting import free_port


def options_for(url):
    engine = Database(url).engine
    return engine.dialect.create_connect_args(engine.url)[1]


def show(url, setting):
    with closing(Database(url)) as database, database.read() as connection:
        return connection.exec_driver_sql(f"SHOW {setting}").scalar()


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgresql://ada@a:1,b:2/lab", {"host": "a,b", "port": "1,2", "user": "ada"}),
        ("postgresql://a,[::1]:2/lab", {"host": "a,::1", "port": ",2", "dbname": "lab"}),
        ("postgresql://a,b/lab", {"host": "a,b"}),
        (f"postgres://{quote('/run/my pg', safe='')}/lab", {"host": "/run/my pg"}),
        ("postgresql:///lab?host=/run/pg&port=7", {"host": "/run/pg", "port": "7"}),
        ("postgresql:///lab?host=a:1&host=b:2", {"host": "a,b", "port": "1,2"}),
        ("postgresql+psycopg2://ada:a/b%?#,@[::1]:7/lab", {"password": "a/b%?#,", "port": "7"}),
        ("postgresql://ada:a%40b@h?connect_timeout=9", {"password": "a@b", "connect_timeout": "9"}),
    ],
)
def test_a_postgres_url_means_what_it_does_to_libpq(url, expected):
    assert {name: str(options_for(url)[name]) for name in expected} == expected


def test_the_second_host_is_tried(postgres_url):
    url = make_url(postgres_url)
    both = postgres_url.replace(f"@{url.host}", f"@127.0.0.1:{free_port()},{url.host}")
    assert show(both, "application_name") == "quantiler"


def test_libpqs_variables_come_before_our_defaults(postgres_url, monkeypatch):
    assert options_for(postgres_url)["connect_timeout"] == "5"
    monkeypatch.setenv("PGAPPNAME", "lab-7")
    monkeypatch.setenv("PGCONNECT_TIMEOUT", "40")
    assert show(postgres_url, "application_name") == "lab-7"
    assert options_for(postgres_url)["connect_timeout"] == "40"


def test_a_postgres_that_takes_no_writes_is_down(postgres_url):
    read_only = postgres_url + "?options=-c%20default_transaction_read_only%3Don"
    with closing(Database(read_only)) as database, pytest.raises(DatabaseDown):
        database.check_writable(1)


def test_a_connection_cut_off_within_a_statement_is_dropped_quietly(postgres_url, caplog):
    def cut_off(steps, *_, **__):
        next(steps)  # the statement is sent
        del raw.wait
        raise psycopg.OperationalError("connection socket closed")

    with closing(Database(postgres_url)) as database:
        with pytest.raises(DatabaseDown) as raised, database.write() as connection:
            raw = connection.connection.driver_connection
            raw.wait = cut_off
            connection.exec_driver_sql("SELECT pg_sleep(1)")
        database.check_writable(1)
    assert raised.value.cause == "connection socket closed"
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


def test_too_old_a_sqlite_is_refused_with_the_remedy(sqlite_url, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Invalid, match=r"SQLite 3\.34\.1, and 3\.35 or later.*--managed-python"):
        Database(sqlite_url)


def test_only_what_can_be_made_again_is_committed_without_the_disk(sqlite_url):
    with closing(Database(sqlite_url)) as database:
        for durable, level in [(False, 1), (True, 2)]:
            with database.write(durable=durable) as connection:
                assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == level


def test_a_long_write_leaves_gaps_for_other_processes(sqlite_url):
    """The two share no lock but the file's, as two processes do."""
    long, short = Database(sqlite_url), Database(sqlite_url)
    with long.write() as connection:
        connection.exec_driver_sql("CREATE TABLE turns (who TEXT)")

    def write_long():
        with long.write() as connection:
            for _ in range(10):
                connection.exec_driver_sql("INSERT INTO turns VALUES ('L')")
                time.sleep(0.05)
                with long.unlocked(connection):
                    pass

    with ThreadPoolExecutor() as threads:
        running = threads.submit(write_long)
        while not running.done():
            with short.write() as connection:
                connection.exec_driver_sql("INSERT INTO turns VALUES ('s')")
            time.sleep(0.005)
        running.result()
    with long.read() as connection:
        order = "".join(connection.exec_driver_sql("SELECT who FROM turns").scalars())
    assert order.count("Ls") >= 5, order
    long.close(), short.close()
