"""The best feasible trial or the Pareto front: by observation, by estimate, or by arm."""

from bisect import bisect_right
from dataclasses import dataclass, field

from app.domain.base import Params
from app.domain.points import read_fixed
from app.storage import trials
from app.studies import earlier_plans
from app.studies.context import StudyContext, StudyRef
from app.studies.model.leaders import estimated, wait_for_estimates
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.queries import standings
from app.studies.queries.cursors import cursor_at, position_of
from app.studies.transactions import reading
from app.studies.views import Document, trial_views


@dataclass(frozen=True)
class BestQuery:
    fixed: Params = field(default_factory=dict)
    within_plan: bool = False
    limit: int | None = None
    cursor: str | None = None


def best_page(ref: StudyRef, query: BestQuery, wait_budget: WaitBudget) -> Document | Wait:
    if not query.cursor and (wait := wait_for_estimates(ref, wait_budget)):
        return wait
    with reading(ref, snapshot=True) as study:
        fixed = read_fixed(study.definition, query.fixed, earlier_plans.listed_values(study))
        leaders = _leaders(study, fixed, query.within_plan)
        numbers = sorted(leaders) if query.limit or query.cursor else list(leaders)
        start = bisect_right(numbers, position_of(query.cursor, "best")[0]) if query.cursor else 0
        end = start + (query.limit or len(numbers))
        return {
            "trials": _views(study, leaders, numbers[start:end]),
            "total": len(numbers),
            "next": cursor_at("best", numbers[end - 1]) if end < len(numbers) else None,
        }


def best_now(study: StudyContext, limit: int | None = None) -> list[Document]:
    """Without waiting for a model."""
    leaders = _leaders(study, {}, within_plan=False)
    return _views(study, leaders, list(leaders)[:limit])


def best_numbers(study: StudyContext) -> list[int]:
    return list(_leaders(study, {}, within_plan=False))


def _leaders(study: StudyContext, fixed: Params, within_plan: bool) -> dict[int, Document]:
    """By number, the fields that each one's view gains."""
    if study.row.held_by:
        return {}  # a list of studies does not wait for a long write
    if not study.compiled.noisy:
        return {number: {} for number in standings.leaders(study, fixed, within_plan)}
    found = estimated(study, fixed, within_plan)
    # A trial may have been excluded or corrected since the fit.
    if standing := set(trials.contenders(study.connection, study.key, list(found))):
        return {number: fields for number, fields in found.items() if number in standing}
    unknown = {"estimate": None, "interval": None}
    return dict.fromkeys(standings.leaders(study, fixed, within_plan), unknown)


def _views(study: StudyContext, leaders: dict[int, Document], numbers: list[int]) -> list[Document]:
    rows = trials.get_many(study.connection, study.key, numbers)
    return [view | leaders[view["number"]] for view in trial_views(rows, study.compiled)]
