"""Which columns of a table are its results, and which were chosen."""

from app.domain.errors import Invalid, brief
from app.domain.limits import MAX_GOALS, MAX_NAME_LENGTH
from app.exchange.infer import names, relations
from app.exchange.infer.profiles import Profile
from app.exchange.options import InferOptions
from app.exchange.parsing.columns import Columns
from app.exchange.parsing.findings import Findings
from app.exchange.parsing.headers import GOAL_BY_PLACE, header_key
from app.exchange.parsing.numbers import Notation
from app.exchange.parsing.tools import ANY, matched


class Roles:
    """`metrics` and `parameters` give each one's column."""

    def __init__(self, columns: Columns, options: InferOptions, findings: Findings) -> None:
        self._columns, self._options, self._findings = columns, options, findings
        self._headers, self._tool = columns.headers, columns.tool
        cells = (cell for _, row in columns.table.rows for cell in row)
        notation = Notation(options.decimal, cells, columns.table.sheet.separator)
        self.profiles = {
            index: Profile(
                columns.cells(index), notation, options.percent, is_result=self._is_result(index)
            )
            for index in range(len(self._headers))
            if self._is_open(index)
        }
        self._outcomes = self._likely_outcomes()
        self.metrics = self._metrics()
        self.parameters = columns.named("parameter") or self._parameters()

    def warn_of(self, index: int, *remarks: str) -> None:
        for remark in remarks:
            self._findings.warn(f"column {brief(self._headers[index])}: {remark}")

    def _is_open(self, index: int) -> bool:
        """Our exports have their metadata after the state."""
        columns = self._columns
        role, state = columns.meanings[index].role, columns.place("state")
        if role == "parameter" or columns.meanings[index].name in (self._options.metrics or ()):
            return True
        is_note = columns.place("study") is not None and state is not None and index > state
        is_tools = matched(self._tool.own, self._headers[index])
        return role in ("metric", "metadata") and not is_note and not is_tools

    def _is_result(self, index: int) -> bool:
        header, role = self._headers[index], self._columns.meanings[index].role
        is_chosen = role == "parameter" or matched(ANY.parameter, header)
        return not is_chosen and (role == "metric" or names.is_outcome(header))

    def _likely_outcomes(self) -> list[int]:
        numeric = [
            index
            for index, profile in self.profiles.items()
            if (profile.is_numeric or not profile.distinct)
            and self._columns.meanings[index].role != "parameter"
            and not matched(ANY.parameter, self._headers[index])
            and not names.is_bookkeeping(self._headers[index])
        ]
        marked = [index for index in numeric if matched(self._tool.metric, self._headers[index])]
        alike = names.outcomes_among(self._headers)
        named = [i for i in marked or numeric if self._headers[i] in alike and not self._is_bits(i)]
        if self._tool.has_results_first and numeric:
            given = self._columns.named("metric").values()
            first = next((index for index in (*given, *named) if index in numeric), numeric[0])
            before = range(first if first != numeric[-1] else 0)
            return [i for i in numeric if i in named or i in before or self._is_like(i, first)]
        return named or ([] if self._options.metrics else (marked or numeric)[-1:])

    def _is_bits(self, index: int) -> bool:
        """A `precision` of 16 or 32 is a setting, whatever its name."""
        is_precision = names.words_of(self._headers[index])[-1:] == ["precision"]
        return is_precision and set(self.profiles[index].distinct) <= {8, 16, 32, 64}

    def _is_like(self, index: int, result: int) -> bool:
        """Results are empty in the same rows: those of the trials that did not finish."""
        gaps = [[x is None for x in self.profiles[each].values] for each in (index, result)]
        return index == result or (any(gaps[1]) and gaps[0] == gaps[1])

    def _metrics(self) -> dict[str, int]:
        if self._options.metrics:
            places = self._columns.named("metric")
            return {name: places[name] for name in self._options.metrics if name in places}
        marked = {
            name: index
            for index in self.profiles
            if self._columns.meanings[index].role != "parameter"
            and (name := self._goal_name(self._headers[index]))
        }
        found = marked or {_metric_name(self._headers[index]): index for index in self._outcomes}
        if not found:
            raise Invalid("No column looks like a result. Name one in `metrics`.")
        if (marked or self._tool.has_results_first) and len(found) <= MAX_GOALS:
            goals = list(found)
        else:
            goals = names.likely_goals(list(found), self._options.direction)
        if not marked or len(goals) < len(marked):
            self._findings.warn(f"{brief(goals, 300)}: taken for results; if not, use `metrics`")
        return {name: found[name] for name in goals}

    def _goal_name(self, header: str) -> str | None:
        if header_key(header) == "value":
            return "value"
        if GOAL_BY_PLACE.fullmatch(header):
            return header
        return matched(self._tool.goal or "values_(.+)", header)

    def _parameters(self) -> dict[str, int]:
        rest = {i: self._headers[i] for i in self.profiles if i not in self.metrics.values()}
        if self._columns.place("study") is not None:
            end = min(
                self.metrics.values(), default=len(self._headers)
            )  # our parameters come first
            own = [i for i in rest if i < end and i not in self._outcomes]
            return {rest[index].removeprefix("params."): index for index in own}
        prefix = self._tool.parameter or ANY.parameter
        if marked := {name: i for i, header in rest.items() if (name := matched(prefix, header))}:
            return marked
        likely = {}
        for index, header in rest.items():
            if names.is_bookkeeping(header) or len(header) > MAX_NAME_LENGTH:
                continue
            # A screen of many compounds has each in one row, with its name beside its SMILES.
            beside = self._headers[max(index - 1, 0) : index + 2]
            cause = self.profiles[index].why_no_parameter(
                names_compounds=any(map(names.identifies_a_compound, beside))
            )
            if index in self._outcomes or matched(ANY.metric, header):
                cause = "looks like a result"
            if cause:
                self.warn_of(index, f"{cause}, so it is no parameter; if it is, use `parameters`")
            else:
                likely[str(header)] = index
        tied = relations.followers({name: self.profiles[index] for name, index in likely.items()})
        for name, leader in tied.items():
            self.warn_of(likely.pop(name), f"follows from {brief(leader)}, so it is no parameter")
        return likely


def _metric_name(header: str) -> str:
    return matched(ANY.metric, header) or str(header)
