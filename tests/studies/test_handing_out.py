"""Whatever a trial's point comes from, it keeps today's definition and the budget."""

from functools import partial

import pytest

from app.domain.errors import BudgetExhausted, SpaceExhausted, TooLarge
from app.domain.trials import Ask, NewTrial, Source, TrialPatch
from app.search import optimizer
from app.search.requests import Suggestion
from app.studies import catalogue, lifecycle, update
from app.studies.accounting import ledger
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.queries import listing
from app.studies.queries.arms import list_arms
from app.studies.transactions import writing
from app.studies.trials import additions, report
from app.studies.trials.ask import suggest
from tests.support.inline import InlineStudy, InlineWorker
from tests.support.study import UNIT

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

COUNT = {"type": "int", "low": 1, "high": 20}
KIND = {"type": "categorical", "choices": ["a", "b"]}


def batch(study, count, **options):
    return suggest(study.ref, Ask(count=count, **options), WaitBudget(0))


def queue(study, *points):
    additions.add_trials(study.ref, [NewTrial(params=point) for point in points], None)


def test_each_trial_names_the_rule_that_picked_it(database):
    study = InlineStudy(database, {"x": UNIT | {"guess": 0.4}}, seed=0)
    start = batch(study, 8)
    assert (start[0]["rule"], start[-1]["rule"]) == ("guess", "initial_design")
    for trial in start:
        study.tell(trial, trial["params"]["x"])
    queue(study, {"x": 0.77})
    assert [trial["rule"] for trial in batch(study, 2)] == [None, "fallback"]
    InlineWorker(database).work()
    first, *_ = study.listed()
    assert study.ask()["rule"] == first.rule
    assert InlineStudy(database, {"kind": KIND}, strategy="ucb").ask()["rule"] == "ucb"


@pytest.mark.parametrize("with_worker", [False, True])
@pytest.mark.parametrize(
    ("patch", "is_allowed"),
    [
        ({"parameters": {"n": {"step": 3}}}, lambda point: point["n"] % 3 == 1),
        ({"parameters": {"n": {"when": {"kind": ["a"]}}}}, lambda point: point["kind"] == "a"),
        ({"parameters": {"n": {"high": 9}}}, lambda point: point["n"] <= 9),
        ({"constraints": ["n > 12"]}, lambda point: point["n"] > 12),
    ],
    ids=["step", "when", "range", "constraint"],
)
def test_listed_and_queued_points_that_are_now_forbidden_are_passed_over(
    database, patch, is_allowed, with_worker
):
    study = InlineStudy(database, {"n": COUNT, "kind": KIND}, catalogue=True, seed=0)
    listed = [{"n": n, "kind": kind} for n in range(1, 21) for kind in "ab"]
    catalogue.add(study.ref, listed)
    tried = [study.tell(trial, trial["params"]["n"])["params"] for trial in batch(study, 9)]
    work = InlineWorker(database).work if with_worker else list
    work()
    queue(study, *[point for point in listed if point not in tried][:20:3])
    update.amend(study.ref, patch)
    work()
    given = [trial["params"] for trial in batch(study, 32)]
    expected = [point for point in listed if is_allowed(point) and point not in tried]
    assert sorted(given, key=listed.index) == expected
    with pytest.raises(SpaceExhausted):
        study.ask()


def test_a_clients_running_trial_is_not_resumed_once_it_is_forbidden(database):
    study = InlineStudy(database, max_trials=1)
    queue(study, {"x": 0.9})
    first = study.ask(client_id="node")
    update.amend(study.ref, {"parameters": {"x": {"high": 0.5}}})
    second = study.ask(client_id="node")
    assert (second["resumed"], second["params"]["x"] <= 0.5) == (False, True)
    assert listing.read_trial(study.ref, first["number"])["state"] == "expired"
    assert study.tell(first, 1.0)["state"] == "completed"


