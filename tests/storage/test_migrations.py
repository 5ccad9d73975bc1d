"""Migrating: empty databases, and those that releases left behind."""

import json
from contextlib import closing

import pytest
from alembic import command
from sqlalchemy import event, inspect, text

from app.domain.errors import Invalid
from app.storage import studies, trials
from app.storage.database import Database
from app.storage.migrate import alembic_config, check_schema, migrate, migrate_if_new
from app.storage.schema import VERSION_TABLE
from app.studies.context import StudyRef
from app.studies.queries import listing
from app.studies.transactions import writing
from tests.operations.dumps import FROZEN, load
from tests.storage.contents import contents
from tests.support.inline import InlineStudy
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


def test_a_migration_waits_for_one_that_is_under_way(empty, database_url):
    """Each has connections of its own, as a process has, and they start close together."""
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


def test_budgets_leave_out_excluded_trials_and_usual_sizes_are_known(empty, database_url):
    load(database_url, FROZEN / "0001")
    run(empty, "UPDATE quantiler_trials SET excluded = (number = 0)")
    migrate(empty)
    with empty.read() as connection:
        row, _ = studies.find(connection, "mixed", lock=False)
        stored = [trial for batch in trials.in_batches(connection, row.key) for trial in batch]
    counted = [x for x in stored if x.started_at and x.state not in ("expired", "cancelled")]
    assert counted[0].excluded and row.counters.budget_used == len(counted) - 1
    sizes = [abs(x.value) for x in stored[1:] if x.state == "completed" and x.value]
    assert list(row.counters.magnitudes.values()) == [[min(sizes), max(sizes), len(sizes)]]


def test_stored_descriptors_are_kept_once_and_every_definition_whole(empty, database_url):
    load(database_url, FROZEN / "0003b")
    with empty.read() as connection:
        query = "SELECT study_key, digest, document FROM quantiler_definitions"
        before = connection.execute(text(query)).all()
    migrate(empty)
    with empty.write() as connection:
        for key, digest, document in before:
            assert repr(studies.definition(connection, key, digest)) == repr(json.loads(document))
        row, now = studies.find(connection, "described", lock=True)
        history = studies.definition_history(connection, row.key)
        studies.add_definition(
            connection, row.key, "later", studies.encode_definition(history[-1][1]), now
        )
    stored = contents(empty)
    assert len(history) == 6 and len(stored["quantiler_large_fields"]) == 2
    assert not any('"d16"' in row for row in stored["quantiler_definitions"])


def test_costs_that_a_release_did_not_count_are_counted_from_the_first_write(empty, database_url):
    load(database_url, FROZEN / "0003b")
    migrate(empty)
    with writing(StudyRef(empty, "priced")) as study:
        prices = [1 + 2 * trial.params["x"] for trial in study.trials([4, 5, 6])]
        assert study.row.counters.cost_reserved == pytest.approx(sum(prices))
    with writing(StudyRef(empty, "timed")) as study:
        assert (study.trial(3).state, study.trial(3).cost) == ("stopped", 0.5)
        assert study.row.counters.cost_spent == 2 + 3 + 4 + 0.5
    before = contents(empty)
    with writing(StudyRef(empty, "priced")):
        pass
    assert contents(empty) == before


def test_costed_trials_are_counted_without_the_excluded_ones(empty, database_url):
    load(database_url, FROZEN / "0003b")
    run(empty, "UPDATE quantiler_trials SET excluded = (number = 0)")
    migrate(empty)
    for name in ("priced", "timed"):
        with writing(StudyRef(empty, name)) as study:
            first, *others = study.trials(range(study.row.counters.next_number))
            costed = [trial for trial in others if trial.cost is not None]
            assert first.cost and study.row.counters.costed == len(costed) > 0


def test_long_writes_that_a_release_left_half_done_are_rolled_back(tmp_path):
    """The release was killed in each kind of long write, and made `recovered` by undoing them."""
    before, after = [], []
    for name in ("interrupted", "recovered"):
        url = f"sqlite:///{tmp_path}/{name}.db"
        load(url, FROZEN / "0003b", name)
        with closing(Database(url)) as database:
            before.append(contents(database))
            migrate(database)
            after.append(contents(database))
    for table in ("studies", "trials", "catalogue", "undo_log"):
        assert before[0]["quantiler_" + table] != before[1]["quantiler_" + table]
    assert after[0] == after[1]
