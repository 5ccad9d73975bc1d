"""Each study's descriptive model."""

from typing import Any

from sqlalchemy import Connection, delete, insert, select

from app.storage.tables.model import descriptions


def model(connection: Connection, study: int) -> str | None:
    return connection.scalar(select(descriptions.c.model).where(descriptions.c.study_key == study))


def findings(connection: Connection, study: int) -> dict[str, Any] | None:
    query = select(descriptions.c.findings).where(descriptions.c.study_key == study)
    return connection.scalar(query)


def add(connection: Connection, study: int, model: str, findings: dict[str, Any]) -> None:
    connection.execute(insert(descriptions).values(study_key=study, model=model, findings=findings))


def drop(connection: Connection, study: int) -> None:
    connection.execute(delete(descriptions).where(descriptions.c.study_key == study))
