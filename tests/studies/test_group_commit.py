from sqlalchemy import event

from app.api.write_queues import Write, commit_together
from app.domain.access import Grant
from app.domain.errors import BudgetExhausted, Forbidden, ResultConflict
from app.domain.trials import Ask, Result
from app.studies import lifecycle
from app.studies.model import lists
from app.studies.model.batch import ListRequest
from app.studies.model.waiting import WaitBudget
from app.studies.transactions import reading
from app.studies.trials import report
from app.studies.trials.ask import suggest
from tests.support.inline import InlineStudy, InlineWorker
from tests.support.meter import Meter


def asking(ref, idempotency_key=None):
    return Write(ref, lambda ref: suggest(ref, Ask(), WaitBudget(0), idempotency_key)[0])


def telling(ref, number, value):
    return Write(ref, lambda ref: report.report(ref, number, Result(value=value)))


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


def test_asks_that_share_a_commit_need_no_statement_for_their_list(database):
    study = InlineStudy(database, strategy="random")
    study.add_history(12)
    InlineWorker(database).work()
    with Meter(database).running() as meter:
        given = commit_together([asking(study.ref)] * 4)
    assert sum("quantiler_candidate_lists" in each for each in meter.statements) == 0
    assert {trial["source"] for trial in given} == {"model"}
    with reading(study.ref) as opened:
        assert lists.list_for(opened, ListRequest({})).next_rank == 4
