"""The tables that other tools write: how to know each, and what its columns and states mean.

Patterns match whole headers, in any case. Where one has a group, that is the thing's name.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from app.domain.definition import Direction
from app.domain.trials import TrialState


@dataclass(frozen=True)
class Tool:
    name: str | None = None
    marks: Sequence[str] = ()
    """A table is this tool's if each of these matches one of its headers."""
    own: str | None = None
    """The tool's bookkeeping, which is neither chosen nor a result."""
    parameter: str | None = None
    goal: str | None = None
    """What the tool itself optimized."""
    metric: str | None = None
    state: str | None = None
    """The state's column, where it is not called `state` or `status`."""
    reason: str | None = None
    duration: str = "(?:quantiler_)?duration"
    """How long the trial took."""
    times: Sequence[str] = ()
    """When it started, and when it ended."""
    states: Mapping[str, TrialState] = field(default_factory=dict)
    """Beyond the words that any table may use."""
    direction: Direction | None = None
    blank: Literal["skip", "fail"] = "skip"
    """What a row without a result is."""
    has_results_first: bool = False


OPTUNA = Tool(  # study.trials_dataframe(), and the download of its dashboard
    "Optuna",
    marks=("number", "state", "params?[_ ].+"),
    own="number|datetime_.+|duration|(?:user|system)_attrs_.+|userattribute .+",
    parameter="params?[_ ](.+)",
    goal="values?_(.+)",
    times=("datetime_start", "datetime_complete"),
)
AX = Tool(  # Experiment.to_df() and exp_to_df()
    "Ax",
    marks=("trial_index", "arm_name|trial_status"),
    own="trial_index|arm_name|generation_(?:method|node)|is_feasible|(?:fail_|status_)?reason",
    state="trial_status",
    reason="fail_reason",
    states={
        "candidate": TrialState.QUEUED,
        "staged": TrialState.RUNNING,
        "dispatched": TrialState.RUNNING,
        "stale": TrialState.EXPIRED,
    },
    has_results_first=True,
)
SCIKIT_LEARN = Tool(  # cv_results_, in which scores are higher when better, and NaN if a fit failed
    "scikit-learn",
    marks=("mean_test_.+", "param_.+"),
    own="params|iter|n_resources|(?:split[0-9]+|std|rank)_.+|mean_(?:train_.+|fit_time|score_time)",
    parameter="param_(.+)",
    goal="(mean_test_.+)",
    direction="maximize",
    blank="fail",
)
RAY_TUNE = Tool(  # ResultGrid.get_dataframe()
    "Ray Tune",
    marks=("trial_id|training_iteration", "config[/.].+"),
    own="trial_id|training_iteration|done|date|timestamp|pid|hostname|node_ip|logdir|"
    "time_(?:this_iter|total)_s|.+_since_restore|(?:episodes|timesteps)_total|warmup_time|"
    "checkpoint_dir_name|should_checkpoint|experiment_(?:id|tag)",
    parameter="config[/.](.+)",
    duration="time_total_s",
)
MLFLOW = Tool(  # search_runs(), and the download of its pages, which has no prefixes
    "MLflow",
    marks=("run[_ ]id", "status", "start[_ ]time"),
    own=r"(?:run|experiment)[_ ]id|(?:start|end)[_ ]time|artifact_uri|tags\..+|duration|name|user|"
    "source (?:type|name)",
    parameter=r"params\.(.+)",
    metric=r"metrics\.(.+)",
    times=("start_time", "end_time"),
)
WEIGHTS_AND_BIASES = Tool(  # the export of its table of runs
    "Weights & Biases",
    marks=("name", "state", "runtime|sweep|_wandb"),
    own="name|agent|notes|user|tags|created|updated|runtime|sweep|id|group|job type|hostname|"
    r"description|commit|github|end time|gpu (?:type|count)|_.+|trainer/global_step",
    duration="_?runtime",
)
TOOLS = (AX, SCIKIT_LEARN, RAY_TUNE, MLFLOW, OPTUNA, WEIGHTS_AND_BIASES)
ANY = Tool(parameter="(?:params?[_ .]|config[/.])(.+)", metric="(?:values_|metrics?[_ .])(.+)")
"""What holds in every table, since people cut the tools' tables down, and copy their ways."""


def matched(pattern: str | None, header: str) -> str | None:
    """The name that the pattern finds in the header, or the header if it has no group."""
    found = pattern and re.fullmatch(pattern, header, re.IGNORECASE | re.DOTALL)
    return str(found[found.lastindex or 0]) if found else None


def tool_of(headers: Sequence[str]) -> Tool:
    for tool in TOOLS:
        if all(any(matched(mark, header) for header in headers) for mark in tool.marks):
            return tool
    return ANY
