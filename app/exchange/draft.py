"""Drafting a study's definition from a table of past trials."""

import re
from collections.abc import Sequence
from typing import Any

from app.domain.access import Grant
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, brief
from app.domain.limits import MAX_CHOICES, MAX_GOALS
from app.domain.trials import PENDING, TrialState
from app.domain.validation import parse
from app.exchange import names
from app.exchange.guesses import Guess, Guesses
from app.exchange.headers import ANY, HeaderMatcher, matched, state_in
from app.exchange.numbers import interpretations, is_infinite
from app.exchange.options import InferOptions
from app.exchange.profiles import FEW, condition, sums
from app.exchange.reports import Draft, Question
from app.exchange.table import Table
from app.studies.definitions import compile_definition

_ODDITIES_SHOWN = 5
_BARE_NAME = re.compile(r"(?!(and|or|not|in|true|false|null|none|abs|min|max)$)[a-z_]\w*", re.I)
_IN_WORDS = {"parameter": "a parameter", "metric": "a result", "metadata": "a note"}


def infer(data: bytes, options: InferOptions, grant: Grant) -> Draft:
    """Draft a definition from a file of past trials. Nothing is stored."""
    if options.name:
        grant.check_study(options.name)
    parameters, metrics = options.parameters or [], options.metrics or {}
    table = Table(data, options, HeaderMatcher(parameters, metrics, list(metrics)))
    table.require_rows()
    if sum(bool(interpretations(x.original)) for x in table.columns) * 2 > len(table.columns):
        raise table.refusal("holds numbers; the file needs a row of names")
    table.require("parameter", parameters)
    table.require("metric", [name for name, each in metrics.items() if not each.formula])
    return _Drafter(table, options).draft()


