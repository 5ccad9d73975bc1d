"""Each study's stored analysis, and its summary for the studies that learn from it."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from app.storage.database import replace_row
from app.storage.schema import analyses, summaries


class SummaryVersion(NamedTuple):
    """How far a study had come when it was summarised."""

    history_version: int
    results: int


_VERSIONS = select(summaries.c.study_key, *summaries.c[SummaryVersion._fields]).where(
    summaries.c.study_key.in_(bindparam("keys", expanding=True))
)


def find_analysis(connection: Connection, study: int) -> str | None:
    """Return the study's analysis as JSON, if it has one."""
    return connection.scalar(select(analyses.c.analysis).where(analyses.c.study_key == study))


def replace_analysis(connection: Connection, study: int, analysis: str | None) -> None:
    """Store the study's analysis, or with None remove it."""
    connection.execute(delete(analyses).where(analyses.c.study_key == study))
    if analysis is not None:
        connection.execute(insert(analyses).values(study_key=study, analysis=analysis))


def summary_versions(connection: Connection, studies: Collection[int]) -> dict[int, SummaryVersion]:
    """Return the versions of those studies' summaries, by key, where there is one."""
    rows = connection.execute(_VERSIONS, {"keys": list(studies)}) if studies else ()
    return {key: SummaryVersion(*rest) for key, *rest in rows}


def find_summary(connection: Connection, study: int) -> str | None:
    """Return the study's summary as JSON; None if it had too few results."""
    return connection.scalar(select(summaries.c.summary).where(summaries.c.study_key == study))


def save_summary(
    connection: Connection, study: int, version: SummaryVersion, summary: str | None
) -> None:
    """Store the study's summary in place of the last."""
    replace_row(connection, summaries, study_key=study, summary=summary, **version._asdict())
