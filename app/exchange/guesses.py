"""Which columns of a table are results, which are parameters, and which are neither.

The caller's options come first, then the conventions of the tool that wrote the table, then each
column's name, contents and position.
"""

import re
from collections import Counter
from collections.abc import Sequence

from app.domain.errors import brief
from app.domain.limits import MAX_NAME_LENGTH
from app.exchange import names
from app.exchange.cells import Column
from app.exchange.headers import (
    ANY,
    GOAL_BY_PLACE,
    SCIKIT_LEARN,
    header_key,
    holds_pass,
    matched,
    without_sem,
)
from app.exchange.numbers import NumberFormat
from app.exchange.options import DraftRole, InferOptions
from app.exchange.profiles import Profile, condition, sums
from app.exchange.table import Table

_LEADERS_TRIED = 20
_ROWS_COMPARED = 2_000
_ENOUGH_ROWS = 6
"""With fewer, the number of different values tells nothing."""
_FACTOR, _RESPONSE = re.compile(r"(Factor|Component) [0-9]+"), re.compile(r"Response [0-9]+")


class Guess(Profile):
    """A column's contents, and its likely role."""

    def __init__(
        self, table: Table, column: Column, number_format: NumberFormat, given: DraftRole | None
    ) -> None:
        header, cells, tool = column.header, table.cells(column), table.tool
        is_prefixed = bool(matched(ANY.parameter, header))
        is_named = not is_prefixed and (names.is_outcome(header) or names.is_cost(header))
        super().__init__(
            number_format,
            header,
            cells,
            is_result=given == "metric" if given else is_named or holds_pass(cells),
            is_logged_setting=is_prefixed and tool.is_program,
            tells_int_from_float=tool is SCIKIT_LEARN,
        )
        self.column, self.header, self.index = column, header, column.index
        self.goal_name = matched(tool.goal or "values_(.+)", header)
        """The name of the goal, if the header marks the column as one."""
        if header_key(header) == "value" or GOAL_BY_PLACE.fullmatch(header):
            self.goal_name = "value" if header_key(header) == "value" else header
        self.is_given = given is not None
        self.take_for(given)

    def take_for(self, role: DraftRole | None, cause: str = "", *others: DraftRole) -> None:
        """Set the role; why, if the caller should be told; and other roles to ask about."""
        self.role, self.cause, self.others = role, cause, others


