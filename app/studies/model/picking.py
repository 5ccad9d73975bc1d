"""Where a study's new points come from. Nothing is fitted here."""

from itertools import takewhile

from app.domain.errors import ModelNotReady
from app.domain.trials import Source
from app.search.designs.space_filling import design_count
from app.search.strategies.grid import Grid
from app.storage import jobs
from app.storage.rows import CandidateList
from app.studies.context import StudyContext
from app.studies.model import bandit, lists
from app.studies.model.batch import Batch, Pick
from app.studies.model.design import grid_points_left, untried_points
from app.studies.model.waiting import Wait, WaitBudget


def pick(study: StudyContext, batch: Batch, count: int, budget: WaitBudget) -> list[Pick] | Wait:
    """Return points that have joined the batch; fewer only where the space or the budget ends."""
    if strategy := study.compiled.bandit:
        return bandit.pick(study, strategy, batch, count)
    if isinstance(study.compiled.strategy, Grid):
        return [Pick(each, Source.INITIAL) for each in grid_points_left(study, batch, count)]
    if left := lists.design_runs_left(study):
        return _from_optimal_design(study, batch, count, left, budget)
    return _from_search(study, batch, count, budget)


def _from_optimal_design(
    study: StudyContext, batch: Batch, count: int, left: int, budget: WaitBudget
) -> list[Pick] | Wait:
    """Take the next of the `left` runs that a worker plans, and any further points as usual."""
    runs = min(count, left)
    request = batch.design_request(runs)
    listed = lists.list_for(study, request)
    # Any trial that came or went by another way has changed the number of runs that are left.
    is_empty = listed.is_complete and listed.start_rank == listed.end_rank
    if listed.left != (request.count or left) and not is_empty:
        return _wait_for_design(study, listed, runs, budget)
    planned = lists.left(study, listed)[:runs]
    found = list(takewhile(lambda run: batch.admit_repeat(run.params, run.point_key), planned))
    missing = 0 if batch.over_budget else count - len(found)
    others = _from_search(study, batch, missing, budget) if missing else []
    if isinstance(others, Wait):
        return others
    listed.next_rank += len(found)
    lists.save(study, listed)
    lists.outdate_default(study, deferred=True)
    return [Pick(each, Source.INITIAL) for each in found] + others


def _wait_for_design(
    study: StudyContext, listed: CandidateList, runs: int, budget: WaitBudget
) -> Wait:
    """Ask a worker to plan the runs. Raises `ModelNotReady` once the time is up."""
    if waiting := budget.wait_for_design(study):
        lists.want(study, listed, runs)
        return waiting
    cause = "A worker is still planning it; ask again, or with a longer wait."
    if not jobs.any_worker_alive(study.connection):
        cause = "No worker is running; start one, and ask again."
    elif study.row.model.last_error:
        cause = f"The worker failed: {study.row.model.last_error}"
    raise ModelNotReady(f"The initial design is not ready. {cause}", retry_after=1)


def _from_search(
    study: StudyContext, batch: Batch, count: int, budget: WaitBudget
) -> list[Pick] | Wait:
    """Take points from the space-filling start, then from a worker's list, then the fallback."""
    counters, model = study.row.counters, study.row.model
    initial = design_count(
        study.definition,
        count,
        trials=counters.runs,
        has_results=counters.results > 0,
        has_sources=bool(model.live_sources) and model.source_weights != {},
        shares_values=bool(batch.unsettled),
    )
    listed = lists.take(study, batch, count - initial, budget) if count > initial else []
    if isinstance(listed, Wait):
        return listed
    # The last of a budget is not spent on arbitrary points because the model's cost more.
    designed = untried_points(study, batch, initial if batch.over_budget else count - len(listed))
    if not counters.results:
        initial = len(designed)
    fallback = (each._replace(rule=Source.FALLBACK.value) for each in designed[initial:])
    return [
        *(Pick(each, Source.INITIAL) for each in designed[:initial]),
        *listed,
        *(Pick(each, Source.FALLBACK, lag=counters.results) for each in fallback),
    ]
