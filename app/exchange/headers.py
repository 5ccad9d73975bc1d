"""What a header means to a study, in our own sheets and in the tables of other tools."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple, Self

from app.domain.definition import Direction, StudyDefinition
from app.domain.trials import TrialState
from app.exchange.cells import Cell, Role, is_missing, normalized, text_of


@dataclass(frozen=True)
class Tool:
    """How to know another tool's table, and what its columns and states mean.

    Patterns match whole headers, in any case. Where one has a group, that is the thing's name.
    """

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
    block: str | None = None
    """The column of a design's blocks."""
    reason: str | None = None
    """The column that says why a trial failed."""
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
    is_lab_sheet: bool = False

    @property
    def is_program(self) -> bool:
        """Whether a program wrote every cell, so that none is a typing mistake."""
        return self.name is not None and not self.is_lab_sheet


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
    reason="(?:fail|status)_reason",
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
    marks=("name", "state|created|sweep|_wandb|_step", "runtime|sweep|_wandb|_step|user|tags"),
    own="name|agent|notes|user|tags|created|updated|runtime|sweep|id|group|job type|hostname|"
    r"description|commit|github|end time|gpu (?:type|count)|_.+|(?:.+/)?(?:global_step|epoch)",
    metric="(?!config/)(.+/.+)",
    duration="_?runtime",
)
MINITAB = Tool(
    "Minitab",
    marks=("stdorder", "runorder"),
    own="stdorder|runorder|pttype|centerpt|blocks|wp|(?:fits|resi|sres)[0-9_]*",
    block="blocks",
    is_lab_sheet=True,
)
DESIGN_EXPERT = Tool(
    "Design-Expert",
    marks=("std|run", "[a-z]: ?.+"),
    own="std|run|id|block|group|(?:space|build) type|row status|comments",
    parameter="([a-z]: ?.+)",
    block="block",
    is_lab_sheet=True,
)
TOOLS = (AX, SCIKIT_LEARN, RAY_TUNE, MLFLOW, OPTUNA, WEIGHTS_AND_BIASES, MINITAB, DESIGN_EXPERT)
ANY = Tool(parameter="(?:params?[_ .]|config[/.])(.+)", metric="(?:values_|metrics?[_ .])(.+)")
"""What holds in every table, since people cut the tools' tables down, and copy their ways."""


def matched(pattern: str | None, header: str) -> str | None:
    """Return the name that the pattern finds in the header, or the header if it has no group."""
    found = pattern and re.fullmatch(pattern, header, re.IGNORECASE | re.DOTALL)
    return str(found[found.lastindex or 0]) if found else None


_WORDS = {
    TrialState.COMPLETED: "complete finished done ok success succeeded terminated",
    TrialState.FAILED: "fail failure crashed error errored",
    TrialState.STOPPED: "pruned killed early_stopped",
    TrialState.QUEUED: "waiting planned",
    TrialState.RUNNING: "pending scheduled started",
    TrialState.CANCELLED: "canceled abandoned",
    TrialState.EXPIRED: "preempted",
}
_STATES = {word: state for state, words in _WORDS.items() for word in (state, *words.split())}


def state_in(cell: Cell, tool: Tool = ANY) -> TrialState | None:
    """Return the state that the cell names, in any tool's word for it."""
    if not isinstance(cell, str):
        return None
    if cell in _STATES:
        return _STATES[cell]
    word = normalized(cell).removeprefix("trialstate.").removeprefix("trialstatus.")
    return _STATES.get(word) or tool.states.get(word)


def holds_states(cells: Iterable[Cell]) -> bool:
    """Whether a column holds trials' states, and not `solid` and `liquid`, or `pass` and `fail`."""
    words = {text_of(cell) for cell in cells if not is_missing(cell)}
    return not words or (any(map(state_in, words)) and not holds_pass(words))


def holds_pass(cells: Iterable[Cell]) -> bool:
    """Whether some cell says `pass`, beside which `fail` is a result and not a failed trial."""
    return any(isinstance(cell, str) and cell.strip().lower() == "pass" for cell in cells)


TRIAL, STUDY = "quantiler_trial", "quantiler_study"
SHOWN = ("unconfirmed", "rule", "created_at", "started_at", "finished_at", "duration", "cost")
"""What an export tells of each trial, and an import does not store."""
OWN_COLUMNS: dict[str, Role] = {
    TRIAL: "trial",
    STUDY: "study",
    "quantiler_state": "state",
    "quantiler_block": "block",
    "quantiler_reason": "reason",
    "quantiler_excluded": "excluded",
    "quantiler_more": "ignored",
    **{f"quantiler_{name}": "ignored" for name in SHOWN},
}
STATE_HEADERS = ("state", "status")
_OWN_PREFIXES: dict[Role, str] = {
    "parameter": "params.",
    "metric": "metrics.",
    "metadata": "metadata.",
}
GOAL_BY_PLACE = re.compile(r"(?:values[_ ]|objective[_ ])([0-9])", re.IGNORECASE)
_ATTRIBUTE_PREFIX = re.compile(r"(?:user_attrs_|UserAttribute )(.+)", re.DOTALL)