def test_a_trial_whose_context_is_off_its_steps_is_resumed(database):
    study = InlineStudy(database, {"x": UNIT, "humidity": UNIT | {"context": True, "step": 0.1}})
    ask = partial(study.ask, client_id="node", fixed={"humidity": 0.37})
    assert (ask()["number"], ask()["number"]) == (0, 0)


def costed(database, **fields):
    metrics = {"value": {"goal": "minimize"}, "price": {"formula": "n"}}
    return InlineStudy(database, metrics=metrics, cost="price", seed=0, **fields)


@pytest.mark.parametrize("source", ["initial", "fallback", "model", "user", "bandit", "catalogue"])
def test_a_batch_never_passes_a_cost_that_is_known_beforehand(database, source):
    options = {"bandit": {"strategy": "ucb"}, "catalogue": {"catalogue": True}}.get(source, {})
    parameters = {"n": COUNT} if options else {"n": COUNT, "x": UNIT}
    study = costed(database, parameters=parameters, **options)
    if source in ("fallback", "model"):
        for trial in batch(study, 8):
            study.tell(trial, metrics={"value": trial["params"]["x"]})
    if source == "model":
        InlineWorker(database).work()
    if source == "user":
        queue(study, *({"n": n, "x": 0} for n in range(20, 0, -1)))
    if source == "catalogue":
        catalogue.add(study.ref, [{"n": n} for n in range(1, 21)])
    update.amend(study.ref, {"max_cost": lifecycle.read(study.ref)["cost_spent"] + 30})
    trials = batch(study, 96)
    assert options or trials[0]["source"] == source
    with pytest.raises(BudgetExhausted):
        for _ in range(30):
            trials += batch(study, 96)
    assert 25 <= sum(trial["params"]["n"] for trial in trials) <= 30


def test_the_last_of_a_budget_is_not_spent_on_fallback_points(database, monkeypatch):
    def only_expensive_points(*_, **__):
        return (Suggestion({"n": 20, "x": step / 1000}, "improvement") for step in range(1000))

    study = costed(database, parameters={"n": COUNT, "x": UNIT})
    for trial in batch(study, 12):
        study.tell(trial, metrics={"value": -trial["params"]["n"]})
    update.amend(study.ref, {"max_cost": lifecycle.read(study.ref)["cost_spent"] + 10})
    monkeypatch.setattr(optimizer.Optimizer, "suggest", only_expensive_points)
    worker = InlineWorker(database).living()
    with pytest.raises(BudgetExhausted, match="the next would cost 20"):
        while isinstance(suggest(study.ref, Ask(), WaitBudget(60)), Wait):
            worker.work()


def test_the_search_for_an_affordable_point_ends_in_a_huge_space(database):
    huge = {"type": "int", "low": 100, "high": 10**6}
    with pytest.raises(BudgetExhausted, match="the next would cost"):
        costed(database, parameters={"n": huge, "m": huge}, max_cost=20).ask()


def fractions(study, params):
    trials = [NewTrial(params=params(i), value=0.4 + i / 100) for i in range(12)]
    additions.add_trials(study.ref, trials, None)


def test_a_held_result_reaches_no_model_and_no_summary_until_it_is_confirmed(database, monkeypatch):
    summarized = []
    monkeypatch.setattr(optimizer, "summarize", lambda *arguments: summarized.append(arguments))
    study, worker = (
        InlineStudy(database, name="earlier", direction="maximize"),
        InlineWorker(database),
    )
    fractions(study, lambda i: {"x": i / 12})
    held = study.tell(study.ask(), 45.0)
    assert held["unconfirmed"] == ["value"]
    later = InlineStudy(database, direction="maximize", learn_from=["earlier"])

    def summaries():
        later.tell(later.ask(), 0.5)
        worker.work()
        return [len(arguments[-1].points) for arguments in summarized]

    assert summaries() == [12]
    assert (study.model()["results_seen"], study.model()["lag"]) == (12, 0)
    report.edit(study.ref, held["number"], TrialPatch(confirmed=True))
    assert (summaries(), study.model()["results_seen"]) == ([12, 13], 13)


