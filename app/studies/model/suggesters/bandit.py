"""Bandits choose from their arms' moments at once, with no worker."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.domain.base import Params
from app.domain.errors import ModelNotReady
from app.domain.points import has_values
from app.domain.trials import Source
from app.search.arrays import generator
from app.search.bandits.arms import Arms
from app.search.strategies.bandit import BanditStrategy
from app.storage import arms
from app.storage.arms import ArmRow
from app.storage.candidates import Candidate
from app.studies.context import StudyContext
from app.studies.model import lists
from app.studies.model.suggesters import moments
from app.studies.model.suggesters.base import Pick
from app.studies.model.suggesters.batch import Batch
from app.studies.model.waiting import WaitBudget
from app.studies.trials.changes import Change
from app.studies.views import Document


@dataclass
class BanditSuggester:
    study: StudyContext
    strategy: BanditStrategy
    needs_worker = False

    def pick(self, batch: Batch, count: int, wait_budget: WaitBudget) -> list[Pick]:
        row, evidence = self.study.row, moments.read(self.study)
        rng = generator(row.seed, row.next_number)
        picks: list[Pick] = []
        while len(picks) < count and (among := self._positions(batch.fixed, evidence)):
            size = batch.step(count - len(picks))
            chosen = [among[i] for i in self.strategy.choose(_only(evidence, among), size, rng)]
            evidence.pending[chosen[0]] += 1
            for arm in self._arms(chosen):
                batch.admit(arm.params, arm.point_key)
                candidate = Candidate(arm.params, arm.point_key, arm.prediction)
                picks.append(Pick(candidate, Source.MODEL, lag=0))
        return picks

    def follow(self, changes: Sequence[Change]) -> None:
        moments.follow(self.study, changes)

    def learn(self) -> None:
        row = self.study.row
        row.model_version, row.model_results = row.data_version, row.results
        row.fitted_at = self.study.now

    def reset(self) -> None:
        moments.rebuild(self.study)  # first, for a long write may take turns in it
        lists.drop_all(self.study)

    def leaders(self, fixed: Params, within_plan: bool) -> dict[int, Document]:
        """Every arm lies within the plan."""
        sign = moments.reward_sign(self.study)
        return {
            arm.best_number: {
                "estimate": sign * arm.mean + 0.0,
                "interval": moments.interval(arm, sign),
            }
            for arm in self._best_arms(fixed, 1)
            if arm.best_number is not None
        }

    def recommend(self, fixed: Params, count: int) -> list[Params]:
        """Only arms that have been pulled."""
        if not (best := self._best_arms(fixed, count)):
            raise ModelNotReady("No such arm has a result yet.")
        return [arm.params for arm in best]

    def _best_arms(self, fixed: Params, count: int) -> list[ArmRow]:
        evidence = moments.read(self.study)
        among, best = self._positions(fixed, evidence), list[int]()
        while among and len(best) < count:
            if (index := self.strategy.best_arm(_only(evidence, among))) is None:
                break
            best.append(among.pop(index))
        return self._arms(best)

    def _positions(self, fixed: Params, evidence: Arms) -> list[int]:
        if not fixed:
            return list(range(len(evidence.pulls)))
        every = arms.every(self.study.connection, self.study.key)
        return [arm.position for arm in every if has_values(arm.params, fixed)]

    def _arms(self, positions: Sequence[int]) -> list[ArmRow]:
        found = arms.having(self.study.connection, self.study.key, "position", set(positions))
        by_position = {arm.position: arm for arm in found}
        return [by_position[position] for position in positions]


def _only(evidence: Arms, positions: Sequence[int]) -> Arms:
    index = np.array(positions)
    return Arms(**{name: column[index] for name, column in vars(evidence).items()})
