"""Queries on points that were run more than once: by chance, or for a confirmation."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from sqlalchemy import Connection, bindparam, func, select

from app.domain.trials import TrialState
from app.storage.columns import AnyRow
from app.storage.rows import TrialRow
from app.storage.schema import trials
from app.storage.trials import SELECT, batches, fetch

_OF_STUDY = trials.c.study_key == bindparam("study")
_KEYS = select(trials.c.point_key).where(_OF_STUDY)
_RESULTS_AT = select(*trials.c["point_key", "number", "metrics", "censored"]).where(
    _OF_STUDY,
    trials.c.point_key.in_(bindparam("keys", expanding=True)),
    trials.c.state.concat("") == TrialState.COMPLETED.value,  # keeps planners on the index by point
    ~trials.c.excluded,
    trials.c.unconfirmed.is_(None),
)
_CONFIRMING = SELECT.where(trials.c.confirmation.is_not(None))


def repeated_keys(connection: Connection, study: int) -> list[str]:
    """Return the keys of the points that have several trials."""
    query = _KEYS.group_by(trials.c.point_key).having(func.count() > 1)
    return list(connection.scalars(query, {"study": study}))


def keys_changed_since(connection: Connection, study: int, since: datetime) -> set[str]:
    """Return the keys of the points whose trials were written after that time."""
    return set(connection.scalars(_KEYS.where(trials.c.updated_at > since), {"study": study}))


def results_at(connection: Connection, study: int, keys: Iterable[str]) -> Iterator[AnyRow]:
    """Yield the completed trials that count, at the points with those keys."""
    for batch in batches(keys):
        yield from connection.execute(_RESULTS_AT, {"study": study, "keys": batch}).all()


def latest_confirmation(connection: Connection, study: int) -> list[TrialRow]:
    """Return the runs of the study's latest confirmation, by number."""
    last = fetch(connection, _CONFIRMING.order_by(trials.c.number.desc()).limit(1), study)
    if not last or not last[0].confirmation:
        return []
    query = _CONFIRMING.where(trials.c.number >= last[0].confirmation["id"])
    return fetch(connection, query.order_by(trials.c.number), study)