def test_a_held_result_reaches_no_arm_until_it_is_confirmed(database):
    study = InlineStudy(database, {"kind": KIND}, direction="maximize", strategy="ucb")
    fractions(study, lambda i: {"kind": "ab"[i % 2]})
    with writing(study.ref) as opened:
        opened.row.counters.fractions = ["value"]  # as after an import of percentages
    before = list_arms(study.ref)
    held = study.tell(study.ask(), 45.0)
    assert held["unconfirmed"] and list_arms(study.ref) == before
    report.edit(study.ref, held["number"], TrialPatch(confirmed=True))
    assert sum(arm["pulls"] for arm in list_arms(study.ref)["arms"]) == 13


def queue_confirmation(study, point, count):
    with writing(study.ref) as opened:
        new = [ledger.new_trial(opened, point, Source.CONFIRMATION) for _ in range(count)]
        place = {"id": 0, "round": 0, "role": "candidate"}
        runs = [x._replace(confirmation=place | {"pair": i}) for i, x in enumerate(new)]
        return [trial.number for trial in ledger.record(opened, [(None, x) for x in runs])]


@pytest.mark.parametrize("strategy", ["auto", "ucb"])
def test_confirmations_come_first_and_outside_max_trials(database, strategy):
    study = InlineStudy(database, {"kind": KIND}, max_trials=2, strategy=strategy)
    point = study.tell(study.ask(), 1.0)["params"]
    queue(study, point)
    runs = queue_confirmation(study, point, 4)
    assert [trial["number"] for trial in batch(study, 9, max_repeats=9)] == [*runs, 1]
    later = queue_confirmation(study, point, 3)
    assert [trial["number"] for trial in batch(study, 9, max_repeats=1)] == later
    with pytest.raises(BudgetExhausted):
        study.ask()


def test_asking_for_confirmations_alone_starts_nothing_else(database):
    study = InlineStudy(database, {"x": UNIT, "room": UNIT | {"context": True}}, max_trials=1)
    point = study.ask(client_id="node", fixed={"room": 0.5})["params"]
    (run,) = queue_confirmation(study, point, 1)
    for _ in range(2):
        (given,) = batch(study, 5, client_id="node", confirmation=True)
        assert given["number"] == run
    with pytest.raises(SpaceExhausted, match="No run of a confirmation"):
        study.ask(confirmation=True)


def test_confirmations_end_at_the_first_run_that_max_cost_does_not_cover(database):
    study = costed(database, parameters={"n": COUNT}, max_cost=10)
    queue_confirmation(study, {"n": 4}, 3)
    queue_confirmation(study, {"n": 1}, 1)
    assert [trial["number"] for trial in batch(study, 4, confirmation=True)] == [0, 1]
    with pytest.raises(BudgetExhausted, match="max_cost"):
        study.ask(confirmation=True)


def test_a_block_past_the_limit_is_refused_and_a_known_one_is_not(database, monkeypatch):
    monkeypatch.setattr(ledger, "MAX_BLOCKS", 2)
    study = InlineStudy(database)
    first, _ = study.ask(block="a"), study.ask(block="b")
    with pytest.raises(TooLarge, match="'c' is new"):
        study.tell(first, 1.0, block="c")
    assert study.ask(block="b")["number"] == 2
    assert listing.read_trial(study.ref, 0) == first


def test_history_without_costs_does_not_lower_what_a_trial_reserves(database):
    study = InlineStudy(
        database, metrics={"value": {"goal": "minimize"}, "hours": {}}, cost="hours", max_cost=20
    )
    history = [NewTrial(params={"x": i / 99}, value=i, partial=True) for i in range(99)]
    additions.add_trials(study.ref, history, None)
    study.tell(study.ask(), metrics={"value": 1, "hours": 5})
    assert len(batch(study, 96)) == 3
