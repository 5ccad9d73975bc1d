"""What the migrations derive from a released database's trials."""

from contextlib import closing

from sqlalchemy import text

from app.storage import studies, trials
from app.storage.database import Database
from app.storage.migrate import migrate
from tests.operations.freeze import FROZEN
from tests.operations.test_frozen import load


def test_budgets_leave_out_excluded_trials_and_usual_sizes_are_known(database_url):
    load(database_url, FROZEN / "0001")
    with closing(Database(database_url)) as database:
        with database.write() as connection:
            connection.execute(text("UPDATE quantiler_trials SET excluded = (number = 0)"))
        migrate(database)
        with database.read() as connection:
            row, _ = studies.find(connection, "mixed", lock=False)
            stored = [trial for batch in trials.in_batches(connection, row.key) for trial in batch]
    counted = [x for x in stored if x.started_at and x.state not in ("expired", "cancelled")]
    assert counted[0].excluded and row.budget_used == len(counted) - 1
    sizes = [abs(x.value) for x in stored[1:] if x.state == "completed" and x.value]
    assert list(row.magnitudes.values()) == [[min(sizes), max(sizes), len(sizes)]]
