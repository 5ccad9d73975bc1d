"""Drafting a study's definition from a file of past trials."""

import re
from typing import Any

from app.domain import limits
from app.domain.access import Grant
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, brief, nearest_hint
from app.domain.trials import INFORMATIVE, TrialState
from app.domain.validation import parse
from app.exchange.infer.profiles import Profile
from app.exchange.options import InferOptions
from app.exchange.parsing.columns import Columns
from app.exchange.parsing.headers import (
    GOAL_BY_PLACE,
    METRIC_PREFIX,
    PARAMETER_PREFIX,
    Meaning,
    Vocabulary,
    header_key,
)
from app.exchange.parsing.numbers import Notation, readings
from app.exchange.parsing.selection import Renamer, selected
from app.exchange.parsing.states import state_in
from app.exchange.parsing.table import read_table
from app.exchange.reports import Draft

_OUTCOME = re.compile(
    r"\b(value|result|objective|score|loss|error|accuracy|acc|auc|f1|rmse|mse|mae|reward|yield|"
    r"conversion|selectivity|purity|efficiency|latency|throughput|perplexity)\b"
)
_BOOKKEEPING = re.compile(
    r"(.* )?(id|date|timestamp|notes?|comments?|remarks?)|datetime.*|system attrs .*|"
    r"#|no\.?|nr\.?|number|index|entry|run|trial|exp(eriment)?|sample|name|user|operator|"
    r"chemist|tags|created|updated|runtime|sweep|well|plate"
)


def infer(data: bytes, options: InferOptions, grant: Grant) -> Draft:
    if options.name:
        grant.check_study(options.name)
    named = [*(options.parameters or ()), *(options.metrics or ())]
    vocabulary = Vocabulary(
        options.parameters or (), options.metrics or (), [*(options.metrics or ())]
    )
    rename = Renamer(options)

    def recognise(headers: list[str]) -> int:
        roles = [vocabulary.meaning(header).role for header in rename(headers) if header]
        return sum(role in ("parameter", "metric", "trial") for role in roles)

    table = selected(read_table(data, options, recognise), options, vocabulary)
    if not table.rows:
        raise Invalid(f"No rows follow the header in row {table.header_row}.", **table.layout)
    if sum(bool(readings(header)) for header in table.headers) * 2 > len(table.headers):
        raise Invalid(f"row {table.header_row}: holds numbers; the file needs a row of names")
    columns = Columns(table, options, vocabulary)
    found = {each.name for each in columns.meanings}
    for name in named:
        if name not in found:
            hint = nearest_hint(name, filter(None, columns.headers))
            raise Invalid(f"The file has no column {brief(name)}. {hint}", **table.layout)
    cells = (cell for _, row in table.rows for cell in row)
    drafter = _Drafter(columns, Notation(options.decimal, cells, table.sheet.separator), options)
    definition = drafter.definition([row for row, _ in table.rows])
    return Draft(
        **table.layout,
        columns=columns.described(),
        definition=definition,
        rows=len(table.rows),
        warnings=drafter.warnings,
    )


