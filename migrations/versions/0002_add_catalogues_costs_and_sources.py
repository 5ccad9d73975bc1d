"""Add catalogues, costs and sources"""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_STUDIES, _TRIALS = "quantiler_studies", "quantiler_trials"


def upgrade() -> None:
    _extend_studies()
    _extend_trials()
    _create_by_position("quantiler_catalogue", "point_key", "params")
    op.create_index(
        "quantiler_catalogue_by_point",
        "quantiler_catalogue",
        ["study_key", "point_key"],
        unique=True,
    )
    _create_by_position("quantiler_undo_log", "kind", "rows")
    _free_excluded_places()
    _note_magnitudes()


def _free_excluded_places() -> None:
    op.execute(
        f"""
        UPDATE {_STUDIES} SET budget_used = budget_used - (
            SELECT count(*) FROM {_TRIALS}
            WHERE study_key = {_STUDIES}.key AND excluded AND started_at IS NOT NULL
                AND state NOT IN ('expired', 'cancelled')
        )
        """
    )


def _note_magnitudes() -> None:
    """The usual size of each single goal, by which a result on another scale is noticed."""
    connection = op.get_bind()
    sizes = f"""
        SELECT s.key, d.document, least_size, greatest_size, results FROM (
            SELECT study_key, min(abs(value)) AS least_size, max(abs(value)) AS greatest_size,
                count(*) AS results
            FROM {_TRIALS} WHERE state = 'completed' AND NOT excluded AND value <> 0
            GROUP BY study_key
        ) AS t JOIN {_STUDIES} AS s ON s.key = t.study_key
        JOIN quantiler_definitions AS d ON d.study_key = s.key AND d.digest = s.definition_digest
    """
    save = sa.text(f"UPDATE {_STUDIES} SET magnitudes = :sizes WHERE key = :key")
    for key, document, *usual in connection.execute(sa.text(sizes)).all():
        metrics = json.loads(document).get("metrics") or {}
        goal = next((name for name, each in metrics.items() if each.get("goal")), "value")
        connection.execute(save, {"key": key, "sizes": json.dumps({goal: usual})})


def _extend_studies() -> None:
    for name in ("description", "held_by", "tags", "sources", "magnitudes", "fractions"):
        op.add_column(_STUDIES, sa.Column(name, sa.Text()))
    op.add_column(_STUDIES, sa.Column("held_until", sa.DateTime(timezone=True)))
    for name in ("catalogue_size", "catalogue_version", "catalogue_end"):
        op.add_column(_STUDIES, _required(name, sa.BigInteger(), "0"))
    op.add_column(_STUDIES, _required("cost_spent", sa.Double(), "0"))


def _extend_trials() -> None:
    # The Pareto front is now found when it is read.
    op.drop_index("quantiler_trials_on_front", _TRIALS)
    op.drop_column(_TRIALS, "on_front")
    op.add_column(_TRIALS, sa.Column("cost", sa.Double()))
    op.add_column(_TRIALS, sa.Column("changed_at", sa.DateTime(timezone=True)))
    op.add_column(_TRIALS, _required("lacks_metrics", sa.Boolean(), "false"))
    lacking = sa.text("lacks_metrics")
    op.create_index(
        "quantiler_trials_lacking_metrics",
        _TRIALS,
        ["study_key", "number"],
        postgresql_where=lacking,
        sqlite_where=lacking,
    )


def _required(name: str, kind: Any, for_old_rows: str) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=sa.text(for_old_rows))


def _create_by_position(name: str, *texts: str) -> None:
    op.create_table(
        name,
        sa.Column("study_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("position", sa.BigInteger(), autoincrement=False, nullable=False),
        *(sa.Column(text, sa.Text(), nullable=False) for text in texts),
        sa.ForeignKeyConstraint(["study_key"], [f"{_STUDIES}.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("study_key", "position"),
    )
