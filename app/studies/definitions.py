"""Definitions made ready for use, and cached by their content."""

import json
import threading
from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b
from typing import Any

from cachetools import LRUCache

from app.domain.base import Params
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, StudyNotFound, brief
from app.domain.metrics import Metric
from app.domain.parameters import RangeParameter
from app.domain.points import WasListed, read_fixed, read_point
from app.search.formulas import Formulas
from app.search.space import space_of
from app.search.strategies.bandit import BanditStrategy
from app.search.strategies.base import RankingStrategy
from app.search.strategies.registry import check_study, strategy_of
from app.storage import studies
from app.storage.database import Connection
from app.storage.rows import StudyRow


class CompiledDefinition:
    """A definition with its parsed constraints, formulas and strategy. It never changes."""

    def __init__(self, definition: StudyDefinition, digest: str | None = None) -> None:
        self.definition = definition
        self.document: dict[str, Any] = definition.model_dump(mode="json", exclude_unset=True)
        """The definition as its author wrote it."""
        self.digest = digest or digest_of(self.document)
        self.formulas = Formulas(definition)
        self.space = space_of(definition)
        self.strategy = strategy_of(definition.strategy)
        self.bandit = self.strategy if isinstance(self.strategy, BanditStrategy) else None
        self.has_lists = isinstance(self.strategy, RankingStrategy)
        """Whether a worker makes its candidates, as for all but a grid and a bandit."""
        self.noisy = definition.noisy or self.bandit is not None

    @cached_property
    def encoded(self) -> studies.EncodedDefinition:
        """The document as it is stored. With descriptors, too slow to write out under a lock."""
        return studies.encode_definition(self.document)

    @cached_property
    def bare_parameters(self) -> dict[str, Any]:
        """The document's parameters, without their descriptors."""
        return {
            name: {field: value for field, value in each.items() if field != "descriptors"}
            for name, each in self.document["parameters"].items()
        }

    @cached_property
    def baseline(self) -> Params | None:
        """The baseline as a trial's `params` would hold it. It may lie outside today's space."""
        if (given := self.definition.baseline) is None:
            return None
        return read_point(self.definition, given, "baseline", was_listed=lambda *_: True)[0]

    @cached_property
    def goal_inputs(self) -> list[str]:
        """The reported metrics that the goals are, or are computed from."""
        needed = set[str]().union(*map(self.formulas.reported_inputs, self.definition.goals))
        return [name for name in self.definition.reported if name in needed]

    @cached_property
    def warnings(self) -> list[str]:
        """What the definition allows, but its author seldom means."""
        return [
            f"parameters.{name}.step: {each.step} is wider than the range from {each.low} to "
            f"{each.high}, so only {each.low} will be tried; make it smaller"
            for name, each in self.definition.parameters.items()
            if isinstance(each, RangeParameter) and each.highest == each.low < each.high
        ]

    def read_point(
        self, given: Params, where: str = "params", was_listed: WasListed | None = None
    ) -> tuple[Params, list[str]]:
        """Return the point, and a warning for each range, step and constraint that it breaks."""
        point, warnings = read_point(self.definition, given, where, was_listed=was_listed)
        (broken,) = self.broken_constraints([point])
        return point, warnings + [f"{where}: {text}" for text in broken]

    def read_fixed(self, given: Params) -> Params:
        """Check the names and types of fixed values, but not that a valid point has them."""
        return read_fixed(self.definition, given)

    def allows(self, params: Params) -> bool:
        """Whether a trial at this point may be handed out."""
        try:
            point, warnings = self.read_point(params)
        except Invalid:
            return False
        # A context is measured, not set, so it may lie between its steps.
        parameters = self.definition.parameters
        contexts = filter(point.__contains__, self.definition.contexts)
        excused = tuple(f"params.{k}: " for k in contexts if not parameters[k].violation(point[k]))
        return all(warning.startswith(excused) for warning in warnings)

    def broken_constraints(self, points: Sequence[Params]) -> list[list[str]]:
        """Return for each point a text for each constraint that it breaks."""
        if not self.definition.constraints or not points:
            return [[] for _ in points]
        broken = self.space.broken_constraints(points)
        return [[f"breaks the constraint {brief(text, 500)}" for text in each] for each in broken]

    def violations(self, points: Sequence[Params]) -> list[list[str]]:
        """Return for each stored point a text for each range, list and constraint it breaks."""
        parameters = self.definition.parameters
        return [
            [f"{k}: {text}" for k, x in point.items() if (text := parameters[k].violation(x))]
            + broken
            for point, broken in zip(points, self.broken_constraints(points), strict=True)
        ]

    def differences(self, other: "CompiledDefinition") -> list[str]:
        """Name the fields that differ in meaning. Spelled-out defaults and key order do not."""
        if self.digest == other.digest:
            return []
        own, theirs = _meaning(self), _meaning(other)
        return [field for field in own | theirs if own.get(field) != theirs.get(field)]


