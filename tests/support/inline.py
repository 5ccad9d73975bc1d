"""One study driven through the rules in this process, with the worker's turns taken by hand."""

from app.domain.access import FULL_ACCESS
from app.domain.definition import StudyDefinition
from app.domain.trials import NewTrial, Result
from app.studies import lifecycle
from app.studies.context import StudyRef
from app.studies.model import refits
from app.studies.model.waiting import WaitBudget
from app.studies.trials import additions, report
from app.studies.trials.ask import Ask, suggest
from tests.support.study import definition_of
from workers.histories import Histories
from workers.refit import refit


class InlineStudy:
    def __init__(self, database, parameters=None, **fields):
        definition = StudyDefinition.model_validate(definition_of(parameters, **fields))
        self.ref = StudyRef(database, lifecycle.create(database, definition, FULL_ACCESS)[0]["id"])

    def ask(self, **options):
        return suggest(self.ref, Ask(**options), WaitBudget(0))[0]

    def tell(self, trial, value=None, **fields):
        return report.report(self.ref, trial["number"], Result(value=value, **fields))

    def add_history(self, count):
        trials = [NewTrial(params={"x": i / count}, value=i / count) for i in range(count)]
        additions.add_trials(self.ref, trials, None)

    def model(self):
        return lifecycle.read(self.ref)["model"]


class InlineWorker:
    def __init__(self, database, name="inline", cap_seconds=60):
        self.database, self.name, self.cap_seconds = database, name, cap_seconds
        self.histories = Histories()

    def claim(self):
        claim = refits.claim(self.database, self.name)
        return claim if isinstance(claim, refits.Claim) else None

    def finish(self, claim):
        return refit(claim, self.name, self.histories, self.cap_seconds)

    def work(self):
        """Until nothing is due."""
        while claim := self.claim():
            self.finish(claim)
