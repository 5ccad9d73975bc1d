"""An earlier study as a function: how good each of its goals is at any point, in no units."""

import json
from dataclasses import dataclass, replace
from hashlib import sha256

import numpy as np

from app.domain.definition import StudyDefinition
from app.search.data import Observations
from app.search.models import codec
from app.search.models.outcome import LEAST_RESULTS
from app.search.models.outliers import find_outliers
from app.search.models.results import Results
from app.search.models.surrogate import Surrogate, fit_surrogate
from app.search.space import Space, space_of


@dataclass(frozen=True)
class Summary:
    definition: StudyDefinition
    space: Space
    digest: str
    goals: dict[str, Surrogate]

    def to_json(self) -> str:
        definition = self.definition.model_dump(mode="json", exclude_unset=True)
        return json.dumps({"definition": definition, "summary": codec.pack(self)})

    @classmethod
    def from_json(cls, text: str) -> "Summary":
        stored = json.loads(text)
        definition = StudyDefinition.model_validate(stored["definition"])
        return codec.unpack(stored["summary"], definition, space_of(definition))


def summarize(
    definition: StudyDefinition, space: Space, observations: Observations
) -> Summary | None:
    """None with too few results. A failure counts as the worst result."""
    doubted = find_outliers(definition, space, observations).contradicted.sum(axis=1) > 0
    results = Results.of(definition, space, observations, ~doubted)
    failed, goals = observations.failed[~doubted], []
    for column, (name, metric) in enumerate(definition.outcomes.items()):
        own = results.values[:, column]
        if metric.goal and np.isfinite(own).sum() >= LEAST_RESULTS:
            own[failed] = own[np.nanargmax(metric.loss(own))]
            goals.append(name)
    results = replace(results, completed=results.completed & ~failed)
    models = {name: fit_surrogate(results.having(name), name) for name in goals}
    digest = sha256(definition.model_dump_json().encode() + results.digest).hexdigest()
    return Summary(definition, space, digest, models) if models else None
