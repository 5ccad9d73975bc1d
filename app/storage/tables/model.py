"""What workers make, and how they share the work."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Double,
    Text,
)

from app.storage.columns import JsonText, Moment
from app.storage.tables.base import index, key_column, optional, required, study_key, table

# Part of `studies`; `model_status.ModelStatus` gives their meanings.
STATUS_COLUMNS = [
    *required(BigInteger, "data_version", "search_version", "publications"),
    *required(BigInteger, "model_version", "model_results", "fit_failures"),
    *required(BigInteger, "list_start", "list_next", "list_end"),
    *required(BigInteger, "wanted", "demand", "previous_demand"),
    *required(BigInteger, "described_version", "described_results"),
    *required(Boolean, "list_is_whole", "description_wanted"),
    *required(Double, "overlap", "fit_seconds", "describe_seconds"),
    *optional(Double, "trial_seconds"),
    *optional(Moment, "fit_due_at", "fitted_at", "describe_due_at", "described_at"),
    *optional(JsonText, "last_error", "describe_error"),
    index("studies_to_fit", "fit_due_at", where="fit_due_at IS NOT NULL"),
    index("studies_to_describe", "describe_due_at", where="describe_due_at IS NOT NULL"),
]

candidates = table(
    "candidates",
    study_key(),
    key_column("rank", BigInteger),
    *required(JsonText, "params"),
    *required(Text, "point_key"),
    *optional(JsonText, "prediction"),
)

# The descriptive model, and what it says about particular trials.
descriptions = table(
    "descriptions",
    study_key(),
    *required(Text, "model"),
    *required(JsonText, "findings"),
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

# Apart from `studies`, whose rows are locked by every request to a busy study.
fit_leases = table(
    "fit_leases",
    study_key(),
    *required(Text, "worker_id"),
    *required(Moment, "expires_at"),
)

workers = table(
    "workers",
    key_column("id", Text),
    *required(Moment, "alive_until"),
    *required(JsonText, "statistics"),
)