_SEM = re.compile(r"(.*\S)[ _-][(\[]?sem[)\]]?( ?[(\[][^()]*[)\]])?", re.IGNORECASE | re.DOTALL)


class ColumnRole(NamedTuple):
    """What a header says of its column. The fields are those of `Column`."""

    role: Role
    name: str | None = None
    rank: int = 0


@lru_cache(maxsize=4)  # finding one header's meaning asks for it five times
def header_key(header: str) -> str:
    """Return a key that ignores case, spacing, `_` and `-`."""
    return " ".join(re.split(r"[ _-]+", normalized(header))).strip() or str(header)


def without_sem(header: str) -> str | None:
    """Return the header of the column whose standard errors this one holds, as `Yield sem` does."""
    found = _SEM.fullmatch(header)
    return found and found[1] + (found[2] or "")


class HeaderMatcher:
    """Finds the role of each header in a study, and the header that an export gives each name."""

    def __init__(
        self, parameters: Collection[str], metrics: Collection[str], goals: Sequence[str]
    ) -> None:
        self._goals, self.tool, self._tools_goals = goals, ANY, list[str]()
        self._names: dict[Role, Collection[str]] = {"parameter": parameters, "metric": metrics}
        self._normalized: dict[tuple[Role, str], list[str]] = defaultdict(list)
        for role, names in self._names.items():
            for name in names:
                self._normalized[role, header_key(name)].append(name)

    @classmethod
    def of(cls, definition: StudyDefinition) -> Self:
        """Return the matcher for a study."""
        return cls(definition.parameters, definition.outcomes, list(definition.goals))

    def detect_tool(self, headers: Sequence[str]) -> None:
        """From now on, follow the conventions of the tool that wrote these headers."""

        def is_present(mark: str) -> bool:
            return any(matched(mark, header) for header in headers)

        if "quantiler study" not in map(header_key, headers):
            self.tool = next((tool for tool in TOOLS if all(map(is_present, tool.marks))), ANY)
        self._tools_goals = [header for header in headers if matched(self.tool.goal, header)]

    def role_of(self, header: str) -> ColumnRole:
        """Return what a column with that header holds."""
        if not header or re.fullmatch(r"Unnamed: [0-9]+", header):
            return ColumnRole("ignored")
        if own := self._own(header) or self._declared(header):
            return own
        measured = without_sem(header)
        if measured and (found := self._declared(measured)) and found.role == "metric":
            return found._replace(role="sem")
        if attribute := _ATTRIBUTE_PREFIX.fullmatch(header):
            name = attribute[1]
            return ColumnRole("metric" if name in self._names["metric"] else "metadata", name, 6)
        if matched(self.tool.state, header):
            return ColumnRole("state", header)
        if header_key(header) in STATE_HEADERS:
            return ColumnRole("state", None, 1 + STATE_HEADERS.index(header_key(header)))
        return ColumnRole("metadata", header, 1)

    def header(self, role: Role, name: str) -> str:
        """Return the name, with a prefix unless it would be read back as the same thing."""
        is_clear = self.role_of(name)[:2] == (role, name)
        is_shared = role != "metadata" and all(name in names for names in self._names.values())
        return name if is_clear and not is_shared else _OWN_PREFIXES[role] + name

    def _own(self, header: str) -> ColumnRole | None:
        if role := OWN_COLUMNS.get(header_key(header).replace(" ", "_")):
            return ColumnRole(role)
        for role, prefix in _OWN_PREFIXES.items():
            name = header.removeprefix(prefix)
            if name != header and (role != "parameter" or name in self._names[role]):
                return ColumnRole(role, name) if name or role == "metadata" else None
        return None

    def _declared(self, header: str) -> ColumnRole | None:
        """Return the parameter or metric that the header names, exactly or else normalized."""
        spellings: list[tuple[Role, str, int]] = [("metric", header, 2), ("parameter", header, 2)]
        if bare := matched(ANY.parameter, header):
            spellings.append(("parameter", bare, 1))
        if bare := matched(ANY.metric, header) or matched(self.tool.goal, header):
            spellings.append(("metric", bare, 1))
        for role, name, rank in spellings:
            if name in self._names[role]:
                return ColumnRole(role, name, rank)
        for role, name, rank in spellings:
            if len(alike := self._normalized.get((role, header_key(name)), [])) == 1:
                return ColumnRole(role, alike[0], 1 if rank == 1 else 2)
        position = GOAL_BY_PLACE.fullmatch(header)
        if position and int(position[1]) < len(self._goals):
            return ColumnRole("metric", self._goals[int(position[1])], 5)
        is_the_goal = header_key(header) == "value" or self._tools_goals == [header]
        if is_the_goal and len(self._goals) == 1:
            return ColumnRole("metric", self._goals[0], 5)
        return None