def _meaning(compiled: CompiledDefinition) -> dict[str, object]:
    """Return the definition by field, in a form that is equal wherever the meaning is."""
    definition = compiled.definition
    fields = definition.model_dump(exclude={"parameters", "direction", "metrics"})
    fields["strategy"] = compiled.strategy.model_dump()
    fields |= {"noisy": compiled.noisy, "baseline": compiled.baseline}
    goal = definition.outcomes["value"].goal if "value" in definition.outcomes else None
    if goal in ("minimize", "maximize") and definition.outcomes == {"value": Metric(goal=goal)}:
        fields["direction"] = goal
    else:
        fields["metrics"] = {name: each.model_dump() for name, each in definition.outcomes.items()}
    meaning: dict[str, object] = {name: _as_json(value) for name, value in fields.items()}
    for name, each in definition.parameters.items():
        plain = _as_json(each.model_dump(exclude={"descriptors"}))
        meaning[f"parameters.{name}"] = plain, each.has_guess, getattr(each, "descriptors", None)
    return meaning


def _as_json(value: object) -> str:
    """Return a text in which `1.0` equals `1`, but `true` does not."""
    return json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)


def digest_of(document: object) -> str:
    """Return a digest of a JSON value, in which the order of keys counts."""
    return blake2b(json.dumps(document).encode(), digest_size=16).hexdigest()


def _weight(compiled: CompiledDefinition) -> int:
    definition = compiled.definition
    options = sum(1 + len(getattr(each, "options", ())) for each in definition.parameters.values())
    return 20 + options + definition.descriptor_count // 10


_cache: LRUCache[str, CompiledDefinition] = LRUCache(maxsize=500_000, getsizeof=_weight)
_cache_lock = threading.Lock()


def compile_definition(definition: StudyDefinition) -> CompiledDefinition:
    """Compile a new definition. Raises `Invalid` for a study that cannot be searched."""
    compiled = CompiledDefinition(definition)
    check_study(definition, compiled.space)
    _ = compiled.baseline  # raises for unknown and missing names
    known = _remember(compiled.digest, compiled)
    known.encoded = compiled.encoded
    return known


def stored_definition(
    connection: Connection, study: StudyRow, digest: str | None = None
) -> CompiledDefinition:
    """Return the study's current definition, or the earlier one with that digest."""
    digest = digest or study.definition_digest
    with _cache_lock:
        if compiled := _cache.get(digest):
            return compiled
    document = studies.definition(connection, study.key, digest)
    if document is None:
        raise StudyNotFound(f"The study {study.id} was purged a moment ago.")
    return _remember(digest, CompiledDefinition(StudyDefinition.model_validate(document), digest))


def _remember(digest: str, compiled: CompiledDefinition) -> CompiledDefinition:
    with _cache_lock:
        return _cache.setdefault(digest, compiled)
