"""One study driven through `app.studies` in this process, with the worker's jobs run by hand."""

from datetime import timedelta

import pytest

from app.domain.access import FULL_ACCESS
from app.domain.definition import StudyDefinition
from app.domain.trials import Ask, NewTrial, Result
from app.storage import jobs
from app.storage.database import clock
from app.studies import lifecycle
from app.studies.context import StudyRef
from app.studies.model import lists
from app.studies.model.waiting import WaitBudget
from app.studies.transactions import reading
from app.studies.trials import additions, report
from app.studies.trials.ask import suggest
from tests.support.study import definition_of
from workers import claims
from workers.cache import Cache
from workers.fit_job import run_job

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
"""For a test whose queries other tests run on both databases."""


class InlineStudy:
    def __init__(self, database, parameters=None, **fields):
        definition = StudyDefinition.model_validate(definition_of(parameters, **fields))
        self.ref = StudyRef(database, lifecycle.create(database, definition, FULL_ACCESS)[0]["id"])

    def ask(self, idempotency_key=None, **options):
        return suggest(self.ref, Ask(**options), WaitBudget(0), idempotency_key)[0]

    def tell(self, trial, value=None, **fields):
        return report.report(self.ref, trial["number"], Result(value=value, **fields))

    def add_history(self, count):
        trials = [NewTrial(params={"x": i / count}, value=i / count) for i in range(count)]
        additions.add_trials(self.ref, trials, None)

    def listed(self):
        """The candidates that are left in the default list."""
        with reading(self.ref) as study:
            return lists.left(study, study.row.default_list)

    def model(self):
        return lifecycle.read(self.ref)["model"]


def queue(database):
    with database.read() as connection:
        return jobs.next_up(connection)


class InlineWorker:
    def __init__(self, database, name="inline"):
        self.database, self.name, self.cache = database, name, Cache()

    def living(self):
        """Gives it a heartbeat, so that requests wait for it."""
        with self.database.write() as connection:
            jobs.mark_alive(connection, self.name, clock(connection) + timedelta(hours=1), {})
        return self

    def claim(self):
        due = next((x for x in queue(self.database) if x.due_at <= x.now), None)
        return due and claims.claim(self.database, due, self.name)

    def finish(self, claim):
        return run_job(self.database, claim, self.cache, lambda step: None)

    def work(self):
        """The outcomes of jobs, until nothing is due."""
        return [self.finish(claim) for claim in iter(self.claim, None)]
