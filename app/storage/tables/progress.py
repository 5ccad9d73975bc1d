"""Learning curves."""

from sqlalchemy import (
    BigInteger,
)

from app.storage.columns import JsonText, Moment
from app.storage.tables.base import key_column, required, study_key, table

progress = table(
    "progress",
    study_key(),
    key_column("number", BigInteger),
    key_column("step", BigInteger),
    *required(JsonText, "metrics"),
    *required(Moment, "reported_at"),
)

# What each trial had reached at each rung of early stopping.
rungs = table(
    "rungs",
    study_key(),
    key_column("rung", BigInteger),
    key_column("number", BigInteger),
    *required(JsonText, "losses"),
)
