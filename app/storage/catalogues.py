"""Queries on a study's catalogue."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Text, delete, func, insert, literal, select, type_coerce

from app.domain.base import Params
from app.storage.columns import JsonText
from app.storage.schema import catalogue
from app.storage.trials import BATCH, batches

_FIRST_BATCH = 32


class Listed(NamedTuple):
    """A point of a catalogue."""

    position: int
    point_key: str
    params: Params


_SELECT = select(*catalogue.c[Listed._fields])


def add(connection: Connection, study: int, new: Sequence[Listed]) -> None:
    """Insert points that are not listed yet."""
    if new:
        connection.execute(insert(catalogue), [x._asdict() | {"study_key": study} for x in new])


def remove(connection: Connection, study: int, keys: Collection[str] | None) -> int:
    """Delete the points with those keys, or with None all, and return how many they were."""
    every = delete(catalogue).where(catalogue.c.study_key == study)
    if keys is None:
        return connection.execute(every).rowcount
    statements = (every.where(catalogue.c.point_key.in_(batch)) for batch in batches(keys))
    return sum(connection.execute(each).rowcount for each in statements)


def listed_keys(connection: Connection, study: int, keys: Collection[str]) -> set[str]:
    """Return those of the keys that are listed."""
    query = select(catalogue.c.point_key).where(catalogue.c.study_key == study)
    return {
        key
        for batch in batches(keys)
        for key in connection.scalars(query.where(catalogue.c.point_key.in_(batch)))
    }


def page(connection: Connection, study: int, after: int, limit: int) -> list[Listed]:
    """Return the next points after a position."""
    query = _SELECT.where(catalogue.c.study_key == study, catalogue.c.position > after)
    rows = connection.execute(query.order_by(catalogue.c.position).limit(limit))
    return [Listed(*row) for row in rows]


def in_batches(connection: Connection, study: int) -> Iterator[list[Listed]]:
    """Yield all points, in the order that they were added."""
    after = -1
    while batch := page(connection, study, after, BATCH):
        after = batch[-1].position
        yield batch


def shuffled(
    connection: Connection, study: int, start: str, having: Params
) -> Iterator[list[Listed]]:
    """Yield all points with those values, and perhaps some others, in growing batches.

    Keys are digests, so their order from any `start` is as good as a random one.
    """
    key, text = catalogue.c.point_key, type_coerce(catalogue.c.params, Text)
    find = func.instr if connection.dialect.name == "sqlite" else func.strpos
    query = _SELECT.where(catalogue.c.study_key == study).order_by(key)
    for name, value in having.items():
        query = query.where(find(text, literal(JsonText.encode({name: value})[1:-1])) > 0)
    size = _FIRST_BATCH
    for part, after in ((query, start), (query.where(key <= start), "")):
        while rows := connection.execute(part.where(key > after).limit(size)).all():
            yield [Listed(*row) for row in rows]
            if len(rows) < size:
                break
            after, size = rows[-1].point_key, min(4 * size, BATCH)
