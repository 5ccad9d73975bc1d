"""Finding an exported study's sources again, among the studies that the caller may read."""

from collections.abc import Sequence

from app.domain.access import Grant
from app.domain.definition import StudyDefinition
from app.domain.errors import brief
from app.domain.limits import MAX_SOURCES
from app.exchange.backup.format import SavedSource
from app.storage.database import Connection
from app.studies import sources


def found_again(
    connection: Connection, definition: StudyDefinition, saved: Sequence[SavedSource], grant: Grant
) -> tuple[list[int] | None, list[str]]:
    """Their keys, and a warning for each that is not there.

    Patterns are not matched anew, since a study's sources are those of the time they were set.
    """
    known = {text for each in saved for text in (each.id, each.name)}
    named = [x for x in definition.learn_from if x not in known and not x.endswith("*")]
    keys: dict[int, None] = {}
    warnings = []
    for *others, label in [[x.id, x.name or x.id] for x in saved] + [[text] for text in named]:
        alone = definition.model_copy(update={"learn_from": [*others, label]})
        if found := sources.resolve(connection, alone, grant, passed_over=[]):
            keys[found[0]] = None
        else:
            warnings.append(
                f"learn_from: {brief(label)} is no study here that you can read and that this one "
                "can learn from. To use it, restore it, and then set learn_from again."
            )
    return list(keys)[:MAX_SOURCES] or None, warnings