class Guesses:
    """Guesses a role for each column that the tool or our own export does not settle."""

    def __init__(self, table: Table, options: InferOptions) -> None:
        self._table, self._tool = table, table.tool
        self._is_export = table.column_of("study") is not None
        keys = {header_key(column.header): column for column in table.columns if column.header}
        measured = {x: header_key(without_sem(x.header) or "") for x in table.columns}
        self._errors = {column: keys[key] for column, key in measured.items() if key in keys}
        """The columns of standard errors, each with that of its results."""
        given, number_format = _given_roles(table, options), table.number_format(table.columns)
        self.columns = [
            Guess(table, column, number_format, given.get(column))
            for column in table.columns
            if column in given or self._is_open(column)
        ]
        self._guess_by_convention()
        marked = {each.role for each in self.columns if not each.is_given}
        self.has_marked_goals = "metric" in marked
        self.has_all_parameters = "parameter" in marked or bool(options.parameters)
        # Our own export has only parameters and results before the state.
        for each in () if self._is_export else self.having(None):
            self._guess_metadata(each)
        self._guess_results()
        self._guess_parameters()

    def having(self, *roles: DraftRole | None) -> list[Guess]:
        """Return the columns with one of these roles, in order. None is for the undecided."""
        return [each for each in self.columns if each.role in roles]

    def _is_open(self, column: Column) -> bool:
        """Whether the column's role is to be guessed. Our exports have metadata after the state."""
        state = self._is_export and self._table.column_of("state")
        follows_state = state and column.index > state.index
        if follows_state or column in self._errors or matched(self._tool.own, column.header):
            return False
        return column.role in ("metric", "metadata")

    def _guess_by_convention(self) -> None:
        """Go by the prefixes and labels with which tools mark their columns."""
        above, prefix = dict(enumerate(self._table.above)), self._tool.parameter or ANY.parameter
        for each in self.having(None):
            if each.goal_name or _RESPONSE.fullmatch(above.get(each.index, "")):
                each.take_for("metric")
            elif matched(prefix, each.header) or _FACTOR.fullmatch(above.get(each.index, "")):
                each.take_for("parameter")

    def _guess_metadata(self, each: Guess) -> None:
        header = each.header
        is_result = names.is_outcome(header) or matched(self._tool.metric, header)
        if len(header) > MAX_NAME_LENGTH or names.is_bookkeeping(header):
            # In German and French a grade is a `Note`, and a `Name` may be that of a solvent.
            if "name" in names.words_of(header) and each.has_levels:
                each.take_for("metadata", "is named like an id", "parameter")
            elif not (header_key(header) == "note" and each.is_numeric):
                each.take_for("metadata", "is named like an id")
        elif each.has_dates:
            each.take_for("metadata", "holds dates or times of day")
        elif names.is_statistic(header) and self._repeats_a_header(header):
            each.take_for("metadata", "seems to be computed from a result")
        elif is_result or self._is_written_as_a_result(each):
            return
        elif names.is_grouping(header) and not each.has_powers_of_two:
            each.take_for("metadata", "seems to be a record of how the runs went", "parameter")
            if each.is_constant or len(each.distinct) == len(each.values):
                each.others = ()
        elif self._tool.is_program or names.is_setting(header) or names.has_unit(header):
            return
        elif each.counts_rows(is_first=each is self.columns[0]):
            each.take_for("metadata", "seems to number the runs", "parameter")
        elif each.has_serial_dates:
            each.take_for("metadata", "seems to hold dates as numbers", "parameter")

    def _repeats_a_header(self, header: str) -> bool:
        """Whether it holds another header: `yield_std` beside `yield`, but not `init_std`."""
        own = set(names.words_of(header))
        others = (set(names.words_of(other)) for other in self._table.headers[:200])
        return any(other and other < own for other in others)

    def _is_written_as_a_result(self, each: Guess) -> bool:
        """Whether it has standard errors, or says pass or fail, or most cells are bounds."""
        has_many = len(each.written) * 2 > len(each.values)
        return each.is_binary or has_many or each.column in self._errors.values()

    def _guess_results(self) -> None:
        numeric = [each for each in self.having(None) if each.is_numeric or not each.distinct]
        patterns = self._tool.metric, ANY.metric
        marked = [each for each in numeric if any(matched(x, each.header) for x in patterns)]
        outcomes = names.outcomes_among(self._table.headers)
        may_be_named = marked if marked and self.has_all_parameters else numeric
        for each in numeric:
            is_named = each.header in outcomes and each in may_be_named and not _is_bits(each)
            if is_named or self._is_written_as_a_result(each):
                each.take_for("metric")
        costs = [each for each in numeric if not each.role and names.is_cost(each.header)]
        rest = [each for each in marked or numeric if not each.role and each not in costs] or costs
        if rest and not self.having("metric"):
            rest[0 if self._tool.has_results_first else -1].take_for("metric")
        for each in self.having(None):
            if each in costs:
                cause = "is named like a cost or a time taken"
                each.take_for("metric", cause, "metadata", "parameter")
            elif each in marked:
                each.take_for("metadata", "was logged by the run")
        if results := self.having("metric"):
            first = next((each for each in results if not each.others), results[0])
            self._guess_unnamed_results([each for each in numeric if not each.role], first)

    def _guess_unnamed_results(self, numeric: list[Guess], first: Guess) -> None:
        """Find more results among the numeric columns, by their place beside the first one."""
        if self._tool.has_results_first:
            is_inside = bool(numeric) and first.index < numeric[-1].index
            for each in numeric:
                if (is_inside and each.index < first.index) or _has_same_gaps(each, first):
                    each.take_for("metric")
        elif self._is_export:  # it has its parameters first
            for each in numeric:
                if each.index > first.index:
                    each.take_for("metric")
        elif not (self.has_all_parameters and self._tool.is_program):
            self._guess_measurements(numeric, first)

    def _guess_measurements(self, numeric: list[Guess], first: Guess) -> None:
        """Results follow the settings, and in a designed experiment only they seldom repeat."""
        inputs = [each for each in self.having(None, "parameter") if each.index < first.index]
        factors = [each for each in inputs if each.has_levels or not each.is_numeric]
        is_design = len(factors) >= max(2, len(inputs) / 2) and len(first.values) >= _ENOUGH_ROWS
        # After factors that are all texts, the numbers before a named result are likelier settings.
        is_open_ended = any(x.is_numeric for x in factors) or not names.is_outcome(first.header)
        mixtures = sums({each: each for each in numeric}, range(len(first.values)))
        shares = {each for parts, total in mixtures if total in (1, 100) for each in parts}
        for each in numeric:
            is_measured, is_setting = is_design and each.is_scattered, names.is_setting(each.header)
            if each in shares or each.is_constant or (is_setting and not is_measured):
                continue
            if inputs and each.index > first.index:
                cause, is_result = "follows a result", self._tool.is_program or not each.has_levels
            elif len(inputs) > 1 and _has_same_gaps(each, first):
                cause, is_result = "is empty wherever a result is", True
            elif is_measured:
                cause = "seldom repeats a value, unlike the factors"
                is_result = each.index > factors[-1].index and is_open_ended and not is_setting
            else:
                continue
            if is_result:
                each.take_for("metric", cause, "parameter", "metadata")
            else:
                each.take_for("parameter", cause, "metric", "metadata")

    def _guess_parameters(self) -> None:
        if self.has_all_parameters:
            for each in self.having(None, "parameter"):
                if not each.role or each.cause:
                    each.take_for("metadata")
            return
        for each in self.having(None):
            each.take_for("parameter")
            if not self._is_export:
                self._check_parameter(each)
        if not self._is_export:
            _drop_followers([each for each in self.having("parameter") if not each.is_given])
        doubted = [each for each in self.having("metadata") if "parameter" in each.others]
        if doubted and not self.having("parameter"):
            doubted[-1].take_for("parameter", doubted[-1].cause, "metadata")

    def _check_parameter(self, each: Guess) -> None:
        """Take back the role of parameter, or doubt it, where the contents speak against it."""
        header, results = each.header, self.having("metric")
        # A screen of many compounds has each in one row, with its name beside its SMILES.
        beside = self._table.headers[max(each.index - 1, 0) : each.index + 2]
        is_named = names.is_setting(header) or any(map(names.identifies_a_compound, beside))
        is_last = bool(results) and self.columns[0].index < results[0].index < each.index
        if each.unread and not each.distinct:
            each.take_for("metadata", "has no cell that reads as a number")
        elif each.is_constant:
            each.take_for("metadata", "never varies")
        elif names.is_outcome(header) and not each.is_numeric:
            each.take_for("metadata", "is named like a result, and holds text", "parameter")
        elif each.is_numeric or is_named or self._is_conditional(each):
            return
        elif each.has_prose:
            each.take_for("metadata", "seems to hold remarks", "parameter")
        elif each.has_labels:
            each.take_for("metadata", "has another text in every row", "parameter")
        elif None in each.values and (is_last or not each.has_levels):
            each.take_for("metadata", "has text in only some rows", "parameter")
        elif None in each.values:
            each.take_for("parameter", "has text in only some rows", "metadata")
        elif is_last and self.having("parameter")[0].index < results[0].index:
            each.take_for("metadata", "holds text, and follows the results", "parameter")

    def _is_conditional(self, text: Guess) -> bool:
        """Whether the column's gaps follow from the values of one that may be a parameter."""
        parents = {x: x for x in self.having(None, "parameter") if x is not text and x.has_levels}
        has_gaps = None in text.values and not text.has_prose
        return has_gaps and bool(condition(text, parents, range(len(text.values))))