class _Drafter:
    """Turns the guesses into a definition, and writes the final roles into the table's columns."""

    def __init__(self, table: Table, options: InferOptions) -> None:
        self._table, self._options, self._warn = table, options, table.diagnostics.warn
        self._guesses = Guesses(table, options)

    def draft(self) -> Draft:
        """Return the draft."""
        table, results, factors = self._table, self._declared_results(), self._named_parameters()
        questions = self._questions()
        for column in table.columns:
            if column.role in ("parameter", "metric"):  # `roles` may have given it another
                column.role, column.name = "metadata", column.header
        for name, each in results.items():
            self._settle(each, name)
        matcher = HeaderMatcher((), results, ())
        for column in table.named("metadata").values():
            if (found := matcher.role_of(column.header)).role == "sem":
                column.role, column.name = found.role, found.name
        finished = self._finished_rows(list(results.values()))
        definition: dict[str, Any] = {"name": self._options.name} if self._options.name else {}
        definition["parameters"] = parameters = self._parameters(factors, finished)
        table.warn_of_blocks()
        parse(StudyDefinition, definition | {"direction": "minimize"})
        if constraints := self._constraints(parameters, factors, finished):
            definition["constraints"] = constraints
        definition |= self._goals(results)
        return Draft(
            **table.report(), definition=definition, rows=len(table.rows), questions=questions
        )

    def _warn_of(self, each: Guess, *remarks: str) -> None:
        self._warn(*(f"column {brief(each.header)}: {remark}" for remark in remarks))

    def _declared_results(self) -> dict[str, Guess]:
        """Return the results that the study declares, by name. The others become metadata."""
        results = {self._metric_name(each): each for each in self._guesses.having("metric")}
        given = [name for name, each in results.items() if each.is_given]
        guessed = {name: each for name, each in results.items() if not each.is_given}
        goals = given + ([] if self._options.metrics else self._likely_goals(guessed))
        if not goals:
            raise Invalid("No column looks like a result. Name one in `metrics`.")
        for each in (each for name, each in guessed.items() if name not in goals):
            if each.others:
                each.take_for("metadata", each.cause, "metric", "parameter")
            else:
                each.take_for("metadata", "looks like a result")
        if goals != given and not (self._guesses.has_marked_goals and len(goals) == len(results)):
            self._warn(f"{brief(goals, 300)}: taken for results; if not, use `metrics`")
        return {name: each for name, each in results.items() if name in goals}

    def _likely_goals(self, guessed: dict[str, Guess]) -> list[str]:
        tool, direction = self._table.tool, self._options.direction
        sure = [name for name, each in guessed.items() if not each.others]
        if are_marked := self._guesses.has_marked_goals:
            sure = [name for name in sure if guessed[name].goal_name] or sure
        if (are_marked or tool.has_results_first) and len(sure) <= MAX_GOALS:
            return sure
        goals = names.likely_goals(sure, direction)
        if goals != sure or tool.is_program:
            return goals
        # A doubtful column becomes a goal only if it has a value wherever a sure goal has one.
        rows = range(len(self._table.rows))
        done = [row for row in rows if any(guessed[name].has(row) for name in goals)]
        filled = [name for name, each in guessed.items() if name in goals or each.fills(done)]
        wider = names.likely_goals(filled, None)
        fits = set(goals) <= set(wider) and not (direction and any(map(names.is_outcome, goals)))
        return wider if fits else goals

    def _metric_name(self, each: Guess) -> str:
        if each.column.role == "metric" and each.column.name in (self._options.metrics or ()):
            return str(each.column.name)
        return each.goal_name or matched(ANY.metric, each.header) or _plain_name(each)

    def _named_parameters(self) -> dict[str, Guess]:
        found, tool = self._guesses.having("parameter"), self._table.tool
        if self._options.parameters:
            listed = {str(x.column.name): x for x in found if x.column.role == "parameter"}
            others = (x for x in found if x.is_given and x.column.role != "parameter")
            return listed | {_plain_name(each): each for each in others}
        prefix = None if tool.is_lab_sheet else tool.parameter or ANY.parameter
        return {matched(prefix, each.header) or _plain_name(each): each for each in found}

    def _questions(self) -> list[Question]:
        """Ask about each role in doubt, and warn of the other columns that were left out."""
        questions = []
        listed = {"parameter": self._options.parameters, "metric": self._options.metrics}
        for each in self._guesses.columns:
            role, cause, label = each.role, each.cause, each.column.label
            if role and (others := [other for other in each.others if not listed.get(other)]):
                instead = " or ".join(_IN_WORDS[other] for other in others)
                text = (
                    f"column {brief(label)}: {cause}, so it was taken for {_IN_WORDS[role]}. "
                    f"Is it {instead} instead? If so, use `roles`"
                )
                questions.append(
                    Question(column=label, role=role, roles=[role, *others], text=text)
                )
                self._warn(text)
            elif cause and not (
                self._guesses.has_all_parameters or names.is_bookkeeping(each.header)
            ):
                self._warn_of(each, f"{cause}, so it is no parameter; if it is, use `parameters`")
        return questions

    def _finished_rows(self, results: Sequence[Guess]) -> list[int]:
        """Return the indexes of the rows that must have all their parameters."""
        table, column = self._table, self._table.column_of("state")
        cells = table.cells(column) if column else [None] * len(table.rows)
        with_result = [
            index
            for index, cell in enumerate(cells)
            if state_in(cell, table.tool) in (None, TrialState.COMPLETED, TrialState.QUEUED)
            and any(each.fills([index]) for each in results)
        ]
        return with_result or list(range(len(cells)))

    def _settle(self, each: Guess, name: str) -> None:
        """Give the column its role, and list the cells that an import will ask about."""
        table, shown, is_metric = self._table, 0, each.role == "metric"
        each.column.role, each.column.name = "metric" if is_metric else "parameter", name
        self._warn_of(each, *each.remarks)
        for index, error in sorted((each.unread | ({} if is_metric else each.written)).items()):
            row = table.rows[index]
            cell = row.cells[each.index]
            has_diverged = table.tool.is_program and is_infinite(cell)
            if is_metric and (has_diverged or state_in(cell) in (TrialState.FAILED, *PENDING)):
                continue
            table.diagnostics.unreadable(row, each.column, error)
            if (shown := shown + 1) <= _ODDITIES_SHOWN:
                self._warn_of(each, f"in row {row.number}, {brief(cell)} {error}")

    def _parameters(self, factors: dict[str, Guess], finished: list[int]) -> dict[str, Any]:
        parameters = {}
        parents = {name: each for name, each in factors.items() if each.fills(finished)}
        for name, each in factors.items():
            if not each.distinct or (not each.is_numeric and len(each.distinct) > MAX_CHOICES):
                self._warn_of(each, "is empty or has too many different texts, so it was left out")
                continue
            self._settle(each, name)
            is_full = name in parents
            parameters[name] = (
                each.parameter() if is_full else self._with_gaps(each, parents, finished)
            )
        if not parameters:
            raise Invalid("No column looks like a parameter. Name some in `parameters`.")
        self._warn("Ranges span only the values in the file; widen them to search further")
        return parameters

    def _with_gaps(
        self, each: Guess, parents: dict[str, Guess], finished: list[int]
    ) -> dict[str, Any]:
        """Return the parameter of a column that is empty in some rows."""
        parameter = each.parameter()
        if when := condition(each, parents, finished):
            self._warn_of(each, f"has values only when {brief(when, 200)}; check that")
            return parameter | {"when": when}
        # A program leaves no cell empty by mistake: that is how it writes `max_depth=None`.
        if each.is_numeric and self._table.tool.is_program and len(each.distinct) <= FEW:
            parameter = {"type": "categorical", "choices": sorted(each.distinct, key=float)}
        empty = [self._table.rows[index].number for index in finished if not each.has(index)]
        gaps = f"has no value in {len(empty)} rows, such as row {empty[0]}"
        if "choices" not in parameter:
            self._warn_of(each, f"{gaps}; such rows cannot be imported")
            return parameter
        self._warn_of(each, f"{gaps}; that became the choice null")
        return parameter | {"choices": [*parameter["choices"], None]}

    def _constraints(
        self, parameters: dict[str, Any], factors: dict[str, Guess], finished: list[int]
    ) -> list[str]:
        constraints = []
        for parts, total in sums(factors, finished):
            text = f"{' + '.join(map(_in_a_constraint, parts))} == {total:.12g}"
            trial = {"parameters": parameters, "direction": "minimize", "constraints": [text]}
            try:
                compile_definition(parse(StudyDefinition, trial))
            except Invalid:
                self._warn(f"The rows nearly keep {text}; add that if it is a constraint")
            else:
                self._warn(f"Every row keeps {text}, so that became a constraint")
                constraints.append(text)
        return constraints

    def _goals(self, results: dict[str, Guess]) -> dict[str, Any]:
        direction = self._options.direction or self._table.tool.direction
        given = self._options.metrics or {}
        metrics = {name: each.model_dump(exclude_defaults=True) for name, each in given.items()}
        for name, each in results.items():
            metrics[name] = ({"type": "binary"} if each.is_binary else {}) | metrics.get(name, {})
        if not any("goal" in each for each in metrics.values()):
            for name, metric in metrics.items():
                # To pass is better, unless that is the only result and the caller says otherwise.
                says_pass = name in results and results[name].is_binary
                goal = "maximize" if says_pass and direction and len(metrics) > 1 else direction
                metrics[name] = {"goal": goal} | metric
            if not direction:
                self._warn("No file says which way is better: fill that in")
            elif len(metrics) > 1:
                self._warn("Every result was given a goal; check each")
        is_plain = metrics == {"value": {"goal": direction}}
        return {"direction": direction} if is_plain else {"metrics": metrics}


def _plain_name(each: Guess) -> str:
    return str(each.header or f"column {each.column.letters}")


def _in_a_constraint(name: str) -> str:
    return name if _BARE_NAME.fullmatch(name) else f"`{name.replace('`', '``')}`"
