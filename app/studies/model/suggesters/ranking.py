"""Studies whose points a worker ranks: first the initial design, then the model's lists."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.domain.base import Params
from app.domain.errors import ModelNotReady, SpaceExhausted, brief
from app.domain.trials import Source, TrialState
from app.storage import arms
from app.studies.context import StudyContext
from app.studies.model import lists, schedule
from app.studies.model.encoded_catalogue import encoded_catalogue
from app.studies.model.stored import required_analysis, stored_leaders
from app.studies.model.suggesters import candidate_source
from app.studies.model.suggesters.base import Pick
from app.studies.model.suggesters.batch import Batch
from app.studies.model.suggesters.initial_design import untried_points
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.trials.changes import Change
from app.studies.views import Document


@dataclass
class RankingSuggester:
    study: StudyContext
    needs_worker = True

    def pick(self, batch: Batch, count: int, wait_budget: WaitBudget) -> list[Pick] | Wait:
        row, from_start = self.study.row, self._from_start(batch, count)
        listed = (
            candidate_source.take(self.study, batch, count - from_start, wait_budget)
            if count > from_start
            else []
        )
        if isinstance(listed, Wait):
            return listed
        designed = untried_points(self.study, batch, count - len(listed))
        if not row.results:
            from_start = len(designed)
        return [
            *(Pick(each, Source.INITIAL, lag=None) for each in designed[:from_start]),
            *listed,
            *(Pick(each, Source.FALLBACK, lag=row.results) for each in designed[from_start:]),
        ]

    def _from_start(self, batch: Batch, count: int) -> int:
        row = self.study.row
        has_sources = bool(row.sources) and row.source_weights != {}
        if not row.results and not has_sources:
            return count
        start = self.study.compiled.searcher.start_trials(has_sources)
        left = min(max(start - (row.results + row.running + row.queued), 0), count)
        if batch.unsettled:
            return count if 2 * left > count else 0  # only one of the two can choose what is shared
        return left

    def follow(self, changes: Sequence[Change]) -> None:
        if any(after.state == TrialState.QUEUED for _, after in changes):
            self.study.row.list_is_outdated = True
            schedule.call_for_fit(self.study)

    def learn(self) -> None:
        schedule.call_for_fit(self.study, at_leisure=schedule.is_quick_crowd(self.study.row))

    def reset(self) -> None:
        lists.drop_all(self.study)
        arms.replace(self.study.connection, self.study.key, [])

    def leaders(self, fixed: Params, within_plan: bool) -> dict[int, Document]:
        goal = self.study.definition.single_goal
        return {
            leader.number: {
                "estimate": leader.estimates[goal] if goal else None,
                "interval": leader.intervals[goal] if goal else None,
                "estimates": leader.estimates,
                "intervals": leader.intervals,
            }
            for leader in stored_leaders(self.study, fixed, within_plan)
        }

    def recommend(self, fixed: Params, count: int) -> list[Params]:
        model, catalogue = required_analysis(self.study).model, encoded_catalogue(self.study)
        if waiting := [goal for goal in self.study.definition.goals if goal not in model.outcomes]:
            raise ModelNotReady(f"A recommendation needs a few more results for {brief(waiting)}.")
        if points := self.study.compiled.searcher.recommend(model, fixed, count, catalogue):
            return points
        raise SpaceExhausted("The catalogue has no valid point to recommend. Add points to it.")
