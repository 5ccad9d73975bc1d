from tests.operations.kills import kill_under_load
from tests.support.postgres import find_binaries


def test_kills_on_postgres(require):
    require(find_binaries(), "PostgreSQL's server is not installed")
    assert kill_under_load(10) == {"api": 6, "postgres": 3, "worker": 1}


def test_kills_on_sqlite():
    assert kill_under_load(3, sqlite=True).total() == 3
