"""Typed parameters, which are checked where they are written."""

import inspect
import math
from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import Any

from quantiler._definition import Fields, listed_values, step_of
from quantiler._errors import InvalidParameter
from quantiler._values import canonical, to_jsonable, unwrap

Choice = str | float | bool | Sequence[Any] | None
Conditions = Mapping[str, Sequence[Choice] | Mapping[str, float]]
GivenParameter = Mapping[str, Any] | Sequence[Choice]
"""A typed parameter, a dict in the server's form, or a list of choices."""

# None may be a choice, so it cannot stand for "no guess".
_NO_GUESS: Any = ...


class Parameter(dict[str, Any]):
    """The base of the typed parameters. Each is a dict in the form that the server takes."""

    def __init__(self, **fields: Any) -> None:
        defaults = _defaults(type(self))
        given = {name: each for name, each in fields.items() if each is not defaults[name]}
        for name in given.keys() & {"values", "choices"}:
            _check_list(name, given[name])
        super().__init__(type=type(self).__name__.lower(), **_as_json(given))
        if "low" in self:
            _check_range(self)
        _check_roles(self)
        _check_descriptors(self)

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={each!r}" for name, each in self.items() if name != "type")
        return f"{type(self).__name__}({given})"


class Float(Parameter):
    """A real number in a range, such as `Float(1e-5, 0.1, log=True)`.

    Args:
        low: The lowest value, included.
        high: The highest value, included. Equal to `low`, it makes a constant.
        log: Search on a logarithmic scale.
        step: Take only `low`, `low + step`, and so on.
        guess: The value that you would try first.
        tolerance: In production, the real value will miss the set one by up to this much.
        when: Active only while other parameters have these values: `{"optimizer": ["sgd"]}`, or
            `{"layers": {"min": 2}}`.
        context: Given with each request, in `fixed`, and not chosen by the search.
        fidelity: Lower values are cheaper approximations of the highest.
    """

    def __init__(
        self,
        low: float,
        high: float,
        *,
        log: bool = False,
        step: float | None = None,
        guess: float | None = None,
        tolerance: float | None = None,
        when: Conditions | None = None,
        context: bool = False,
        fidelity: bool = False,
    ) -> None:
        roles = {"guess": guess, "when": when, "context": context, "fidelity": fidelity}
        super().__init__(low=low, high=high, log=log, step=step, tolerance=tolerance, **roles)


class Int(Parameter):
    """A whole number in a range, such as `Int(1, 8)`.

    Args:
        low: The lowest value, included.
        high: The highest value, included. Equal to `low`, it makes a constant.
        log: Search on a logarithmic scale.
        step: Take only `low`, `low + step`, and so on.
        guess: The value that you would try first.
        tolerance: In production, the real value will miss the set one by up to this much.
        when: Active only while other parameters have these values: `{"optimizer": ["sgd"]}`.
        context: Given with each request, in `fixed`, and not chosen by the search.
        fidelity: Lower values, such as fewer epochs, are cheaper approximations of the highest.
    """

    def __init__(
        self,
        low: int,
        high: int,
        *,
        log: bool = False,
        step: int = 1,
        guess: int | None = None,
        tolerance: float | None = None,
        when: Conditions | None = None,
        context: bool = False,
        fidelity: bool = False,
    ) -> None:
        roles = {"guess": guess, "when": when, "context": context, "fidelity": fidelity}
        super().__init__(low=low, high=high, log=log, step=step, tolerance=tolerance, **roles)


class Ordinal(Parameter):
    """One of a few values whose order matters, such as `Ordinal([16, 32, 64])`.

    Args:
        values: Numbers or texts, in order.
        guess: The value that you would try first.
        tolerance: In production, a number will miss the set one by up to this much.
        when: Active only while other parameters have these values: `{"optimizer": ["sgd"]}`.
        context: Given with each request, in `fixed`, and not chosen by the search.
        fidelity: Earlier values are cheaper approximations of the last.
    """

    def __init__(
        self,
        values: Sequence[float | str],
        *,
        guess: float | str | None = None,
        tolerance: float | None = None,
        when: Conditions | None = None,
        context: bool = False,
        fidelity: bool = False,
    ) -> None:
        roles = {"guess": guess, "when": when, "context": context, "fidelity": fidelity}
        super().__init__(values=values, tolerance=tolerance, **roles)
        if not all(_is_number(each) or isinstance(each, str) for each in self["values"]):
            raise InvalidParameter("values are numbers or texts; use Categorical for others")
        if tolerance and not all(map(_is_number, self["values"])):
            raise InvalidParameter("a tolerance needs values that are all numbers")


