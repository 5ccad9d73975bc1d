"""What the stored model says: predictions, recommendations, importance, outlook and sources."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from statistics import fmean

from app.domain.base import Params
from app.domain.errors import Invalid, ModelNotReady, SpaceExhausted, TooLarge, brief
from app.domain.limits import MAX_PREDICTED_VALUES
from app.domain.matching import shared_parameters
from app.domain.points import read_point
from app.search.analysis import forecast_gain
from app.search.analysis.recommend import best_settings, has_valid_point, in_production
from app.search.analysis.sentences import counted, noise_warning, outlook_summary
from app.search.models import Model
from app.search.requests import check_request
from app.studies import definition_history, sources
from app.studies.context import StudyContext, StudyRef
from app.studies.definitions import stored_definition
from app.studies.freshness import wait_for_analysis, wait_for_fit, wait_for_leaders
from app.studies.model.stored import (
    encoded_catalogue,
    predictions,
    required_analysis,
    stored_analysis,
)
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.queries.arms import best_arms
from app.studies.queries.best import confounding_warnings
from app.studies.transactions import reading
from app.studies.views import Document

_LIKELY = 0.5


@contextmanager
def reading_model(ref: StudyRef) -> Iterator[StudyContext]:
    """Open a snapshot of the study, for a caller who may use its model. Raises `Forbidden`."""
    with reading(ref, snapshot=True) as study:
        sources.check_model_access(study, ref.grant)
        yield study


def predict(
    ref: StudyRef, points: Sequence[Params], levels: Sequence[float], wait_budget: WaitBudget
) -> Document | Wait:
    """Return the quantiles of each metric at each point."""
    if wait := wait_for_analysis(ref, wait_budget):
        return wait
    with reading_model(ref) as study:
        definition, was_listed = study.definition, definition_history.listed_values(study)
        if len(points) * len(levels) * len(definition.outcomes) > MAX_PREDICTED_VALUES:
            raise TooLarge(
                f"points: times quantiles and metrics, at most {MAX_PREDICTED_VALUES}; send fewer"
            )
        known = [
            read_point(definition, point, f"points.{index}", was_listed=was_listed)[0]
            for index, point in enumerate(points)
        ]
        model = required_analysis(study).model
    return {
        "predictions": predictions(model, study.compiled, known, levels),
        "quantiles": levels,
        "model_lag": _lag(study),
    }


def recommend(ref: StudyRef, fixed: Params, count: int, wait_budget: WaitBudget) -> Document | Wait:
    """Return the valid points that the model expects to be best, tried or not."""
    with reading_model(ref) as study:
        _checked(study, fixed)  # so that a bad request is refused without waiting
    if wait := wait_for_leaders(ref, wait_budget):
        return wait
    with reading_model(ref) as study:
        points = _recommended(study, _checked(study, fixed), count)
        analysis = stored_analysis(study)
    found: list[Document] = [
        {"params": x, "prediction": None, "production": None, "warnings": []} for x in points
    ]
    warnings = []
    if analysis:
        predicted = predictions(analysis.model, study.compiled, points)
        found = [_recommendation(analysis.model, *x) for x in zip(points, predicted, strict=True)]
    if analysis and not study.compiled.bandit:
        goals = study.definition.goals
        warnings = [noise_warning(x, len(goals) == 1) for x in goals if x in analysis.within_noise]
        if lag := _lag(study):
            warnings.append(f"The model has not yet seen the latest {counted(lag, 'change')}")
    return {"recommendations": found, "warnings": warnings, "model_lag": _lag(study)}


def importance(ref: StudyRef, wait_budget: WaitBudget) -> Document | Wait:
    """Return each parameter's share in the model, and the model's accuracy."""
    if wait := wait_for_analysis(ref, wait_budget):
        return wait
    with reading_model(ref) as study:
        analysis, definition = required_analysis(study), study.definition
        confounding = [text + "." for text in confounding_warnings(study, analysis)]
    shares, wanted = analysis.importance, definition.goals or definition.outcomes
    answered = [shares[name] for name in wanted if any(shares.get(name, {}).values())]
    return {
        "importance": {
            name: fmean(each[name] for each in answered) if answered else 0.0
            for name in definition.parameters
        },
        "metrics": shares,
        "caveats": {name: each + confounding for name, each in analysis.caveats.items()},
        "within_noise": analysis.within_noise,
        "accuracy": {name: asdict(each) for name, each in analysis.accuracy.items()},
        "model_lag": _lag(study),
    }


def outlook(
    ref: StudyRef, trials: int, min_gain: float | None, wait_budget: WaitBudget
) -> Document | Wait:
    """Return what so many more trials are expected to add to the best."""
    if wait := wait_for_leaders(ref, wait_budget):
        return wait
    with reading_model(ref) as study:
        if study.compiled.bandit:
            raise Invalid(
                "A bandit study has no outlook. Its arms' intervals show what is uncertain."
            )
        _require_goal(study, "An outlook")
        analysis, catalogue = required_analysis(study), encoded_catalogue(study)
    found = forecast_gain(analysis, trials, min_gain, catalogue)
    summary = outlook_summary(found, trials, study.definition.single_goal)
    return {"trials": trials, **asdict(found), "summary": summary, "model_lag": _lag(study)}


def list_sources(ref: StudyRef, wait_budget: WaitBudget) -> Document | Wait:
    """Return the sources that the caller may read, each with its weight in the model."""
    with reading(ref, snapshot=True) as study:
        readable = sources.live(study.connection, study.row, ref.grant)
        if readable and (wait := wait_for_fit(study, wait_budget)):
            return wait
        weights = study.row.model.source_weights or {}
        return {
            "sources": [
                {
                    "name": source.name,
                    "id": source.id,
                    "trials": source.counters.results,
                    "parameters": shared_parameters(
                        study.definition, stored_definition(study.connection, source).definition
                    ),
                    "weight": weights.get(source.id, 0.0),
                }
                for source in readable
            ]
        }


def _checked(study: StudyContext, given: Params) -> Params:
    """Return the fixed values, or raise if nothing could be recommended under them."""
    _require_goal(study, "A recommendation")
    space, fixed = study.compiled.space, study.compiled.read_fixed(given)
    check_request(study.definition, space, fixed)
    catalogue = encoded_catalogue(study)
    if catalogue is not None and not has_valid_point(space, fixed, catalogue):
        raise SpaceExhausted("The catalogue has no valid point to recommend. Add points to it.")
    return fixed


def _require_goal(study: StudyContext, what: str) -> None:
    if not study.definition.goals:
        raise Invalid(f"{what} needs a goal. Give one to a metric, or use predict.")


def _recommended(study: StudyContext, fixed: Params, count: int) -> list[Params]:
    if study.compiled.bandit:
        if not (best := best_arms(study, fixed, count)):
            raise ModelNotReady("No such arm has a result yet.")
        return [arm.params for arm in best]
    model = required_analysis(study).model
    if waiting := [goal for goal in study.definition.goals if goal not in model.outcomes]:
        raise ModelNotReady(f"A recommendation needs a few more results for {brief(waiting)}.")
    if points := best_settings(model, fixed, count, encoded_catalogue(study)):
        return points
    raise SpaceExhausted("No valid point keeps the limits on the formulas. Loosen them.")


def _recommendation(model: Model, params: Params, prediction: Document) -> Document:
    production = asdict(in_production(model, params)) if model.space.tolerances else None
    chance, warnings = (production or prediction)["p_feasible"], []
    if chance is not None and chance < _LIKELY:
        warnings.append(
            f"It probably breaks a limit: the chance of keeping them all is {chance:.0%}"
        )
    if prediction["p_fail"] > _LIKELY:
        warnings.append(f"It will probably fail: the chance is {prediction['p_fail']:.0%}")
    return {
        "params": params,
        "prediction": prediction,
        "production": production,
        "warnings": warnings,
    }


def _lag(study: StudyContext) -> int:
    return study.row.model.data_version - study.row.model.analysis_version
