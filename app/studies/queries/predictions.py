"""What the stored model says: predictions, recommendations, importance and the outlook."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean

from app.domain.base import Params
from app.domain.errors import Invalid, TooLarge
from app.domain.limits import MAX_PREDICTED_VALUES
from app.domain.points import read_point
from app.search.analysis.outlook import outlook as look_ahead
from app.studies import earlier_plans
from app.studies.context import StudyContext, StudyRef
from app.studies.model.encoded_catalogue import encoded_catalogue
from app.studies.model.freshness import wait_for_analysis, wait_for_leaders
from app.studies.model.stored import predictions, required_analysis, stored_analysis
from app.studies.model.suggesters import suggester_of
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.transactions import reading
from app.studies.views import Document


def predict(
    ref: StudyRef, points: Sequence[Params], levels: Sequence[float], wait_budget: WaitBudget
) -> Document | Wait:
    if wait := wait_for_analysis(ref, wait_budget):
        return wait
    with reading(ref, snapshot=True) as study:
        definition, was_listed = study.definition, earlier_plans.listed_values(study)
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
    with reading(ref) as study:
        _checked(study, fixed)  # a mistake is not worth a wait
    if wait := wait_for_leaders(ref, wait_budget):
        return wait
    with reading(ref, snapshot=True) as study:
        points = suggester_of(study).recommend(_checked(study, fixed), count)
        analysis = stored_analysis(study)
    bands = (
        predictions(analysis.model, study.compiled, points) if analysis else [None] * len(points)
    )
    return {
        "recommendations": [
            {"params": point, "prediction": band} for point, band in zip(points, bands, strict=True)
        ],
        "model_lag": _lag(study),
    }


def importance(ref: StudyRef, wait_budget: WaitBudget) -> Document | Wait:
    if wait := wait_for_analysis(ref, wait_budget):
        return wait
    with reading(ref, snapshot=True) as study:
        analysis, definition = required_analysis(study), study.definition
    shares = analysis.importance
    answered = [shares[goal] for goal in definition.goals if any(shares.get(goal, {}).values())]
    overall = {
        name: fmean(each[name] for each in answered) if answered else 0.0
        for name in definition.parameters
    }
    return {
        "importance": overall,
        "metrics": shares,
        "caveats": analysis.caveats,
        "model_lag": _lag(study),
    }


def outlook(
    ref: StudyRef, trials: int, min_gain: float | None, wait_budget: WaitBudget
) -> Document | Wait:
    if wait := wait_for_leaders(ref, wait_budget):
        return wait
    with reading(ref, snapshot=True) as study:
        if study.compiled.bandit:
            raise Invalid(
                "A bandit study has no outlook. Its arms' intervals show what is in doubt."
            )
        analysis, catalogue = required_analysis(study), encoded_catalogue(study)
    found = look_ahead(study.compiled.searcher, analysis, trials, min_gain, catalogue)
    return {"trials": trials, **asdict(found), "model_lag": _lag(study)}


def _checked(study: StudyContext, given: Params) -> Params:
    fixed = study.compiled.read_fixed(given)
    study.compiled.searcher.check_request(fixed)
    return fixed


def _lag(study: StudyContext) -> int:
    return study.row.data_version - study.row.described_version
