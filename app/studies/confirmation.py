"""Confirmations: fresh runs of a candidate and the baseline, and the verdict on them.

A run's `confirmation` field holds its pair and its role, and nothing else is stored.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from app.domain.base import Flag, GivenParams, Params, PositiveCount, StrictModel
from app.domain.errors import ComparisonNotFound, Invalid
from app.domain.limits import MAX_CONFIRMATION_PAIRS
from app.domain.trials import INFORMATIVE, PENDING, Source, TrialState
from app.search.analysis.comparison import (
    Estimate,
    MetricComparison,
    Run,
    compare,
    confidence_level,
)
from app.search.analysis.sentences import comparison_summary, counted
from app.search.arrays import generator
from app.storage import repeats, trials
from app.storage.rows import Change, TrialRow
from app.studies.accounting import ledger
from app.studies.context import StudyContext, StudyRef
from app.studies.idempotency import IdempotencyKey
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.queries.best import find_best, wait_for_best
from app.studies.transactions import reading, writing
from app.studies.views import Document, TrialViewer

_SAME_SETTINGS = 0.01
"""A run counts if what was really run lies within this share of each range, as in weighing."""

_Pair = dict[str, TrialRow]
"""Runs by their role."""


class ConfirmRequest(StrictModel):
    """What to confirm, and with how many runs."""

    repeats: Annotated[PositiveCount, Field(le=MAX_CONFIRMATION_PAIRS)] = 10
    """How many runs of the candidate, and as many of the baseline."""
    params: GivenParams | None = None
    """The candidate's settings; by default, the best trial's."""
    extend: Flag = False
    """Add the runs to the latest confirmation, in place of starting a new one."""

    def key(self, given: str | None) -> IdempotencyKey:
        """Return the caller's idempotency key, bound to this request."""
        params = sorted((self.params or {}).items())
        return IdempotencyKey(given, ["confirm", self.repeats, params, self.extend])


def candidate_of(
    ref: StudyRef, asked: ConfirmRequest, key: IdempotencyKey, wait_budget: WaitBudget
) -> Params | Wait:
    """Return the best trial's settings if they are to be confirmed, and else none.

    It takes no lock, as a noisy study's best may have to wait for its model.
    """
    with reading(ref) as study:
        if asked.params is not None or asked.extend or key.earlier_answer(study):
            return {}
    if wait := wait_for_best(ref, wait_budget):
        return wait
    with reading(ref, snapshot=True) as study:
        baseline = study.compiled.baseline or {}
        contexts = {name: baseline[name] for name in study.definition.contexts if name in baseline}
        best = list(find_best(study, ref.grant, contexts, within_plan=True).trials)
        if len(best) == 1:
            return study.trial(best[0]).params
    among = " in the baseline's context" if contexts else ""
    cause = f"{len(best)} trials are on the Pareto front" if best else "no trial is the best yet"
    raise Invalid(f"params: {cause}{among}, so give the settings to confirm")


def confirm(ref: StudyRef, asked: ConfirmRequest, key: IdempotencyKey, best: Params) -> Document:
    """Queue pairs of runs, each in a random order. `best` is what `candidate_of` returned."""
    with writing(ref) as study:
        if not (answer := key.earlier_answer(study)):
            answer = _extend(study, asked) if asked.extend else _start(study, asked, best)
            key.keep(study, answer)
        runs = TrialViewer(study, ref.grant).many(study.trials(range(*answer["range"])))
    return {"trials": runs, "cancelled": answer["cancelled"]}


def read_comparison(ref: StudyRef) -> Document:
    """Return the latest confirmation's comparison, or raise `ComparisonNotFound`."""
    with reading(ref, snapshot=True) as study:
        if found := comparison_of(study):
            return found
    raise ComparisonNotFound("The study has no confirmation yet. Start one with confirm.")


