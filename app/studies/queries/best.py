"""The best feasible trial or the Pareto front: by observation, by estimate, or by arm."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from app.domain.access import Grant
from app.domain.base import Params, ParamValue
from app.domain.errors import brief
from app.domain.points import has_fixed, read_fixed
from app.domain.trials import TrialState, point_key
from app.search.analysis import Analysis, Leader
from app.search.analysis.sentences import counted, estimate_text, noise_warning
from app.storage import repeats, samples, studies, trials
from app.studies import definition_history, sources
from app.studies.accounting.derived import fidelity_share
from app.studies.context import StudyContext, StudyRef
from app.studies.definitions import stored_definition
from app.studies.freshness import wait_for_analysis
from app.studies.model.stored import stored_analysis
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.queries.arms import best_arm_estimate
from app.studies.queries.cursors import cursor_at, position_of
from app.studies.queries.front import has_result, observed_best, repeats_disagree
from app.studies.transactions import reading
from app.studies.views import Document, TrialViewer

_NUMBERS_NAMED = 20
_NO_ESTIMATE = "No model gives an estimate, so this goes by single results, which may be lucky"
_NONE_FEASIBLE = (
    "No trial can be the best: each that counts breaks a limit on a metric, as far as is known, "
    "or is censored on its bad side"
)


@dataclass(frozen=True)
class BestQuery:
    """The options of a request for the best trials."""

    fixed: Params = field(default_factory=dict)
    within_plan: bool = False
    limit: int | None = None
    cursor: str | None = None


@dataclass
class Best:
    """The best trials, and what must be said of them. `app.api.schemas.best` has the meanings."""

    trials: dict[int, Document]
    """By number, the fields that each one's view gains."""
    warnings: list[str] = field(default_factory=list)
    fidelity: ParamValue = None
    within_noise: bool = False
    baseline: Document | None = None
    summary: str | None = None

    def views(self, study: StudyContext, grant: Grant, numbers: Sequence[int]) -> list[Document]:
        """Return the views of these of the trials."""
        views = TrialViewer(study, grant).many(study.trials(numbers))
        return [view | self.trials[view["number"]] for view in views]


def best_page(ref: StudyRef, query: BestQuery, wait_budget: WaitBudget) -> Document | Wait:
    """Return a page of the best trials. In a noisy study it waits for a fresh model."""
    if not query.cursor and (wait := wait_for_best(ref, wait_budget)):
        return wait
    with reading(ref, snapshot=True) as study:
        if study.compiled.noisy:
            sources.check_model_access(study, ref.grant)
        fixed = read_fixed(study.definition, query.fixed, definition_history.listed_values(study))
        best = find_best(study, ref.grant, fixed, within_plan=query.within_plan)
        numbers = sorted(best.trials) if query.limit or query.cursor else list(best.trials)
        start = bisect_right(numbers, position_of(query.cursor, "best")[0]) if query.cursor else 0
        end = start + (query.limit or len(numbers))
        return vars(best) | {
            "trials": best.views(study, ref.grant, numbers[start:end]),
            "total": len(numbers),
            "next": cursor_at("best", numbers[end - 1]) if end < len(numbers) else None,
        }


def wait_for_best(ref: StudyRef, wait_budget: WaitBudget) -> Wait | None:
    """Return a `Wait` if the best trial goes by estimates, and the model is stale."""
    return wait_for_analysis(
        ref, wait_budget, lambda study: not study.compiled.bandit and _goes_by_estimate(study)
    )


def find_best(
    study: StudyContext, grant: Grant, fixed: Params | None = None, *, within_plan: bool = False
) -> Best:
    """Find the best trials without waiting: by estimate under noise, if a model may be used."""
    if not study.definition.goals:
        return Best({}, ["No metric has a goal, so no trial is the best"])
    fixed, name = fixed or {}, study.definition.fidelity
    best = _best_with(study, grant, fixed, within_plan)
    level = _highest_low_fidelity(study, name, fixed) if name and not best.trials else None
    if name and level is not None:
        said = f"No trial has the highest {name} yet"
        if _has_target_changed(study, name):
            best = _best_with(study, grant, fixed | {name: level}, within_plan)
            best.fidelity = level if best.trials else None
            best.warnings.append(f"{said}, so this is the best at {level}")
        else:
            best.warnings.append(f"{said}; the highest so far is {level}")
    best.warnings = _unconfirmed_warning(study) + best.warnings
    if not best.trials:
        best.warnings += _incomplete_warning(study)
    if study.row.counters.completed and not (best.trials or best.warnings or fixed or within_plan):
        best.warnings.append(_NONE_FEASIBLE)
    best.summary = _summary(study, best)
    return best


