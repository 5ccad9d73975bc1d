"""What the adapters for Optuna, Ray Tune and scikit-learn share."""

import math
import re
from collections.abc import Hashable, Sequence
from typing import Any

from quantiler._definition import Fields, declared_metrics
from quantiler._errors import Conflict
from quantiler._parameters import parameter_body
from quantiler._values import to_jsonable

_LARGEST_INTEGER = 2**53


def with_cost_declared(definition: Fields) -> dict[str, Any]:
    """Return the definition with the metric that its `cost` names among the declared ones."""
    cost = definition.get("cost")
    if cost in (None, "duration") or cost in declared_metrics(definition):
        return dict(definition)
    others = {name: value for name, value in definition.items() if name != "direction"}
    return others | {"metrics": declared_metrics(definition) | {cost: {}}}


def with_guesses(parameters: Fields, guesses: Fields) -> dict[str, Any]:
    """Return the parameters as JSON, each with its `guess` from `guesses` if it has one there."""
    return {
        name: parameter_body(name, each) | ({"guess": guesses[name]} if name in guesses else {})
        for name, each in parameters.items()
    }


class Choices:
    """A framework's choices, which may be any objects, with a distinct JSON scalar for each."""

    def __init__(self, objects: Sequence[Any], shown: Sequence[Any] = ()) -> None:
        """Label each choice after itself, or after what `shown` has in its place."""
        self.objects = list(objects)
        self.labels: list[Any] = []
        self._indices: dict[Hashable, int] = {}
        for index, each in enumerate(shown or self.objects):
            label = _label(each)
            self.labels.append(f"{label} #{index}" if _key(label) in self._indices else label)
            self._indices[_key(self.labels[-1])] = index

    @property
    def parameter(self) -> dict[str, Any]:
        """The categorical parameter that stands for them."""
        return {"type": "categorical", "choices": self.labels}

    def index(self, value: Any) -> int | None:
        """Return the index of the choice that is this object, or else has its label."""
        same = (index for index, each in enumerate(self.objects) if each is value)
        return next(same, self.index_of_label(_label(value)))

    def index_of_label(self, label: Any) -> int | None:
        """Return the index of a label that the server sent, or None if it is not listed."""
        return self._indices.get(_key(label))

    def suggested_index(self, name: str, label: Any) -> int:
        """Return the index of a label that the server sent, or raise `Conflict`."""
        if (index := self.index_of_label(label)) is None:
            raise Conflict(f"{name}: the study suggests {label!r}, which this search does not list")
        return index


def _key(label: Any) -> Hashable:
    """Return a key under which, as on the server, 1 equals 1.0 but not true."""
    return (isinstance(label, bool), label) if isinstance(label, Hashable) else None


def _label(choice: Any) -> Any:
    """Return the choice itself if JSON can hold it, or else a text that names it."""
    value = to_jsonable(choice) if hasattr(choice, "tolist") else choice
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int) and abs(value) <= _LARGEST_INTEGER:
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    return getattr(value, "__qualname__", None) or stable_repr(value)[:200]


def stable_repr(value: Any) -> str:
    """Return the `repr` without memory addresses, so that it is the same in every process."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
