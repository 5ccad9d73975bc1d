"""Several callers' writes to one study, in one transaction."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from app.storage.database import DatabaseDown
from app.studies.context import StudyRef
from app.studies.transactions import writing

Outcome = object
"""What a write returned, or the exception that it raised."""


class Write(NamedTuple):
    ref: StudyRef
    rule: Callable[[StudyRef], object]


def run_together(writes: Sequence[Write]) -> list[Outcome]:
    """Returns after the commit. If one is refused, all are undone, and each runs by itself."""
    if len(writes) > 1:
        try:
            with writing(writes[0].ref) as study:
                return [rule(ref._replace(within=study)) for ref, rule in writes]
        except DatabaseDown as error:
            # The commit may have gone through, so only the callers may try again.
            return [error] * len(writes)
        except Exception:
            pass
    return [_alone(write) for write in writes]


def _alone(write: Write) -> Outcome:
    try:
        return write.rule(write.ref)
    except Exception as error:
        return error
