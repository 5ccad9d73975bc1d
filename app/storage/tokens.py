"""Access tokens, stored as digests."""

from collections.abc import Sequence

from sqlalchemy import Connection, select, update

from app.storage.columns import AnyRow, Now
from app.storage.database import upsert
from app.storage.schema import tokens


def every(connection: Connection) -> Sequence[AnyRow]:
    """Return all tokens, the revoked ones too, oldest first."""
    return connection.execute(select(tokens).order_by(tokens.c.created_at)).all()


def add(connection: Connection, digest: str, name: str, scope: str, prefix: str) -> bool:
    """Store a token. Returns False if a token in use has the name."""
    statement = upsert(connection, tokens).values(
        digest=digest, name=name, scope=scope, prefix=prefix, created_at=Now()
    )
    added = connection.execute(statement.on_conflict_do_nothing().returning(tokens.c.name))
    return added.first() is not None


def revoke(connection: Connection, name: str) -> bool:
    """Revoke the token in use that has the name. Returns False if there is none."""
    in_use = (tokens.c.name == name) & tokens.c.revoked_at.is_(None)
    return connection.execute(update(tokens).where(in_use).values(revoked_at=Now())).rowcount > 0
