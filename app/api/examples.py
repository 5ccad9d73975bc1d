"""Example bodies for the OpenAPI document."""

from typing import Any

from fastapi.openapi.models import Example

Examples = dict[str, Example]


def _named(**bodies: Any) -> Examples:
    return {
        name: {"summary": name.replace("_", " ").capitalize(), "value": body}
        for name, body in bodies.items()
    }


_POINT = {"lr": 0.001, "layers": 3, "batch": 32, "optimizer": "adam"}

STUDY = _named(
    one_goal={
        "name": "tune-mlp",
        "direction": "minimize",
        "parameters": {
            "lr": {"type": "float", "low": 1e-5, "high": 0.1, "log": True},
            "layers": {"type": "int", "low": 1, "high": 8},
            "batch": {"type": "ordinal", "values": [16, 32, 64]},
            "optimizer": {"type": "categorical", "choices": ["adam", "sgd"]},
        },
    },
    two_goals_and_a_mixture={
        "name": "blend",
        "metrics": {"yield": {"goal": "maximize"}, "cost": {"goal": "minimize", "max": 40}},
        "parameters": {name: {"type": "float", "low": 0, "high": 1} for name in "abc"},
        "constraints": ["a + b + c == 1"],
    },
)
STUDY_PATCH = _named(
    raise_the_budget={"max_trials": 200},
    widen={"parameters": {"layers": {"high": 12}}},
    add_a_parameter={
        "parameters": {"dropout": {"type": "float", "low": 0, "high": 0.5, "backfill": 0.1}}
    },
    pause={"state": "paused"},
    finish={"state": "finished", "description": "Adam at 0.001 won.", "tags": ["mlp"]},
)
BATCH = _named(a_plate={"count": 8})
RESULT = _named(
    a_value={"value": 0.31},
    several_metrics={"metrics": {"yield": 71.5, "cost": 12.0}},
    the_rest_comes_later={"metrics": {"yield": 71.5}, "partial": True},
    with_an_error_bar={"value": 0.31, "sem": 0.02, "block": "day 3"},
    below_the_detection_limit={"value": 0.05, "censored": "below"},
    a_failure={"failed": True, "reason": "out of memory"},
)
RESULTS = _named(a_plate={"results": [{"number": 0, "value": 0.31}, {"number": 1, "failed": True}]})
CANCEL = _named(a_plate={"numbers": [8, 9, 10]})
CATALOGUE = _named(a_point={"points": [_POINT]})
NEW_TRIALS = _named(
    history={"trials": [{"params": _POINT, "value": 0.4}]},
    run_this_first={"trials": [{"params": _POINT}]},
)
TRIAL_PATCH = _named(
    exclude={"excluded": True},
    confirm={"confirmed": True},
    annotate={"metadata": {"note": "old reagent"}},
)
PROGRESS = _named(an_epoch={"step": 3, "value": 0.4})
PREDICT = _named(an_interval={"points": [_POINT], "quantiles": [0.1, 0.5, 0.9]})