class Categorical(Parameter):
    """One of a few values that have no order, such as `Categorical(["adam", "sgd"])`.

    A plain list is short for this.

    Args:
        choices: Texts, numbers, booleans, None, or lists of them, such as `[64, 64]`.
        guess: The choice that you would try first.
        descriptors: Columns of numbers, in the order of `choices`, that tell which choices are
            alike: `{"pKa": [10.3, 4.8]}`. None or NaN is an unknown value.
        when: Active only while other parameters have these values: `{"optimizer": ["sgd"]}`.
        context: Given with each request, in `fixed`, and not chosen by the search.
    """

    def __init__(
        self,
        choices: Sequence[Choice],
        *,
        guess: Choice = _NO_GUESS,
        descriptors: Mapping[str, Sequence[float | None]] | None = None,
        when: Conditions | None = None,
        context: bool = False,
    ) -> None:
        roles = {"guess": guess, "when": when, "context": context}
        super().__init__(choices=choices, descriptors=descriptors, **roles)


class Bool(Parameter):
    """A switch, which is False or True.

    Args:
        choices: `[True]` or `[False]` makes it a constant.
        guess: The value that you would try first.
        when: Active only while other parameters have these values: `{"optimizer": ["sgd"]}`.
        context: Given with each request, in `fixed`, and not chosen by the search.
    """

    def __init__(
        self,
        *,
        choices: Sequence[bool] | None = None,
        guess: bool | None = None,
        when: Conditions | None = None,
        context: bool = False,
    ) -> None:
        super().__init__(choices=choices, guess=guess, when=when, context=context)
        if not all(isinstance(each, bool) for each in self.get("choices", ())):
            raise InvalidParameter("choices are True and False; use Categorical for others")


def parameter_body(name: str, given: Any) -> Any:
    """Return a parameter in any form as JSON. The server says what is wrong with a dict."""
    if isinstance(given, tuple | range | AbstractSet):
        raise InvalidParameter(
            f"parameters.{name}: {given!r} could be a range or choices. Write Float(low, high), "
            "Int(low, high), Ordinal([...]), or a list for choices without an order"
        )
    try:
        return _as_json(Categorical(given) if isinstance(unwrap(given), list) else given)
    except InvalidParameter as error:
        raise InvalidParameter(f"parameters.{name}: {error}") from None


def definition_body(definition: Fields) -> dict[str, Any]:
    """Return a definition or a merge patch as JSON, with its parameters in the server's form."""
    parameters = definition.get("parameters")
    if isinstance(parameters, Mapping):
        bodies = {name: parameter_body(name, each) for name, each in parameters.items()}
        definition = {**definition, "parameters": bodies}
    return to_jsonable(definition)


def patch_body(changes: Fields) -> dict[str, Any]:
    """Return a merge patch as JSON, in which a typed parameter resets the fields that it lacks."""
    body, parameters = definition_body(changes), changes.get("parameters")
    for name, given in parameters.items() if isinstance(parameters, Mapping) else ():
        if isinstance(given, Parameter):
            # Descriptors may have been uploaded apart.
            reset = _defaults(type(given)).keys() - {"descriptors"}
            body["parameters"][name] = dict.fromkeys(reset) | given
    return body


def _defaults(kind: type[Parameter]) -> dict[str, Any]:
    """Return the fields of a parameter type, each with its default."""
    _, *arguments = inspect.signature(kind.__init__).parameters.values()
    return {each.name: each.default for each in arguments}


def _as_json(parameter: Any) -> Any:
    """Return a parameter as JSON, in which an unknown descriptor is null, and not NaN."""
    body = to_jsonable(parameter)
    columns = body.get("descriptors") if isinstance(body, dict) else None
    for column in columns.values() if isinstance(columns, dict) else ():
        if isinstance(column, list):
            column[:] = [None if each == to_jsonable(math.nan) else each for each in column]
    return body


