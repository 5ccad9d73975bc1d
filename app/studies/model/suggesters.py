"""What chooses a study's points: candidate lists, a grid or a bandit. Nothing is fitted here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from app.domain.trials import Source, TrialState
from app.search.designs.space_filling import design_count
from app.search.strategies.grid import Grid
from app.storage import arms
from app.storage.rows import Change
from app.studies.context import StudyContext
from app.studies.model import lists, status
from app.studies.model.bandit import BanditSuggester, note_up_to_date
from app.studies.model.batch import Batch, Pick
from app.studies.model.design import design_runs, grid_points_left, untried_points
from app.studies.model.waiting import Wait, WaitBudget


class Suggester(Protocol):
    """Chooses points for one study, as one transaction sees it."""

    def pick(self, batch: Batch, count: int, wait_budget: WaitBudget) -> list[Pick] | Wait:
        """Return points that have joined the batch; fewer only where space or budget ends."""

    def follow(self, changes: Sequence[Change]) -> None:
        """Take note of trials that have been stored."""

    def learn(self) -> None:
        """Bring the model up to a new `data_version`, or have a worker do so."""

    def reset(self) -> None:
        """Start from today's definition. The study may have had another kind of suggester."""


def suggester_of(study: StudyContext) -> Suggester:
    """Return the suggester for the study's strategy."""
    if strategy := study.compiled.bandit:
        return BanditSuggester(study, strategy)
    return (GridSuggester if isinstance(study.compiled.strategy, Grid) else ListSuggester)(study)


@dataclass
class ListSuggester:
    """Takes points from the initial design, then from a worker's lists, then from the fallback."""

    study: StudyContext

    def pick(self, batch: Batch, count: int, wait_budget: WaitBudget) -> list[Pick] | Wait:
        planned = design_runs(self.study, batch, count, wait_budget)
        if isinstance(planned, Wait):
            return planned
        missing = 0 if batch.over_budget else count - len(planned.found)
        others = self._chosen(batch, missing, wait_budget) if missing else []
        if isinstance(others, Wait):
            return others
        planned.take(self.study)
        return [Pick(each, Source.INITIAL, lag=None) for each in planned.found] + others

    def _chosen(self, batch: Batch, count: int, wait_budget: WaitBudget) -> list[Pick] | Wait:
        study, results = self.study, self.study.row.counters.results
        initial = self._design_count(batch, count)
        listed = lists.take(study, batch, count - initial, wait_budget) if count > initial else []
        if isinstance(listed, Wait):
            return listed
        # The last of a budget is not spent on arbitrary points because the model's cost more.
        missing = initial if batch.over_budget else count - len(listed)
        designed = untried_points(study, batch, missing)
        if not results:
            initial = len(designed)
        fallback = (each._replace(rule=Source.FALLBACK.value) for each in designed[initial:])
        return [
            *(Pick(each, Source.INITIAL, lag=None) for each in designed[:initial]),
            *listed,
            *(Pick(each, Source.FALLBACK, lag=results) for each in fallback),
        ]

    def _design_count(self, batch: Batch, count: int) -> int:
        counters, model = self.study.row.counters, self.study.row.model
        return design_count(
            self.study.definition,
            count,
            trials=counters.runs,
            has_results=counters.results > 0,
            has_sources=bool(model.live_sources) and model.source_weights != {},
            shares_values=bool(batch.unsettled),
        )

    def follow(self, changes: Sequence[Change]) -> None:
        if any(after.state == TrialState.QUEUED for _, after in changes):
            lists.outdate_default(self.study)

    def learn(self) -> None:
        status.request_refit(self.study)

    def reset(self) -> None:
        arms.replace(self.study.connection, self.study.key, [])


class GridSuggester(ListSuggester):
    """Walks the grid. A worker only analyses its results."""

    def pick(self, batch: Batch, count: int, wait_budget: WaitBudget) -> list[Pick]:
        found = grid_points_left(self.study, batch, count)
        return [Pick(each, Source.INITIAL, lag=None) for each in found]

    def follow(self, changes: Sequence[Change]) -> None:
        """Trials hold their points, which is all that the grid needs to know."""

    def learn(self) -> None:
        note_up_to_date(self.study)
