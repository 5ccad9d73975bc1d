import pytest
from alembic import command
from sqlalchemy import event, inspect, text

from app.domain.errors import Invalid
from app.storage.database import Database
from app.storage.migrate import alembic_config, check_schema, migrate, migrate_if_new
from app.storage.tables import VERSION_TABLE
from app.studies.queries import listing
from tests.support.inline import InlineStudy
from tests.support.processes import run_command
from tests.support.study import at_once


@pytest.fixture
def empty(database_url):
    opened = Database(database_url)
    yield opened
    opened.close()


def run(database, *statements):
    with database.write() as connection:
        for statement in statements:
            connection.execute(text(statement))


def test_the_migrations_make_the_tables_that_the_code_expects(database):
    with database.write() as connection:
        command.check(alembic_config(connection))


def test_migrating_again_keeps_what_is_stored(database):
    study = InlineStudy(database)
    told = study.tell(study.ask(), 0.25)
    migrate(database)
    migrate(database)
    assert listing.read_trial(study.ref, 0) == told


def test_two_processes_migrate_at_once(empty, database_url):
    at_once(2, lambda _: run_command(database_url, "migrate"))
    check_schema(empty)


def test_a_migration_waits_for_one_that_is_under_way(empty, database_url):
    """Threads start closer together than processes, so these do collide."""
    others = [Database(database_url) for _ in range(4)]
    at_once(4, lambda index: migrate(others[index]))
    for other in others:
        other.close()
    check_schema(empty)


def test_a_migration_that_fails_leaves_nothing_behind(empty):
    @event.listens_for(empty.engine, "before_cursor_execute")
    def fail_late(_connection, _cursor, statement, *_):
        if statement.startswith(f"INSERT INTO {VERSION_TABLE}"):
            raise RuntimeError("power cut")

    with pytest.raises(RuntimeError, match="power cut"):
        migrate(empty)
    assert inspect(empty.engine).get_table_names() == []


def test_the_tables_of_another_tool_are_left_alone(empty):
    run(
        empty,
        "CREATE TABLE alembic_version (version_num TEXT)",
        "INSERT INTO alembic_version VALUES ('theirs')",
        "CREATE TABLE studies (study_id INTEGER)",
    )
    migrate(empty)
    with empty.write() as connection:
        assert connection.execute(text("SELECT * FROM alembic_version")).all() == [("theirs",)]
        assert connection.execute(text("SELECT study_id FROM studies")).all() == []
        command.check(alembic_config(connection))


def test_a_database_that_is_not_migrated_is_refused(empty):
    with pytest.raises(Invalid, match="quantiler-server migrate"):
        check_schema(empty)


@pytest.mark.parametrize("use", [migrate, migrate_if_new, check_schema])
def test_a_newer_schema_is_refused(database, use):
    run(database, f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(Invalid, match=r"\(9999\) is newer than this release"):
        use(database)
