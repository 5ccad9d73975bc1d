"""An earlier study as a function: how good each of its goals is at any point, in no units."""

import json
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from app.domain.definition import StudyDefinition
from app.search.arrays import Floats, Ints
from app.search.data import Observations
from app.search.models import codec
from app.search.models.gaussian_process import GaussianProcess
from app.search.models.inputs import InputMap
from app.search.models.marginal_likelihood import fit_process
from app.search.models.outcome import LEAST_RESULTS
from app.search.models.outliers import find_outliers
from app.search.models.results import Results
from app.search.models.trees import Trees, fit_trees, tree_size
from app.search.models.warp import normal_scores
from app.search.space import Space, space_of
from app.search.space.encoders import Encoder

_PROCESS_ROWS, _TREE_ROWS = 240, 5_000


@dataclass(frozen=True)
class GoalSummary:
    """Models of the normal score of a loss, which treat its good and bad ends alike."""

    inputs: InputMap
    process: GaussianProcess
    trees: Trees
    points: Floats
    """Those that the process has, best first."""

    def opinions(self, points: Floats) -> Floats:
        """A row for each model."""
        inputs = self.inputs(points)
        return np.array([self.process.predict(inputs)[0], self.trees.predict(inputs.features)])


@dataclass(frozen=True)
class Summary:
    definition: StudyDefinition
    space: Space
    digest: str
    goals: dict[str, GoalSummary]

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
    failed, goals = observations.failed[~doubted], {}
    for name, losses in zip(definition.goals, results.losses.T, strict=True):
        if (known := np.isfinite(losses)).sum() >= LEAST_RESULTS:
            rows = known | failed
            goals[name] = _fit(space, results.points[rows], normal_scores(losses[rows]))
    digest = sha256(definition.model_dump_json().encode() + results.digest).hexdigest()
    return Summary(definition, space, digest, goals) if goals else None


def _fit(space: Space, points: Floats, scores: Floats) -> GoalSummary:
    inputs, ranking = InputMap(Encoder.covering(space, points)), np.argsort(scores, kind="stable")
    rows = _thinned(ranking, _TREE_ROWS)
    trees = fit_trees(inputs.encoder(points[rows]), scores[rows], **tree_size(len(rows)))
    rows = _thinned(ranking, _PROCESS_ROWS)
    process = fit_process(inputs(points[rows]), scores[rows], inputs.hyperprior(None), 10)
    best_first = np.argsort(process.predict(process.inputs)[0], kind="stable")
    return GoalSummary(inputs, process, trees, points[rows[best_first]])


def _thinned(ranking: Ints, most: int) -> Ints:
    """Every one of the best, and ever fewer of the rest."""
    steps = np.arange(min(most, len(ranking)))
    return ranking[steps + ((len(ranking) - len(steps)) * (steps / steps[-1]) ** 3).astype(int)]