def comparison_of(study: StudyContext) -> Document | None:
    """Return the latest confirmation's comparison, from its runs alone; None if there is none."""
    if not (runs := repeats.latest_confirmation(study.connection, study.key)):
        return None
    metrics, (pairs, points, round_number) = study.definition.outcomes, _layout(runs)
    waiting = [x for x in runs if not x.excluded and (x.state in PENDING or _lacking(study, x))]
    usable = [x for x in pairs if len(x) == len(points) and _is_usable(study, list(x.values()))]
    warnings = _left_out_warning(pairs, usable, waiting) + _censoring_warning(usable)
    if _is_confounded(usable):
        usable = []
        warnings.append(
            "No block holds runs of both the baseline and the candidate, so their difference "
            "cannot be told from that of the blocks. Run each pair within one block"
        )
    sides = {role: [_run(pair[role]) for pair in usable] for role in points}
    found = compare(metrics, sides["candidate"], sides.get("baseline"), round_number)
    level = confidence_level(round_number)
    failures = {role: (sum(x.metrics is None for x in y), len(y)) for role, y in sides.items()}
    is_timed = all((x["candidate"].metadata or {}).get("measure") == "time" for x in usable)
    summary = comparison_summary(metrics, found, level, failures, is_timed)
    overruled: Document = {}
    if waiting:
        summary = f"Pending: {len(waiting)} of {counted(len(runs), 'run')} still to be reported"
        if lacking := {name for run in waiting for name in _lacking(study, run)}:
            summary += f", or lacking {', '.join(sorted(lacking))}"
        overruled["verdict"] = "pending"
    elif points.get("baseline") == points["candidate"]:
        summary = "Unclear: the candidate is the baseline itself, so any difference is noise"
        overruled["verdict"] = "unclear"
    elif "baseline" in points and points["baseline"] != _baseline_for(study, points["candidate"]):
        warnings.append("The study's baseline has changed since. Confirm again to compare with it")
        summary = summary.replace("the baseline", "the earlier baseline")
    more_pairs = found.more_pairs if not overruled and found.more_pairs else math.inf
    return {
        "verdict": found.verdict,
        "summary": summary,
        "pairs": len(usable),
        "pending": len(waiting),
        "more_pairs": more_pairs if len(pairs) + more_pairs <= MAX_CONFIRMATION_PAIRS else None,
        "level": level,
        "warnings": warnings,
        "baseline": None,
        **{role: _side_view(point, pairs, role) for role, point in points.items()},
        "metrics": {
            name: _metric_view(each, "baseline" in points) | overruled
            for name, each in found.metrics.items()
        },
    } | overruled


def _start(study: StudyContext, asked: ConfirmRequest, best: Params) -> Document:
    given = best if asked.params is None else asked.params
    candidate, warnings = study.compiled.read_point(given)
    is_tried = asked.params is None and not study.compiled.violations([candidate])[0]
    if not (is_tried or study.compiled.allows(candidate)):
        raise Invalid(f"{warnings[0]}. The settings to confirm must be valid.")
    points = {"candidate": candidate}
    if (baseline := _baseline_for(study, candidate)) is not None:
        points["baseline"] = baseline
    # The earlier confirmation's runs could no longer count for any verdict.
    queued = trials.queued_confirmations(study.connection, study.key)
    ended = [(x, x._replace(state=TrialState.CANCELLED, finished_at=study.now)) for x in queued]
    ledger.record(study, ended)
    tag = {"id": study.row.counters.next_number, "round": 1}
    span = _queue(study, points, tag, range(asked.repeats))
    return {"range": span, "cancelled": [each.number for each in queued]}


def _baseline_for(study: StudyContext, candidate: Params) -> Params | None:
    """A context is given and not chosen, so the baseline takes the candidate's."""
    if (baseline := study.compiled.baseline) is None:
        return None
    contexts = set(study.definition.contexts) & candidate.keys() & baseline.keys()
    return baseline | {name: candidate[name] for name in contexts}


def _extend(study: StudyContext, asked: ConfirmRequest) -> Document:
    if asked.params is not None:
        raise Invalid("params: extend repeats the latest confirmation's settings; drop one of them")
    if not (runs := repeats.latest_confirmation(study.connection, study.key)):
        raise Invalid("extend: the study has no confirmation yet; drop extend to start one")
    pairs, points, round_number = _layout(runs)
    if len(pairs) + asked.repeats > MAX_CONFIRMATION_PAIRS:
        raise Invalid(
            f"repeats: a confirmation has at most {MAX_CONFIRMATION_PAIRS} pairs, and this one "
            f"has {len(pairs)} already"
        )
    if broken := study.compiled.violations([points["candidate"]])[0]:
        raise Invalid(f"extend: the candidate is no longer valid ({broken[0]})")
    tag = {"id": runs[0].number, "round": round_number + 1}
    span = _queue(study, points, tag, range(len(pairs), len(pairs) + asked.repeats))
    return {"range": span, "cancelled": []}