def confounding_warnings(study: StudyContext, analysis: Analysis) -> list[str]:
    """Return a sentence for each parameter whose effect cannot be told from that of blocks."""
    return [
        f"{name} is confounded with the blocks "
        f"{brief([trial.block for trial in study.trials(numbers)], 300)}: it did not vary within "
        "them, so its effect cannot be told from their offsets. Vary it within a block"
        for name, numbers in analysis.confounded.items()
    ]


def _goes_by_estimate(study: StudyContext) -> bool:
    """Whether noise is declared or shown by repeats, or results are averaged over a tolerance."""
    compiled = study.compiled
    if compiled.noisy or compiled.definition.binary_metrics or compiled.space.tolerances:
        return True
    return study.row.counters.declared_noisy > 0 or repeats_disagree(study)


def _best_with(study: StudyContext, grant: Grant, fixed: Params, within_plan: bool) -> Best:
    """Return the best with those values, at the target fidelity unless they name another."""
    by_estimate = _goes_by_estimate(study)
    if by_estimate and sources.may_use_model(study, grant):
        if study.compiled.bandit and (arm := best_arm_estimate(study, fixed)):
            by_arm = Best({arm.number: _goal_fields(study, arm)})
            return _with_gains(study, by_arm, {arm.number: arm})
        if not study.compiled.bandit and (best := _by_model(study, fixed, within_plan)):
            return best
    numbers, warnings = observed_best(study, fixed, within_plan)
    warnings += _suspect_warnings(study, grant, numbers)
    if by_estimate and numbers:
        warnings.append(_NO_ESTIMATE)
    fields = {"estimate": None, "interval": None} if by_estimate else {}
    return _with_gains(study, Best({number: dict(fields) for number in numbers}, warnings), {})


def _by_model(study: StudyContext, fixed: Params, within_plan: bool) -> Best | None:
    """Return None if there are no estimates, or none of a trial that still counts."""
    analysis, goals = stored_analysis(study), study.definition.goals
    if not analysis or not analysis.estimates:
        return None
    if (found := analysis.estimates.leaders(analysis.model, fixed, within_plan)) is None:
        return None
    warnings, leaders = confounding_warnings(study, analysis), {x.number: x for x in found}
    if not leaders and study.row.model.analysis_version >= study.row.model.data_version:
        return Best({}, [_NONE_FEASIBLE, *warnings])
    fields = {
        trial.number: vars(leaders[trial.number]) | _goal_fields(study, leaders[trial.number])
        for trial in study.trials(list(leaders))
        # A trial may have been excluded or corrected since the fit.
        if trial.state == TrialState.COMPLETED and not trial.excluded and not trial.unconfirmed
    }
    unclear = [noise_warning(x, len(goals) == 1) for x in goals if x in analysis.within_noise]
    best = Best(fields, unclear + warnings, within_noise=len(unclear) == len(goals))
    return _with_gains(study, best, leaders, analysis) if fields else None


def _goal_fields(study: StudyContext, leader: Leader) -> Document:
    goal = study.definition.single_goal or ""
    return {"estimate": leader.estimates.get(goal), "interval": leader.intervals.get(goal)}


def _with_gains(
    study: StudyContext, best: Best, leaders: dict[int, Leader], analysis: Analysis | None = None
) -> Best:
    """Add the gains over the baseline. Without `leaders` or an `analysis`, they go by results."""
    definition, point = study.definition, study.compiled.baseline
    if point is None or not (baseline := _mean_results(study, point)):
        return best
    rows = study.trials(list(best.trials))
    given = point.keys() & {*definition.contexts, definition.fidelity}
    if any(trial.params.get(name) != point[name] for name in given for trial in rows):
        return best  # results in another context, or at another fidelity, do not compare
    if analysis and analysis.estimates:
        baseline = analysis.estimates.at(analysis.model, point, baseline)
    for trial in rows:
        own = leaders.get(trial.number) or Leader(trial.number, trial.metrics or {}, {})
        own = baseline if trial.params == point else own
        found = {name: own.gain_over(baseline, name, x) for name, x in definition.goals.items()}
        gain, interval = found.get(definition.single_goal or "", (None, None))
        gains = {"gain": gain, "gain_interval": interval, "gains": {x: found[x][0] for x in found}}
        best.trials[trial.number] |= gains
    best.baseline = {"number": baseline.number, "params": point, "metrics": baseline.estimates}
    return best


