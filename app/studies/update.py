"""Changing a study's plan. History stays; whatever was derived from the old plan goes."""

from typing import Any, Literal

from app.domain.base import Params
from app.domain.definition import StudyDefinition, StudyNotes
from app.domain.errors import Invalid, StudyBusy, brief, nearest_hint
from app.domain.patching import patched
from app.domain.validation import parse
from app.storage import progress, studies
from app.studies import catalogue, sources
from app.studies.context import StudyContext, StudyRef
from app.studies.definitions import CompiledDefinition, compile_definition
from app.studies.differences import differences
from app.studies.model import hooks
from app.studies.transactions import reading, writing
from app.studies.trials import revision
from app.studies.views import Document, view_for

_LEAVE_THE_SEARCH_ALONE = {
    "max_trials",
    "max_cost",
    "lease_seconds",
    "early_stopping",
    "learn_from",
}


class _RowPatch(StudyNotes):
    state: Literal["active", "paused", "finished"] = "active"


def amend(ref: StudyRef, patch: dict[str, Any], based_on: str | None = None) -> Document:
    """A patch that was built from the definition gives its digest, so as to undo no other."""
    of_row, of_plan = _split(patch)
    while True:
        # Checking and comparing can take a while, so it happens outside the lock.
        with reading(ref) as seen:
            new, old, backfills = seen.compiled, seen.compiled, Params()
        if based_on not in (None, old.digest):
            raise StudyBusy("The study changed meanwhile. Try again.", retry_after=1)
        if of_plan:
            definition, backfills = patched(old.definition, old.document, of_plan)
            new = compile_definition(definition)
        changed = set(differences(old, new))
        if "learn_from" in of_plan:
            with ref.database.snapshot() as connection:
                of_row["sources"] = sources.resolve(connection, new.definition, ref.grant, seen.key)
        with writing(ref, long=True) as study:
            if (study.key, study.compiled.digest) == (seen.key, old.digest):
                if of_row.get("sources", study.row.sources) != study.row.sources:
                    changed.add("sources")
                vars(study.row).update(of_row)
                _adopt(study, new, backfills, changed)
                return view_for(study, ref.grant) | (new.remarks if of_plan else {})


def _split(patch: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The fields of the study's row, checked, and those of its definition."""
    known = [*_RowPatch.model_fields, *StudyDefinition.model_fields]
    for field in patch:
        if field not in known:
            raise Invalid(f"unknown field {brief(field)}. {nearest_hint(field, known)}")
    given = {field: patch[field] for field in _RowPatch.model_fields if field in patch}
    if given.get("tags", []) is None:
        given["tags"] = []
    of_plan = {field: value for field, value in patch.items() if field not in given}
    return parse(_RowPatch, given).model_dump(exclude_unset=True), of_plan


def _adopt(
    study: StudyContext, new: CompiledDefinition, backfills: Params, changed: set[str]
) -> None:
    old, study.compiled, study.row.definition_digest = study.compiled, new, new.digest
    # What a long write can undo comes first.
    if changed - _LEAVE_THE_SEARCH_ALONE:
        revision.revise_trials(study, old.definition, backfills)
        if revision.may_leave_gaps(old.definition, new.definition):
            catalogue.fill_gaps(study, backfills)
        hooks.search_changed(study)
    if "early_stopping" in changed or _yardsticks(old.definition) != _yardsticks(new.definition):
        progress.drop_rungs(study.connection, study.key)
    if new.digest != old.digest:
        studies.add_definition(study.connection, study.key, new.digest, new.text, study.now)


def _yardsticks(definition: StudyDefinition) -> object:
    """All that a trial's losses depend on."""
    targets = {name: goal.target for name, goal in definition.goals.items()}
    return targets, {name: each.formula for name, each in definition.formulas.items()}