def _queue(
    study: StudyContext, points: dict[str, Params], tag: Document, pairs: range
) -> list[int]:
    """Queue the pairs' runs, and return the range of their numbers."""
    first = study.row.counters.next_number
    rng, changes = generator(study.row.seed, first), list[Change]()
    for pair in pairs:
        for role in rng.permutation(sorted(points)).tolist():
            trial = ledger.new_trial(study, points[role], Source.CONFIRMATION)
            changes.append((None, trial._replace(confirmation=tag | {"pair": pair, "role": role})))
    ledger.record(study, changes)
    return [first, study.row.counters.next_number]


def _layout(runs: Sequence[TrialRow]) -> tuple[list[_Pair], dict[str, Params], int]:
    """Return a confirmation's pairs, each role's settings, and its latest round."""
    pairs, points, round_number = defaultdict[int, _Pair](dict), {}, 1
    for run in runs:
        assert run.confirmation
        pairs[run.confirmation["pair"]][run.confirmation["role"]] = run
        points[run.confirmation["role"]] = run.suggested_params or run.params
        round_number = run.confirmation["round"]
    # A backup that was edited may lack the candidate's runs.
    points.setdefault("candidate", runs[0].params)
    return list(pairs.values()), dict(sorted(points.items())), round_number


def _is_usable(study: StudyContext, runs: Sequence[TrialRow]) -> bool:
    """Whether all have a whole result that counts, at the settings that were asked for."""
    space = study.compiled.space
    for run in runs:
        if run.state not in INFORMATIVE or run.excluded or run.unconfirmed or _lacking(study, run):
            return False
        if run.suggested_params:
            asked, real = space.to_unit(space.encode([run.suggested_params, run.params]))
            if not np.allclose(asked, real, rtol=0, atol=_SAME_SETTINGS, equal_nan=True):
                return False
    return True


def _lacking(study: StudyContext, run: TrialRow) -> set[str]:
    """Return the metrics that the verdict needs, and that a partial result has still to bring."""
    if not run.lacks_metrics:
        return set()
    judged = (name for name, x in study.definition.outcomes.items() if x.goal or x.is_constrained)
    needed = set[str]().union(*map(study.compiled.formulas.reported_inputs, judged))
    return needed - (run.metrics or {}).keys()


def _run(trial: TrialRow) -> Run:
    """A run that was cut short has no final result, so it counts as failed."""
    if trial.state != TrialState.COMPLETED:
        return Run(None)
    return Run(trial.metrics, trial.sem or {}, trial.censored or {})


def _is_confounded(pairs: Sequence[_Pair]) -> bool:
    """Whether the sides were run in blocks of their own. A block for each run is mere noise."""
    whole = [pair for pair in pairs if len(pair) == 2]
    own, other = ({pair[role].block for pair in whole} for role in ("candidate", "baseline"))
    return own.isdisjoint(other) and min(len(own), len(other)) < len(whole)


def _left_out_warning(
    pairs: Sequence[_Pair], usable: Sequence[_Pair], waiting: Sequence[TrialRow]
) -> list[str]:
    if waiting or len(usable) == len(pairs):
        return []
    return [
        f"{len(pairs) - len(usable)} of {counted(len(pairs), 'pair')} are left out, as a run was "
        "cancelled, expired, excluded or unconfirmed, or was made with other settings"
    ]


def _censoring_warning(pairs: Sequence[_Pair]) -> list[str]:
    count = sum(any(run.censored for run in pair.values()) for pair in pairs)
    said = f"In {counted(count, 'pair')} a result is censored, so it counts only up to its bound"
    return [said] if count else []


def _side_view(params: Params, pairs: Sequence[_Pair], role: str) -> Document:
    runs = [pair[role] for pair in pairs if role in pair]
    ended = [run.state for run in runs if run.state in INFORMATIVE and not run.excluded]
    return {
        "params": params,
        "runs": len(ended),
        "failed": len(ended) - ended.count(TrialState.COMPLETED),
        "trials": [run.number for run in runs],
    }


def _metric_view(found: MetricComparison, has_baseline: bool) -> Document:
    def interval(estimate: Estimate | None) -> tuple[float, float] | None:
        return estimate[1:3] if estimate and math.isfinite(estimate.high) else None

    return {
        "baseline": found.baseline,
        "candidate": found.candidate and found.candidate.mean,
        "difference": found.difference and found.difference.mean,
        "interval": interval(found.difference if has_baseline else found.candidate),
        "relative": found.relative and found.relative.mean,
        "relative_interval": interval(found.relative),
        "feasible": found.feasible,
        "verdict": found.verdict,
    }
