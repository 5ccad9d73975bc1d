"""What every kind of suggester does."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from app.domain.base import Params
from app.domain.trials import Source
from app.storage.candidates import Candidate
from app.studies.model.suggesters.batch import Batch
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.trials.changes import Change
from app.studies.views import Document


class Pick(NamedTuple):
    candidate: Candidate
    source: Source
    lag: int | None


class Suggester(Protocol):
    """Made for one study, as one transaction sees it."""

    needs_worker: bool
    """Whether a worker makes its lists, and the model that names its best."""

    def pick(self, batch: Batch, count: int, wait_budget: WaitBudget) -> list[Pick] | Wait:
        """Points that join the batch. Fewer than `count` only where the space ends."""

    def follow(self, changes: Sequence[Change]) -> None:
        """Trials have been stored."""

    def learn(self) -> None:
        """The study's `data_version` has risen."""

    def reset(self) -> None:
        """Start from today's plan. The study may have had another kind of suggester."""

    def leaders(self, fixed: Params, within_plan: bool) -> dict[int, Document]:
        """In a noisy study, the best trials by number, with their estimates."""

    def recommend(self, fixed: Params, count: int) -> list[Params]:
        """The valid settings that are expected to be best. Raises `ModelNotReady`."""