def _is_number(value: Any) -> bool:
    return type(to_jsonable(value)) in (int, float)


def _is_choice(value: Any) -> bool:
    if isinstance(value := unwrap(value), list | tuple):
        return all(map(_is_choice, value))
    return value is None or isinstance(value, str | bool) or _is_number(value)


def _check_list(name: str, given: Any) -> None:
    if not isinstance(listed := unwrap(given), list | tuple | range) or not listed:
        raise InvalidParameter(f"{name} must be a list with at least one value, not {given!r}")
    seen = set()
    for each in listed:
        if not _is_choice(each):
            raise InvalidParameter(
                f"{each!r} is no text, finite number, boolean, None or list of them. "
                "Give it a name, and look it up by that name in the objective"
            )
        if (key := canonical(to_jsonable(each))) in seen:
            raise InvalidParameter(f"{each!r} is a duplicate; list each value once")
        seen.add(key)


def _check_range(parameter: Fields) -> None:
    kind = "whole" if parameter["type"] == "int" else "finite"
    for name in ("low", "high", "step", "guess"):
        value = parameter.get(name, 1)
        if not _is_number(value) or (kind == "whole" and value != int(value)):
            raise InvalidParameter(f"{name} must be a {kind} number, not {value!r}")
    low, high = parameter["low"], parameter["high"]
    if low > high:
        raise InvalidParameter(f"low ({low}) is above high ({high})")
    if parameter.get("log") and low <= 0:
        raise InvalidParameter(
            f"a log scale needs low above 0, not {low}. Set low to the smallest value that matters"
        )
    if parameter.get("step", 1) <= 0:
        raise InvalidParameter(f"step must be above 0, not {parameter['step']}")


def _check_roles(parameter: Fields) -> None:
    for name in ("log", "context", "fidelity"):
        if not isinstance(parameter.get(name, False), bool):
            raise InvalidParameter(f"{name} is True or False, not {parameter[name]!r}")
    if not _is_number(tolerance := parameter.get("tolerance", 0)) or tolerance < 0:
        raise InvalidParameter(f"tolerance must be a number, at least 0, not {tolerance!r}")
    if parameter.get("fidelity") and any(map(parameter.get, ("when", "context", "tolerance"))):
        raise InvalidParameter("a fidelity takes no when, context or tolerance")
    when = parameter.get("when", {})
    if not isinstance(when, dict) or not all(map(_is_condition, when.values())):
        raise InvalidParameter(
            "when gives each other parameter a list of values, or a min or max, as in "
            f'{{"optimizer": ["sgd"]}} or {{"layers": {{"min": 2}}}}; not {when!r}'
        )
    if (guess := parameter.get("guess")) is not None:
        if parameter.get("context"):
            raise InvalidParameter("a context is given, not chosen, so it takes no guess")
        if not _allows(parameter, guess):
            raise InvalidParameter(f"the guess {guess!r} is not one of the parameter's values")


def _is_condition(condition: Any) -> bool:
    if isinstance(condition, dict):
        bounds = [each for each in condition.values() if each is not None]
        return condition.keys() <= {"min", "max"} and bool(bounds) and all(map(_is_number, bounds))
    return isinstance(condition, list) and bool(condition)


def _allows(parameter: Fields, value: Any) -> bool:
    if listed := listed_values(parameter):
        return canonical(value) in map(canonical, listed)
    steps = (value - parameter["low"]) / step if (step := step_of(parameter)) else 0
    return parameter["low"] <= value <= parameter["high"] and abs(steps - round(steps)) < 1e-6


def _check_descriptors(parameter: Fields) -> None:
    columns = parameter.get("descriptors", {})
    if not isinstance(columns, dict):
        raise InvalidParameter('descriptors are a dict of columns, as in {"pKa": [10.3, 4.8]}')
    for name, column in columns.items():
        if not isinstance(column, list) or len(column) != len(parameter["choices"]):
            raise InvalidParameter(f"the descriptor {name!r} needs a value for each choice")
        if not all(each is None or _is_number(each) for each in column):
            raise InvalidParameter(f"the descriptor {name!r} may hold only numbers and None")
