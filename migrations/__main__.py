"""Draft a revision from the changes to `app.storage.schema`: python -m migrations "Message"."""

import sys
from tempfile import TemporaryDirectory

from alembic import command

from app.storage.database import Database
from app.storage.migrate import alembic_config, known_revisions, migrate

with TemporaryDirectory() as folder:
    database = Database(f"sqlite:///{folder}/draft.db")
    migrate(database)
    with database.write() as connection:
        config = alembic_config(connection)
        number = int(known_revisions()[-1]) + 1
        command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
    database.close()
