"""Earlier studies and guesses."""

import re
from functools import partial

import numpy as np
import pytest

from app.domain.errors import Invalid
from app.search.analysis import Analysis
from app.search.optimizer import Optimizer
from app.search.space import space_of
from app.search.strategies.registry import check_study
from app.search.transfer import Summary
from tests.search.models.studies import sampled
from tests.search.space.builders import alike, choice, define, ordinal, real, run, whole
from tests.support.guides import follow

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CUBE = alike(4, real())
SQUARE = {"x": real(), "y": real()}


def bowl(params, centre=0.3):
    return sum((params[name] - centre) ** 2 for name in params if name[0] in "xy")


def summary(definition, objective, count=60):
    return sampled(definition, objective, count).summary()


def first(definition, *sources):
    return Optimizer(definition, sources).ask().params


@pytest.fixture(scope="module")
def related():
    return summary(define(CUBE, direction="maximize"), lambda p: 900 - 50 * bowl(p, 0.33), 80)


def test_a_source_may_have_other_units_and_another_direction(related):
    assert bowl(first(define(CUBE), related), 0.33) < 0.03


def test_reversed_and_unrelated_sources_lose_their_weight(related):
    reverse = summary(define(CUBE), lambda p: -bowl(p))
    noise = summary(define(CUBE), lambda p: np.sin(40 * bowl(p, 7)))
    study = sampled(define(CUBE), bowl, 60, sources=[reverse, related, noise])
    assert study.model().source_weights == pytest.approx([0, 1, 0], abs=0.2)
    assert study.model().priors["value"].weights == pytest.approx([-1, 1, 0], abs=0.2)


def test_sources_may_differ_in_types_ranges_choices_and_parameters():
    theirs = {"rate": ordinal(1e-4, 1e-3, 1e-2, 0.1), "kind": choice("a", "b", "z"), "own": real()}
    ours = {"depth": whole(1, 4), "kind": choice("c", "b", "a"), "rate": real(1e-5, 1, log=True)}

    def loss(params):
        return (np.log10(params["rate"]) + 2) ** 2 + 3 * (params["kind"] != "b") + params["own"]

    params = first(define(ours, "depth > 2"), summary(define(theirs), loss))
    assert params["kind"] == "b" and 3e-3 < params["rate"] < 3e-2 and params["depth"] > 2


@pytest.mark.parametrize("has_fidelity", [False, True])
@pytest.mark.parametrize("offset", [0, 3])
def test_a_source_teaches_its_target_fidelity(has_fidelity, offset):
    parameters = SQUARE | {"epochs": whole(1, 20, fidelity=True)}
    source, rng = Optimizer(define(parameters)), np.random.default_rng(0)
    for epochs in [1, 1, 1, 20] * 15:
        params = {"x": rng.random(), "y": rng.random(), "epochs": epochs}
        value = bowl(params, 0.8) if epochs == 20 else bowl(params, 0.2) - offset
        source.tell(source.add(params), value)
    ours = define(parameters if has_fidelity else SQUARE)
    assert bowl(first(ours, source.summary()), 0.8) < 0.04


def with_heat(params):
    return {"loss": bowl(params, 0.8), "heat": 100 * (params["x"] + params["y"])}


@pytest.mark.parametrize(("theirs", "ours"), [(100, 100), (None, 100), (100, 60), (60, 140)])
def test_the_studys_own_constraint_applies_to_what_a_source_measured(theirs, ours):
    def definition(most):
        return define(SQUARE, metrics={"loss": {"goal": "minimize"}, "heat": {"max": most}})

    study = Optimizer(definition(ours), [summary(definition(theirs), with_heat)])
    heats = run(study, with_heat, 4).observations().outcomes[:, 1]
    assert 0.75 * ours < heats[0] and heats.max() <= ours


@pytest.mark.parametrize("goal", [{"goal": "target", "target": 50}, {"goal": "maximize"}])
def test_a_study_aims_at_its_own_target(goal):
    source = summary(
        define(SQUARE, metrics={"heat": goal}), lambda p: {"heat": with_heat(p)["heat"]}
    )
    ours = define(SQUARE, metrics={"heat": {"goal": "target", "target": 140}})
    assert with_heat(first(ours, source))["heat"] == pytest.approx(140, abs=8)


def test_a_metric_of_the_same_name_is_taught_whatever_the_source_wanted_of_it():
    source = summary(define(SQUARE, metrics={"loss": {"goal": "minimize"}, "heat": {}}), with_heat)
    for goal, heat in {"minimize": 0, "maximize": 200}.items():
        params = first(define(SQUARE, metrics={"heat": {"goal": goal}}), source)
        assert with_heat(params)["heat"] == pytest.approx(heat, abs=30)


def test_a_sources_failures_are_avoided_until_results_contradict_them():
    definition = define({"x": real()})
    source = summary(definition, lambda p: None if p["x"] > 0.6 else -p["x"], 40)
    assert 0.4 < first(definition, source)["x"] < 0.62
    study = sampled(definition, lambda p: -p["x"], 20, sources=[source])
    assert study.model().log_feasibility(np.array([[0.9]])) == pytest.approx(0, abs=0.01)


