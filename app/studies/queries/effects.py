"""The table of a study's effects, and what it says in words."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import compress

import numpy as np

from app.domain.base import Params, ParamValue
from app.domain.designs import DesignModel
from app.domain.errors import Invalid, ModelNotReady, brief, nearest_hint
from app.domain.limits import MAX_EFFECT_TRIALS
from app.search.designs.effects import Effect, Effects, is_significant
from app.search.designs.terms import Term, label_of, names_of
from app.storage import trials
from app.storage.columns import AnyRow
from app.studies.context import StudyContext, StudyRef
from app.studies.queries.front import has_result
from app.studies.transactions import reading
from app.studies.views import Document

_NAMED = 6


def read_effects(ref: StudyRef, metric: str | None, model: DesignModel | None) -> Document:
    """Return the effects on a metric, as `effects_of` does."""
    with reading(ref, snapshot=True) as study:
        return effects_of(study, metric, model)


def effects_of(
    study: StudyContext, metric: str | None = None, model: DesignModel | None = None
) -> Document:
    """Return the effects on a metric, by default the first goal's in the design's model.

    Raises `ModelNotReady` with fewer than two results.
    """
    definition, space = study.definition, study.compiled.space
    metric = metric or next(iter(definition.goals or definition.outcomes))
    model = model or (definition.initial_design and definition.initial_design.model) or "linear"
    rows = _results(study, metric)
    values = np.array([row.metrics[metric] for row in rows], dtype=float)
    sems = np.array([(row.sem or {}).get(metric) for row in rows], dtype=float)
    points, blocks = [row.params for row in rows], [row.block for row in rows]
    try:
        found = Effects(space, model, points, values, sems, blocks)
    except Invalid as error:
        raise Invalid(f"model: {error.detail}") from None
    aliases = [[names_of(term) for term in group if term] for group in found.aliases]
    negligible, noise = _values_to_fix(study, found), found.fit.noise
    return {
        "metric": metric,
        "model": model,
        "trials": len(rows),
        "summary": " ".join(_summary(found, metric, len(rows), negligible)),
        "notes": list(_notes(study, found, metric, rows)),
        "terms": [asdict(each) for each in found.terms],
        "aliased": [term for group in aliases for term in group],
        "aliases": [group for group in aliases if len(group) > 1],
        "negligible": negligible,
        "factors": {each.name: each.labels for each in found.polynomial.factors},
        "mixture": [each.name for each in found.polynomial.mixture],
        "intercept": found.intercept,
        "residual_sd": found.residual_sd,
        "residual_df": found.fit.df,
        "r2": found.fit.r2,
        "method": noise and noise.method,
        "curvature": found.curvature and asdict(found.curvature),
        "lack_of_fit": found.lack_of_fit and asdict(found.lack_of_fit),
    }


def _results(study: StudyContext, metric: str) -> list[AnyRow]:
    """Return the latest completed trials that have the metric, at the target fidelity."""
    definition, space = study.definition, study.compiled.space
    rows: deque[AnyRow] = deque(maxlen=MAX_EFFECT_TRIALS)
    for batch in trials.results_since(study.connection, study.key, None):
        found = [each for each in batch if has_result(each) and metric in each.metrics]
        if definition.fidelity:
            is_target = space.is_target_fidelity(space.encode([each.params for each in found]))
            found = list(compress(found, is_target))
        rows += found
    if not rows and metric not in definition.outcomes:
        hint = nearest_hint(metric, definition.outcomes)
        raise Invalid(f"metric: no trial has reported {brief(metric)}. {hint}")
    if len(rows) < 2:
        where = " at the target fidelity" if definition.fidelity else ""
        raise ModelNotReady(f"Effects need at least two results for {brief(metric)}{where}.")
    return list(rows)


def _values_to_fix(study: StudyContext, found: Effects) -> Params:
    """Return a value for each negligible factor that nothing else depends on."""
    definition, space = study.definition, study.compiled.space
    parents = {parent for each in definition.parameters.values() for parent in each.when or ()}
    bound = {*parents, *definition.contexts, *(space.names[i] for i in space.constrained)}
    usual, values = definition.guesses | (study.compiled.baseline or {}), Params()
    for each in (x for x in found.negligible if x.name not in bound):
        own = each.axis.decode(each.middle() if each.can_curve else each.axis.low)
        is_usual = each.name in usual and not each.can_curve
        is_listed = is_usual and not definition.parameters[each.name].violation(usual[each.name])
        values[each.name] = usual[each.name] if is_listed else own
    return values


def _summary(found: Effects, metric: str, count: int, negligible: Params) -> Iterator[str]:
    ranked = sorted((x for x in found.terms if x.significant), key=lambda x: -abs(x.effect))
    ingredients = [[each.name] for each in found.polynomial.mixture]
    blend, others = ([x for x in ranked if (x.term in ingredients) == own] for own in (True, False))
    if blend:
        highest, lowest = (pick(blend, key=lambda x: x.effect).term[0] for pick in (max, min))
        yield f"The blend affects {metric}: {highest} raises it most, and {lowest} least."
    if others:
        verb = "has a clear effect" if len(others) == 1 else "have clear effects"
        yield f"In these {count} trials, {_listed([x.term for x in others])} {verb} on {metric}."
        if mains := [each for each in others if len(each.term) == 1]:
            yield _in_words(found, mains[0], metric)
    if not ranked and found.terms and found.fit.noise:
        yield f"No effect on {metric} can be told from noise in these {count} trials."
    elif not ranked:
        yield f"These {count} trials are too few, or too alike, to judge the effects on {metric}."
    doubtful = [x for x in found.terms if not x.significant and x.term not in ingredients]
    if doubtful := [x for x in doubtful if is_significant(x.p_value)]:
        yield (
            f"There is a hint of an effect of {_listed([x.term for x in doubtful])}, which among "
            f"{len(found.terms)} terms may be chance."
        )
    if negligible:
        yield f"No effect of {_listed([[name] for name in negligible])} shows."
    if found.curvature and found.is_curved:
        side = "above" if found.curvature.effect > 0 else "below"
        yield (
            f"The centre lies {abs(found.curvature.effect):.3g} {side} what the corners predict, "
            "so the response is curved. A quadratic design would show in which factors."
        )
    if aliased := [term for group in found.aliases for term in group if term]:
        yield f"The trials cannot estimate {_terms(aliased)}."


def _in_words(found: Effects, effect: Effect, metric: str) -> str:
    name, size = effect.term[0], f"{abs(effect.effect):.3g}"
    if effect.levels:
        ends = (pick(effect.levels, key=lambda x: x.effect).values[0] for pick in (min, max))
    else:
        ends = (x for each in found.polynomial.factors if each.name == name for x in each.labels)
    low, high = map(_written, ends)
    verb = "raises" if effect.effect > 0 else "lowers"
    return f"Changing {name} from {low} to {high} {verb} {metric} by about {size}."


def _notes(study: StudyContext, found: Effects, metric: str, rows: list[AnyRow]) -> Iterator[str]:
    definition, noise = study.definition, found.fit.noise
    if noise and noise.method == "lenth":
        yield "With no spare runs, Lenth's method estimates the noise from the small effects."
    if found.is_curved:
        yield "Intervals and p-values count the curvature as noise; the summary allows for it."
    elif found.lack_of_fit and is_significant(found.lack_of_fit.p_value):
        yield "The model misses more than repeated points differ, so it lacks some terms."
    if terms := found.confounded_with_blocks:
        yield f"The blocks are confounded with {_terms(terms)}. Vary that within a block."
    if found.polynomial.mixture:
        yield (
            "An ingredient's number is the fitted response of that ingredient alone, so compare "
            "them with one another, and not with 0. They are significant if they differ."
        )
    if found.unvaried and found.terms:
        names = _listed([[each.name] for each in found.unvaried])
        yield f"The trials do not vary {names}, so the other effects may differ at other values."
    if censored := sum(metric in (row.censored or ()) for row in rows):
        yield f"Censored results ({censored}) count at their limits, so effects may be understated."
    if metric in definition.binary_metrics:
        yield "An effect is a change in the probability of true."
    if found.negligible and len(definition.reported) > 1:
        yield f"This is about {metric} alone. Look at the other metrics before you fix a factor."
    if len(rows) == MAX_EFFECT_TRIALS:
        yield f"The fit uses the latest {MAX_EFFECT_TRIALS} results."


def _terms(terms: Sequence[Term]) -> str:
    return _listed([names_of(each) for each in terms])


def _listed(terms: Sequence[list[str]]) -> str:
    labels = [label_of(each) for each in terms[:_NAMED]]
    labels += [f"{len(terms) - _NAMED} more"] * (len(terms) > _NAMED)
    return " and ".join(filter(None, [", ".join(labels[:-1]), labels[-1]]))


def _written(value: ParamValue) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)[:80]
