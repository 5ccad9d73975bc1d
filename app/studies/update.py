"""Patching a study. Its history stays, and whatever was derived from the old definition goes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from app.domain.access import Grant
from app.domain.base import Params
from app.domain.definition import OnChange, StudyDefinition, StudyNotes
from app.domain.errors import Invalid, StudyConflict, brief, nearest_hint
from app.domain.patching import Patch, patched
from app.domain.points import with_backfills
from app.domain.trials import TrialState, point_key
from app.domain.validation import parse
from app.storage import progress, studies, trials
from app.storage.rows import Change, TrialRow
from app.studies import baseline, catalogue, designs, sources
from app.studies.accounting import derived, ledger
from app.studies.accounting.measured import Measured
from app.studies.context import StudyContext, StudyRef
from app.studies.definitions import CompiledDefinition, compile_definition
from app.studies.model import hooks
from app.studies.transactions import writing_prepared
from app.studies.views import Document, notes_of, revision_of, view_for

_KEEP_MODEL = set(StudyDefinition.fields_marked(OnChange.KEEP_MODEL))


class _RowPatch(StudyNotes):
    state: Literal["active", "paused", "finished"] = "active"


@dataclass
class _Update:
    """A checked patch, ready to be written."""

    old: CompiledDefinition
    new: CompiledDefinition
    sources: list[int] | None
    changed: list[str] = field(default_factory=list)
    backfills: Params = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


class _RollBack(Exception):
    """Abandons the transaction of a dry run."""


def amend(
    ref: StudyRef,
    patch: Patch,
    *,
    if_revision: str | None = None,
    dry_run: bool = False,
) -> Document:
    """Apply a merge patch, and return the study with what changed and what was cancelled.

    Raises `StudyConflict` if `if_revision` is stale, unless the patch changes nothing.
    """
    of_row, of_definition = _split(patch)
    prepare = partial(_prepared, patch=of_definition, grant=ref.grant)
    with suppress(_RollBack), writing_prepared(ref, prepare) as (study, update):
        revision = if_revision or revision_of(study.row)
        answer = _applied(study, update, of_row, ref.grant, if_revision)
        if dry_run:
            answer["revision"] = revision
            raise _RollBack
    return answer


def _split(patch: Patch) -> tuple[dict[str, Any], Patch]:
    """Return the new values for the study's row, checked, and the patch of its definition."""
    known = [*_RowPatch.model_fields, *StudyDefinition.model_fields]
    for name in patch:
        if name not in known:
            raise Invalid(f"unknown field {brief(name)}. {nearest_hint(name, known)}")
    names = patch.keys() & _RowPatch.model_fields.keys()
    given = {name: patch[name] for name in names if patch[name] is not None or name == "state"}
    rest = {name: value for name, value in patch.items() if name not in names}
    return parse(_RowPatch, given).model_dump(include=names), rest


def _prepared(study: StudyContext, patch: Patch, grant: Grant) -> _Update:
    old, keys = study.compiled, study.row.sources
    if not patch:
        return _Update(old, old, keys)
    definition, backfills, warnings = patched(old.definition, old.document, patch)
    if "learn_from" in patch:
        learn_from, keys, about_sources = sources.revise(study, definition, grant)
        warnings += about_sources
        if learn_from != definition.learn_from:  # it holds names that the caller was not shown
            patch = patch | {"learn_from": learn_from}
            definition = patched(old.definition, old.document, patch).definition
    new = compile_definition(definition)
    fields, about_design = designs.resized(study, patch, new, backfills)
    if fields:
        patch = patch | {"initial_design": (patch.get("initial_design") or {}) | fields}
        new = compile_definition(patched(old.definition, old.document, patch).definition)
        warnings += about_design
    if "baseline" in patch and new.baseline != old.baseline:
        baseline.check(new)
    changed = old.differences(new) + (["sources"] if keys != study.row.sources else [])
    return _Update(old, new, keys, changed, backfills, new.warnings + warnings)


def _applied(
    study: StudyContext, update: _Update, of_row: Document, grant: Grant, if_revision: str | None
) -> Document:
    row, current = study.row, notes_of(study.row) | {"state": study.row.state}
    edited = {name: value for name, value in of_row.items() if value != current[name]}
    changed = [*update.changed, *edited]
    if changed and if_revision not in (None, revision_of(row)):
        raise StudyConflict(
            "The study was changed after you read it, so nothing was saved. Read it again, and "
            "repeat your change if it still applies.",
            revision=revision_of(row),
        )
    row.revision += bool(changed)
    for name, value in edited.items():
        setattr(row, name, value)
    cancelled, warnings = _adopt(study, update), list(update.warnings)
    if cancelled:
        warnings.append(
            f"The queued trials {brief(cancelled, 200)} are cancelled, as the definition no longer "
            "allows their points"
        )
    if "baseline" in changed:
        cancelled += baseline.queue(study)
    outcome = {"changed": changed, "cancelled": cancelled, "warnings": warnings}
    return view_for(study, grant) | outcome


