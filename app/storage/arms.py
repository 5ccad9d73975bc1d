"""A bandit study's counts and moments, one row an arm."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from app.domain.base import Params
from app.storage.columns import AnyRow
from app.storage.schema import arms
from app.storage.trials import batches


@dataclass
class ArmRow:
    """One arm. Its moments are of rewards: the goal, with higher better."""

    position: int
    point_key: str
    params: Params
    pulls: int = 0
    mean: float = 0.0
    squares: float = 0.0
    """The sum of squared deviations from the mean."""
    best: float | None = None
    best_number: int | None = None
    pending: int = 0
    failures: int = 0
    prediction: dict[str, Any] | None = None


MOMENTS = ("pulls", "mean", "squares", "best", "pending", "failures")
_OF_STUDY = arms.c.study_key == bindparam("study")
_SELECT = select(*arms.c[tuple(ArmRow.__dataclass_fields__)]).where(_OF_STUDY)
_MOMENTS = select(*arms.c[MOMENTS]).where(_OF_STUDY).order_by(arms.c.position)
_UPDATE = update(arms).where(_OF_STUDY, arms.c.position == bindparam("which"))


def moments(connection: Connection, study: int) -> Sequence[AnyRow]:
    """Return each arm's `MOMENTS`, by position."""
    return connection.execute(_MOMENTS, {"study": study}).all()


def every(connection: Connection, study: int) -> list[ArmRow]:
    """Return all arms, by position."""
    rows = connection.execute(_SELECT.order_by(arms.c.position), {"study": study})
    return [ArmRow(*row) for row in rows]


def at(connection: Connection, study: int, positions: Sequence[int]) -> list[ArmRow]:
    """Return the arms at those positions, in their order."""
    rows = connection.execute(_SELECT.where(arms.c.position.in_(set(positions))), {"study": study})
    found = {row.position: ArmRow(*row) for row in rows}
    return [found[position] for position in positions]


def with_keys(connection: Connection, study: int, keys: Iterable[str]) -> list[ArmRow]:
    """Return the arms at the points with those keys."""
    queries = (_SELECT.where(arms.c.point_key.in_(batch)) for batch in batches(keys))
    return [ArmRow(*row) for each in queries for row in connection.execute(each, {"study": study})]


def save_moments(connection: Connection, study: int, changed: Sequence[ArmRow]) -> None:
    """Store those arms' moments and best trials."""
    rows = [
        {"study": study, "which": arm.position}
        | {name: getattr(arm, name) for name in (*MOMENTS, "best_number")}
        for arm in changed
    ]
    if rows:
        connection.execute(_UPDATE, rows)


def set_predictions(connection: Connection, study: int, predictions: Sequence[Any]) -> None:
    """Store one prediction for each arm, by position."""
    rows = [{"study": study, "which": i, "prediction": each} for i, each in enumerate(predictions)]
    if rows:
        connection.execute(_UPDATE, rows)


def replace(connection: Connection, study: int, new: Sequence[ArmRow]) -> None:
    """Replace all of the study's arms."""
    connection.execute(delete(arms).where(_OF_STUDY), {"study": study})
    if new:
        connection.execute(insert(arms), [{"study_key": study, **vars(arm)} for arm in new])
