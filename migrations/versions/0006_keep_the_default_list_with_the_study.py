"""Keep the default list with the study, count costed trials, and remember former sources"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_STUDIES, _LISTS = "quantiler_studies", "quantiler_candidate_lists"


def upgrade() -> None:
    # Lists are derived from the trials, and a worker makes them again.
    op.execute(
        f"UPDATE {_STUDIES} SET fit_due_at = updated_at "
        f"WHERE deleted_at IS NULL AND key IN (SELECT study_key FROM {_LISTS} WHERE end_rank > 0)"
    )
    op.execute("DELETE FROM quantiler_candidates")
    op.execute(f"DELETE FROM {_LISTS}")
    op.drop_column(_LISTS, "asked_at")
    for table, name, kind, for_old_rows in (
        (_LISTS, "asked_at", sa.Double(), "0"),
        (_STUDIES, "default_list", sa.Text(), "'{}'"),
        (_STUDIES, "has_lists_in_demand", sa.Boolean(), "false"),
    ):
        default = sa.text(for_old_rows)
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))
    op.add_column(_STUDIES, sa.Column("former_sources", sa.Text()))
    op.alter_column(_STUDIES, "catalogue_version", new_column_name="costed")
    op.execute(
        f"UPDATE {_STUDIES} SET costed = (SELECT count(cost) FROM quantiler_trials "
        f"WHERE study_key = {_STUDIES}.key AND NOT excluded)"
    )
