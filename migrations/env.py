"""Runs migrations on the connection, and inside the transaction, that the caller provides."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import TypeDecorator

from app.storage.schema import PREFIX, VERSION_TABLE, metadata


def _is_ours(name: str | None, kind: str, _parents: object) -> bool:
    return kind != "table" or (name or "").startswith(PREFIX)


def _render_plain_type(kind: str, item: Any, _context: object) -> str | Literal[False]:
    """A revision must not import the application's types, which may change after it."""
    return f"sa.{item.impl!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
    include_name=_is_ours,
    render_item=_render_plain_type,
)
context.run_migrations()
