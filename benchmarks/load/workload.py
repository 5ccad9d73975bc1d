"""What both systems are given: six floats, a free objective, and uniform history."""

import random
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

NAMES = [f"x{index}" for index in range(6)]
UNIT: dict[str, Any] = {"type": "float", "low": 0, "high": 1}


class Pair(NamedTuple):
    """One ask and its report."""

    ask_seconds: float
    seconds: float
    from_model: bool = True
    model_lag: int | None = None
    other_seconds: float = 0
    """The slowest of the requests that made its study."""

    @property
    def slowest_request_seconds(self) -> float:
        return max(self.ask_seconds, self.seconds - self.ask_seconds, self.other_seconds)


Client = Callable[[], Pair]


class System(Protocol):
    name: str

    def new_study(self, size: int) -> Callable[[], Client]:
        """Seed a study. The result is called in each client's process, to connect."""

    def megabytes(self, client_megabytes: float) -> str:
        """What the system holds in memory, given one client's resident size."""

    def cpu_seconds(self) -> float:
        """The CPU time that its server has used so far."""


def objective(params: Mapping[str, float], optimum: float = 0.3) -> float:
    return sum((value - optimum) ** 2 for value in params.values())


def definition(names: list[str] = NAMES, **fields: Any) -> dict[str, Any]:
    goal = {} if "metrics" in fields else {"direction": "minimize"}
    return {"parameters": dict.fromkeys(names, UNIT), **goal, **fields}


def history(size: int, names: list[str] = NAMES) -> list[dict[str, float]]:
    rng = random.Random(size)
    return [{name: rng.random() for name in names} for _ in range(size)]


def results(size: int, names: list[str] = NAMES) -> list[dict[str, Any]]:
    return [{"params": point, "value": objective(point)} for point in history(size, names)]


def show(*cells: object) -> None:
    """A row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
