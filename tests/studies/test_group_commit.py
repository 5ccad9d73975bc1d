import asyncio

from sqlalchemy import event

from app.api.write_queues import WriteQueues
from app.domain.access import Grant
from app.domain.errors import BudgetExhausted, Forbidden, ResultConflict
from app.domain.trials import Ask, Result
from app.storage.trial_pages import Selection
from app.studies import lifecycle
from app.studies.group_commit import Write, commit_together
from app.studies.model.waiting import WaitBudget
from app.studies.queries import listing
from app.studies.trials import report
from app.studies.trials.ask import suggest
from tests.support.inline import InlineStudy, InlineWorker, on_sqlite
from tests.support.meter import Meter


def asking(ref, idempotency_key=None, **options):
    return Write(ref, lambda ref: suggest(ref, Ask(**options), WaitBudget(0), idempotency_key)[0])


def telling(ref, number, value, **fields):
    result = Result(value=value, **fields)
    return Write(ref, lambda ref: report.report(ref, number, result), trial=number)


def test_writes_share_one_commit_and_see_each_other(database):
    ref, commits = InlineStudy(database).ref, []
    event.listen(database.engine, "commit", commits.append)
    retry = asking(ref, idempotency_key="a")
    outcomes = commit_together([retry, retry, asking(ref), telling(ref, 1, 0.5)])
    assert [trial["number"] for trial in outcomes] == [0, 0, 1, 1]
    assert outcomes[0]["updated_at"] < outcomes[2]["updated_at"] < outcomes[3]["updated_at"]
    assert len(commits) == 1


def test_a_refused_write_costs_the_others_nothing(database):
    ref = InlineStudy(database, max_trials=1).ref
    writes = [asking(ref), telling(ref, 0, 1), telling(ref, 0, 2), asking(ref)]
    asked, told, conflict, exhausted = commit_together(writes)
    assert (asked["number"], told["value"]) == (0, 1)
    assert (type(conflict), type(exhausted)) == (ResultConflict, BudgetExhausted)
    assert sum(lifecycle.read(ref)["counts"].values()) == 1


def test_each_write_keeps_its_own_access(database):
    ref = InlineStudy(database).ref
    allowed, refused = commit_together([asking(ref), asking(ref._replace(grant=Grant(prefix="x")))])
    assert (allowed["number"], type(refused)) == (0, Forbidden)


@on_sqlite
def test_writes_that_get_no_thread_fail_and_later_ones_go_on(database):
    ref, faults = InlineStudy(database).ref, [RuntimeError("can't start new thread")]

    async def run_in_thread(function, writes):
        if faults:
            raise faults.pop()
        return function(writes)

    async def outcomes():
        queues = WriteQueues(run_in_thread)
        both = asyncio.gather(*(queues.run(asking(ref)) for _ in range(2)), return_exceptions=True)
        return await asyncio.wait_for(both, 30)

    failed, served = asyncio.run(outcomes())
    assert (type(failed), served["number"]) == (RuntimeError, 0)


def with_candidates(database, **fields):
    study = InlineStudy(database, strategy="random", seed=0, **fields)
    study.add_history(12)
    InlineWorker(database).work()
    return study


def test_a_group_needs_no_more_statements_for_more_writes(database):
    study, counts = with_candidates(database), []
    for size in (2, 4):
        running = [study.ask()["number"] for _ in range(size)]
        writes = [x for n in running for x in (asking(study.ref), telling(study.ref, n, 0.5))]
        with Meter(database).running() as meter:
            outcomes = commit_together(writes)
        counts.append(len(meter.statements))
        assert [trial["state"] for trial in outcomes] == ["running", "completed"] * size
        assert outcomes == [listing.read_trial(study.ref, each["number"]) for each in outcomes]
    assert counts[0] == counts[1] <= 7


def test_a_group_gives_what_its_writes_would_one_by_one(database):
    """Each write here makes stale what the group has read ahead, or needs what it has not sent."""

    def outcomes(commit):
        study = with_candidates(database)
        ref, first = study.ref, study.ask(client_id="node")["number"]
        third = study.listed()[2].params
        writes = [
            asking(ref),
            asking(ref, client_id="node", block="b"),
            telling(ref, first, 0.5, params=third),
            telling(ref, first, 0.5, params=third),
            asking(ref),
            asking(ref),
            telling(ref, first + 3, 0.25),
        ]
        answers = commit(writes)
        stored = listing.list_trials(ref, Selection(), 99, None)["trials"]
        fields = ("number", "state", "params", "value", "block", "source", "resumed")
        return [[x[name] for name in fields] for x in answers + stored], lifecycle.read(ref)[
            "counts"
        ]

    singly = outcomes(lambda writes: [each.function(each.ref) for each in writes])
    assert outcomes(commit_together) == singly
