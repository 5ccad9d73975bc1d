"""Column types and SQL functions that behave alike on both databases."""

import json
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import DateTime, Dialect, Row, Select, Text, TypeDecorator
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement

AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]


class JsonText(TypeDecorator[Any]):
    """JSON as ASCII text: JSONB would reorder keys, and neither type takes a raw NUL."""

    impl = Text
    cache_ok = True
    encode = staticmethod(json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode)

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else self.encode(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


class Moment(TypeDecorator[datetime]):
    """A time, always aware and in UTC. SQLite stores no zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class Now(FunctionElement[datetime]):
    """The database's clock, which all processes share."""

    type = Moment()
    inherit_cache = True


@compiles(Now, "postgresql")
def _now_in_postgres(*_: Any, **__: Any) -> str:
    return "statement_timestamp()"


@compiles(Now, "sqlite")
def _now_in_sqlite(*_: Any, **__: Any) -> str:
    return "strftime('%Y-%m-%d %H:%M:%f000', 'now')"
