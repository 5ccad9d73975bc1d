"""Each study's stored model, with what it has found."""

from sqlalchemy import Connection, delete, insert, select

from app.storage.tables.model import analyses


def find(connection: Connection, study: int) -> str | None:
    return connection.scalar(select(analyses.c.analysis).where(analyses.c.study_key == study))


def replace(connection: Connection, study: int, analysis: str | None) -> None:
    connection.execute(delete(analyses).where(analyses.c.study_key == study))
    if analysis is not None:
        connection.execute(insert(analyses).values(study_key=study, analysis=analysis))
