"""What every bandit strategy must do, under either bound."""

import numpy as np
import pytest

from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid
from app.search.bandits.arms import Arms, arm_points
from app.search.space import space_of
from app.search.strategies.bandit import BanditStrategy, Ucb
from app.search.strategies.registry import STRATEGIES, check_study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

BANDITS = [name for name, kind in STRATEGIES.items() if issubclass(kind, BanditStrategy)]
THREE = {"arm": {"type": "categorical", "choices": ["a", "b", "c"]}}


@pytest.fixture(params=[(n, b) for n in BANDITS for b in ("gaussian", "subgaussian")], ids="-".join)
def bandit(request):
    name, bound = request.param
    return STRATEGIES[name](name=name, bound=bound)


def arms_of(outcomes, pending=None):
    """From each arm's list of rewards, with None for a failure."""
    rows = []
    for each in outcomes:
        rewards = np.array([reward for reward in each if reward is not None], dtype=float)
        moments = [np.nan] * 3
        if len(rewards):
            moments = [rewards.mean(), len(rewards) * rewards.var(), rewards.max()]
        rows.append([len(rewards), *moments, 0, len(each) - len(rewards)])
    columns = np.array(rows).T
    columns[4] = pending or 0
    return Arms(*columns)


def play(bandit, draws, rounds, start=None, seed=0):
    rng = np.random.default_rng(seed)
    outcomes = start or [[] for _ in draws]
    for _ in range(rounds):
        (arm,) = bandit.choose(arms_of(outcomes), 1, rng)
        outcomes[arm].append(draws[arm](rng))
    return outcomes


def normal(mean, deviation=1.0):
    return lambda rng: rng.normal(mean, deviation)


def coin(chance):
    return lambda rng: float(rng.random() < chance)


def test_it_settles_on_the_best_arm_and_repeats_by_seed(bandit):
    draws = [normal(0), normal(3), normal(-1)]
    outcomes = play(bandit, draws, 150)
    assert len(outcomes[1]) > 100
    assert bandit.best_arms(arms_of(outcomes))[0] == 1
    assert play(bandit, draws, 20) == play(bandit, draws, 20) != play(bandit, draws, 20, seed=1)


def test_the_best_arm_follows_the_oracle_quantity(bandit):
    steady, wild = np.tile([0.9, 1.1], 50), np.tile([-4.0, 3.0], 50)
    assert bandit.best_arms(arms_of([steady, wild]))[0] == (0 if bandit.name == "ucb" else 1)


def test_an_arm_that_began_with_zeros_does_not_starve(bandit):
    outcomes = play(bandit, [coin(0.15), coin(0.7)], 250, start=[[1, 0, 0], [0, 0, 0]])
    assert len(outcomes[1]) > len(outcomes[0])


@pytest.mark.parametrize("early_rewards", [[], [0.0], [0.0, 1.0]])
def test_an_arm_that_always_fails_is_given_up(bandit, early_rewards):
    draws = [normal(0), lambda rng: None]
    outcomes = play(bandit, draws, 150, start=[[], list(early_rewards)])
    assert len(outcomes[1]) < (8 if not early_rewards else 50)
    assert np.isfinite(bandit.indices(arms_of(outcomes))).all()
    assert bandit.best_arms(arms_of(outcomes))[0] == 0


def test_an_arm_that_failed_at_first_gets_more_chances(bandit):
    outcomes = play(bandit, [normal(0), normal(3)], 120, start=[[], [None, None]])
    assert len(outcomes[1]) > 60


def test_pending_pulls_spread_over_arms(bandit):
    rng = np.random.default_rng(0)
    assert np.bincount(bandit.choose(arms_of([[]] * 4), 40, rng)).tolist() == [10] * 4
    alike = [np.tile([0.0, 1.0], 5)] * 3
    assert np.bincount(bandit.choose(arms_of(alike), 9, rng)).tolist() == [3] * 3
    assert 0 not in bandit.choose(arms_of(alike, pending=[5, 0, 0]), 6, rng)


def test_every_arm_is_tried_before_any_is_tried_again(bandit):
    chosen = bandit.choose(arms_of([[]] * 300), 300, np.random.default_rng(0))
    assert sorted(chosen) == list(range(300)) != chosen