def _mean_results(study: StudyContext, point: Params) -> Leader | None:
    """Return the first trial at the point, with the means of all its whole results."""
    metrics = study.definition.outcomes
    found = repeats.results_at(study.connection, study.key, [point_key(point)])
    if not (runs := [run for run in found if metrics.keys() <= run.metrics.keys()]):
        return None
    means = {name: sum(run.metrics[name] / len(runs) for run in runs) for name in metrics}
    return Leader(min(run.number for run in runs), means, {})


def _summary(study: StudyContext, best: Best) -> str | None:
    if not best.trials:
        return None
    if (goal := study.definition.single_goal) is None:
        return f"The Pareto front has {counted(len(best.trials), 'trial')}."
    ((number, fields),) = best.trials.items()
    trial = study.trial(number)
    if fields.get("estimate") is None:
        side = (trial.censored or {}).get(goal)
        result = f"{goal} {f'{side} ' if side else ''}{trial.value or 0:.6g}"
    else:
        what = f"chance of {goal}" if goal in study.definition.binary_metrics else goal
        result = f"an estimated {what} of {estimate_text(fields['estimate'], fields['interval'])}"
    text = f"Trial {number} is the best, with {result}."
    if trial.params == study.compiled.baseline:
        return f"{text} It is the baseline."
    if (gain := fields.get("gain")) is None:
        return text
    return f"{text} Its gain over the baseline is {estimate_text(gain, fields['gain_interval'])}."


def _unconfirmed_warning(study: StudyContext) -> list[str]:
    if not study.row.counters.unconfirmed:
        return []
    trials = samples.unconfirmed(study.connection, study.key, _NUMBERS_NAMED)
    return [
        "Results that seem to mix percentages and fractions are left out. "
        f"Confirm or correct these trials: {', '.join(str(each.number) for each in trials)}"
    ]


def _suspect_warnings(study: StudyContext, grant: Grant, numbers: Sequence[int]) -> list[str]:
    suspects = [each for each in study.row.model.suspects or () if each["number"] in numbers]
    return [
        f"Trial {each['number']} may have a mistyped {each['metric']}: its neighbours suggest "
        f"{each['expected']:.3g}. Check it, or run it again"
        for each in (suspects if suspects and sources.may_use_model(study, grant) else ())
    ]


def _incomplete_warning(study: StudyContext) -> list[str]:
    incomplete = samples.incomplete_numbers(study.connection, study.key)
    if not incomplete:
        return []
    metrics = study.trial(incomplete[0]).metrics or {}
    missing = [name for name in study.definition.outcomes if name not in metrics]
    return [
        f"Trials that lack a metric are left out, such as trial {incomplete[0]}, which lacks "
        f"{brief(missing, 200)}. Add the values, or remove a metric that no trial has"
    ]


def _highest_low_fidelity(study: StudyContext, name: str, fixed: Params) -> ParamValue:
    """Return the highest fidelity with a feasible result, or None if the target one has results."""
    definition, highest, level = study.definition, -1.0, None
    batches = [] if name in fixed else trials.results_since(study.connection, study.key, None)
    for trial in chain.from_iterable(batches):
        if has_result(trial) and has_fixed(definition.parameters, trial.params, fixed):
            if (share := fidelity_share(definition, trial.params)) >= 1:
                return None
            if share > highest and definition.is_feasible(trial.metrics, trial.censored):
                highest, level = share, trial.params[name]
    return level


def _has_target_changed(study: StudyContext, name: str) -> bool:
    """Whether another fidelity was once the target. If not, lower ones never counted as results."""
    target = study.definition.parameters[name].highest
    digests = studies.digests(study.connection, study.key)
    earlier = (stored_definition(study.connection, study.row, x).definition for x in digests)
    return any(x.fidelity != name or x.parameters[name].highest != target for x in earlier)
