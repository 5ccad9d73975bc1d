"""All that a study holds, taken out and put back. What can be derived is derived again."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from app.domain.errors import StudyConflict, brief
from app.storage import archive, studies, trials
from app.storage.database import Database
from app.storage.rows import TrialRow
from app.storage.signals import Channel
from app.studies import lifecycle
from app.studies.context import StudyContext
from app.studies.definitions import CompiledDefinition, digest_of
from app.studies.model import schedule
from app.studies.trials import imports, ledger
from app.studies.views import Document, study_view


class WholeTrial(NamedTuple):
    trial: TrialRow
    progress: Sequence[tuple[int, dict[str, float], datetime]]
    """Step, metrics and time of each report."""
    rungs: Sequence[tuple[int, list[float]]]
    """Each rung of early stopping that it reached, and its losses there."""


@dataclass(frozen=True)
class WholeStudy:
    compiled: CompiledDefinition
    fields: dict[str, Any]
    """Those of its row that nothing else determines."""
    definitions: Sequence[tuple[Document, datetime]]
    """The current one and every earlier, with the time that each was first used."""
    imported: Sequence[imports.Imported]
    trials: Sequence[WholeTrial]


def trials_in(study: StudyContext, states: Collection[str]) -> Iterator[TrialRow]:
    """By number; with no states, all."""
    only = next(iter(states)) if len(states) == 1 else None
    for batch in trials.in_batches(study.connection, study.key, only):
        yield from (trial for trial in batch if not states or trial.state in states)


def whole_trials(study: StudyContext) -> Iterator[WholeTrial]:
    connection = study.connection
    rungs, reports = defaultdict(list), defaultdict(list)
    for number, rung, losses in archive.every_rung(connection, study.key):
        rungs[number].append((rung, losses))
    for batch in trials.in_batches(connection, study.key):
        found = archive.progress_of(connection, study.key, batch[0].number, batch[-1].number)
        for number, step, metrics, time in found:
            reports[number].append((step, metrics, time))
        for trial in batch:
            yield WholeTrial(trial, reports.pop(trial.number, []), rungs.pop(trial.number, []))


def definitions(study: StudyContext) -> list[tuple[Document, datetime, bool]]:
    """Each definition, when it was first used, and whether it is the current one."""
    return [
        (document, time, digest == study.row.definition_digest)
        for digest, document, time in archive.every_definition(study.connection, study.key)
    ]


def restore(database: Database, whole: WholeStudy) -> Document:
    """The study keeps its id, unless this server has that id already."""
    compiled = whole.compiled
    copy = {name: value for name, value in whole.fields.items() if name != "id"}
    with database.write() as connection:
        study = lifecycle.insert(connection, compiled, **whole.fields) or lifecycle.insert(
            connection, compiled, **copy
        )
        if study is None:
            raise StudyConflict(
                f"A study named {brief(compiled.definition.name)} exists. Delete it, or restore "
                "under another name with ?name=."
            )
        study.compiled = compiled
        _fill(study, whole)
        saved = {name: value for name, value in vars(study.row).items() if name != "key"}
        studies.save(connection, study.key, saved)
    database.signals.send(Channel.WORK)
    return study_view(study.row, compiled)


def _fill(study: StudyContext, whole: WholeStudy) -> None:
    connection, key = study.connection, study.key
    by_digest = {
        digest_of(document): (document, time) for document, time in whole.definitions[::-1]
    }
    archive.replace_definitions(connection, key, [(d, *rest) for d, rest in by_digest.items()])
    imports.remember(study, whole.imported)
    study.row.next_number = len(whole.trials)
    for start in range(0, len(whole.trials), trials.BATCH):
        batch = whole.trials[start : start + trials.BATCH]
        rows = [each.trial._replace(study_key=key) for each in batch]
        ledger.record(study, [(None, trial) for trial in rows])
        archive.backdate(connection, key, [(x.number, min(x.updated_at, study.now)) for x in rows])
        reports = ((each.trial.number, *report) for each in batch for report in each.progress)
        archive.add_progress(connection, key, reports)
        rungs = ((each.trial.number, *rung) for each in batch for rung in each.rungs)
        archive.add_rungs(connection, key, rungs)
    if whole.trials and not whole.compiled.bandit:
        schedule.call_for_fit(study)
