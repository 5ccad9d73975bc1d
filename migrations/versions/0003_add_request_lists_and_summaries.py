"""Add lists for particular requests, and summaries of sources"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_STUDIES = "quantiler_studies"


def upgrade() -> None:
    _extend_studies()
    _create_lists()
    _create_of_study("quantiler_analyses", _required("analysis", sa.Text()))
    _create_of_study(
        "quantiler_summaries",
        *(_required(name, sa.BigInteger()) for name in ("data_version", "results")),
        sa.Column("summary", sa.Text()),
    )
    op.drop_table("quantiler_fit_leases")
    op.create_table(
        "quantiler_fit_leases",
        _key("study_key", sa.BigInteger()),
        _required("worker_id", sa.Text()),
        _required("abandoned", sa.BigInteger()),
        _required("expires_at", sa.DateTime(timezone=True)),
    )
    # Stored models have another form now. Each is fitted again, and its readers wait for that.
    # Until then, a noisy study's best trials are still known from the findings.
    op.execute(
        "INSERT INTO quantiler_analyses SELECT study_key, findings FROM quantiler_descriptions"
    )
    op.drop_table("quantiler_descriptions")
    op.execute(
        f"""
        UPDATE {_STUDIES} SET described_version = 0, described_results = 0, describe_error = NULL,
            describe_due_at = CASE WHEN deleted_at IS NULL THEN updated_at END
        WHERE completed + failed + stopped > 0
        """
    )
    op.execute("DELETE FROM quantiler_workers")


def _extend_studies() -> None:
    for name, kind, for_old_rows in (
        ("request_lists", sa.BigInteger(), "0"),
        ("describe_failures", sa.BigInteger(), "0"),
        ("list_is_outdated", sa.Boolean(), "false"),
        ("effort", sa.Double(), "1"),
    ):
        op.add_column(_STUDIES, _required(name, kind, server_default=sa.text(for_old_rows)))
    op.add_column(_STUDIES, sa.Column("effort_changed_at", sa.DateTime(timezone=True)))
    for name in ("source_weights", "suspects"):
        op.add_column(_STUDIES, sa.Column(name, sa.Text()))


def _create_lists() -> None:
    counts = ("wanted_version", "model_version", "list_start", "list_next", "list_end", "wanted")
    _create_of_study(
        "quantiler_request_lists",
        _key("digest", sa.Text()),
        _required("request", sa.Text()),
        _required("asked_at", sa.DateTime(timezone=True)),
        *(_required(name, sa.BigInteger()) for name in (*counts, "demand", "previous_demand")),
        _required("list_is_whole", sa.Boolean()),
    )
    _create_of_study(
        "quantiler_ranked_candidates",
        _key("digest", sa.Text()),
        _key("rank", sa.BigInteger()),
        _required("params", sa.Text()),
        _required("point_key", sa.Text()),
        sa.Column("prediction", sa.Text()),
    )
    op.execute(
        """
        INSERT INTO quantiler_ranked_candidates
        SELECT study_key, '', rank, params, point_key, prediction FROM quantiler_candidates
        """
    )
    op.drop_table("quantiler_candidates")


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _key(name: str, kind: Any) -> sa.Column[Any]:
    return _required(name, kind, primary_key=True, autoincrement=False)


def _create_of_study(name: str, *columns: sa.Column[Any]) -> None:
    op.create_table(
        name,
        _key("study_key", sa.BigInteger()),
        *columns,
        sa.ForeignKeyConstraint(["study_key"], [f"{_STUDIES}.key"], ondelete="CASCADE"),
    )
