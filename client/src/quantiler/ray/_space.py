"""Tune's `param_space`, to Quantiler's parameters and back."""

import copy
import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ray.tune.impl.placeholder import inject_placeholders
from ray.tune.search import sample
from ray.tune.search.variant_generator import assign_value, parse_spec_vars

from quantiler._adapters import Choices
from quantiler._values import to_jsonable, without_none

Path = tuple[Any, ...]

# Tune hides an object from its searcher behind this token and a hash.
_HIDDEN = inject_placeholders(object(), defaultdict(list))[0]
_ABSENT: Any = object()


class Space:
    """A nested config's variables, named by their paths: `optimizer/lr`.

    A distribution inside a `choice` is a parameter that is active with that choice, and whose
    name holds the choice's place: `model/1/depth`.
    """

    def __init__(self, config: dict[Any, Any], prefix: Path = ()) -> None:
        _, domains, grids = parse_spec_vars(config)
        if grids:
            name = _name(prefix + grids[0][0])
            raise ValueError(f"{name}: use tune.choice in place of tune.grid_search")
        self._config = config
        self._paths: dict[str, Path] = {}
        self._choices: dict[str, Choices] = {}
        self._inner: dict[tuple[str, int], Space] = {}
        """By a parameter's name and a choice's index, the space inside that choice."""
        self.parameters: dict[str, dict[str, Any]] = {}
        for path, domain in domains:
            if (name := _name(prefix + path)) in self._paths:
                raise ValueError(f"two entries of param_space are both called {name}")
            self._paths[name] = path
            if isinstance(parameter := _parameter(name, domain), Choices):
                self._choices[name], parameter = parameter, parameter.parameter
                for index, category in enumerate(domain.categories):
                    if _varies(category):
                        self._inner[name, index] = Space({index: category}, prefix + path)
            self.parameters[name] = parameter
        for (name, index), inner in self._inner.items():
            when = {name: [self._choices[name].labels[index]]}
            self.parameters |= {key: {"when": when, **x} for key, x in inner.parameters.items()}

    def config_for(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Return the part of a trial's config that varies. Tune merges it into `param_space`."""
        return self.filled(params) | {k: v for k, v in params.items() if k not in self.parameters}

    def params_of(self, config: Mapping[str, Any]) -> dict[str, Any]:
        """Return the parameters that a config, or a part of one, sets. It may name them by path."""
        named = {key: each for key, each in config.items() if key not in self._config}
        return self.read(config) | named

    def filled(self, params: Mapping[str, Any]) -> dict[Any, Any]:
        """Return the config's entries that vary, with these parameters in their places."""
        varying = {path[0] for path in self._paths.values()}
        config = {key: copy.deepcopy(each) for key, each in self._config.items() if key in varying}
        for name, path in self._paths.items():
            value = params.get(name)
            if name in self._choices and name in params:
                index = self._choices[name].suggested_index(name, value)
                inner = self._inner.get((name, index))
                value = (inner.filled(params) if inner else self._choices[name].objects)[index]
            assign_value(config, path, value)
        return config

    def read(self, config: Mapping[Any, Any]) -> dict[str, Any]:
        """Return the parameters that a nested config sets."""
        params = {}
        for name, path in self._paths.items():
            if (value := _at(config, path)) is _ABSENT:
                continue
            if not (choices := self._choices.get(name)):
                params[name] = to_jsonable(value)
                continue
            # The choice itself or its label, or else a choice with its own variables set.
            fitting = (
                i for (key, i), x in self._inner.items() if key == name and x.fits({i: value})
            )
            if (index := choices.index(value)) is None and (index := next(fitting, None)) is None:
                raise ValueError(f"{name}: {value!r} is not one of {choices.labels}")
            params[name] = choices.labels[index]
            if inner := self._inner.get((name, index)):
                params |= inner.read({index: value})
        return params

    def fits(self, config: Mapping[Any, Any]) -> bool:
        """Return whether the config, or a part of one, could come from this space."""
        constants, domains, _ = parse_spec_vars(self._config)
        given = [(_at(config, path), each) for path, each in constants + domains]
        present = [(value, each) for value, each in given if value is not _ABSENT]
        return bool(present) and all(_allows(each, value) for value, each in present)


def _allows(entry: Any, value: Any) -> bool:
    if isinstance(entry, sample.Float | sample.Integer):
        return isinstance(to_jsonable(value), int | float) and entry.is_valid(value)
    return isinstance(entry, sample.Domain) or entry == value


def _name(path: Path) -> str:
    return "/".join(map(str, path))


def _at(config: Any, path: Path) -> Any:
    for key in path:
        if not isinstance(config, Mapping | list | tuple):
            return _ABSENT
        try:
            config = config[key]
        except (LookupError, TypeError):
            return _ABSENT
    return config


def _varies(category: Any) -> bool:
    return any(parse_spec_vars({0: category})[1:])


def _shown(index: int, category: Any) -> Any:
    if isinstance(category, tuple) and category[:1] == (_HIDDEN,):
        return f"object {index}"
    return f"option {index}" if _varies(category) else category


def _parameter(name: str, domain: Any) -> dict[str, Any] | Choices:
    sampler, step = domain.get_sampler(), None
    if isinstance(sampler, sample.Quantized):
        step = sampler.q
        sampler = sampler.sampler
    if not isinstance(sampler, sample.Uniform | sample.LogUniform):
        raise ValueError(
            f"{name}: give it bounds, with tune.uniform, loguniform, randint or choice"
        )
    if isinstance(domain, sample.Categorical):
        shown = [_shown(index, each) for index, each in enumerate(domain.categories)]
        return Choices(domain.categories, shown)
    kind, low, high = "float", domain.lower, domain.upper
    if isinstance(domain, sample.Integer):
        kind = "int"
        if step in (None, 1):
            high -= 1  # Tune leaves the upper bound out, unless it rounds to a coarser step.
        else:
            low, high = math.ceil(low / step) * step, math.floor(high / step) * step
    is_log = isinstance(sampler, sample.LogUniform)
    return without_none(type=kind, low=low, high=high, log=is_log, step=step)