def _adopt(study: StudyContext, update: _Update) -> list[int]:
    """Make the new definition the study's, and return the numbers of the cancelled trials."""
    old, new = update.old.definition, update.new.definition
    study.compiled, study.row.definition_digest = update.new, update.new.digest
    study.row.sources = update.sources
    if update.new.digest != update.old.digest:
        encoded = update.new.encoded
        studies.add_definition(study.connection, study.key, update.new.digest, encoded, study.now)
    if _rungs_depend_on(old) != _rungs_depend_on(new):
        progress.drop_rungs(study.connection, study.key)
    cancelled: list[int] = []
    if set(update.changed) - _KEEP_MODEL:
        ledger.rewrite(study, _revisions(study, old, update.backfills, cancelled))
        if _may_leave_gaps(old, new):
            catalogue.fill_gaps(study, update.backfills)
        hooks.search_changed(study)
    return cancelled


def _rungs_depend_on(definition: StudyDefinition) -> object:
    targets = {name: goal.target for name, goal in definition.goals.items()}
    formulas = {name: each.formula for name, each in definition.formulas.items()}
    return definition.early_stopping, targets, formulas


def _may_leave_gaps(old: StudyDefinition, new: StudyDefinition) -> bool:
    """Whether a stored point may now lack a value."""
    return bool(set(old.contexts) - set(new.contexts)) or any(
        name not in old.parameters or old.parameters[name].when != parameter.when
        for name, parameter in new.parameters.items()
    )


def _revisions(
    study: StudyContext, old: StudyDefinition, backfills: Params, cancelled: list[int]
) -> Iterator[Change]:
    """Yield the changes that bring the trials into line with the new definition.

    Only the queue is read, unless the change bears on what the other trials hold.
    """
    new = study.definition
    concerns_all = _may_leave_gaps(old, new) or derived.depends_on(old) != derived.depends_on(new)
    state = None if concerns_all else TrialState.QUEUED
    for batch in trials.in_batches(study.connection, study.key, state):
        for trial in batch:
            revised = _with_metrics_of(old, new, _backfilled(new, trial, backfills))
            if trial.state == TrialState.QUEUED and not study.compiled.allows(revised.params):
                cancelled.append(trial.number)
                revised = revised._replace(
                    state=TrialState.CANCELLED,
                    reason="The study's definition no longer allows this point.",
                    finished_at=study.now,
                )
            if (revised := derived.with_derived(study.compiled, revised)) is not trial:
                yield trial, revised


def _backfilled(definition: StudyDefinition, trial: TrialRow, backfills: Params) -> TrialRow:
    whose = f"past trials, such as trial {trial.number}, were run with"
    params = with_backfills(definition, trial.params, backfills, whose)
    if params is not trial.params:
        trial = trial._replace(params=params, point_key=point_key(params))
    if before := trial.suggested_params:
        suggested = with_backfills(definition, before, params | backfills, whose)
        if suggested is not before:
            trial = trial._replace(suggested_params=suggested, suggested_key=point_key(suggested))
    return trial


def _with_metrics_of(old: StudyDefinition, new: StudyDefinition, trial: TrialRow) -> TrialRow:
    """Drop the values of removed formulas. Raises `Invalid` where a reported one would be lost."""
    metrics = trial.metrics or {}
    for name in metrics:
        if name in new.formulas and name not in old.formulas:
            raise Invalid(
                f"metrics.{name}.formula: trial {trial.number} has reported a metric of that name; "
                "choose another"
            )
        if name in old.outcomes and name not in old.formulas and name not in new.outcomes:
            raise Invalid(
                f"metrics.{name}: cannot be removed, as trial {trial.number} has a value for it; "
                "drop its min and max instead"
            )
        is_qualified = name in (trial.sem or ()) or name in (trial.censored or ())
        if name in new.binary_metrics and (metrics[name] not in (0, 1) or is_qualified):
            raise Invalid(
                f"metrics.{name}.type: trial {trial.number} has a result for it that is neither "
                "true nor false; correct that first, or add a metric of another name"
            )
    if removed := metrics.keys() & old.formulas.keys() - new.formulas.keys():
        trial = Measured.of(trial).without(removed).into(trial)
    if old.cost != new.cost and trial.cost is not None:
        # Costs in two units cannot be added, so another measure counts all trials afresh.
        trial = trial._replace(cost=None, cost_estimated=False)
    return trial