class _Drafter:
    """Writes the roles that it settles on into the columns."""

    def __init__(self, columns: Columns, notation: Notation, options: InferOptions) -> None:
        self._columns, self._notation, self._options = columns, notation, options
        self.warnings: list[str] = []

    def definition(self, row_numbers: list[int]) -> dict[str, Any]:
        columns, options = self._columns, self._options
        profiles = {
            index: Profile(row_numbers, columns.cells(index), self._notation, options.percent)
            for index, meaning in enumerate(columns.meanings)
            if meaning.role in ("parameter", "metric", "metadata")
        }
        metrics = self._metrics(profiles)
        for name, index in metrics.items():
            columns.meanings[index] = Meaning("metric", name)
            self._warn_of(index, profiles[index].oddities)
        others = {i: each for i, each in profiles.items() if i not in metrics.values()}
        parameters = self._parameters(
            others, self._finished([profiles[i] for i in metrics.values()])
        )
        draft: dict[str, Any] = {"name": options.name} if options.name else {}
        draft["parameters"] = parameters
        parse(StudyDefinition, draft | {"direction": "minimize"})
        return draft | self._goals(list(metrics))

    def _metrics(self, profiles: dict[int, Profile]) -> dict[str, int]:
        columns = self._columns
        if self._options.metrics:
            return {name: columns.named("metric")[name] for name in self._options.metrics}
        headers = {
            i: columns.headers[i] for i in profiles if columns.meanings[i].role != "parameter"
        }
        marked = {
            _metric_name(header): index
            for index, header in headers.items()
            if header_key(header) == "value"
            or GOAL_BY_PLACE.fullmatch(header)
            or header.startswith("values_")
        }
        if marked:
            return marked
        numeric = {
            index: header
            for index, header in headers.items()
            if (profiles[index].is_numeric or profiles[index].is_empty)
            and not PARAMETER_PREFIX.fullmatch(header)
            and not _BOOKKEEPING.fullmatch(header_key(header))
            and self._is_before_state(index)
        }
        if not numeric:
            raise Invalid("No column looks like a result. Name one in metrics.")
        likely = [i for i, header in numeric.items() if _OUTCOME.search(header_key(header))]
        chosen = {_metric_name(numeric[index]): index for index in likely or list(numeric)[-1:]}
        self.warnings.append(f"{brief(list(chosen), 300)}: taken for results; if not, give metrics")
        return chosen

    def _is_before_state(self, index: int) -> bool:
        """Our exports have their metadata after the state."""
        state = self._columns.place("state")
        return self._columns.place("study") is None or state is None or index < state

    def _finished(self, metrics: list[Profile]) -> list[int]:
        """The places of the rows that must have all their parameters."""
        count, place = len(metrics[0].values), self._columns.place("state")
        states = (
            [None] * count if place is None else list(map(state_in, self._columns.cells(place)))
        )
        doubtful = INFORMATIVE - {TrialState.COMPLETED} | {TrialState.RUNNING}
        with_result = [
            index
            for index in range(count)
            if states[index] not in doubtful and any(each.has(index) for each in metrics)
        ]
        return with_result or list(range(count))

    def _parameters(self, profiles: dict[int, Profile], finished: list[int]) -> dict[str, Any]:
        columns = self._columns
        chosen = columns.named("parameter") or self._likely_parameters(profiles)
        parents = {name: profiles[i] for name, i in chosen.items() if profiles[i].fills(finished)}
        parameters: dict[str, Any] = {}
        for name, index in chosen.items():
            profile = profiles[index]
            when = None if name in parents else profile.condition(parents, finished)
            if profile.is_empty or profile.distinct_texts > limits.MAX_CHOICES:
                self._warn_of(
                    index, ["is empty or has too many different texts, so it was left out"]
                )
                continue
            parameters[name] = profile.parameter() | ({"when": when} if when else {})
            self._warn_of(index, profile.oddities + profile.remarks)
            if when:
                self._warn_of(index, [f"has values only when {brief(when, 200)}; check that"])
            elif name not in parents:
                if "choices" in parameters[name]:
                    parameters[name]["choices"].append(None)
                self._warn_of(index, [profile.gaps(finished)])
            columns.meanings[index] = Meaning("parameter", name)
        if not parameters:
            raise Invalid("No column looks like a parameter. Name some in parameters.")
        self.warnings.append(
            "Ranges span only the values in the file; widen them to search further"
        )
        return parameters

    def _likely_parameters(self, profiles: dict[int, Profile]) -> dict[str, int]:
        headers = {index: self._columns.headers[index] for index in profiles}
        prefixed = {i: PARAMETER_PREFIX.fullmatch(header) for i, header in headers.items()}
        marked = {match[1]: index for index, match in prefixed.items() if match}
        if self._columns.place("study") is not None:
            own = (i for i in headers if self._is_before_state(i))
            return {headers[index].removeprefix("params."): index for index in own}
        if marked:
            return marked
        likely = {}
        for index, header in headers.items():
            is_bookkeeping = not header or _BOOKKEEPING.fullmatch(header_key(header))
            if is_bookkeeping or len(header) > limits.MAX_NAME_LENGTH:
                continue
            if cause := profiles[index].why_no_parameter():
                self._warn_of(index, [f"{cause}, so it is left as metadata"])
            else:
                likely[str(header)] = index
        return likely

    def _goals(self, names: list[str]) -> dict[str, Any]:
        options = self._options
        if options.metrics:
            given = {name: x.model_dump(exclude_none=True) for name, x in options.metrics.items()}
            has_goal = any("goal" in each for each in given.values())
            metrics = {
                name: x if has_goal else {"goal": options.direction} | x
                for name, x in given.items()
            }
        else:
            metrics = {name: {"goal": options.direction} for name in names}
        if not any(each.get("goal") for each in metrics.values()):
            self.warnings.append("No file says which way is better: fill in minimize or maximize")
        elif options.direction and len(names) > 1:
            self.warnings.append(f"Every result was given the goal {options.direction}; check each")
        is_plain = metrics == {"value": {"goal": options.direction}}
        return {"direction": options.direction} if is_plain else {"metrics": metrics}

    def _warn_of(self, index: int, remarks: list[str]) -> None:
        self.warnings += [f"column {brief(self._columns.headers[index])}: {x}" for x in remarks]


def _metric_name(header: str) -> str:
    if header_key(header) == "value":
        return "value"
    prefixed = METRIC_PREFIX.fullmatch(header)
    return str(prefixed[1] if prefixed and not GOAL_BY_PLACE.fullmatch(header) else header)
