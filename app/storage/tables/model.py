"""What workers make, and how they share the work."""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Double, Text

from app.storage.columns import JsonText, Moment
from app.storage.tables.base import index, key_column, optional, required, study_key, table


def _list_columns() -> list[Column[Any]]:
    return [
        *required(BigInteger, "model_version", "list_start", "list_next", "list_end"),
        *required(BigInteger, "wanted", "demand", "previous_demand"),
        *required(Boolean, "list_is_whole"),
    ]


# Part of `studies`; `model_status.ModelStatus` gives their meanings.
STATUS_COLUMNS = [
    *_list_columns(),
    *required(BigInteger, "data_version", "search_version", "publications"),
    *required(BigInteger, "model_results", "fit_failures", "request_lists"),
    *required(BigInteger, "described_version", "described_results", "describe_failures"),
    *required(Boolean, "list_is_outdated", "description_wanted"),
    *required(Double, "overlap", "fit_seconds", "describe_seconds", "effort"),
    *optional(Double, "trial_seconds"),
    *optional(Moment, "fit_due_at", "fitted_at", "describe_due_at", "described_at"),
    *optional(Moment, "effort_changed_at"),
    *optional(JsonText, "last_error", "describe_error", "source_weights", "suspects"),
    index("studies_to_fit", "fit_due_at", where="fit_due_at IS NOT NULL"),
    index("studies_to_describe", "describe_due_at", where="describe_due_at IS NOT NULL"),
]

# `request_lists.RequestList` gives the columns' meanings.
request_lists = table(
    "request_lists",
    study_key(),
    key_column("digest", Text),
    *required(JsonText, "request"),
    *required(Moment, "asked_at"),
    *required(BigInteger, "wanted_version"),
    *_list_columns(),
)

# The plain list's digest is empty.
candidates = table(
    "ranked_candidates",
    study_key(),
    key_column("digest", Text),
    key_column("rank", BigInteger),
    *required(JsonText, "params"),
    *required(Text, "point_key"),
    *optional(JsonText, "prediction"),
)

analyses = table("analyses", study_key(), *required(Text, "analysis"))

# What a study has to teach others. Null while it has too few results.
summaries = table(
    "summaries",
    study_key(),
    *required(BigInteger, "data_version", "results"),
    *optional(Text, "summary"),
)

# A bandit's moments, over rewards: the goal with higher better.
arms = table(
    "arms",
    study_key(),
    key_column("position", BigInteger),
    *required(Text, "point_key"),
    *required(JsonText, "params"),
    *required(BigInteger, "pulls", "pending", "failures"),
    *required(Double, "mean", "squares"),
    *optional(Double, "best"),
    *optional(BigInteger, "best_number"),
    *optional(JsonText, "prediction"),
    index("arms_by_point", "study_key", "point_key", unique=True),
)

# Apart from `studies`, whose rows are locked by every request to a busy study. A foreign key would
# make a claim wait for a purge, and then fail.
fit_leases = table(
    "fit_leases",
    key_column("study_key", BigInteger),
    *required(Text, "worker_id"),
    *required(BigInteger, "abandoned"),  # by how many workers in a row
    *required(Moment, "expires_at"),
)

workers = table(
    "workers",
    key_column("id", Text),
    *required(Moment, "alive_until"),
    *required(JsonText, "statistics"),
)