def _given_roles(table: Table, options: InferOptions) -> dict[Column, DraftRole]:
    given: dict[Column, DraftRole] = dict.fromkeys(table.named("parameter").values(), "parameter")
    given |= {
        x: "metric" for name, x in table.named("metric").items() if name in (options.metrics or ())
    }
    for name, role in (options.roles or {}).items():
        labelled = (column for column in table.columns if column.label == name)
        if column := next(labelled, None) or table.find(name):
            given[column] = role
        else:
            table.diagnostics.warn(f"`roles`: the table has no column {brief(name)}")
    return given


def _is_bits(each: Guess) -> bool:
    """Whether it is a `precision` of 16 or 32, which is a setting despite its name."""
    is_precision = names.words_of(each.header)[-1:] == ["precision"]
    return is_precision and set(each.distinct) <= {8, 16, 32, 64}


def _has_same_gaps(column: Profile, result: Profile) -> bool:
    """Whether the column is empty in the same rows as the result, as results are."""
    gaps = [[value is None for value in each.values] for each in (column, result)]
    return any(gaps[1]) and gaps[0] == gaps[1]


def _drop_followers(parameters: Sequence[Guess]) -> None:
    """Make metadata of the columns that a name decides, such as a SMILES or a mass."""
    identifiers = {each for each in parameters if names.identifies_a_compound(each.header)}
    texts = [each for each in parameters if not each.is_numeric]
    for leader in sorted(texts, key=identifiers.__contains__)[:_LEADERS_TRIED]:
        for each in parameters:
            are_open = each is not leader and each.role == leader.role == "parameter"
            if are_open and _follows(each, leader, each in identifiers):
                each.take_for("metadata", f"follows from {brief(leader.header)}")


def _follows(column: Profile, leader: Profile, is_identifier: bool) -> bool:
    """Whether the leader decides the column's value, in more rows than chance would explain."""
    pairs = list(zip(leader.values[:_ROWS_COMPARED], column.values, strict=False))
    leaders, counts = {name for name, _ in pairs}, Counter(value for _, value in pairs)
    if len(set(pairs)) > len(leaders) or None in counts or len(counts) < 2:
        return False
    if is_identifier:
        return len(counts) == len(leaders)
    same_by_chance = sum((count / len(pairs)) ** 2 for count in counts.values())
    is_synonym = not column.is_numeric and len(counts) == len(leaders)
    return same_by_chance ** (len(pairs) - len(leaders)) < (0.12 if is_synonym else 0.001)