def test_a_source_teaches_the_cost():
    definition = define(SQUARE, metrics={"loss": {"goal": "minimize"}, "hours": {}}, cost="hours")
    source = summary(definition, lambda p: {"loss": bowl(p), "hours": np.exp(3 * p["x"])})
    study, ends = Optimizer(definition, [source]), np.array([[0.1, 0.5], [0.9, 0.5]])
    for _ in range(2):  # before its first cost, and after
        assert np.diff(study.model().log_cost(ends)) == pytest.approx(2.4, abs=0.3)
        study.tell(study.add({"x": 0.5, "y": 0.5}), {"loss": 1, "hours": 60})


def test_a_sources_blocks_are_removed():
    source = Optimizer(define(SQUARE))
    for number, (x, y) in enumerate(np.random.default_rng(0).random((48, 2))):
        # The lucky day has more than its share of the points with a high x.
        is_lucky = x > 0.6 or number % 4 == 0
        source.tell(
            source.add({"x": x, "y": y}), bowl({"x": x, "y": y}) - 2 * is_lucky, block=str(is_lucky)
        )
    assert bowl(first(define(SQUARE), source.summary())) < 0.02


def test_goals_match_by_name_and_a_batch_spreads():
    metrics = {"a": {"goal": "minimize"}, "b": {"goal": "minimize"}}
    source = summary(define(CUBE, metrics=metrics), lambda p: {"a": bowl(p), "b": bowl(p, 0.5)})
    study = Optimizer(define(CUBE, metrics=dict(reversed(metrics.items()))), [source])
    points = study.space.encode([trial.params for trial in study.ask_batch(3)])
    assert np.abs(points - 0.4).max() < 0.25 and len(np.unique(points.round(2), axis=0)) == 3


@pytest.mark.slow
def test_summaries_and_models_survive_storage(related):
    stored = Summary.from_json(related.to_json())
    one, other = (run(Optimizer(define(CUBE), [each]), bowl, 5) for each in (related, stored))
    points = one.observations().points
    np.testing.assert_allclose(points, other.observations().points, atol=1e-9)
    read = Analysis.from_json(one.analysis().to_json(), one.definition, one.space)
    assert read.model.source_weights == one.model().source_weights
    np.testing.assert_allclose(
        *(each.predict(points, [0.5]).quantiles["value"] for each in (read, one.model()))
    )


def test_too_few_results_make_no_summary():
    assert summary(define(CUBE), bowl, 1) is None


def test_the_first_trial_uses_all_guesses_and_keeps_the_constraints():
    parameters = {
        "kind": choice(*"abcdef"),
        "a": real(guess=0.25, when={"kind": ["e"]}),
        "b": real(),
        "n": whole(1, 9, guess=7),
    }
    params = first(define(parameters, "a + b == 1"))
    assert params == pytest.approx({"kind": "e", "a": 0.25, "b": 0.75, "n": 7})
    definition = define(parameters, "n < 5")
    with pytest.raises(Invalid, match="change or drop a guess"):
        check_study(definition, space_of(definition))


def test_descriptors_carry_results_over_to_untried_choices():
    sizes = np.random.default_rng(0).permutation(40).tolist()
    descriptors = {"size": sizes, "constant": [1] * 40, "gaps": [None, 1.0, 2.0, 0.5] * 10}
    study = Optimizer(define({"kind": choice(*range(40), descriptors=descriptors)}))
    for kind in range(12):
        study.tell(study.add({"kind": kind}), sizes[kind])
    medians = study.model().predict(np.arange(12.0, 40)[:, None], [0.5]).quantiles["value"]
    assert np.corrcoef(medians[:, 0], sizes[12:])[0, 1] > 0.95


@pytest.mark.slow
def test_the_guide_finds_a_better_point_from_a_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = follow("docs/how-to/use-prior-knowledge.md", QUANTILER_URL="sqlite:///studies.db")
    assert float(re.search(r"best (\S+)", printed)[1]) < 0.1
    assert float(re.search(r"resnet-february has the weight (\S+)", printed)[1]) > 0.5


def test_on_a_grid_a_study_opens_at_a_point_that_its_source_ran():
    """Only even sizes work, and the smooth optimum lies at an odd one."""
    definition = define({"x": whole(0, 60), "y": whole(0, 60)})
    source = Optimizer(definition)
    for x in range(20, 42, 2):
        for y in (0, 28, 30, 32, 34, 60):
            source.tell(source.add({"x": x, "y": y}), (x - 31) ** 2 + (y - 31) ** 2)
    assert set(first(definition, source.summary()).values()) <= {30, 32}


@pytest.mark.parametrize("sources_agree", [True, False])
def test_a_trusted_source_opens_for_longer_and_replaces_the_trees(sources_agree):
    definition = define(alike(4, whole(0, 9)))

    def loss(params):
        return bowl(params, 3)

    def noise(params, frequency):
        return np.sin(frequency * bowl(params, 70))

    objectives = [loss, loss] if sources_agree else [partial(noise, frequency=x) for x in (1, 7)]
    study = run(Optimizer(definition, [summary(definition, x) for x in objectives]), loss, 10)
    rules = [trial.rule for trial in study.trials]
    assert rules.count("source_optimum") == (5 if sources_agree else 3)
    assert ("tree_shortlist" in rules) != sources_agree
