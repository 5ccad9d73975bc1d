"""Learning curves."""

from sqlalchemy import BigInteger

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

# What the study's rule of early stopping noted of each trial at each rung.
rungs = table(
    "rungs",
    study_key(),
    key_column("rung", BigInteger),
    key_column("number", BigInteger),
    *required(JsonText, "losses"),
)