@pytest.mark.parametrize(
    ("outcomes", "best"),
    [
        ([[], []], None),
        ([[None] * 5, [None] * 9], None),
        ([[], [2.0]], 1),
        ([[1.0], [2.0]], 1),
        ([[0.1] * 7, [0.1] * 7], 0),
        ([[1.0] * 9, [2.0] * 9], 1),
        ([[1e12, 1e12 + 0.1] * 5, [1e12 + 0.2, 1e12 + 0.3] * 5], 1),
        ([[0.0, 1e-150] * 5, [1e150, 0.0] * 5], 1),
        ([[-1e150] * 9, [0.0, 1.0] * 5], 1),
    ],
)
def test_awkward_rewards_give_sound_answers(bandit, outcomes, best):
    arms = arms_of(outcomes)
    assert (bandit.indices(arms) > -np.inf).all()
    assert set(bandit.choose(arms, 3, np.random.default_rng(0))) <= {0, 1}
    assert next(iter(bandit.best_arms(arms)), None) == best


def test_the_units_of_rewards_do_not_matter(bandit):
    rewards = np.random.default_rng(0).normal([[0], [0.2], [0.1]], 1, (3, 12))
    plain, scaled = (
        bandit.choose(arms_of(each), 30, np.random.default_rng(0))
        for each in (rewards, 1e6 * rewards - 3e9)
    )
    assert plain == scaled


def test_a_scale_selects_ucb1():
    index = Ucb(name="ucb", scale=3).indices(arms_of([[1.0] * 9, [0.0] * 90]))[0]
    assert index == pytest.approx(1 + 3 * np.sqrt(2 * np.log(100) / 9))


def checked_space(name="ucb", parameters=THREE, **fields):
    goal = {} if "metrics" in fields else {"direction": "maximize"}
    given = {"parameters": parameters, "strategy": name} | goal | fields
    definition = StudyDefinition.model_validate(given)
    check_study(definition, space := space_of(definition))
    return space


@pytest.mark.parametrize("name", BANDITS)
@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"parameters": {"x": {"type": "float", "low": 0, "high": 1}}}, "'x' takes infinitely"),
        ({"parameters": {"n": {"type": "int", "low": 0, "high": 10_000}}}, "at most 10000 arms"),
        ({"parameters": {"n": {"type": "int", "low": 0, "high": 10**15}}}, "at most 10000 arms"),
        ({"metrics": {"a": {"goal": "minimize"}, "b": {"goal": "minimize"}}}, "one goal"),
        ({"metrics": {"a": {"goal": "minimize"}, "b": {"max": 1}}}, "limit on"),
        ({"early_stopping": "asha"}, "early_stopping"),
        ({"initial_design": {"size": 4}}, "takes no initial_design"),
        ({"parameters": {"n": {"type": "int", "low": 0, "high": 3, "tolerance": 1}}}, "tolerance"),
    ],
)
def test_what_a_bandit_cannot_honour_is_refused_with_the_reason(name, fields, reason):
    with pytest.raises(Invalid, match=reason):
        checked_space(name, **fields)


def test_arms_with_many_parameters_must_be_fewer():
    constants = {f"c{i}": {"type": "int", "low": 1, "high": 1} for i in range(300)}
    with pytest.raises(Invalid, match="arms of 301 parameter"):
        checked_space(parameters=constants | {"n": {"type": "int", "low": 1, "high": 10_000}})


def test_the_arms_are_the_valid_points():
    dose = {"type": "int", "low": 1, "high": 5, "when": {"arm": ["c"]}}
    found = checked_space(parameters=THREE | {"dose": dose}, constraints=["dose <= 2"])
    arms = [tuple(found.decode(point).values()) for point in arm_points(found)]
    assert sorted(arms) == [("a",), ("b",), ("c", 1), ("c", 2)]


def test_constraints_may_cut_a_huge_grid_down_to_few_arms():
    wide = {"type": "int", "low": 0, "high": 200}
    found = checked_space(parameters=dict.fromkeys("abc", wide), constraints=["a + b + c <= 2"])
    assert len(arm_points(found)) == 10
