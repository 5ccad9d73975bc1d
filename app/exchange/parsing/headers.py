"""What a header means to a study, and the header that an export gives each thing."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from functools import lru_cache
from typing import NamedTuple, Self

from app.domain.definition import StudyDefinition
from app.exchange.formats.cells import loose
from app.exchange.parsing.tools import ANY, matched, tool_of
from app.exchange.reports import Role

TRIAL, STUDY = "quantiler_trial", "quantiler_study"
SHOWN = ("created_at", "started_at", "finished_at", "duration", "cost")
"""What an export tells of each trial, and an import leaves alone."""
OWN_COLUMNS: dict[str, Role] = {
    TRIAL: "trial",
    STUDY: "study",
    "quantiler_state": "state",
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


class Meaning(NamedTuple):
    role: Role
    name: str | None = None
    doubt: int = 0
    """Where two columns mean the same, the one with less doubt is taken."""


@lru_cache(maxsize=4)  # finding one header's meaning asks for it five times
def header_key(header: str) -> str:
    return " ".join(re.split(r"[ _-]+", loose(header))).strip() or str(header)


class Vocabulary:
    def __init__(
        self, parameters: Collection[str], metrics: Collection[str], goals: Sequence[str]
    ) -> None:
        self._goals, self.tool, self._tools_goals = goals, ANY, list[str]()
        self._names: dict[Role, Collection[str]] = {"parameter": parameters, "metric": metrics}
        self._loosely: dict[tuple[Role, str], list[str]] = defaultdict(list)
        for role, names in self._names.items():
            for name in names:
                self._loosely[role, header_key(name)].append(name)

    @classmethod
    def of(cls, definition: StudyDefinition) -> Self:
        return cls(definition.parameters, definition.outcomes, list(definition.goals))

    def within(self, headers: Sequence[str]) -> Self:
        """With the ways of the tool that wrote these headers."""
        other = copy(self)
        if not any(header_key(header) == "quantiler study" for header in headers):
            other.tool = tool_of(headers)
        other._tools_goals = [header for header in headers if matched(other.tool.goal, header)]
        return other

    def meaning(self, header: str) -> Meaning:
        if not header or re.fullmatch(r"Unnamed: [0-9]+", header):
            return Meaning("ignored")
        if own := self._own(header) or self._declared(header):
            return own
        if attribute := _ATTRIBUTE_PREFIX.fullmatch(header):
            name = attribute[1]
            return Meaning("metric" if name in self._names["metric"] else "metadata", name, 6)
        if matched(self.tool.state, header):
            return Meaning("state", header)
        if header_key(header) in STATE_HEADERS:
            return Meaning("state", None, 1 + STATE_HEADERS.index(header_key(header)))
        return Meaning("metadata", header, 1)

    def header(self, role: Role, name: str) -> str:
        """The bare name, if it would be read back as the same thing."""
        is_clear = self.meaning(name)[:2] == (role, name)
        is_shared = role != "metadata" and all(name in names for names in self._names.values())
        return name if is_clear and not is_shared else _OWN_PREFIXES[role] + name

    def _own(self, header: str) -> Meaning | None:
        if role := OWN_COLUMNS.get(header_key(header).replace(" ", "_")):
            return Meaning(role)
        for role, prefix in _OWN_PREFIXES.items():
            name = header.removeprefix(prefix)
            if name != header and (role != "parameter" or name in self._names[role]):
                return Meaning(role, name) if name or role == "metadata" else None
        return None

    def _declared(self, header: str) -> Meaning | None:
        """Exact before loose. A prefix settles which column is meant: `params_number`."""
        spellings: list[tuple[Role, str, int]] = [("metric", header, 2), ("parameter", header, 2)]
        if bare := matched(ANY.parameter, header):
            spellings.append(("parameter", bare, 1))
        if bare := matched(ANY.metric, header) or matched(self.tool.goal, header):
            spellings.append(("metric", bare, 1))
        for role, name, doubt in spellings:
            if name in self._names[role]:
                return Meaning(role, name, doubt)
        for role, name, doubt in spellings:
            if len(alike := self._loosely.get((role, header_key(name)), [])) == 1:
                return Meaning(role, alike[0], 1 if doubt == 1 else 2)
        place = GOAL_BY_PLACE.fullmatch(header)
        if place and int(place[1]) < len(self._goals):
            return Meaning("metric", self._goals[int(place[1])], 5)
        is_the_goal = header_key(header) == "value" or self._tools_goals == [header]
        if is_the_goal and len(self._goals) == 1:
            return Meaning("metric", self._goals[0], 5)
        return None
