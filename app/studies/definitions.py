"""Definitions made ready for use, and cached by their content."""

import json
import threading
from hashlib import blake2b
from typing import Any

from cachetools import LRUCache

from app.domain.base import JsonScalar, Params
from app.domain.definition import StudyDefinition
from app.domain.errors import StudyNotFound, brief
from app.domain.points import read_point
from app.search.formulas import Formulas
from app.search.searcher import Searcher
from app.search.strategies.bandit import BanditStrategy
from app.storage import studies
from app.storage.database import Connection
from app.storage.rows import StudyRow


class CompiledDefinition:
    def __init__(self, definition: StudyDefinition) -> None:
        self.definition = definition
        self.document: dict[str, Any] = definition.model_dump(mode="json", exclude_unset=True)
        """The definition as its author wrote it."""
        self.digest = digest_of(self.document)
        self.formulas = Formulas(definition)
        self.searcher = Searcher(definition)
        strategy = self.searcher.strategy
        self.bandit = strategy if isinstance(strategy, BanditStrategy) else None
        self.noisy = definition.noisy or self.bandit is not None

    def read_point(
        self, given: dict[str, JsonScalar], where: str = "params"
    ) -> tuple[Params, list[str]]:
        """As `read_point`, with a warning for each broken constraint too."""
        point, warnings = read_point(self.definition, given, where)
        if self.definition.constraints:
            space = self.searcher.space
            (broken,) = space.broken_constraints(space.encode([point]))
            warnings += [f"{where}: breaks the constraint {brief(text)}" for text in broken]
        return point, warnings


def digest_of(document: object) -> str:
    return blake2b(json.dumps(document).encode(), digest_size=16).hexdigest()


def _weight(compiled: CompiledDefinition) -> int:
    return 20 + sum(
        1 + len(getattr(each, "options", ())) for each in compiled.definition.parameters.values()
    )


_cache: LRUCache[str, CompiledDefinition] = LRUCache(maxsize=200_000, getsizeof=_weight)
_cache_lock = threading.Lock()


def compile_definition(definition: StudyDefinition) -> CompiledDefinition:
    """Raises `Invalid` for a study that cannot be searched."""
    compiled = CompiledDefinition(definition)
    compiled.searcher.check()
    return _remember(compiled.digest, compiled)


def stored_definition(
    connection: Connection, study: StudyRow, digest: str | None = None
) -> CompiledDefinition:
    """The study's current plan, or the earlier one with that digest."""
    digest = digest or study.definition_digest
    with _cache_lock:
        if compiled := _cache.get(digest):
            return compiled
    document = studies.definition(connection, study.key, digest)
    if document is None:
        raise StudyNotFound(f"The study {study.id} was purged a moment ago.")
    return _remember(digest, CompiledDefinition(StudyDefinition.model_validate(document)))


def _remember(digest: str, compiled: CompiledDefinition) -> CompiledDefinition:
    with _cache_lock:
        return _cache.setdefault(digest, compiled)
