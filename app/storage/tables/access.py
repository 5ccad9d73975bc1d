"""Who may call."""

from sqlalchemy import (
    Text,
)

from app.storage.columns import Moment
from app.storage.tables.base import index, key_column, optional, required, table

tokens = table(
    "tokens",
    key_column("digest", Text),
    *required(Text, "name", "scope", "prefix"),
    *required(Moment, "created_at"),
    *optional(Moment, "revoked_at"),
    index("tokens_by_name", "name", unique=True, where="revoked_at IS NULL"),
)
