"""Writing the JSON export, with one trial, or one point of the catalogue, on each line."""

import io
from collections.abc import Iterable
from typing import Any

from pydantic_core import to_json

from app.domain.access import Grant
from app.exchange.backup.format import FORMAT, FORMAT_VERSION, TRIAL_FIELDS
from app.studies import archive, sources
from app.studies.context import StudyContext
from app.studies.trials import imports


def write_backup(study: StudyContext, grant: Grant) -> bytes:
    output = io.BytesIO()

    def write_list(name: bytes, items: Iterable[object]) -> None:
        output.write(b',"%s":[' % name)
        for index, item in enumerate(items):
            output.write((b",\n" if index else b"\n") + to_json(item))
        output.write(b"\n]")

    output.write(to_json(_head(study, grant)).removesuffix(b"}"))
    write_list(b"trials", map(_trial, archive.whole_trials(study)))
    if study.row.catalogue_size:
        write_list(b"catalogue", archive.listed_points(study))
    output.write(b"}\n")
    return output.getvalue()


def _head(study: StudyContext, grant: Grant) -> dict[str, Any]:
    row, definitions = study.row, archive.definitions(study, grant)
    document, defined_at = next((x, time) for x, time, is_current in definitions if is_current)
    live = sources.live(study.connection, row, grant)
    # Written only where they are used, so that the first release can read what it could hold.
    optional = {
        "description": row.description,
        "tags": row.tags,
        "sources": [{"id": each.id, "name": each.name} for each in live],
        "fractions": row.fractions,
        "earlier_ids": imports.earlier_ids(study),
    }
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "id": row.id,
        "state": row.state,
        "created_at": row.created_at,
        "seed": row.seed,
        "filling_index": row.filling_index,
        "definition": document,
        "defined_at": defined_at,
        "earlier_definitions": [
            {"definition": earlier, "since": time}
            for earlier, time, is_current in definitions
            if not is_current
        ],
        "imports": [each._asdict() for each in imports.earlier(study)],
        **{name: value for name, value in optional.items() if value},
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
