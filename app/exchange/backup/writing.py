"""Writing the JSON export, with one trial on each line."""

import io
from typing import Any

from pydantic_core import to_json

from app.exchange.backup.format import FORMAT, FORMAT_VERSION, SavedTrial
from app.storage.rows import TrialRow
from app.studies import archive
from app.studies.context import StudyContext
from app.studies.trials import imports

TRIAL_FIELDS = [name for name in SavedTrial.model_fields if name in TrialRow._fields]


def write_backup(study: StudyContext) -> bytes:
    output = io.BytesIO()
    output.write(to_json(_head(study)).removesuffix(b"}") + b',"trials":[')
    for index, whole in enumerate(archive.whole_trials(study)):
        output.write((b",\n" if index else b"\n") + to_json(_trial(whole)))
    output.write(b"\n]}\n")
    return output.getvalue()


def _head(study: StudyContext) -> dict[str, Any]:
    row, definitions = study.row, archive.definitions(study)
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "id": row.id,
        "state": row.state,
        "created_at": row.created_at,
        "seed": row.seed,
        "filling_index": row.filling_index,
        "definition": study.compiled.document,
        "defined_at": next(time for _, time, is_current in definitions if is_current),
        "earlier_definitions": [
            {"definition": document, "since": time}
            for document, time, is_current in definitions
            if not is_current
        ],
        "imports": [each._asdict() for each in imports.earlier(study)],
    }


def _trial(whole: archive.WholeTrial) -> dict[str, Any]:
    fields = {name: getattr(whole.trial, name) for name in TRIAL_FIELDS}
    if whole.progress:
        fields["progress"] = [
            {"step": step, "metrics": metrics, "reported_at": time}
            for step, metrics, time in whole.progress
        ]
    if whole.rungs:
        fields["rungs"] = [{"rung": rung, "losses": losses} for rung, losses in whole.rungs]
    return {name: x for name, x in fields.items() if x is not None and x is not False}
