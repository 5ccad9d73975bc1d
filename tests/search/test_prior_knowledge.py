"""Earlier studies and guesses."""

import numpy as np
import pytest

from app.domain.errors import Invalid
from app.search.analysis import Analysis
from app.search.searcher import Searcher
from app.search.transfer import Summary
from benchmarks.suite.local import LocalStudy
from tests.search.space.builders import alike, choice, define, ordinal, real, run, whole
from tests.search.test_lab import sampled

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CUBE = alike(4, real())


def bowl(params, centre=0.3):
    return sum((params[f"x{i}"] - centre) ** 2 for i in range(4))


@pytest.fixture(scope="module")
def related():
    return sampled(define(CUBE, direction="maximize"), lambda p: 900 - 50 * bowl(p, 0.33), 80)


def best(study):
    return study.history().outcomes.min()


def test_a_source_in_other_units_and_direction_gives_a_head_start(related):
    warm, cold = (run(LocalStudy(define(CUBE), s), bowl, 5) for s in ([related], []))
    assert best(warm) < 0.02 < best(cold)


def test_misleading_and_unrelated_sources_fade(related):
    reverse = sampled(define(CUBE), lambda p: -bowl(p), 60)
    noise = sampled(define(CUBE), lambda p: np.sin(40 * bowl(p, 7)), 60)
    study = run(LocalStudy(define(CUBE), [reverse, related, noise]), bowl, 22)
    opposed, borne_out, _ = study.model().source_weights
    assert best(study) < 0.01 and opposed < 0.2 and borne_out > 0.8
    spread_out = sampled(define(CUBE), bowl, 60, sources=[related, noise])
    assert spread_out.model().source_weights == pytest.approx([1, 0], abs=0.2)


def test_sources_may_differ_in_types_ranges_choices_and_parameters():
    theirs = {"rate": ordinal(1e-4, 1e-3, 1e-2, 0.1), "kind": choice("a", "b", "z"), "own": real()}
    ours = {"depth": whole(1, 4), "kind": choice("c", "b", "a"), "rate": real(1e-5, 1, log=True)}

    def loss(params):
        return (np.log10(params["rate"]) + 2) ** 2 + 3 * (params["kind"] != "b")

    source = sampled(define(theirs), lambda p: loss(p) + p["own"], 50)
    first = LocalStudy(define(ours, "depth > 2"), [source]).ask().params
    assert first["kind"] == "b" and 3e-3 < first["rate"] < 3e-2 and first["depth"] > 2


def test_a_sources_failures_count():
    source = sampled(define({"x": real()}), lambda p: None if p["x"] > 0.6 else -p["x"], 40)
    assert 0.4 < LocalStudy(define({"x": real()}), [source]).ask().params["x"] < 0.62


def test_goals_match_by_name_and_a_batch_spreads():
    metrics = {"a": {"goal": "minimize"}, "b": {"goal": "minimize"}}
    source = sampled(define(CUBE, metrics=metrics), lambda p: {"a": bowl(p), "b": bowl(p, 0.5)}, 60)
    study = LocalStudy(define(CUBE, metrics=dict(reversed(metrics.items()))), [source])
    points = np.array([trial.point for trial in study.ask_batch(3)])
    assert np.abs(points - 0.4).max() < 0.25 and len(np.unique(points.round(2), axis=0)) == 3


def test_summaries_and_models_survive_storage(related):
    stored = Summary.from_json(related.summary().to_json())
    one, other = (run(LocalStudy(define(CUBE), [each]), bowl, 5) for each in (related, stored))
    points = one.history().points
    np.testing.assert_allclose(points, other.history().points, atol=1e-9)
    read = Analysis.from_json(one.analysis().to_json(), one.definition, one.searcher.space)
    assert read.model.source_weights == one.model().source_weights
    np.testing.assert_allclose(
        *(each.predict(points, [0.5]).quantiles["value"] for each in (read, one.model()))
    )


def test_too_few_results_make_no_summary():
    assert sampled(define(CUBE), bowl, 1).summary() is None


def test_the_first_trial_uses_all_guesses_and_keeps_the_constraints():
    parameters = {
        "kind": choice(*"abcdef"),
        "a": real(guess=0.25, when={"kind": ["e"]}),
        "b": real(),
        "n": whole(1, 9, guess=7),
    }
    first = LocalStudy(define(parameters, "a + b == 1")).ask().params
    assert first == pytest.approx({"kind": "e", "a": 0.25, "b": 0.75, "n": 7})
    with pytest.raises(Invalid, match="change or drop a guess"):
        Searcher(define(parameters, "n < 5")).check()


def test_a_good_guess_helps_and_a_bad_one_is_overcome():
    good, bad = (LocalStudy(define(alike(4, real(guess=guess)))) for guess in (0.35, 0.95))
    assert best(run(good, bowl, 12)) < best(run(LocalStudy(define(CUBE)), bowl, 12))
    assert best(run(bad, bowl, 30)) < 0.01
