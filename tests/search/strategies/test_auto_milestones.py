import numpy as np

from app.domain.definition import StudyDefinition
from app.search.data import Observations
from app.search.searcher import Searcher
from tests.support.study import UNIT, definition_of

DEFINITION = StudyDefinition.model_validate(definition_of({"x": UNIT, "y": UNIT}))
POINTS = np.random.default_rng(0).random((130, 2))
LOSSES = ((POINTS - 0.3) ** 2).sum(axis=1)


def head(searcher, losses):
    past = Observations.of(POINTS[: len(losses)], losses)
    return next(searcher.suggest(searcher.fit(past, 0), past))


def test_a_worker_that_remembers_earlier_fits_suggests_what_a_new_one_does():
    veteran = Searcher(DEFINITION)
    for losses in (LOSSES[:129], LOSSES, -LOSSES):
        assert head(veteran, losses) == head(Searcher(DEFINITION), losses)


def test_a_result_since_the_last_milestone_steers_the_search():
    # At an even count it is the kernel's turn to pick; the trees have yet to see this result.
    surprising = np.append(LOSSES[:-1], -5)
    found = head(Searcher(DEFINITION), surprising)
    assert np.linalg.norm(POINTS[-1] - 0.3) > 0.3
    assert np.linalg.norm(POINTS[-1] - list(found.values())) < 0.15
